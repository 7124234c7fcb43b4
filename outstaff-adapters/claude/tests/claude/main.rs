//! The Claude Code runtime: `real` drives the pinned CLI, and the rest a shell script in its place.

mod faulty_cli;
mod proxy;
mod real;
mod set_up;
mod stage;
