//! An Outstaff agent's clones and worktrees.
