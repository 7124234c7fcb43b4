//! A clone that git can no longer work with.

use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;

use crate::world::World;

const TEAR_THE_SETTINGS: &str = r#"printf '[branch "a' >> .git/config"#;
const NEWS: &str = "The clone was damaged and is new. It has the old one's branches and saved work";

fn commit(name: &str) -> String {
    format!("echo {name} > {name}.txt && git add . && git commit -qm {name}")
}

#[tokio::test]
async fn a_round_hears_of_a_damaged_clone_once_though_the_new_one_failed_at_first() {
    let mut world = World::new();
    world.checkouts.follow(&world.origin()).await.unwrap();
    world.in_clone(TEAR_THE_SETTINGS);
    let mut lost = world.origin();
    lost.repository.clone_url.push_str("-gone");
    world.checkouts.worktree(&lost, ItemId(1), None).await.unwrap_err();
    world.restart();

    assert!(world.worktree(1, None).await.caveat.unwrap().starts_with(NEWS));
    assert_eq!(world.worktree(1, None).await.caveat, None);
    assert_eq!(world.worktree(2, None).await.caveat, None);
}

#[tokio::test]
async fn the_unpushed_work_of_every_item_comes_back_from_a_damaged_clone() {
    for (format, damage) in [("sha1", TEAR_THE_SETTINGS), ("sha256", TEAR_THE_SETTINGS), ("sha1", "rm .git/HEAD")] {
        let world = World::made_with(&format!("--object-format={format}"));
        for item in 1..=3 {
            world.worktree(item, None).await;
        }
        world.round(1, &format!("git switch -qc mine && {} && git pack-refs --all && {}", commit("a"), commit("b")));
        world.round(1, "echo more >> b.txt");
        world.round(2, &commit("detached"));
        world.round(3, "echo kept > kept.txt");
        let saved = world.remove(3).await;
        world.in_clone(damage);
        world.worktree(4, None).await;

        let first = world.worktree(1, None).await;
        assert!(first.caveat.unwrap().starts_with(&format!("{NEWS}. A human finds")), "{format}: {damage}");
        assert_eq!(first.branch, Some("mine".into()));
        assert_eq!(world.round(1, "git log --format=%s; git status --porcelain"), "b\na\nOne\n M b.txt");
        let detached = world.remove(2).await;
        assert_eq!(world.in_clone(&format!("git log --format=%s {}", detached[0])), "detached\nOne");
        assert_eq!(world.in_clone(&format!("git fsck --no-dangling && git show {}:kept.txt", saved[0])), "kept");
    }
}

#[tokio::test]
async fn a_branch_that_cannot_be_read_is_named_and_its_files_stay() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, &format!("git switch -qc mine && {} && git branch sound HEAD~", commit("a")));
    let blob = world.round(1, "git rev-parse HEAD:a.txt");
    world.in_clone(&format!("rm .git/objects/{}/{} && {TEAR_THE_SETTINGS}", &blob[..2], &blob[2..]));
    world.worktree(2, None).await;

    let caveat = world.worktree(1, None).await.caveat.unwrap();
    assert!(caveat.contains("could not be read: refs/heads/mine. "), "{caveat}");
    assert_eq!(world.round(1, "cat a.txt; git branch --list mine sound; git fsck --no-dangling"), "a\n  sound");
}
