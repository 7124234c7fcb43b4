//! What holds work back: pauses, lanes, windows, backoff, budgets, usage and the loop guard.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Footing, Item, Scheduler, Spell};
use crate::ids::{Handle, Subject, TicketKey};
use crate::spend::BudgetSpan;
use crate::team::Team;
use crate::time::Timestamp;
use crate::work::{Trigger, UsageWindow, WorkKind};

const HOUR: Duration = Duration::from_secs(60 * 60);

/// A report of usage this old says nothing.
const USAGE_STALE_AFTER: Duration = Duration::from_secs(30 * 60);

/// Why a queued item cannot start now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "why", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Hold {
    /// Its person, or the whole team, is paused.
    Paused,
    /// Its person is running as many items of its sort as they may.
    LaneFull,
    /// It waits for other wakes on its subject, so that they run as one.
    Coalescing { until: Timestamp },
    /// Its last run failed.
    Backoff { until: Timestamp },
    /// Too much of the subscription is used for work that no human asked for.
    Usage { utilization: f64, until: Timestamp },
    /// A budget is used up: the person's own, or the team's. One for a ticket lasts until it is raised.
    Budget { span: BudgetSpan, personal: bool, until: Option<Timestamp> },
    /// Its person's quota has run out, and they have no fallback that works.
    Quota { until: Timestamp },
    /// Its person's runtime cannot work until a human mends it.
    Stopped,
    /// Another merge is running in its repository.
    MergeLane,
    /// A chat session of the same thread is running, and they share one runtime session.
    SameThread,
}

impl Hold {
    /// When it ends by itself.
    pub fn until(self) -> Option<Timestamp> {
        match self {
            Self::Coalescing { until } | Self::Backoff { until } | Self::Usage { until, .. } => Some(until),
            Self::Quota { until } => Some(until),
            Self::Budget { until, .. } => until,
            Self::Paused | Self::Stopped | Self::LaneFull | Self::MergeLane | Self::SameThread => None,
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused => f.write_str("paused"),
            Self::LaneFull => f.write_str("waits for its turn"),
            Self::Coalescing { until } => write!(f, "held until {until}, so that wakes close together run as one"),
            Self::Backoff { until } => write!(f, "failed; next try at {until}"),
            Self::Usage { utilization, .. } => write!(f, "{:.0}% of the subscription is used", utilization * 100.0),
            Self::Budget { span, personal, .. } => {
                write!(
                    f,
                    "{} {} budget is used up",
                    if *personal { "its agent's" } else { "the team's" },
                    span.adjective()
                )
            }
            Self::Quota { until } => write!(f, "the quota has run out; next try at {until}"),
            Self::Stopped => f.write_str("its agent is stopped, and `ost status` says why"),
            Self::MergeLane => f.write_str("another merge is running in its repository"),
            Self::SameThread => f.write_str("waits for the answer to the message before it"),
        }
    }
}

/// What the office keeps about a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PersonRecord {
    /// Who.
    pub person: Handle,
    /// Whether they start no new work.
    pub paused: bool,
    /// The latest report of their subscription's use.
    pub windows: Vec<UsageWindow>,
    /// When that was made.
    pub reported_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) usual_out: Option<Spell>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fallback_out: Option<Spell>,
}

impl PersonRecord {
    pub(crate) fn new(person: Handle) -> Self {
        let (windows, reported_at) = (Vec::new(), Timestamp::default());
        Self { person, paused: false, windows, reported_at, usual_out: None, fallback_out: None }
    }

    pub(crate) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        let spells = self.usual_out.iter_mut().chain(&mut self.fallback_out);
        spells.flat_map(Spell::moments).chain([&mut self.reported_at])
    }

    /// Whether the report is too old to go by.
    pub(crate) fn is_stale(&self, now: Timestamp) -> bool {
        self.reported_at + USAGE_STALE_AFTER <= now
    }

    /// The fullest window that has not reset, while the report is fresh.
    pub(crate) fn busiest(&self, now: Timestamp) -> Option<&UsageWindow> {
        let current = self.windows.iter().filter(|window| window.resets_at.is_none_or(|reset| reset > now));
        current.filter(|_| !self.is_stale(now)).max_by(|a, b| a.utilization.total_cmp(&b.utilization))
    }
}

/// When one person's runs on one subject started, of those in the last hour that no human asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecentRuns {
    /// Who.
    pub person: Handle,
    /// On what.
    pub subject: Subject,
    /// When, oldest first.
    pub starts: Vec<Timestamp>,
}

impl RecentRuns {
    /// When the last of them stops counting.
    pub(crate) fn expiry(&self) -> Timestamp {
        self.starts.last().copied().unwrap_or_default() + HOUR
    }

    pub(crate) fn count(&mut self, now: Timestamp) {
        self.starts.retain(|&start| start + HOUR > now);
        self.starts.push(now);
    }
}

impl Item {
    /// Whether the loop guard counts its runs. A run that only an answer brought about is a teammate's doing.
    pub(crate) fn is_guarded(&self) -> bool {
        self.resumed_by_answer || matches!(self.trigger, Trigger::Agent | Trigger::Automation)
    }

