//! A tracker and a forge in memory.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use outstaff_core::doc::DocSummary;
use outstaff_core::event::{Account, FeedEntry, Happening, Page, Source};
use outstaff_core::ids::{Cursor, OnceKey, PrId, TicketKey};
use outstaff_core::office::{Observation, Read, ReadError, ReadErrorKind};
use outstaff_core::pull_request::{Check, PrState, PullRequest, ReviewThread};
use outstaff_core::repository::Access;
use outstaff_core::ticket::{
    Comment, EditOutcome, LinkKind, Milestone, Status, Ticket, TicketDetail, TicketEdit, plan_edits,
};
use outstaff_core::time::Timestamp;

use super::Flavour;

const PAGE: usize = 50;
const OVERLAP: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Pull {
    pub(crate) pr: PullRequest,
    pub(crate) threads: Vec<ReviewThread>,
    pub(crate) files: Vec<String>,
    pub(crate) merge_checks: Vec<Check>,
}

pub(crate) struct Workplace {
    /// What was said in chat, and the keys of all that ever was.
    pub(crate) posts: Vec<String>,
    posted: Vec<OnceKey>,
    pub(crate) flavour: Flavour,
    pub(crate) now: Timestamp,
    pub(crate) tickets: BTreeMap<TicketKey, TicketDetail>,
    pub(crate) filed: usize,
    pub(crate) pulls: BTreeMap<PrId, Pull>,
    /// The checks on the tip of the default branch.
    pub(crate) tip_checks: Vec<Check>,
    /// The log of every check.
    pub(crate) log: Option<String>,
    pub(crate) feeds: BTreeMap<Source, Vec<FeedEntry>>,
    /// Whether each page of a feed starts at its baseline again.
    pub(crate) repeats_all: bool,
    /// The services that answer every read with an error.
    pub(crate) down: BTreeMap<Source, ReadErrorKind>,
    /// Single reads that fail.
    pub(crate) failing: BTreeMap<Read, ReadErrorKind>,
    made: HashMap<OnceKey, Vec<EditOutcome>>,
}

impl Workplace {
    pub(crate) fn file(&mut self, by: &str, fill: impl FnOnce(&mut Ticket)) -> TicketKey {
        self.filed += 1;
        let key = TicketKey::from(format!("ACME-{}", self.filed));
        let mut ticket = Ticket { updated_at: self.tick(), ..Ticket::new(key.clone(), "Say hi", Status::Ready) };
        fill(&mut ticket);
        self.tickets.insert(key.clone(), TicketDetail::bare(ticket.clone()));
        self.announce(Source::Tracker, Some(by), Happening::TicketCreated { ticket: key.clone() });
        ticket.parent.iter().for_each(|parent| self.relink(parent, |it| it.children.push(key.clone())));
        ticket.blocked_by.iter().for_each(|blocker| self.relink(blocker, |it| it.blocks.push(key.clone())));
        key
    }

    /// While chat is down, it takes only direct messages.
    pub(crate) fn post(&mut self, once: OnceKey, line: String) -> Result<(), String> {
        if self.down.contains_key(&Source::Chat) && !line.contains(" to ") {
            return Err("Chat is down.".into());
        }
        if !self.posted.contains(&once) {
            self.posted.push(once);
            self.posts.push(line);
        }
        Ok(())
    }

    pub(crate) fn new(flavour: Flavour) -> Self {
        Self {
            posts: Vec::new(),
            posted: Vec::new(),
            flavour,
            now: Timestamp(1_800_000_000_000),
            tickets: BTreeMap::new(),
            filed: 0,
            pulls: BTreeMap::new(),
            tip_checks: Vec::new(),
            log: None,
            feeds: [Source::Tracker, Source::Vcs, Source::Knowledge].map(|source| (source, Vec::new())).into(),
            repeats_all: false,
            down: BTreeMap::new(),
            failing: BTreeMap::new(),
            made: HashMap::new(),
        }
    }

