//! From a ticket to a merged pull request.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, Site, round};
use serde_json::{Value, json};

use crate::{OST, site};

const ANSWER_THE_REVIEW: &str = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt" && echo more > more.txt && git add . && git commit -q -m More && git push -q origin HEAD"#;

fn script() -> Value {
    json!([
        round(json!({ "kind": "assigned" }), &[OPEN_A_PULL_REQUEST]),
        round(json!({ "kind": "review_feedback" }), &[ANSWER_THE_REVIEW])
    ])
}

/// All of a checkout that is the user's.
fn checkout(site: &Site) -> [String; 5] {
    [
        site.git(&["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=all"]),
        site.git(&["diff"]),
        site.git(&["ls-files", "--stage"]),
        site.git(&["for-each-ref"]),
        site.git(&["worktree", "list"]),
    ]
}

#[test]
fn a_ticket_becomes_merged_work_across_a_restart() {
    let site = site();
    site.team(json!({}), script());
    site.ost(&["remote", "add"]);
    site.git(&["switch", "--quiet", "--create", "my-work"]);
    site.commit("private.txt", "not shared\n");
    site.write("shop/staged.txt", "staged\n");
    site.git(&["add", "staged.txt"]);
    site.write("shop/README.md", "# Half an edit\n");
    let before = checkout(&site);

    let up = site.up();
    let key = site.file("Say hi", "sam");
    site.until_ticket(&key, "review", "ada");
    let listed = site.ost(&["pr", "list"]);
    for (field, value) in
        [("repo", "shop"), ("state", "open"), ("author", "sam"), ("ticket", "ACME-1"), ("head", "feat/ACME-1")]
    {
        assert_eq!(listed[0][field], value);
    }
    assert_eq!(site.ost(&["status"])["waiting"]["tickets"][0]["prs"], json!(["shop#1"]));
    assert!(up.interrupt().success());

    let _up = site.up();
    site.ost(&["pr", "review", "1", "--request-changes", "--body", "- Say more than that."]);
    site.until("Sam has read the review", || site.read("shared/prompt").contains("Say more than that.").then_some(()));
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "review", "1", "--approve"]);
    site.ost(&["pr", "merge", "1"]);
    site.until_ticket(&key, "done", "sam");
    assert_eq!(site.rounds(), ["sam review_feedback"]);
    assert_eq!(checkout(&site), before);

    site.git(&["stash", "--quiet"]);
    site.git(&["switch", "--quiet", "main"]);
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert_eq!(
        [site.read("shop/ACME-1.txt"), site.read("shop/more.txt"), site.read("shop/private.txt")],
        ["ACME-1\n", "more\n", ""]
    );
}

#[test]
fn init_is_all_that_a_repository_needs() {
    let mut site = Site::bare(OST);
    site.env.remove("OUTSTAFF_STATE_DIR");
    site.git(&["init", "--quiet", "--initial-branch=stable"]);
    site.commit("README.md", "# Shop\n");
    assert_eq!(site.ost(&["init"])["created"], true);
    assert_eq!(site.ost(&["validate"]), json!({ "problems": [] }));
    assert_eq!(site.ost(&["team"])["people"][0]["handle"], "sam");

    let written =
        site.read("shop/.outstaff/team.yaml").replace("{ adapter: claude }", "{ adapter: script, file: script.yaml }");
    site.team(json!({}), script());
    site.write("shop/.outstaff/team.yaml", &written);
    assert_eq!(site.ost(&["init"])["created"], false);
    assert_eq!(site.read("shop/.outstaff/team.yaml"), written);

    let up = site.up();
    assert!(site.happenings()[0]["text"].as_str().unwrap().contains("git pull outstaff stable"));
    assert!(site.path("home/.local/state/outstaff").is_dir());
    site.commit("later.txt", "Ada's own.\n");
    site.git(&["push", "--quiet", "outstaff", "stable"]);
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    site.ost(&["pr", "merge", "1"]);
    site.until_ticket("SHOP-1", "done", "sam");

    // From a folder below, through a proxy that is not there, with the team file broken meanwhile.
    site.write("shop/.outstaff/team.yaml", "people: [");
    let mut pull = site.command("git");
    pull.current_dir(site.path("shop/.outstaff")).env("http_proxy", "http://127.0.0.1:9");
    Ran::of(pull.args(["pull", "--quiet", "--ff-only", "outstaff", "stable"])).succeeded();
    assert_eq!(site.read("shop/SHOP-1.txt"), "SHOP-1\n");
    let config = site.read("shop/.git/config");
    assert!(!config.contains(&up.token) && !config.contains(&up.url), "{config}");

    assert_eq!(site.ost(&["down"])["stopped"], true);
    let stopped = Ran::of(site.command("git").args(["fetch", "outstaff"]));
    assert!(stopped.code != Some(0) && stopped.err.contains("Start it with `ost up`"), "{stopped:?}");
}

