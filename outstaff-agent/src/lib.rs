//! An Outstaff agent: does the office's work items through a coding runtime.
