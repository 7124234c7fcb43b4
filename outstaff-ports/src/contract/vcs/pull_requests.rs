use outstaff_core::event::Happening;
use outstaff_core::ids::PrId;
use outstaff_core::pull_request::{MergeMethod, NewPullRequest, PrEdit, PrState};
use outstaff_core::repository::Access;

use super::{CodeHost, Stage, from};
use crate::contract::workplace::{AWKWARD, Follower, Seat, forbidden, not_found, refused};

pub async fn branches_and_ancestry_follow_pushes(host: &impl CodeHost) {
    let (Stage { repo, start, office, .. }, branch) = (Stage::new(host).await, "feat/one".into());
    assert_eq!(office.branch_head(&repo, &branch).await.unwrap(), None);
    let pushed = host.push(Seat::Developer, &branch, &start, &[("a.txt", "a\n")]).await;
    assert_eq!(office.branch_head(&repo, &branch).await.unwrap(), Some(pushed.clone()));
    for (descendant, commit, expected) in [(&pushed, &start, true), (&pushed, &pushed, true), (&start, &pushed, false)]
    {
        assert_eq!(office.contains(&repo, descendant, commit).await.unwrap(), expected);
    }
    not_found(office.repository(&"no-such-repository".into()).await);
}

pub async fn access_is_no_more_than_the_grant(host: &impl CodeHost) {
    let Stage { repo, office, .. } = Stage::new(host).await;
    for seat in [Seat::Office, Seat::Reviewer] {
        let port = host.port(seat).await;
        port.git_credentials(&repo, Access::Read).await.unwrap();
        forbidden(port.git_credentials(&repo, Access::Write).await);
    }
    assert_eq!(office.permission(&repo, &host.login(Seat::Human)).await.unwrap(), Some(Access::Write));
    assert_eq!(office.permission(&repo, &"nobody-we-know".into()).await.unwrap(), None);
}

pub async fn a_pull_request_is_opened_once_and_shows_its_changes(host: &impl CodeHost) {
    let Stage { repo, main, start, office, developer, .. } = Stage::new(host).await;
    let mut feed = Follower::new(async |cursor| office.feed(cursor).await).await;
    let head = host.push(Seat::Developer, &"one".into(), &start, &[("dir/é b.txt", "hello\n")]).await;
    host.push(Seat::Human, &main, &start, &[("elsewhere.txt", "not part of it\n")]).await;
    let new = NewPullRequest { title: AWKWARD.into(), body: "Why.".into(), ..from("one") };
    let id = developer.open(&repo, &new).await.unwrap().id;
    assert_eq!(developer.open(&repo, &from("one")).await.unwrap().id, id);

    let pr = office.pull_request(&id).await.unwrap();
    assert_eq!((pr.title, pr.body, pr.head_ref, pr.head_commit), (new.title, new.body, new.head, head));
    assert_eq!((pr.state, pr.draft, pr.base_ref, pr.base_is_default), (PrState::Open, false, main, true));
    assert_eq!(pr.author, host.login(Seat::Developer));
    assert_eq!(feed.next(&Happening::PrOpened { pr: id.clone() }).await.by.unwrap().login, pr.author);
    assert_eq!(office.changed_files(&id).await.unwrap(), ["dir/é b.txt"]);
    let diff = office.diff(&id).await.unwrap();
    assert!(diff.contains("\n+hello\n") && !diff.contains("elsewhere"), "{diff}");
    not_found(office.pull_request(&PrId { number: id.number + 1000, ..id }).await);
}

pub async fn a_branch_with_nothing_to_merge_gets_no_pull_request(host: &impl CodeHost) {
    let Stage { repo, main, start, developer, .. } = Stage::new(host).await;
    host.push(Seat::Developer, &"empty".into(), &start, &[]).await;
    for branch in ["empty", "never-pushed", main.as_str()] {
        refused(developer.open(&repo, &from(branch)).await);
    }
}

pub async fn a_push_changes_the_pull_request(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let pr = stage.propose("one", "a.txt", "a\n").await;
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    let head = host.push(Seat::Developer, &pr.head_ref, &pr.head_commit, &[("a.txt", "b\n")]).await;
    feed.next(&Happening::PrChanged { pr: pr.id.clone() }).await;
    assert!(stage.once_it_is(&pr.id, "the new head", |pr| pr.head_commit == head).await.updated_at >= pr.updated_at);
}

pub async fn a_draft_is_opened_again_when_it_is_ready(host: &impl CodeHost) {
    let Stage { repo, start, office, developer, human, .. } = Stage::new(host).await;
    host.push(Seat::Developer, &"one".into(), &start, &[("a.txt", "a\n")]).await;
    let draft = developer.open(&repo, &NewPullRequest { draft: true, ..from("one") }).await.unwrap();
    assert!(draft.draft);
    refused(human.merge(&draft.id, MergeMethod::Merge, None).await);
    let mut feed = Follower::new(async |cursor| office.feed(cursor).await).await;
    let edits = [PrEdit::Retitle("Ready".into()), PrEdit::Describe("Now.".into()), PrEdit::MarkReady];
    let ready = developer.edit(&draft.id, &edits).await.unwrap();
    assert_eq!((ready.is_in_review(), &*ready.title, &*ready.body), (true, "Ready", "Now."));
    feed.next(&Happening::PrOpened { pr: ready.id }).await;
}

pub async fn a_closed_pull_request_leaves_the_open_list(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let mut ids = Vec::new();
    for branch in ["one", "two", "three"] {
        ids.push(stage.propose(branch, "a.txt", branch).await.id);
    }
    let mut feed = Follower::new(async |cursor| stage.office.feed(cursor).await).await;
    stage.human.edit(&ids[1], &[PrEdit::Close]).await.unwrap();
    feed.next(&Happening::PrClosed { pr: ids[1].clone() }).await;
    let listed = async |state, limit| {
        let found = stage.office.pull_requests(&stage.repo, state, limit).await.unwrap();
        found.into_iter().map(|pr| pr.head_ref.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(listed(PrState::Open, None).await, ["three", "one"]);
    assert_eq!(listed(PrState::Open, Some(1)).await, ["three"]);
    assert_eq!(listed(PrState::Closed, None).await, ["two"]);
    refused(stage.human.merge(&ids[1], MergeMethod::Merge, None).await);
}

pub async fn the_office_only_reads_pull_requests(host: &impl CodeHost) {
    let stage = Stage::new(host).await;
    let (id, office) = (stage.propose("one", "a.txt", "a\n").await.id, &stage.office);
    forbidden(office.open(&stage.repo, &from("one")).await);
    forbidden(office.edit(&id, &[PrEdit::Close]).await);
    forbidden(office.comment(&id, "No.", None).await);
    forbidden(office.merge(&id, MergeMethod::Merge, None).await);
}
