//! ost: AI teammates who work where your team already does.
