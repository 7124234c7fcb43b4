//! The Outstaff office's store.
