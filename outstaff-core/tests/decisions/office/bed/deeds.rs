//! What people do in a story. Tickets are `ACME-1`, `ACME-2` and so on, and pull requests are numbers in `shop`.

use outstaff_core::event::{Happening, Source};
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Login, PrId, Subject, TicketKey};
use outstaff_core::office::Command;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::pull_request::{
    Check, CheckState, InlineComment, Mergeability, Place, PrState, PullRequest, ReviewState, ReviewThread,
};
use outstaff_core::ticket::{Comment, Expect, Status, Ticket, TicketEdit};
use outstaff_core::work::HandBackStatus;

use super::workplace::Pull;
use super::{Bed, hand_back};

pub(crate) fn pr(number: u64) -> PrId {
    PrId { repo: "shop".into(), number }
}

pub(crate) fn check(name: &str, state: CheckState) -> Check {
    Check { name: name.into(), state, summary: String::new(), url: None }
}

impl Bed {
    /// Files a ready ticket.
    pub(crate) fn file(&mut self, by: &str, assignee: &str) -> TicketKey {
        self.file_with(by, |ticket| ticket.assignee = Some(assignee.into()))
    }

    pub(crate) fn file_with(&mut self, by: &str, fill: impl FnOnce(&mut Ticket)) -> TicketKey {
        let key = self.place.file(by, fill);
        self.made(by, Subject::Ticket(key.clone()));
        key
    }

    /// Tells the office what a round made, if it was a round that did.
    pub(crate) fn made(&mut self, by: &str, subject: Subject) {
        match self.agents.get_mut(&by.into()).and_then(|agent| agent.round()) {
            Some(round) => {
                round.results.extend(subject.ticket().is_none().then(|| subject.clone()));
                let run = round.offer.run;
                self.say(by, AgentMessage::WorkCreated { run, subject });
            }
            None => self.follow_through(),
        }
    }

    pub(crate) fn edit(&mut self, by: &str, key: &str, edit: TicketEdit) {
        self.place.edit(by, &key.into(), &[edit], None);
        self.follow_through();
    }

    pub(crate) fn assign(&mut self, by: &str, key: &str, to: &str) {
        self.edit(by, key, TicketEdit::Assign { to: Some(to.into()), expect: Expect::Anything });
    }

    pub(crate) fn move_to(&mut self, by: &str, key: &str, to: Status) {
        self.edit(by, key, TicketEdit::Move { to, expect: Expect::Anything });
    }

    pub(crate) fn comment(&mut self, by: &str, key: &str, body: &str) {
        self.edit(by, key, TicketEdit::Comment(body.into()));
    }

    pub(crate) fn delete(&mut self, by: &str, key: &str) {
        self.place.tickets.remove(&key.into());
        self.place.announce(Source::Tracker, Some(by), Happening::TicketEdited { ticket: key.into() });
        self.follow_through();
    }

    /// Opens a pull request for review, with the ticket's key in its title.
    pub(crate) fn open_pr(&mut self, by: &str, key: &str) -> u64 {
        self.open_pr_with(by, |pr| pr.title = format!("{key} Say hi"))
    }

    pub(crate) fn open_pr_with(&mut self, by: &str, fill: impl FnOnce(&mut PullRequest)) -> u64 {
        let number = self.place.pulls.last_key_value().map_or(1, |(id, _)| id.number + 1);
        let mut opened = PullRequest {
            id: pr(number),
            title: "Say hi".into(),
            body: String::new(),
            url: None,
            author: by.into(),
            state: PrState::Open,
            draft: false,
            head_ref: format!("work/{number}").into(),
            head_commit: format!("head{number}").into(),
            base_ref: "main".into(),
            base_is_default: true,
            mergeability: Mergeability::Clean,
            checks: Vec::new(),
            approved_by: Vec::new(),
            changes_requested_by: Vec::new(),
            unresolved_threads: 0,
            merge_commit: None,
            updated_at: self.place.tick(),
        };
        fill(&mut opened);
        opened.base_is_default = opened.base_ref.as_str() == "main";
        let pull = Pull { pr: opened, threads: Vec::new(), files: Vec::new(), merge_checks: Vec::new() };
        self.place.pulls.insert(pr(number), pull);
        self.place.announce(Source::Vcs, Some(by), Happening::PrOpened { pr: pr(number) });
        self.made(by, Subject::Pr(pr(number)));
        number
    }

    /// Changes a pull request, with this entry in the feed.
    pub(crate) fn on_pr(&mut self, by: Option<&str>, what: Happening, change: impl FnOnce(&mut Pull)) {
        let at = self.place.tick();
        let pull = self.place.pulls.get_mut(what.subject().pr().unwrap()).unwrap();
        pull.pr.updated_at = at.max(pull.pr.updated_at);
        change(pull);
        self.place.announce(Source::Vcs, by, what);
        self.follow_through();
    }

