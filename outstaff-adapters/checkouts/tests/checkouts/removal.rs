use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;

use crate::world::World;

async fn after(round: &str) -> World {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, round);
    world
}

#[tokio::test]
async fn work_that_is_on_a_branch_needs_no_saving() {
    let world = after(
        "echo work > b.txt && git add . && git commit -qm Work && git switch -qc work && git commit -q --amend -m Better
         mkdir build && echo output > build/out",
    )
    .await;
    assert_eq!(world.remove(1).await, [""; 0]);
    assert_eq!(world.in_clone("git show work:b.txt; git worktree list | wc -l"), "work\n1");
    assert_eq!(world.checkouts.items().await.unwrap(), []);
    assert_eq!(world.remove(1).await, [""; 0]);
}

#[tokio::test]
async fn detached_staged_and_uncommitted_work_is_saved() {
    let world = after(
        "echo committed > b.txt && git add . && git commit -qm Detached
         echo staged > b.txt && git add . && echo edited > b.txt
         mkdir -p new/deep build && echo untracked > 'new/deep/Ошибка входа' && echo ignored > build/out && rm src/a.txt",
    )
    .await;
    let [saved] = &world.remove(1).await[..] else { panic!("one ref holds it all") };
    world.in_clone("git gc -q --prune=now");
    let versions = world.in_clone(&format!("git show {saved}~2:b.txt {saved}~1:b.txt {saved}:b.txt"));
    assert_eq!(versions, "committed\nstaged\nedited");
    let files = world.in_clone(&format!("git -c core.quotePath=off ls-tree -r --name-only {saved}"));
    assert_eq!(files, ".gitignore\nb.txt\nnew/deep/Ошибка входа");
}

#[tokio::test]
async fn a_detached_commit_that_the_round_walked_away_from_is_saved() {
    let world = after("git commit -q --allow-empty -m Forgotten && git switch -qc work origin/stable").await;
    let saved = world.remove(1).await;
    assert_eq!(world.in_clone(&format!("git show -s --format=%s {}", saved.join(" "))), "Forgotten");
}

#[tokio::test]
async fn a_detached_commit_outlives_its_files() {
    let world = after("git commit -q --allow-empty -m Orphaned").await;
    std::fs::remove_dir_all(world.dir(1)).unwrap();
    assert_eq!(world.checkouts.items().await.unwrap(), [ItemId(1)]);
    let saved = world.remove(1).await;
    assert_eq!(world.in_clone(&format!("git show -s --format=%s {}", saved.join(" "))), "Orphaned");
}

#[tokio::test]
async fn a_worktree_whose_work_cannot_be_saved_stays_as_it_is() {
    let nested = "mkdir -p vendor/lib && cd vendor/lib && git init -q && echo work > c.txt && git add .
        git -c user.name=S -c user.email=s@example.com commit -qm Nested && cd ../..";
    for round in [nested.to_owned(), format!("{nested} && git add . && git commit -qm Embedded")] {
        let world = after(&round).await;
        let before = world.round(1, "git status --porcelain");
        let error = world.checkouts.remove(ItemId(1)).await.unwrap_err().to_string();
        assert!(error.contains("holds a repository of its own"), "{error}");
        assert_eq!(world.round(1, "git status --porcelain"), before);
        assert_eq!(world.round(1, "cat vendor/lib/c.txt"), "work");
    }
}
