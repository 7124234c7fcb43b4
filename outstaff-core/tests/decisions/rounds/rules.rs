use std::path::Path;

use outstaff_core::ids::ItemId;
use outstaff_core::protocol::Offer;
use outstaff_core::pull_request::NewPullRequest;
use outstaff_core::round::{self, Env, Home, OnceKeys, Proposal, Site};
use outstaff_core::ticket::{Status, Ticket};
use outstaff_core::verbs::find;
use outstaff_core::work::Trigger;
use outstaff_core::work::WorkKind::{self, Asked, Assigned, Chat, Merge, MergedFeedback, Review, ReviewFeedback};
use serde_json::json;

use super::{changed, offer, offer_on, person, pr, show, table, team};

#[test]
fn where_a_round_works() {
    let team = team();
    let two = [pr(json!({})), pr(json!({ "id": "shop#5", "headRef": "other" }))];
    let cases = [
        ("new work", "sam", offer(Assigned, &[])),
        ("no grant on the primary", "dot", offer(Assigned, &[])),
        ("a role that only reads", "pia", offer(Assigned, &[])),
        ("a ticket with its pull request", "sam", offer(Assigned, &two[..1])),
        ("a ticket with two", "sam", offer(Assigned, &two)),
        ("feedback", "sam", offer_on(ReviewFeedback, pr(json!({})))),
        ("after a merge", "sam", offer_on(MergedFeedback, pr(json!({ "state": "merged" })))),
        ("someone else's", "sam", offer_on(Asked, pr(json!({ "own": false })))),
        ("in a repository that it reads", "sam", offer_on(Asked, pr(json!({ "id": "docs#1" })))),
        ("a review", "sam", offer_on(Review, pr(json!({ "own": false })))),
        ("chat", "sam", offer(Chat, &[])),
    ];
    insta::assert_snapshot!(table(cases.map(|(case, who, offer)| {
        let site = Site::of(&team, person(&team, who), &offer);
        (case, format!("{:?}", site.map(|site| (&site.repo.name, site.branch))))
    })));
}

#[test]
fn what_a_round_may_call_and_merge() {
    let team = team();
    let call = |kind: WorkKind, trigger, verb| {
        let (profile, offer) =
            (round::profile(&team, person(&team, "sam"), kind), Offer { trigger, ..offer(kind, &[]) });
        (format!("{verb} in {kind} from {trigger}"), show(round::may_call(profile, &offer, find(verb).unwrap())))
    };
    let merge = |who, fields: serde_json::Value| {
        let brief = pr(fields.clone());
        let allowed = round::may_merge(&team, person(&team, who), &offer_on(Merge, brief.clone()), &brief.pr);
        (format!("{who} merges {fields}"), show(allowed))
    };
    insta::assert_snapshot!(table([
        call(Chat, Trigger::Human, "ticket_create"),
        call(Chat, Trigger::Human, "pr_open"),
        call(Asked, Trigger::Human, "ticket_create"),
        call(Asked, Trigger::Agent, "ticket_create"),
        call(WorkKind::Unblock, Trigger::Automation, "pr_open"),
        merge("sam", json!({ "approvedBy": ["ada-gh"] })),
        merge("sam", json!({ "approvedBy": ["dot", "stranger"] })),
        merge("pia", json!({ "approvedBy": ["ada-gh"] })),
        merge("dot", json!({ "approvedBy": ["ada-gh"], "id": "docs#1" })),
    ]));
}

#[test]
fn only_a_humans_comment_on_a_document_may_lead_to_new_work() {
    let (team, kind) = (team(), WorkKind::DocFeedback);
    let may_file = [Trigger::Human, Trigger::Agent].map(|trigger| {
        let profile = round::profile(&team, person(&team, "sam"), kind);
        round::may_call(profile, &Offer { trigger, ..offer(kind, &[]) }, find("ticket_create").unwrap()).is_ok()
    });
    assert_eq!(may_file, [true, false]);
}

fn proposal(head: &str, title: &str, body: &str, base: Option<&str>) -> Proposal {
    let pr = NewPullRequest {
        title: title.into(),
        body: body.into(),
        head: head.into(),
        base: base.map(Into::into),
        draft: false,
    };
    Proposal { repo: "shop".into(), pr }
}

#[test]
fn a_pull_request_names_its_rounds_ticket() {
    let claim = |status, head, title, body| {
        let ticket = Ticket { children: vec!["ACME-2".into()], ..Ticket::new("ACME-1".into(), "Totals", status) };
        let mut proposal = proposal(head, title, body, None);
        let first = |proposal: &Proposal| {
            proposal.pr.ticket_candidates(&[]).into_iter().find(|(key, _)| key.as_str().starts_with("ACME"))
        };
        let claimed = proposal.claim(&ticket, first(&proposal), &["ACME-3".into()]);
        if let Ok(key) = &claimed {
            assert_eq!(first(&proposal).unwrap().0, *key);
        }
        (format!("{status} {head} {title:?} {body:?}"), show(claimed.map(|key| (key, proposal.pr.body))))
    };
    insta::assert_snapshot!(table([
        claim(Status::Active, "fix/acme-1", "Fix", ""),
        claim(Status::Active, "fix", "Read UTF-8", ""),
        claim(Status::Active, "fix", "Fix", "See ACME-1."),
        claim(Status::Active, "fix", "Fix", "Also fixes ACME-9."),
        claim(Status::Active, "fix/ACME-2", "A sub-ticket", ""),
        claim(Status::Active, "fix/ACME-3", "Filed in this round", ""),
        claim(Status::Active, "fix/ACME-9", "ACME-1", ""),
        claim(Status::Active, "fix", "Undo ACME-9", ""),
        claim(Status::Done, "fix/ACME-9", "A follow-up", ""),
    ]));
}

