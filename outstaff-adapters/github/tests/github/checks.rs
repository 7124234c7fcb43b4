//! Check runs, commit statuses, logs, and the verdicts that a merge rests on.

use outstaff_core::ids::Login;
use outstaff_core::pull_request::{CheckState, MergeMethod, Mergeability, NewReview, Place, ReviewState};
use outstaff_ports::contract::workplace::{Seat, not_found, refused};
use serde_json::json;

use crate::stage::Stage;

#[tokio::test]
async fn runs_and_statuses_are_one_list_with_distinct_names() {
    let stage = Stage::new();
    let (office, (pr, head)) = (stage.vcs(Seat::Office).await, stage.adas_pr("shop", "one"));
    assert_eq!(office.pull_request(&pr).await.unwrap().checks, []);
    stage.github.set_paging(2, false);
    for (name, conclusion) in [
        ("lint", Some("cancelled")),
        ("lint", Some("skipped")),
        ("build", Some("timed_out")),
        ("build", Some("success")),
        ("deploy", None),
    ] {
        stage.github.report_job("shop", &head, name, conclusion, "");
    }
    let status =
        json!({ "context": "scan", "state": "error", "description": "2 leaks", "target_url": "https://ci.example/2" });
    stage.ada("POST", &format!("statuses/{head}"), status);

    let checks = office.pull_request(&pr).await.unwrap().checks;
    let told: Vec<_> = checks.iter().map(|check| format!("{} {}", check.name, check.state)).collect();
    assert_eq!(told, ["lint passed", "build failed", "build (2) passed", "deploy pending", "scan failed"]);
    let log = async |name| office.check_log(&pr.repo, &head.as_str().into(), name).await;
    assert_eq!(log("scan").await.unwrap(), "2 leaks\n\nThe rest is at https://ci.example/2");
    not_found(log("unknown").await);
}

/// The fake objects if the host with the logs is sent a credential.
#[tokio::test]
async fn the_end_of_a_log_comes_from_another_host_with_an_app_or_a_personal_token() {
    for stage in [Stage::new(), Stage::shared()] {
        let (pr, head) = stage.adas_pr("shop", "one");
        stage.github.report_job(
            "shop",
            &head,
            "unit",
            Some("failure"),
            &format!("{}It broke.", "Ошибка\n".repeat(200_000)),
        );
        let sam = stage.vcs(Seat::Developer).await;
        assert_eq!(CheckState::overall(&sam.pull_request(&pr).await.unwrap().checks), Some(CheckState::Failed));
        let log = sam.check_log(&pr.repo, &head.into(), "unit").await.unwrap();
        assert!(log.ends_with("Ошибка\nIt broke.") && log.len() < 1_100_000);
    }
}

#[tokio::test]
async fn an_approval_ends_with_a_push_and_a_request_for_changes_with_its_dismissal() {
    let stage = Stage::new();
    let (office, pr) = (stage.vcs(Seat::Office).await, stage.sams_pr("one").await.id);
    let verdicts = async || office.pull_request(&pr).await.map(|pr| [pr.approved_by, pr.changes_requested_by]).unwrap();
    let (ada, nobody) = (vec![Login::from("ada")], vec![]);
    stage.ada("POST", "pulls/1/reviews", json!({ "event": "APPROVE" }));
    assert_eq!(verdicts().await, [ada.clone(), nobody.clone()]);
    stage.github.commit("shop", "one", "unseen.txt", "x");
    assert_eq!(verdicts().await, [nobody.clone(), nobody.clone()]);

    let review = stage.ada("POST", "pulls/1/reviews", json!({ "event": "REQUEST_CHANGES", "body": "No." }));
    stage.github.commit("shop", "one", "more.txt", "x");
    assert_eq!(verdicts().await, [nobody.clone(), ada]);
    stage.ada("PUT", &format!("pulls/1/reviews/{}/dismissals", review["id"]), json!({ "message": "Settled." }));
    assert_eq!(verdicts().await, [nobody.clone(), nobody]);
}

#[tokio::test]
async fn a_remark_on_a_whole_file_joins_the_summary_and_a_refusal_says_why() {
    let stage = Stage::new();
    let (rae, pr) = (stage.vcs(Seat::Reviewer).await, stage.sams_pr("one").await.id);
    let on = |path: &str, line| NewReview {
        state: ReviewState::Commented,
        body: "Looked.".into(),
        comments: vec![(Place { path: path.into(), line }, "Rename it.".into())],
    };
    assert_eq!(rae.review(&pr, &on("a.txt", None), None).await.unwrap().body, "Looked.\n\n`a.txt`: Rename it.");
    assert!(refused(rae.review(&pr, &on("other.txt", Some(1)), None).await).contains("Path could not be resolved"));
}

#[tokio::test]
async fn a_failure_ends_when_the_same_workflow_passes_on_the_same_commit() {
    for stage in [Stage::new(), Stage::shared()] {
        let (office, (pr, head)) = (stage.vcs(Seat::Office).await, stage.adas_pr("shop", "one"));
        let overall = async || CheckState::overall(&office.checks(&pr.repo, &head.as_str().into()).await.unwrap());
        stage.github.report_job("shop", &head, "title", Some("failure"), "");
        stage.github.repeat_job("shop", &head, "title", "skipped");
        assert_eq!(overall().await, Some(CheckState::Failed));
        stage.github.repeat_job("shop", &head, "title", "success");
        assert_eq!(overall().await, Some(CheckState::Passed));
    }
}

#[tokio::test]
async fn a_branch_is_behind_only_where_it_must_be_up_to_date() {
    let stage = Stage::new();
    let (sam, pr) = (stage.vcs(Seat::Developer).await, stage.sams_pr("one").await.id);
    stage.github.commit("shop", "main", "b.txt", "b");
    assert_eq!(sam.pull_request(&pr).await.unwrap().mergeability, Mergeability::Clean);
    stage.github.require_up_to_date("shop");
    assert_eq!(sam.pull_request(&pr).await.unwrap().mergeability, Mergeability::Behind);
    assert!(refused(sam.merge(&pr, MergeMethod::Squash, None).await).contains("not mergeable"));
}
