//! What the office is told of a round's end.

use super::{Journal, links_in};
use crate::failure::Failure;
use crate::ids::Subject;
use crate::protocol::{AgentMessage, HandBack, Offer, SUMMARY_LIMIT};
use crate::scheduler::Setback;
use crate::text::clip;
use crate::work::{HandBackStatus, ModelUsage};

/// The most characters of a failure.
const FAILURE_LIMIT: usize = 20_000;

/// How a round is handed back.
#[derive(Clone, Debug)]
pub struct RoundEnd {
    /// Where it leaves its item.
    pub status: HandBackStatus,
    /// What it has to say.
    pub summary: String,
    /// What there is to review.
    pub to_review: Vec<Subject>,
    /// Its journal entry.
    pub journal: String,
    /// What interrupted it, and why, if its runtime could not go on.
    pub setback: Option<(Setback, String)>,
}

impl RoundEnd {
    /// That of a round that was cut short after saying this.
    pub fn interrupted(last_message: &str) -> Self {
        let journal = Journal::from_message(last_message).to_string();
        let (status, summary) = (HandBackStatus::Interrupted, last_message.to_owned());
        Self { status, summary, to_review: Vec::new(), journal, setback: None }
    }

    /// That of a round that failed on a full disk. That is no fault of its item's, so it runs again.
    pub fn for_want_of_room() -> Self {
        Self::interrupted("The disk was full, so the round could not go on. Files may be half written.")
    }

    /// What comes of it when the round has reached its time limit. Unless it finished all the same, it fails: as an
    /// interruption it would run again and again.
    pub fn at_time_limit(self) -> Result<Self, Failure> {
        if self.status != HandBackStatus::Interrupted {
            return Ok(self);
        }
        let message = "The round reached its time limit, `policies.run.timeout_minutes`. Its work is kept.";
        Err(Failure::new("round.timed_out", message))
    }
}

/// The message that ends a round. Its summary or its reason is cut to fit a frame.
pub fn last_message(offer: &Offer, ending: Result<RoundEnd, Failure>, usage: Vec<ModelUsage>) -> AgentMessage {
    let run = offer.run;
    match ending {
        Ok(RoundEnd { setback: Some((setback, reason)), .. }) => {
            let reason = clip(&reason, FAILURE_LIMIT).into_owned();
            AgentMessage::SetBack { run, setback, reason, on_fallback: offer.on_fallback, usage }
        }
        Ok(RoundEnd { status, summary, to_review, journal, setback: None }) => AgentMessage::Handback(HandBack {
            run,
            status,
            links: links_in(&summary),
            summary: clip(&summary, SUMMARY_LIMIT).into_owned(),
            to_review,
            journal: Some(journal),
            usage,
        }),
        Err(failure) => AgentMessage::Fail { run, error: clip(&failure.message, FAILURE_LIMIT).into_owned(), usage },
    }
}