#[test]
fn what_keeps_a_pull_request_from_being_opened() {
    let check = |status, head, base, existing| {
        let ticket = Ticket::new("ACME-1".into(), "Totals", status);
        show(proposal(head, "Fix", "", base).check(&ticket, &[pr(existing).pr]))
    };
    let pushed = |local: Option<&str>, remote: Option<&str>| {
        show(round::check_pushed(&"fix".into(), local.map(Into::into).as_ref(), remote.map(Into::into).as_ref()))
    };
    insta::assert_snapshot!(table([
        ("a closed ticket", check(Status::Canceled, "fix", None, json!({ "state": "closed" }))),
        ("another is open", check(Status::Active, "fix", None, json!({}))),
        ("stacked on it", check(Status::Active, "fix", Some("fix/ACME-1-totals"), json!({}))),
        ("the same again", check(Status::Active, "fix/ACME-1-totals", None, json!({}))),
        ("the other is merged", check(Status::Active, "fix", None, json!({ "state": "merged" }))),
        ("the other is elsewhere", check(Status::Active, "fix", None, json!({ "id": "docs#1" }))),
        ("pushed", pushed(Some("a"), Some("a"))),
        ("stale", pushed(Some("b"), Some("a"))),
        ("not pushed", pushed(Some("a"), None)),
        ("not pushed, not checked out", pushed(None, None)),
    ]));
}

#[test]
fn a_repeated_run_gives_its_writes_the_same_keys() {
    let keys = |offer: &Offer| {
        let mut keys = OnceKeys::new(&"sam".into(), offer);
        let (first, retried) = (keys.key(&["a", "b"]), keys.key(&["a", "b"]));
        assert_eq!(first, retried);
        keys.made(&["a", "b"]);
        [first, keys.key(&["a", "b"]), keys.key(&["ab"])]
    };
    let first = offer(Assigned, &[]);
    assert_eq!(keys(&first), keys(&Offer { run: "w7.2".parse().unwrap(), interrupted: true, ..first.clone() }));

    let mut answered = first.clone();
    answered
        .context
        .feedback
        .push(changed(json!({ "kind": "ticket_comment", "on": "board", "body": "Again" }), json!({})));
    let other_item = Offer { run: "w8.1".parse().unwrap(), ..first.clone() };
    let all: std::collections::BTreeSet<_> = [first, answered, other_item].iter().flat_map(keys).collect();
    assert_eq!(all.len(), 9);
}

#[test]
fn a_chat_session_that_a_further_message_has_joined_files_under_the_same_keys() {
    let key = |offer: &Offer| OnceKeys::new(&"sam".into(), offer).key(&["request", "Say hi"]);
    let (first, mut again) = (offer(Chat, &[]), offer(Chat, &[]));
    again.context.feedback.push(changed(json!({ "kind": "chat", "on": "board", "body": "And?" }), json!({})));
    assert_eq!(key(&first), key(&again));
}

#[test]
fn a_credential_is_for_one_repository() {
    let asks = |request: &str| round::asks_for(&request.replace(' ', "\n"), "https://forge.example/acme/shop.git");
    assert!(asks("protocol=https host=forge.example path=acme/shop.git"));
    assert!(asks("capability[]=authtype protocol=https host=Forge.example path=acme/shop/"));
    assert!(asks("protocol=https host=forge.example path=acme/shop.git/info/lfs"));
    assert!(!asks("protocol=http host=forge.example path=acme/shop.git"));
    assert!(!asks("protocol=https host=forge.example:8443 path=acme/shop.git"));
    assert!(!asks("protocol=https host=forge.example path=acme/shop-front.git"));
    assert!(!asks("protocol=https host=forge.example"));
}

#[test]
fn a_rounds_variables() {
    let home = Home::new("/Ada's side projects/sam");
    let base = [("PATH", "/usr/bin"), ("NO_PROXY", "corp.example"), ("HOME", "/home/ada")];
    let mut env = round::command_env(Env::from(base.map(|(name, value)| (name.into(), value.into()))), &home);
    env.extend(round::round_env(&offer(Assigned, &[pr(json!({}))]), Path::new("/tmp/ost-1"), "Sam", "sam@example.com"));
    insta::assert_snapshot!(table(env.iter().map(|(name, value)| (name.display(), value.display().to_string()))));

    assert_eq!(
        home.worktree_of(&home.worktree(&"shop".into(), ItemId(7)).join("src")),
        Some(("shop".into(), ItemId(7)))
    );
    assert_eq!(home.worktree_of(&home.scratch(ItemId(7))), None);
}
