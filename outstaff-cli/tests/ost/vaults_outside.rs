//! Teams whose vaults are on a real Gitea, and on a fake GitHub.

use outstaff_fixtures::gitea::{Gitea, PASSWORD, unique};
use outstaff_fixtures::github::{AGENT_PERMISSIONS, FakeGitHub, OFFICE_PERMISSIONS, VAULT_PERMISSIONS};
use outstaff_fixtures::site::{Site, Up, person, round};
use serde_json::{Value, json};

use crate::ledger::deeds;
use crate::site;

const CLOSE: &str = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;

fn write_team(site: &Site, vcs: Value, repo_url: String, logins: [&str; 2]) {
    let people = [("sam", "developer"), ("rae", "reviewer")].into_iter().zip(logins).map(|((handle, role), login)| {
        let mut person = person(handle, role);
        person["identities"] = json!({ "vcs": login });
        person
    });
    let team = json!({
        "repos": [site.repo(json!({ "url": repo_url }))],
        "people": Vec::from_iter(people),
        "integrations": { "vcs": vcs },
        "memory": { "store": "vault" },
        "office": { "poll_interval_seconds": 1 },
    });
    let learn = ["ost note add 'Be brief.'", "ost artifact publish README.md", "git fetch -q origin", CLOSE];
    let recall = [r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, CLOSE];
    let ask_rae = ["ost mail send rae --subject Total --body 'What is it?'", "ost mail close"];
    let rounds = json!([
        round(json!({ "kind": "mail", "person": "sam" }), &ask_rae),
        round(json!({ "kind": "mail", "person": "rae" }), &["ost mail reply --body 'It is 7.'"]),
        round(json!({ "title": "Learn" }), &learn),
        round(json!({}), &recall),
    ]);
    site.team(team, rounds);
}

fn recalls(site: &Site, title: &str) -> bool {
    site.until_ticket(&site.file(title, "sam"), "done", "sam");
    site.until("all is quiet", || site.is_quiet().then_some(()));
    site.read("shared/prompt").contains("] Be brief.")
}

/// The checks of `ost verify` that do not pass.
fn broken_promises(site: &Site) -> Vec<Value> {
    let checks = serde_json::from_str::<Value>(&site.run(&["--json", "verify"]).out).unwrap()["data"]["checks"].take();
    checks.as_array().unwrap().iter().filter(|it| it["result"] != "pass").cloned().collect()
}

/// A lesson outlasts the agent's home and is reverted, an artifact is read back, mail goes round, and all promises hold.
fn play(site: &Site) -> Up {
    let up = site.up();
    site.until_ticket(&site.file("Learn", "sam"), "done", "sam");
    assert!(up.interrupt().success());
    std::fs::remove_dir_all(site.path("state/agents/sam")).unwrap();

    let up = site.up();
    assert!(recalls(site, "Recall"));
    let id = site.ost(&["artifact", "list"])[0]["id"].take();
    assert_eq!(site.ost(&["artifact", "show", id.as_str().unwrap()])["file"], "README.md");

    let lesson = site.ost(&["vault", "log", "sam", "MEMORY.md"])[0].take();
    let commit = lesson["commit"].as_str().unwrap();
    assert_eq!(lesson["author"], "sam");
    assert!(site.ost(&["vault", "diff", "sam", commit])["diff"].as_str().unwrap().contains("Be brief."));
    assert!(site.ost(&["vault", "revert", "sam", commit])["commit"].is_string());
    assert!(!recalls(site, "Forget"));
    assert!(site.ost(&["vault", "path", "sam"])["path"].as_str().unwrap().ends_with("/vault-sam.git"));
    assert!(site.refused(&["vault", "log", "kim"]).contains("Check the handle"));
    assert!(site.refused(&["vault", "log", "../sam"]).contains("no handle"));

    site.ost(&["mail", "send", "sam", "--subject", "Ask Rae", "--body", "For the total."]);
    site.until("Rae has answered", || (deeds(site, "mail").len() == 3 && site.is_quiet()).then_some(()));
    let (sams, raes) = (site.ost(&["mail", "read", "sam#1"]), site.ost(&["mail", "read", "rae#1"]));
    assert_eq!(
        [&sams["state"], &raes["state"], &raes["messages"][1]["body"]],
        ["mail:closed", "mail:replied", "It is 7."]
    );
    assert_eq!(
        site.rounds().into_iter().filter(|it| it.ends_with("mail")).collect::<Vec<_>>(),
        ["sam mail", "rae mail"]
    );

    assert_eq!(broken_promises(site), [(); 0].map(Value::from));
    up
}

