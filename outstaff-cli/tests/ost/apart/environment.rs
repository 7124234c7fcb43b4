//! What sets an office up, and what an orchestrator sees of it.

use outstaff_fixtures::cluster::{API_TOKEN, Cluster};
use outstaff_fixtures::site::{Ran, Site, gate, person};
use serde_json::{Value, json};

use super::{ask, health_url};
use crate::site;

#[test]
fn the_health_port_follows_the_office_from_before_its_start() {
    let site = site();
    site.team(json!({ "people": [person("sam", "developer"), person("kim", "developer")] }), json!([]));
    let path = std::env::var("PATH").unwrap();
    let gate = format!("SHARED=\"{}\"; {}", site.path("shared").display(), gate("go"));
    site.write("bin/git", format!("#!/bin/sh\n{gate}\nPATH='{path}' exec git \"$@\"\n"));
    std::fs::set_permissions(site.path("bin/git"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let cluster = Cluster::new(&site, &["sam"]);
    let office = cluster.spawn(cluster.office_command().env("PATH", format!("{}:{path}", site.path("bin").display())));
    site.until("it is importing", || {
        (site.path("shared/go.reached").exists()).then(|| cluster.logged("listening").pop())?
    });
    let health = health_url(&cluster);
    let probe = |path: &str| ask(|client| client.get(format!("{health}{path}")));
    assert_eq!(probe("/healthz"), (200, json!({ "ok": true, "state": "starting", "components": {} })));
    assert_eq!(probe("/readyz").0, 503);

    site.write("shared/go", "");
    let ready = site.until("it is ready", || Some(probe("/readyz")).filter(|(status, _)| *status == 200)).1;
    assert_eq!([&ready["state"], &ready["components"]["agents"]["detail"]], ["running", "0 of 2 connected"]);
    assert_eq!([probe("/doctor").0, probe("/api/people").0], [401, 404]);
    let checks = ask(|client| client.post(format!("{health}/doctor")).bearer_auth(API_TOKEN)).1["checks"].take();
    let tokens = checks.as_array().unwrap().iter().find(|check| check["name"] == "agent_tokens").unwrap();
    assert_eq!(tokens["message"], "kim cannot connect, since the secret OUTSTAFF_AGENT_TOKEN_KIM is not set.");
    assert!(office.terminate().success());
}

#[test]
fn an_agent_reports_the_checks_of_its_own_machine() {
    let site = site();
    site.team(json!({}), json!([]));
    let cluster = Cluster::new(&site, &["sam"]);
    let _office = cluster.office();
    let _sam = cluster.agent("sam");
    let checks = site.ost(&["doctor", "--via-office"])["checks"].take();
    let passed = checks.as_array().unwrap().iter().filter(|it| it["scope"] != "office" && it["status"] != "fail");
    let names: Vec<_> = passed.map(|check| check["name"].as_str().unwrap()).collect();
    assert!(
        ["repo.shop", "tracker", "knowledge", "runtime", "sandbox"].iter().all(|it| names.contains(it)),
        "{checks:#}"
    );
}

#[test]
fn only_an_office_with_a_public_address_answers_to_other_names() {
    let mut site = site();
    site.team(json!({}), json!([]));
    let status = |site: &Site| {
        let office = Cluster::new(site, &["sam"]).office();
        let link = site.ost(&["open", "--print"])["url"].as_str().unwrap().replace(&office.url, "local");
        let people = format!("{}/api/people", office.url);
        let page = ask(|client| client.get(format!("{}/", office.url)).bearer_auth(API_TOKEN)).0;
        assert_eq!(page, 200, "it serves the dashboard");
        (ask(|client| client.get(people).bearer_auth(API_TOKEN).header("host", "office.example")).0, link)
    };
    assert!(matches!(status(&site), (403, link) if link.starts_with("local/")));
    site.env.insert("OUTSTAFF_PUBLIC_URL", "https://office.example/".into());
    assert!(matches!(status(&site), (200, link) if link.starts_with("https://office.example/")));
}

#[test]
fn a_setting_that_makes_no_sense_is_named() {
    let site = site();
    site.team(json!({}), json!([]));
    let cluster = Cluster::new(&site, &["sam"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().port().to_string();
    for (name, value, named) in [
        ("OUTSTAFF_AGENT_PORT", "eighty", "OUTSTAFF_AGENT_PORT is `eighty`"),
        ("OUTSTAFF_HEALTH_PORT", &taken, "or set OUTSTAFF_HEALTH_PORT"),
        ("OUTSTAFF_BIND", "everywhere", "OUTSTAFF_BIND is"),
        ("OUTSTAFF_PUBLIC_URL", "office.example", "OUTSTAFF_PUBLIC_URL is"),
        ("OUTSTAFF_TEAM_REPO", "../nowhere", "Check OUTSTAFF_TEAM_REPO"),
        ("OUTSTAFF_STORE_URL", "mysql://db", "not a database's URL"),
    ] {
        let ran = Ran::of(cluster.office_command().env(name, value));
        let last: Value = serde_json::from_str(ran.out.lines().last().unwrap()).unwrap();
        assert!(ran.code == Some(1) && last["level"] == "error", "{ran:#?}");
        assert!(last["message"].as_str().unwrap().contains(named), "{last}");
    }
    assert_eq!(Ran::of(site.ost_command(&["--version"]).env("OUTSTAFF_VERSION", "7.1")).succeeded(), "ost 7.1");
}

#[test]
fn the_team_file_comes_from_a_ref_of_a_repository_and_the_history_stays() {
    let mut site = site();
    let publish = |site: &Site, people: Value| {
        site.team(json!({ "people": people }), json!([]));
        site.git(&["add", "."]);
        site.git(&["commit", "--quiet", "--message", "Change the team"]);
    };
    publish(&site, json!([person("sam", "developer")]));
    site.git(&["tag", "small"]);
    publish(&site, json!([person("sam", "developer"), person("kim", "developer")]));
    site.write("shop/.outstaff/team.yaml", "not committed, and no team file");
    site.env.remove("OUTSTAFF_STATE_DIR");
    site.env.insert("OUTSTAFF_TEAM_REPO", site.path("shop").into());
    let staff = |site: &Site| site.ost(&["status"])["people"].as_array().unwrap().len();

    let office = Cluster::new(&site, &["sam", "kim"]).office();
    assert_eq!((staff(&site), site.file("Kept", "ada")), (2, "ACME-1".into()));
    assert!(office.terminate().success());
    site.env.insert("OUTSTAFF_TEAM_REF", "small".into());
    let office = Cluster::new(&site, &["sam"]).office();
    assert_eq!((staff(&site), site.file("Added", "ada")), (1, "ACME-2".into()));
    assert!(office.terminate().success());
    site.env.insert("OUTSTAFF_TEAM_REF", "--upload-pack=false".into());
    assert!(site.refused(&["validate"]).starts_with("team.not_fetched"));
}
