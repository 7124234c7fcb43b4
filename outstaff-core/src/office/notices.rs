//! Notices: an agent tells a human what has landed on them, in one message for all that comes close together.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::reads::{Ready, all};
use super::timers::Timer;
use super::{Level, Observation, Office, Read, RecordKey};
use crate::chat::wording;
use crate::event::{Event, Happening};
use crate::failure::Failure;
use crate::ids::{EventId, Handle, Login, PrId, RunId, Subject, TicketKey};
use crate::scheduler::Item;
use crate::team::System;
use crate::ticket::{Status, Ticket};
use crate::time::Timestamp;
use crate::work::ItemStatus;
use crate::world::ReadNo;

const USUAL_DEBOUNCE: Duration = Duration::from_secs(60);

/// What a polled service reports of the same round arrives within a poll and this.
const AFTER_A_POLL: Duration = Duration::from_secs(15);

/// No notice is held for longer, whatever else comes and however long a round takes.
const LONGEST_HOLD: Duration = Duration::from_secs(30 * 60);

/// A pull request or an assignment is not told again for this long.
const TOLD_FOR: Duration = Duration::from_secs(60 * 60);

/// This many tickets fill a message, which then goes at once.
const MOST_HELD: usize = 20;

/// How many of a ticket's last comments are searched for the agent's.
const COMMENTS_READ: usize = 10;

/// What one agent has yet to tell one human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notices {
    /// The agent.
    pub by: Handle,
    /// The human's tracker account.
    pub human: Login,
    held: Vec<Notice>,
    /// The latest event that added to them, whose trace tells of the message.
    event: EventId,
    first_at: Timestamp,
    last_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Notice {
    ticket: TicketKey,
    /// The start of the latest hand-back's summary.
    words: Option<String>,
}

type Pair = (Handle, Login);

#[derive(Debug, Default)]
pub(super) struct NoticeDesk {
    pub(super) held: BTreeMap<Pair, Notices>,
    /// Those to which nothing more has come in time.
    pub(super) due: BTreeSet<Pair>,
}

/// What the ticket's record calls it that a human was told of it, or of one of its pull requests.
fn telling(human: &Login, pr: Option<&PrId>) -> String {
    format!("told/{}/{}", human.as_str().to_ascii_lowercase(), pr.map(PrId::to_string).unwrap_or_default())
}

impl Office {
    /// Holds a notice, unless it is old news.
    pub(super) fn notify(
        &mut self,
        by: &Handle,
        human: &Login,
        tickets: &[TicketKey],
        pr: Option<&PrId>,
        event: &Event,
    ) {
        let handed_back = if let Happening::AgentHandedBack { round, ending } = &event.what {
            Some((round.ticket.as_ref(), &ending.summary))
        } else {
            None
        };
        let (now, cause) = (self.now, telling(human, pr));
        let is_told = |key| self.world.ticket(key).is_some_and(|it| it.was_reminded(&cause, TOLD_FOR, now));
        let news: Vec<_> = tickets.iter().filter(|&key| handed_back.is_some() || !is_told(key)).collect();
        if news.is_empty() || self.team.integrations.chat.is_none() {
            return;
        }
        let pair = (by.clone(), human.clone());
        let mut notices = self.notices.held.remove(&pair).unwrap_or_else(|| Notices {
            by: by.clone(),
            human: human.clone(),
            held: Vec::new(),
            event: event.id.clone(),
            first_at: now,
            last_at: now,
        });
        (notices.event, notices.last_at) = (event.id.clone(), now);
        for key in news {
            let earlier = notices.held.extract_if(.., |notice| notice.ticket == *key).last();
            let own = handed_back.filter(|&(own, _)| own == Some(key)).map(|(_, summary)| wording::gist(summary));
            notices.held.push(Notice { ticket: key.clone(), words: own.or(earlier.and_then(|it| it.words)) });
        }
        self.memory.touch(RecordKey::Notices(pair.0, pair.1));
        self.hold_notices(notices);
    }

    pub(super) fn hold_notices(&mut self, notices: Notices) {
        let after_a_poll = self.team.office.poll_interval_seconds.duration() + AFTER_A_POLL;
        let chosen = self.team.pipeline.notify.debounce_seconds.map(|seconds| seconds.duration());
        let quiet_at = notices.last_at + chosen.unwrap_or(USUAL_DEBOUNCE.max(after_a_poll));
        let (pair, due) = ((notices.by.clone(), notices.human.clone()), quiet_at.min(notices.latest()));
        self.notices.due.remove(&pair);
        self.timers.set(Timer::Notices(pair.0.clone(), pair.1.clone()), Some(due));
        if due <= self.now {
            self.notices.due.insert(pair.clone());
        }
        self.notices.held.insert(pair, notices);
    }

    /// Sends the notices that are due, once the rounds on their tickets are over. Says whether there were any.
    pub(super) fn send_notices(&mut self) -> bool {
        let mut progress = false;
        for pair in self.notices.due.clone() {
            let Some(notices) = self.notices.held.get(&pair).cloned() else { continue };
            let is_running = |item: &Item| item.person == notices.by && item.status == ItemStatus::Active;
            let in_a_round = notices.held.iter().any(|notice| self.scheduler.on_ticket(&notice.ticket).any(is_running));
            if in_a_round && self.now < notices.latest() {
                self.timers.set(Timer::Notices(pair.0, pair.1), Some(notices.latest()));
            } else if let Ok(words) = self.words_for(&notices) {
                self.drop_notices(&pair);
                self.deliver_notices(&notices, words);
                progress = true;
            }
        }
        progress
    }

