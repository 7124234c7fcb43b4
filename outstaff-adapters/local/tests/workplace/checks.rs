//! Checks, run by the real launcher.

use std::time::Duration;

use outstaff_core::event::Happening;
use outstaff_core::ids::CommitId;
use outstaff_core::pull_request::{Check, CheckState, MergeMethod, PullRequest};
use outstaff_fixtures::processes::is_running;
use outstaff_ports::contract::workplace::{Seat, eventually, not_found};
use serde_json::{Value, json};

use crate::site::{Ground, SECRET, Site, shop, team};

/// While the commit has a file `hang`, writes its process's id to `$STARTED` and does not end.
const HANGS: &str =
    r#"if [ -f hang ] && [ ! -f "$STARTED" ]; then echo waiting; echo $$ > "$STARTED"; exec sleep 600; fi"#;

fn team_with(ground: &Ground, mut repo: Value) -> Value {
    let mut team = team();
    (repo["name"], repo["url"]) = (json!("shop"), json!("."));
    repo["env"]["STARTED"] = json!(ground.root.join("started"));
    team["repos"] = json!([repo]);
    team
}

async fn site_with(repo: Value) -> Site {
    let ground = Ground::new("main").await;
    let team = team_with(&ground, repo);
    ground.open(team).await
}

async fn propose(site: &Site, path: &str) -> PullRequest {
    site.propose(&site.checkout(Seat::Developer).await, path, &[(path, "text")]).await
}

async fn finished(site: &Site, commit: &CommitId) -> Vec<Check> {
    let office = site.vcs(Seat::Office).await;
    let are_over = |checks: &Vec<Check>| checks.iter().all(|check| check.state != CheckState::Pending);
    eventually("the checks", async || Some(office.checks(&shop(), commit).await.unwrap()).filter(are_over)).await
}

async fn log(site: &Site, commit: &CommitId, name: &str) -> String {
    site.vcs(Seat::Office).await.check_log(&shop(), commit, name).await.unwrap()
}

async fn hanging_process(site: &Site) -> String {
    let written =
        async || std::fs::read_to_string(site.ground.root.join("started")).ok().filter(|pid| pid.ends_with('\n'));
    eventually("the check to start", written).await
}

#[tokio::test]
async fn checks_run_after_setup_in_a_checkout_of_the_head() {
    let site = site_with(json!({
        "setup": "echo ready > prepared",
        "env": { "MODE": "strict", "KEY": { "secret": "SHOP_KEY" } },
        "checks": [
            { "name": "fails", "run": "echo out; echo \"err $KEY\" >&2; exit 3" },
            { "name": "passes", "run": "cat a.txt prepared; echo $MODE $CI; git rev-parse HEAD; ! git push -q origin HEAD:main 2>/dev/null" },
        ],
    }))
    .await;
    let since = site.forge_cursor().await;
    let PullRequest { id, head_commit: head, checks, .. } = propose(&site, "a.txt").await;
    assert_eq!(checks.len(), 2);
    let checks = finished(&site, &head).await;
    assert_eq!((checks[0].state, &*checks[0].summary), (CheckState::Failed, "It ended with exit status: 3."));
    assert_eq!(checks[1].state, CheckState::Passed);
    assert_eq!(log(&site, &head, "fails").await, "out\nerr ***\n");
    assert_eq!(log(&site, &head, "passes").await, format!("textready\nstrict true\n{head}\n"));
    not_found(site.vcs(Seat::Office).await.check_log(&shop(), &head, "other").await);
    assert_eq!(site.forge_news(&since).await.last(), Some(&Happening::PrChanged { pr: id }));
    assert!(!site.close().await.state().join("checks/0").exists());
}

#[tokio::test]
async fn every_check_fails_with_the_reason_when_none_can_run() {
    for (mut repo, summary, logged) in [
        (json!({ "setup": "echo no tools; false" }), "`setup` ended", "no tools"),
        (json!({ "env": { "KEY": { "secret": "UNSET" } } }), "`UNSET` is not set", "Set it"),
    ] {
        repo["checks"] = json!(["true", ":"]);
        let site = site_with(repo).await;
        let head = propose(&site, "a.txt").await.head_commit;
        let checks = finished(&site, &head).await;
        assert!(
            checks.iter().all(|check| check.state == CheckState::Failed && check.summary.contains(summary)),
            "{checks:?}"
        );
        assert!(log(&site, &head, ":").await.contains(logged));
    }
}

