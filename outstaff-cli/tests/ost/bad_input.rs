//! Each mistake gets its cause and its remedy, and costs nothing.

use std::net::TcpListener;

use insta::assert_snapshot;
use outstaff_fixtures::site::{Site, person};
use serde_json::json;

use crate::{OST, site};

#[test]
fn no_repository() {
    let mut site = Site::bare(OST);
    site.env.insert("GIT_CEILING_DIRECTORIES", site.path("").into());
    let refusal = site.refused(&["init"]);
    assert!(
        refusal.starts_with("project.no_repository: ~site/shop is not in a git repository")
            && refusal.contains("`git init`"),
        "{refusal}"
    );
    assert!(!site.path("shop/.outstaff").exists());
}

#[test]
fn no_team_file() {
    let site = site();
    assert_snapshot!(site.refused(&["up"]), @"team.not_found: There is no .outstaff/team.yaml in ~site/shop or above it. Run `ost init` in your repository, or name a team file with `--team`.");
    assert_snapshot!(site.refused(&["validate", "--team", "other.yaml"]), @"team.not_found: There is no team file at other.yaml. Correct the path, or write one with `ost init`.");
    assert!(!site.path("state").exists());
}

#[test]
fn a_team_file_with_mistakes() {
    let site = site();
    site.ost(&["init"]);
    let broken = site
        .read("shop/.outstaff/team.yaml")
        .replace("role: developer", "role: develper")
        .replace("    model:", "    modle:");
    site.write("shop/.outstaff/team.yaml", broken);
    let validated = site.run(&["validate"]);
    assert_eq!(validated.code, Some(1));
    assert_snapshot!(validated.out);

    let answer: serde_json::Value = serde_json::from_str(&site.run(&["validate", "--json"]).out).unwrap();
    let first = &answer["data"]["problems"][0];
    assert!(first["severity"] == "error" && first["line"].is_u64() && first["column"].is_u64(), "{answer:#}");
    assert!(site.refused(&["up"]).contains("modle"));

    site.write("shop/.outstaff/team.yaml", b"\xff\xfev\0");
    assert!(site.refused(&["validate"]).ends_with("Save it as UTF-8."));
}

#[test]
fn a_taken_port() {
    let site = site();
    site.team(json!({}), json!([]));
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port().to_string();
    for args in [&["up", "--port", &port][..], &["up", "--detach", "--port", &port]] {
        let refusal = site.refused(args);
        assert!(
            refusal.starts_with(&format!("port.unavailable: Could not listen on port {port}"))
                && refusal.contains("`--port 0`"),
            "{refusal}"
        );
    }
    assert!(site.refused(&["status"]).starts_with("office.not_running"));
}

#[test]
fn a_second_office_on_the_same_state() {
    let site = site();
    site.team(json!({}), json!([]));
    let first = site.up();
    let refusal = site.refused(&["up", "--port", "0"]);
    assert!(
        refusal.starts_with("office.already_running") && refusal.contains(&first.url) && refusal.contains("`ost down`"),
        "{refusal}"
    );
    assert_eq!(site.file("The first still answers", "ada"), "ACME-1");

    std::fs::remove_file(site.path("state/running.json")).unwrap();
    let remedy = format!("`kill {}`", first.pid());
    for args in [&["up", "--port", "0"][..], &["down"], &["status"]] {
        let refusal = site.refused(args);
        assert!(refusal.contains("running.json is missing") && refusal.contains(&remedy), "{refusal}");
    }
    assert!(first.terminate().success());
    assert_eq!(site.ost(&["down"])["stopped"], false);
}

#[test]
fn no_runtime_and_no_credential() {
    let site = site();
    let runtime = |command: &str| json!({ "integrations": { "runtime": { "adapter": "claude", "file": null, "command": command } } });
    site.team(runtime("no-such-program"), json!([]));
    let refusal = site.refused(&["up", "--port", "0"]);
    assert!(refusal.contains("no-such-program"), "{refusal}");

    site.team(runtime("true"), json!([]));
    let refusal = site.refused(&["up", "--port", "0"]);
    assert!(refusal.contains("claude setup-token") && refusal.contains("ANTHROPIC_API_KEY"), "{refusal}");
    assert_eq!(std::fs::read_dir(site.path("state/workplace")).unwrap().count(), 0, "nothing is imported yet");
}

