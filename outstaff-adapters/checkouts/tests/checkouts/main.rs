//! Clones and worktrees, checked with the real git.

mod branches;
mod clones;
mod credentials;
mod removal;
mod worktrees;
mod world;
