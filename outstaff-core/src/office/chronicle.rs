//! What the office puts on record: transcripts, and the ledger's entries.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Doing, Office, RecordKey};
use crate::event::{Event, Happening};
use crate::failure::Failure;
use crate::ids::{Handle, RunId, Subject, TicketKey};
use crate::ledger::{Deed, sha256};
use crate::scheduler::Run;
use crate::time::Timestamp;
use crate::transcript::{self, Line, Part, Seal};
use crate::work::TranscriptEntry;

/// What is to be done to transcripts before the next commit, in this order.
#[derive(Debug, Default)]
pub struct Transcribing {
    /// Text to add.
    pub append: Vec<(Part, String)>,
    /// The parts that have ended. Their seals go to [`Office::sealed`].
    pub seal: Vec<Part>,
}

/// The team as the ledger last recorded it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Muster {
    sha256: String,
    people: BTreeSet<Handle>,
}

#[derive(Debug, Default)]
pub(super) struct Chronicle {
    to_do: Transcribing,
    /// The runs whose entries wait for their seals.
    ended: Vec<(Part, Handle, Subject, Run)>,
}

impl Office {
    /// What has gathered for the transcripts since the last call.
    pub fn transcribing(&mut self) -> Transcribing {
        std::mem::take(&mut self.chronicle.to_do)
    }

    /// Records the runs that have ended, each with its transcript's seal if that is among these.
    pub fn sealed(&mut self, seals: &[Seal]) {
        self.chronicle.to_do = Transcribing::default();
        for (part, person, subject, run) in std::mem::take(&mut self.chronicle.ended) {
            let transcript = seals.iter().find(|seal| seal.of == part).cloned();
            self.add_to_ledger(&Deed::Run { person, subject, run, transcript });
        }
    }

    /// Records something that was done outside the core. It is safe once the next batch is committed.
    pub fn put_on_record(&mut self, deed: &Deed, now: Timestamp) {
        self.set_time(now);
        self.add_to_ledger(deed);
    }

    /// The ticket of a run, which must be this person's and must not have ended.
    pub fn ticket_of_open_run(&self, person: &Handle, run: RunId) -> Result<Option<TicketKey>, Failure> {
        let over = || Failure::new("run.over", format!("The office no longer counts on the run {run}."));
        self.open_run(person, run).map(|item| item.ticket.clone()).ok_or_else(over)
    }

    pub(super) fn add_to_ledger(&mut self, deed: &Deed) {
        self.memory.touch(RecordKey::Books);
        self.memory.draft.ledger.push(self.books.ledger.record(self.now, deed));
    }

    /// Takes in steps of an open run, the first of which has the number `first`.
    pub(super) fn transcribe(&mut self, person: &Handle, run: RunId, first: u64, steps: Vec<TranscriptEntry>) {
        let Some(open) = self.scheduler.item(run.item).and_then(|item| item.run.as_ref()) else { return };
        let lines = steps.iter().cloned().zip(0..).map(|(step, offset)| Line {
            n: if first == 0 { 0 } else { first.saturating_add(offset) },
            at: self.now,
            step,
        });
        self.chronicle.to_do.append.push((Part { run, part: open.parts + 1 }, transcript::write(lines)));
        for step in steps.into_iter().filter(|step| !matches!(step, TranscriptEntry::Asked { .. })) {
            self.tell(Doing::Step { run, person: person.clone(), step });
        }
    }

    /// Has a run's latest part sealed, and the run recorded with it.
    pub(super) fn record_run(&mut self, person: Handle, subject: Subject, run: Run) {
        let part = Part { run: run.id, part: run.parts };
        self.chronicle.to_do.seal.push(part);
        self.chronicle.ended.push((part, person, subject, run));
    }

    pub(super) fn record_mail(&mut self, event: &Event) {
        if let Happening::MailReceived { conversation, to, body } = &event.what {
            let (conversation, from, to) = (conversation.clone(), event.actor.to_string(), to.clone());
            self.add_to_ledger(&Deed::Mail { conversation, from, to, sha256: sha256(body) });
        }
    }

    /// Records how the team differs from the one that the office last worked by.
    pub(super) fn muster(&mut self) {
        let team = self.team.clone();
        let sha256 = sha256(serde_json::to_vec(&*team).expect("a team is plain data"));
        if sha256 == self.books.muster.sha256 {
            return;
        }
        self.add_to_ledger(&Deed::Team { sha256: sha256.clone() });
        let people = team.people.iter().map(|person| person.handle.clone()).collect();
        let before = std::mem::replace(&mut self.books.muster, Muster { sha256, people }).people;
        for person in team.people.iter().filter(|person| !before.contains(&person.handle)) {
            self.add_to_ledger(&Deed::Hire { person: person.handle.clone(), role: person.role.clone() });
        }
        for person in before.into_iter().filter(|person| team.person(person).is_none()) {
            self.add_to_ledger(&Deed::Fire { person });
        }
    }
}
