//! The machine that Outstaff runs on: its clock, secrets and supervised processes.

mod clock;
mod environment;
mod keeper;
mod launcher;
mod secrets;

pub use clock::SystemClock;
pub use keeper::{Keeper, keep};
pub use launcher::HostLauncher;
pub use secrets::HostSecrets;
