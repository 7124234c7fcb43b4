//! Verifying deliveries, and what they name.

use outstaff_core::event::Cue;
use outstaff_fixtures::github::signed;
use outstaff_ports::Rejection;
use outstaff_ports::contract::workplace::Seat;
use serde_json::json;

use crate::stage::Stage;

#[tokio::test]
async fn one_hook_names_what_either_port_must_read_again() {
    let stage = Stage::new();
    stage.github.add_repo("not-ours");
    let (office, deliveries) = (stage.vcs(Seat::Office).await, stage.github.deliveries());
    let (pr, head) = stage.adas_pr("shop", "one");
    stage.github.report_job("shop", &head, "unit", Some("failure"), "");
    stage.ada("POST", &format!("statuses/{head}"), json!({ "context": "scan", "state": "success" }));
    stage.ada("POST", "issues", json!({ "title": "Short-lived" }));
    stage.github.delete_issue("shop", 2);
    stage.adas_pr("not-ours", "one");
    stage.github.call("ada", "POST", "not-ours/issues", json!({ "title": "Theirs" }));

    let cues: Vec<_> = deliveries.try_iter().flat_map(|delivery| office.receive(&delivery).unwrap()).collect();
    let (commit, ticket) = (Cue::Commit("shop".into(), head.into()), Cue::Ticket("SHOP-2".into()));
    assert_eq!(cues, [Cue::Pr(pr), commit.clone(), commit, ticket.clone(), ticket]);
}

#[tokio::test]
async fn the_signature_is_over_the_raw_bytes_and_comes_first() {
    let mut stage = Stage::new();
    let (office, ping) = (stage.tracker(Seat::Office).await, signed("ping", br#"{"zen":"Hi."}"#.into()));
    assert_eq!(office.receive(&ping), Ok(vec![]));
    let (mut spaced, mut unsigned) = (ping.clone(), signed("ping", b"not JSON".into()));
    spaced.body.push(b' ');
    unsigned.headers.remove("x-hub-signature-256");
    for delivery in [spaced, unsigned] {
        assert_eq!(office.receive(&delivery), Err(Rejection::BadSignature));
    }
    for body in ["payload=%7B%7D", "[]", ""] {
        assert_eq!(office.receive(&signed("issues", body.into())), Err(Rejection::Malformed));
    }
    stage.team["office"]["events"] = json!("poll");
    assert_eq!(stage.tracker(Seat::Office).await.receive(&ping), Err(Rejection::Unsupported));
}
