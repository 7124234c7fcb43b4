//! Reading, opening, changing and merging one pull request.

use outstaff_core::ids::{Branch, CommitId};
use outstaff_core::pull_request::{MergeMethod, NewPullRequest, PrEdit, PrState, PullRequest};
use outstaff_core::team::System;
use outstaff_http::{Method, Request, StatusCode};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Pull, Repository};
use crate::client::Repo;

const MARK_READY: &str = "mutation MarkReady($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { pullRequest { id } } }";

#[derive(Deserialize)]
struct Ref {
    object: Object,
}

#[derive(Deserialize)]
struct Object {
    sha: CommitId,
}

impl Repo<'_> {
    /// The team file's word comes before GitHub's.
    pub(super) fn chosen_default(&self) -> Option<&Branch> {
        self.client.context.team.repo(self.name)?.default_branch.as_ref()
    }

    pub(crate) async fn default_branch(&self) -> PortResult<Branch> {
        match self.chosen_default() {
            Some(chosen) => Ok(chosen.clone()),
            None => Ok(self.get(&[]).fetch::<Repository>().await?.default_branch),
        }
    }

    pub(crate) async fn branch_head(&self, branch: &Branch) -> PortResult<Option<CommitId>> {
        let reply = self.get(&[&"git", &"ref", &format!("heads/{branch}")]).run(Request::send).await?;
        match reply.status {
            // The conflict is that the repository is empty.
            StatusCode::NOT_FOUND | StatusCode::CONFLICT => Ok(None),
            _ => Ok(Some(reply.accepted()?.json::<Ref>()?.object.sha)),
        }
    }

    pub(super) async fn pull(&self, number: u64) -> PortResult<Pull> {
        let pull = self.get(&[&"pulls", &number]).fetch_if_there().await?;
        pull.ok_or_else(|| PortError::NotFound(format!("There is no pull request {}#{number}.", self.name)))
    }

    pub(super) async fn complete(&self, pull: &Pull) -> PortResult<PullRequest> {
        let (number, head) = (pull.number, &pull.head.sha);
        let threads = async { if pull.review_comments > 0 { self.unresolved_threads(number).await } else { Ok(0) } };
        let (checks, (approved_by, changes_requested_by), unresolved_threads) =
            tokio::try_join!(self.checks(head), self.verdicts(number, head), threads)?;
        Ok(PullRequest { checks, approved_by, changes_requested_by, unresolved_threads, ..pull.outline(self) })
    }

    pub(super) async fn open(&self, new: &NewPullRequest) -> PortResult<u64> {
        let writer = self.committer().await?;
        let own = || async {
            let open = self.get(&[&"pulls"]).query("head", format!("{}:{}", self.hosted.owner, new.head));
            let open: Vec<Pull> = open.all().await?;
            let mut outlines = open.iter().map(|pull| pull.outline(self));
            Ok::<_, PortError>(
                outlines.find(|pr| pr.author == writer && pr.head_ref == new.head).map(|pr| pr.id.number),
            )
        };
        if let Some(number) = own().await? {
            return Ok(number);
        }
        let base = match &new.base {
            Some(base) => base.clone(),
            None => self.default_branch().await?,
        };
        let body = self.client.signed(&new.body);
        let fields = json!({ "title": new.title, "body": body, "head": new.head, "base": base, "draft": new.draft });
        match self.write(Method::POST, &[&"pulls"]).json(fields).fetch::<Pull>().await {
            Err(outage @ PortError::Unavailable(_)) => own().await.ok().flatten().ok_or(outage),
            made => Ok(made?.number),
        }
    }

    pub(super) async fn edit(&self, number: u64, edits: &[PrEdit]) -> PortResult<()> {
        self.committer().await?;
        let pull = self.pull(number).await?;
        match pull.state() {
            PrState::Open => {}
            PrState::Closed if edits == [PrEdit::Close] => return Ok(()),
            state => return Err(self.not_open(number, state)),
        }
        let (author, _) = self.client.authorship(pull.user.as_ref(), pull.body.as_deref());
        let mut fields = Value::Null;
        for edit in edits {
            match edit {
                PrEdit::Retitle(title) => fields["title"] = json!(title),
                PrEdit::Describe(body) => fields["body"] = json!(self.client.signed_like(body, &author)),
                PrEdit::Retarget(base) => fields["base"] = json!(base),
                PrEdit::Close => fields["state"] = json!("closed"),
                PrEdit::MarkReady => {}
            }
        }
        if !fields.is_null() {
            self.patch_pull(number, fields).await?;
        }
        // Last, so that reviewers are called to the finished text.
        if edits.contains(&PrEdit::MarkReady) && !edits.contains(&PrEdit::Close) && pull.outline(self).draft {
            self.graphql(self.writing(), MARK_READY, json!({ "id": pull.node_id })).await?;
        }
        Ok(())
    }

    async fn patch_pull(&self, number: u64, fields: Value) -> PortResult<()> {
        self.write(Method::PATCH, &[&"pulls", &number]).json(fields).with(Request::repeatable).send().await.map(drop)
    }

    fn not_open(&self, number: u64, state: PrState) -> PortError {
        PortError::Refused(format!("{}#{number} is {state}. Open a new pull request.", self.name))
    }

    pub(super) async fn merge(&self, number: u64, method: MergeMethod, head: Option<CommitId>) -> PortResult<()> {
        self.committer().await?;
        let pr = self.pull(number).await?.outline(self);
        match pr.state {
            PrState::Merged => {}
            PrState::Closed => return Err(self.not_open(number, pr.state)),
            PrState::Open => {
                let fields = json!({ "merge_method": method, "sha": head.as_ref().unwrap_or(&pr.head_commit) });
                if let Err(error) = self.write(Method::PUT, &[&"pulls", &number, &"merge"]).json(fields).send().await
                    && !self.pull(number).await.is_ok_and(|pull| pull.state() == PrState::Merged)
                {
                    return Err(error);
                }
            }
        }
        self.move_stack_down(&pr).await
    }

    /// GitHub does this itself only when the branch is deleted. A human's branch may be one that lives on, as `develop`.
    async fn move_stack_down(&self, merged: &PullRequest) -> PortResult<()> {
        if self.client.context.team.agent(System::Vcs, &merged.author).is_none()
            || merged.head_ref == self.default_branch().await?
        {
            return Ok(());
        }
        for above in self.get(&[&"pulls"]).query("base", &merged.head_ref).all::<Pull>().await? {
            if let Err(error) = self.patch_pull(above.number, json!({ "base": merged.base_ref })).await {
                tracing::warn!(repo = %self.name, number = above.number, %error, "could not retarget a stacked pull request");
            }
        }
        Ok(())
    }
}
