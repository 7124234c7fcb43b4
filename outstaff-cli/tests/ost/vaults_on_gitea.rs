//! A team whose vaults are on a real Gitea.

use outstaff_fixtures::gitea::{Gitea, unique};
use outstaff_fixtures::site::{person, round};
use serde_json::{Value, json};

use crate::site;

#[test]
#[ignore = "needs Gitea"]
fn memory_and_artifacts_are_kept_there_and_every_promise_but_that_of_tokens_holds() {
    let (mut site, gitea, prefix) = (site(), Gitea::new_repo(), unique("vault") + "-");
    gitea.call("ada", "POST", "branch_protections", json!({ "rule_name": "main" }));
    for (secret, user) in [
        ("GITEA_OFFICE_TOKEN", "office"),
        ("GITEA_VAULT_TOKEN", "keeper"),
        ("GITEA_TOKEN_SAM", "sam"),
        ("GITEA_TOKEN_RAE", "rae"),
    ] {
        site.env.insert(secret, Gitea::token(user).into());
    }
    let people = [("sam", "developer"), ("rae", "reviewer")].map(|(handle, role)| {
        let mut person = person(handle, role);
        person["identities"] = json!({ "vcs": handle });
        person
    });
    let team = json!({
        "repos": [site.repo(json!({ "url": format!("git@git.example.test:{}.git", gitea.repo) }))],
        "people": people,
        "integrations": { "vcs": { "adapter": "gitea", "url": gitea.url, "vault_user": "keeper" } },
        "memory": { "store": "vault", "repo_prefix": prefix },
    });
    let close = r#"ost ticket move "$OUTSTAFF_TICKET" done"#;
    let learn = ["ost note add 'Be brief.'", "ost artifact publish README.md", close];
    let recall = [r#"grep -q '] Be brief.' "$OUTSTAFF_PROMPT_FILE""#, close];
    site.team(team, json!([round(json!({ "title": "Learn" }), &learn), round(json!({}), &recall)]));
    let up = site.up();
    site.until_ticket(&site.file("Learn", "sam"), "done", "sam");
    assert!(up.interrupt().success());
    std::fs::remove_dir_all(site.path("state/agents/sam")).unwrap();

    let _up = site.up();
    site.until_ticket(&site.file("Recall", "sam"), "done", "sam");
    let commits = gitea.call("ada", "GET", &format!("/repos/keeper/{prefix}sam/commits?path=MEMORY.md"), json!({}));
    assert_eq!(commits[0]["author"]["login"], "sam", "{commits:#}");
    let id = site.ost(&["artifact", "list"])[0]["id"].take();
    assert_eq!(site.ost(&["artifact", "show", id.as_str().unwrap()])["file"], "README.md");

    let checks = serde_json::from_str::<Value>(&site.run(&["--json", "verify"]).out).unwrap()["data"]["checks"].take();
    let failed = checks.as_array().unwrap().iter().filter(|it| it["result"] != "pass").map(|it| &it["check"]);
    assert_eq!(Vec::from_iter(failed), ["tokens_end", "tokens_end"], "{checks:#}");
}
