//! Telling humans what has landed on them.

use outstaff_core::office::Level;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};

use super::bed::{Bed, HOUR, MINUTE, SECOND};

fn bed() -> Bed {
    Bed::chatty("sam kim", "")
}

#[test]
fn what_lands_close_together_goes_as_one_message_once_all_is_quiet() {
    let mut bed = bed();
    bed.file("ada", "sam");
    bed.file("ada", "sam");
    bed.deliver("sam");
    bed.wait(MINUTE);
    bed.open_pr("sam", "ACME-2");
    let run = bed.offer("sam").run;
    bed.end_with("sam", run, Done, "One.\n\nTwo.\nThree.");
    bed.crash();
    bed.wait(74 * SECOND);
    assert!(bed.posts().is_empty());
    bed.wait(2 * SECOND);
    insta::assert_snapshot!(bed.posts().join("\n---\n"));
    bed.crash();
    bed.wait(HOUR);
    assert!(bed.posts().is_empty());
}

#[test]
fn a_pull_request_waits_for_its_round_but_for_half_an_hour_at_most() {
    let mut bed = bed();
    bed.file("ada", "sam");
    bed.open_pr("sam", "ACME-1");
    bed.wait(29 * MINUTE);
    assert!(bed.posts().is_empty());
    bed.wait(2 * MINUTE);
    assert_eq!(bed.posts(), ["sam to ada: ACME-1 “Say hi” has a pull request for your review: PR #1"]);
    // A hand-back is always news.
    bed.hand_back("sam", Done);
    bed.wait(2 * MINUTE);
    assert_eq!(bed.posts().len(), 1);
}

#[test]
fn what_was_dealt_with_in_the_meantime_is_not_told() {
    let deeds: [fn(&mut Bed); 2] = [|bed| bed.merge("ada", 1), |bed| bed.assign("ada", "ACME-1", "kim")];
    for deal_with_it in deeds {
        let mut bed = bed();
        bed.file("ada", "sam");
        bed.deliver("sam");
        deal_with_it(&mut bed);
        bed.wait(HOUR);
        assert!(bed.posts().is_empty());
    }
}

#[test]
fn with_a_pm_only_the_pm_tells_of_a_block_and_within_the_hour_only_once() {
    let mut bed = Bed::chatty("sam pia:pm", "");
    bed.file("bob", "sam");
    bed.hand_back("sam", Blocked);
    bed.wait(MINUTE);
    bed.comment("pia", "ACME-1", "Sam needs the payment key.");
    bed.assign("pia", "ACME-1", "bob");
    bed.hand_back("pia", Silent);
    bed.wait(2 * MINUTE);
    assert_eq!(bed.posts(), ["pia to bob: ACME-1 “Say hi” is blocked, and needs you.\n> Sam needs the payment key."]);
    bed.assign("pia", "ACME-1", "pia");
    bed.assign("pia", "ACME-1", "bob");
    bed.wait(2 * MINUTE);
    assert!(bed.posts().is_empty());
}

#[test]
fn without_a_pm_or_when_the_team_says_so_the_blocked_agent_tells_at_once() {
    for mut bed in [bed(), Bed::chatty("sam pia:pm", "policies: { hand_back: { blocked_notify: agent } }")] {
        bed.file("bob", "sam");
        bed.hand_back("sam", Blocked);
        assert_eq!(bed.posts(), ["sam to bob: I am blocked.\n\nI need the key.\n\nACME-1"]);
        bed.wait(2 * MINUTE);
        assert!(bed.posts().is_empty());
    }
}

#[test]
fn an_assignment_that_the_human_asked_for_in_chat_is_not_told_to_them() {
    for (to, told) in [("ada", 0), ("bob", 1)] {
        let mut bed = bed();
        let key = bed.file_with("bob", |ticket| ticket.status = Status::Review);
        bed.write(1, None, "Hand it over.");
        let (run, ticket) = (bed.session().run, bed.as_read(&key));
        bed.say("sam", AgentMessage::Assigning { run, ticket, to: to.into() });
        bed.assign("sam", "ACME-1", to);
        bed.reply("");
        bed.wait(2 * MINUTE);
        assert_eq!(bed.posts().len(), told);
    }
}

#[test]
fn a_human_with_no_chat_identity_is_only_logged() {
    let mut bed = Bed::chatty("sam", "humans: [{ name: Ada, identities: { vcs: ada, tracker: ada } }]");
    bed.file("ada", "sam");
    bed.deliver("sam");
    bed.wait(2 * MINUTE);
    assert!(bed.posts().is_empty() && bed.log(Level::Info).contains("notify: ada has no chat identity"));
}
