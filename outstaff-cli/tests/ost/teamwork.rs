//! The longer stories, on the built-in workplace.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, person, round};
use serde_json::{Value, json};

use crate::site;

const PUSH: &str = "git push -q --force-with-lease origin HEAD";

fn kind(kind: &str) -> Value {
    json!({ "kind": kind })
}

fn until_rounds(site: &Site, expected: &[&str]) {
    site.until(&format!("the rounds are {expected:?}"), || {
        (site.rounds() == expected && site.is_quiet()).then_some(())
    });
}

#[test]
fn a_failed_check_is_fixed() {
    let site = site();
    let check = json!({ "name": "tests", "run": "test -e fixed || { cat leaks; echo 'expected 3, got 2'; exit 1; }" });
    let leaks = [
        "STRIPE_SECRET_KEY=madeup1111",
        r#"{"password":"madeup2"}"#,
        "password = madeup3",
        "DB_PASSWORD=madeup",
        "redis://:madeup4@db/0",
        "sk_live_madeup5555madeup5555",
    ];
    site.commit("leaks", &(leaks.join("\n") + "\n"));
    let fix =
        [r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, "touch fixed && git add . && git commit -q -m Fix", PUSH];
    let rounds = json!([round(kind("assigned"), &[OPEN_A_PULL_REQUEST]), round(kind("ci_failed"), &fix)]);
    site.team(json!({ "repos": [site.repo(json!({ "checks": [check] }))] }), rounds);
    let _up = site.up();
    let key = site.file("Add up", "sam");
    until_rounds(&site, &["sam assigned", "sam ci_failed"]);
    let shown = site.read("shared/prompt");
    assert!(
        shown.contains("expected 3, got 2") && shown.contains("DB_PASSWORD=***") && !shown.contains("madeup"),
        "{shown}"
    );
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "merge", "1"]);
    site.until_ticket(&key, "done", "sam");
}

#[test]
fn a_check_that_fails_after_the_merge_keeps_the_ticket_open_until_it_is_fixed() {
    let site = site();
    let check = r#"test -e fixed || test ! -e "$SHARED/strict""#;
    let fix = [
        "git switch -q -c follow-up && touch fixed && git add . && git commit -q -m Fix",
        PUSH,
        "ost pr open --title Fix",
    ];
    let rounds = json!([round(kind("assigned"), &[OPEN_A_PULL_REQUEST]), round(kind("merge_checks_failed"), &fix)]);
    site.team(json!({ "repos": [site.repo(json!({ "checks": [check] }))] }), rounds);
    let _up = site.up();
    let key = site.file("Deploy", "sam");
    site.until("the checks pass", || site.happenings().iter().find(|line| line["type"] == "pr.ci_passed").map(drop));
    site.write("shared/strict", "");
    site.ost(&["pr", "merge", "1"]);
    until_rounds(&site, &["sam assigned", "sam merge_checks_failed"]);
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "merge", "2"]);
    site.until_ticket(&key, "done", "sam");
}

#[test]
fn a_conflict_is_rebased() {
    let site = site();
    let edit = r#"echo "$OUTSTAFF_TICKET" >> README.md"#;
    let resolve = [
        "git rebase origin/main || { git checkout -q --ours README.md; echo ACME-2 >> README.md; git add .; GIT_EDITOR=true git rebase --continue; }",
        PUSH,
    ];
    site.team(
        json!({}),
        json!([round(kind("assigned"), &[edit, OPEN_A_PULL_REQUEST]), round(kind("rebase"), &resolve)]),
    );
    site.ost(&["remote", "add"]);
    let _up = site.up();
    let (_, second) = (site.file("One", "sam"), site.file("Two", "sam"));
    site.until_ticket(&second, "review", "ada");
    site.ost(&["pr", "merge", "1"]);
    until_rounds(&site, &["sam assigned", "sam assigned", "sam rebase"]);
    site.ost(&["pr", "merge", "2"]);
    site.until_ticket(&second, "done", "sam");
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert_eq!(site.read("shop/README.md"), "# Shop\nACME-1\nACME-2\n");
}

