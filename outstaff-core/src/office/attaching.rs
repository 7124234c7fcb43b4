//! A chat session adds a request to work that its agent already has.

use super::Office;
use super::reads::{Ready, all, best_effort};
use crate::chat::wording::Link;
use crate::chat::{Filed, RequestKey, Target, wording};
use crate::failure::Failure;
use crate::ids::{Handle, ItemId, Subject};
use crate::protocol::RefRole;
use crate::pull_request::PrState;
use crate::scheduler::{Item, Wakes};
use crate::team::System;
use crate::ticket::Status;
use crate::work::{ItemStatus, JournalKind, Trigger, WorkKind};
use crate::world::{PrRecord, ReadNo};

const ADD_TO_THE_WORK: &str = "A human asked in chat for more on this work. Do that too, in the same pull request if \
    there is one. Your final message is posted in their thread.";

const FOLLOW_UP: &str = "Finished work is not reopened: file the request as new work.";

impl Office {
    /// Reads the work afresh, as far as it can be read: whether it is finished decides everything.
    pub(super) fn gather_attachment(&mut self, target: &Target) -> Ready {
        let (Some(target), now) = (&self.subject_of(target), ReadNo::default()) else { return Ok(()) };
        if let Some(id) = target.pr() {
            best_effort(self.fresh_pr(id, now))?;
        }
        let Some(key) = self.world.ticket_for(target).cloned() else { return Ok(()) };
        best_effort(self.fresh_ticket(&key, now))?;
        let open: Vec<_> = self.world.ticket(&key).iter().flat_map(|ticket| ticket.open_prs()).cloned().collect();
        let ours: Vec<_> = open.iter().filter(|id| self.team.repo(&id.repo).is_some()).collect();
        all(ours.into_iter().map(|id| best_effort(self.fresh_pr(id, now))))
    }

    /// The ticket or pull request that a target is, or is about.
    fn subject_of(&self, target: &Target) -> Option<Subject> {
        let subject = match target {
            Target::Subject(subject) => subject,
            Target::Item(id) => &self.scheduler.item(*id)?.subject,
        };
        matches!(subject, Subject::Ticket(_) | Subject::Pr(_)).then(|| subject.clone())
    }

    pub(super) fn attach(
        &mut self,
        session: &Item,
        target: &Target,
        confirmed: bool,
        say: Option<&str>,
    ) -> Result<Filed, Failure> {
        let Some(named) = self.subject_of(target) else { return self.attach_to_request(session, target, say) };
        let (person, subject) = (&session.person, self.open_work(&session.person, &named, confirmed)?);
        let ticket = self.world.ticket_for(&subject).cloned().map(Subject::Ticket);
        ticket.iter().for_each(|ticket| self.note_request(session, ticket));
        let wakes = session.passes_on(ADD_TO_THE_WORK, session.wakes.feedback.clone());
        let item = match (self.item_working_on(person, &subject), &subject) {
            (Some(item), _) => self.add_request(item, session, wakes),
            (None, Subject::Pr(_)) => self.queue_request(session, WorkKind::ReviewFeedback, &subject, None, wakes),
            (None, _) => self.queue_request(session, WorkKind::Assigned, &subject, None, wakes),
        };
        let named = [Some(&subject).filter(|it| it.pr().is_some()), ticket.as_ref()];
        let links: Vec<_> = named.into_iter().flatten().filter_map(|subject| self.link_to(subject)).collect();
        let reply = wording::attached(say, &links, self.scheduler.item(item).is_some_and(Item::holds_lane));
        Ok(Filed { request: RequestKey::of_work(target), subject, item: Some(item), reply: Some(reply) })
    }

    fn attach_to_request(&mut self, session: &Item, target: &Target, say: Option<&str>) -> Result<Filed, Failure> {
        let item = if let Target::Item(id) = target { self.scheduler.item(*id) } else { None };
        let item = item.filter(|item| item.person == session.person && item.kind == WorkKind::Request);
        let item = item.ok_or_else(|| {
            let message = "Name a ticket, a pull request, or one of your requests such as w12. `ost work` lists them.";
            Failure::new("work.not_found", message)
        })?;
        if item.status.is_closed() {
            return Err(Failure::new("work.finished", format!("{} is {}. {FOLLOW_UP}", item.id, item.status)));
        }
        let (id, subject) = (item.id, item.subject.clone());
        let reply = wording::attached(say, &[Link::titled(&item.title)], item.holds_lane());
        self.add_request(id, session, session.passes_on(ADD_TO_THE_WORK, session.wakes.feedback.clone()));
        Ok(Filed { request: RequestKey::of_work(target), subject, item: Some(id), reply: Some(reply) })
    }

