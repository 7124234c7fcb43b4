//! The code host.

mod access;
mod changing;
mod checks;
mod conflicts;
mod feed;
mod pulls;
mod reviewing;
mod reviews;

use async_trait::async_trait;
use outstaff_core::event::{Cue, Page};
use outstaff_core::ids::{Branch, CommentId, CommitId, Cursor, Login, OnceKey, PrId, RepoName, ThreadId};
use outstaff_core::pull_request::{
    Check, Conversation, MergeMethod, NewPullRequest, NewReview, PrEdit, PrState, PullRequest, Review, ReviewThread,
};
use outstaff_core::repository::{Access, Repository};
use outstaff_core::team::System;
use outstaff_core::ticket::Comment;
use outstaff_http::Method;
use outstaff_issues::IssueMailbox;
use outstaff_ports::{Acting, AdapterContext, Delivery, GitCredentials, PortError, PortResult, Rejection, Vcs};
use serde::Deserialize;
use serde_json::json;

use self::access::Vetted;
use self::conflicts::Doubts;
use crate::api::Api;
use crate::issues::GiteaIssues;
use crate::run_tokens::RunTokens;
use crate::{vaults, wire};

const SEEN: &str = "eyes";

pub(crate) struct GiteaVcs {
    api: Api,
    context: AdapterContext,
    doubts: Doubts,
    reader_vetted: Vetted,
    run_tokens: RunTokens,
    /// The office's, if the vaults have mail.
    mail: Option<IssueMailbox<GiteaIssues>>,
}

impl GiteaVcs {
    pub(crate) fn new(context: &AdapterContext) -> PortResult<Self> {
        Ok(Self {
            api: Api::new(context, System::Vcs)?,
            context: context.clone(),
            doubts: Doubts::default(),
            reader_vetted: Vetted::default(),
            run_tokens: RunTokens::of(context)?,
            mail: if context.acting == Acting::Office { vaults::mailbox(context)? } else { None },
        })
    }
}