#[test]
fn a_blocked_ticket_comes_back_with_what_is_needed() {
    let site = site();
    let stuck = r#"ost handback blocked --summary "Which currency?""#;
    site.team(
        json!({}),
        json!([round(json!({ "kind": "assigned" }), &[stuck]), round(json!({}), &[OPEN_A_PULL_REQUEST])]),
    );
    let _up = site.up();
    let key = site.file("Show prices", "sam");
    let ticket = site.until_ticket(&key, "blocked", "ada");
    assert_eq!(
        (&ticket["comments"][0]["author"], &ticket["comments"][0]["body"]),
        (&json!("sam"), &json!("Which currency?"))
    );
    assert!(site.run(&["status"]).succeeded().contains("Which currency?"));

    site.ost(&["ticket", "comment", &key, "Euros."]);
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.rounds(), ["sam assigned", "sam ticket_comment"]);
    assert_eq!(site.ost(&["work"]), json!([]), "the blocked item is closed by the one that finished its work");
}

#[test]
fn a_run_that_keeps_failing_ends_with_a_human() {
    let site = site();
    let retry = json!({ "policies": { "retry": { "base_minutes": 0, "max_failures": 2 } } });
    site.team(retry, json!([round(json!({}), &["git push origin HEAD:main"])]));
    let _up = site.up();
    let ticket = site.until_ticket(&site.file("Push to main", "sam"), "blocked", "ada");
    assert!(ticket["comments"][0]["body"].as_str().unwrap().starts_with("failed 2 times:"), "{ticket:#}");
    assert_eq!(site.ost(&["work", "show", "w1"])["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn explain_says_why_with_or_without_the_office() {
    let site = site();
    site.team(json!({}), json!([]));
    let up = site.up();
    site.ost(&["ticket", "create", "--title", "Some day", "--assignee", "sam", "--status", "backlog"]);
    let recent =
        site.until("it is judged", || Some(site.ost(&["explain", "--recent", "5"])).filter(|it| it[0].is_object()));
    assert_eq!(recent[0]["event"]["type"], "ticket.created");
    assert_eq!(recent[0]["decisions"], json!([{ "type": "drop", "reason": "no policy matched" }]));

    let by_event = site.run(&["explain", recent[0]["event"]["id"].as_str().unwrap()]).succeeded();
    assert!(by_event.contains("assigned_to_assignee") && by_event.contains("backlog"), "{by_event}");
    drop(up);
    assert!(site.run(&["explain", "acme-1"]).succeeded().contains(&by_event));
}

#[test]
fn a_detached_office_can_be_watched_and_stopped() {
    let site = site();
    site.team(json!({}), script());
    let started = site.ost(&["up", "--detach", "--port", "0"]);
    let stop = StopOnDrop(&site);
    assert_eq!(site.ost(&["status"])["url"], started["url"]);
    assert!(site.refused(&["up", "--detach"]).starts_with("office.already_running"));

    let watched = std::fs::File::create(site.path("watched")).unwrap();
    let mut watch = site.ost_command(&["watch", "sam"]).stdout(watched).spawn().unwrap();
    site.until("it is watching", || site.read("watched").contains("Following sam").then_some(()));
    site.until_ticket(&site.file("Say \x1b[31mhi", "sam"), "review", "ada");
    drop(stop);
    assert!(watch.wait().unwrap().success());
    let watched = site.read("watched");
    assert!(watched.contains("sam [run] git switch") && watched.contains("Say \u{fffd}[31mhi"), "{watched}");
    assert_eq!(site.ost(&["down"])["stopped"], false);
}

struct StopOnDrop<'a>(&'a Site);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.run(&["down"]);
    }
}

#[test]
fn a_huge_ticket_still_runs() {
    let site = site();
    site.team(
        json!({}),
        json!([round(json!({}), &[r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, OPEN_A_PULL_REQUEST])]),
    );
    let up = site.up();
    let api = crate::api::Api::of(&up);
    api.verb("ticket_create", json!({ "title": "Ошибка входа 🙂", "body": "aΩ🙂".repeat(45_000) }));
    for number in 0..200 {
        api.verb("ticket_comment", json!({ "key": "ACME-1", "body": format!("{number} {}", "🙂".repeat(5000)) }));
    }
    site.ost(&["ticket", "assign", "ACME-1", "sam"]);
    assert_eq!(site.until_ticket("ACME-1", "review", "ada")["title"], "Ошибка входа 🙂");
    let prompt = site.read("shared/prompt");
    assert!(prompt.contains("199 🙂") && prompt.len() < 1 << 20, "{} bytes", prompt.len());
    assert!(prompt.contains("Some text was cut short or left out."));
}
