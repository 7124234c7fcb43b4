//! Making the office from its store.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::{Books, Level, Office, Record, RecordKey, feeds};
use crate::event::Source;
use crate::pipeline::Pipeline;
use crate::pull_request::PrState;
use crate::scheduler::{Item, RunState};
use crate::time::Timestamp;
use crate::work::ItemStatus;

impl Office {
    /// The office as its store's live records leave it, under a team file that may have changed since.
    pub fn new(pipeline: Pipeline, live: Vec<Record>, now: Timestamp) -> Self {
        let team = pipeline.team().clone();
        let mut office = Self {
            feeds: feeds::of(&team, now),
            team,
            pipeline,
            now,
            timekeeping: Default::default(),
            books: Books::default(),
            world: Default::default(),
            scheduler: Default::default(),
            intake: Default::default(),
            outbox: Default::default(),
            reads: Default::default(),
            memory: Default::default(),
            chronicle: Default::default(),
            timers: Default::default(),
            trust: Default::default(),
            notices: Default::default(),
            mirrors: BTreeMap::new(),
            alerts: BTreeMap::new(),
            due_totals: Default::default(),
            schedules: BTreeMap::new(),
            checkups: Default::default(),
            inboxes: HashMap::new(),
            answers: Vec::new(),
            connected: HashMap::new(),
            unmetered: HashSet::new(),
            inbox: VecDeque::new(),
            arrivals: Vec::new(),
            restless: BTreeMap::new(),
            effects: Vec::new(),
            urgent: false,
            flush_by: None,
        };
        live.into_iter().for_each(|record| office.restore(record));
        office.now = now.max(office.timekeeping.committed_at);
        office.set_time(now);
        office.scheduler.team_paused = office.books.paused;
        office.intake.committed(office.books.numbered);
        office.muster();
        office.resume_prs();
        office.resume_items();
        office.drop_acts_of_leavers();
        office.rescan(Source::Vcs);
        office.rescan(Source::Tracker);
        office.plan_upkeep();
        office.plan_schedules();
        office.drop_checkups_of_leavers();
        office
    }

    fn resume_prs(&mut self) {
        let mut prs: Vec<_> = self.world.prs().cloned().collect();
        prs.sort_by(|a, b| a.id.cmp(&b.id));
        for pr in prs {
            if self.team.repo(&pr.id.repo).is_some() {
                self.read_merge_checks(&pr.id);
                continue;
            }
            self.log(Level::Info, format!("work state: dropped {}: its repository is no longer the team's", pr.id));
            self.world.remove_pr(&pr.id);
            self.memory.touch(RecordKey::Pr(pr.id.clone()));
            if let Some(key) = &pr.ticket {
                self.edit_ticket(key, |ticket| ticket.prs.insert(pr.id.clone(), PrState::Closed));
            }
        }
    }

    fn resume_items(&mut self) {
        let mut ids: Vec<_> = self.scheduler.items().map(|item| item.id).collect();
        ids.sort();
        for id in ids {
            let Some(item) = self.scheduler.item(id) else { continue };
            if self.team.person(&item.person).is_none() {
                let reason = format!("{} is no longer on the team.", item.person);
                if item.run_in(RunState::Running).is_some() {
                    self.end_run(id, RunState::Declined);
                }
                self.cancel(id, reason);
            } else if let Some(pr) = item.subject.pr().filter(|pr| self.team.repo(&pr.repo).is_none()) {
                self.cancel(id, format!("{} is no longer one of the team's repositories.", pr.repo));
            } else if item.run_in(RunState::Running).is_some() {
                // The office was away, so the silence says nothing about the agent.
                self.expect_heartbeat(id);
            } else if item.status == ItemStatus::Queued && item.late.is_some() {
                self.edit_item(id, Item::requeue);
            }
        }
    }
}
