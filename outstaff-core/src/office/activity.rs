//! What the office tells those who watch it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::event::EventType;
use crate::ids::{EventId, Handle, ItemId, RunId, Subject};
use crate::spend::{BudgetView, Tally};
use crate::text::first_line;
use crate::ticket::NO_NEED;
use crate::time::Timestamp;
use crate::work::{HandBackStatus, TranscriptEntry, WorkKind};

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// A repeat of something known.
    Debug,
    /// The normal course of things.
    Info,
    /// Something that may need a look.
    Warn,
    /// Something failed.
    Error,
}

/// Something that has happened, and is committed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// When.
    pub at: Timestamp,
    /// What.
    #[serde(flatten)]
    pub what: Doing,
}

/// What has happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Doing {
    /// An agent connected.
    Connected { person: Handle },
    /// An event was judged. `echo` is true when it only reports an act.
    Judged { id: EventId, r#type: EventType, subject: Subject, words: String, echo: bool },
    /// A work item was queued. It waits for more wakes until `held_until`.
    Queued { item: ItemId, person: Handle, kind: WorkKind, subject: Subject, held_until: Option<Timestamp> },
    /// A round started.
    Started { run: RunId, person: Handle, kind: WorkKind, subject: Subject, title: String },
    /// A round took a step.
    Step { run: RunId, person: Handle, step: TranscriptEntry },
    /// A round was handed back.
    HandedBack { run: RunId, person: Handle, subject: Subject, status: HandBackStatus, summary: String },
    /// A round failed. It is tried again at `retry_at`, unless that was the last try.
    Failed { run: RunId, person: Handle, subject: Subject, error: String, retry_at: Option<Timestamp> },
    /// A quota ran out or a runtime needs mending, so an item was put back. `words` say which, and what happens now.
    SetBack { item: ItemId, person: Handle, words: String },
    /// An item was blocked by the scheduler, or called off.
    SetAside { item: ItemId, person: Handle, subject: Subject, reason: String },
    /// A run has used this much so far.
    Spent { run: RunId, person: Handle, used: Tally },
    /// A budget has run low, or is used up.
    Budget { budget: BudgetView },
    /// An agent's process made an act.
    Acted { person: Handle, lines: Vec<String>, error: Option<String> },
}

impl Doing {
    /// The agent that it is about.
    pub fn person(&self) -> Option<&Handle> {
        match self {
            Self::Judged { .. } => None,
            Self::Budget { budget } => budget.person.as_ref(),
            Self::Connected { person }
            | Self::Queued { person, .. }
            | Self::Started { person, .. }
            | Self::Step { person, .. }
            | Self::HandedBack { person, .. }
            | Self::Failed { person, .. }
            | Self::SetBack { person, .. }
            | Self::SetAside { person, .. }
            | Self::Spent { person, .. }
            | Self::Acted { person, .. } => Some(person),
        }
    }

    /// Whether it is worth a line to someone who follows the whole team. The rest repeats those lines, or is detail.
    pub fn is_headline(&self) -> bool {
        use EventType::{AgentHandedBack, AgentStarted, PrMergeChecksPassed};
        match self {
            Self::Judged { r#type, echo, .. } => {
                !echo && !matches!(r#type, AgentStarted | AgentHandedBack | PrMergeChecksPassed)
            }
            Self::Acted { lines, error: None, .. } => !lines.iter().all(|line| line.starts_with(NO_NEED)),
            Self::Connected { .. } | Self::Step { .. } | Self::Spent { .. } => false,
            _ => true,
        }
    }
}

/// One line.
impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |text| first_line(text, 200);
        let seconds_until = |then: &Timestamp| then.since(self.at).as_secs_f64().ceil();
        match &self.what {
            Doing::Connected { person } => write!(f, "{person} is connected"),
            Doing::Judged { words, .. } => f.write_str(words),
            Doing::Queued { item, person, kind, subject, held_until } => {
                write!(f, "{subject} is queued for {person} ({kind}, {item})")?;
                held_until.iter().try_for_each(|until| write!(f, ", to start in {} s", seconds_until(until)))
            }
            Doing::Started { person, subject, title, .. } => {
                write!(f, "{person} started on {subject}: {}", line(title))
            }
            Doing::Step { person, step, .. } => match step {
                TranscriptEntry::Asked { text } => write!(f, "{person} is asked: {}", line(text)),
                TranscriptEntry::Told { by, text } => write!(f, "{person} is told by {by}: {}", line(text)),
                TranscriptEntry::Said { text } => write!(f, "{person}: {}", line(text)),
                TranscriptEntry::Called { tool, input } => write!(f, "{person} [{tool}] {}", line(input)),
                TranscriptEntry::Returned { ok, output } => {
                    let last = output.lines().rfind(|text| !text.trim().is_empty()).unwrap_or_default();
                    let said = format!("{} {}", if *ok { "✓" } else { "✗" }, line(last));
                    write!(f, "{person}   {}", said.trim_end())
                }
                TranscriptEntry::Denied { rule, reason } => write!(f, "{person}   denied by {rule}: {}", line(reason)),
            },
            Doing::HandedBack { person, subject, status, summary, .. } => {
                write!(f, "{person} handed {subject} back as {status}")?;
                if summary.trim().is_empty() { Ok(()) } else { write!(f, ": {}", line(summary)) }
            }
            Doing::Failed { person, subject, error, retry_at, .. } => {
                write!(f, "{person}'s round on {subject} failed: {}", line(error))?;
                // The cause is most often the last thing that was printed.
                error.trim().lines().skip(1).last().iter().try_for_each(|last| write!(f, " {}", line(last)))?;
                retry_at.iter().try_for_each(|at| write!(f, " (next try in {} s)", seconds_until(at)))
            }
            Doing::SetBack { words, .. } => f.write_str(&first_line(words, 1200)),
            Doing::SetAside { person, subject, reason, .. } => {
                write!(f, "{person}'s work on {subject} is set aside: {}", line(reason))
            }
            Doing::Spent { run, person, used } => {
                write!(f, "{person}'s run {run} has used {} tokens, {}", used.tokens(), used.cost())
            }
            Doing::Budget { budget } => budget.fmt(f),
            Doing::Acted { person, lines, error } => {
                let done = if lines.is_empty() { "changed nothing".to_owned() } else { lines.join(", ") };
                write!(f, "{person} {done}")?;
                error.iter().try_for_each(|error| write!(f, " (stopped: {})", line(error)))
            }
        }
    }
}