    /// The pull request, or else the ticket, that a request about `target` may be added to.
    fn open_work(&self, person: &Handle, target: &Subject, confirmed: bool) -> Result<Subject, Failure> {
        let is_own = |system, login| self.team.agent(system, login).is_some_and(|agent| agent.handle == *person);
        let ticket = self.world.ticket_for(target).cloned().and_then(|key| self.world.projected(&key));
        let of_ticket = ticket.iter().flat_map(|ticket| ticket.open_prs()).filter_map(|id| self.world.pr(id));
        let pr = match target {
            Subject::Pr(id) => self.world.pr(id),
            _ => of_ticket.max_by_key(|pr| is_own(System::Vcs, &pr.author)),
        };
        let pr: Option<&PrRecord> = pr.map(|pr| &**pr);
        let subject = pr.map_or_else(|| target.clone(), |pr| Subject::Pr(pr.id.clone()));
        let has_ticket = ticket.as_deref().is_some_and(|ticket| {
            ticket.last_worker.as_ref() == Some(person) || ticket.assignee.iter().any(|it| is_own(System::Tracker, it))
        });
        let status = ticket.as_ref().map(|ticket| ticket.status);
        let (code, message) = match (pr, status) {
            (None, None) => (
                "work.not_found",
                format!("There is no {target}. `ost ticket list` and `ost pr list` show what there is."),
            ),
            _ if !has_ticket && !pr.is_some_and(|pr| is_own(System::Vcs, &pr.author)) => (
                "work.not_yours",
                format!(
                    "{target} is not your work. If you were asked to take it, `ost ticket assign` it to `me` first."
                ),
            ),
            (Some(pr), _) if !pr.is_open() => {
                let state = if pr.state == PrState::Merged { "merged" } else { "closed" };
                ("work.finished", format!("{subject} is {state}. {FOLLOW_UP}"))
            }
            (_, Some(Status::Canceled)) => ("work.finished", format!("{target} is canceled. {FOLLOW_UP}")),
            (None, Some(Status::Done)) => ("work.finished", format!("{target} is done. {FOLLOW_UP}")),
            _ if confirmed || status == Some(Status::Active) => return Ok(subject),
            _ if pr.map_or(status == Some(Status::Review), |pr| !pr.draft) => (
                "work.in_review",
                format!(
                    "{subject} is in review. Ask in your reply whether the request belongs there or is a follow-up. \
                     Once they say that it belongs there, attach it with `--confirmed`."
                ),
            ),
            _ => return Ok(subject),
        };
        Err(Failure::new(code, message))
    }

    /// A person's open item that changes this ticket or pull request: one that has yet to start, if there is one.
    pub(super) fn item_working_on(&self, person: &Handle, subject: &Subject) -> Option<ItemId> {
        let ticket = self.world.ticket_for(subject).cloned().map(Subject::Ticket);
        let items = self.scheduler.about(ticket.as_ref().unwrap_or(subject));
        let does_it = |item: &&Item| {
            let elsewhere = item.subject.pr().is_some() && item.subject != *subject;
            item.person == *person && item.kind.takes_ticket() && item.stop.is_none() && !elsewhere
        };
        items.filter(does_it).min_by_key(|item| (item.is_parked(), item.holds_lane())).map(|item| item.id)
    }

    /// Adds a request to an item, which keeps its place. A blocked one is tried again.
    pub(super) fn add_request(&mut self, id: ItemId, session: &Item, wakes: Wakes) -> ItemId {
        let Some(mut item) = self.scheduler.remove(id) else { return id };
        self.forget_recent_runs(item.person.clone(), item.subject.clone());
        wakes.instructions.iter().for_each(|instruction| self.journal(id, JournalKind::Instruction, instruction));
        item.refer(session.subject.clone(), RefRole::Attached, session.wakes.events.last(), self.now);
        item.receive(Trigger::Human, wakes);
        if item.status == ItemStatus::Blocked {
            item.requeue();
            (item.reason, item.before, item.place) = (None, None, self.scheduler.last_place(&item));
        }
        item.expected = self.standing(item.ticket.as_ref());
        self.put_item(item);
        id
    }
}
