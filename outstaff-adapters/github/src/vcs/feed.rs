//! The code host's feed. GitHub's own can be hours late, so it is made from lists that are current at once: two
//! conditional requests for a quiet repository, and a few more for each pull request that changed.

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::{Cursor, PrId};
use outstaff_core::pull_request::{InlineComment, PrState, ReviewState};
use outstaff_core::time::Timestamp;
use outstaff_http::once;
use outstaff_issues::{IssueMailbox, Windows, read_all};
use outstaff_ports::{PortError, PortResult};

use super::wire::Pull;
use crate::client::{Client, Repo};
use crate::issues::GitHubIssues;
use crate::wire::{Comment, Event, account};

impl Client {
    pub(super) async fn feed(
        &self,
        cursor: Option<&Cursor>,
        mail: Option<&IssueMailbox<GitHubIssues>>,
    ) -> PortResult<Page> {
        let (team, mut windows) = (&self.context.team, Windows::of(cursor));
        windows.retain(|name| team.repo(name).is_some() || mail.is_some_and(|mail| mail.has_window(name)));
        let reads = team.repos.iter().map(|repo| {
            let start = windows.start(&repo.name);
            async move {
                match async { self.repo(&repo.name)?.happenings(start).await }.await {
                    Err(limit @ PortError::RateLimited { .. }) => Err(limit),
                    outcome => Ok(outcome),
                }
            }
        });
        let outcomes = read_all(reads.collect()).await?;
        if let Some(Err(error)) = outcomes.first().filter(|_| outcomes.iter().all(Result::is_err)) {
            return Err(error.clone());
        }
        let now = outcomes.iter().flatten().map(|(now, _)| *now).min().unwrap_or_else(|| self.context.clock.now());
        for (repo, outcome) in team.repos.iter().zip(outcomes) {
            match outcome {
                Ok((now, entries)) => windows.advance(&repo.name, now, entries),
                // It holds up no other, and its window stays where it is until it is back.
                Err(PortError::NotFound(_)) => {}
                Err(error) => tracing::warn!(repo = %repo.name, %error, "could not poll a repository"),
            }
            windows.begin(&repo.name, now);
        }
        if let Some(mail) = mail {
            mail.follow(&mut windows, now).await;
        }
        Ok(windows.page())
    }
}

/// The number in an address such as `…/pull/4#issuecomment-1`. The comments of issues are in the same list.
fn pull_of(comment: &Comment) -> Option<u64> {
    let (rest, number) = comment.html_url.split('#').next()?.rsplit_once('/')?;
    number.parse().ok().filter(|_| rest.ends_with("/pull"))
}

impl Repo<'_> {
    async fn happenings(&self, start: Option<Timestamp>) -> PortResult<(Timestamp, Vec<FeedEntry>)> {
        let pulls = self.get(&[&"pulls"]).query("state", "all");
        let (now, pulls) = pulls.latest("updated", start, |pull: &Pull| pull.updated_at.0).await?;
        let (start, mut entries) = (start.unwrap_or(now), Vec::new());
        for pull in pulls.iter().rev() {
            match self.happenings_on(pull, start).await {
                // GitHub removes the pull requests of an account that it takes for a spammer.
                Err(PortError::NotFound(_)) => {}
                found => entries.extend(found?),
            }
        }
        let comments = self.get(&[&"issues", &"comments"]);
        let (_, comments) = comments.latest("created", Some(start), |comment: &Comment| comment.created_at.0).await?;
        entries.extend(comments.iter().rev().filter_map(|comment| {
            let pr = PrId { repo: self.name.clone(), number: pull_of(comment)? };
            let (by, body) = self.client.authorship(comment.user.as_ref(), comment.body.as_deref());
            let what = Happening::PrComment { pr, comment: comment.id.to_string().into(), body: once::unmarked(&body) };
            Some(FeedEntry { id: format!("comment:{}", comment.id), at: comment.created_at.0, by: Some(by), what })
        }));
        Ok((now, entries))
    }

    async fn happenings_on(&self, pull: &Pull, start: Timestamp) -> PortResult<Vec<FeedEntry>> {
        let id = PrId { repo: self.name.clone(), number: pull.number };
        let (pr, (author, _)) = (|| id.clone(), self.client.authorship(pull.user.as_ref(), pull.body.as_deref()));
        let what = Happening::PrOpened { pr: pr() };
        let mut entries =
            vec![FeedEntry { id: format!("opened:{}", pull.id), at: pull.created_at.0, by: Some(author), what }];
        entries.extend(self.review_entries(&id, start).await?);
        let events: Vec<Event> = self.get(&[&"issues", &pull.number, &"events"]).all().await?;
        entries.extend(events.iter().filter_map(|event| {
            let what = match event.event.as_str() {
                "ready_for_review" | "reopened" => Happening::PrOpened { pr: pr() },
                // A merge closes it too, and may be newer than the list.
                "closed" if pull.state() != PrState::Merged && events.iter().all(|it| it.event != "merged") => {
                    Happening::PrClosed { pr: pr() }
                }
                "merged" => Happening::PrMerged { pr: pr() },
                _ => return None,
            };
            let id =
                if event.event == "merged" { format!("merged:{}", pull.id) } else { format!("event:{}", event.id) };
            Some(FeedEntry { id, at: event.created_at.0, by: Some(account(event.actor.as_ref())), what })
        }));
        if let Some(at) = pull.merged_at.filter(|_| events.iter().all(|event| event.event != "merged")) {
            let what = Happening::PrMerged { pr: pr() };
            entries.push(FeedEntry { id: format!("merged:{}", pull.id), at: at.0, by: None, what });
        }
        let Pull { head, base, updated_at, .. } = pull;
        let id = format!("changed:{}:{}:{}:{}", pull.id, updated_at.0.0, head.sha, base.branch);
        entries.push(FeedEntry { id, at: updated_at.0, by: None, what: Happening::PrChanged { pr: pr() } });
        Ok(entries)
    }

    async fn review_entries(&self, pr: &PrId, start: Timestamp) -> PortResult<Vec<FeedEntry>> {
        let mut reviews = self.reviews(pr.number).await?;
        reviews.retain(|review| review.submitted_at.is_some_and(|at| at.0 >= start));
        let inline = if reviews.is_empty() { Vec::new() } else { self.inline_comments(pr.number).await? };
        let entries = reviews.iter().filter_map(|review| {
            let own: Vec<_> = inline.iter().filter(|it| it.pull_request_review_id == Some(review.id)).collect();
            let (mut by, body) = self.client.authorship(review.user.as_ref(), review.body.as_deref());
            let mut comments = Vec::new();
            for inline in own {
                let (author, text) =
                    self.client.authorship(inline.comment.user.as_ref(), inline.comment.body.as_deref());
                // The review that a reply makes has no text of its own to be signed.
                by = if body.is_empty() { author } else { by };
                let body = once::unmarked(&text);
                comments.push(InlineComment { id: inline.id(), thread: inline.thread(), place: inline.place(), body });
            }
            let (state, body) = (review.verdict(), once::unmarked(&body));
            if state == ReviewState::Commented && body.is_empty() && comments.is_empty() {
                return None;
            }
            let what = Happening::PrReviewSubmitted {
                pr: pr.clone(),
                review: review.id.to_string().into(),
                state,
                body,
                comments,
            };
            Some(FeedEntry { id: format!("review:{}", review.id), at: review.submitted_at?.0, by: Some(by), what })
        });
        Ok(entries.collect())
    }
}
