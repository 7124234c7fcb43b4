//! An Outstaff agent: does the office's work items through a coding runtime.
//!
//! [`Agent`] is one person of the team. [`HumanVerbs`] runs the same verbs for humans, and [`RoundClient`] is how a
//! command inside a round reaches its agent.

mod acts;
mod agent;
mod borrowed;
mod clones;
mod crashes;
mod desk;
mod doctor;
mod engines;
mod home;
mod notes;
mod office;
mod probes;
mod relay;
mod rota;
mod round;
mod shift;
mod socket;
mod sweep;
mod usage;
mod vault;
mod verbs;
mod waiting;
mod working_files;

pub use agent::{Agent, AgentBuilder, ForTeam};
pub use probes::Probes;
pub use rota::Rota;
pub use socket::RoundClient;
pub use verbs::HumanVerbs;
pub use working_files::read_catalog;
