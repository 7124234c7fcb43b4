//! `ost verify`, on a sound installation and on one without its sandbox.

use outstaff_fixtures::site::{Site, person, round};
use serde_json::{Value, json};

use crate::site;

fn installed(changes: Value) -> Site {
    let site = site();
    let mut team = json!({ "people": [person("sam", "developer"), person("rae", "reviewer")] });
    team.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    site.team(team, json!([round(json!({}), &["true"])]));
    site.write("secrets/MADE_UP", "made-up-value");
    site
}

#[test]
fn every_promise_holds_and_the_probes_leave_the_project_alone() {
    let site = installed(json!({}));
    assert!(site.refused(&["verify"]).starts_with("office.not_running"));
    let _up = site.up();
    insta::assert_snapshot!(site.run(&["verify"]).succeeded());
    let on_forge = site.git(&["--git-dir=../state/workplace/repos/shop.git", "for-each-ref", "--format=%(objectname)"]);
    assert_eq!(on_forge, site.git(&["rev-parse", "HEAD"]));
    assert_eq!(site.ost(&["vault", "log", "sam"]).as_array().unwrap().len(), 2);
}

#[test]
fn with_no_sandbox_and_a_changed_transcript_those_checks_fail() {
    let site = installed(json!({ "sandbox": "off" }));
    let _up = site.up();
    site.until_ticket(&site.file("Nothing", "sam"), "blocked", "ada");
    site.write("state/transcripts/w1.1.jsonl", "");
    let ran = site.run(&["--json", "verify"]);
    let checks = serde_json::from_str::<Value>(&ran.out).unwrap()["data"]["checks"].take();
    let failed = checks.as_array().unwrap().iter().filter(|it| it["result"] == "fail" && it["person"] != "rae");
    let failed = Vec::from_iter(failed.map(|it| it["check"].as_str().unwrap()));
    assert_eq!(
        (ran.code, failed),
        (Some(1), vec!["other_homes_closed", "state_closed", "secrets_closed", "ledger_holds"])
    );
}
