use outstaff_core::failure::Failure;
use outstaff_core::ids::Subject;
use outstaff_core::protocol::{AgentMessage, FRAME_LIMIT};
use outstaff_core::round::{Deeds, Journal, RoundEnd, last_message, links_in};
use outstaff_core::ticket::Status;
use outstaff_core::verbs::{Handback, Verb};
use outstaff_core::work::HandBackStatus;
use outstaff_core::work::WorkKind::{Assigned, Review, ReviewFeedback, TicketComment};
use serde_json::{Value, json};

use super::{offer, offer_on, pr, table};

fn handback(options: Value) -> Handback {
    match Verb::parse("handback", options) {
        Ok(Verb::Handback(handback)) => handback,
        other => panic!("{other:?}"),
    }
}

fn said(status: &str, deeds: Deeds) -> Deeds {
    Deeds { stated: Some(handback(json!({ "status": status }))), ..deeds }
}

fn moved(moves: &[(&str, Status)]) -> Deeds {
    let mut deeds = Deeds::default();
    moves.iter().for_each(|&(key, to)| deeds.moved(key.into(), to));
    deeds
}

#[test]
fn the_status_follows_from_what_the_round_did() {
    let nothing = Deeds::default;
    let opened = || Deeds { results: vec![Subject::Pr("shop#4".parse().unwrap())], ..nothing() };
    let assigned = || offer(Assigned, &[]);
    let cases = [
        ("nothing", assigned(), nothing()),
        ("nothing, said done", assigned(), said("done", nothing())),
        ("nothing, said silent", assigned(), said("silent", nothing())),
        ("opened a pull request", assigned(), opened()),
        ("opened one, said blocked", assigned(), said("blocked", opened())),
        ("only filed a ticket", assigned(), Deeds { filed: vec!["ACME-2".into()], ..nothing() }),
        ("closed the ticket", assigned(), moved(&[("ACME-1", Status::Done)])),
        ("moved it to review and back", assigned(), moved(&[("ACME-1", Status::Review), ("ACME-1", Status::Active)])),
        ("left it blocked, said done", assigned(), said("done", moved(&[("ACME-1", Status::Blocked)]))),
        ("blocked another", assigned(), moved(&[("ACME-2", Status::Blocked)])),
        ("its pull request is in review", offer(Assigned, &[pr(json!({}))]), nothing()),
        ("its pull request is a draft", offer(Assigned, &[pr(json!({ "draft": true }))]), nothing()),
        ("another ticket's is in review", offer(Assigned, &[pr(json!({ "ticket": "ACME-9" }))]), nothing()),
        ("a comment, nothing", offer(TicketComment, &[]), nothing()),
        ("a comment, nothing, said done", offer(TicketComment, &[]), said("done", nothing())),
        ("feedback on a draft, nothing", offer_on(ReviewFeedback, pr(json!({ "draft": true }))), nothing()),
        ("feedback, pushed", offer_on(ReviewFeedback, pr(json!({}))), opened()),
        ("reviewed a teammate's", offer_on(Review, pr(json!({ "own": false }))), nothing()),
    ];
    insta::assert_snapshot!(table(cases.map(|(case, offer, deeds)| (case, format!("{:?}", deeds.conclude(&offer))))));
}

#[test]
fn the_time_limit_fails_only_a_round_that_it_cut_short() {
    assert_eq!(RoundEnd::interrupted("Halfway.").at_time_limit().unwrap_err().code, "round.timed_out");
    let finished = RoundEnd { status: HandBackStatus::Done, ..RoundEnd::interrupted("Finished.") };
    assert_eq!(finished.at_time_limit().unwrap().status, HandBackStatus::Done);
}

#[test]
fn the_last_message_fits_a_frame_and_keeps_a_link_that_was_cut_off() {
    let said = format!("{} https://x.example/4", "\u{1}".repeat(FRAME_LIMIT));
    let endings = [Ok(RoundEnd::interrupted(&said)), Err(Failure::new("round.failed", said))];
    let messages = endings.map(|ending| last_message(&offer(Assigned, &[]), ending, Vec::new()));
    assert!(messages.iter().all(|message| serde_json::to_vec(message).unwrap().len() < FRAME_LIMIT));
    let [AgentMessage::Handback(handed_back), AgentMessage::Fail { .. }] = messages else { panic!("other messages") };
    assert_eq!(handed_back.links, ["https://x.example/4"]);
}

#[test]
fn the_journal_comes_from_the_hand_back_an_answer_or_the_last_message() {
    let stated = |options| Journal::stated(&handback(options), "The summary.").map(|entry| entry.to_string());
    assert_eq!(stated(json!({ "status": "done", "summary": "Only this." })), None);
    assert_eq!(
        stated(json!({ "status": "done", "open": "CI", "links": ["shop#4", "ACME-1"] })).unwrap(),
        "Done: The summary.\nDecisions: none\nOpen: CI\nLinks: shop#4, ACME-1"
    );

    let answer =
        "Here it is.\n**Done:** Fixed it,\nin two steps: a, b.\n- decisions: none\nOpen:\nLinks: https://x.example/4";
    assert_eq!(
        Journal::parse(answer).unwrap().to_string(),
        "Done: Fixed it,\nin two steps: a, b.\nDecisions: none\nOpen: none\nLinks: https://x.example/4"
    );
    assert_eq!(Journal::parse("Done: everything."), None);

    let long = Journal::from_message(&"λ🙂".repeat(50_000)).to_string();
    assert!(long.chars().count() < 2100 && long.ends_with("…\nDecisions: none\nOpen: none\nLinks: none"));
}

#[test]
fn links_are_found_in_prose_and_markdown() {
    let message = "See [it](https://x.example/pull/4), <http://x.example/a?b=1>. Again: https://x.example/pull/4.";
    assert_eq!(links_in(message), ["https://x.example/pull/4", "http://x.example/a?b=1"]);
}
