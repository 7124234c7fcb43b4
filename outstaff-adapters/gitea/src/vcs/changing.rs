//! Opening, editing and merging pull requests.

use std::time::Duration;

use outstaff_core::ids::{CommitId, PrId, RepoName};
use outstaff_core::pull_request::{MergeMethod, Mergeability, NewPullRequest, PrEdit, PrState};
use outstaff_http::{Method, StatusCode};
use outstaff_ports::{PortError, PortResult, Vcs};
use serde_json::{Value, json};

use super::GiteaVcs;
use super::pulls::DRAFT_PREFIXES;
use crate::api::whole_title;
use crate::wire::Pull;

/// The server refuses a merge while it checks for conflicts, which it does after every push.
const MERGE_PAUSES: [u64; 7] = [100, 200, 400, 800, 1500, 2500, 5000];

fn titled(title: &str, draft: bool) -> PortResult<String> {
    let title = if draft { format!("{} {title}", DRAFT_PREFIXES[0]) } else { title.to_owned() };
    whole_title(&title).map(str::to_owned)
}

impl GiteaVcs {
    pub(super) async fn open_pull(&self, repo: &RepoName, new: &NewPullRequest) -> PortResult<Pull> {
        let writer = self.api.writer().await?;
        let find = || async {
            let open = self.pulls(repo, PrState::Open, usize::MAX).await?;
            PortResult::Ok(open.into_iter().find(|pull| pull.head_ref() == new.head && pull.user.login == *writer))
        };
        if let Some(open) = find().await? {
            return Ok(open);
        }
        let base = match &new.base {
            Some(base) => base.clone(),
            None => self.repository(repo).await?.default_branch,
        };
        let tip = async |branch| {
            let missing = || PortError::Refused(format!("{repo} has no branch {branch}. Push it first."));
            self.branch_head(repo, branch).await?.ok_or_else(missing)
        };
        let (head_tip, base_tip) = tokio::try_join!(tip(&new.head), tip(&base))?;
        if self.contains(repo, &base_tip, &head_tip).await? {
            return Err(PortError::Refused(format!("{} has no commit that {base} lacks. Push one first.", new.head)));
        }
        let fields =
            json!({ "title": titled(&new.title, new.draft)?, "body": new.body, "head": new.head, "base": base });
        match self.api.write(Method::POST, repo, &["pulls"]).await?.json(&fields).fetch().await {
            Err(outage @ PortError::Unavailable(_)) => find().await.ok().flatten().ok_or(outage),
            opened => opened,
        }
    }

    pub(super) async fn edit_pull(&self, id: &PrId, edits: &[PrEdit]) -> PortResult<()> {
        self.api.writer().await?;
        let pull = self.pull(id).await?;
        match pull.standing() {
            PrState::Open => {}
            PrState::Closed if edits == [PrEdit::Close] => return Ok(()),
            state => return Err(PortError::Refused(format!("{id} is {state}, so it cannot be changed."))),
        }
        let (mut fields, mut title, mut draft) = (json!({}), pull.plain_title(), pull.is_draft());
        for edit in edits {
            match edit {
                PrEdit::Retitle(new) => title = new,
                PrEdit::MarkReady => draft = false,
                PrEdit::Describe(body) => fields["body"] = json!(body),
                PrEdit::Retarget(base) => fields["base"] = json!(base),
                PrEdit::Close => fields["state"] = json!("closed"),
            }
        }
        if (title, draft) != (pull.plain_title(), pull.is_draft()) {
            fields["title"] = titled(title, draft)?.into();
        }
        self.patch(id, &fields).await
    }

    async fn patch(&self, id: &PrId, fields: &Value) -> PortResult<()> {
        let request = self.api.write(Method::PATCH, &id.repo, &["pulls", &id.number.to_string()]).await?;
        request.json(fields).repeatable().send().await?.accepted().map(drop)
    }

    pub(super) async fn merge_pull(&self, id: &PrId, method: MergeMethod, head: Option<CommitId>) -> PortResult<Pull> {
        let request = self.api.write(Method::POST, &id.repo, &["pulls", &id.number.to_string(), "merge"]).await?;
        let mut pauses = MERGE_PAUSES.into_iter().map(Duration::from_millis);
        let mut pull = self.pull(id).await?;
        while !pull.merged {
            self.refuse_merge(id, &pull, head.as_ref()).await?;
            let answer = request.clone().json(&json!({ "Do": method, "head_commit_id": pull.head.sha })).send().await;
            pull = self.pull(id).await?;
            if pull.merged {
                self.move_stack_down(&id.repo, &pull).await;
                break;
            }
            let reply = answer?;
            let is_checking = reply.status == StatusCode::METHOD_NOT_ALLOWED && reply.reason().contains("try again");
            let Some(pause) = pauses.next().filter(|_| is_checking) else { return Err(reply.refusal(&reply.reason())) };
            tokio::time::sleep(pause).await;
        }
        Ok(pull)
    }

    async fn refuse_merge(&self, id: &PrId, pull: &Pull, head: Option<&CommitId>) -> PortResult<()> {
        let why = if pull.standing() == PrState::Closed {
            "is closed. Reopen it first"
        } else if pull.is_draft() {
            "is a draft. Mark it ready first"
        } else if head.is_some_and(|head| *head != pull.head.sha) {
            "has new commits. Look at them, and merge again"
        } else if self.mergeability(&id.repo, pull).await? == Mergeability::Conflicted {
            "conflicts with its base. Bring it up to date first"
        } else {
            return Ok(());
        };
        Err(PortError::Refused(format!("{id} {why}.")))
    }

    /// The server does this by itself only when the merged branch is deleted. What a failure leaves, the office tells
    /// the author of.
    async fn move_stack_down(&self, repo: &RepoName, merged: &Pull) {
        let moved = async {
            let is_default =
                |pull: &Pull| pull.base.repo.as_ref().is_some_and(|it| it.default_branch == pull.base.label);
            for above in self.pulls(repo, PrState::Open, usize::MAX).await? {
                if above.base.label == merged.head_ref() && !is_default(&above) {
                    let id = PrId { repo: repo.clone(), number: above.number };
                    self.patch(&id, &json!({ "base": merged.base.label })).await?;
                }
            }
            PortResult::Ok(())
        };
        if let Err(error) = moved.await {
            tracing::warn!(%repo, %error, "could not retarget what was stacked on a merged pull request");
        }
    }
}
