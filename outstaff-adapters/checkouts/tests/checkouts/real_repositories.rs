//! What people have in their repositories, and what rounds leave in them.

use std::os::unix::fs::MetadataExt;

use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;

use crate::world::World;

const PUBLISH: &str = "git add . && git commit -qm More && git push -q origin stable";

impl World {
    /// What a script prints for each of these refs, given as `$ref`.
    fn for_each(&self, saved: &[String], script: &str) -> String {
        self.in_clone(&format!("git gc -q --prune=now; for ref in {}; do {script}; done | sort -u", saved.join(" ")))
    }
}

#[tokio::test]
async fn odd_names_modes_and_sizes_are_checked_out_saved_and_cleaned() {
    let world = World::new();
    world.human(&format!(
        "echo upper > README; echo lower > readme; mkdir 'Ошибка входа'; echo x > 'Ошибка входа/\"q\" *.txt'
         echo raw > \"$(printf 'latin\\351')\"; echo 'echo hi' > run; chmod +x run; ln -s src/a.txt link
         head -c 20000000 /dev/zero | tr '\\0' x > huge; {PUBLISH}"
    ));
    world.worktree(1, None).await;
    world.assert_fresh(1);
    world.round(
        1,
        "chmod -x run; ln -sfn /nowhere link; echo more >> huge; rm README; echo new > \"$(printf 'n\\351')\"",
    );
    let saved = world.remove(1).await;
    let changes = world.for_each(&saved, "git diff --raw origin/stable $ref | cut -d' ' -f2,5-");
    assert_eq!(changes, "000000 D\tREADME\n100644 A\t\"n\\351\"\n100644 M\thuge\n100644 M\trun\n120000 M\tlink");
    world.worktree(2, None).await;
    world.assert_fresh(2);
}

#[tokio::test]
async fn line_endings_follow_the_attributes_even_when_only_those_change() {
    let world = World::new();
    world.checkouts.prepare(&world.origin()).await.unwrap();
    for (item, rule, bytes) in [(1, "eol=crlf", "5"), (2, "eol=lf", "4"), (3, "eol=crlf", "5")] {
        world.human(&format!("echo '*.txt text {rule}' > .gitattributes; {PUBLISH}"));
        world.worktree(item, None).await;
        assert_eq!(world.round(item, "wc -c < src/a.txt | tr -d ' '"), bytes);
        world.assert_fresh(item);
        assert_eq!(world.remove(item).await, [""; 0]);
    }
}

#[tokio::test]
async fn a_renamed_default_branch_is_followed_and_guarded() {
    let world = World::new();
    let mut origin = world.origin();
    world.checkouts.prepare(&origin).await.unwrap();
    world.sh(&world.root.join("shop.git"), "git branch -m stable stable/next");
    world.human("git commit -q --allow-empty -m Two && git push -q origin HEAD:stable/next");
    origin.repository.default_branch = "stable/next".into();
    origin.repository.head = Some(world.tip("stable/next").commit);
    world.checkouts.worktree(&origin, ItemId(1), None).await.unwrap();
    world.assert_fresh(1);
    let refusal = world.try_sh(&world.dir(1), "git commit -q --allow-empty -m No; git push origin HEAD:stable/next");
    assert!(refusal.unwrap_err().starts_with("Agents never push to stable/next."));
}

#[tokio::test]
async fn a_branch_that_a_human_rewrote_is_taken_as_they_left_it() {
    for (rewrite, log) in [("commit -q --amend --allow-empty -m Better", "Better"), ("reset -q --hard HEAD^", "Good")] {
        let world = World::new();
        world.worktree(1, None).await;
        world.round(1, "git switch -qc work; git commit -q --allow-empty -m Good; echo b > b; git add .; git commit -qm Bad; git push -q");
        world.human(&format!("git fetch -q; git switch -q work; git {rewrite}; git push -qf"));
        assert!(world.worktree(1, Some("work")).await.caveat.unwrap().contains("refs/outstaff/saved/w1/"));
        assert_eq!(world.round(1, "git log -1 --format=%s; git status -sb"), format!("{log}\n## work...origin/work"));
        assert_eq!(world.for_each(&world.remove(1).await, "git log -1 --format=%s $ref"), "Bad");
    }
}

