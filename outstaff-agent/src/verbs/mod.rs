//! The one executor of the verbs, for agents and humans alike.

mod artifacts;
mod checkouts;
mod checks;
mod docs;
mod filing;
mod human;
mod mail;
mod milestones;
mod notes;
mod opening;
mod pull_requests;
mod requests;
mod reviews;
mod talk;
mod teammates;
mod tickets;
mod work;

use std::path::Path;

pub use human::HumanVerbs;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{OnceKey, Subject};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::round::Deeds;
use outstaff_core::team::{Member, Team};
use outstaff_core::verbs::{Answer, Handback, Verb, answers};
use outstaff_core::work::WorkKind;
use outstaff_ports::{PortError, PortResult, Workplace};

use crate::round::Host;

/// Someone who runs a verb, with their own ports.
pub(crate) struct Caller<'a> {
    team: &'a Team,
    member: Member<'a>,
    workplace: &'a Workplace,
    round: Option<&'a Host>,
    /// Where a command in a round was run.
    cwd: Option<&'a Path>,
    /// What the humans' calls share.
    humans: Option<&'a HumanVerbs>,
}

impl<'a> Caller<'a> {
    pub(crate) fn in_round(round: &'a Host, cwd: Option<&'a Path>) -> Self {
        let desk = &round.desk;
        Self {
            team: &desk.team,
            member: Member::Agent(&desk.person),
            workplace: &desk.workplace,
            round: Some(round),
            cwd,
            humans: None,
        }
    }

    pub(crate) async fn run(&self, verb: Verb) -> Result<Answer, Failure> {
        match verb {
            Verb::Me(_) => Ok(answers::me(self.team, self.member)),
            Verb::ShowTeam(_) => match self.round {
                Some(round) => round.roster().await,
                None => Ok(answers::team(self.team)),
            },
            Verb::Talk(options) => self.talk(options).await,
            Verb::WorkQueue(options) => self.own_round()?.work_queue(options).await,
            Verb::WorkAttach(options) => self.own_round()?.work_attach(options).await,
            Verb::Ask(options) => self.own_round()?.ask(options).await,
            Verb::QuestionAnswer(options) => self.own_round()?.answer(options).await,
            Verb::Recall(options) => self.own_round()?.recall(options).await,
            Verb::WorkList(options) => self.work_list(options).await,
            Verb::WorkMove(options) => self.work_move(options).await,
            Verb::TicketCreate(options) => self.ticket_create(options).await,
            Verb::TicketShow(options) => self.ticket_show(options).await,
            Verb::TicketList(options) => self.ticket_list(options).await,
            Verb::TicketComment(options) => self.ticket_comment(options).await,
            Verb::TicketAssign(options) => self.ticket_assign(options).await,
            Verb::TicketMove(options) => self.ticket_move(options).await,
            Verb::TicketUpdate(options) => self.ticket_edit(options).await,
            Verb::TicketParent(options) => self.ticket_parent(options).await,
            Verb::TicketLink(options) => self.ticket_link(options).await,
            Verb::TicketAttach(options) => self.ticket_attach(options).await,
            Verb::TicketAttachment(options) => self.ticket_attachment(options).await,
            Verb::PrOpen(options) => self.pr_open(options).await,
            Verb::PrList(options) => self.pr_list(options).await,
            Verb::PrStatus(options) => self.pr_status(options).await,
            Verb::PrDiff(options) => self.pr_diff(options).await,
            Verb::PrConversation(options) => self.pr_conversation(options).await,
            Verb::PrThreads(options) => self.pr_threads(options).await,
            Verb::PrComment(options) => self.pr_comment(options).await,
            Verb::PrReview(options) => self.pr_review(options).await,
            Verb::PrMerge(options) => self.pr_merge(options).await,
            Verb::PrUpdate(options) => self.pr_update(options).await,
            Verb::PrReady(options) => self.pr_ready(options).await,
            Verb::PrClose(options) => self.pr_close(options).await,
            Verb::PrChecks(options) => self.pr_checks(options).await,
            Verb::PrReply(options) => self.pr_reply(options).await,
            Verb::PrResolve(options) => self.pr_resolve(options).await,
            Verb::CiLog(options) => self.ci_log(options).await,
            Verb::DocSearch(options) => self.doc_search(options).await,
            Verb::DocShow(options) => self.doc_show(options).await,
            Verb::DocCreate(options) => self.doc_create(options).await,
            Verb::DocUpdate(options) => self.doc_update(options).await,
            Verb::DocComments(options) => self.doc_comments(options).await,
            Verb::DocComment(options) => self.doc_comment(options).await,
            Verb::DocReply(options) => self.doc_reply(options).await,
            Verb::MilestoneList(options) => self.milestone_list(options).await,
            Verb::MilestoneShow(options) => self.milestone_show(options).await,
            Verb::MilestoneCreate(options) => self.milestone_create(options).await,
            Verb::MilestoneClose(options) => self.milestone_close(options).await,
            Verb::PrCheckout(options) => self.pr_checkout(options).await,
            Verb::RepoCheckout(options) => self.repo_checkout(options).await,
            Verb::WorktreeAdd(options) => self.worktree_add(options).await,
            Verb::MailSend(options) => self.mail_send(options).await,
            Verb::MailList(options) => self.mail_list(options).await,
            Verb::MailRead(options) => self.mail_read(options).await,
            Verb::MailReply(options) => self.mail_reply(options).await,
            Verb::MailClose(options) => self.mail_close(options).await,
            Verb::ArtifactPublish(options) => self.artifact_publish(options).await,
            Verb::ArtifactList(options) => self.artifact_list(options).await,
            Verb::ArtifactShow(options) => self.artifact_show(options).await,
            Verb::NoteList(_) => self.own_round()?.note_list().await,
            Verb::NoteAdd(options) => self.own_round()?.note_add(options).await,
            Verb::NoteUpdate(options) => self.own_round()?.note_update(options).await,
            Verb::NoteRemove(options) => self.own_round()?.note_remove(options).await,
            Verb::Handback(options) => self.handback(options),
        }
    }

