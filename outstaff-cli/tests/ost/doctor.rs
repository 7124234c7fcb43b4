//! `ost doctor`, and the checks of a running office.

use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_fixtures::site::Site;
use reqwest::Method;
use serde_json::{Value, json};

use crate::api::Api;
use crate::site;

/// The status and the checks that `ost doctor` ends with. Whatever does not pass must say how to fix it.
fn doctor(site: &Site, options: &[&str]) -> (Option<i32>, Value) {
    let ran = site.run(&[&["doctor", "--json"], options].concat());
    let checks = serde_json::from_str::<Value>(&ran.out).unwrap()["data"]["checks"].take();
    let all = checks.as_array().unwrap_or_else(|| panic!("{ran:?}"));
    assert!(all.iter().all(|check| (check["status"] == "pass") == check["fix"].is_null()), "{checks:#}");
    (ran.code, checks)
}

/// Those of a status, each as `sam git`.
fn named(checks: &Value, status: &str) -> Vec<String> {
    let chosen = checks.as_array().unwrap().iter().filter(|check| check["status"] == status);
    chosen.map(|check| format!("{} {}", check["scope"].as_str().unwrap(), check["name"].as_str().unwrap())).collect()
}

#[test]
fn with_no_office_it_names_all_that_is_missing_and_makes_nothing() {
    let mut site = site();
    site.team(json!({}), json!([]));
    let (code, checks) = doctor(&site, &[]);
    assert_eq!(code, Some(0), "{checks:#}");
    assert!(named(&checks, "pass").contains(&"sam runtime".into()) && !site.path("state").exists());

    let repo = site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }));
    let runtime = json!({ "runtime": { "adapter": "claude", "file": null } });
    site.team(json!({ "repos": [repo], "integrations": runtime, "link": { "url": "ws://127.0.0.1:1" } }), json!([]));
    site.env.insert("PATH", site.path("shared").into());
    let (code, checks) = doctor(&site, &[]);
    let failed =
        ["office git", "office secret.OUTSTAFF_LINK_TOKEN", "sam git", "sam secret.SHOP_DEPLOY", "sam runtime"];
    assert_eq!((code, named(&checks, "fail")), (Some(1), failed.map(String::from).into()));
    let text = site.run(&["doctor"]).out;
    assert!(text.contains("FAIL  git (office, sam)") && text.contains("Fix: Install git"), "{text}");

    site.write("shop/.outstaff/team.yaml", "people: 7");
    assert_eq!(named(&doctor(&site, &[]).1, "fail"), ["office team_file"]);
}

#[test]
fn a_running_office_checks_itself_and_its_agents_unasked_and_again_on_demand() {
    let site = site();
    site.team(json!({ "repos": [site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }))] }), json!([]));
    let up = site.up();
    let api = Api::of(&up);
    let stored = site.until("both have reported", || {
        let (_, stored) = api.call(Method::GET, "/doctor", String::new());
        Some(stored).filter(|it| it["ok"] == false && it["checks"][0]["scope"] == "office")
    });
    assert_eq!(named(&stored["checks"], "fail"), ["sam secret.SHOP_DEPLOY"]);
    assert!(site.run(&["status"]).succeeded().contains("1 health check failed"));
    assert_eq!(Api::with_token(&up, "made-up").call(Method::GET, "/doctor", String::new()).0, 401);

    site.write("secrets/SHOP_DEPLOY", "made-up-value");
    let (code, checks) = doctor(&site, &["--via-office"]);
    assert_eq!(code, Some(0), "{checks:#}");
    let passed = named(&checks, "pass");
    assert!(["office agents", "office tracker", "sam repo.shop"].iter().all(|name| passed.contains(&(*name).into())));
    assert_eq!(api.call(Method::GET, "/api/health", String::new()).1["doctor"], checks);
    assert!(!checks.to_string().contains("made-up-value"));
}

#[test]
fn each_account_is_tried_on_an_outside_service() {
    let (mut site, plan) = (site(), FakePlan::start(Version::Early));
    let tracker = json!({ "adapter": "itsaplan", "url": plan.url(), "project": "ACME" });
    let sam = json!({ "handle": "sam", "name": "Sam", "role": "developer", "model": "sonnet", "identities": { "tracker": "sam" } });
    site.team(json!({ "people": [sam], "integrations": { "tracker": tracker, "knowledge": null } }), json!([]));
    site.env.insert("ITSAPLAN_API_KEY", FakePlan::key("office").into());
    site.env.insert("ITSAPLAN_API_KEY_SAM", FakePlan::key("sam").into());
    let (_, checks) = doctor(&site, &[]);
    assert!(named(&checks, "warn").contains(&"office tracker.fields".into()), "{checks:#}");
    let passed = named(&checks, "pass");
    assert!(
        ["office identities", "office tracker", "sam tracker"].iter().all(|it| passed.contains(&(*it).into())),
        "{passed:?}"
    );

    site.env.insert("ITSAPLAN_API_KEY_SAM", "made-up-key".into());
    assert!(named(&doctor(&site, &[]).1, "fail").contains(&"sam tracker".into()));
}
