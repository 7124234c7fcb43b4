//! Reading what a wake context is built from. It is all best effort: what cannot be read is left out.

use super::reads::{Ready, all, best_effort};
use super::{Observation, Office, Read, Record, RecordKey};
use crate::ids::{CommitId, DocId, ItemId, PrId, Subject, TicketKey};
use crate::pipeline::HandedOver;
use crate::protocol::{DocBrief, FailedCheck, MergeContext, OfferContext, PrBrief, RefRole, TicketBrief};
use crate::pull_request::{Check, CheckState, PrState, ReviewThread};
use crate::scheduler::{Item, Reference};
use crate::team::System;
use crate::ticket::TicketDetail;
use crate::wake::{self, Reviewed, Snapshot};
use crate::work::WorkKind;
use crate::world::{MergeOutcome, PrRecord, ReadNo};

/// How many failed checks have their logs read.
const MOST_LOGS: usize = 3;

/// How many of the last merges a merge round is told of.
const RECENT_MERGES: usize = 5;

/// How many open pull requests are compared with the one to be merged.
const MOST_COMPARED: usize = 20;

impl Office {
    /// An item's context and what went into it, once all has been read that can be.
    pub(super) fn gather_context(&mut self, item: &Item, since: ReadNo) -> Ready<(OfferContext, Vec<HandedOver>)> {
        let (threads, work_of_threads) = self.thread_briefs(item)?;
        let mut snapshot = Snapshot { threads, ..Snapshot::default() };
        let mut needs = Vec::new();
        let linked = self.linked(item, work_of_threads);
        for Reference { subject, role, .. } in &linked {
            needs.push(match subject {
                Subject::Ticket(key) => {
                    self.ticket_brief(key, *role, since).map(|brief| snapshot.tickets.extend(brief))
                }
                Subject::Pr(id) => self.pr_brief(id, *role, item, since).map(|brief| snapshot.prs.extend(brief)),
                Subject::Doc(id) => self.doc_brief(id, *role, since).map(|brief| snapshot.docs.push(brief)),
                _ => Ok(()),
            });
        }
        for reviewed in self.reviewed_prs(item, &linked) {
            let threads = self.threads(&reviewed.pr, since);
            needs.push(threads.map(|threads| snapshot.reviewed.push(Reviewed { threads, ..reviewed })));
        }
        if item.run.is_some() {
            needs.push(self.stored_journal(item.id).map(|journal| snapshot.journal = journal));
        }
        all(needs)?;
        if let Some(pr) = item.subject.pr().and_then(|id| self.world.pr(id)).cloned() {
            snapshot.failed_checks = self.failed_checks(&pr, since)?;
            if item.kind == WorkKind::Merge {
                snapshot.merge = Some(self.merge_context(&pr, since)?);
            }
        }
        snapshot.work = (item.kind == WorkKind::Chat).then(|| self.current_work(&item.person));
        let context = wake::build(&self.team, item, snapshot);
        let handed_over = wake::handed_over(&context.wake, &linked);
        Ok((context, handed_over))
    }

    /// Has an item refer to the tickets that its feedback names and that were not in memory at its wake: closed ones.
    pub(super) fn refer_to_named_tickets(&mut self, id: ItemId) -> Ready {
        let Some(item) = self.scheduler.item(id) else { return Ok(()) };
        let is_new = |key: &TicketKey| item.refs.iter().all(|it| it.subject.ticket() != Some(key));
        let mut keys: Vec<_> = item.wakes.named_tickets().filter(is_new).collect();
        let looked_up = all(keys.iter().map(|key| self.stored(RecordKey::Ticket(key.clone()))));
        keys.retain(|key| self.world.ticket(key).is_some());
        let now = self.now;
        for key in keys {
            self.edit_item(id, |item| item.refer(Subject::Ticket(key), RefRole::Mentioned, None, now));
        }
        looked_up
    }

    /// What an item refers to, and two steps along the links from there: the closest first, and not too many.
    fn linked(&self, item: &Item, also: Vec<Subject>) -> Vec<Reference> {
        let most = self.team.pipeline.context.items.max(2);
        let inferred = |subject| Reference { subject, role: RefRole::Inferred, source: None, at: self.now };
        let mut linked: Vec<Reference> = Vec::new();
        let mut next = item.refs.clone();
        next.splice(next.len().min(1)..next.len().min(1), item.ticket.clone().map(Subject::Ticket).map(inferred));
        next.extend(also.into_iter().map(inferred));
        for _ in 0..3 {
            let from = linked.len();
            for reference in std::mem::take(&mut next) {
                if linked.len() < most && linked.iter().all(|known| known.subject != reference.subject) {
                    linked.push(reference);
                }
            }
            next.extend(linked[from..].iter().flat_map(|reference| self.neighbours(&reference.subject)).map(inferred));
        }
        linked
    }

