//! Clones and worktrees, checked with the real git.

mod branches;
mod clones;
mod credentials;
mod damage;
mod planted;
mod real_repositories;
mod removal;
mod throwaways;
mod worktrees;
mod world;
