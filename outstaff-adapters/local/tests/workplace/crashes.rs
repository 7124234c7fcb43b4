//! A process that is killed after a ref has moved and before the database knows.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use outstaff_core::event::Happening;
use outstaff_core::ids::Cursor;
use outstaff_core::pull_request::{MergeMethod, PrState, PullRequest};
use outstaff_fixtures::processes::{this_binary, this_test};
use outstaff_ports::contract::workplace::Seat;

use crate::site::{Ground, Site, team};

const DOOMED_IN: &str = "OUTSTAFF_TEST_DOOMED_IN";

/// Opens a pull request, then runs the calling test again in a process that does `deed` and is killed once the
/// branch has moved. Gives what that left, with the pull request and the feed's cursor from before.
async fn killed_while(branch: &str, deed: impl AsyncFnOnce(&Site)) -> (Ground, PullRequest, Cursor) {
    if let Some(root) = std::env::var_os(DOOMED_IN) {
        let site = Ground::at(Path::new(&root)).open(team()).await;
        let file = site.ground.bare().0.join("refs/heads").join(branch);
        let before = std::fs::read(&file).unwrap();
        let die_once_moved = move || {
            if std::fs::read(&file).unwrap() != before {
                Command::new("sh").args(["-c", &format!("kill -9 {}", std::process::id())]).status().unwrap();
            }
        };
        site.clock.on_read.get_or_init(|| Box::new(die_once_moved));
        deed(&site).await;
        panic!("the process should have been killed");
    }
    let site = Site::new().await;
    let pr = site.propose(&site.checkout(Seat::Developer).await, "one", &[("a.txt", "a")]).await;
    let (since, ground) = (site.forge_cursor().await, site.close().await);
    let doomed =
        Command::new(this_binary()).args(this_test()).env(DOOMED_IN, &ground.root).stdout(Stdio::null()).status();
    assert_eq!(doomed.unwrap().signal(), Some(9));
    (ground, pr, since)
}

async fn squash(site: &Site) {
    site.vcs(Seat::Human).await.merge(&"shop#1".parse().unwrap(), MergeMethod::Squash, None).await.unwrap();
}

#[tokio::test]
async fn a_merge_whose_ref_moved_is_finished_once() {
    let (ground, pr, since) = killed_while("main", squash).await;
    let site = ground.open(team()).await.close().await.open(team()).await;
    assert_eq!(site.forge_news(&since).await, [Happening::PrMerged { pr: pr.id.clone() }]);
    squash(&site).await;
    let merged = site.vcs(Seat::Office).await.pull_request(&pr.id).await.unwrap();
    assert_eq!((merged.state, merged.merge_commit), (PrState::Merged, Some(site.ground.bare().head().await)));
    assert_eq!(site.ground.bare().run(&["rev-list", "--count", "main"]).await, "2");
}

#[tokio::test]
async fn a_merge_whose_ref_was_only_locked_can_be_made_again() {
    let (ground, pr, since) = killed_while("main", squash).await;
    // As it would be after a kill a moment earlier.
    ground.bare().run(&["update-ref", "refs/heads/main", "main~"]).await;
    std::fs::write(ground.bare().0.join("refs/heads/main.lock"), "").unwrap();
    let site = ground.open(team()).await;
    assert_eq!(site.forge_news(&since).await, []);
    squash(&site).await;
    assert_eq!(site.forge_news(&since).await, [Happening::PrMerged { pr: pr.id }]);
}

#[tokio::test]
async fn a_push_whose_ref_moved_reaches_the_feed() {
    let push = async |site: &Site| {
        let git = site.checkout(Seat::Developer).await;
        git.run(&["switch", "one"]).await;
        git.commit(&[("a.txt", "more")]).await;
        git.run(&["push"]).await;
    };
    let (ground, before, since) = killed_while("one", push).await;
    let site = ground.open(team()).await;
    assert_eq!(site.forge_news(&since).await, [Happening::PrChanged { pr: before.id.clone() }]);
    let head = site.vcs(Seat::Office).await.pull_request(&before.id).await.unwrap().head_commit;
    assert_eq!(site.ground.bare().run(&["rev-parse", &format!("{head}~")]).await, before.head_commit.as_str());
}
