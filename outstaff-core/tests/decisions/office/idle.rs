//! An agent with nothing to do starts its next ready ticket; and the sweep of the board.

use outstaff_core::ids::Subject;
use outstaff_core::office::Command;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::ticket::{Status, TicketEdit};
use outstaff_core::work::HandBackStatus::{Blocked, Silent};
use outstaff_core::work::{Trigger, UsageWindow, WorkKind};

use super::bed::Flavour::BuiltIn;
use super::bed::{Bed, DAY, HOUR, MINUTE};

#[test]
fn the_most_urgent_ticket_is_first_and_then_the_one_ready_longest() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    for (status, priority) in [(Status::Backlog, None), (Status::Ready, None), (Status::Ready, Some(2))] {
        bed.file_with("sam", |it| (it.assignee, it.status, it.priority) = (Some("sam".into()), status, priority));
    }
    bed.file("sam", "sam");
    bed.edit("ada", "ACME-5", TicketEdit::SetPriority(Some(1)));
    bed.move_to("ada", "ACME-2", Status::Ready);
    bed.crash();
    assert_eq!(bed.work().len(), 1);

    for next in ["ACME-5", "ACME-4", "ACME-3", "ACME-2"] {
        bed.deliver("sam");
        let offer = bed.offer("sam");
        assert_eq!((offer.subject.to_string(), offer.trigger), (next.into(), Trigger::Automation));
    }
    bed.deliver("sam");
    assert_eq!((bed.work().len(), bed.judged("agent.idle").len()), (0, 4));
}

#[test]
fn a_ticket_is_pulled_when_it_becomes_ready_or_its_agent_connects() {
    let mut bed = Bed::built_in();
    bed.disconnect("kim");
    for (person, key) in [("sam", "ACME-1"), ("kim", "ACME-2")] {
        bed.file_with("ada", |ticket| (ticket.assignee, ticket.status) = (Some(person.into()), Status::Backlog));
        assert!(!bed.is_in_a_round(person));
        bed.move_to("ada", key, Status::Ready);
    }
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"]);
    bed.connect("kim");
    assert_eq!(bed.ticket("ACME-2"), "active kim");
}

#[test]
fn nothing_is_pulled_when_switched_off_paused_or_out_of_quota() {
    let mut bed = Bed::new(BuiltIn, "sam", "policies: { pull_ready: false }");
    bed.file("sam", "sam");
    assert_eq!(bed.judged("agent.idle"), []);

    let mut bed = Bed::built_in();
    bed.steer(Command::Pause { person: None }).unwrap();
    bed.file("sam", "sam");
    let windows = vec![UsageWindow { name: "five_hour".into(), utilization: 0.99, resets_at: None }];
    bed.say("sam", AgentMessage::Usage { windows });
    bed.steer(Command::Resume { person: None }).unwrap();
    assert_eq!(bed.judged("agent.idle"), []);
    bed.wait(30 * MINUTE);
    assert_eq!(bed.ticket("ACME-1"), "active sam");
}

#[test]
fn an_untrusted_or_suppressed_assignment_is_not_pulled_until_someone_trusted_acts() {
    let freeze =
        "policies: { custom: [{ id: freeze, on: [ticket.created], then: [{ suppress: { person: assignee } }] }] }";
    for (yaml, by) in [("", "eve"), (freeze, "ada")] {
        let mut bed = Bed::new(BuiltIn, "sam kim", yaml);
        bed.file(by, "sam");
        bed.crash();
        bed.wait(HOUR);
        assert_eq!(bed.work(), [""; 0]);
        bed.comment("kim", "ACME-1", "This is worth doing.");
        assert_eq!(bed.ticket("ACME-1"), "active sam");
    }
}

#[test]
fn a_ticket_that_was_handed_back_silent_is_not_pulled_again() {
    let mut bed = Bed::built_in();
    bed.file("eve", "sam");
    bed.comment("ada", "ACME-1", "Not yet.");
    bed.wait(MINUTE);
    bed.hand_back("sam", Silent);
    bed.wait(HOUR);
    assert_eq!((bed.ticket("ACME-1"), bed.work().len()), ("ready sam".into(), 0));
}

#[test]
fn a_ticket_that_an_act_is_about_to_give_away_is_not_pulled() {
    let mut bed = Bed::built_in();
    bed.file("ada", "sam");
    bed.with_agent("sam", |sam| sam.habits.makes_no_acts = true);
    bed.hand_back("sam", Blocked);
    bed.steer(Command::Pause { person: None }).unwrap();
    bed.move_to("ada", "ACME-1", Status::Ready);
    bed.steer(Command::Resume { person: None }).unwrap();
    assert_eq!(bed.judged("agent.idle"), []);
}

#[test]
fn ready_sub_tickets_wake_their_agent_on_the_parent() {
    let mut bed = Bed::built_in();
    let parent = bed.file("ada", "sam");
    bed.file_with("sam", |it| (it.assignee, it.parent) = (Some("sam".into()), Some(parent.clone())));
    bed.hand_back("sam", Blocked);
    let offer = bed.offer("sam");
    assert_eq!(offer.subject, Subject::Ticket(parent));
    assert!(offer.context.journal[0].text.contains("ACME-2"));
    bed.hand_back("sam", Silent);
    assert_eq!(bed.work(), [""; 0]);
}

#[test]
fn a_sub_ticket_that_its_sibling_unblocks_is_pulled() {
    let mut bed = Bed::built_in();
    let parent = bed.file("ada", "sam");
    let first = bed.file_with("sam", |it| (it.assignee, it.parent) = (Some("kim".into()), Some(parent.clone())));
    bed.file_with("sam", |it| {
        (it.assignee, it.parent, it.status, it.blocked_by) =
            (Some("sam".into()), Some(parent), Status::Blocked, vec![first]);
    });
    bed.hand_back("sam", Silent);
    let pr = bed.deliver("kim");
    bed.merge("ada", pr);
    assert_eq!(bed.ticket("ACME-3"), "ready sam");
    assert_eq!(bed.work(), ["w3 sam assigned ACME-1 active"]);
}

#[test]
fn the_pm_is_told_of_a_forgotten_ticket_once_a_day() {
    let mut bed = Bed::new(BuiltIn, "sam pia:pm", "").with_a_delivery();
    bed.close_pr("ada", 1);
    bed.wait(HOUR);
    bed.crash();
    assert_eq!(bed.work(), [""; 0]);
    bed.wait(HOUR);
    let offer = bed.offer("pia");
    assert_eq!(offer.kind, WorkKind::Reconcile);
    assert!(offer.context.journal[0].text.contains("ACME-1 is in review"));
    bed.hand_back("pia", Silent);
    bed.wait(DAY - HOUR);
    assert_eq!(bed.judged("board.stale").len(), 1);
    bed.wait(2 * HOUR);
    assert_eq!(bed.judged("board.stale").len(), 2);
}
