//! Outstaff's stock adapters, one feature each.
