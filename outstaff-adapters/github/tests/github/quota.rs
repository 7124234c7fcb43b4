//! What polling costs.

use std::time::Duration;

use outstaff_core::pull_request::{CheckState, Mergeability, PrState, PullRequest};
use outstaff_core::ticket::{Status, TicketFilter};
use serde_json::json;

use crate::stage::{OFFICE, Stage, Watch};

const MINUTE: Duration = Duration::from_secs(60);
const HOURLY_LIMIT: usize = 5000;

/// What the office asks every minute.
async fn poll(stage: &Stage, watch: &mut Watch) -> Vec<PullRequest> {
    assert_eq!(watch.news().await, [""; 0]);
    let mut open = Vec::new();
    for repo in stage.team["repos"].as_array().unwrap() {
        open.extend(
            watch.vcs.pull_requests(&repo["name"].as_str().unwrap().into(), PrState::Open, None).await.unwrap(),
        );
    }
    open
}

/// The fake is as harsh as GitHub: each new token makes every ETag useless, and counts itself. A poll costs nothing but
/// that and the checks whose turn has come, so one poll after an hour, when all of both is due, costs what sixty would.
#[tokio::test]
async fn an_idle_team_with_50_repositories_and_200_pull_requests_uses_under_a_tenth_of_the_limit() {
    let mut stage = Stage::new();
    (1..50).for_each(|n| stage.add_repo(&format!("repo-{n}")));
    let repos: Vec<String> =
        stage.team["repos"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().into()).collect();
    for (n, repo) in repos.iter().cycle().take(200).enumerate() {
        let (_, head) = stage.adas_pr(repo, &format!("branch-{n}"));
        stage.github.report_job(repo, &head, "unit", Some(if n % 2 == 0 { "failure" } else { "success" }), "");
    }
    (0..20).for_each(|_| drop(stage.ada("POST", "issues", json!({ "title": "Open" }))));
    stage.github.advance(24 * 60 * MINUTE);
    let mut watch = Watch::new(&stage).await;
    // The second finds out what would merge.
    for _ in 0..2 {
        assert_eq!(poll(&stage, &mut watch).await.len(), 200);
    }
    let at_start = stage.github.take_spent(OFFICE);

    let mut spent = Vec::new();
    for minutes in [60, 0] {
        stage.github.advance(minutes * MINUTE);
        let before = stage.proxy.requests().len();
        poll(&stage, &mut watch).await;
        watch.tracker.list(&TicketFilter { statuses: vec![Status::Ready], ..Default::default() }).await.unwrap();
        spent.push((stage.github.take_spent(OFFICE), stage.proxy.requests().len() - before));
    }
    let in_an_hour: usize = spent.iter().map(|(counted, _)| counted).sum();
    println!("{at_start} requests at the start, then {in_an_hour} in an hour: {spent:?}");
    assert!(in_an_hour < HOURLY_LIMIT / 10, "{spent:?}");
    assert!(at_start < HOURLY_LIMIT / 3, "{at_start}");
    // Those whose minute comes during this very poll are still counted. GitHub allows 900 requests a minute.
    let (counted, made) = spent[1];
    assert!(counted <= 10 && made < 300, "{spent:?}");
}

#[tokio::test]
async fn a_rescan_costs_nothing_and_still_finds_what_changes_with_no_event() {
    let stage = Stage::new();
    let (_, head) = stage.adas_pr("shop", "one");
    stage.github.advance(MINUTE);
    let mut watch = Watch::new(&stage).await;
    let mut look = async |after: Duration| {
        stage.github.advance(after);
        poll(&stage, &mut watch).await;
        let pr = poll(&stage, &mut watch).await.remove(0);
        stage.github.take_spent(OFFICE);
        poll(&stage, &mut watch).await;
        assert_eq!(stage.github.take_spent(OFFICE), 0);
        (CheckState::overall(&pr.checks), pr.mergeability)
    };
    assert_eq!(look(MINUTE).await, (None, Mergeability::Clean));
    stage.github.report_job("shop", &head, "unit", None, "");
    assert_eq!(look(MINUTE).await.0, Some(CheckState::Pending));
    stage.github.report_job("shop", &head, "unit", Some("success"), "");
    assert_eq!(look(90 * MINUTE).await.0, Some(CheckState::Passed));
    stage.github.commit("shop", "main", "a.txt", "another");
    assert_eq!(look(MINUTE).await.1, Mergeability::Conflicted);
    assert_eq!(look(24 * 60 * MINUTE).await.0, Some(CheckState::Passed));
    stage.github.report_job("shop", &head, "nightly", Some("failure"), "");
    assert_eq!(look(MINUTE).await.0, Some(CheckState::Failed));
}

#[tokio::test]
async fn past_the_40_liveliest_pull_requests_checks_are_read_in_turns() {
    let stage = Stage::new();
    let heads = Vec::from_iter((0..45).map(|n| stage.adas_pr("shop", &format!("branch-{n}")).1));
    stage.github.report_job("shop", &heads[0], "unit", None, "");
    stage.github.advance(60 * MINUTE);
    let mut watch = Watch::new(&stage).await;
    poll(&stage, &mut watch).await;
    heads.iter().for_each(|head| stage.github.report_job("shop", head, "unit", Some("failure"), ""));
    let mut failing = async || {
        let open = poll(&stage, &mut watch).await;
        Vec::from_iter(
            open.iter().filter(|pr| CheckState::overall(&pr.checks) == Some(CheckState::Failed)).map(|pr| pr.id.number),
        )
    };
    let at_once = failing().await;
    // The oldest is among them, as its job was running. One more may have had its turn.
    assert!((40..45).contains(&at_once.len()) && at_once.contains(&1) && at_once.contains(&45), "{at_once:?}");
    stage.github.advance(4 * 60 * MINUTE);
    assert_eq!(failing().await.len(), 45);
}

#[tokio::test]
async fn a_personal_token_is_refused_the_check_runs_only_once() {
    let stage = Stage::shared();
    let (_, head) = stage.adas_pr("shop", "one");
    stage.github.report_job("shop", &head, "unit", Some("failure"), "");
    stage.github.advance(MINUTE);
    let mut watch = Watch::new(&stage).await;
    for _ in 0..2 {
        poll(&stage, &mut watch).await;
    }
    stage.github.take_spent("ada");
    assert_eq!(poll(&stage, &mut watch).await[0].checks.len(), 1);
    assert_eq!(stage.github.take_spent("ada"), 0);
}
