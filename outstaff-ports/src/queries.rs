//! Asking and steering a running office. The command line and the HTTP API drive it.

use async_trait::async_trait;
use outstaff_core::doctor::StoredCheck;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{EventId, Handle, ItemId, TicketKey};
use outstaff_core::office::{
    Activity, Command, Health, ItemHistory, ItemView, NeedsHuman, PersonView, ScheduleView, TraceFilter,
};
use outstaff_core::pipeline::Trace;
use outstaff_core::spend::{Period, TicketUsage, UsageReport};

/// A running office, from outside. Every answer shows only what is committed.
#[cfg_attr(feature = "testing", mockall::automock)]
#[async_trait]
pub trait OfficeQueries: Send + Sync {
    /// Every agent, and what it is doing.
    async fn people(&self) -> Result<Vec<PersonView>, Failure>;

    /// The open work items of one person, or of all.
    async fn items(&self, person: Option<Handle>) -> Result<Vec<ItemView>, Failure>;

    /// One work item, open or closed, with its runs and its journal.
    async fn item(&self, id: ItemId) -> Result<ItemHistory, Failure>;

    /// What will not move until a human acts.
    async fn needs_human(&self) -> Result<NeedsHuman, Failure>;

    /// How the sources and the outbox are doing.
    async fn health(&self) -> Result<Health, Failure>;

    /// What the team used in a period, and how its budgets stand.
    async fn usage(&self, period: Period) -> Result<UsageReport, Failure>;

    /// What a ticket has used. For one that the office does not know, that is nothing.
    async fn ticket_usage(&self, key: TicketKey) -> Result<TicketUsage, Failure>;

    /// Has the office and each connected agent make the doctor's checks now, and gives all the latest results.
    async fn doctor(&self) -> Result<Vec<StoredCheck>, Failure>;

    /// Every schedule, with when it next comes due.
    async fn schedules(&self) -> Result<Vec<ScheduleView>, Failure>;

    /// The traces that pass the filter, the last judged first.
    async fn traces(&self, filter: TraceFilter) -> Result<Vec<Trace>, Failure>;

    /// An event's trace, if it was judged.
    async fn trace(&self, event: EventId) -> Result<Option<Trace>, Failure>;

    /// Carries out an order, and says what it did.
    async fn steer(&self, command: Command) -> Result<String, Failure>;

    /// Follows what happens from now on.
    async fn watch(&self) -> Result<Box<dyn Watcher>, Failure>;
}

/// Follows what happens in an office. One that falls far behind skips ahead, and slows nothing down.
#[async_trait]
pub trait Watcher: Send {
    /// The next happening, or `None` once the office has stopped. Safe to cancel.
    async fn next(&mut self) -> Option<Activity>;
}
