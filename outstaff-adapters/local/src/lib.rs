//! Outstaff's built-in workplace: a git forge and a tracker.
