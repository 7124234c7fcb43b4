//! One transaction on a repository's pull requests: their rows, their feed entries and the checks that they wait for.

use std::collections::{BTreeMap, BTreeSet};

use outstaff_core::event::Happening;
use outstaff_core::ids::{CommitId, Login};
use outstaff_core::pull_request::{Check, CheckState, PrState};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, Iterable, QueryFilter};

use super::{Pull, checked_at, in_repo, load_all};
use crate::fault::Outcome;
use crate::forge::checks;
use crate::forge::refs::Turn;
use crate::records::tables::pull::{ActiveModel, Column, Entity};
use crate::records::{BATCH, Feed, Write};

pub(in crate::forge) struct Change<'a> {
    turn: &'a Turn,
    pub(in crate::forge) write: Write,
    pulls: BTreeMap<u64, Pull>,
    new_default_tip: Option<CommitId>,
}

impl Turn {
    pub(in crate::forge) async fn change(&self) -> Outcome<Change<'_>> {
        let write = self.forge.records.write().await?;
        Ok(Change { turn: self, write, pulls: BTreeMap::new(), new_default_tip: None })
    }
}

impl Change<'_> {
    /// Saves a pull request, and gives it as it was saved.
    pub(super) fn save(&mut self, mut pull: Pull) -> Pull {
        pull.pr.updated_at = self.write.after(pull.pr.updated_at);
        self.pulls.insert(pull.pr.id.number, pull.clone());
        pull
    }

    /// Saves a pull request that was open, and reports it as merged, closed or changed.
    pub(in crate::forge) fn report(&mut self, pull: Pull, by: Option<&Login>) -> Outcome<Pull> {
        let pr = pull.pr.id.clone();
        let what = match pull.pr.state {
            PrState::Open => Happening::PrChanged { pr },
            PrState::Merged => Happening::PrMerged { pr },
            PrState::Closed => Happening::PrClosed { pr },
        };
        self.announce(by, what)?;
        Ok(self.save(pull))
    }

    pub(super) fn announce(&mut self, by: Option<&Login>, what: Happening) -> Outcome<()> {
        self.write.announce(Feed::Forge, by, what)
    }

    /// Notes the default branch's new tip, which is checked too.
    pub(in crate::forge) fn landed(&mut self, tip: CommitId) {
        self.new_default_tip = Some(tip);
    }

    /// Reports the pull requests that have news in a commit's checks.
    pub(in crate::forge) async fn checked(&mut self, commit: &CommitId, checks: &[Check], is_tip: bool) -> Outcome<()> {
        let overall = CheckState::overall(checks);
        let own = load_all(&self.write.db, checked_at(self.turn.repo.name(), commit)).await?;
        if is_tip || own.iter().any(|pull| pull.pr.state == PrState::Merged) {
            self.report_failing_merges(commit, is_tip && overall == Some(CheckState::Passed)).await?;
        }
        for mut pull in own {
            pull.merge_failing = pull.pr.state == PrState::Merged && overall == Some(CheckState::Failed);
            self.report_checks(pull)?;
        }
        Ok(())
    }

    /// A later commit's checks may make up for those that a merge failed.
    async fn report_failing_merges(&mut self, later: &CommitId, mended: bool) -> Outcome<()> {
        let failing = in_repo(self.turn.repo.name()).filter(Column::MergeFailing.eq(true));
        for pull in load_all(&self.write.db, failing).await? {
            if pull.checked_commit() != Some(later) {
                self.report_checks(Pull { merge_failing: !mended, ..pull })?;
            }
        }
        Ok(())
    }

    fn report_checks(&mut self, pull: Pull) -> Outcome<()> {
        let pr = self.save(pull).pr.id;
        self.announce(None, Happening::PrChanged { pr })
    }

    pub(in crate::forge) async fn commit(mut self) -> Outcome<()> {
        let queued = self.queue_checks().await?;
        let rows = self.pulls.values().map(row).collect::<Outcome<Vec<_>>>()?;
        for batch in rows.chunks(BATCH) {
            let replace =
                OnConflict::columns([Column::Repo, Column::Number]).update_columns(Column::iter().skip(2)).to_owned();
            Entity::insert_many(batch.to_vec()).on_conflict(replace).exec_without_returning(&self.write.db).await?;
        }
        self.write.commit().await?;

        let Turn { forge, repo, .. } = self.turn;
        let mut trials = repo.trials.lock();
        for (number, _) in self.pulls.iter().filter(|(_, pull)| pull.pr.state != PrState::Open) {
            trials.remove(number);
        }
        repo.changed.send_replace(());
        queued.into_iter().for_each(|run| forge.start_checks(repo, run));
        Ok(())
    }

    /// Gives every commit that now matters its checks. One that had them already keeps their results.
    async fn queue_checks(&mut self) -> Outcome<Vec<checks::Run>> {
        let repo = &self.turn.repo;
        if repo.config.checks.is_empty() {
            return Ok(Vec::new());
        }
        let tip = self.new_default_tip.take();
        let commits: BTreeSet<_> = self.pulls.values().filter_map(Pull::checked_commit).chain(&tip).cloned().collect();
        let known = checks::on_commits(&self.write.db, repo.name(), commits.iter()).await?;
        if let Some((tip, checks)) = tip.and_then(|tip| known.get_key_value(&tip)) {
            let overall = CheckState::overall(checks);
            for pull in self.pulls.values_mut().filter(|pull| pull.pr.merge_commit.as_ref() == Some(tip)) {
                pull.merge_failing = overall == Some(CheckState::Failed);
            }
            self.report_failing_merges(tip, overall == Some(CheckState::Passed)).await?;
        }
        let mut queued = Vec::new();
        for commit in commits.into_iter().filter(|commit| !known.contains_key(commit)) {
            queued.push(checks::queue(&self.write, &repo.config, commit).await?);
        }
        Ok(queued)
    }
}

fn row(pull: &Pull) -> Outcome<ActiveModel> {
    let pr = &pull.pr;
    Ok(ActiveModel {
        repo: Set(pr.id.repo.to_string()),
        number: Set(pr.id.number.cast_signed()),
        state: Set(pr.state.to_string()),
        head_ref: Set(pr.head_ref.to_string()),
        base_ref: Set(pr.base_ref.to_string()),
        checked_commit: Set(pull.checked_commit().map(ToString::to_string).unwrap_or_default()),
        merge_failing: Set(pull.merge_failing),
        updated_at: Set(pr.updated_at.0),
        record: Set(serde_json::to_string(pull)?),
    })
}
