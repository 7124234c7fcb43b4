//! Commenting, reviewing and replying, each once.

use outstaff_core::ids::{OnceKey, PrId, ThreadId};
use outstaff_core::pull_request::{NewReview, Review, ReviewState};
use outstaff_core::ticket::Comment;
use outstaff_http::{Method, StatusCode, once};
use outstaff_ports::{PortError, PortResult};
use serde::Serialize;
use serde_json::json;

use super::GiteaVcs;
use super::reviews::submitted;
use crate::wire::{self, Verdict};

#[derive(Serialize)]
struct NewLineComment<'a> {
    path: &'a str,
    new_position: u64,
    old_position: u64,
    body: &'a str,
}

impl GiteaVcs {
    pub(super) async fn comment_once(&self, id: &PrId, body: &str, key: Option<&OnceKey>) -> PortResult<Comment> {
        let writer = self.api.writer().await?;
        let find = |key| async move {
            let comments = self.api.comments(&id.repo, id.number).await?;
            Ok(comments.into_iter().find(|it| it.user.login == *writer && once::bears(&it.body, &key)))
        };
        let body = once::marked(body, key);
        Ok(once::write(key, find, self.api.comment(&id.repo, id.number, &body)).await?.shown())
    }

    pub(super) async fn review_once(&self, id: &PrId, new: &NewReview, key: Option<&OnceKey>) -> PortResult<Review> {
        let writer = self.api.writer().await?;
        let find = |key| async move {
            let reviews = self.reviews(id).await?;
            Ok(reviews.into_iter().find(|it| it.user.login == *writer && once::bears(&it.body, &key)))
        };
        let (event, body) = match (new.state, new.body.trim()) {
            (ReviewState::Approved, _) => ("APPROVED", &*new.body),
            // The server wants words with this verdict.
            (ReviewState::ChangesRequested, "") => ("REQUEST_CHANGES", "Changes are needed."),
            (ReviewState::ChangesRequested, _) => ("REQUEST_CHANGES", &*new.body),
            (ReviewState::Commented, _) => ("COMMENT", &*new.body),
        };
        let comments = new.comments.iter().map(|(place, body)| NewLineComment {
            path: &place.path,
            // It has no comments on a whole file.
            new_position: place.line.map_or(1, u64::from),
            old_position: 0,
            body,
        });
        let body = once::marked(body, key);
        let review = once::write(key, find, self.submit(id, event, &body, comments.collect())).await?;
        submitted(&review).ok_or_else(|| PortError::Refused(format!("Gitea left the review of {id} unsent.")))
    }

    /// A reply is a review with one comment, on the thread's line.
    pub(super) async fn reply_once(
        &self,
        id: &PrId,
        thread: &ThreadId,
        body: &str,
        key: Option<&OnceKey>,
    ) -> PortResult<Comment> {
        let writer = self.api.writer().await?;
        let find = |key| async move {
            let comments = self.discussion(id).await?.threads.into_iter().flat_map(|thread| thread.0);
            Ok(comments.map(|it| it.comment).find(|it| it.user.login == *writer && once::bears(&it.body, &key)))
        };
        let write = async {
            let (discussion, body) = (self.discussion(id).await?, &once::marked(body, key));
            let first = &discussion.thread(id, thread)?.0[0];
            let (path, new_position, old_position) = (&*first.path, first.position, first.original_position);
            let review =
                self.submit(id, "COMMENT", "", vec![NewLineComment { path, new_position, old_position, body }]);
            let made = self.line_comments(id, review.await?.id).await?.into_iter().map(|it| it.comment);
            made.max_by_key(|it| it.id).ok_or_else(|| PortError::Unavailable("Gitea does not show the reply.".into()))
        };
        Ok(once::write(key, find, write).await?.shown())
    }

    /// The server adds the comments to the account's unsent review and then sends that, so an attempt that broke off
    /// may have left some of them there.
    async fn submit(
        &self,
        id: &PrId,
        event: &str,
        body: &str,
        mut comments: Vec<NewLineComment<'_>>,
    ) -> PortResult<wire::Review> {
        let writer = self.api.writer().await?;
        let reviews = if comments.is_empty() { Vec::new() } else { self.reviews(id).await? };
        let mut body = body;
        if let Some(unsent) = reviews.iter().find(|it| it.state == Verdict::Pending && it.user.login == *writer) {
            let left = self.line_comments(id, unsent.id).await?;
            comments.retain(|new| !left.iter().any(|it| it.path == new.path && it.comment.body == new.body));
            if comments.is_empty() && body.trim().is_empty() {
                body = "See the comments.";
            }
        }
        let request = self.api.write(Method::POST, &id.repo, &["pulls", &id.number.to_string(), "reviews"]).await?;
        request.json(&json!({ "event": event, "body": body, "comments": comments })).fetch().await
    }

    pub(super) async fn resolve_thread(&self, id: &PrId, thread: &ThreadId) -> PortResult<()> {
        self.api.writer().await?;
        let discussion = self.discussion(id).await?;
        let comments = &discussion.thread(id, thread)?.0;
        // The server resolves each review's part of a line by itself, at its first comment.
        for part in comments.chunk_by(|a, b| a.pull_request_review_id == b.pull_request_review_id) {
            let path = ["pulls", "comments", &part[0].comment.id.to_string(), "resolve"];
            let reply = self.api.write(Method::POST, &id.repo, &path).await?.repeatable().send().await?;
            if matches!(reply.status, StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) {
                return Err(PortError::Unsupported(
                    "On this server only people can resolve a thread. Reply, and leave that to the reviewer.".into(),
                ));
            }
            reply.accepted()?;
        }
        Ok(())
    }
}
