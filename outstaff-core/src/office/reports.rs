//! Telling a requester how their work ended. The office only puts the words in the outbox: the agent posts them.

use std::collections::BTreeSet;

use super::{Level, Office, Owed};
use crate::act::{Act, Op};
use crate::adapter::PortKind;
use crate::chat::wording::{self, Link};
use crate::chat::{Origin, in_messages};
use crate::ids::{EventId, Handle, Login, Subject};
use crate::scheduler::Item;
use crate::team::{BlockedNotify, Member, StockRole, System};
use crate::work::WorkKind;

/// How an item, or a run of it, has ended.
#[derive(Clone, Copy)]
pub(super) enum Outcome<'a> {
    /// With this final message.
    Finished(&'a str),
    /// Its agent says that it needs this.
    Blocked(&'a str),
    /// The scheduler blocked it, for this reason.
    GivenUp(&'a str),
    /// It will be tried again.
    Failed,
    /// It was canceled, for this reason.
    CalledOff(&'a str),
}

impl Office {
    /// Tells whoever waits for an item: the threads that it came from, or the teammate who asked it.
    pub(super) fn report(&mut self, item: &Item, outcome: Outcome<'_>) {
        if item.question.is_some() {
            return self.answer_by_default(item.id, outcome);
        }
        let is_blocked = matches!(outcome, Outcome::Blocked(_) | Outcome::GivenUp(_));
        if is_blocked {
            self.alert_to_block(item);
        }
        if self.team.integrations.chat.is_none() || (item.origins().next().is_none() && !is_blocked) {
            return;
        }
        let subjects = self.handed_over_by(item);
        let links: Vec<_> = subjects.iter().map(|it| self.link_to(it).unwrap_or_else(|| Link::naming(it))).collect();
        if self.team.person(&item.person).is_none() {
            return self.report_leaver(item, &wording::left_the_team(&item.person, &links));
        }
        let text = match outcome {
            Outcome::Finished(_) if item.has_replied() => return,
            Outcome::Finished(words) if item.kind == WorkKind::Chat => wording::with_links(words, &links),
            Outcome::Finished(words) => wording::finished(words, &links),
            Outcome::Blocked(words) => wording::blocked(words, &links),
            Outcome::GivenUp(reason) => wording::given_up(reason, &links),
            Outcome::Failed => wording::failed(&links),
            Outcome::CalledOff(reason) => wording::called_off(reason, &links),
        };
        if item.origins().next().is_none() {
            if let Some(human) = self.whom_to_tell_of_block(item) {
                self.write_to(&item.person, item.wakes.events.first(), &human, &text);
            }
            return;
        }
        self.reply(item, &text);
        if let Some(human) = self.requester_of(item).filter(|_| item.kind != WorkKind::Chat) {
            self.count_as_told(&item.person, &human, item.ticket.as_ref(), &subjects);
        }
    }

    /// Someone else must say it, and cannot post in the leaver's threads.
    fn report_leaver(&mut self, item: &Item, text: &str) {
        let Some(teammate) = self.team.people.first().map(|person| person.handle.clone()) else { return };
        for requester in item.origins().map(|origin| &origin.requester).collect::<BTreeSet<_>>() {
            self.write_to(&teammate, item.wakes.events.first(), requester, text);
        }
    }

    /// What could not be posted in a thread, as when its channel was archived, goes to the requester directly.
    pub(super) fn redirect_report(&mut self, refused: &Owed) {
        if let [Op::ChatPost { to, text, .. }] = refused.act.ops.as_slice() {
            self.write_to(&refused.person, refused.event.as_ref(), to, text);
        }
    }

    /// Has an item's agent post a text in each thread that the item came from.
    pub(super) fn reply(&mut self, item: &Item, text: &str) {
        let origins: Vec<&Origin> = item.origins().collect();
        for (at, Origin { thread, requester, .. }) in origins.iter().enumerate() {
            if origins[..at].iter().any(|earlier| earlier.thread == *thread) {
                continue;
            }
            // The built-in chat has nothing that a mention would ring.
            let here = origins.iter().filter(|it| it.thread == *thread && !self.team.is_built_in(PortKind::Chat));
            let mut mentions: Vec<_> = here.map(|origin| origin.requester.clone()).collect();
            mentions.sort();
            mentions.dedup();
            let post = |text| Op::ChatPost {
                thread: thread.clone(),
                to: requester.clone(),
                mentions: std::mem::take(&mut mentions),
                text,
            };
            self.have_posted(&item.person, item.wakes.events.first(), text, post);
        }
    }

    /// Has an agent send a direct message to this chat account.
    pub(super) fn write_to(&mut self, person: &Handle, event: Option<&EventId>, human: &Login, text: &str) {
        self.have_posted(person, event, text, |text| Op::ChatDm { to: human.clone(), text });
    }

    /// Each message is an act of its own, so that it fits a frame.
    fn have_posted(&mut self, person: &Handle, event: Option<&EventId>, text: &str, op: impl FnMut(String) -> Op) {
        if self.team.person(person).is_none() {
            return;
        }
        for op in in_messages(text).into_iter().map(op) {
            let id = self.act_id("chat");
            self.owe(person, event, Act { id, ops: vec![op] });
        }
    }

    /// What a message about an item should link: its pull requests, its ticket, and what else it made.
    fn handed_over_by(&self, item: &Item) -> Vec<Subject> {
        let ticket = item.ticket.as_ref().and_then(|key| self.world.ticket(key));
        let prs = item.subject.pr().into_iter().chain(ticket.into_iter().flat_map(|ticket| ticket.open_prs()));
        let results = item.run.iter().flat_map(|run| &run.results).cloned();
        let for_others = item.filings.iter().filter(|filed| filed.item.is_none()).map(|filed| filed.subject.clone());
        let mut subjects: Vec<_> = (prs.cloned().map(Subject::Pr).chain(results))
            .chain(item.ticket.clone().map(Subject::Ticket))
            .chain(for_others)
            .collect();
        subjects.sort_by(|a, b| (a.pr().is_none(), a).cmp(&(b.pr().is_none(), b)));
        subjects.dedup();
        subjects
    }

    pub(super) fn link_to(&self, subject: &Subject) -> Option<Link> {
        match subject {
            Subject::Ticket(key) => self.world.ticket(key).map(|record| Link::to_ticket(record)),
            Subject::Pr(id) => self.world.pr(id).map(|record| Link::to_pr(&self.team, record)),
            _ => None,
        }
    }

    /// The chat account to tell that an item from outside chat is blocked, unless that is left to the PM.
    fn whom_to_tell_of_block(&mut self, item: &Item) -> Option<Login> {
        let team = self.team.clone();
        let goes_to_pm = item.ticket.is_some()
            && item.kind.hands_ticket_back()
            && team.with_role(&StockRole::Pm.id()).any(|pm| pm.handle != item.person);
        if goes_to_pm && team.policies.hand_back.blocked_notify == BlockedNotify::Pm {
            return None;
        }
        match item.ticket.as_ref().and_then(|key| self.world.ticket(key)?.requester.clone()) {
            Some(requester) => self.chat_account_of(&requester),
            None => team.humans().iter().find_map(|human| human.identities.chat.clone()),
        }
    }

    /// The chat account of the human with this tracker account.
    pub(super) fn chat_account_of(&mut self, human: &Login) -> Option<Login> {
        let listed = self.team.member(System::Tracker, human).filter(|member| matches!(member, Member::Human(_)));
        let account = listed.and_then(|member| member.identities().chat.clone());
        if account.is_none() {
            self.log(Level::Info, format!("notify: {human} has no chat identity"));
        }
        account
    }
}

impl Item {
    /// Whether each request that this chat session filed got a reply of its own, so that there is no more to say.
    fn has_replied(&self) -> bool {
        !self.owes_reply && !self.filings.is_empty() && self.filings.iter().all(|filed| filed.reply.is_some())
    }
}
