//! What is said on a pull request: comments, reviews and their threads.

use outstaff_core::event::Happening;
use outstaff_core::ids::{CommentId, Login, OnceKey, PrId, ThreadId};
use outstaff_core::pull_request::{
    Conversation, InlineComment, NewReview, Place, PrState, Review, ReviewState, ReviewThread,
};
use outstaff_core::text::clip;
use outstaff_core::ticket::Comment;
use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};

use super::{Change, Pull, load};
use crate::fault::{Outcome, not_found, refused};
use crate::forge::refs::Turn;
use crate::limits;
use crate::records::Once;
use crate::records::comments::{Remark, Topic};

/// The detail of a thread's first comment.
#[derive(Serialize, Deserialize)]
struct ThreadStart {
    place: Place,
    resolved: bool,
}

pub(in crate::forge) async fn conversation(db: &impl ConnectionTrait, id: &PrId) -> Outcome<Conversation> {
    load(db, id).await?;
    Ok(Conversation {
        comments: Topic::Conversation(id).all(db).await?.into_iter().map(Into::into).collect(),
        reviews: Topic::Reviews(id).all(db).await?.into_iter().map(review).collect::<Outcome<_>>()?,
    })
}

pub(in crate::forge) async fn threads(db: &impl ConnectionTrait, id: &PrId) -> Outcome<Vec<ReviewThread>> {
    load(db, id).await?;
    let thread = |remarks: Vec<Remark>| {
        let (id, ThreadStart { place, resolved }) = (remarks[0].id.to_string().into(), remarks[0].detail()?);
        Ok(ReviewThread { id, place, url: None, resolved, comments: remarks.into_iter().map(Into::into).collect() })
    };
    Topic::ReviewThreads(id).threads(db).await?.into_iter().map(thread).collect()
}

/// A comment in the conversation or in a thread.
pub(in crate::forge) async fn comment(db: &impl ConnectionTrait, id: &PrId, comment: &CommentId) -> Outcome<Remark> {
    for topic in [Topic::Conversation(id), Topic::ReviewThreads(id)] {
        if let Some(remark) = topic.find(db, comment).await? {
            return Ok(remark);
        }
    }
    Err(not_found(format!("{id} has no comment {comment}. `ost pr conversation {}` shows them.", id.number)))
}

impl Turn {
    pub(in crate::forge) async fn comment(
        &self,
        by: &Login,
        id: &PrId,
        body: &str,
        once: Option<OnceKey>,
    ) -> Outcome<Comment> {
        limits::remark(body)?;
        let (topic, mut change) = (Topic::Conversation(id), self.change().await?);
        let once = Once::new(by, topic, once);
        if let Some(earlier) = change.write.said_before(&once).await? {
            return Ok(earlier.into());
        }
        let pull = load(&change.write.db, id).await?;
        let remark = change.write.say(topic, None, by, body, &()).await?;
        change.write.remember(&once, &remark.id).await?;
        let said = Comment::from(remark);
        change
            .announce(Some(by), Happening::PrComment { pr: id.clone(), comment: said.id.clone(), body: body.into() })?;
        change.save(pull);
        change.commit().await?;
        Ok(said)
    }

    pub(in crate::forge) async fn review(
        &self,
        by: &Login,
        id: &PrId,
        new: &NewReview,
        once: Option<OnceKey>,
    ) -> Outcome<Review> {
        let once = Once::new(by, Topic::Reviews(id), once);
        if let Some(earlier) = self.forge.records.write().await?.said_before(&once).await? {
            return review(earlier);
        }
        let mut pull = load(&self.forge.records.db, id).await?;
        check_review(by, &pull, new)?;
        self.check_places(&pull, new).await?;

        let mut change = self.change().await?;
        let mut inline = Vec::new();
        for (place, body) in &new.comments {
            let start = ThreadStart { place: place.clone(), resolved: false };
            let remark = change.write.say(Topic::ReviewThreads(id), None, by, body, &start).await?;
            inline.push(inline_comment(&remark, start.place));
            pull.pr.unresolved_threads += 1;
        }
        give_verdict(&mut pull, by, new.state);
        let remark = change.submit(pull, by, new.state, &new.body, inline).await?;
        change.write.remember(&once, &remark.id).await?;
        change.commit().await?;
        review(remark)
    }

    pub(in crate::forge) async fn reply(
        &self,
        by: &Login,
        id: &PrId,
        thread: &ThreadId,
        body: &str,
        once: Option<OnceKey>,
    ) -> Outcome<Comment> {
        limits::remark(body)?;
        let (topic, mut change) = (Topic::ReviewThreads(id), self.change().await?);
        let once = Once::new(by, format_args!("{topic} {thread}"), once);
        if let Some(earlier) = change.write.said_before(&once).await? {
            return Ok(earlier.into());
        }
        let (pull, first, start) = change.thread(id, thread).await?;
        let remark = change.write.say(topic, Some(first.id), by, body, &()).await?;
        change.write.remember(&once, &remark.id).await?;
        let comments = vec![inline_comment(&remark, start.place)];
        // The feed tells a reply as a review. It is none in the conversation, so it borrows the comment's id.
        let (review, state) = (remark.id.to_string().into(), ReviewState::Commented);
        let what = Happening::PrReviewSubmitted { pr: id.clone(), review, state, body: String::new(), comments };
        change.announce(Some(by), what)?;
        change.save(pull);
        change.commit().await?;
        Ok(remark.into())
    }