    pub(crate) fn guard_key(&self) -> (Handle, Subject) {
        (self.person.clone(), Self::guarded_subject(self.kind, &self.subject))
    }

    /// Each mail is a conversation of its own, so a loop of new mails shows only when they count together.
    pub(crate) fn guarded_subject(kind: WorkKind, subject: &Subject) -> Subject {
        if kind == WorkKind::Mail { Subject::Conversation("mail".into()) } else { subject.clone() }
    }
}

impl Scheduler {
    pub(crate) fn is_paused(&self, person: &Handle) -> bool {
        self.team_paused || self.people.get(person).is_some_and(|record| record.paused)
    }

    fn lane_is_full(&self, team: &Team, item: &Item) -> bool {
        let room = if item.kind == WorkKind::Chat { team.policies.chat.parallel_sessions as usize } else { 1 };
        let taken = self.desks.get(&item.person).into_iter().flat_map(|desk| &desk.lane(item.kind).taken);
        taken.filter(|&&other| other != item.id).count() >= room
    }

    fn merge_lane_is_taken(&self, item: &Item) -> bool {
        item.merge_lane()
            .is_some_and(|repo| self.merges_in(repo).any(|other| other.id != item.id && other.holds_lane()))
    }

    fn thread_is_taken(&self, item: &Item) -> bool {
        let shares_it = |other: &Item| other.id != item.id && other.kind == item.kind && other.subject == item.subject;
        item.kind == WorkKind::Chat && self.taken(&item.person).any(shares_it)
    }

    /// Whether every lane that an item needs has room for it.
    pub(crate) fn has_room_for(&self, team: &Team, item: &Item) -> bool {
        !self.lane_is_full(team, item) && !self.merge_lane_is_taken(item) && !self.thread_is_taken(item)
    }

    /// Why a queued item cannot start now, if it cannot.
    pub(crate) fn hold(&self, team: &Team, item: &Item, now: Timestamp) -> Option<Hold> {
        if self.is_paused(&item.person) {
            Some(Hold::Paused)
        } else if let Footing::Nothing(hold) = self.footing(team, &item.person, now) {
            Some(hold)
        } else if let Some(hold) = self.budget_hold(team, &item.person, item.ticket.as_ref(), now) {
            Some(hold)
        } else if self.lane_is_full(team, item) {
            Some(Hold::LaneFull)
        } else if now < item.not_before {
            Some(Hold::Backoff { until: item.not_before })
        } else if now < item.held_until {
            Some(Hold::Coalescing { until: item.held_until })
        } else if self.merge_lane_is_taken(item) {
            Some(Hold::MergeLane)
        } else if self.thread_is_taken(item) {
            Some(Hold::SameThread)
        } else {
            self.usage_hold(team, &item.person, item.trigger, now)
        }
    }

    /// The budget that keeps a person from work on a ticket, or on none. Not even a human's request gets past it.
    pub(crate) fn budget_hold(
        &self,
        team: &Team,
        person: &Handle,
        ticket: Option<&TicketKey>,
        now: Timestamp,
    ) -> Option<Hold> {
        let budget = self.spending.used_up(&team.budgets, person, ticket, now)?;
        Some(Hold::Budget { span: budget.span, personal: budget.person.is_some(), until: budget.resets_at })
    }

    /// Unknown usage holds nothing back, and a human is answered while there is anything to answer with.
    pub(crate) fn usage_hold(&self, team: &Team, person: &Handle, trigger: Trigger, now: Timestamp) -> Option<Hold> {
        match self.footing(team, person, now) {
            Footing::Usual => {}
            // The windows are those of the subscription that is not being used.
            Footing::Fallback { .. } => return None,
            Footing::Nothing(hold) => return Some(hold),
        }
        let policy = &team.policies.usage;
        let threshold = match trigger {
            Trigger::Human => return None,
            Trigger::Agent | Trigger::Automation => policy.pause_automatic_at,
            Trigger::Scheduled => policy.defer_scheduled_at.min(policy.pause_automatic_at),
        };
        let record = self.people.get(person)?;
        let window = record.busiest(now).filter(|window| window.utilization >= threshold)?;
        let stale_at = record.reported_at + USAGE_STALE_AFTER;
        Some(Hold::Usage {
            utilization: window.utilization,
            until: window.resets_at.map_or(stale_at, |at| at.min(stale_at)),
        })
    }

    /// Why the loop guard blocks an item, if it does.
    pub(crate) fn loop_guard(&self, team: &Team, item: &Item, now: Timestamp) -> Option<String> {
        let most = team.policies.agent_loop_guard.max_runs_per_subject_per_hour as usize;
        let recent = self.recent_runs.get(&item.guard_key()).filter(|_| item.is_guarded())?;
        let runs = recent.starts.iter().filter(|&&start| start + HOUR > now).count();
        (runs >= most).then(|| {
            format!(
                "The loop guard stopped this: {} has run {runs} times on {} within an hour with no human asking. A \
                 human's comment or assignment starts it again.",
                item.person, item.subject
            )
        })
    }
}

/// How long to wait after this many failures in a row.
pub(crate) fn retry_delay(team: &Team, failures: u32) -> Duration {
    let retry = &team.policies.retry;
    let doubled = retry.base_minutes.duration().saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(retry.cap_minutes.duration())
}