#[tokio::test]
async fn a_long_log_keeps_its_end_and_no_part_of_a_secret() {
    let run = r#"yes "$KEY" | head -n 200000; echo the end"#;
    let site =
        site_with(json!({ "env": { "KEY": { "secret": "SHOP_KEY" } }, "checks": [{ "name": "loud", "run": run }] }))
            .await;
    let head = propose(&site, "a.txt").await.head_commit;
    finished(&site, &head).await;
    let log = log(&site, &head, "loud").await;
    assert!(log.len() < 300_000 && log.starts_with("[Earlier output") && log.ends_with("***\nthe end\n"));
    assert!(!log.contains(&SECRET[SECRET.len() - 2..]));
}

#[tokio::test]
async fn a_check_is_stopped_at_its_time_limit() {
    let site = site_with(json!({ "checks": [{ "name": "slow", "run": HANGS, "timeout_minutes": 2 }] })).await;
    let pr = propose(&site, "hang").await;
    assert_eq!(CheckState::overall(&pr.checks), Some(CheckState::Pending));
    let pid = hanging_process(&site).await;
    site.clock.advance(Duration::from_secs(120));
    assert_eq!(finished(&site, &pr.head_commit).await[0].summary, "It was stopped at its time limit of 2 minutes.");
    assert_eq!(log(&site, &pr.head_commit, "slow").await, "waiting\n");
    assert!(!is_running(&pid));
}

#[tokio::test]
async fn a_head_that_is_superseded_stops_being_checked() {
    let site = site_with(json!({ "checks": [HANGS] })).await;
    let git = site.checkout(Seat::Developer).await;
    let old = site.propose(&git, "one", &[("hang", "")]).await.head_commit;
    let pid = hanging_process(&site).await;
    let new = git.commit(&[("a.txt", "a")]).await;
    git.run(&["push", "origin", "one"]).await;
    assert_eq!(finished(&site, &new).await[0].state, CheckState::Passed);
    assert_eq!(finished(&site, &old).await, []);
    eventually("the old check to end", async || (!is_running(&pid)).then_some(())).await;
}

#[tokio::test]
async fn a_check_that_was_broken_off_runs_again_at_the_next_start() {
    let repo = json!({ "checks": [HANGS] });
    let site = site_with(repo.clone()).await;
    let head = propose(&site, "hang").await.head_commit;
    let pid = hanging_process(&site).await;
    let ground = site.close().await;
    assert!(!is_running(&pid));
    let team = team_with(&ground, repo);
    assert_eq!(finished(&ground.open(team).await, &head).await[0].state, CheckState::Passed);
}

#[tokio::test]
async fn a_failed_merge_is_told_of_later_heads_until_one_passes() {
    let site = site_with(json!({ "checks": ["test ! -f broken"] })).await;
    let pr = propose(&site, "broken").await;
    finished(&site, &pr.head_commit).await;
    let (since, changed) = (site.forge_cursor().await, Happening::PrChanged { pr: pr.id.clone() });
    let merged = site.vcs(Seat::Human).await.merge(&pr.id, MergeMethod::Merge, None).await.unwrap();
    assert_eq!(finished(&site, &merged.merge_commit.unwrap()).await[0].state, CheckState::Failed);
    assert_eq!(site.forge_news(&since).await, [Happening::PrMerged { pr: pr.id }, changed.clone()]);

    let git = site.checkout(Seat::Human).await;
    for (file, state, told) in
        [("a", CheckState::Failed, 1), ("b", CheckState::Passed, 1), ("c", CheckState::Passed, 0)]
    {
        if file == "b" {
            git.run(&["rm", "broken"]).await;
        }
        let (since, tip) = (site.forge_cursor().await, git.commit(&[(file, "")]).await);
        git.run(&["push"]).await;
        assert_eq!(finished(&site, &tip).await[0].state, state);
        assert_eq!(site.forge_news(&since).await, vec![changed.clone(); told]);
    }
}
