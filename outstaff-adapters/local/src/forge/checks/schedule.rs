//! When checks run, and how their results are recorded.

use std::sync::Arc;

use outstaff_core::pull_request::{Check, CheckState};
use parking_lot::Mutex;
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::workbench::{Ending, Workbench};
use super::{Run, pending};
use crate::fault::Outcome;
use crate::forge::{Forge, Hosted, pulls};
use crate::records::tables::{log, run};

/// How many commits are checked at a time.
const SLOTS: usize = 2;

/// Places to run checks in, given out in the order of asking. A place keeps its name across restarts, so that the
/// launcher can end whatever an earlier process left running there.
pub(in crate::forge) struct Slots {
    turns: Semaphore,
    free: Mutex<Vec<usize>>,
}

struct Slot<'a> {
    number: usize,
    slots: &'a Slots,
    _turn: SemaphorePermit<'a>,
}

impl Slots {
    pub(in crate::forge) fn new() -> Self {
        Self { turns: Semaphore::new(SLOTS), free: Mutex::new((0..SLOTS).rev().collect()) }
    }

    async fn take(&self) -> Slot<'_> {
        let _turn = self.turns.acquire().await.expect("the semaphore is never closed");
        let number = self.free.lock().pop().expect("each permit has a slot");
        Slot { number, slots: self, _turn }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.slots.free.lock().push(self.number);
    }
}

impl Forge {
    /// Starts again, from the first, the checks that an earlier process did not finish.
    pub(in crate::forge) async fn resume_checks(self: &Arc<Self>) -> Outcome<()> {
        let unfinished = run::Entity::find().filter(run::Column::Pending.eq(true)).order_by_asc(run::Column::Id);
        for row in unfinished.all(&self.records.db).await? {
            if let Some(repo) = self.repos.get(&row.repo.into()) {
                self.start_checks(repo, Run { id: row.id, commit: row.commit_id.into() });
            }
        }
        Ok(())
    }

    pub(in crate::forge) fn start_checks(self: &Arc<Self>, repo: &Arc<Hosted>, run: Run) {
        self.tasks.spawn(Job { forge: self.clone(), repo: repo.clone(), run }.work());
    }
}

struct Job {
    forge: Arc<Forge>,
    repo: Arc<Hosted>,
    run: Run,
}

impl Job {
    async fn work(self) {
        let forge = &self.forge;
        let Some(slot) = forge.closing.unless_raised(forge.slots.take()).await else { return };
        let folder = forge.settings.dir.join("checks").join(slot.number.to_string());
        let mut bench = Workbench::new(&forge.settings, &self.repo, &self.run.commit, folder);
        forge.closing.unless_raised(self.run_checks(&mut bench)).await;
        bench.clear().await;
    }

    async fn run_checks(&self, bench: &mut Workbench<'_>) {
        let mut changed = self.repo.changed.subscribe();
        let superseded = || self.forge.insist("look at a commit's checks", || self.forget_if_superseded());
        let mut checks = pending(&self.repo.config);
        if superseded().await {
            return;
        }
        for (at, configured) in self.repo.config.checks.iter().enumerate() {
            let mut running = std::pin::pin!(bench.run(configured));
            let ending = loop {
                tokio::select! {
                    ending = &mut running => break ending,
                    _ = changed.changed() => if superseded().await { return },
                }
            };
            let Ending { passed, summary, log } = ending;
            let state = if passed { CheckState::Passed } else { CheckState::Failed };
            checks[at] = Check { name: configured.name.clone(), state, summary, url: None };
            self.forge.insist("record a check", || self.record(&checks, Some((&configured.name, &log)))).await;
        }
        if checks.is_empty() {
            self.forge.insist("record a check", || self.record(&[], None)).await;
        }
    }

    /// A commit that nobody waits for any more loses its run, and gets another if it comes to matter again.
    async fn forget_if_superseded(&self) -> Outcome<bool> {
        let _turn = self.forge.turn(&self.repo).await?;
        let waiting = pulls::checked_at(self.repo.name(), &self.run.commit).one(&self.forge.records.db).await?;
        if waiting.is_some() || self.is_default_tip().await? {
            return Ok(false);
        }
        let write = self.forge.records.write().await?;
        log::Entity::delete_many().filter(log::Column::Run.eq(self.run.id)).exec(&write.db).await?;
        run::Entity::delete_by_id(self.run.id).exec(&write.db).await?;
        write.commit().await.map(|()| true)
    }

    async fn record(&self, checks: &[Check], ended: Option<(&str, &str)>) -> Outcome<()> {
        let turn = self.forge.turn(&self.repo).await?;
        let is_tip = self.is_default_tip().await?;
        let mut change = turn.change().await?;
        let row = run::ActiveModel {
            pending: Set(checks.iter().any(|check| check.state == CheckState::Pending)),
            record: Set(serde_json::to_string(checks)?),
            ..Default::default()
        };
        run::Entity::update_many().set(row).filter(run::Column::Id.eq(self.run.id)).exec(&change.write.db).await?;
        if let Some((name, text)) = ended {
            let row = log::ActiveModel { run: Set(self.run.id), name: Set(name.into()), log: Set(text.into()) };
            let replace =
                OnConflict::columns([log::Column::Run, log::Column::Name]).update_column(log::Column::Log).to_owned();
            log::Entity::insert(row).on_conflict(replace).exec_without_returning(&change.write.db).await?;
        }
        change.checked(&self.run.commit, checks, is_tip).await?;
        change.commit().await
    }

    async fn is_default_tip(&self) -> Outcome<bool> {
        Ok(self.repo.tip(&self.repo.default_branch).await?.as_ref() == Some(&self.run.commit))
    }
}
