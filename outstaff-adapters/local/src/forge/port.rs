//! The forge as one account sees it.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::event::{Happening, Page};
use outstaff_core::ids::{Branch, CommentId, CommitId, Cursor, Login, OnceKey, PrId, RepoName, ThreadId};
use outstaff_core::pull_request::{
    Check, Conversation, MergeMethod, NewPullRequest, NewReview, PrEdit, PrState, PullRequest, Review, ReviewThread,
};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::System;
use outstaff_core::ticket::Comment;
use outstaff_database::Database;
use outstaff_ports::{GitCredentials, PortResult, Vcs};

use super::git::Graph;
use super::pulls::{self, Pull, reviews};
use super::refs::Turn;
use super::{Forge, Hosted, checks};
use crate::account::Account;
use crate::fault::Outcome;
use crate::records::{Feed, comments};

pub(crate) struct LocalVcs {
    pub(crate) forge: Arc<Forge>,
    pub(crate) account: Account,
}

impl LocalVcs {
    fn readable(&self, repo: &RepoName) -> Outcome<&Arc<Hosted>> {
        self.forge.repo_for(&self.account, repo, Access::Read)
    }

    /// The database, for reading about a repository.
    fn db(&self, repo: &RepoName) -> Outcome<&Database> {
        self.readable(repo).map(|_| &self.forge.records.db)
    }

    /// The repository's turn and this account's login. Reading a repository is enough for discussing its pull requests.
    async fn turn(&self, repo: &RepoName, needs: Access) -> Outcome<(Turn, Login)> {
        let by = self.account.writer()?.clone();
        Ok((self.forge.turn(self.forge.repo_for(&self.account, repo, needs)?).await?, by))
    }

    /// Finishes a change that may move refs or start checks, and gives the pull request as it then is.
    async fn changed(
        &self,
        repo: &RepoName,
        change: impl Future<Output = Outcome<Pull>> + Send + 'static,
    ) -> PortResult<PullRequest> {
        let pull = self.forge.whole(change).await?;
        Ok(self.forge.present(self.readable(repo)?, pull).await?)
    }

    async fn compare<T: Send + 'static>(
        &self,
        id: &PrId,
        how: fn(&Graph, &CommitId, &CommitId) -> Outcome<T>,
    ) -> PortResult<T> {
        let Pull { pr, base_commit, .. } = pulls::load(self.db(&id.repo)?, id).await?;
        Ok(self.readable(&id.repo)?.with_graph(move |graph| how(graph, &base_commit, &pr.head_commit)).await?)
    }
}

