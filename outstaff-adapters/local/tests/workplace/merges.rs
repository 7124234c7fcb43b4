//! Who may merge, what a merge makes, and merges that meet.

use futures_util::future::join_all;
use outstaff_core::event::Happening;
use outstaff_core::ids::PrId;
use outstaff_core::pull_request::{MergeMethod, NewReview, Place, PrEdit, PrState, ReviewState};
use outstaff_ports::contract::workplace::{Seat, forbidden};
use serde_json::{Value, json};

use crate::site::{Site, fails_with, team};

async fn site_with(merge: Value) -> Site {
    let mut team = team();
    team["policies"] = json!({ "merge": merge });
    Site::with(team).await
}

async fn review(site: &Site, seat: Seat, id: &PrId, state: ReviewState) {
    let review = NewReview { state, body: String::new(), comments: Vec::new() };
    site.vcs(seat).await.review(id, &review, None).await.unwrap();
}

async fn why_sam_may_not_merge(site: &Site, id: &PrId) -> String {
    forbidden(site.vcs(Seat::Developer).await.merge(id, MergeMethod::Merge, None).await)
}

#[tokio::test]
async fn an_agent_merges_only_where_the_policy_says_so() {
    for merge in [json!({}), json!({ "on_approval": true, "repos": ["books"] })] {
        let site = site_with(merge).await;
        let id = site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a")]).await.id;
        review(&site, Seat::Human, &id, ReviewState::Approved).await;
        assert!(why_sam_may_not_merge(&site, &id).await.contains("on_approval"));
    }
}

#[tokio::test]
async fn an_agent_merges_on_an_allowed_approval_that_no_human_contests() {
    let (human, reviewer) = (Seat::Human, Seat::Reviewer);
    for (approver, allowed, other) in
        [("humans", human, reviewer), ("role:reviewer", reviewer, human), ("rae", reviewer, human)]
    {
        let site = site_with(json!({ "on_approval": true, "approvers": [approver] })).await;
        let id = site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a")]).await.id;
        review(&site, other, &id, ReviewState::Approved).await;
        assert!(why_sam_may_not_merge(&site, &id).await.contains("approvers"));
        review(&site, allowed, &id, ReviewState::Approved).await;
        review(&site, human, &id, ReviewState::ChangesRequested).await;
        assert!(why_sam_may_not_merge(&site, &id).await.contains("still requests changes"));
        review(&site, human, &id, ReviewState::Approved).await;
        forbidden(site.vcs(reviewer).await.merge(&id, MergeMethod::Merge, None).await);
        assert_eq!(
            site.vcs(Seat::Developer).await.merge(&id, MergeMethod::Merge, None).await.unwrap().state,
            PrState::Merged
        );
    }
}

#[tokio::test]
async fn an_approval_outlasts_a_plain_rebase_but_not_new_work_or_another_base() {
    let site = Site::new().await;
    let (sams, adas, sam) =
        (site.checkout(Seat::Developer).await, site.checkout(Seat::Human).await, site.vcs(Seat::Developer).await);
    let id = site.propose(&sams, "one", &[("a.py", "if x:\n    y\nz\n")]).await.id;
    review(&site, Seat::Human, &id, ReviewState::Approved).await;
    adas.commit(&[("b.txt", "b")]).await;
    adas.run(&["push", "origin", "main", "main:next"]).await;
    sams.run(&["pull", "--rebase", "origin", "main"]).await;
    sams.run(&["push", "--force", "origin", "one"]).await;
    assert_eq!(sam.pull_request(&id).await.unwrap().approved_by, ["ada".into()]);

    sams.commit(&[("a.py", "if x:\n    y\n    z\n")]).await;
    sams.run(&["push", "origin", "one"]).await;
    assert_eq!(sam.pull_request(&id).await.unwrap().approved_by, []);
    review(&site, Seat::Human, &id, ReviewState::Approved).await;
    assert_eq!(sam.edit(&id, &[PrEdit::Retarget("next".into())]).await.unwrap().approved_by, []);
}

#[tokio::test]
async fn each_method_leaves_its_own_history() {
    for (method, expected) in [
        (MergeMethod::Merge, "Ada|Ada|Merge pull request #1 from one"),
        (MergeMethod::Squash, "Sam|Ada|Work on one (#1)"),
        (MergeMethod::Rebase, "Tester|Ada|Write b.txt\nTester|Ada|Write a.txt"),
    ] {
        let site = Site::new().await;
        let pr = site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a"), ("b.txt", "b")]).await;
        let adas = site.checkout(Seat::Human).await;
        adas.commit(&[("c.txt", "c")]).await;
        adas.run(&["push"]).await;
        site.vcs(Seat::Human).await.merge(&pr.id, method, None).await.unwrap();
        adas.run(&["fetch"]).await;
        assert_eq!(adas.run(&["log", "--first-parent", "--format=%an|%cn|%s", "..origin/main"]).await, expected);
        assert_eq!(adas.run(&["ls-tree", "--name-only", "origin/main"]).await, "README.md\na.txt\nb.txt\nc.txt");
        site.ground.bare().run(&["fsck", "--strict"]).await;
    }
}

