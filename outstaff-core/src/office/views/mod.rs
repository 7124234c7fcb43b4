//! What the office answers about itself. The command line and the HTTP API show these.

mod health;
mod needs_human;
mod traces;
mod work;

pub use health::{Health, Remembered, SourceHealth};
pub use needs_human::{NeedsHuman, StoppedPerson, WaitingPr, WaitingTicket};
pub use traces::TraceFilter;
pub use work::{ItemHistory, ItemView, PersonView};