#[test]
fn a_stack_of_two_lands() {
    let site = site();
    let upper = [
        "git switch -q -c upper && touch upper && git add . && git commit -q -m Upper",
        PUSH,
        "ost pr open --title Upper --base feat/ACME-1",
    ];
    let steps = [&[OPEN_A_PULL_REQUEST][..], &upper].concat();
    site.team(
        json!({}),
        json!([round(kind("assigned"), &steps), round(kind("rebase"), &["git rebase -q origin/main", PUSH])]),
    );
    site.ost(&["remote", "add"]);
    let _up = site.up();
    let key = site.file("In two parts", "sam");
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "merge", "1", "--method", "squash"]);
    until_rounds(&site, &["sam assigned", "sam rebase"]);
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "merge", "2"]);
    site.until_ticket(&key, "done", "sam");
    site.git(&["pull", "--quiet", "outstaff", "main"]);
    assert!(site.path("shop/ACME-1.txt").exists() && site.path("shop/upper").exists());
}

#[test]
fn a_blocked_ticket_goes_through_the_pm_and_back() {
    let site = site();
    let work = format!(
        r#"if grep -q Euros "$OUTSTAFF_PROMPT_FILE"; then {OPEN_A_PULL_REQUEST}; else ost handback blocked --summary "Which currency?"; fi"#
    );
    let unblock = [
        r#"grep -q "Which currency?" "$OUTSTAFF_PROMPT_FILE""#,
        r#"ost ticket comment "$OUTSTAFF_TICKET" Euros. && ost ticket assign "$OUTSTAFF_TICKET" sam"#,
    ];
    let people = [person("sam", "developer"), person("pia", "pm")];
    site.team(
        json!({ "people": people }),
        json!([round(kind("assigned"), &[&work]), round(kind("unblock"), &unblock)]),
    );
    let _up = site.up();
    site.until_ticket(&site.file("Show prices", "sam"), "review", "ada");
    assert_eq!(site.rounds(), ["sam assigned", "pia unblock", "sam assigned"]);
    assert_eq!(site.ost(&["work"]), json!([]));
}

#[test]
fn a_parent_closes_with_its_sub_tickets() {
    let site = site();
    let split = ["One", "Two"].map(|title| format!("ost ticket create --title {title} --parent ACME-1 --assignee kim"));
    let people = [person("sam", "developer"), person("kim", "developer")];
    let rounds = json!([
        round(json!({ "person": "sam" }), &[&split[0], &split[1], "ost handback silent"]),
        round(json!({ "title": "One|Two" }), &[OPEN_A_PULL_REQUEST]),
        round(json!({}), &["ost handback silent"]),
    ]);
    site.team(json!({ "people": people }), rounds);
    let _up = site.up();
    let parent = site.file("In two pieces", "sam");
    site.until_ticket(&parent, "review", "ada");
    site.ost(&["pr", "merge", "1"]);
    site.until_ticket("ACME-2", "done", "kim");
    site.until_ticket(&parent, "review", "ada");
    site.ost(&["pr", "merge", "2"]);
    let closed = site.until_ticket(&parent, "done", "sam");
    assert_eq!(
        closed["comments"].as_array().unwrap().last().unwrap()["body"],
        "Every sub-ticket is closed: ACME-2, ACME-3."
    );
    assert!(site.run(&["explain", &parent]).succeeded().contains("✓ subtickets_closed_close_parent"));
}