#[tokio::test]
async fn a_rebase_under_way_and_a_stash_lose_nothing() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(
        1,
        "echo stashed > src/a.txt; git stash -q
         git switch -qc base; echo theirs > src/a.txt; git commit -qam Theirs; git switch -q --detach HEAD^
         echo ours > src/a.txt; git commit -qam Ours; echo later > b.txt; git add .; git commit -qm 'Not yet replayed'
         echo uncommitted > b.txt; ! git rebase -q --autostash base; echo resolved > src/a.txt",
    );
    let saved = world.remove(1).await;
    let versions = world.for_each(&saved, "git grep -h '' $ref -- src/a.txt b.txt");
    assert_eq!(versions, "later\nours\nresolved\nuncommitted");
    assert_eq!(world.in_clone("git show stash:src/a.txt"), "stashed");
    world.worktree(2, None).await;
    world.assert_fresh(2);
}

#[tokio::test]
async fn changes_that_git_was_told_to_overlook_are_saved() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let world = World::new();
        world.worktree(1, None).await;
        world.round(1, &format!("git update-index {flag} src/a.txt && echo hidden > src/a.txt"));
        assert_eq!(world.for_each(&world.remove(1).await, "git show $ref:src/a.txt"), "hidden");
    }
}

#[tokio::test]
async fn nothing_that_git_does_not_see_passes_to_the_next_item() {
    let world = World::new();
    let messes = [
        "mkdir -p build/mod/deep; echo secret > build/mod/deep/key; chmod -R a-w build",
        "echo secret > src/.env; echo .env > src/.gitignore",
        "chmod a-w src",
        "chmod a-w src/a.txt",
        "mkfifo src/pipe",
        "ln src/a.txt ../../../kept",
        "git clone -q ../../../../shop.git build/lib; git clone -q ../../../../shop.git lib",
    ];
    world.worktree(0, None).await;
    for (item, mess) in (0..).zip(messes) {
        world.round(item, mess);
        world.remove(item).await;
        world.worktree(item + 1, None).await;
        world.assert_fresh(item + 1);
        assert_eq!(world.round(item + 1, "find . ! -perm -600"), "", "after `{mess}`");
        assert_eq!(world.dir(item + 1).join("src/a.txt").metadata().unwrap().nlink(), 1);
    }
}

#[tokio::test]
async fn a_repository_made_in_a_tracked_directory_keeps_its_worktree() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, "cd src; git init -q; git add .; git -c user.name=S -c user.email=s@example.com commit -qm Nested");
    assert!(world.checkouts.remove(ItemId(1)).await.unwrap_err().to_string().contains("a repository of its own"));
}

#[tokio::test]
async fn a_submodule_keeps_its_worktree_only_while_it_has_work_of_its_own() {
    let world = World::new();
    world.sh(
        &world.root,
        "git config --global protocol.file.allow always; git config --global user.name S
         git config --global user.email s@example.com; git clone -q --bare shop.git lib.git",
    );
    world.human(&format!(
        "git submodule -q add ../lib.git lib; git config -f .gitmodules submodule.lib.ignore all; {PUBLISH}"
    ));
    let rounds = [
        ("true", false),
        ("echo work > src/a.txt", true),
        ("git switch -qc work; git commit -q --allow-empty -m Work; git switch -q --detach HEAD^", true),
        ("echo work > src/a.txt; git stash -q", true),
    ];
    for (item, (round, stays)) in (1..).zip(rounds) {
        world.worktree(item, None).await;
        world.round(item, &format!("test -z \"$(ls -A lib)\"; git submodule -q update --init; cd lib; {round}"));
        assert_eq!(world.checkouts.remove(ItemId(item)).await.is_err(), stays, "{round}");
        assert_eq!(world.dir(item).exists(), stays);
    }
}