    fn neighbours(&self, subject: &Subject) -> Vec<Subject> {
        if let Some(ticket) = subject.ticket().and_then(|key| self.world.ticket(key)) {
            let merged = ticket.prs.iter().rev().filter(|&(_, &state)| state == PrState::Merged).map(|(id, _)| id);
            let prs = ticket.open_prs().chain(merged).cloned().map(Subject::Pr);
            let docs = ticket.docs.iter().rev().cloned().map(Subject::Doc);
            return prs.chain(ticket.parent.clone().map(Subject::Ticket)).chain(docs).collect();
        }
        let Some(pr) = subject.pr().and_then(|id| self.world.pr(id)) else { return Vec::new() };
        let stack = self.world.stacked_on(pr).into_iter().chain(self.world.stacked_above(pr)).cloned().map(Subject::Pr);
        pr.ticket.clone().map(Subject::Ticket).into_iter().chain(stack).collect()
    }

    /// The answer to a read, or `None` when there will be none for now.
    pub(super) fn ask_port(&mut self, read: &Read, since: ReadNo) -> Ready<Option<Observation>> {
        best_effort(self.reads.need(read, since, self.now))?;
        Ok(self.reads.seen(read).cloned())
    }

    fn ticket_brief(&mut self, key: &TicketKey, role: RefRole, since: ReadNo) -> Ready<Option<TicketBrief>> {
        let stored = self.stored(RecordKey::Ticket(key.clone()));
        let read = self.ask_port(&Read::Detail(key.clone(), self.team.pipeline.context.comments), since);
        let (read, ()) = (read?, stored?);
        let Some(ticket) = self.world.projected(key).map(|record| record.ticket.clone()) else { return Ok(None) };
        let detail = match read {
            Some(Observation::Detail(detail)) => TicketDetail { ticket, ..*detail },
            _ => TicketDetail::bare(ticket),
        };
        Ok(Some(TicketBrief { detail, role, reviews: Vec::new(), earlier_reviews: 0 }))
    }

    fn pr_brief(&mut self, id: &PrId, role: RefRole, item: &Item, since: ReadNo) -> Ready<Option<PrBrief>> {
        self.stored(RecordKey::Pr(id.clone()))?;
        let is_history = role == RefRole::Inferred && self.world.pr(id).is_some_and(|pr| !pr.is_open());
        let (read, threads) = if is_history {
            (Ok(None), Ok(Vec::new()))
        } else {
            (self.ask_port(&Read::Pr(id.clone()), since), self.threads(id, since))
        };
        let (read, threads) = (read?, threads?);
        let Some(record) = self.world.pr(id) else { return Ok(None) };
        let mut pr = record.pr.clone();
        if let Some(Observation::Prs(mut read)) = read {
            pr.body = read.pop().map(|read| read.body).unwrap_or_default();
        }
        let own = self.team.agent(System::Vcs, &pr.author).is_some_and(|author| author.handle == item.person);
        let stacked_on = self.world.stacked_on(record).cloned();
        Ok(Some(PrBrief { pr, role, ticket: record.ticket.clone(), own, stacked_on, threads }))
    }

    fn doc_brief(&mut self, id: &DocId, role: RefRole, since: ReadNo) -> Ready<DocBrief> {
        let stored = self.stored(RecordKey::Doc(id.clone()));
        let read = self.ask_port(&Read::Doc(id.clone()), since);
        let (title, url) = match (read?, stored?) {
            (Some(Observation::Doc(doc)), ()) => (Some(doc.title), doc.url),
            _ => (None, None),
        };
        let record = self.doc(&Subject::Doc(id.clone()));
        let (author, ticket) = (record.map(|doc| doc.author.clone()), record.and_then(|doc| doc.ticket.clone()));
        Ok(DocBrief { id: id.clone(), title, url, role, author, ticket })
    }

