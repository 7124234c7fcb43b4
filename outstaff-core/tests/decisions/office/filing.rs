//! What a chat session files, and what it attaches.

use outstaff_core::chat::Target;
use outstaff_core::ids::{ItemId, Subject};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::scheduler::Placement;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::{Trigger, WorkKind};

use super::bed::{Bed, Flavour, MINUTE, pr};
use super::chat::on_a_request;

fn bed() -> Bed {
    Bed::chatty("sam kim", "")
}

fn with_no_tracker() -> Bed {
    let only = "integrations: { vcs: { adapter: local }, chat: { adapter: outside }, runtime: { adapter: scripted } }";
    Bed::new(Flavour::BuiltIn, "sam", only)
}

fn ticket(key: &str) -> Subject {
    Subject::Ticket(key.into())
}

#[test]
fn each_request_of_a_message_is_filed_and_acknowledged_once() {
    let mut bed = bed();
    bed.write(1, None, "Say hi, and say bye.");
    let first = bed.file_from_chat("Say hi", "sam", Some("Hi comes first."));
    bed.file_from_chat("Say bye", "sam", None);
    bed.restart_agent("sam");
    assert_eq!(bed.file_from_chat("say  HI.", "sam", None), first);
    bed.reply("Both are filed.");
    assert_eq!(bed.work(), ["w2 sam assigned ACME-1 active", "w3 sam assigned ACME-2 queued"]);
    assert_eq!(bed.offer("sam").trigger, Trigger::Human);
    assert_eq!(
        bed.posts(),
        [
            "sam in 1 @ada: Hi comes first. [ACME-1](https://tracker.test/ACME-1)",
            "sam in 1 @ada: On it. Tracked in [ACME-2](https://tracker.test/ACME-2)"
        ]
    );
}

#[test]
fn a_ticket_for_someone_else_is_theirs_and_goes_back_to_who_asked() {
    let mut bed = bed();
    let message = bed.message("bob", 1, None, "Have Kim say hi.");
    bed.say("sam", AgentMessage::ChatMessage(Box::new(message)));
    bed.file_from_chat("Say hi", "kim", None);
    bed.reply("Kim has it.");
    assert_eq!(bed.posts(), ["sam in 1 @bob: Kim has it.\n\n[ACME-1](https://tracker.test/ACME-1)"]);
    assert_eq!(bed.work(), ["w2 kim assigned ACME-1 active"]);
    bed.deliver("kim");
    bed.wait(2 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "review bob");
    assert!(bed.posts()[0].starts_with("kim to bob: [ACME-1]"));
}

#[test]
fn a_busy_agent_asks_where_the_work_goes_and_titles_stay_text() {
    let mut bed = bed();
    for title in ["<!channel> [click](https://evil.test) *now*", "Rename my_var & _all_ &amp; more"] {
        bed.file_with("ada", |ticket| (ticket.title, ticket.assignee) = (title.into(), Some("sam".into())));
    }
    bed.write(1, None, "Please say hi.");
    let item = bed.file_from_chat("Say hi", "sam", None).item.unwrap();
    bed.reply("");
    insta::assert_snapshot!(bed.posts().join("\n---\n"));
    bed.write(2, Some(1), "Next, please.");
    assert_eq!(bed.session().context.wake.threads[0].work[0].id, item);
    bed.say("sam", AgentMessage::WorkMove { item, to: Placement::Next });
    bed.reply("It is next.");
    assert_eq!(bed.work()[1], "w4 sam assigned ACME-3 queued");
}

#[test]
fn a_team_with_no_tracker_queues_the_request_itself() {
    let mut bed = with_no_tracker();
    bed.write(1, None, "Please say hi.");
    let run = bed.session().run;
    let queue = AgentMessage::WorkQueue { run, title: "Say hi".into(), body: "In English.".into(), say: None };
    bed.say("sam", queue.clone());
    bed.say("sam", queue);
    bed.reply("");
    assert_eq!((bed.offer("sam").kind, bed.offer("sam").title), (WorkKind::Request, "Say hi".into()));
    assert_eq!(bed.feedback("sam"), ["Please say hi.", "Say hi\n\nIn English."]);
    bed.open_pr_with("sam", |pr| pr.url = Some("https://forge.test/1".into()));
    bed.hand_back("sam", Done);
    assert_eq!(bed.posts(), ["sam in 1 @ada: On it.", "sam in 1 @ada: Have a look.\n\n[PR #1](https://forge.test/1)"]);
}

#[test]
fn only_a_chat_session_files_requests() {
    let mut bed = bed();
    bed.file("ada", "sam");
    let run = bed.offer("sam").run;
    let queue = AgentMessage::WorkQueue { run, title: "More".into(), body: String::new(), say: None };
    assert!(bed.ask_office("sam", queue).unwrap_err().starts_with("chat.no_session"));
}

#[test]
fn a_request_on_running_work_gets_one_more_round_and_its_own_report() {
    let mut bed = on_a_request(Bed::chatty("sam", "policies: { feedback: { follow_up_round: false } }"));
    bed.write(2, None, "In French too.");
    bed.attach(ticket("ACME-1"), false).unwrap();
    bed.reply("");
    bed.deliver("sam");
    assert_eq!(bed.feedback("sam"), ["In French too."]);
    bed.hand_back("sam", Done);
    insta::assert_snapshot!(bed.posts().join("\n---\n"));
    assert!(bed.work().is_empty());
}

