use outstaff_core::ids::ItemId;
use outstaff_core::pull_request::PullRequest;
use outstaff_ports::Checkouts;

use crate::world::World;

/// A pull request from a fork, with one more commit than before.
fn pushed_from_a_fork(world: &World, subject: &str) -> Option<PullRequest> {
    world.human(&format!(
        "git switch -q --detach; git commit -q --allow-empty -m {subject}; git push -q origin HEAD:refs/pull/4/head"
    ));
    let pr = serde_json::json!({
        "id": "shop#4", "title": "Fix", "author": "bo", "state": "open", "draft": false, "headRef": "stable",
        "headCommit": world.tip("refs/pull/4/head").commit, "baseRef": "stable", "baseIsDefault": true,
        "mergeability": "clean", "updatedAt": 0,
    });
    Some(serde_json::from_value(pr).unwrap())
}

#[tokio::test]
async fn a_throwaway_checkout_follows_its_pull_request_and_never_touches_the_clone() {
    for options in ["", "--object-format=sha256"] {
        let world = World::made_with(options);
        let dir = world.home.throwaway(&"shop".into(), ItemId(1), Some(4));
        let make = async |pr| world.checkouts.throwaway(&world.origin(), ItemId(1), pr).await.unwrap();
        let first = pushed_from_a_fork(&world, "Fix");
        assert!(make(first.clone()).await);
        assert_eq!(world.sh(&dir, "git status -s; git log --format=%s origin/stable..; echo built > out"), "Fix");
        assert!(!make(first).await && dir.join("out").exists());

        assert!(make(pushed_from_a_fork(&world, "Again")).await);
        assert_eq!(world.sh(&dir, "git status -s; git log -1 --format=%s"), "Again");
        let refusal =
            world.try_sh(&dir, "git switch -qc mine; git commit -q --allow-empty -m Mine; git push").unwrap_err();
        assert!(refusal.starts_with("You may only read"), "{refusal}");
        assert_eq!(world.in_clone("git for-each-ref refs/heads refs/outstaff; git worktree list | wc -l"), "1");
        assert_eq!(world.checkouts.items().await.unwrap(), []);
    }
}

#[tokio::test]
async fn a_clone_says_whether_it_is_at_the_latest() {
    let world = World::new();
    let state = async || {
        world.checkouts.follow(&world.origin()).await.unwrap();
        let state = world.checkouts.clone_state(&"shop".into()).await.unwrap();
        (state.commit, state.latest)
    };
    let first = world.tip("stable").commit;
    assert_eq!(state().await, (first.clone(), true));
    world.in_clone("echo mine > b.txt");
    world.human("echo theirs > b.txt; git add .; git commit -qm Two; git push -q origin stable");
    assert_eq!(state().await, (first, false));
}
