//! `ost pr`: what is said on a pull request.

use outstaff_core::failure::Failure;
use outstaff_core::ids::{PrId, ThreadId};
use outstaff_core::pull_request::{NewReview, ReviewState};
use outstaff_core::verbs::{Answer, PrComment, PrConversation, PrReply, PrResolve, PrReview, PrThreads, answers};
use outstaff_ports::PortError;

use super::Caller;

impl Caller<'_> {
    pub(super) async fn pr_conversation(&self, options: PrConversation) -> Result<Answer, Failure> {
        let id = self.pr(options.repo, options.number).await?.id;
        Ok(answers::conversation(&self.workplace.vcs.conversation(&id).await?))
    }

    pub(super) async fn pr_threads(&self, options: PrThreads) -> Result<Answer, Failure> {
        let id = self.pr(options.repo, options.number).await?.id;
        Ok(answers::threads(&self.workplace.vcs.threads(&id).await?))
    }

    pub(super) async fn comment_on(&self, id: &PrId, body: &str) -> Result<(), Failure> {
        self.once(&["comment", &id.to_string(), body], |once| self.workplace.vcs.comment(id, body, once)).await?;
        Ok(())
    }

    pub(super) async fn pr_comment(&self, options: PrComment) -> Result<Answer, Failure> {
        let pr = self.pr(options.repo, options.number).await?;
        self.comment_on(&pr.id, &options.body).await?;
        Ok(self.changed("Commented on", &pr).await)
    }

    pub(super) async fn pr_reply(&self, options: PrReply) -> Result<Answer, Failure> {
        let (vcs, pr) = (&self.workplace.vcs, self.pr(options.repo, options.number).await?);
        let thread = ThreadId::new(options.thread.trim());
        let content = ["reply", &pr.id.to_string(), thread.as_str(), &options.body];
        self.once(&content, |once| vcs.reply(&pr.id, &thread, &options.body, once)).await?;
        if !options.resolve {
            return Ok(self.changed("Replied on", &pr).await);
        }
        let what = match vcs.resolve(&pr.id, &thread).await {
            // A failure would have the reply written again.
            Err(PortError::Unsupported(_)) => "Replied, and left it to a human to resolve, on",
            resolved => resolved.map(|()| "Replied, and resolved it, on")?,
        };
        Ok(self.changed(what, &pr).await)
    }

    pub(super) async fn pr_resolve(&self, options: PrResolve) -> Result<Answer, Failure> {
        let pr = self.pr(options.repo, options.number).await?;
        self.workplace.vcs.resolve(&pr.id, &options.thread.trim().into()).await?;
        Ok(self.changed("Resolved the thread on", &pr).await)
    }

    pub(super) async fn pr_review(&self, options: PrReview) -> Result<Answer, Failure> {
        let state = options.verdict()?;
        let what = match state {
            ReviewState::Approved => "Approved",
            ReviewState::ChangesRequested => "Requested changes on",
            ReviewState::Commented => "Reviewed",
        };
        let (vcs, pr) = (&self.workplace.vcs, self.pr(options.repo, options.number).await?);
        pr.require_head(options.head.as_deref())?;
        let inline = format!("{:?}", options.comment);
        let comments = options.comment.into_iter().map(|it| (it.place, it.text)).collect();
        let review = NewReview { state, body: options.body.unwrap_or_default(), comments };
        let content = ["review", &pr.id.to_string(), pr.head_commit.as_str(), state.as_str(), &review.body, &inline];
        self.once(&content, |once| vcs.review(&pr.id, &review, once)).await?;
        Ok(self.changed(what, &pr).await)
    }
}
