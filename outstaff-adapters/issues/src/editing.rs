//! Changing a ticket. An edit takes several writes, ordered so that the ticket never passes through a third state, and
//! so that a repeat finishes what a failure left.

use outstaff_core::ids::{Login, OnceKey, TicketKey};
use outstaff_core::ticket::{EditOutcome, LinkKind, Status, Ticket, TicketEdit, plan_edits};
use outstaff_http::once;
use outstaff_ports::{PortError, PortResult};

use crate::description::Description;
use crate::labels::{Labels, Marks, Meaning};
use crate::{Change, Deed, Issue, IssueHost, IssueState, IssueTracker, Relation};

/// How many edits are remembered. One with a comment leaves a marker as well, which outlasts a restart.
const REMEMBERED: usize = 256;

impl<Host: IssueHost> IssueTracker<Host> {
    pub(crate) async fn make_edits(
        &self,
        key: &TicketKey,
        edits: &[TicketEdit],
        once: Option<OnceKey>,
    ) -> PortResult<Vec<EditOutcome>> {
        let writer = self.host.writer().await?;
        let issue = self.issue_of(key).await?;
        let made = || self.made.lock();
        let call = once.clone().map(|once| (issue.number, once));
        if let Some((_, outcomes)) = made().iter().find(|(earlier, _)| Some(earlier) == call.as_ref()) {
            return Ok(outcomes.clone());
        }
        let marks = self.marks(&issue).await?;
        let standing = self.labels().standing(&marks);
        let ticket = Ticket { assignee: standing.assignee, ..Ticket::new(key.clone(), "", standing.status) };
        let mut outcomes = plan_edits(&ticket, edits);
        for (edit, _) in edits.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == EditOutcome::Made) {
            self.check(edit).await?;
        }

        // Comments go last, so that finding one of them proves that every change was made.
        let key_of = |index: usize| once.as_ref().map(|key| once::key_of_part(key, index));
        let has_marker = once.is_some() && edits.iter().any(|edit| edit.comment_text().is_some());
        let mut own = if has_marker { self.host.comments(issue.number).await? } else { Vec::new() };
        own.retain(|comment| comment.author == writer);
        let is_said =
            |index| key_of(index).is_some_and(|key| own.iter().any(|comment| once::bears(&comment.body, &key)));
        let is_repeat = (0..edits.len()).any(is_said);

        let mut editor = Editor { tracker: self, issue: &issue, marks };
        for (edit, outcome) in edits.iter().zip(&mut outcomes).filter(|(edit, _)| edit.comment_text().is_none()) {
            if *outcome == EditOutcome::Made && (is_repeat || !editor.make(edit).await?) {
                *outcome = EditOutcome::Unneeded;
            }
        }
        for (index, edit) in edits.iter().enumerate() {
            if let Some(body) = edit.comment_text().filter(|_| outcomes[index] == EditOutcome::Made && !is_said(index))
            {
                self.host.comment(issue.number, &once::marked(body, key_of(index).as_ref())).await?;
            }
        }
        let mut made = made();
        made.extend(call.map(|call| (call, outcomes.clone())));
        if made.len() > REMEMBERED {
            made.pop_front();
        }
        Ok(outcomes)
    }

    /// Refuses what can be refused before anything is changed.
    async fn check(&self, edit: &TicketEdit) -> PortResult<()> {
        match edit {
            TicketEdit::Move { to, .. } => self.labels().for_status(*to).map(drop),
            TicketEdit::Assign { to, .. } => self.check_holder(to.as_ref()).await,
            TicketEdit::AddLabel(label) | TicketEdit::RemoveLabel(label) => self.labels().check_plain(label.as_str()),
            TicketEdit::SetPriority(Some(priority)) => Labels::for_priority(*priority).map(drop),
            TicketEdit::SetField { .. } | TicketEdit::LinkPr { .. } => Err(PortError::Unsupported(
                "Issues have no number fields and no list of pull requests. Use a comment on the ticket instead."
                    .into(),
            )),
            _ => Ok(()),
        }
    }

    pub(crate) async fn check_holder(&self, login: Option<&Login>) -> PortResult<()> {
        match login.filter(|login| self.labels().for_holder(login).is_none()) {
            Some(login) if !self.host.is_assignable(login).await? => Err(PortError::Refused(format!(
                "{login} cannot be assigned an issue of {}. Choose an agent, or someone with access to that repository.",
                self.project.repo
            ))),
            _ => Ok(()),
        }
    }
}

pub(crate) struct Editor<'a, Host> {
    pub(crate) tracker: &'a IssueTracker<Host>,
    pub(crate) issue: &'a Issue,
    /// As the writes so far have left them.
    pub(crate) marks: Marks,
}

