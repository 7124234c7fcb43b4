//! The machine that Outstaff runs on: its clock, secrets and supervised, sandboxed processes.

mod clock;
mod environment;
mod keeper;
mod launcher;
mod sandbox;
mod secrets;
mod transcripts;

pub use clock::SystemClock;
pub use keeper::{Keeper, keep};
pub use launcher::HostLauncher;
pub use sandbox::{SandboxGap, SandboxSettings};
pub use secrets::HostSecrets;
pub use transcripts::FileTranscripts;
