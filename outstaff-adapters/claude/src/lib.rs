//! Runs Outstaff agents on Claude Code.
