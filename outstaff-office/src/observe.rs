//! Putting the core's questions to the ports, concurrently.

use std::collections::HashMap;
use std::sync::Arc;

use outstaff_core::event::Source;
use outstaff_core::ids::{Branch, CommitId, RepoName};
use outstaff_core::office::{Input, Observation, Read, ReadError, ReadErrorKind};
use outstaff_core::pull_request::PrState;
use outstaff_core::ticket::TicketFilter;
use outstaff_core::world::ReadNo;
use outstaff_ports::{PortError, PortResult, Vcs, Workplace};
use tokio::sync::Semaphore;
use tokio::task::{self, JoinError, JoinSet};

/// How many reads one service is asked at once.
const AT_ONCE: usize = 16;

/// The reads that are under way. Dropping it ends them.
pub(crate) struct Observer {
    ports: Arc<Ports>,
    running: JoinSet<PortResult<Observation>>,
    numbers: HashMap<task::Id, ReadNo>,
}

struct Ports {
    workplace: Workplace,
    /// Apart, so that a service that hangs holds up no other.
    tracker_turns: Semaphore,
    vcs_turns: Semaphore,
    knowledge_turns: Semaphore,
}

impl Observer {
    pub(crate) fn new(workplace: Workplace) -> Self {
        let turns = || Semaphore::new(AT_ONCE);
        let ports = Ports { workplace, tracker_turns: turns(), vcs_turns: turns(), knowledge_turns: turns() };
        Self { ports: Arc::new(ports), running: JoinSet::new(), numbers: HashMap::new() }
    }

    pub(crate) fn start(&mut self, reads: Vec<(ReadNo, Read)>) {
        for (number, read) in reads {
            let ports = self.ports.clone();
            self.numbers.insert(self.running.spawn(async move { ports.read(read).await }).id(), number);
        }
    }

    /// The next answer. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Input {
        match self.running.join_next_with_id().await {
            Some(joined) => self.input(joined),
            None => std::future::pending().await,
        }
    }

    pub(crate) fn try_next(&mut self) -> Option<Input> {
        self.running.try_join_next_with_id().map(|joined| self.input(joined))
    }

    fn input(&mut self, joined: Result<(task::Id, PortResult<Observation>), JoinError>) -> Input {
        let (task, result) = joined
            .unwrap_or_else(|crash| (crash.id(), Err(PortError::Refused(format!("The adapter crashed: {crash}.")))));
        let read = self.numbers.remove(&task).expect("every task was started with a number");
        let result = result.map_err(|error| {
            let kind = match error {
                PortError::RateLimited { retry_after } => ReadErrorKind::Outage(retry_after),
                PortError::Unavailable(_) => ReadErrorKind::Outage(None),
                PortError::NotFound(_) => ReadErrorKind::Missing,
                PortError::Forbidden(_) => ReadErrorKind::Forbidden,
                PortError::Refused(_) | PortError::Unsupported(_) | PortError::NotSetUp(_) => ReadErrorKind::Broken,
            };
            ReadError { kind, message: error.to_string() }
        });
        Input::Observed { read, result }
    }
}

impl Ports {
    async fn read(&self, read: Read) -> PortResult<Observation> {
        use Observation as O;

        let Workplace { vcs, tracker, knowledge, .. } = &self.workplace;
        let lacks = |port| PortError::NotSetUp(format!("The team file names a {port}, but the office was given none."));
        let tracker = || tracker.as_deref().ok_or_else(|| lacks("tracker"));
        let knowledge = || knowledge.as_deref().ok_or_else(|| lacks("knowledge base"));
        let _turn = match (&read, read.source()) {
            (Read::Feed(..) | Read::Nudge(..), _) => None,
            (_, Source::Tracker) => self.tracker_turns.acquire().await.ok(),
            (_, Source::Knowledge) => self.knowledge_turns.acquire().await.ok(),
            _ => self.vcs_turns.acquire().await.ok(),
        };
        Ok(match read {
            Read::Feed(Source::Tracker, cursor) => O::Page(tracker()?.feed(cursor).await?),
            Read::Feed(Source::Knowledge, cursor) => O::Page(knowledge()?.feed(cursor).await?),
            Read::Feed(_, cursor) => O::Page(vcs.feed(cursor).await?),
            Read::Nudge(source, cursor) => {
                match source {
                    Source::Tracker => tracker()?.nudged(&cursor).await,
                    Source::Knowledge => knowledge()?.nudged(&cursor).await,
                    _ => vcs.nudged(&cursor).await,
                }
                O::Nudge
            }
            Read::Ticket(key) => O::Tickets(vec![tracker()?.ticket(&key).await?]),
            Read::OpenTickets => O::Tickets(tracker()?.list(&TicketFilter::open()).await?),
            Read::Detail(key, comments) => O::Detail(Box::new(tracker()?.detail(&key, comments).await?)),
            Read::Doc(id) => O::Doc(Box::new(knowledge()?.doc(&id, None).await?.summary)),
            Read::Pr(id) => O::Prs(vec![vcs.pull_request(&id).await?]),
            Read::OpenPrs(repo) => O::Prs(vcs.pull_requests(&repo, PrState::Open, None).await?),
            Read::RecentMerges(repo, count) => O::Prs(vcs.pull_requests(&repo, PrState::Merged, Some(count)).await?),
            Read::Threads(id) => O::Threads(vcs.threads(&id).await?),
            Read::Files(id) => O::Files(vcs.changed_files(&id).await?),
            Read::MergeChecks(id, commit) => O::Checks(Some(commit.clone()), vcs.checks(&id.repo, &commit).await?),
            Read::LaterChecks(id, branch, merge) => tip_checks(&**vcs, &id.repo, &branch, Some(&merge)).await?,
            Read::BranchChecks(repo, branch) => tip_checks(&**vcs, &repo, &branch, None).await?,
            Read::Log(repo, commit, name) => O::Log(vcs.check_log(&repo, &commit, &name).await?),
            Read::Permission(repo, login) => O::Permission(vcs.permission(&repo, &login).await?),
        })
    }
}

async fn tip_checks(
    vcs: &dyn Vcs,
    repo: &RepoName,
    branch: &Branch,
    containing: Option<&CommitId>,
) -> PortResult<Observation> {
    let Some(tip) = vcs.branch_head(repo, branch).await? else { return Ok(Observation::Checks(None, Vec::new())) };
    if let Some(commit) = containing
        && !vcs.contains(repo, &tip, commit).await?
    {
        return Ok(Observation::Checks(None, Vec::new()));
    }
    let checks = vcs.checks(repo, &tip).await?;
    Ok(Observation::Checks(Some(tip), checks))
}
