//! The built-in policies, and those that a team writes.

mod built_in;
mod custom;
mod manual;
mod mentions;
pub(crate) mod teams;