    pub(in crate::forge) async fn resolve(&self, by: &Login, id: &PrId, thread: &ThreadId) -> Outcome<()> {
        let mut change = self.change().await?;
        let (mut pull, first, start) = change.thread(id, thread).await?;
        if start.resolved {
            return Ok(());
        }
        change.write.set_detail(&first, &ThreadStart { resolved: true, ..start }).await?;
        pull.pr.unresolved_threads = pull.pr.unresolved_threads.saturating_sub(1);
        change.announce(Some(by), Happening::PrChanged { pr: id.clone() })?;
        change.save(pull);
        change.commit().await
    }

    /// A comment is on a file that the pull request has, or that it deletes.
    async fn check_places(&self, pull: &Pull, new: &NewReview) -> Outcome<()> {
        if new.comments.is_empty() {
            return Ok(());
        }
        let places: Vec<Place> = new.comments.iter().map(|(place, _)| place.clone()).collect();
        let (id, head, base) = (pull.pr.id.clone(), pull.pr.head_commit.clone(), pull.base_commit.clone());
        let checked = self.repo.with_graph(move |graph| {
            for Place { path, line } in places {
                if line == Some(0) || !(graph.has_path(&head, &path)? || graph.has_path(&base, &path)?) {
                    return Err(refused(format!(
                        "{id} has no such place in `{}`. Give the path from the repository's top, and count lines from 1.",
                        clip(&path, 200)
                    )));
                }
            }
            Ok(())
        });
        checked.await
    }
}

impl Change<'_> {
    async fn submit(
        &mut self,
        pull: Pull,
        by: &Login,
        state: ReviewState,
        body: &str,
        comments: Vec<InlineComment>,
    ) -> Outcome<Remark> {
        let pr = self.save(pull).pr.id;
        let remark = self.write.say(Topic::Reviews(&pr), None, by, body, &state).await?;
        let review = remark.id.to_string().into();
        self.announce(Some(by), Happening::PrReviewSubmitted { pr, review, state, body: body.into(), comments })?;
        Ok(remark)
    }

    async fn thread(&self, id: &PrId, thread: &ThreadId) -> Outcome<(Pull, Remark, ThreadStart)> {
        let pull = load(&self.write.db, id).await?;
        let first = Topic::ReviewThreads(id).find(&self.write.db, thread).await?.filter(|first| first.thread.is_none());
        let first = first.ok_or_else(|| {
            not_found(format!("{id} has no thread {thread}. `ost pr threads {}` shows them.", id.number))
        })?;
        let start = first.detail()?;
        Ok((pull, first, start))
    }
}

fn check_review(by: &Login, Pull { pr, .. }: &Pull, new: &NewReview) -> Outcome<()> {
    limits::list("inline comments", new.comments.len())?;
    new.comments.iter().try_for_each(|(_, body)| limits::remark(body))?;
    match new.state {
        ReviewState::Commented if new.comments.is_empty() => limits::remark(&new.body),
        ReviewState::Commented => limits::body(&new.body),
        _ if pr.author == *by => {
            Err(refused(format!("{} is your own, so you cannot give it a verdict. Comment on it instead.", pr.id)))
        }
        _ if pr.state != PrState::Open => {
            Err(refused(format!("{} is {}, so it is too late for a verdict. Comment on it instead.", pr.id, pr.state)))
        }
        _ => limits::body(&new.body),
    }
}

fn give_verdict(Pull { pr, .. }: &mut Pull, by: &Login, state: ReviewState) {
    let (joins, leaves) = match state {
        ReviewState::Approved => (&mut pr.approved_by, &mut pr.changes_requested_by),
        ReviewState::ChangesRequested => (&mut pr.changes_requested_by, &mut pr.approved_by),
        ReviewState::Commented => return,
    };
    leaves.retain(|other| other != by);
    if !joins.contains(by) {
        joins.push(by.clone());
    }
}

fn review(remark: Remark) -> Outcome<Review> {
    let state = remark.detail()?;
    let Comment { id, author, body, at } = remark.into();
    Ok(Review { id: id.as_str().into(), author, state, body, at })
}

fn inline_comment(remark: &Remark, place: Place) -> InlineComment {
    let (id, thread) = (remark.id.to_string().into(), remark.root().to_string().into());
    InlineComment { id, thread, place, body: remark.words() }
}