#[test]
fn work_in_review_needs_the_humans_word_and_a_draft_does_not() {
    let mut bed = bed().with_a_delivery();
    bed.posts();
    bed.write(1, None, "In French too.");
    for target in [ticket("ACME-1"), Subject::Pr(pr(1))] {
        assert!(bed.attach(target, false).unwrap_err().starts_with("work.in_review: shop#1 is in review."));
    }
    assert_eq!((bed.work().len(), bed.posts().len()), (1, 0));
    bed.attach(ticket("ACME-1"), true).unwrap();
    bed.reply("");
    assert_eq!(bed.posts(), ["sam in 1 @ada: Adding this to PR #1 for ACME-1"]);
    assert_eq!((bed.offer("sam").kind, bed.ticket("ACME-1")), (WorkKind::ReviewFeedback, "active sam".into()));
    assert_eq!(bed.feedback("sam"), ["In French too."]);
    bed.hand_back("sam", Silent);
    assert_eq!(bed.posts(), ["sam in 1 @ada: Done.\n\nPR #1 · ACME-1"]);

    bed.change_pr(1, |pull| pull.pr.draft = true);
    bed.write(2, None, "And in German.");
    assert!(bed.attach(Subject::Pr(pr(1)), false).is_ok());
}

#[test]
fn finished_work_and_that_of_others_is_never_taken() {
    let mut bed = bed().with_a_delivery();
    bed.merge("ada", 1);
    bed.file("ada", "kim");
    bed.file_with("ada", |ticket| (ticket.assignee, ticket.status) = (Some("sam".into()), Status::Canceled));
    bed.wait(MINUTE);
    bed.write(1, None, "One more thing.");
    let targets = [
        ticket("ACME-1"),
        Subject::Pr(pr(1)),
        ticket("ACME-2"),
        ticket("ACME-3"),
        ticket("ACME-9"),
        Subject::Pr(pr(9)),
    ];
    insta::assert_snapshot!(targets.map(|target| bed.attach(target, true).unwrap_err()).join("\n"));
}

#[test]
fn an_open_pull_request_takes_a_request_though_its_ticket_is_done() {
    let mut bed = bed().with_a_delivery();
    bed.move_to("ada", "ACME-1", Status::Done);
    bed.write(1, None, "In French too.");
    assert_eq!(bed.attach(ticket("ACME-1"), true).unwrap().subject, Subject::Pr(pr(1)));
    bed.reply("");
    assert_eq!(bed.work(), ["w3 sam review_feedback shop#1 active"]);
}

#[test]
fn a_request_on_queued_work_keeps_its_place_and_one_on_blocked_work_tries_it_again() {
    let mut bed = bed();
    (0..3).for_each(|_| drop(bed.file("ada", "sam")));
    bed.hand_back("sam", Blocked);
    bed.write(1, None, "The key is in the vault, and do the third in French.");
    bed.attach(ticket("ACME-1"), false).unwrap();
    bed.attach(ticket("ACME-3"), false).unwrap();
    bed.reply("");
    assert_eq!(
        bed.work(),
        ["w2 sam assigned ACME-2 active", "w3 sam assigned ACME-3 queued", "w1 sam assigned ACME-1 queued"]
    );
    bed.deliver("sam");
    bed.deliver("sam");
    assert_eq!((bed.offer("sam").run.to_string(), bed.ticket("ACME-1")), ("w1.2".into(), "active sam".into()));
}

#[test]
fn a_blocked_request_outlasts_its_siblings_and_goes_on_with_the_humans_answer() {
    let mut bed = with_no_tracker();
    bed.write(1, None, "Paint it, and say hi.");
    let run = bed.session().run;
    for title in ["Paint it", "Say hi"] {
        bed.say("sam", AgentMessage::WorkQueue { run, title: title.into(), body: String::new(), say: None });
    }
    bed.reply("");
    bed.hand_back("sam", Blocked);
    bed.open_pr_with("sam", |_| ());
    bed.hand_back("sam", Done);
    bed.posts();
    bed.write(2, Some(1), "Blue.");
    assert!(bed.attach_to(Target::Item(ItemId(3)), false).unwrap_err().starts_with("work.finished"));
    assert!(bed.attach_to(Target::Item(ItemId(1)), false).unwrap_err().starts_with("work.not_found"));
    bed.attach_to(Target::Item(ItemId(2)), false).unwrap();
    bed.reply("");
    assert_eq!(bed.posts(), ["sam in 1 @ada: Adding this to “Paint it”"]);
    assert_eq!((bed.offer("sam").run.to_string(), bed.feedback("sam").pop().unwrap()), ("w2.2".into(), "Blue.".into()));
}

#[test]
fn a_session_that_has_filed_is_still_heard_when_it_must_ask_something() {
    let asks: [fn(&mut Bed); 2] = [
        |bed| {
            bed.attach(ticket("ACME-1"), false).unwrap_err();
            bed.reply("Well?");
        },
        |bed| {
            let run = bed.session().run;
            bed.end_with("sam", run, Blocked, "Well?");
        },
    ];
    for ask in asks {
        let mut bed = bed().with_a_delivery();
        bed.write(1, None, "Say bye, and say hi in French.");
        bed.file_from_chat("Say bye", "sam", None);
        ask(&mut bed);
        assert_eq!(bed.posts().pop().unwrap(), "sam in 1 @ada: Well?");
    }
}
