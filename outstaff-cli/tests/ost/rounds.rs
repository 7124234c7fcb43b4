//! What a round is given, and what it leaves behind.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, person, round};
use serde_json::json;

use crate::site;

#[test]
fn finished_items_leave_no_worktree_and_no_scratch() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    let _up = site.up();
    let keys = ["One", "Two", "Three", "Four", "Five"].map(|title| site.file(title, "sam"));
    site.until_ticket(&keys[4], "review", "ada");
    let is_empty = |name: &str| std::fs::read_dir(site.path("state/agents/sam").join(name)).unwrap().next().is_none();
    site.until("all is cleared away", || (is_empty("worktrees/shop") && is_empty("scratch")).then_some(()));
}

#[test]
fn a_verb_publishes_no_secret_of_the_repositorys() {
    let mut site = site();
    site.env.insert("SHOP_DEPLOY", "made-up-value".into());
    site.commit(
        "report.sh",
        r#"ost ticket comment ACME-1 "It is $DEPLOY." && echo "$DEPLOY" > log && ! ost ticket attach ACME-1 log"#,
    );
    let repo = site.repo(json!({ "env": { "DEPLOY": { "secret": "SHOP_DEPLOY" } } }));
    site.team(json!({ "repos": [repo] }), json!([round(json!({}), &["sh report.sh", "ost ticket move ACME-1 done"])]));
    let _up = site.up();
    let ticket = site.until_ticket(&site.file("Report", "sam"), "done", "sam");
    assert_eq!(ticket["comments"][0]["body"], "It is ***.");
    assert!(!site.run(&["ticket", "show", "ACME-1"]).succeeded().contains("Attachments"));
    assert!(
        site.read("up.out").contains("handed")
            && !(site.read("up.out") + &site.read("up.log")).contains("made-up-value")
    );
}

#[test]
fn author_and_reviewer_are_told_the_repositorys_conventions() {
    let site = site();
    let files = [
        "CONTRIBUTING.md",
        "AGENTS.md",
        ".github/CONTRIBUTING.md",
        "docs/CONTRIBUTING.md",
        ".github/pull_request_template.md",
    ];
    files.iter().for_each(|name| site.commit(name, "Be brief.\n"));
    let keep = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/$OUTSTAFF_KIND""#;
    let team = json!({
        "repos": [site.repo(json!({ "conventions": "One commit each." }))],
        "people": [person("sam", "developer"), person("rae", "reviewer")],
    });
    site.team(
        team,
        json!([round(json!({ "person": "sam" }), &[keep, OPEN_A_PULL_REQUEST]), round(json!({}), &[keep])]),
    );
    let _up = site.up();
    site.file("Say hi", "sam");
    for kind in ["assigned", "review"] {
        let prompt = site.until("the prompt is kept", || {
            Some(site.read(&format!("shared/{kind}"))).filter(|it| it.contains("Scratch"))
        });
        assert!(files.iter().chain(&["One commit each."]).all(|name| prompt.contains(name)), "{prompt}");
    }
}

#[test]
fn git_stores_no_credential_and_a_humans_command_is_refused() {
    let site = site();
    let ask = r#"printf 'protocol=http\nhost=forge\nusername=sam\npassword=made-up-value\n' | ost git-credential"#;
    let steps = [
        &format!(r#"{{ {ask} store && {ask} erase; }} > "$SHARED/said""#),
        r#"! ost status 2> "$SHARED/status""#,
        OPEN_A_PULL_REQUEST,
    ];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    let _up = site.up();
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    assert_eq!(site.read("shared/said"), "");
    assert!(site.read("shared/status").contains("That command is a human's"));
}
