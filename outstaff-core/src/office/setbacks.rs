//! A quota that has run out, or a key that is refused: the item is put back, and nothing is counted against it.

use super::alerts::Need;
use super::{Doing, Level, Office, StoppedPerson};
use crate::ids::{Handle, ItemId};
use crate::scheduler::{Footing, Hold, RunState, Setback, Spell};
use crate::text::clip;
use crate::work::{JournalKind, WorkKind};

const REASON_CHARS: usize = 1000;

impl Office {
    pub(super) fn set_back(&mut self, person: &Handle, id: ItemId, setback: Setback, reason: &str, on_fallback: bool) {
        let (now, reason, mut is_repeat) = (self.now, clip(reason, REASON_CHARS).into_owned(), false);
        self.edit_person(person, |record| {
            let out = if on_fallback { &mut record.fallback_out } else { &mut record.usual_out };
            let spell;
            (spell, is_repeat) = Spell::after(out.as_ref(), setback, reason.clone(), now);
            *out = Some(spell);
        });
        self.end_run(id, RunState::SetBack);
        let Some(item) = self.scheduler.item(id).cloned() else { return };
        if item.is_guarded() {
            self.edit_recent_runs(&item, |runs| _ = runs.starts.pop());
        }
        self.run_again_first(id);

        let next = match self.scheduler.footing(&self.team, person, now) {
            _ if setback == Setback::Fault => {
                let who = if on_fallback { format!("{person}'s fallback") } else { person.to_string() };
                format!("{who} is stopped until that is mended. Then run `ost resume {person}`.")
            }
            Footing::Fallback { until } => format!("{person}'s fallback takes over until {until}."),
            Footing::Nothing(Hold::Quota { until }) => format!("{person} waits until {until}."),
            Footing::Usual | Footing::Nothing(_) => String::new(),
        };
        let words = format!("{reason} {next}").trim_end().to_owned();
        self.log(if is_repeat { Level::Info } else { Level::Warn }, format!("runtime: {words}"));
        if !is_repeat {
            self.journal(id, JournalKind::Office, &words);
            if setback == Setback::Fault {
                self.alert(Need::Person(&StoppedPerson { person: person.clone(), reason }), words.clone());
            }
        }
        self.tell(Doing::SetBack { item: id, person: person.clone(), words });
        if is_repeat && (item.kind != WorkKind::Chat || item.failure_told) {
            self.edit_item(id, |item| item.budget_told = true);
        }
        // A session's sender is told once, however often it is tried.
        self.edit_item(id, |item| item.failure_told |= item.kind == WorkKind::Chat);
        self.excuse_if_held(id);
    }

    /// Has a person's usual runtime tried again: a human, or a restart, may have mended it.
    pub(super) fn forget_setbacks(&mut self, person: &Handle) {
        if self.scheduler.people.get(person).is_some_and(|it| it.usual_out.is_some() || it.fallback_out.is_some()) {
            self.edit_person(person, |record| (record.usual_out, record.fallback_out) = (None, None));
        }
    }

    /// Why a person can run nothing, and what ends that. The service's own words are not for a ticket.
    pub(super) fn why_set_back(&self, person: &Handle) -> Option<(String, String)> {
        match self.scheduler.footing(&self.team, person, self.now) {
            Footing::Nothing(Hold::Quota { until }) => {
                Some(("My model's quota has run out.".into(), format!("I will try again at {until}.")))
            }
            Footing::Nothing(_) => Some(("My runtime cannot work.".into(), "`ost status` says what it needs.".into())),
            Footing::Usual | Footing::Fallback { .. } => None,
        }
    }

    /// Those whose runtime or fallback waits for a human.
    pub(super) fn stopped_people(&self) -> Vec<StoppedPerson> {
        let records = self.team.people.iter().filter_map(|person| self.scheduler.people.get(&person.handle));
        let stopped = records.filter_map(|record| {
            let fault = record.usual_out.iter().chain(&record.fallback_out).find(|spell| spell.until.is_none())?;
            Some(StoppedPerson { person: record.person.clone(), reason: fault.reason.clone() })
        });
        stopped.collect()
    }
}
