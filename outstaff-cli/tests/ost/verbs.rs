//! The verbs, from a human's shell and from a round's.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, round};
use serde_json::{Value, json};

use crate::site;

fn on(kind: &str, lines: &[&str]) -> Value {
    round(json!({ "kind": kind }), lines)
}

fn until_rounds(site: &Site, count: usize) {
    site.until("the rounds are over", || (site.rounds().len() == count && site.is_quiet()).then_some(()));
}

#[test]
fn a_human_plans_work() {
    let site = site();
    site.team(json!({}), json!([]));
    let _up = site.up();
    site.write("notes.md", "- one\n- two\n");
    let (notes, copy) = (site.path("notes.md"), site.path("copy.md"));
    let (notes, copy) = (notes.to_str().unwrap(), copy.to_str().unwrap());
    site.ost(&["milestone", "create", "--title", "Launch"]);
    site.ost(&["ticket", "create", "--title", "Round the totals", "--body-file", notes]);
    let plan = ["--parent", "acme-1", "--label", "bug", "--priority", "2", "--milestone", "launch"];
    let twin = site.ost(&[&["ticket", "create", "--title", "Round totals"][..], &plan].concat());
    assert_eq!(twin["similar"], json!(["ACME-1"]));
    let third = site.ost(&["ticket", "create", "--title", "Ship", "--blocked-by", "ACME-2", "--assignee", "me"]);
    assert_eq!(json!([third["blocked_by"], third["status"], third["assignee"]]), json!([["ACME-2"], "ready", "ada"]));
    assert!(
        site.refused(&["ticket", "create", "--title", "No", "--relates", "ACME-9"]).starts_with("ticket.not_found")
    );
    site.ost(&["ticket", "link", "ACME-2", "relates", "ACME-3"]);
    site.ost(&["ticket", "edit", "ACME-2", "--field", "points=3", "--label", "cart", "--remove-label", "bug"]);
    site.ost(&["ticket", "attach", "ACME-2", notes]);
    site.ost(&["ticket", "comment", "ACME-2", "--body-file", notes]);
    site.ost(&["doc", "create", "--title", "Rounding", "--body", "Half up.", "--ticket", "ACME-2"]);
    site.ost(&["ticket", "attachment", "ACME-2", "notes.md", "--output", copy]);
    assert_eq!(site.read("copy.md"), "- one\n- two\n");
    let calls: [&[&str]; 7] = [
        &["ticket", "show", "ACME-2"],
        &["milestone", "show", "Launch"],
        &["ticket", "parent", "ACME-2", "none"],
        &["ticket", "link", "ACME-3", "blocked_by", "ACME-2", "--remove"],
        &["ticket", "list", "--status", "open"],
        &["milestone", "close", "Launch"],
        &["work", "list"],
    ];
    insta::assert_snapshot!(site.portable(&calls.map(|call| site.run(call).succeeded()).join("\n")));
}

#[test]
fn a_document_is_a_result_and_a_comment_on_it_wakes_its_author() {
    let site = site();
    let write = ["ost doc create --title Plan --body 'Ask @stranger.'", r#"ost work > "$SHARED/queue""#];
    let answer = [
        "ost doc update 1 --body Better",
        r#"ost doc comments 1 > "$SHARED/comments""#,
        r#"ost doc reply 1 --to "$(sed -n 's/^Comment \(.*\): .*/\1/p' "$SHARED/comments")" --body Done"#,
    ];
    site.team(json!({}), json!([on("assigned", &write), on("doc_feedback", &answer)]));
    let _up = site.up();
    let key = site.file("Plan it", "sam");
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.read("shared/queue"), "w1 ACME-1 \"Plan it\" (assigned, sam, active)\n");
    assert_eq!(site.ost(&["doc", "show", "1"])["body"], "Ask @\u{200b}stranger.");
    site.ost(&["doc", "comment", "1", "--body", "Say more"]);
    until_rounds(&site, 2);
    assert_eq!(site.rounds(), ["sam assigned", "sam doc_feedback"]);
    assert_eq!(site.ost(&["doc", "comments", "1"])[0]["comments"][1]["body"], "Done");
    assert_eq!(site.ost(&["ticket", "show", &key])["docs"][0]["version"], 2);
}

#[test]
fn a_round_answers_an_inline_review_on_its_own_pull_request() {
    let site = site();
    let answer = [
        r#"ost pr reply --thread "$(ost pr threads | sed -n 's/^Thread \([^ ]*\) .*/\1/p')" --body Fixed --resolve"#,
        "ost pr update --title Better --body New",
    ];
    site.team(json!({}), json!([on("assigned", &[OPEN_A_PULL_REQUEST]), on("review_feedback", &answer)]));
    let _up = site.up();
    let key = site.file("Add up", "sam");
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "review", "1", "--comment", "ACME-1.txt:1:Why: this?"]);
    until_rounds(&site, 2);
    let thread = site.ost(&["pr", "threads", "1"])[0].take();
    assert_eq!(
        json!([thread["comments"][0]["body"], thread["comments"][1]["body"], thread["resolved"]]),
        json!(["Why: this?", "Fixed", true])
    );
    assert_eq!(site.ost(&["pr", "status", "1"])["title"], "Better");
    assert!(site.refused(&["pr", "status"]).starts_with("option.missing"));
    assert_eq!(site.ost(&["pr", "close", "1"])["state"], "closed");
}

#[test]
fn a_failed_checks_log_is_shown_without_its_secrets() {
    let site = site();
    let check = json!({ "name": "tests", "run": "echo first; echo password=madeup12345; exit 1" });
    let rounds = json!([on("assigned", &[OPEN_A_PULL_REQUEST]), on("ci_failed", &[r#"ost ci log > "$SHARED/log""#])]);
    site.team(json!({ "repos": [site.repo(json!({ "checks": [check] }))] }), rounds);
    let _up = site.up();
    site.file("Add up", "sam");
    until_rounds(&site, 2);
    assert!(site.read("shared/log").contains("> first\n> password=***"));
    assert_eq!(site.ost(&["pr", "checks", "1"])["state"], "failed");
}

#[test]
fn a_permission_is_checked_with_no_office() {
    let site = site();
    site.team(json!({}), json!([]));
    site.git(&["branch", "-m", "stable"]);
    let check = |extra: &[&str]| site.ost(&[&["permissions", "check", "--person", "sam"], extra].concat());
    assert_eq!(check(&["git push origin stable"])["rule"], "git.push_default_branch");
    assert_eq!(check(&["git push origin feature"])["decision"], "allow");
    assert_eq!(check(&["--chat", "ost pr open --title x"])["decision"], "deny");
    assert!(site.refused(&["permissions", "check", "--person", "sma", "ls"]).starts_with("person.unknown"));
}