    /// The open and merged pull requests of the tickets that the work is on, and of their parents. Each comes once,
    /// for the closest ticket that it binds, and as yet without its threads.
    fn reviewed_prs(&self, item: &Item, linked: &[Reference]) -> Vec<Reviewed> {
        let own_work = linked.iter().filter(|it| it.role.is_own_work());
        let others = own_work.filter_map(|it| self.world.ticket_for(&it.subject));
        let mut reviewed: Vec<Reviewed> = Vec::new();
        for bound in item.ticket.iter().chain(others).filter_map(|key| self.world.ticket(key)) {
            for ticket in [bound].into_iter().chain(bound.parent.as_ref().and_then(|key| self.world.ticket(key))) {
                for (pr, _) in ticket.prs.iter().rev().filter(|&(_, &state)| state != PrState::Closed) {
                    if reviewed.len() < self.team.pipeline.context.items && reviewed.iter().all(|it| it.pr != *pr) {
                        let (pr, ticket, binds) = (pr.clone(), ticket.key.clone(), bound.key.clone());
                        reviewed.push(Reviewed { pr, ticket, binds, threads: Vec::new() });
                    }
                }
            }
        }
        reviewed
    }

    /// An open pull request's threads are read for each wake; a merged one's are kept until an event names it.
    fn threads(&mut self, id: &PrId, since: ReadNo) -> Ready<Vec<ReviewThread>> {
        let is_open = self.world.pr(id).is_some_and(|pr| pr.is_open());
        if !is_open {
            self.stored(RecordKey::Threads(id.clone()))?;
            if let Some(Record::Threads(_, threads)) = self.memory.shelved(&RecordKey::Threads(id.clone())) {
                return Ok(threads.clone());
            }
        }
        let Some(Observation::Threads(threads)) = self.ask_port(&Read::Threads(id.clone()), since)? else {
            return Ok(Vec::new());
        };
        if !is_open {
            self.memory.shelve(Record::Threads(id.clone(), threads.clone()));
        }
        Ok(threads)
    }

    fn failed_checks(&mut self, pr: &PrRecord, since: ReadNo) -> Ready<Vec<FailedCheck>> {
        let (commit, checks): (&CommitId, &[Check]) =
            match pr.merge.as_ref().map(|watch| (&watch.commit, &watch.outcome)) {
                Some((Some(commit), MergeOutcome::Failed(checks))) => (commit, checks),
                _ if pr.is_open() => (&pr.head_commit, &pr.checks),
                _ => return Ok(Vec::new()),
            };
        let mut failed = Vec::new();
        let needs = checks.iter().filter(|check| check.state == CheckState::Failed).take(MOST_LOGS).map(|check| {
            let read = Read::Log(pr.id.repo.clone(), commit.clone(), check.name.clone());
            let log = match self.ask_port(&read, since)? {
                Some(Observation::Log(log)) => log,
                _ => {
                    format!("The log could not be read. {}", self.reads.error(&read).map_or("", |error| &error.message))
                }
            };
            failed.push(FailedCheck { check: check.clone(), log });
            Ok(())
        });
        all(needs).map(|()| failed)
    }

    fn merge_context(&mut self, pr: &PrRecord, since: ReadNo) -> Ready<MergeContext> {
        let repo = &pr.id.repo;
        let others: Vec<_> = self.world.open_prs(repo).filter(|other| other.id != pr.id).cloned().collect();
        let base = self.ask_port(&Read::BranchChecks(repo.clone(), pr.base_ref.clone()), since);
        let merges = self.ask_port(&Read::RecentMerges(repo.clone(), RECENT_MERGES), since);
        let compared = [&pr.id].into_iter().chain(others.iter().rev().take(MOST_COMPARED).map(|other| &other.id));
        let files: Vec<_> =
            compared.map(|id| Ok((id.clone(), self.ask_port(&Read::Files(id.clone()), since)?))).collect();
        let (base, merges, files) = (base?, merges?, files.into_iter().collect::<Ready<Vec<_>>>()?);
        let files_of = |id: &PrId| match files.iter().find(|(read, _)| read == id) {
            Some((_, Some(Observation::Files(files)))) => files.as_slice(),
            _ => &[],
        };
        let base_checks = if let Some(Observation::Checks(_, checks)) = base { checks } else { Vec::new() };
        let merges = if let Some(Observation::Prs(merges)) = merges { merges } else { Vec::new() };
        Ok(wake::merge_context(pr, base_checks, &merges, others.iter().map(|other| &other.pr), files_of))
    }
}
