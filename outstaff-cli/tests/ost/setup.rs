//! `ost setup`.

use std::fs::File;
use std::os::unix::fs::PermissionsExt;

use outstaff_fixtures::cluster::Cluster;
use outstaff_fixtures::gitea::Gitea;
use outstaff_fixtures::github::{FakeGitHub, WEBHOOK_SECRET};
use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_fixtures::site::{Ran, Site, person};
use serde_json::{Value, json};

use crate::site;

/// Runs `ost setup` with these lines for its input.
fn answering(site: &Site, options: &[&str], lines: &[String]) -> Ran {
    site.write("answers", lines.join("\n") + "\n");
    Ran::of(site.ost_command(&["setup"]).args(options).stdin(File::open(site.path("answers")).unwrap()))
}

fn missing(site: &Site) -> Vec<String> {
    let ran = site.run(&["setup", "--json"]);
    let printed: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((&printed["error"]["code"], ran.err.as_str()), (&json!("setup.incomplete"), ""));
    printed["data"]["missing"].as_array().unwrap().iter().map(|it| it["secret"].as_str().unwrap().into()).collect()
}

fn agent(handle: &str, login: &str) -> Value {
    let mut agent = person(handle, "developer");
    agent["identities"] = json!({ "vcs": login, "tracker": login });
    agent
}

#[test]
fn the_tokens_are_made_once_where_the_office_finds_them_and_no_backup_does() {
    let mut site = site();
    site.env.remove("OUTSTAFF_SECRETS_DIR");
    site.team(json!({}), json!([]));
    let printed = site.run(&["setup"]).succeeded();
    let file = "state/secrets/OUTSTAFF_AGENT_TOKEN_SAM";
    let token = site.read(file);
    assert!(token.len() == 64 && !printed.contains(&token), "{printed}");
    assert_eq!(site.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!((site.ost(&["setup"])["saved"].take(), site.read(file)), (json!([]), token.clone()));

    let cluster = Cluster::new(&site, &["sam"]);
    let _office = cluster.office();
    let _sam = cluster.start(cluster.agent_command("sam", "sam").env("OUTSTAFF_AGENT_TOKEN", token));
    site.ost(&["backup", "../backup"]);
    assert!(!site.path("backup/secrets").exists());
}

#[test]
fn it_names_what_each_service_lacks_and_asks_only_for_that() {
    let site = site();
    let people = [person("sam", "developer"), person("kim", "developer")];
    let repo = site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }));
    let chat = json!({ "adapter": "slack", "url": "http://127.0.0.1:1" });
    let integrations = json!({ "chat": chat, "runtime": { "adapter": "claude", "file": null } });
    site.team(json!({ "people": people, "repos": [repo], "integrations": integrations }), json!([]));
    site.write("secrets/SLACK_APP_TOKEN_SAM", "made-up");
    let sams = ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY", "SLACK_BOT_TOKEN_SAM", "SHOP_DEPLOY"];
    assert_eq!(missing(&site), [&sams[..], &["SLACK_BOT_TOKEN_KIM", "SLACK_APP_TOKEN_KIM"]].concat());

    let ran = answering(&site, &[], &[" made-up-token ", "", "made-up-too"].map(String::from));
    assert!(ran.err.contains("ost slack manifest sam") && !format!("{ran:?}").contains("made-up"), "{ran:#?}");
    assert_eq!(site.read("secrets/CLAUDE_CODE_OAUTH_TOKEN"), "made-up-token");
    assert_eq!(missing(&site), ["SLACK_BOT_TOKEN_SAM", "SLACK_BOT_TOKEN_KIM", "SLACK_APP_TOKEN_KIM"]);
}

#[test]
fn a_new_project_on_its_a_plan_gets_its_columns_label_and_fields() {
    let (site, plan) = (site(), FakePlan::new_project(Version::Early, "ada", "Ada Lovelace"));
    ["office", "sam"].into_iter().for_each(|login| plan.plan().add_member(login, login));
    let tracker = json!({ "adapter": "itsaplan", "url": plan.url(), "project": "ACME" });
    let integrations = json!({ "tracker": tracker, "knowledge": null });
    site.team(json!({ "people": [agent("sam", "sam")], "integrations": integrations }), json!([]));
    let ran = answering(&site, &[], &["office", "sam"].map(FakePlan::key));
    assert!(ran.code == Some(1) && ran.out.contains("ost setup --derive"), "{ran:#?}");
    assert!(site.refused(&["setup", "--derive"]).contains("ITSAPLAN_API_KEY_ADA"));

    let printed = answering(&site, &["--derive"], &[FakePlan::key("ada")]).succeeded();
    let added = "column In Review, column Blocked, label needs-human, field Agent tokens, field Agent cost";
    assert!(printed.contains(added) && printed.contains("tracker.fields"), "{printed}");
    assert_eq!(site.ost(&["setup", "--derive"])["derived"], json!([]));
}