impl<Host: IssueHost> Editor<'_, Host> {
    /// Makes an edit, and says whether it changed anything.
    async fn make(&mut self, edit: &TicketEdit) -> PortResult<bool> {
        let (tracker, number) = (self.tracker, self.issue.number);
        match edit {
            TicketEdit::Move { to, .. } => self.move_to(*to).await?,
            TicketEdit::Assign { to, .. } => self.give_to(to.as_ref()).await?,
            TicketEdit::Retitle(title) if *title != self.issue.title => self.write(Change::Title(title)).await?,
            TicketEdit::Describe(text) => {
                // An earlier edit of this call may have written links there.
                let mut description = Description::parse(&tracker.issue(number).await?.body);
                description.text.clone_from(text);
                self.write(Change::Body(&description.to_string())).await?;
            }
            TicketEdit::SetMilestone(id) if id.as_ref() != self.issue.milestone.as_ref().map(|it| &it.id) => {
                self.write(Change::Milestone(id.as_ref())).await?;
            }
            TicketEdit::AddLabel(label) => return self.relabel(Some(label.to_string()), |_| false).await,
            TicketEdit::RemoveLabel(label) => {
                return self.relabel(None, |other| other.eq_ignore_ascii_case(label.as_str())).await;
            }
            TicketEdit::SetPriority(priority) => {
                let is_priority = |label: &str| matches!(tracker.labels().meaning(label), Meaning::Priority(_));
                return self.relabel(priority.map(Labels::for_priority).transpose()?, is_priority).await;
            }
            TicketEdit::SetParent(parent) => {
                let parent = parent.as_ref().map(|key| tracker.project.number(key)).transpose()?;
                return tracker.set_parent(number, parent).await;
            }
            TicketEdit::Link { kind, other } | TicketEdit::Unlink { kind, other } => {
                let relation = match kind {
                    LinkKind::Blocks => Relation::Blocks,
                    LinkKind::BlockedBy => Relation::BlockedBy,
                    LinkKind::Relates => Relation::Related,
                };
                let linked = matches!(edit, TicketEdit::Link { .. });
                return tracker.set_link(number, relation, tracker.project.number(other)?, linked).await;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(crate) async fn move_to(&mut self, status: Status) -> PortResult<()> {
        let labels = self.tracker.labels();
        let is_status = |label: &str| matches!(labels.meaning(label), Meaning::Status(_));
        let needs_label = !status.is_closed() || (status == Status::Canceled && !Host::STATES_REASONS);
        let label = needs_label.then(|| labels.for_status(status)).transpose()?;
        let state = match status {
            _ if !status.is_closed() => IssueState::Open,
            _ if !Host::STATES_REASONS => IssueState::Closed,
            Status::Done => IssueState::Completed,
            _ => IssueState::NotPlanned,
        };
        if state == IssueState::Open {
            self.relabel(label, is_status).await?;
            return self.set_state(state).await;
        }
        self.relabel(label.clone(), |other| labels.meaning(other) == Meaning::Status(Status::Canceled)).await?;
        // A reason is only taken along with a change of state.
        if self.marks.state != state {
            self.set_state(IssueState::Open).await?;
        }
        self.set_state(state).await?;
        self.relabel(label, is_status).await.map(drop)
    }

    async fn set_state(&mut self, state: IssueState) -> PortResult<()> {
        if std::mem::replace(&mut self.marks.state, state) == state {
            return Ok(());
        }
        self.write(Change::State(state)).await
    }

    async fn give_to(&mut self, login: Option<&Login>) -> PortResult<()> {
        let labels = self.tracker.labels();
        let label = login.and_then(|login| labels.for_holder(login));
        let human = login.filter(|_| label.is_none());
        self.relabel(label.clone(), |_| false).await?;
        if !self.marks.assignees.iter().eq(human) {
            self.write(Change::Assignee(human)).await?;
            self.marks.assignees = human.into_iter().cloned().collect();
        }
        self.relabel(label, |label| matches!(labels.meaning(label), Meaning::Agent(_))).await.map(drop)
    }

    /// Adds one label and then removes its rivals. Says whether that changed anything.
    async fn relabel(&mut self, wanted: Option<String>, is_rival: impl Fn(&str) -> bool) -> PortResult<bool> {
        let is_wanted = |label: &String| wanted.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(label));
        let missing = wanted.clone().filter(|_| !self.marks.labels.iter().any(is_wanted));
        let rivals: Vec<_> = self.marks.labels.iter().filter(|it| is_rival(it) && !is_wanted(it)).cloned().collect();
        let changes = missing.is_some() || !rivals.is_empty();
        if let Some(label) = missing {
            self.write(Change::AddLabel(&label)).await?;
            self.marks.apply(&Deed::Labeled(label));
        }
        for label in rivals {
            self.write(Change::RemoveLabel(&label)).await?;
            self.marks.apply(&Deed::Unlabeled(label));
        }
        Ok(changes)
    }

    async fn write(&self, change: Change<'_>) -> PortResult<()> {
        self.tracker.host.change(self.issue.number, change).await
    }
}