#[async_trait]
impl Vcs for LocalVcs {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        let mut page = self.forge.records.page(&Feed::Forge, cursor).await?;
        page.entries.retain(|entry| match &entry.what {
            Happening::PrOpened { pr }
            | Happening::PrChanged { pr }
            | Happening::PrMerged { pr }
            | Happening::PrClosed { pr }
            | Happening::PrReviewSubmitted { pr, .. }
            | Happening::PrComment { pr, .. } => self.readable(&pr.repo).is_ok(),
            Happening::MailReceived { .. } => self.account.member().is_none(),
            _ => false,
        });
        Ok(page)
    }

    async fn nudged(&self, cursor: &Cursor) {
        self.forge.records.nudged(&Feed::Forge, cursor).await;
    }

    async fn repository(&self, name: &RepoName) -> PortResult<Repository> {
        let repo = self.readable(name)?;
        Ok(Repository {
            name: name.clone(),
            clone_url: self.forge.clone_url(name),
            default_branch: repo.default_branch.clone(),
            head: repo.tip(&repo.default_branch).await?,
        })
    }

    async fn branch_head(&self, repo: &RepoName, branch: &Branch) -> PortResult<Option<CommitId>> {
        Ok(self.readable(repo)?.tip(branch).await?)
    }

    async fn contains(&self, repo: &RepoName, descendant: &CommitId, commit: &CommitId) -> PortResult<bool> {
        let (descendant, commit) = (descendant.clone(), commit.clone());
        Ok(self.readable(repo)?.with_graph(move |graph| graph.contains(&descendant, &commit)).await?)
    }

    async fn git_credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials> {
        Ok(self.forge.credentials(&self.account, repo, access)?)
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.forge.revoke(credentials);
        Ok(())
    }

    async fn permission(&self, repo: &RepoName, login: &Login) -> PortResult<Option<Access>> {
        self.readable(repo)?;
        Ok(self.account.team.member(System::Vcs, login).and_then(|member| self.forge.access(Some(member), repo)))
    }

    async fn pull_request(&self, id: &PrId) -> PortResult<PullRequest> {
        let pull = pulls::load(self.db(&id.repo)?, id).await?;
        Ok(self.forge.present(self.readable(&id.repo)?, pull).await?)
    }

    async fn pull_requests(
        &self,
        repo: &RepoName,
        state: PrState,
        limit: Option<usize>,
    ) -> PortResult<Vec<PullRequest>> {
        Ok(self.forge.list_pulls(self.readable(repo)?, state, limit).await?)
    }

    async fn open(&self, repo: &RepoName, pr: &NewPullRequest) -> PortResult<PullRequest> {
        let ((turn, by), pr) = (self.turn(repo, Access::Write).await?, pr.clone());
        self.changed(repo, async move { turn.open(&by, pr).await }).await
    }

    async fn edit(&self, id: &PrId, edits: &[PrEdit]) -> PortResult<PullRequest> {
        let ((turn, by), pr, edits) = (self.turn(&id.repo, Access::Write).await?, id.clone(), edits.to_vec());
        self.changed(&id.repo, async move { turn.edit(&by, &pr, edits).await }).await
    }

    async fn merge(&self, id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PortResult<PullRequest> {
        let ((mut turn, _), pr, account) =
            (self.turn(&id.repo, Access::Write).await?, id.clone(), self.account.clone());
        self.changed(&id.repo, async move { turn.merge(&account, &pr, method, head).await }).await
    }

    async fn diff(&self, id: &PrId) -> PortResult<String> {
        self.compare(id, |graph, base, head| graph.patch(Some(base), head)).await
    }

    async fn changed_files(&self, id: &PrId) -> PortResult<Vec<String>> {
        self.compare(id, Graph::changed_files).await
    }

    async fn conversation(&self, id: &PrId) -> PortResult<Conversation> {
        Ok(reviews::conversation(self.db(&id.repo)?, id).await?)
    }

    async fn threads(&self, id: &PrId) -> PortResult<Vec<ReviewThread>> {
        Ok(reviews::threads(self.db(&id.repo)?, id).await?)
    }

    async fn comment(&self, id: &PrId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        let (turn, by) = self.turn(&id.repo, Access::Read).await?;
        Ok(turn.comment(&by, id, body, once).await?)
    }

    async fn review(&self, id: &PrId, review: &NewReview, once: Option<OnceKey>) -> PortResult<Review> {
        let (turn, by) = self.turn(&id.repo, Access::Read).await?;
        Ok(turn.review(&by, id, review, once).await?)
    }

    async fn reply(&self, id: &PrId, thread: &ThreadId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        let (turn, by) = self.turn(&id.repo, Access::Read).await?;
        Ok(turn.reply(&by, id, thread, body, once).await?)
    }

    async fn resolve(&self, id: &PrId, thread: &ThreadId) -> PortResult<()> {
        let (turn, by) = self.turn(&id.repo, Access::Read).await?;
        Ok(turn.resolve(&by, id, thread).await?)
    }

    async fn acknowledge(&self, id: &PrId, comment: &CommentId) -> PortResult<()> {
        let (by, db) = (self.account.writer()?, self.db(&id.repo)?);
        Ok(comments::acknowledge(db, &reviews::comment(db, id, comment).await?, by).await?)
    }

    async fn seen_by(&self, id: &PrId, comment: &CommentId) -> PortResult<Vec<Login>> {
        let db = self.db(&id.repo)?;
        Ok(comments::seen_by(db, &reviews::comment(db, id, comment).await?).await?)
    }

    async fn checks(&self, repo: &RepoName, commit: &CommitId) -> PortResult<Vec<Check>> {
        let mut found = checks::on_commits(self.db(repo)?, repo, std::iter::once(commit)).await?;
        Ok(found.remove(commit).unwrap_or_default())
    }

    async fn check_log(&self, repo: &RepoName, commit: &CommitId, name: &str) -> PortResult<String> {
        Ok(checks::log(self.db(repo)?, repo, commit, name).await?)
    }
}
