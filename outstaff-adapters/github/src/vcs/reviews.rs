//! What is said on a pull request: comments, reviews and their threads.

use std::collections::BTreeMap;

use outstaff_core::ids::{CommentId, CommitId, Login, OnceKey, ThreadId};
use outstaff_core::pull_request::{Conversation, NewReview, Review, ReviewState};
use outstaff_core::ticket::Comment;
use outstaff_http::{Method, Request, once};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::json;

use super::wire::{self, INLINE};
use crate::client::Repo;
use crate::wire::{User, account};

#[derive(Deserialize)]
struct Reaction {
    user: Option<User>,
}

pub(super) fn unmarked(comment: Comment) -> Comment {
    Comment { body: once::unmarked(&comment.body), ..comment }
}

/// Where the reactions to a comment are below its repository, and its number there.
fn reactions_of(comment: &CommentId) -> PortResult<(&'static str, u64)> {
    let (kind, number) = comment.as_str().strip_prefix(INLINE).map_or(("issues", comment.as_str()), |it| ("pulls", it));
    Ok((kind, number.parse().map_err(|_| PortError::NotFound(format!("There is no comment {comment}.")))?))
}

impl Repo<'_> {
    /// The submitted ones, oldest first.
    pub(super) async fn reviews(&self, number: u64) -> PortResult<Vec<wire::Review>> {
        let mut reviews: Vec<wire::Review> = self.get(&[&"pulls", &number, &"reviews"]).all().await?;
        reviews.retain(|review| review.submitted_at.is_some());
        reviews.sort_by_key(|review| review.submitted_at.map(|at| at.0));
        Ok(reviews)
    }

    fn raw_review(&self, review: &wire::Review) -> Review {
        let (author, body) = self.client.authorship(review.user.as_ref(), review.body.as_deref());
        let at = review.submitted_at.map(|at| at.0).unwrap_or_default();
        Review { id: review.id.to_string().into(), author: author.login, state: review.verdict(), body, at }
    }

    /// Who approves of this head, and who asks for changes. An approval of an earlier head does not count, even where
    /// GitHub lets it stand: an agent could otherwise push anything after it, and merge.
    pub(super) async fn verdicts(&self, number: u64, head: &CommitId) -> PortResult<(Vec<Login>, Vec<Login>)> {
        let mut latest = BTreeMap::new();
        for review in self.reviews(number).await? {
            if review.verdict() != ReviewState::Commented || review.is_dismissed() {
                latest.insert(self.raw_review(&review).author, review);
            }
        }
        latest.retain(|_, review| review.verdict() != ReviewState::Approved || review.commit_id.as_ref() == Some(head));
        let by =
            |verdict| latest.iter().filter(|(_, it)| it.verdict() == verdict).map(|(login, _)| login.clone()).collect();
        Ok((by(ReviewState::Approved), by(ReviewState::ChangesRequested)))
    }

    pub(super) async fn conversation(&self, number: u64) -> PortResult<Conversation> {
        let reviews = self.reviews(number).await?;
        let reviews =
            reviews.iter().map(|it| self.raw_review(it)).map(|it| Review { body: once::unmarked(&it.body), ..it });
        Ok(Conversation {
            comments: self.comments(number).await?.into_iter().map(unmarked).collect(),
            // Each reply in a thread makes a review that says nothing.
            reviews: reviews.filter(|it| it.state != ReviewState::Commented || !it.body.is_empty()).collect(),
        })
    }

    pub(super) async fn comment(&self, number: u64, body: &str, once: Option<&OnceKey>) -> PortResult<Comment> {
        let writer = &self.writer().await?;
        // An issue would take the comment as well.
        self.pull(number).await?;
        let find = |key: OnceKey| async move {
            Ok(self.comments(number).await?.into_iter().find(|it| it.author == *writer && once::bears(&it.body, &key)))
        };
        once::write(once, find, self.post_comment(number, &once::marked(body, once))).await.map(unmarked)
    }

    pub(super) async fn review(&self, number: u64, new: &NewReview, once: Option<&OnceKey>) -> PortResult<Review> {
        let writer = &self.writer().await?;
        let (mut body, mut comments) = (new.body.clone(), Vec::new());
        for (place, text) in &new.comments {
            match place.line {
                Some(line) => {
                    comments.push(
                        json!({ "path": place.path, "line": line, "side": "RIGHT", "body": self.client.signed(text) }),
                    );
                }
                // A review can hold no comment on a whole file.
                None => body.push_str(&format!("\n\n`{place}`: {text}")),
            }
        }
        let event = match new.state {
            ReviewState::Approved => "APPROVE",
            ReviewState::ChangesRequested => "REQUEST_CHANGES",
            ReviewState::Commented => "COMMENT",
        };
        let fields =
            json!({ "event": event, "body": self.client.signed(&once::marked(&body, once)), "comments": comments });
        let submit = async {
            let call = self.write(Method::POST, &[&"pulls", &number, &"reviews"]).json(fields);
            Ok(self.raw_review(&call.fetch().await?))
        };
        let find = |key: OnceKey| async move {
            let reviews = self.reviews(number).await?;
            Ok(reviews
                .iter()
                .map(|it| self.raw_review(it))
                .find(|it| it.author == *writer && once::bears(&it.body, &key)))
        };
        once::write(once, find, submit).await.map(|review| Review { body: once::unmarked(&review.body), ..review })
    }

    pub(super) async fn reply(
        &self,
        number: u64,
        thread: &ThreadId,
        body: &str,
        once: Option<&OnceKey>,
    ) -> PortResult<Comment> {
        let writer = &self.writer().await?;
        let first = self.thread(number, thread).await?[0].comment.id;
        let post = async {
            let call = self.write(Method::POST, &[&"pulls", &number, &"comments", &first, &"replies"]);
            let fields = json!({ "body": self.client.signed(&once::marked(body, once)) });
            Ok(self.raw_inline(&call.json(fields).fetch().await?))
        };
        let find = |key: OnceKey| async move {
            let said = self.thread(number, thread).await?;
            Ok(said.iter().map(|it| self.raw_inline(it)).find(|it| it.author == *writer && once::bears(&it.body, &key)))
        };
        once::write(once, find, post).await.map(unmarked)
    }

    pub(super) async fn acknowledge(&self, comment: &CommentId) -> PortResult<()> {
        let (kind, id) = reactions_of(comment)?;
        let call =
            self.write(Method::POST, &[&kind, &"comments", &id, &"reactions"]).json(json!({ "content": "eyes" }));
        call.with(Request::repeatable).send().await.map(drop)
    }

    pub(super) async fn seen_by(&self, comment: &CommentId) -> PortResult<Vec<Login>> {
        let (kind, id) = reactions_of(comment)?;
        let eyes: Vec<Reaction> =
            self.get(&[&kind, &"comments", &id, &"reactions"]).query("content", "eyes").all().await?;
        Ok(eyes.iter().map(|reaction| account(reaction.user.as_ref()).login).collect())
    }
}