#[tokio::test]
async fn a_merge_is_told_first_and_then_the_pull_requests_that_it_moved() {
    let site = Site::new().await;
    let (git, sam) = (site.checkout(Seat::Developer).await, site.vcs(Seat::Developer).await);
    let mut ids = Vec::new();
    for (branch, base) in [("lower", "main"), ("middle", "lower"), ("upper", "middle")] {
        let id = site.propose(&git, branch, &[(branch, "work")]).await.id;
        ids.push(sam.edit(&id, &[PrEdit::Retarget(base.into())]).await.unwrap().id);
    }
    let since = site.forge_cursor().await;
    site.vcs(Seat::Human).await.merge(&ids[1], MergeMethod::Squash, None).await.unwrap();
    let [lower, middle, upper] = ids.try_into().unwrap();
    assert_eq!(sam.pull_request(&upper).await.unwrap().base_ref, "lower".into());
    assert_eq!(
        site.forge_news(&since).await,
        [
            Happening::PrMerged { pr: middle },
            Happening::PrChanged { pr: lower },
            Happening::PrChanged { pr: upper.clone() }
        ]
    );
    git.run(&["push", "origin", ":lower"]).await;
    assert!(sam.pull_request(&upper).await.unwrap().base_is_default);
}

#[tokio::test]
async fn a_branch_that_is_reset_to_its_base_does_not_count_as_merged() {
    let site = Site::new().await;
    let (sams, adas, ada) =
        (site.checkout(Seat::Developer).await, site.checkout(Seat::Human).await, site.vcs(Seat::Human).await);
    let id = site.propose(&sams, "one", &[("a.txt", "a")]).await.id;
    sams.run(&["push", "origin", "+main:one"]).await;
    adas.commit(&[("b.txt", "b")]).await;
    adas.run(&["push"]).await;
    assert_eq!(ada.pull_request(&id).await.unwrap().state, PrState::Open);
    fails_with(ada.merge(&id, MergeMethod::Merge, None).await, "already has all");
}

#[tokio::test(flavor = "multi_thread")]
async fn merges_and_a_push_at_the_same_time_lose_nothing() {
    let site = Site::new().await;
    let (sams, adas, ada) =
        (site.checkout(Seat::Developer).await, site.checkout(Seat::Human).await, site.vcs(Seat::Human).await);
    let mut ids = Vec::new();
    for branch in ["a", "b", "c", "d", "e", "f"] {
        sams.run(&["switch", "main"]).await;
        ids.push(site.propose(&sams, branch, &[(branch, "work")]).await.id);
    }
    adas.commit(&[("g", "work")]).await;
    let since = site.forge_cursor().await;
    let twice_each = ids.iter().chain(&ids).zip(MergeMethod::ALL.iter().cycle());
    let merges = join_all(twice_each.map(|(id, &method)| ada.merge(id, method, None)));
    let push = async {
        while adas.attempt(&["push"]).await.is_err() {
            adas.run(&["pull", "--rebase"]).await;
        }
    };
    assert!(tokio::join!(merges, push).0.into_iter().all(|merged| merged.unwrap().state == PrState::Merged));
    assert_eq!(site.ground.bare().run(&["ls-tree", "--name-only", "main"]).await, "README.md\na\nb\nc\nd\ne\nf\ng");
    let news = site.forge_news(&since).await;
    assert_eq!(news.iter().filter(|what| matches!(what, Happening::PrMerged { .. })).count(), ids.len());
}

#[tokio::test]
async fn a_review_with_a_comment_on_no_file_is_refused_whole() {
    let site = Site::new().await;
    let (id, ada) = (
        site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a")]).await.id,
        site.vcs(Seat::Human).await,
    );
    for path in ["missing.txt", "", "/a.txt", "../a.txt", "a\0.txt"] {
        let comments = ["a.txt", path].map(|path| (Place { path: path.into(), line: None }, "Hm.".into())).into();
        fails_with(
            ada.review(&id, &NewReview { state: ReviewState::Approved, body: String::new(), comments }, None).await,
            "no such place",
        );
    }
    assert_eq!((ada.threads(&id).await.unwrap(), ada.pull_request(&id).await.unwrap().approved_by), (vec![], vec![]));
}
