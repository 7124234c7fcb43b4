//! The machine that Outstaff runs on: its clock, secrets and supervised processes.
