use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;

use crate::world::World;

const SECOND: &str = "echo two > src/a.txt && git commit -qam Two && git push -q origin stable";

#[tokio::test]
async fn a_clone_follows_the_default_branch_whatever_it_is_called() {
    let world = World::new();
    world.checkouts.follow(&world.origin()).await.unwrap();
    world.human(SECOND);
    world.checkouts.follow(&world.origin()).await.unwrap();
    let seen = world.in_clone(
        "cat src/a.txt; git status --porcelain; git branch --show-current; git rev-parse --abbrev-ref origin/HEAD",
    );
    assert_eq!(seen, "two\norigin/stable");
}

#[tokio::test]
async fn a_clone_that_is_up_to_date_does_not_fetch_and_takes_the_new_address() {
    let world = World::new();
    let mut origin = world.origin();
    world.checkouts.follow(&origin).await.unwrap();
    origin.repository.clone_url = world.root.join("nowhere.git").to_str().unwrap().to_owned();
    world.checkouts.worktree(&origin, ItemId(1), None).await.unwrap();
    assert_eq!(world.round(1, "git remote get-url origin"), origin.repository.clone_url);
}

#[tokio::test]
async fn a_clone_that_was_changed_by_hand_stays_where_it_is() {
    let world = World::new();
    world.checkouts.follow(&world.origin()).await.unwrap();
    world.in_clone("echo mine > src/a.txt");
    world.human(SECOND);
    world.worktree(1, None).await;
    assert_eq!(world.in_clone("cat src/a.txt"), "mine");
    world.assert_fresh(1);
}

#[tokio::test]
async fn a_failed_first_fetch_says_why_and_the_next_one_finishes_the_clone() {
    let mut world = World::new();
    let mut lost = world.origin();
    lost.repository.clone_url.push_str("-gone");
    let error = world.checkouts.follow(&lost).await.unwrap_err().to_string();
    assert!(error.starts_with("Could not update the clone of shop: `git fetch` failed"), "{error}");

    world.in_clone("touch .git/config.lock .git/index.lock; mkdir -p .git/refs/remotes/origin; touch .git/refs/remotes/origin/stable.lock");
    world.restart();
    world.checkouts.follow(&world.origin()).await.unwrap();
    assert_eq!(world.in_clone("cat src/a.txt; git status --porcelain"), "one");
}

#[tokio::test]
async fn an_empty_repository_is_cloned_but_has_no_worktree() {
    let world = World::new();
    let mut origin = world.origin();
    origin.repository.head = None;
    world.checkouts.prepare(&origin).await.unwrap();
    let error = world.checkouts.worktree(&origin, ItemId(1), None).await.unwrap_err();
    assert!(error.to_string().contains("no commits yet"), "{error}");
}

#[tokio::test]
async fn a_repository_with_sha256_ids_works() {
    let world = World::made_with("--object-format=sha256");
    world.worktree(1, None).await;
    world.assert_fresh(1);
    world.round(1, "echo work > b.txt");
    assert_eq!(world.remove(1).await.len(), 1);
}