    /// What the agent last said about each ticket. Of a blocked one that no hand-back gave, that is its last comment.
    fn words_for(&mut self, notices: &Notices) -> Ready<Vec<String>> {
        all(notices.held.iter().map(|notice| self.stored(RecordKey::Ticket(notice.ticket.clone()))))?;
        let words_on = |Notice { ticket, words }: &Notice| {
            if words.is_some() || self.standing(Some(ticket)).is_none_or(|now| now.status != Status::Blocked) {
                return Ok(words.clone().unwrap_or_default());
            }
            let read = self.ask_port(&Read::Detail(ticket.clone(), COMMENTS_READ), ReadNo::default())?;
            let Some(Observation::Detail(detail)) = read else { return Ok(String::new()) };
            let is_own = |login| self.team.agent(System::Tracker, login).is_some_and(|it| it.handle == notices.by);
            Ok(detail.comments.iter().rfind(|it| is_own(&it.author)).map(|it| it.body.clone()).unwrap_or_default())
        };
        // Every read is asked for before the first that is missing ends this.
        notices.held.iter().map(words_on).collect::<Vec<_>>().into_iter().collect()
    }

    /// What has been dealt with in the meantime is left out.
    fn deliver_notices(&mut self, notices: &Notices, words: Vec<String>) {
        let mut paragraphs = Vec::new();
        for (notice, words) in notices.held.iter().zip(words) {
            let Some(ticket) = self.world.projected(&notice.ticket) else { continue };
            let in_review = ticket.open_prs().filter(|id| self.world.pr(id).is_some_and(|pr| !pr.draft));
            let prs: Vec<_> = in_review.cloned().map(Subject::Pr).collect();
            let is_theirs = matches!(ticket.status, Status::Review | Status::Blocked)
                && ticket.assignee.as_ref().is_none_or(|holder| *holder == notices.human);
            // A pull request that was only opened is news until the human has had it and sent it back.
            let is_sent_back = notice.words.is_some() && !is_theirs;
            if !ticket.status.is_closed() && !is_sent_back && (is_theirs || !prs.is_empty()) {
                let links: Vec<_> = prs.iter().filter_map(|pr| self.link_to(pr)).collect();
                paragraphs.push(wording::notice(&ticket, &links, &words, is_theirs));
                self.note_told(&notices.human, &ticket.key, is_theirs, &prs);
            }
        }
        if let Some(account) =
            Some(&notices.human).filter(|_| !paragraphs.is_empty()).and_then(|it| self.chat_account_of(it))
        {
            self.write_to(&notices.by, Some(&notices.event), &account, &paragraphs.join("\n\n"));
        }
    }

    fn drop_notices(&mut self, pair: &Pair) {
        self.notices.held.remove(pair);
        self.notices.due.remove(pair);
        self.timers.set(Timer::Notices(pair.0.clone(), pair.1.clone()), None);
        self.memory.touch(RecordKey::Notices(pair.0.clone(), pair.1.clone()));
    }

    fn note_told(&mut self, human: &Login, key: &TicketKey, of_ticket: bool, subjects: &[Subject]) {
        let prs = subjects.iter().filter_map(Subject::pr).map(Some);
        let (now, told) = (self.now, prs.chain(of_ticket.then_some(None)));
        self.edit_ticket(key, |record| told.for_each(|pr| record.remind(&telling(human, pr), now)));
    }

    /// A reply in their thread has told a human of a ticket and of these pull requests, so no notice need.
    pub(super) fn count_as_told(&mut self, by: &Handle, human: &Login, ticket: Option<&TicketKey>, prs: &[Subject]) {
        let Some(key) = ticket else { return };
        self.note_told(human, key, true, prs);
        let pair = (by.clone(), human.clone());
        let Some(notices) = self.notices.held.get_mut(&pair) else { return };
        notices.held.retain(|notice| notice.ticket != *key);
        self.memory.touch(RecordKey::Notices(by.clone(), human.clone()));
        if notices.held.is_empty() {
            self.drop_notices(&pair);
        }
    }

    /// A chat session is about to give a ticket to someone. If that is who asked for it, they need no notice.
    pub(super) fn assigning(&mut self, person: &Handle, run: RunId, ticket: Ticket, to: &Login) -> Result<(), Failure> {
        if self.requester_of(&self.chat_session(person, run)?).as_ref() == Some(to) {
            let key = ticket.key.clone();
            self.introduce(ticket);
            self.note_told(to, &key, true, &[]);
            self.log(Level::Info, format!("notify: {to} asked {person} for it in chat"));
        }
        Ok(())
    }
}

impl Notices {
    pub(super) fn moments(&mut self) -> impl Iterator<Item = &mut Timestamp> {
        [&mut self.first_at, &mut self.last_at].into_iter()
    }

    /// When they go, whatever else is going on.
    fn latest(&self) -> Timestamp {
        if self.held.len() >= MOST_HELD { self.last_at } else { self.first_at + LONGEST_HOLD }
    }
}
