//! GitHub as the code host.

mod checks;
mod feed;
mod pulls;
mod rescan;
mod reviews;
mod threads;
mod wire;

use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{Branch, CommentId, CommitId, Cursor, Login, OnceKey, PrId, RepoName, ThreadId};
use outstaff_core::pull_request::{
    Check, Conversation, MergeMethod, Mergeability, NewPullRequest, NewReview, PrEdit, PrState, PullRequest, Review,
    ReviewThread,
};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::System;
use outstaff_core::ticket::Comment;
use outstaff_issues::IssueMailbox;
use outstaff_ports::{Acting, AdapterContext, Delivery, GitCredentials, PortResult, Rejection, Vcs};
use serde_json::Value;

use self::wire::Pull;
use crate::client::Client;
use crate::issues::GitHubIssues;
use crate::vaults;

/// GitHub starts to work out whether a pull request would merge when it is first asked.
const MERGEABILITY_WAITS: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(1000)];

pub(crate) struct GitHubVcs {
    client: Client,
    memory: rescan::Memory,
    /// The office's, if the team has vaults.
    mail: Option<IssueMailbox<GitHubIssues>>,
}

impl GitHubVcs {
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        let client = Client::new(context, System::Vcs)?;
        let mail = if context.acting == Acting::Office { vaults::mailbox(context)? } else { None };
        Ok(Self { client, memory: rescan::Memory::default(), mail })
    }

    async fn read(&self, id: &PrId, waits: &[Duration]) -> PortResult<PullRequest> {
        let repo = self.client.repo(&id.repo)?;
        let mut pull = repo.pull(id.number).await?;
        for &wait in waits {
            if pull.state() == PrState::Open && pull.outline(&repo).mergeability == Mergeability::Unknown {
                tokio::time::sleep(wait).await;
                pull = repo.pull(id.number).await?;
            }
        }
        let pr = repo.complete(&pull).await;
        self.memory.forget(id);
        pr
    }
}

