//! The machine that Outstaff runs on: its clock, secrets and supervised, sandboxed processes.

mod clock;
mod doctor;
mod environment;
mod keeper;
mod launcher;
mod sandbox;
mod secrets;
mod transcripts;
mod users;

pub use clock::SystemClock;
pub use doctor::{check_git, check_sandbox, check_space};
pub use keeper::{Keeper, keep};
pub use launcher::HostLauncher;
pub use sandbox::{SandboxGap, SandboxSettings};
pub use secrets::HostSecrets;
pub use transcripts::FileTranscripts;
