//! Opening, changing and merging pull requests.

use outstaff_core::event::Happening;
use outstaff_core::ids::{Branch, CommitId, Login, PrId};
use outstaff_core::pull_request::{
    Approval, MergeMethod, Mergeability, NewPullRequest, PrEdit, PrState, PullRequest, approval,
};
use outstaff_core::team::{Member, System};
use outstaff_core::text::{first_line, printable};
use outstaff_core::time::Timestamp;
use outstaff_ports::PortError;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{Pull, in_repo, in_state, load, load_all};
use crate::account::Account;
use crate::fault::{Outcome, forbidden, refused};
use crate::forge::git::{MergeRequest, branch_ref};
use crate::forge::refs::{Merge, RefUpdate, Turn};
use crate::forge::tokens::author;
use crate::limits;
use crate::records::tables::pull::Column;

const SUBJECT_CHARS: usize = 200;

impl Turn {
    pub(in crate::forge) async fn open(&self, by: &Login, new: NewPullRequest) -> Outcome<Pull> {
        limits::title(&new.title)?;
        limits::body(&new.body)?;
        let (db, repo, head) = (&self.forge.records.db, self.repo.name(), new.head);
        let same_branch = in_state(repo, PrState::Open).filter(Column::HeadRef.eq(head.as_str()));
        if let Some(open) = load_all(db, same_branch).await?.pop() {
            let PullRequest { id, author, .. } = &open.pr;
            if author != by {
                return Err(refused(format!(
                    "{author} has {id} open from `{head}`. Push to that, or use another branch."
                )));
            }
            return Ok(open);
        }
        if head == self.repo.default_branch {
            return Err(refused(format!(
                "`{head}` is the default branch. Put the work on another: `git switch -c NAME`."
            )));
        }
        let head_commit = self.pushed(&head).await?;
        let base = new.base.unwrap_or_else(|| self.repo.default_branch.clone());
        let base_commit = self.base_for(&head, &head_commit, &base).await?;
        let numbers = in_repo(repo).select_only().column(Column::Number).order_by_desc(Column::Number);
        let last: i64 = numbers.into_tuple().one(db).await?.unwrap_or(0);
        let pr = PullRequest {
            id: PrId { repo: repo.clone(), number: last.unsigned_abs() + 1 },
            title: new.title,
            body: new.body,
            url: None,
            author: by.clone(),
            state: PrState::Open,
            draft: new.draft,
            head_ref: head,
            head_commit,
            base_ref: base,
            base_is_default: false,
            mergeability: Mergeability::Unknown,
            checks: Vec::new(),
            approved_by: Vec::new(),
            changes_requested_by: Vec::new(),
            unresolved_threads: 0,
            merge_commit: None,
            updated_at: Timestamp::default(),
        };
        let pull = Pull { pr, base_commit, merge_failing: false };
        let pull = self.repo.with_graph(|graph| pull.pin_head(graph).map(|()| pull)).await?;
        let mut change = self.change().await?;
        change.announce(Some(by), Happening::PrOpened { pr: pull.pr.id.clone() })?;
        let pull = change.save(pull);
        change.commit().await?;
        Ok(pull)
    }

    pub(in crate::forge) async fn edit(&self, by: &Login, id: &PrId, edits: Vec<PrEdit>) -> Outcome<Pull> {
        let before = load(&self.forge.records.db, id).await?;
        let mut pull = before.clone();
        for edit in edits {
            match edit {
                PrEdit::Retitle(title) => pull.pr.title = limits::title(&title).map(|()| title)?,
                PrEdit::Describe(body) => pull.pr.body = limits::body(&body).map(|()| body)?,
                PrEdit::Retarget(base) if base == pull.pr.base_ref => {}
                PrEdit::Retarget(base) => {
                    let tip = self.base_for(&pull.pr.head_ref, &pull.pr.head_commit, &base).await?;
                    pull.retarget(base, tip);
                }
                PrEdit::MarkReady => pull.pr.draft = false,
                PrEdit::Close => pull.pr.state = PrState::Closed,
            }
        }
        if pull == before {
            return Ok(pull);
        }
        still_open(&before.pr)?;
        let mut change = self.change().await?;
        let pull = if before.pr.draft && pull.pr.is_in_review() {
            change.announce(Some(by), Happening::PrOpened { pr: id.clone() })?;
            change.save(pull)
        } else {
            change.report(pull, Some(by))?
        };
        change.commit().await?;
        Ok(pull)
    }

