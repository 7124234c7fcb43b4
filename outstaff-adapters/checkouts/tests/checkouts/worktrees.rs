use std::os::unix::fs::MetadataExt;

use outstaff_core::ids::ItemId;
use outstaff_ports::{Checkouts, PortError, Worktree};

use crate::world::World;

#[tokio::test]
async fn new_work_starts_detached_at_the_latest_default_branch() {
    let world = World::new();
    world.checkouts.prepare(&world.origin()).await.unwrap();
    world.human("git rm -qr src && echo file > src && ln -s src link && git add . && git commit -qm Two && git push -q origin stable");
    assert_eq!(world.worktree(1, None).await, Worktree::default());
    world.assert_fresh(1);
    assert_eq!(
        world.in_clone("git worktree prune -nv; git worktree list --porcelain | grep -c '^worktree'; git fsck"),
        "2"
    );
    assert_eq!(world.checkouts.items().await.unwrap(), [ItemId(1)]);
}

#[tokio::test]
async fn the_tip_is_the_branch_that_the_round_made() {
    let world = World::new();
    let tip = async || world.checkouts.tip(&"shop".into(), ItemId(1)).await;
    assert!(matches!(tip().await, Err(PortError::NotFound(_))));
    world.worktree(1, None).await;
    assert_eq!(tip().await, Ok(None));
    world.round(1, "git switch -qc fix/вход && git commit -q --allow-empty -m Work && git push -q");
    assert_eq!(tip().await, Ok(Some(world.tip("fix/вход"))));
}

#[tokio::test]
async fn a_later_round_finds_the_unfinished_work_and_no_stale_lock() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, "git switch -qc work && echo half > b.txt
        for lock in index.lock HEAD.lock refs/heads/work.lock config.lock; do touch \"$(git rev-parse --git-path $lock)\"; done");
    assert_eq!(world.worktree(1, None).await, Worktree { reused: true, branch: Some("work".into()), caveat: None });
    assert_eq!(
        world.round(1, "git add . && git commit -qm Work && git push -qu origin HEAD && git show HEAD:b.txt"),
        "half"
    );
}

#[tokio::test]
async fn half_of_a_worktree_is_mended() {
    let world = World::new();
    world.worktree(1, None).await;
    std::fs::remove_dir_all(world.dir(1)).unwrap();
    assert!(!world.worktree(1, None).await.reused);
    world.assert_fresh(1);

    world.round(1, "echo work > b.txt && rm -r \"$(git rev-parse --git-dir)\"");
    assert!(world.worktree(1, None).await.reused);
    assert_eq!(world.round(1, "git status --porcelain"), "?? b.txt");
}

#[tokio::test]
async fn a_finished_worktree_becomes_the_next_one_with_no_trace_of_its_round() {
    let messes = [
        "true",
        "git switch -qc work && echo new > b.txt && git rm -q src/a.txt && git add . && git commit -qm Work",
        "mkdir -p build/deep empty/deeper src/empty && echo x > build/deep/out && echo y > src/stray",
        "chmod +x src/a.txt && echo staged > b.txt && git add b.txt && rm b.txt && git add -N . && rm .gitignore",
        "rm -r src && echo file > src",
        "git switch -qc x && echo x > src/a.txt && git commit -qam X && git switch -qc y HEAD^ && echo y > src/a.txt
         git commit -qam Y && ! git merge -q x",
    ];
    let world = World::new();
    world.worktree(0, None).await;
    let inode = world.dir(0).metadata().unwrap().ino();
    for (item, mess) in (0..).zip(messes) {
        world.round(item, mess);
        world.remove(item).await;
        world.worktree(item + 1, None).await;
        world.assert_fresh(item + 1);
        assert_eq!(world.dir(item + 1).metadata().unwrap().ino(), inode, "after `{mess}`");
    }
}

#[tokio::test]
async fn a_worktree_with_hidden_changes_is_not_used_again() {
    let world = World::new();
    for (item, flag) in [(1, "--assume-unchanged"), (2, "--skip-worktree")] {
        world.worktree(item, None).await;
        world.assert_fresh(item);
        world.round(item, &format!("git update-index {flag} src/a.txt && echo hidden > src/a.txt"));
        world.remove(item).await;
    }
    world.worktree(3, None).await;
    world.assert_fresh(3);
}

#[tokio::test]
async fn a_spare_that_an_earlier_process_left_is_not_trusted() {
    let mut world = World::new();
    for (item, damage) in
        [(1, "echo torn > files/src/a.txt; touch files/stray"), (2, "touch admin/index.lock; rm -r files/src")]
    {
        world.checkouts.prepare(&world.origin()).await.unwrap();
        world.sh(&world.home.private().join("clones/shop/spares/0"), damage);
        world.restart();
        world.worktree(item, None).await;
        world.assert_fresh(item);
    }
}

#[tokio::test]
async fn the_users_filters_run_on_a_checkout() {
    let world = World::new();
    world.human("echo '*.txt filter=shout' > src/.gitattributes && git add . && git commit -qm Filter && git push -q origin stable");
    world.sh(
        &world.root,
        "git config --global filter.shout.smudge 'tr a-z A-Z'; git config --global filter.shout.clean 'tr A-Z a-z'",
    );
    world.worktree(1, None).await;
    assert_eq!(world.round(1, "cat src/a.txt; git status --porcelain"), "ONE");
    assert_eq!(world.remove(1).await, [""; 0]);
    world.worktree(2, None).await;
    world.assert_fresh(2);
}