    /// The round of a caller who uses a verb that works only in one.
    fn own_round(&self) -> Result<&Host, Failure> {
        self.round.ok_or_else(|| Failure::new("round.required", "This verb is an agent's, and works only in a round."))
    }

    fn chat_session(&self) -> Option<&Host> {
        self.round.filter(|round| round.offer.kind == WorkKind::Chat)
    }

    fn handback(&self, options: Handback) -> Result<Answer, Failure> {
        let outside = || Failure::new("round.required", "`ost handback` ends an agent's round, and works only in one.");
        let answer = answers::handback(options.status);
        self.round.ok_or_else(outside)?.deeds.lock().stated = Some(options);
        Ok(answer)
    }

    /// Makes a write that a round which is run again must not repeat. `content` is all that tells it from another.
    async fn once<T, F>(&self, content: &[&str], write: impl FnOnce(Option<OnceKey>) -> F) -> PortResult<T>
    where
        F: Future<Output = PortResult<T>>,
    {
        let Some(round) = self.round else { return write(None).await };
        let key = round.once.lock().key(content);
        write(Some(key)).await.inspect(|_| round.once.lock().made(content))
    }

    /// Takes note of what a round did.
    fn record(&self, deed: impl FnOnce(&mut Deeds)) {
        if let Some(round) = self.round {
            deed(&mut round.deeds.lock());
        }
    }

    /// Takes note of a result to review, and tells the office of it.
    fn produced(&self, subject: Subject) {
        self.record(|deeds| deeds.results.push(subject.clone()));
        self.created(subject);
    }

    /// Tells the office what a round made.
    fn created(&self, subject: Subject) {
        if let Some(round) = self.round {
            round.desk.kit.office.tell(AgentMessage::WorkCreated { run: round.offer.run, subject });
        }
    }
}

/// A port's answer, with our own words for a thing that does not exist.
fn found<T>(answer: PortResult<T>, missing: impl FnOnce() -> Failure) -> Result<T, Failure> {
    answer.map_err(|error| if matches!(error, PortError::NotFound(_)) { missing() } else { error.into() })
}

/// A port's answer, or nothing if its service does not keep such things.
fn if_kept<T: Default>(answer: PortResult<T>) -> PortResult<T> {
    if matches!(answer, Err(PortError::Unsupported(_))) { Ok(T::default()) } else { answer }
}

fn unexpected() -> Failure {
    Failure::new("protocol.unexpected", "The office gave an answer that this agent does not know. Update both.")
}

/// A number from an option, or the most that the type holds.
fn count(number: u64) -> usize {
    u32::try_from(number).unwrap_or(u32::MAX) as usize
}

fn nothing_to_change(options: &str) -> Failure {
    Failure::new("option.missing", format!("There is nothing to change. Give {options}."))
}