    /// Changes a pull request in a way that an outside service does not report.
    pub(crate) fn change_pr(&mut self, number: u64, change: impl FnOnce(&mut Pull)) {
        self.on_pr(None, Happening::PrChanged { pr: pr(number) }, change);
    }

    pub(crate) fn push(&mut self, number: u64) {
        self.change_pr(number, |Pull { pr, .. }| {
            pr.head_commit = format!("{}+", pr.head_commit).into();
            (pr.mergeability, pr.checks) = (Mergeability::Clean, Vec::new());
        });
    }

    pub(crate) fn checks_end(&mut self, number: u64, state: CheckState) {
        self.change_pr(number, |pull| pull.pr.checks = vec![check("test", state)]);
    }

    pub(crate) fn comment_on_pr(&mut self, by: &str, number: u64, body: &str) {
        let comment = format!("c{}", self.place.now.0).into();
        self.on_pr(Some(by), Happening::PrComment { pr: pr(number), comment, body: body.into() }, |_| ());
    }

    /// Submits a review, with a thread for each of `inline`.
    pub(crate) fn review(&mut self, by: &str, number: u64, state: ReviewState, inline: &[&str]) {
        let at = self.place.now;
        let id = |index: usize| format!("{}.{index}", at.0);
        let place = Place { path: "hi.txt".into(), line: Some(1) };
        let comments = inline.iter().enumerate().map(|(index, &body)| InlineComment {
            id: id(index).into(),
            thread: id(index).into(),
            place: place.clone(),
            body: body.into(),
        });
        let comments: Vec<_> = comments.collect();
        let threads = comments.clone().into_iter().map(|InlineComment { id, thread, place, body }| ReviewThread {
            url: Some(format!("https://forge.test/shop/{number}#{thread}")),
            id: thread,
            place,
            resolved: false,
            comments: vec![Comment { id, author: by.into(), body, at }],
        });
        let (review, body) = (id(0).into(), String::new());
        self.on_pr(Some(by), Happening::PrReviewSubmitted { pr: pr(number), review, state, body, comments }, |pull| {
            pull.threads.extend(threads);
            let PullRequest { approved_by, changes_requested_by, .. } = &mut pull.pr;
            let (joins, leaves) = match state {
                ReviewState::Approved => (approved_by, changes_requested_by),
                ReviewState::ChangesRequested => (changes_requested_by, approved_by),
                ReviewState::Commented => return,
            };
            leaves.retain(|login| *login != Login::new(by));
            joins.push(by.into());
        });
    }

    /// Merges a pull request, and points those stacked on it at its base.
    pub(crate) fn merge(&mut self, by: &str, number: u64) {
        let merged = self.place.pulls[&pr(number)].pr.clone();
        let stacked = self.place.pulls.values().filter(|pull| pull.pr.base_ref == merged.head_ref);
        let stacked: Vec<_> = stacked.map(|pull| pull.pr.id.number).collect();
        self.at_once(|bed| {
            for number in stacked {
                bed.change_pr(number, |Pull { pr, .. }| {
                    (pr.base_ref, pr.base_is_default) = (merged.base_ref.clone(), merged.base_is_default);
                });
            }
            bed.on_pr(Some(by), Happening::PrMerged { pr: pr(number) }, |Pull { pr, .. }| {
                (pr.state, pr.merge_commit) = (PrState::Merged, Some(format!("merge{number}").into()));
            });
        });
    }

    pub(crate) fn close_pr(&mut self, by: &str, number: u64) {
        self.on_pr(Some(by), Happening::PrClosed { pr: pr(number) }, |pull| pull.pr.state = PrState::Closed);
    }

    pub(crate) fn say(&mut self, person: &str, message: AgentMessage) {
        self.with_agent(person, |agent| agent.say(message));
    }

    /// Ends the round that an agent is playing.
    #[track_caller]
    pub(crate) fn hand_back(&mut self, person: &str, status: HandBackStatus) {
        let run = self.offer(person).run;
        self.with_agent(person, |agent| {
            let results = agent.round().map(|round| round.results.clone()).filter(|_| status == HandBackStatus::Done);
            agent.end(run, hand_back(run, status, results.unwrap_or_default()));
        });
    }

    #[track_caller]
    pub(crate) fn fail(&mut self, person: &str) {
        let run = self.offer(person).run;
        let error = "The runtime crashed.\nIt left a core.".to_owned();
        self.with_agent(person, |agent| agent.end(run, AgentMessage::Fail { run, error, usage: Vec::new() }));
    }

    /// Opens a pull request for the ticket of an agent's round, and hands the round back.
    #[track_caller]
    pub(crate) fn deliver(&mut self, person: &str) -> u64 {
        let key = self.offer(person).ticket.unwrap();
        let number = self.open_pr(person, key.as_str());
        self.hand_back(person, HandBackStatus::Done);
        number
    }

    pub(crate) fn steer(&mut self, command: Command) -> Result<String, Failure> {
        let answer = self.office.steer(command, self.place.now);
        self.turn(true);
        self.follow_through();
        answer
    }
}
