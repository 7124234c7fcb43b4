//! The built-in workplace: a git forge, a tracker, a knowledge base and chat, kept in one folder.
//!
//! [`LocalWorkplace::open`] opens the folder. The host program serves its [`routes`](LocalWorkplace::routes) and puts
//! its [`adapter`](LocalWorkplace::adapter) in the registry. One process at a time may have a folder open.

mod account;
mod adapter;
mod chat;
mod fault;
mod forge;
mod knowledge;
mod limits;
mod records;
mod tracker;
mod workplace;

pub use adapter::LocalAdapter;
pub use forge::StoredVault;
pub use records::WorkplaceTables;
pub use workplace::{LocalWorkplace, OpenTables, Settings};