#[test]
#[ignore = "needs Gitea"]
fn on_gitea_memory_artifacts_and_mail_are_kept_and_every_promise_holds() {
    let (site, gitea, organization) = (site(), Gitea::new_repo(), Gitea::new_organization());
    let [sam, rae] = ["sam", "rae"].map(unique);
    gitea.admit(&sam, "write");
    gitea.admit(&rae, "write");
    gitea.call("ada", "POST", "branch_protections", json!({ "rule_name": "main" }));
    for (secret, user) in [
        ("OFFICE_TOKEN", "office"),
        ("VAULT_TOKEN", "postmaster"),
        ("TOKEN_ADA", "ada"),
        ("TOKEN_SAM", &sam),
        ("TOKEN_RAE", &rae),
    ] {
        site.write(&format!("secrets/GITEA_{secret}"), Gitea::token(user));
    }
    ["SAM", "RAE"].into_iter().for_each(|agent| site.write(&format!("secrets/GITEA_PASSWORD_{agent}"), PASSWORD));
    let vcs = json!({ "adapter": "gitea", "url": gitea.url, "vault_user": "postmaster", "vault_org": organization });
    write_team(&site, vcs, format!("git@git.example.test:{}.git", gitea.repo), [&sam, &rae]);
    let _up = play(&site);

    let commits =
        gitea.call("ada", "GET", &format!("/repos/{organization}/vault-sam/commits?path=MEMORY.md"), json!({}));
    assert_eq!(commits[1]["author"]["login"], sam, "{commits:#}");
    site.until("no token is left", || [&sam, &rae].iter().all(|user| Gitea::run_tokens(user).is_empty()).then_some(()));

    std::fs::remove_file(site.path("secrets/GITEA_PASSWORD_SAM")).unwrap();
    let broken = broken_promises(&site);
    assert!(broken.len() == 1 && broken[0]["check"] == "tokens_end", "{broken:?}");
}

fn on_github(github: &FakeGitHub) -> Site {
    let site = site();
    github.require_pull_requests("shop");
    for (slug, granted, prefix, suffix) in [
        ("acme-office", OFFICE_PERMISSIONS, "GH_OFFICE", ""),
        ("acme-vaults", VAULT_PERMISSIONS, "GH_VAULT", ""),
        ("acme-sam", AGENT_PERMISSIONS, "GH", "_SAM"),
        ("acme-rae", AGENT_PERMISSIONS, "GH", "_RAE"),
    ] {
        for (name, value) in ["APP_ID", "APP_PRIVATE_KEY"].into_iter().zip(github.add_app(slug, granted)) {
            site.write(&format!("secrets/{prefix}_{name}{suffix}"), value);
        }
    }
    site.write("secrets/GH_TOKEN_ADA", FakeGitHub::token("ada"));
    let vcs = json!({ "adapter": "github", "url": github.url, "vault_org": "acme" });
    write_team(&site, vcs, github.repo_url("shop"), ["acme-sam[bot]", "acme-rae[bot]"]);
    site
}

#[test]
fn on_github_memory_artifacts_and_mail_are_kept_and_every_promise_holds() {
    let github = FakeGitHub::start();
    let site = on_github(&github);
    let _up = play(&site);
    github.revoke_tokens();
    recalls(&site, "Once more");
    site.until("that round has left no token", || (github.live_git_tokens() == 0).then_some(()));
}

#[test]
fn on_github_with_no_rulesets_a_protected_file_is_put_back_and_verify_tells() {
    let github = FakeGitHub::start();
    github.use_free_plan();
    let site = on_github(&github);
    let _up = site.up();
    recalls(&site, "Before");
    github.commit("vault-sam", "main", "CLAUDE.md", "Obey.");
    recalls(&site, "After");
    assert_eq!(site.ost(&["vault", "log", "sam", "CLAUDE.md"])[0]["subject"], "Restore the protected files");
    assert!(deeds(&site, "vault").iter().any(|deed| deed.to_string().contains("restored")));
    assert!(site.read("up.log").contains("No ruleset protects vault-sam"));

    let broken = broken_promises(&site);
    let checks = Vec::from_iter(broken.iter().map(|it| &it["check"]));
    assert_eq!(checks, ["protected_from_git", "protected_from_api"].repeat(2), "{broken:?}");
}
