//! Reading reviews. The server has no threads: comments on one line are taken as one.

use outstaff_core::ids::{Login, PrId, ThreadId};
use outstaff_core::pull_request::{InlineComment, Place, Review, ReviewState, ReviewThread};
use outstaff_http::once;
use outstaff_issues::read_all;
use outstaff_ports::{PortError, PortResult};

use super::GiteaVcs;
use crate::wire::{self, LineComment, Verdict};

/// `None` for a review that is only begun, or only asked for.
pub(super) fn submitted(review: &wire::Review) -> Option<Review> {
    let state = match review.state {
        Verdict::Approved => ReviewState::Approved,
        Verdict::RequestChanges => ReviewState::ChangesRequested,
        Verdict::Comment => ReviewState::Commented,
        Verdict::Pending | Verdict::Other => return None,
    };
    let (id, author) = (review.id.to_string().into(), review.user.login.clone());
    Some(Review { id, author, state, body: once::unmarked(&review.body), at: review.submitted_at })
}

/// The comments on one line, oldest first. There is at least one.
pub(super) struct Thread(pub(super) Vec<LineComment>);

impl Thread {
    fn id(&self) -> ThreadId {
        self.0[0].comment.id.to_string().into()
    }

    fn place(&self) -> Place {
        Place { path: self.0[0].path.clone(), line: u32::try_from(self.0[0].position).ok().filter(|&line| line > 0) }
    }

    /// It opens again when whoever started it comes back to the line in a later review.
    pub(super) fn is_resolved(&self) -> bool {
        self.0.iter().rposition(|it| it.resolver.is_some()).is_some_and(|at| {
            let (starter, review) = (&self.0[0].comment.user.login, self.0[at].pull_request_review_id);
            self.0[at..].iter().all(|it| it.pull_request_review_id == review || it.comment.user.login != *starter)
        })
    }

    pub(super) fn shown(&self) -> ReviewThread {
        let comments = self.0.iter().map(|it| it.comment.shown()).collect();
        let url = self.0[0].html_url.clone();
        ReviewThread { id: self.id(), place: self.place(), url, resolved: self.is_resolved(), comments }
    }

    pub(super) fn inline(&self, line: &LineComment) -> InlineComment {
        let shown = line.comment.shown();
        InlineComment { id: shown.id, thread: self.id(), place: self.place(), body: shown.body }
    }
}

/// A pull request's reviews and threads, oldest first.
pub(super) struct Discussion {
    pub(super) reviews: Vec<wire::Review>,
    pub(super) threads: Vec<Thread>,
}

impl Discussion {
    /// An approval of other changes than the present ones does not count.
    pub(super) fn whose_verdict_is(&self, state: ReviewState) -> Vec<Login> {
        let mut latest: Vec<&wire::Review> = Vec::new();
        for review in self.reviews.iter().filter(|it| matches!(it.state, Verdict::Approved | Verdict::RequestChanges)) {
            latest.retain(|earlier| earlier.user.login != review.user.login);
            latest.push(review);
        }
        let standing = latest.into_iter().filter(|it| !(it.dismissed || (it.stale && it.state == Verdict::Approved)));
        standing.filter_map(submitted).filter(|it| it.state == state).map(|it| it.author).collect()
    }

    /// Any of a thread's comments names it, so that an id still holds after the first is deleted.
    pub(super) fn thread(&self, pr: &PrId, id: &ThreadId) -> PortResult<&Thread> {
        let has_it = |thread: &&Thread| thread.0.iter().any(|it| it.comment.id.to_string() == id.as_str());
        let missing = || PortError::NotFound(format!("{pr} has no thread {id}. `ost pr threads` lists them."));
        self.threads.iter().find(has_it).ok_or_else(missing)
    }
}

impl GiteaVcs {
    pub(super) async fn reviews(&self, id: &PrId) -> PortResult<Vec<wire::Review>> {
        self.api.all(self.api.get(&id.repo, &["pulls", &id.number.to_string(), "reviews"])?).await
    }

    /// Nothing, if the review was deleted meanwhile.
    pub(super) async fn line_comments(&self, id: &PrId, review: u64) -> PortResult<Vec<LineComment>> {
        let path = ["pulls", &id.number.to_string(), "reviews", &review.to_string(), "comments"];
        Ok(self.api.get(&id.repo, &path)?.fetch_if_there::<Option<_>>().await?.flatten().unwrap_or_default())
    }

    pub(super) async fn discussion(&self, id: &PrId) -> PortResult<Discussion> {
        let reviews = self.reviews(id).await?;
        let with_comments = reviews.iter().filter(|it| it.comments_count > 0 && submitted(it).is_some());
        let mut comments = read_all(with_comments.map(|it| self.line_comments(id, it.id)).collect()).await?.concat();
        comments.sort_by_key(|it| it.comment.id);
        let mut threads: Vec<Thread> = Vec::new();
        for comment in comments {
            let line = |it: &LineComment| (it.path.clone(), it.position, it.original_position);
            match threads.iter_mut().find(|thread| line(&thread.0[0]) == line(&comment)) {
                Some(thread) => thread.0.push(comment),
                None => threads.push(Thread(vec![comment])),
            }
        }
        Ok(Discussion { reviews, threads })
    }
}
