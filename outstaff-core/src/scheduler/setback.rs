//! What keeps a person's runtime from working through no fault of an item's, and what runs meanwhile.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Hold, Scheduler};
use crate::ids::Handle;
use crate::team::Team;
use crate::time::Timestamp;

const MINUTE: Duration = Duration::from_secs(60);

/// Where the service names no reset, the wait starts here and doubles.
const FIRST_GUESS: Duration = Duration::from_secs(5 * 60);
const LONGEST_GUESS: Duration = Duration::from_secs(4 * 60 * 60);

/// A quota can be raised before it resets, and trying costs nothing.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// A quota that runs out this soon after a wait had not come back.
const SAME_SPELL: Duration = Duration::from_secs(10 * 60);

/// Why a runtime cannot work on any item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Setback {
    /// Its quota has run out.
    Quota {
        /// When it comes back, if the service says.
        resets_at: Option<Timestamp>,
    },
    /// A human must mend something, such as a key that is refused.
    Fault,
}

/// A time in which a person's usual runtime, or their fallback, is not used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spell {
    pub(crate) reason: String,
    since: Timestamp,
    /// `None` when it lasts until a human acts.
    pub(crate) until: Option<Timestamp>,
}

impl Spell {
    /// The spell that a setback begins, and whether it only carries on the one before.
    pub(crate) fn after(before: Option<&Self>, setback: Setback, reason: String, now: Timestamp) -> (Self, bool) {
        let Setback::Quota { resets_at } = setback else {
            return (Self { reason, since: now, until: None }, before.is_some_and(|it| it.until.is_none()));
        };
        let waited = before.and_then(|it| Some(it.until.filter(|&until| now < until + SAME_SPELL)?.since(it.since)));
        let guess = waited.map_or(FIRST_GUESS, |waited| (waited * 2).clamp(FIRST_GUESS, LONGEST_GUESS));
        let wait = resets_at.map_or(guess, |at| at.since(now).clamp(MINUTE, LONGEST_WAIT));
        (Self { reason, since: now, until: Some(now + wait) }, waited.is_some())
    }

    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        self.until.iter_mut().chain([&mut self.since])
    }

    fn lasts(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }
}

/// What a person's next round would run on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Footing {
    Usual,
    Fallback { until: Timestamp },
    Nothing(Hold),
}

impl Scheduler {
    pub(crate) fn footing(&self, team: &Team, person: &Handle, now: Timestamp) -> Footing {
        let Some(record) = self.people.get(person) else { return Footing::Usual };
        let Some(usual) = record.usual_out.as_ref().filter(|it| it.lasts(now)) else { return Footing::Usual };
        // A fallback would hide a bad key, at its own price.
        let Some(until) = usual.until else { return Footing::Nothing(Hold::Stopped) };
        match record.fallback_out.as_ref().filter(|it| it.lasts(now)) {
            None if team.person(person).is_some_and(|it| it.fallback.is_some()) => Footing::Fallback { until },
            out => Footing::Nothing(Hold::Quota { until: out.and_then(|it| it.until).unwrap_or(until).min(until) }),
        }
    }
}