#[test]
fn a_stale_announcement_is_not_followed() {
    let site = site();
    site.team(json!({}), json!([]));
    site.up().kill();
    assert_snapshot!(site.refused(&["ticket", "list"]), @"office.not_running: The office is not running. Start it with `ost up`, or with `ost up --detach` to leave it running.");
    assert_eq!(site.ost(&["down"])["stopped"], false);
}

#[test]
fn unknown_names() {
    let site = site();
    site.team(json!({}), json!([]));
    let _up = site.up();
    let mistakes: [&[&str]; 10] = [
        &["ticket", "show", "ACME-9"],
        &["ticket", "create", "--title", "Hello", "--assignee", "sma"],
        &["ticket", "create", "--title", " "],
        &["ticket", "create", "--title", "Hello", "--as", "eve"],
        &["ticket", "create", "--title", "Hello", "--status", "redy"],
        &["pr", "merge", "7"],
        &["pause", "sma"],
        &["watch", "nobody"],
        &["explain", "ACME-9"],
        &["handback", "done"],
    ];
    assert_snapshot!(mistakes.map(|args| format!("ost {}\n  {}", args.join(" "), site.refused(args))).join("\n"));
    assert_eq!(site.ost(&["ticket", "list"]), json!([]));

    assert_eq!(site.ost(&["events"]), json!([]));
    assert!(site.refused(&["events", "retry", "tracker:9"]).starts_with("event.not_found"));

    let plain = site.run(&["ticket", "show", "ACME-9"]);
    assert!(plain.code == Some(1) && plain.out.is_empty() && plain.err.starts_with("error: "), "{plain:?}");
    assert_eq!(site.run(&["ticket", "create"]).code, Some(2));
}

#[test]
fn a_remote_of_the_users_own_is_left_alone() {
    let site = site();
    site.team(json!({}), json!([]));
    site.git(&["remote", "add", "outstaff", "../elsewhere"]);
    assert!(site.refused(&["remote", "add"]).contains("git remote rename"));
    assert_eq!(site.git(&["remote", "get-url", "outstaff"]), "../elsewhere");
}

#[test]
fn a_state_that_is_another_projects() {
    let site = site();
    site.team(json!({}), json!([]));
    drop(site.up());
    site.commit("later.txt", "The same project, further on.\n");
    drop(site.up());

    let mut sam = person("sam", "developer");
    sam["repos"] = json!({ "store": "write" });
    site.team(json!({ "repos": [site.repo(json!({ "name": "store" }))], "people": [sam] }), json!([]));
    assert!(site.refused(&["up", "--port", "0"]).contains("already has `store` as `shop`"));

    site.team(json!({}), json!([]));
    std::fs::remove_dir_all(site.path("shop/.git")).unwrap();
    site.git(&["init", "--quiet", "--initial-branch=main"]);
    site.commit("other.txt", "Something else.\n");
    assert!(site.refused(&["up", "--port", "0"]).contains("is another project's"));
}

#[test]
fn a_team_file_elsewhere_still_leads_to_the_project() {
    for place in ["config/teams/web.yaml", "../shared"] {
        let site = site();
        assert_eq!(site.ost(&["init", "--team", place])["remote"], true, "{place}");
    }
}

#[test]
fn an_agents_own_token_cannot_be_handed_to_a_repository() {
    let site = site();
    site.team(
        json!({ "repos": [site.repo(json!({ "env": { "T": { "secret": "SLACK_BOT_TOKEN_SAM" } } }))] }),
        json!([]),
    );
    assert!(site.refused(&["team"]).contains("env.reserved_secret"));
}
