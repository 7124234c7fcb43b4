use outstaff_core::event::Happening;
use outstaff_core::pull_request::{InlineComment, NewReview, Place, ReviewState};

use super::{CodeHost, Stage};
use crate::PortError;
use crate::contract::workplace::{AWKWARD, Follower, Seat, once, refused};

fn verdict(state: ReviewState) -> NewReview {
    NewReview { state, body: "I looked.".into(), comments: Vec::new() }
}

pub async fn a_comment_is_made_and_acknowledged_once(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let pr = stage.propose("one", "a.txt", "a\n").await.id;
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    let comment = stage.human.comment(&pr, AWKWARD, once("a")).await.unwrap();
    assert_eq!(stage.human.comment(&pr, AWKWARD, once("a")).await.unwrap(), comment);
    feed.next(&Happening::PrComment { pr: pr.clone(), comment: comment.id.clone(), body: AWKWARD.into() }).await;
    for _ in 0..2 {
        stage.developer.acknowledge(&pr, &comment.id).await.unwrap();
    }
    assert_eq!(stage.office.seen_by(&pr, &comment.id).await.unwrap(), [host.login(Seat::Developer)]);
    assert_eq!(stage.office.conversation(&pr).await.unwrap().comments, [comment]);
}

pub async fn the_latest_verdict_of_each_reviewer_counts(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let (id, reviewer) = (stage.propose("one", "a.txt", "a\n").await.id, host.port(Seat::Reviewer).await);
    refused(stage.developer.review(&id, &verdict(ReviewState::Approved), None).await);
    let changes = verdict(ReviewState::ChangesRequested);
    let first = stage.human.review(&id, &changes, once("a")).await.unwrap();
    reviewer.review(&id, &changes, None).await.unwrap();
    for state in [ReviewState::Approved, ReviewState::Commented] {
        stage.human.review(&id, &verdict(state), None).await.unwrap();
    }
    assert_eq!(stage.human.review(&id, &changes, once("a")).await.unwrap(), first);
    let pr = stage.office.pull_request(&id).await.unwrap();
    assert_eq!([pr.approved_by, pr.changes_requested_by], [[host.login(Seat::Human)], [host.login(Seat::Reviewer)]]);
    let reviews = stage.office.conversation(&id).await.unwrap().reviews;
    assert_eq!((reviews.len(), &reviews[0]), (4, &first));
}

pub async fn inline_comments_start_threads<Host: CodeHost>(host: &Host) {
    let stage = Stage::new(host).await;
    let (pr, place) = (stage.propose("one", "a.txt", "a\nb\n").await.id, Place { path: "a.txt".into(), line: Some(2) });
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    let new = NewReview { comments: vec![(place.clone(), "Why b?".into())], ..verdict(ReviewState::ChangesRequested) };
    let review = stage.human.review(&pr, &new, None).await.unwrap().id;
    let thread = stage.office.threads(&pr).await.unwrap().remove(0);
    assert_eq!((&thread.place, thread.resolved), (&place, false));
    let read = stage.office.pull_request(&pr).await.unwrap();
    assert_eq!(read.unresolved_threads, 1);
    let page = thread.url.as_deref().map(|url| url.split('#').next().unwrap_or(url).trim_end_matches("/files"));
    assert_eq!(page, read.url.as_deref(), "a thread's link leads to its pull request's pages, if that has any");
    let inline =
        |id, body: &str| vec![InlineComment { id, thread: thread.id.clone(), place: place.clone(), body: body.into() }];
    let comments = inline(thread.comments[0].id.clone(), "Why b?");
    feed.next(&Happening::PrReviewSubmitted { pr: pr.clone(), review, state: new.state, body: new.body, comments })
        .await;
    stage.developer.acknowledge(&pr, &thread.comments[0].id).await.unwrap();

    let reply = stage.developer.reply(&pr, &thread.id, "It follows a.", once("a")).await.unwrap();
    assert_eq!(stage.developer.reply(&pr, &thread.id, "It follows a.", once("a")).await.unwrap(), reply);
    let told = inline(reply.id.clone(), &reply.body);
    feed.next_where(
        "the reply",
        |what| matches!(what, Happening::PrReviewSubmitted { comments, .. } if *comments == told),
    )
    .await;
    for _ in 0..2 {
        match stage.developer.resolve(&pr, &thread.id).await {
            Err(PortError::Unsupported(_)) if !Host::RESOLVES_THREADS => {}
            resolved => resolved.unwrap(),
        }
    }
    let settled = stage.office.threads(&pr).await.unwrap().remove(0);
    assert_eq!((settled.resolved, &settled.comments[1..]), (Host::RESOLVES_THREADS, &[reply][..]));
    assert_eq!(stage.office.pull_request(&pr).await.unwrap().unresolved_threads, u32::from(!settled.resolved));
}