#[test]
#[ignore = "needs Gitea"]
fn a_repository_on_gitea_gets_its_labels() {
    let (site, gitea) = (site(), Gitea::new_repo());
    let service = json!({ "adapter": "gitea", "url": gitea.url, "project": null });
    let repo = site.repo(json!({ "url": format!("{}/{}", gitea.url, gitea.repo) }));
    let integrations = json!({ "vcs": service, "tracker": service });
    site.team(json!({ "people": [agent("sam", "sam")], "repos": [repo], "integrations": integrations }), json!([]));
    answering(&site, &["--derive"], &["office", "sam"].map(Gitea::token)).succeeded();
    let labels = gitea.call("ada", "GET", "labels", Value::Null).to_string();
    assert!(["agent:sam", "status:Canceled", "needs-human"].iter().all(|it| labels.contains(it)), "{labels}");
    assert_eq!(site.ost(&["setup", "--derive"])["derived"], json!([]));
}

fn visit(url: &str) -> String {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { client.get(url).send().await.unwrap().text().await.unwrap() })
}

fn attribute(page: &str, name: &str) -> String {
    let value = page.split(&format!(" {name}=\"")).nth(1).and_then(|rest| rest.split('"').next());
    value.unwrap_or_else(|| panic!("{page}")).replace("&quot;", "\"")
}

#[test]
fn the_apps_on_github_are_made_from_manifests_and_then_its_labels() {
    let (mut site, github) = (site(), FakeGitHub::start());
    let integrations = json!({ "vcs": { "adapter": "github", "url": github.url }, "tracker": { "adapter": "github", "project": null } });
    let (people, repos) = ([agent("sam", "shop-sam[bot]")], [site.repo(json!({ "url": github.repo_url("shop") }))]);
    let office = json!({ "events": "webhook" });
    site.team(json!({ "people": people, "repos": repos, "integrations": integrations, "office": office }), json!([]));
    site.env.extend([("BROWSER", "true".into()), ("OUTSTAFF_PUBLIC_URL", "https://office.example".into())]);
    assert_eq!(missing(&site), ["GH_OFFICE_APP_PRIVATE_KEY", "GH_APP_PRIVATE_KEY_SAM"]);

    site.write("answers", "y\ny\n");
    let mut setup = site.ost_command(&["setup", "--derive"]);
    let mut setup = Cluster::new(&site, &["sam"]).spawn(setup.stdin(File::open(site.path("answers")).unwrap()));
    let url = site.until("it gives a link", || {
        Some(site.read("up.log").split_once("machine:\n  ")?.1.split_once('\n')?.0.to_owned())
    });
    let (mut page, mut manifests) = (visit(&url), Vec::new());
    for _ in 0..2 {
        let (action, mut manifest) = (attribute(&page, "action"), attribute(&page, "value").parse::<Value>().unwrap());
        let state = action.strip_prefix(&format!("{}/organizations/acme/settings/apps/new?", github.url)).unwrap();
        let back =
            format!("{}?code={}", manifest["redirect_url"].as_str().unwrap(), github.confirm_manifest(&manifest));
        assert_eq!(visit(&format!("{back}&state=stale")), page);
        assert!(visit(&format!("{url}?code=0&{state}")).contains("Could not fetch"));
        page = visit(&format!("{back}&{state}"));
        manifest.as_object_mut().unwrap().retain(|key, _| !key.ends_with("url"));
        manifests.push(manifest);
    }
    insta::assert_json_snapshot!(manifests);
    assert!(page.contains("/apps/shop-sam/installations/new"), "{page}");
    let (ended, said) = (site.until("it has ended", || setup.ended()), site.read("up.log"));
    assert!(ended.success() && said.contains("label agent:sam") && said.contains("repo.shop"), "{said}");
    assert_eq!(site.read("secrets/GH_WEBHOOK_SECRET"), WEBHOOK_SECRET);
    assert!(![said, page].concat().contains("PRIVATE KEY"));
    let again = site.ost(&["setup", "--derive"]);
    assert_eq!([&again["saved"], &again["derived"]], [&json!([]); 2]);
}