#[async_trait]
impl Vcs for GiteaVcs {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        outstaff_http::counted("vcs", self.read_feed(cursor.as_ref())).await
    }

    fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        self.api.receive(delivery)
    }

    async fn repository(&self, repo: &RepoName) -> PortResult<Repository> {
        let shown: wire::Repository = self.api.get(repo, &[])?.fetch_if_there().await?.ok_or_else(|| {
            PortError::NotFound(format!(
                "Gitea does not show {repo} to this account. Check its `url`, and who may read it."
            ))
        })?;
        let stated = self.api.team.repo(repo).and_then(|repo| repo.default_branch.clone());
        let (place, default_branch) = (self.api.place(repo)?, stated.unwrap_or(shown.default_branch));
        Ok(Repository {
            name: repo.clone(),
            // Not the server's own `clone_url`: git takes a token there.
            clone_url: format!("{}/{}/{}.git", self.api.site, place.owner, place.name),
            head: self.branch_head(repo, &default_branch).await?,
            default_branch,
        })
    }

    async fn branch_head(&self, repo: &RepoName, branch: &Branch) -> PortResult<Option<CommitId>> {
        #[derive(Deserialize)]
        struct Shown {
            commit: Commit,
        }
        #[derive(Deserialize)]
        struct Commit {
            id: CommitId,
        }
        let path: Vec<_> = ["branches"].into_iter().chain(branch.as_str().split('/')).collect();
        Ok(self.api.get(repo, &path)?.fetch_if_there::<Shown>().await?.map(|shown| shown.commit.id))
    }

    async fn contains(&self, repo: &RepoName, descendant: &CommitId, commit: &CommitId) -> PortResult<bool> {
        #[derive(Deserialize)]
        struct Comparison {
            total_commits: u64,
        }
        if descendant == commit {
            return Ok(true);
        }
        let request = self.api.get(repo, &["compare", &format!("{descendant}...{commit}")])?;
        let beyond = request.query("files", false).query("verification", false).fetch_if_there::<Comparison>().await?;
        Ok(beyond.is_some_and(|beyond| beyond.total_commits == 0))
    }

    async fn git_credentials(&self, repo: &RepoName, access: Access) -> PortResult<GitCredentials> {
        self.credentials(repo, access).await
    }

    async fn revoke(&self, credentials: &GitCredentials) -> PortResult<()> {
        self.run_tokens.revoke(&self.api, &credentials.password).await
    }

    async fn permission(&self, repo: &RepoName, login: &Login) -> PortResult<Option<Access>> {
        self.access_of(repo, login).await
    }

    async fn pull_request(&self, id: &PrId) -> PortResult<PullRequest> {
        self.complete(&id.repo, self.pull(id).await?).await
    }

    async fn pull_requests(
        &self,
        repo: &RepoName,
        state: PrState,
        limit: Option<usize>,
    ) -> PortResult<Vec<PullRequest>> {
        self.list(repo, state, limit.unwrap_or(usize::MAX)).await
    }

    async fn open(&self, repo: &RepoName, pr: &NewPullRequest) -> PortResult<PullRequest> {
        self.complete(repo, self.open_pull(repo, pr).await?).await
    }

    async fn edit(&self, id: &PrId, edits: &[PrEdit]) -> PortResult<PullRequest> {
        self.edit_pull(id, edits).await?;
        self.pull_request(id).await
    }

    async fn merge(&self, id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PortResult<PullRequest> {
        self.complete(&id.repo, self.merge_pull(id, method, head).await?).await
    }

    async fn diff(&self, id: &PrId) -> PortResult<String> {
        let reply = self.api.get(&id.repo, &["pulls", &format!("{}.diff", id.number)])?.send().await?;
        Ok(reply.accepted()?.text().into_owned())
    }

    async fn changed_files(&self, id: &PrId) -> PortResult<Vec<String>> {
        #[derive(Deserialize)]
        struct File {
            filename: String,
        }
        let files = self.api.all(self.api.get(&id.repo, &["pulls", &id.number.to_string(), "files"])?).await?;
        Ok(files.into_iter().map(|file: File| file.filename).collect())
    }

    async fn conversation(&self, id: &PrId) -> PortResult<Conversation> {
        let (comments, reviews) = tokio::try_join!(self.api.comments(&id.repo, id.number), self.reviews(id))?;
        Ok(Conversation {
            comments: comments.iter().map(wire::Comment::shown).collect(),
            reviews: reviews.iter().filter_map(reviews::submitted).collect(),
        })
    }

    async fn threads(&self, id: &PrId) -> PortResult<Vec<ReviewThread>> {
        Ok(self.discussion(id).await?.threads.iter().map(reviews::Thread::shown).collect())
    }

    async fn comment(&self, id: &PrId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        self.comment_once(id, body, once.as_ref()).await
    }

    async fn review(&self, id: &PrId, review: &NewReview, once: Option<OnceKey>) -> PortResult<Review> {
        self.review_once(id, review, once.as_ref()).await
    }

    async fn reply(&self, id: &PrId, thread: &ThreadId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        self.reply_once(id, thread, body, once.as_ref()).await
    }

    async fn resolve(&self, id: &PrId, thread: &ThreadId) -> PortResult<()> {
        self.resolve_thread(id, thread).await
    }

    async fn acknowledge(&self, id: &PrId, comment: &CommentId) -> PortResult<()> {
        let path = ["issues", "comments", comment.as_str(), "reactions"];
        let request = self.api.write(Method::POST, &id.repo, &path).await?;
        request.json(&json!({ "content": SEEN })).repeatable().send().await?.accepted().map(drop)
    }

    async fn seen_by(&self, id: &PrId, comment: &CommentId) -> PortResult<Vec<Login>> {
        #[derive(Deserialize)]
        struct Reaction {
            content: String,
            user: Option<wire::User>,
        }
        let path = ["issues", "comments", comment.as_str(), "reactions"];
        let reactions: Option<Vec<Reaction>> = self.api.get(&id.repo, &path)?.fetch().await?;
        Ok(reactions
            .into_iter()
            .flatten()
            .filter(|it| it.content == SEEN)
            .filter_map(|it| Some(it.user?.login))
            .collect())
    }

    async fn checks(&self, repo: &RepoName, commit: &CommitId) -> PortResult<Vec<Check>> {
        Ok(self.statuses(repo, commit).await?.into_iter().map(|status| self.check(status)).collect())
    }

    async fn check_log(&self, repo: &RepoName, commit: &CommitId, name: &str) -> PortResult<String> {
        self.job_log(repo, commit, name).await
    }
}