#[test]
fn two_agents_that_mention_each_other_are_stopped() {
    let site = site();
    let reply = |from: &str, to: &str| {
        round(
            json!({ "person": from }),
            &[&format!(r#"ost ticket comment ACME-1 "@{to} and @{from}: $OUTSTAFF_ITEM""#)],
        )
    };
    let team = json!({
        "people": [person("sam", "developer"), person("kim", "developer")],
        "policies": { "agent_loop_guard": { "max_runs_per_subject_per_hour": 2 } },
    });
    site.team(team, json!([reply("sam", "kim"), reply("kim", "sam")]));
    let _up = site.up();
    site.ost(&["ticket", "create", "--title", "Talk it over"]);
    site.ost(&["ticket", "comment", "ACME-1", "@sam what do you think?"]);
    let ticket = site.until_ticket("ACME-1", "blocked", "ada");
    assert_eq!(site.rounds(), ["sam asked", "kim asked", "sam asked", "kim asked", "sam asked"]);
    assert!(ticket["comments"].as_array().unwrap().last().unwrap()["body"].as_str().unwrap().contains("loop guard"));
}

#[test]
fn what_arrives_during_a_round_gets_exactly_one_more() {
    let site = site();
    let answer = [r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt""#, &gate("go")];
    site.team(
        json!({}),
        json!([round(kind("assigned"), &[OPEN_A_PULL_REQUEST]), round(kind("review_feedback"), &answer)]),
    );
    let _up = site.up();
    let key = site.file("Say hi", "sam");
    site.until_ticket(&key, "review", "ada");
    site.ost(&["pr", "comment", "1", "--body", "First thought."]);
    site.until("the round is under way", || site.path("shared/go.reached").exists().then_some(()));
    site.ost(&["pr", "comment", "1", "--body", "Second thought."]);
    site.ost(&["pr", "comment", "1", "--body", "Third thought."]);
    site.until("both are judged", || {
        (site.happenings().iter().filter(|line| line["type"] == "pr.comment").count() == 3).then_some(())
    });
    site.write("shared/go", "");
    until_rounds(&site, &["sam assigned", "sam review_feedback", "sam review_feedback"]);
    assert!(["Second thought.", "Third thought."].iter().all(|words| site.read("shared/prompt").contains(words)));
    site.until_ticket(&key, "review", "ada");
}

#[test]
fn a_reviewers_approval_lets_the_author_merge() {
    let site = site();
    let team = json!({
        "people": [person("sam", "developer"), person("rae", "reviewer")],
        "policies": { "merge": { "on_approval": true, "approvers": ["role:reviewer"] } },
    });
    let rounds = json!([
        round(kind("assigned"), &[OPEN_A_PULL_REQUEST]),
        round(kind("review"), &[r#"ost pr review "$OUTSTAFF_PR" --approve"#]),
        round(kind("merge"), &[&gate("go"), r#"ost pr merge "$OUTSTAFF_PR""#]),
    ]);
    site.team(team, rounds);
    let _up = site.up();
    let key = site.file("Say hi", "sam");
    // A ticket that closes under a round brings one more.
    site.until("the review has ended", || {
        site.happenings().iter().any(|line| line["event"] == "handed_back" && line["person"] == "rae").then_some(())
    });
    site.write("shared/go", "");
    site.until_ticket(&key, "done", "sam");
    assert_eq!(site.rounds(), ["sam assigned", "rae review", "sam merge"]);
}

#[test]
fn a_teams_own_policy_can_be_tried_replayed_and_run() {
    let site = site();
    let freeze = json!({
        "id": "release_freeze",
        "on": ["ticket.assigned", "ticket.created"],
        "when": { "all": [{ "assignee_kind": "agent" }, { "not": { "has_label": "hotfix" } }] },
        "then": [{ "suppress": { "person": "assignee" } }],
        "reason": "Release freeze.",
    });
    let rounds = json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]);
    site.team(json!({ "policies": { "custom": [freeze] } }), rounds.clone());
    let frozen = site.read("shop/.outstaff/team.yaml");
    site.write("frozen.yaml", &frozen);
    site.team(json!({}), rounds);
    let scenario = "world: { tickets: { ACME-1: { status: ready, assignee: sam } } }\n\
        event: { type: ticket.assigned, actor: ada, ticket: ACME-1 }\n\
        expect: [{ type: wake, person: sam, kind: assigned }]";
    site.write("shop/assigned.yaml", scenario);
    assert_eq!(site.ost(&["policy", "test", "assigned.yaml"])["decisions"][0]["subject"], "ACME-1");
    assert!(
        site.refused(&["policy", "test", "assigned.yaml", "--team", "../frozen.yaml"]).starts_with("scenario.differs")
    );
    assert_eq!(
        site.ost(&["policies", "--team", "../frozen.yaml"]).as_array().unwrap().last().unwrap()["id"],
        "release_freeze"
    );

    let up = site.up();
    site.until_ticket(&site.file("Before the freeze", "sam"), "review", "ada");
    assert_eq!(site.ost(&["replay", "--team", ".outstaff/team.yaml"])["changes"], json!([]));
    let changes = site.ost(&["replay", "--team", "../frozen.yaml", "--since", "1h"])["changes"].take();
    assert_eq!((changes.as_array().unwrap().len(), &changes[0]["before"][0]["type"]), (1, &json!("wake")));
    assert_eq!(site.ost(&["replay", "--team", "../frozen.yaml", "--since", "2999-01-01"])["judged"], 0);
    drop(up);

    site.write("shop/.outstaff/team.yaml", frozen);
    let _up = site.up();
    let key = site.file("During the freeze", "sam");
    site.until("it is judged", || {
        site.run(&["explain", &key]).out.contains("suppressed by release_freeze").then_some(())
    });
    site.until_ticket(&key, "ready", "sam");
    assert_eq!(site.rounds(), [""; 0], "nor does the idle pull start it");
}
