use outstaff_ports::Worktree;

use crate::world::World;

const HUMAN_PUSHES: &str =
    "git fetch -q && git switch -q work && echo ada > ada.txt && git add . && git commit -qm Ada && git push -q";
const STATE: &str = "git log -1 --format=%s; git status --porcelain --branch";

/// A world in which item 1 has pushed the branch `work`, and is still on it.
async fn pushed() -> World {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, "git switch -qc work && echo sam > b.txt && git add . && git commit -qm Sam && git push -q");
    world
}

#[tokio::test]
async fn a_round_on_a_pull_request_starts_on_its_branch_with_what_the_human_pushed() {
    let world = pushed().await;
    world.remove(1).await;
    world.human(HUMAN_PUSHES);
    assert_eq!(
        world.worktree(2, Some("work")).await,
        Worktree { reused: false, branch: Some("work".into()), caveat: None }
    );
    assert_eq!(world.round(2, STATE), "Ada\n## work...origin/work");
}

#[tokio::test]
async fn a_branch_passes_between_items_and_each_keeps_its_files() {
    let world = pushed().await;
    world.round(1, "echo unfinished > b.txt");
    world.human(HUMAN_PUSHES);
    world.worktree(2, Some("work")).await;
    assert_eq!(world.round(2, STATE), "Ada\n## work...origin/work");
    assert_eq!(world.round(1, STATE), "Sam\n## HEAD (no branch)\n M b.txt");

    assert_eq!(world.worktree(1, Some("work")).await.caveat, None);
    assert_eq!(world.round(1, STATE), "Ada\n## work...origin/work\n M b.txt");
}

#[tokio::test]
async fn a_clone_that_never_had_the_branch_gets_it() {
    let world = pushed().await;
    std::fs::remove_dir_all(world.home.root()).unwrap();
    world.worktree(2, Some("work")).await;
    assert_eq!(world.round(2, STATE), "Sam\n## work...origin/work");
}

#[tokio::test]
async fn commits_that_were_not_pushed_stay_on_the_branch() {
    let world = pushed().await;
    world.round(1, "git commit -q --allow-empty -m Unpushed");
    world.remove(1).await;
    world.worktree(2, Some("work")).await;
    assert_eq!(world.round(2, STATE), "Unpushed\n## work...origin/work [ahead 1]");
}

#[tokio::test]
async fn a_branch_that_went_both_ways_loses_neither() {
    let world = pushed().await;
    world.round(1, "git commit -q --allow-empty -m Unpushed");
    world.human(HUMAN_PUSHES);
    assert!(world.worktree(1, Some("work")).await.caveat.unwrap().contains("each has commits"));
    assert_eq!(world.round(1, STATE), "Unpushed\n## work...origin/work [ahead 1, behind 1]");

    world.remove(1).await;
    assert!(world.worktree(2, Some("work")).await.caveat.unwrap().contains("refs/outstaff/saved/w2/"));
    assert_eq!(world.round(2, STATE), "Ada\n## work...origin/work");
    assert_eq!(world.in_clone("git for-each-ref --format='%(subject)' refs/outstaff"), "Unpushed");
}

#[tokio::test]
async fn uncommitted_work_is_not_overwritten_to_catch_up() {
    let world = pushed().await;
    world.round(1, "echo mine > ada.txt");
    world.human(HUMAN_PUSHES);
    assert!(world.worktree(1, Some("work")).await.caveat.unwrap().contains("uncommitted changes"));
    assert_eq!(
        world.round(1, &format!("cat ada.txt; {STATE}")),
        "mine\nSam\n## work...origin/work [behind 1]\n?? ada.txt"
    );
}

#[tokio::test]
async fn only_a_branch_that_is_all_merged_is_deleted() {
    let world = pushed().await;
    world.round(1, "git switch -qc unmerged && git commit -q --allow-empty -m More");
    world.remove(1).await;
    world.human("git pull -q origin work && git push -q origin stable");
    world.worktree(2, None).await;
    world.round(2, "git switch -qc in-use");
    world.worktree(3, None).await;
    world.remove(3).await;
    assert_eq!(world.in_clone("git for-each-ref --format='%(refname:short)' refs/heads"), "in-use\nunmerged");
    assert_eq!(world.in_clone("grep -c '^.branch' .git/config || true"), "0");
}
