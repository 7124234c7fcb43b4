//! The team file, and the team that it describes.

mod condition;
mod keys;
mod policy_ids;
mod roles;
mod roster;
mod template;
mod units;

pub use condition::{ActorKind, AssigneeKind, Condition, Fact};
pub use keys::*;
pub use policy_ids::BUILT_IN_POLICY_IDS;
pub use roles::StockRole;
pub use roster::{Member, System, Team};
pub use template::{Template, Variable};
pub use units::{Every, Minutes, Seconds, TimeOfDay, Usd};
