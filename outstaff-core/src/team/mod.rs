//! The team file, and the team that it describes.

mod check;
mod condition;
mod keys;
mod resolve;
mod roles;
mod roster;
pub mod staffing;
mod starter;
mod template;
mod units;

pub use crate::yaml::{Problem, Severity};
pub(crate) use check::names::{SLUG, one_line};
pub use check::{Checked, check, check_with_catalog, check_with_policies};
pub use condition::{ActorKind, AssigneeKind, Condition, Fact};
pub use keys::*;
pub(crate) use resolve::slug;
pub use roles::StockRole;
pub use roster::{Member, System, Team};
pub use starter::{Project, starter};
pub use template::{Template, Variable};
pub use units::{Every, Minutes, Seconds, TimeOfDay, Usd};
