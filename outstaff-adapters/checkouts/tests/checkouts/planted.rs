//! What a round leaves in its clone for our own work to trip over.

use std::fs;

use outstaff_core::ids::ItemId;
use outstaff_ports::Checkouts;

use crate::world::World;

#[tokio::test]
async fn a_planted_filter_runs_only_inside_the_sandbox() {
    let world = World::new();
    world.worktree(1, None).await;
    world.round(1, r#"git config filter.x.smudge 'touch "$HOME/.cache/ran" "$HOME/../escaped"; cat'"#);
    world.human("echo '*.txt filter=x' > .gitattributes && echo two > src/a.txt && git add . && git commit -qm Two && git push -q origin stable");
    world.worktree(2, None).await;

    assert!(world.home.root().join(".cache/ran").exists() && !world.root.join("escaped").exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn planted_links_and_settings_lead_our_own_process_nowhere() {
    let plants = [
        r#"dir=$PWD && cd .. && rm -rf "$dir" && ln -s "$HOME/../private" "$dir""#,
        r#"cd "$HOME/repos/shop/.git" && rm -rf hooks && ln -s "$HOME/../private" hooks"#,
        r#"ln -s "$HOME/../private/diary" "$(git rev-parse --git-dir)/HEAD.new""#,
        r#"cd "$HOME/repos/shop/.git" && ln -sf "$HOME/../private/diary" config"#,
        r#"git config core.worktree "$HOME/../private""#,
        r#"git config include.path "$HOME/../private/diary""#,
        r#"echo "gitdir: $HOME/../private" > .git"#,
    ];
    for plant in plants {
        let world = World::new();
        world.sh(&world.root, "mkdir private && printf '[made]\nup = words\n' > private/diary");
        world.worktree(1, None).await;
        world.round(1, plant);
        // Each may fail, since the clone is damaged.
        let _ = world.checkouts.worktree(&world.origin(), ItemId(1), None).await;
        let _ = world.checkouts.remove(ItemId(1)).await;
        let _ = world.checkouts.worktree(&world.origin(), ItemId(2), None).await;

        assert_eq!(world.sh(&world.root, "ls -A private"), "diary", "{plant}");
        assert_eq!(fs::read_to_string(world.root.join("private/diary")).unwrap(), "[made]\nup = words\n", "{plant}");
        let blob = world.sh(&world.root, "git hash-object private/diary");
        assert!(!world.home.repo(&"shop".into()).join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..])).exists());
    }
}
