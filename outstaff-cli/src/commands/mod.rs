//! The commands that ask, check or set up, and then end.

pub(crate) mod backup;
pub(crate) mod catalog;
pub(crate) mod completions;
pub(crate) mod doctor;
pub(crate) mod explain;
pub(crate) mod init;
pub(crate) mod ledger;
pub(crate) mod mcp;
pub(crate) mod open;
pub(crate) mod permissions;
pub(crate) mod policies;
pub(crate) mod render;
pub(crate) mod schedules;
pub(crate) mod schema;
pub(crate) mod slack;
pub(crate) mod staffing;
pub(crate) mod status;
pub(crate) mod store;
pub(crate) mod transcript;
pub(crate) mod usage;
pub(crate) mod validate;
pub(crate) mod vault;
pub(crate) mod verify;
pub(crate) mod work;
