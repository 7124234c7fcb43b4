//! The first start, on the repositories that people really have.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use outstaff_core::pull_request::MergeMethod;
use outstaff_core::repository::Access;
use outstaff_core::ticket::NewTicket;
use outstaff_ports::contract::workplace::Seat;
use serde_json::{Value, json};

use crate::site::{Ground, Site, fails_with, shop, team};
use outstaff_fixtures::git::Git;

fn team_with(key: &str, value: &str) -> Value {
    let mut team = team();
    team["repos"][0][key] = json!(value);
    team
}

async fn default_branch(site: &Site) -> String {
    site.vcs(Seat::Office).await.repository(&shop()).await.unwrap().default_branch.to_string()
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| if path.is_dir() { files(&path) } else { [(path.clone(), std::fs::read(path).unwrap())].into() },
        )
        .collect()
}

/// A clone of the project, with some history, at `../clone`.
async fn cloned(ground: &Ground, options: &[&str]) -> Git {
    for version in ["one", "two", "three"] {
        ground.project.commit(&[("story.txt", version)]).await;
    }
    ground.project.run(&["config", "uploadpack.allowFilter", "true"]).await;
    let url = format!("file://{}", ground.project.0.display());
    ground.project.run(&[&["clone", "--template="], options, &[&url, "../clone"]].concat()).await;
    Git(ground.root.join("clone"))
}

/// Sam's work is merged, and the user pulls it into their own repository and pushes from there.
async fn round_trip(site: &Site, users: &Git) {
    let pr = site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a")]).await;
    let human = site.vcs(Seat::Human).await;
    assert_eq!(human.changed_files(&pr.id).await.unwrap(), ["a.txt"]);
    let merged = human.merge(&pr.id, MergeMethod::Merge, None).await.unwrap();
    let url = site.url(Seat::Human, Access::Write).await;
    users.run(&["pull", "--ff-only", &url, "main"]).await;
    assert_eq!(Some(users.head().await), merged.merge_commit);
    users.commit(&[("b.txt", "b")]).await;
    users.run(&["push", &url, "HEAD:main"]).await;
}

#[tokio::test]
async fn only_the_committed_default_branch_is_taken_and_the_project_is_left_alone() {
    let ground = Ground::new("main").await;
    let (project, main) = (ground.project.clone(), ground.project.head().await);
    project.run(&["switch", "--create", "private"]).await;
    let private = project.commit(&[("private.txt", "mine")]).await;
    std::fs::write(project.0.join("README.md"), "uncommitted").unwrap();
    let before = files(&project.0);
    let site = ground.open(team()).await;
    assert!(files(&project.0) == before);
    assert!(site.ground.bare().attempt(&["cat-file", "-e", private.as_str()]).await.is_err());

    std::fs::remove_dir_all(&project.0).unwrap();
    let site = site.close().await.open(team()).await;
    assert_eq!(site.checkout(Seat::Human).await.head().await, main);
}

#[tokio::test]
async fn the_default_branch_is_the_named_one_then_origins_then_a_usual_one_then_the_current() {
    let cases: [(&[&[&str]], Value, &str); 7] = [
        (&[&["branch", "main"], &["branch", "next"]], team_with("default_branch", "next"), "next"),
        (
            &[&["branch", "main"], &["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/work"]],
            team(),
            "work",
        ),
        (
            &[&["branch", "master"], &["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone"]],
            team(),
            "master",
        ),
        (&[&["branch", "trunk"], &["config", "init.defaultBranch", "trunk"]], team(), "trunk"),
        (&[&["branch", "other"]], team(), "work"),
        (&[&["switch", "--detach"]], team(), "work"),
        (&[&["switch", "--detach"], &["branch", "-D", "work"]], team(), "main"),
    ];
    for (commands, team, expected) in cases {
        let ground = Ground::new("work").await;
        for command in commands {
            ground.project.run(command).await;
        }
        assert_eq!(default_branch(&ground.open(team).await).await, expected, "after {commands:?}");
    }
}

#[tokio::test]
async fn the_default_branch_follows_the_team_file_to_a_branch_that_the_forge_has() {
    let site = Site::new().await;
    site.checkout(Seat::Human).await.run(&["push", "origin", "HEAD:refs/heads/next"]).await;
    let ground = site.close().await;
    fails_with(ground.try_open(team_with("default_branch", "later")).await, "git push outstaff later");
    assert_eq!(default_branch(&ground.open(team_with("default_branch", "next")).await).await, "next");
}

#[tokio::test]
async fn shallow_and_partial_clones_go_all_the_way_round() {
    for option in ["--depth=1", "--filter=blob:none"] {
        let ground = Ground::new("main").await;
        let users = cloned(&ground, &[option]).await;
        let before = files(&users.0);
        let site = ground.open(team_with("url", "../clone")).await;
        assert!(files(&users.0) == before, "{option}");
        round_trip(&site, &users).await;
    }
}

#[tokio::test]
async fn a_linked_worktree_goes_all_the_way_round() {
    let ground = Ground::new("main").await;
    ground.project.run(&["worktree", "add", "-b", "side", "../linked"]).await;
    let linked = Git(ground.root.join("linked"));
    round_trip(&ground.open(team_with("url", "../linked")).await, &linked).await;
}

#[tokio::test]
async fn a_sha256_repository_goes_all_the_way_round() {
    let ground = Ground::empty("main").await;
    ground.project.run(&["init", "--template=", "--object-format=sha256", "--initial-branch=main", "../new"]).await;
    let users = Git(ground.root.join("new"));
    users.commit(&[("README.md", "# New\n")]).await;
    round_trip(&ground.open(team_with("url", "../new")).await, &users).await;
}

#[tokio::test]
async fn what_cannot_be_imported_is_explained_and_leaves_nothing_in_the_way() {
    let ground = Ground::empty("main").await;
    fails_with(ground.try_open(team()).await, "Make a first commit");
    ground.project.commit(&[("docs/a.md", "a")]).await;
    let partial = cloned(&ground, &["--filter=blob:none", "--no-checkout"]).await;
    for (key, value, words) in [
        ("url", "./nowhere", "Correct `url`"),
        ("url", "..", "git init"),
        ("url", "./docs", "folder inside a repository"),
        ("url", "example.com/acme/shop", "is on a host"),
        ("url", partial.0.to_str().unwrap(), "partial clone"),
        ("default_branch", "missing", "no branch `missing`"),
    ] {
        fails_with(ground.try_open(team_with(key, value)).await, words);
    }
    assert_eq!(default_branch(&ground.open(team()).await).await, "main");
}

#[tokio::test]
async fn nothing_is_imported_for_a_team_on_another_code_host() {
    let mut team = team_with("url", "example.com/acme/shop");
    team["integrations"]["vcs"] = json!({ "adapter": "elsewhere" });
    let site = Ground::empty("main").await.open(team).await;
    site.tracker(Seat::Human).await.create(&NewTicket::titled("Still works"), None).await.unwrap();
    assert!(!site.ground.state().join("repos").exists());
}