    pub(in crate::forge) async fn merge(
        &mut self,
        account: &Account,
        id: &PrId,
        method: MergeMethod,
        head: Option<CommitId>,
    ) -> Outcome<Pull> {
        let (by, pull) = (account.writer()?, load(&self.forge.records.db, id).await?);
        let pr = &pull.pr;
        if pr.state == PrState::Merged {
            return Ok(pull);
        }
        check_merge(account, pr, head.as_ref())?;
        let base = self.pushed(&pr.base_ref).await?;
        let request = MergeRequest {
            method,
            base: base.clone(),
            head: pr.head_commit.clone(),
            message: message(pr, method),
            author: author(&account.team, &pr.author),
            merger: author(&account.team, by),
            at: self.forge.settings.clock.now(),
        };
        let commit = self.repo.with_graph(move |graph| graph.merge(&request)).await?;
        let update = RefUpdate { name: branch_ref(&pr.base_ref), old: Some(base), new: Some(commit.clone()) };
        for moved in self.move_refs(by, vec![update], Some(Merge { number: id.number, commit })).await? {
            moved.map_err(PortError::Unavailable)?;
        }
        load(&self.forge.records.db, id).await
    }

    async fn pushed(&self, branch: &Branch) -> Outcome<CommitId> {
        self.repo.tip(branch).await?.ok_or_else(|| {
            refused(format!("`{}` has no branch `{branch}` on the forge. Push it first.", self.repo.name()))
        })
    }

    /// The tip of a branch that a head could be merged into.
    async fn base_for(&self, head: &Branch, head_commit: &CommitId, base: &Branch) -> Outcome<CommitId> {
        let tip = self.pushed(base).await?;
        let (one, other) = (tip.clone(), head_commit.clone());
        match self.repo.with_graph(move |graph| graph.fork_point(&one, &other)).await? {
            None => Err(refused(format!("`{head}` has no history in common with `{base}`. Rebase it on `{base}`."))),
            Some(fork) if fork == *head_commit => {
                Err(refused(format!("`{head}` has no commit that `{base}` lacks. Commit the work, and push it.")))
            }
            Some(_) => Ok(tip),
        }
    }
}

fn still_open(pr: &PullRequest) -> Outcome<()> {
    if pr.state != PrState::Open {
        return Err(refused(format!("{} is {}. Open a new pull request for more work.", pr.id, pr.state)));
    }
    Ok(())
}

fn check_merge(account: &Account, pr: &PullRequest, head: Option<&CommitId>) -> Outcome<()> {
    let (id, team) = (&pr.id, &account.team);
    still_open(pr)?;
    if pr.draft {
        return Err(refused(format!("{id} is a draft. `ost pr ready {}` marks it as ready.", id.number)));
    }
    if head.is_some_and(|head| *head != pr.head_commit) {
        return Err(refused(format!("{id} has moved on to {}. Look at it again before merging.", pr.head_commit)));
    }
    match approval(team, pr, |login| matches!(team.member(System::Vcs, login), Some(Member::Human(_)))) {
        Approval::Given(_) => Ok(()),
        _ if account.is_human() => Ok(()),
        why => Err(forbidden(format!("An agent may not merge {id}: {why}. Leave the merge to a human."))),
    }
}

fn message(pr: &PullRequest, method: MergeMethod) -> String {
    let (title, number) = (first_line(&pr.title, SUBJECT_CHARS), pr.id.number);
    let message = match method {
        MergeMethod::Squash => format!("{title} (#{number})\n\n{}", pr.body),
        MergeMethod::Merge | MergeMethod::Rebase => {
            format!("Merge pull request #{number} from {}\n\n{title}", pr.head_ref)
        }
    };
    format!("{}\n", printable(message.trim_end()))
}
