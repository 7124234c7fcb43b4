//! What happened to pull requests, from the timeline of each that has changed.

use std::collections::HashSet;

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, PrId, RepoName};
use outstaff_core::pull_request::ReviewState;
use outstaff_core::time::Timestamp;
use outstaff_issues::{Windows, read_all};
use outstaff_ports::{PortError, PortResult};

use super::GiteaVcs;
use super::pulls::after_draft_prefix;
use super::reviews::{Discussion, Thread, submitted};
use crate::wire::{self, Deed, LineComment, TimelineEntry};

impl GiteaVcs {
    /// A repository that cannot be read keeps its place and holds up no other.
    pub(super) async fn read_feed(&self, cursor: Option<&Cursor>) -> PortResult<Page> {
        let (team, now, mut windows) = (&self.api.team, self.api.now().await?, Windows::of(cursor));
        windows.retain(|repo| team.repo(repo).is_some() || self.mail.as_ref().is_some_and(|it| it.has_window(repo)));
        let mut failures = Vec::new();
        for repo in team.repos.iter().map(|repo| &repo.name) {
            match self.entries_of_repo(repo, windows.start(repo).unwrap_or(now)).await {
                Ok(found) => windows.advance(repo, now, found),
                Err(limit @ PortError::RateLimited { .. }) => return Err(limit),
                Err(error) => {
                    windows.begin(repo, now);
                    failures.push((repo, error));
                }
            }
        }
        if let Some((_, error)) = failures.first().filter(|_| failures.len() == team.repos.len()) {
            return Err(error.clone());
        }
        for (repo, error) in failures {
            tracing::warn!(%repo, %error, "could not read a repository's pull requests");
        }
        if let Some(mail) = &self.mail {
            mail.follow(&mut windows, now).await;
        }
        Ok(windows.page())
    }

    async fn entries_of_repo(&self, repo: &RepoName, since: Timestamp) -> PortResult<Vec<FeedEntry>> {
        let changed = self.api.changed(repo, "pulls", since).await?;
        Ok(read_all(changed.iter().rev().map(|pull| self.entries(repo, pull)).collect()).await?.concat())
    }

    async fn entries(&self, repo: &RepoName, pull: &wire::Issue) -> PortResult<Vec<FeedEntry>> {
        let id = PrId { repo: repo.clone(), number: pull.number };
        let read = async {
            let discussion = self.discussion(&id).await?;
            let on_lines = discussion.reviews.iter().map(|review| review.comments_count).sum();
            Ok((self.api.timeline(repo, pull.number, on_lines).await?, discussion))
        };
        let (timeline, discussion) = match read.await {
            Err(PortError::NotFound(_)) => return Ok(Vec::new()),
            read => read?,
        };
        let opened = FeedEntry {
            id: format!("opened:{id}"),
            at: pull.created_at,
            by: Some(pull.user.account()),
            what: Happening::PrOpened { pr: id.clone() },
        };
        let changed = FeedEntry {
            id: format!("changed:{id}:{}", pull.updated_at.0),
            at: pull.updated_at,
            by: None,
            what: Happening::PrChanged { pr: id.clone() },
        };
        // A review that was drafted through the API has an entry for that too. The last is for its sending.
        let mut reviews = HashSet::new();
        let deeds = timeline.iter().rev().filter(|entry| entry.kind != Deed::Review || reviews.insert(entry.review_id));
        let mut told: Vec<_> = deeds.flat_map(|entry| tell(&id, entry, &discussion)).collect();
        told.sort_by_key(|(comment, _)| comment.id);
        let told = told.into_iter().map(|(comment, what)| FeedEntry {
            id: format!("{}:{repo}:{}", what.event_type(), comment.id),
            at: comment.created_at,
            by: Some(comment.user.account()),
            what,
        });
        Ok([opened].into_iter().chain(told).chain([changed]).collect())
    }
}

type Told<'a> = (&'a wire::Comment, Happening);

fn tell<'a>(id: &PrId, entry: &'a TimelineEntry, discussion: &'a Discussion) -> Vec<Told<'a>> {
    let (pr, is_draft) = (id.clone(), |title| after_draft_prefix(title).is_some());
    let what = match entry.kind {
        Deed::Review => return tell_review(id, entry, discussion),
        Deed::Comment => {
            let shown = entry.comment.shown();
            Happening::PrComment { pr, comment: shown.id, body: shown.body }
        }
        Deed::MergePull => Happening::PrMerged { pr },
        Deed::Close => Happening::PrClosed { pr },
        Deed::ChangeTitle if is_draft(&entry.old_title) && !is_draft(&entry.new_title) => Happening::PrOpened { pr },
        _ => Happening::PrChanged { pr },
    };
    vec![(&entry.comment, what)]
}

/// A reply that is typed on the web page joins the review that it answers, and shows in no timeline. It is told from
/// that review's own comments by being numbered after the review's entry, or by its author: anyone can reply into a
/// review that is not sent yet, and their words must not pass for the reviewer's.
fn tell_review<'a>(id: &PrId, entry: &'a TimelineEntry, discussion: &'a Discussion) -> Vec<Told<'a>> {
    // One that was sent between the two reads is found by the next poll.
    let Some(review) = discussion.reviews.iter().find(|it| it.id == entry.review_id).and_then(submitted) else {
        return Vec::new();
    };
    let lines = discussion.threads.iter().flat_map(|thread| thread.0.iter().map(move |line| (thread, line)));
    let (own, replies): (Vec<(&Thread, &LineComment)>, _) = lines
        .filter(|(_, line)| line.pull_request_review_id == entry.review_id)
        .partition(|(_, line)| line.comment.id < entry.comment.id && line.comment.user.login == review.author);
    let comments = own.into_iter().map(|(thread, line)| thread.inline(line)).collect();
    let (pr, state, body) = (id.clone(), review.state, review.body);
    let replies = replies.into_iter().map(|(thread, line)| {
        let reply = Happening::PrReviewSubmitted {
            pr: id.clone(),
            review: format!("reply-{}", line.comment.id).into(),
            state: ReviewState::Commented,
            body: String::new(),
            comments: vec![thread.inline(line)],
        };
        (&line.comment, reply)
    });
    let whole = Happening::PrReviewSubmitted { pr, review: review.id, state, body, comments };
    [(&entry.comment, whole)].into_iter().chain(replies).collect()
}