    /// The time of a change, which takes a millisecond.
    pub(crate) fn tick(&mut self) -> Timestamp {
        self.now.0 += 1;
        self.now
    }

    pub(crate) fn announce(&mut self, source: Source, by: Option<&str>, what: Happening) {
        if what.is_only_a_cue() && self.flavour == Flavour::Outside && by.is_none() {
            return;
        }
        let feed = self.feeds.get_mut(&source).unwrap();
        let by = by.map(|login| Account { login: login.into(), bot: false });
        feed.push(FeedEntry { id: (feed.len() + 1).to_string(), at: self.now, by, what });
    }

    /// Changes a ticket as the other end of a link.
    pub(crate) fn relink(&mut self, key: &TicketKey, change: impl FnOnce(&mut Ticket)) {
        let Some(TicketDetail { ticket, .. }) = self.tickets.get_mut(key) else { return };
        change(ticket);
        ticket.updated_at = self.now;
        self.announce(Source::Tracker, None, Happening::TicketEdited { ticket: key.clone() });
    }

    /// `None` if there is no such ticket.
    pub(crate) fn edit(
        &mut self,
        by: &str,
        key: &TicketKey,
        edits: &[TicketEdit],
        once: Option<OnceKey>,
    ) -> Option<Vec<EditOutcome>> {
        if let Some(outcomes) = once.as_ref().and_then(|once| self.made.get(once)) {
            return Some(outcomes.clone());
        }
        let outcomes = plan_edits(&self.tickets.get(key)?.ticket, edits);
        for (edit, _) in edits.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == EditOutcome::Made) {
            let what = self.make(by, key.clone(), edit.clone());
            self.announce(Source::Tracker, Some(by), what);
        }
        self.made.extend(once.map(|once| (once, outcomes.clone())));
        Some(outcomes)
    }

    fn make(&mut self, by: &str, ticket: TicketKey, edit: TicketEdit) -> Happening {
        let at = self.tick();
        let detail = self.tickets.get_mut(&ticket).unwrap();
        let it = &mut detail.ticket;
        it.updated_at = at.max(Timestamp(it.updated_at.0 + 1));
        match edit {
            TicketEdit::Move { to, .. } => {
                return Happening::moved(ticket, std::mem::replace(&mut it.status, to), to);
            }
            TicketEdit::Assign { to, .. } => {
                it.assignee.clone_from(&to);
                return Happening::TicketAssigned { ticket, to };
            }
            TicketEdit::Comment(body) | TicketEdit::Note(body) => {
                let comment = Comment { id: format!("c{}", at.0).into(), author: by.into(), body, at };
                detail.comments.push(comment.clone());
                return Happening::TicketCommented { ticket, comment: comment.id, body: comment.body };
            }
            TicketEdit::SetField { .. } => {}
            TicketEdit::Retitle(title) => it.title = title,
            TicketEdit::Describe(body) => detail.body = body,
            TicketEdit::AddLabel(label) => it.labels.push(label),
            TicketEdit::SetPriority(priority) => it.priority = priority,
            TicketEdit::SetMilestone(id) => it.milestone = id.map(|id| Milestone { title: id.to_string(), id }),
            TicketEdit::LinkPr { pr, .. } => detail.prs.extend((!detail.prs.contains(&pr)).then_some(pr)),
            TicketEdit::SetParent(Some(parent)) => {
                it.parent = Some(parent.clone());
                self.relink(&parent, |parent| parent.children.push(ticket.clone()));
            }
            TicketEdit::Link { kind: LinkKind::BlockedBy, other } => {
                it.blocked_by.push(other.clone());
                self.relink(&other, |blocker| blocker.blocks.push(ticket.clone()));
            }
            other => panic!("the test bed cannot {other}"),
        }
        Happening::TicketEdited { ticket }
    }

    /// Whether a nudge is due.
    pub(crate) fn has_more(&self, source: Source, cursor: &Cursor) -> bool {
        self.flavour == Flavour::BuiltIn && places(cursor).1 < self.feeds[&source].len()
    }

    pub(crate) fn answer(&self, read: &Read) -> Result<Observation, ReadError> {
        let error = |kind, message: &str| ReadError { kind, message: message.into() };
        match self.down.get(&read.source()).or(self.failing.get(read)) {
            Some(&kind) => Err(error(kind, "It does not answer.")),
            None => self.observe(read).ok_or_else(|| error(ReadErrorKind::Missing, "There is no such thing.")),
        }
    }

    fn observe(&self, read: &Read) -> Option<Observation> {
        let prs = |state| self.pulls.values().map(|pull| &pull.pr).filter(move |pr| pr.state == state).cloned();
        Some(match read {
            Read::Feed(source, cursor) => Observation::Page(self.page(&self.feeds[source], cursor.as_ref())),
            Read::Nudge(..) => Observation::Nudge,
            Read::Ticket(key) => Observation::Tickets(vec![self.tickets.get(key)?.ticket.clone()]),
            Read::OpenTickets => {
                let all = self.tickets.values().map(|detail| &detail.ticket);
                Observation::Tickets(all.filter(|ticket| !ticket.status.is_closed()).cloned().collect())
            }
            Read::Detail(key, most) => {
                let mut detail = self.tickets.get(key)?.clone();
                detail.earlier_comments = detail.comments.drain(..detail.comments.len().saturating_sub(*most)).count();
                Observation::Detail(Box::new(detail))
            }
            Read::Doc(id) => Observation::Doc(Box::new(DocSummary {
                id: id.clone(),
                title: format!("The {id}"),
                url: Some(format!("https://docs.test/{id}")),
                parent: None,
                author: "sam".into(),
                version: 1,
                updated_by: "sam".into(),
                updated_at: self.now,
            })),
            Read::Pr(id) => Observation::Prs(vec![self.pulls.get(id)?.pr.clone()]),
            Read::OpenPrs(repo) => Observation::Prs(prs(PrState::Open).filter(|pr| pr.id.repo == *repo).collect()),
            Read::RecentMerges(_, most) => Observation::Prs(prs(PrState::Merged).rev().take(*most).collect()),
            Read::Threads(id) => Observation::Threads(self.pulls.get(id)?.threads.clone()),
            Read::Files(id) => Observation::Files(self.pulls.get(id)?.files.clone()),
            Read::MergeChecks(id, commit) => {
                Observation::Checks(Some(commit.clone()), self.pulls.get(id)?.merge_checks.clone())
            }
            Read::LaterChecks(..) | Read::BranchChecks(..) => {
                Observation::Checks(Some("tip".into()), self.tip_checks.clone())
            }
            Read::Log(..) => Observation::Log(self.log.clone()?),
            Read::Permission(_, login) => {
                Observation::Permission(["ada", "bob"].contains(&login.as_str()).then_some(Access::Write))
            }
        })
    }

    fn page(&self, feed: &[FeedEntry], cursor: Option<&Cursor>) -> Page {
        let (baseline, next) = cursor.map_or((feed.len(), feed.len()), places);
        let end = feed.len().min(next + PAGE);
        // An outside service's cursor holds the time, so it changes though nothing has happened.
        let (from, time) = match self.flavour {
            _ if self.repeats_all => (baseline, 0),
            Flavour::BuiltIn => (next, 0),
            Flavour::Outside => (feed[..next].partition_point(|it| it.at + OVERLAP < self.now), self.now.0),
        };
        let from = if cursor.is_some() { from.max(baseline) } else { end.saturating_sub(PAGE) };
        let cursor = format!("{baseline} {end} {time}").into();
        Page { entries: feed[from..end].to_vec(), cursor, more: end < feed.len() }
    }
}

/// Where a cursor's baseline was set, and where its next page starts.
fn places(cursor: &Cursor) -> (usize, usize) {
    let mut numbers = cursor.as_str().split(' ').map(|number| number.parse().unwrap());
    (numbers.next().unwrap(), numbers.next().unwrap())
}