#[async_trait]
impl Vcs for GitHubVcs {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        outstaff_http::counted("vcs", self.client.feed(cursor.as_ref(), self.mail.as_ref())).await
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        self.client.receive(delivery)
    }

    async fn repository(&self, name: &RepoName) -> PortResult<Repository> {
        let repo = self.client.repo(name)?;
        let default_branch = repo.default_branch().await?;
        let head = repo.branch_head(&default_branch).await?;
        Ok(Repository { name: name.clone(), clone_url: repo.clone_url(), default_branch, head })
    }

    async fn branch_head(&self, repo: &RepoName, branch: &Branch) -> PortResult<Option<CommitId>> {
        self.client.repo(repo)?.branch_head(branch).await
    }

    async fn contains(&self, repo: &RepoName, descendant: &CommitId, commit: &CommitId) -> PortResult<bool> {
        let repo = self.client.repo(repo)?;
        // Only the first page lists the changed files, which can be large.
        let call = repo.get(&[&"compare", &format!("{commit}...{descendant}")]).query("per_page", 1).query("page", 2);
        let compared: Option<Value> = call.fetch_if_there().await?;
        Ok(compared.is_some_and(|it| it["status"] == "ahead" || it["status"] == "identical"))
    }

    async fn git_credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials> {
        self.client.repo(repo)?.git_credentials(access).await
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.client.revoke(&credentials.password).await
    }

    async fn permission(&self, repo: &RepoName, login: &Login) -> PortResult<Option<Access>> {
        let found: Option<Value> =
            self.client.repo(repo)?.get(&[&"collaborators", login, &"permission"]).fetch_if_there().await?;
        Ok(found.and_then(|found| match found["permission"].as_str()? {
            "admin" | "write" => Some(Access::Write),
            "read" => Some(Access::Read),
            _ => None,
        }))
    }

    async fn pull_request(&self, id: &PrId) -> PortResult<PullRequest> {
        self.read(id, &MERGEABILITY_WAITS).await
    }

    async fn pull_requests(
        &self,
        repo: &RepoName,
        state: PrState,
        limit: Option<usize>,
    ) -> PortResult<Vec<PullRequest>> {
        let (repo, limit) = (self.client.repo(repo)?, limit.unwrap_or(usize::MAX));
        if state == PrState::Open {
            return self.memory.open(&repo, limit).await;
        }
        let closed = repo.get(&[&"pulls"]).query("state", "closed").query("sort", "updated").query("direction", "desc");
        let pulls =
            closed.until(|pulls: &[Pull]| pulls.iter().filter(|it| it.state() == state).count() >= limit).await?;
        Ok(pulls.iter().filter(|pull| pull.state() == state).take(limit).map(|pull| pull.outline(&repo)).collect())
    }

    async fn open(&self, repo: &RepoName, pr: &NewPullRequest) -> PortResult<PullRequest> {
        let number = self.client.repo(repo)?.open(pr).await?;
        self.read(&PrId { repo: repo.clone(), number }, &[]).await
    }

    async fn edit(&self, id: &PrId, edits: &[PrEdit]) -> PortResult<PullRequest> {
        self.client.repo(&id.repo)?.edit(id.number, edits).await?;
        self.read(id, &[]).await
    }

    async fn merge(&self, id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PortResult<PullRequest> {
        self.client.repo(&id.repo)?.merge(id.number, method, head).await?;
        self.read(id, &[]).await
    }

    async fn diff(&self, id: &PrId) -> PortResult<String> {
        let repo = self.client.repo(&id.repo)?;
        let call =
            repo.get(&[&"pulls", &id.number]).with(|request| request.header("accept", "application/vnd.github.diff"));
        Ok(call.send().await?.text().into())
    }

    async fn changed_files(&self, id: &PrId) -> PortResult<Vec<String>> {
        let files: Vec<Value> = self.client.repo(&id.repo)?.get(&[&"pulls", &id.number, &"files"]).all().await?;
        // A file that was renamed is changed at both its paths.
        let paths = files.iter().flat_map(|file| [&file["previous_filename"], &file["filename"]]);
        Ok(paths.filter_map(Value::as_str).map(String::from).collect())
    }

    async fn conversation(&self, id: &PrId) -> PortResult<Conversation> {
        self.client.repo(&id.repo)?.conversation(id.number).await
    }

    async fn threads(&self, id: &PrId) -> PortResult<Vec<ReviewThread>> {
        self.client.repo(&id.repo)?.threads(id.number).await
    }

    async fn comment(&self, id: &PrId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        self.client.repo(&id.repo)?.comment(id.number, body, once.as_ref()).await
    }

    async fn review(&self, id: &PrId, review: &NewReview, once: Option<OnceKey>) -> PortResult<Review> {
        self.client.repo(&id.repo)?.review(id.number, review, once.as_ref()).await
    }

    async fn reply(&self, id: &PrId, thread: &ThreadId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        self.client.repo(&id.repo)?.reply(id.number, thread, body, once.as_ref()).await
    }

    async fn resolve(&self, id: &PrId, thread: &ThreadId) -> PortResult<()> {
        self.client.repo(&id.repo)?.resolve(id.number, thread).await
    }

    async fn acknowledge(&self, id: &PrId, comment: &CommentId) -> PortResult<()> {
        self.client.repo(&id.repo)?.acknowledge(comment).await
    }

    async fn seen_by(&self, id: &PrId, comment: &CommentId) -> PortResult<Vec<Login>> {
        self.client.repo(&id.repo)?.seen_by(comment).await
    }

    async fn checks(&self, repo: &RepoName, commit: &CommitId) -> PortResult<Vec<Check>> {
        self.client.repo(repo)?.checks(commit).await
    }

    async fn check_log(&self, repo: &RepoName, commit: &CommitId, name: &str) -> PortResult<String> {
        self.client.repo(repo)?.check_log(commit, name).await
    }
}
