//! How the office runs: `office`, `usage`, `memory`, `catalog`, `link`, `notify`, `schedules` and `budgets`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::{ChannelId, Handle, RoleId, ScheduleId};
use crate::team::{Minutes, Seconds, TimeOfDay, Usd};

words! {
    /// How the office learns what happened in outside services.
    pub enum EventMode {
        /// It asks.
        Poll = "poll",
        /// They call it.
        Webhook = "webhook",
    }
}

section! {
    /// How the office runs.
    OfficeSettings {
        /// How it learns what happened in outside services.
        events: EventMode = EventMode::Poll,
        /// How often it asks outside services.
        poll_interval_seconds: Seconds = Seconds::new(60),
        /// How long a source may fail before that is a warning.
        poll_warn_after_minutes: Minutes = Minutes::new(10),
        /// The chat channel in which agents' questions to each other are mirrored.
        channel: Option<ChannelId>,
        /// When it makes the doctor's checks.
        doctor: Doctor,
    }
}

section! {
    /// When the office checks its own health.
    Doctor {
        /// Each day, in the machine's time zone.
        daily_at: TimeOfDay = TimeOfDay { hour: 6, minute: 0 },
        /// How soon after a check that did not pass; 0 for not before the next day.
        retry_minutes: Minutes = Minutes::new(15),
    }
}

section! {
    /// What is recorded of tokens and cost.
    CostTracking {
        /// Whether each run's tokens and cost are recorded.
        track_cost: bool = true,
        /// Whether each ticket's totals are written to the tracker.
        tracker_fields: bool = true,
    }
}

words! {
    /// Where agents keep their notes.
    pub enum MemoryStore {
        /// In a repository each, on the code host.
        Vault = "vault",
        /// In their homes.
        Volume = "volume",
        /// In the knowledge base.
        Knowledge = "knowledge",
    }
}

section! {
    /// Where agents keep their notes.
    Memory {
        /// Where notes are kept. Unset, it is `vault` on the built-in forge and `volume` elsewhere.
        store: Option<MemoryStore>,
        /// What stands before the handle in a vault's name.
        repo_prefix: String = "vault-".into(),
    }
}

section! {
    /// The team's own catalog of roles.
    CatalogSettings {
        /// Its folder, from the team file's. It need not exist.
        path: String = crate::team::roles::DEFAULT_CATALOG_PATH.into(),
    }
}

/// A service that the office reports to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The WebSocket address of the service that the office reports to.
    pub url: String,
}

section! {
    /// Who is told when something needs a human.
    Notify {
        /// Addresses that are called when something needs a human.
        webhooks: Vec<Webhook>,
    }
}

/// An address that is called when something needs a human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    /// The address.
    pub url: String,
    /// The name of the secret that calls are signed with.
    pub secret: Option<String>,
}

/// Work that recurs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// Its name.
    pub id: ScheduleId,
    /// When, in five fields: minute, hour, day of the month, month and day of the week.
    pub cron: String,
    /// The IANA time zone that `cron` is in.
    #[serde(default = "utc")]
    pub timezone: String,
    /// Who does it, unless `role` says.
    pub person: Option<Handle>,
    /// The role that does it, unless `person` says.
    pub role: Option<RoleId>,
    /// What is to be done.
    pub instruction: String,
}

fn utc() -> String {
    "UTC".into()
}

section! {
    /// What may be spent. `None` is no limit.
    Budgets {
        /// The dollars that the team may spend in a day.
        day: Option<Usd>,
        /// The same in a month.
        month: Option<Usd>,
        /// The same on one ticket.
        ticket: Option<Usd>,
        /// Limits for single people, by handle.
        people: BTreeMap<Handle, Budget>,
        /// The IANA time zone in which days and months begin.
        timezone: String = utc(),
    }
}

section! {
    /// What one person may spend. `None` is no limit.
    Budget {
        /// The dollars that this person may spend in a day.
        day: Option<Usd>,
        /// The same in a month.
        month: Option<Usd>,
        /// The same on one ticket.
        ticket: Option<Usd>,
    }
}
