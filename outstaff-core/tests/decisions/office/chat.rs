//! Messages, their sessions, and the reports that end them.

use outstaff_core::chat::{ChatMessage, Reach, RequestKey};
use outstaff_core::event::{Account, Source};
use outstaff_core::office::{ReadErrorKind, Remembered};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent};
use outstaff_core::work::WorkKind;

use super::bed::{Bed, HOUR, MINUTE};

fn bed() -> Bed {
    Bed::chatty("sam kim", "")
}

/// Sam is on `ACME-1` as `w2`, which Ada asked for in thread 1.
pub(super) fn on_a_request(mut bed: Bed) -> Bed {
    bed.write(1, None, "Please say hi.");
    bed.file_from_chat("Say hi", "sam", None);
    bed.reply("Filed it.");
    bed.posts();
    bed
}

#[test]
fn a_question_is_answered_in_its_thread_beside_the_running_work() {
    let mut bed = bed();
    bed.file("ada", "sam");
    bed.write(1, None, "How is ACME-1 going?\nNo hurry.");
    assert_eq!(bed.work(), ["w2 sam chat conversation:dm/1 active", "w1 sam assigned ACME-1 active"]);
    let offer = bed.session();
    assert_eq!(offer.title, "How is ACME-1 going?");
    assert_eq!(offer.context.wake.tickets[0].detail.ticket.key.as_str(), "ACME-1");
    assert_eq!(offer.context.wake.work.unwrap().items[0].subject, "ACME-1");
    bed.reply("Nearly there.");
    assert_eq!(bed.posts(), ["sam in 1 @ada: Nearly there."]);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"]);
}

#[test]
fn the_office_takes_only_what_a_trusted_human_wrote_to_the_agent() {
    let mut bed = bed();
    let ada = bed.message("ada", 1, None, "Hi");
    let others = [
        bed.message("mallory", 2, None, "Hi"),
        bed.message("kim", 3, None, "Hi"),
        ChatMessage { author: Account { bot: true, ..ada.author.clone() }, ..ada.clone() },
        ChatMessage { outsider: true, ..ada.clone() },
        ChatMessage { reach: Reach::Overheard, ..ada.clone() },
        ChatMessage { text: "x".repeat(40_001), ..ada },
    ];
    for message in others {
        assert!(
            bed.ask_office("sam", AgentMessage::ChatMessage(Box::new(message)))
                .unwrap_err()
                .starts_with("chat.refused")
        );
    }
    assert!(bed.work().is_empty() && bed.judged("chat.message").is_empty());
}

#[test]
fn a_message_that_comes_again_starts_nothing_more() {
    let mut bed = bed();
    bed.write(1, None, "Hi");
    bed.write(1, None, "Hi");
    bed.reply("Hello.");
    bed.crash();
    bed.write(1, None, "Hi");
    assert_eq!((bed.work().len(), bed.posts().len()), (0, 1));
}

#[test]
fn the_sessions_of_a_thread_take_turns_in_one_runtime_session_which_its_work_never_gets() {
    let mut bed = bed();
    bed.write(1, None, "Hi");
    bed.write(2, Some(1), "One more thing");
    bed.write(3, Some(1), "And another");
    assert_eq!(bed.work(), ["w1 sam chat conversation:dm/1 active", "w2 sam chat conversation:dm/1 queued"]);
    let run = bed.session().run;
    bed.say("sam", AgentMessage::Session { run, session_id: "of-the-thread".into(), model: None });
    bed.crash();
    bed.reply("Hello.");

    let second = bed.session();
    assert_eq!(second.session_id, Some("of-the-thread".into()));
    assert_eq!(bed.feedback("sam"), ["One more thing", "And another"]);
    bed.file_from_chat("Say hi", "sam", None);
    bed.reply("");
    assert_eq!(bed.offer("sam").session_id, None);
    bed.write(4, None, "Something else");
    assert_eq!(bed.session().session_id, None);
}

#[test]
fn the_work_reports_its_result_once_and_no_notice_repeats_it() {
    let mut bed = bed();
    bed.write(1, None, "Please say hi.");
    bed.file_from_chat("Say hi", "sam", None);
    bed.reply("This is not posted.");
    assert_eq!(bed.offer("sam").context.wake.threads[0].messages[0].text, "Please say hi.");
    bed.deliver("sam");
    bed.wait(HOUR);
    assert_eq!(
        bed.posts(),
        [
            "sam in 1 @ada: On it. Tracked in [ACME-1](https://tracker.test/ACME-1)",
            "sam in 1 @ada: Have a look.\n\nPR #1 · [ACME-1](https://tracker.test/ACME-1)",
        ]
    );
    assert_eq!(bed.ticket("ACME-1"), "review ada");

    // A review round knows the thread, and reports nothing there.
    bed.comment_on_pr("ada", 1, "Shorter, please.");
    bed.wait(MINUTE);
    assert_eq!(bed.offer("sam").context.wake.threads.len(), 1);
    bed.hand_back("sam", Silent);
    bed.merge("ada", 1);
    bed.wait(HOUR);
    assert_eq!((bed.posts(), bed.office.remembered()), (vec![], Remembered::default()));
}

#[test]
fn a_teammate_who_takes_the_ticket_over_is_not_shown_the_thread() {
    let mut bed = on_a_request(bed());
    bed.deliver("sam");
    bed.assign("ada", "ACME-1", "kim");
    assert_eq!(bed.offer("kim").context.wake.threads, []);
}

#[test]
fn a_message_in_the_thread_of_work_is_told_of_that_work() {
    let mut bed = on_a_request(bed());
    bed.deliver("sam");
    bed.crash();
    bed.write(2, Some(1), "Is it tested?");
    let wake = bed.session().context.wake;
    assert_eq!((wake.threads[0].work[0].id.0, wake.tickets.len(), wake.prs.len()), (2, 1, 1));
    assert_eq!(wake.work.unwrap().prs[0].1, Some("ACME-1".into()));
}

#[test]
fn only_the_first_failure_is_told_and_then_the_block() {
    let mut bed = on_a_request(bed());
    for _ in 0..3 {
        bed.fail("sam");
        bed.wait(5 * MINUTE);
    }
    insta::assert_snapshot!(bed.posts().join("\n---\n"));
}

#[test]
fn a_block_is_told_in_the_thread_even_when_a_pm_gets_the_ticket() {
    let mut bed = on_a_request(Bed::chatty("sam pia:pm", ""));
    bed.hand_back("sam", Blocked);
    assert_eq!(
        bed.posts(),
        ["sam in 1 @ada: I am blocked.\n\nI need the key.\n\n[ACME-1](https://tracker.test/ACME-1)"]
    );
    assert_eq!(bed.ticket("ACME-1"), "blocked pia");
    bed.move_to("ada", "ACME-1", Status::Canceled);
    assert!(bed.posts().is_empty());
}

#[test]
fn work_that_is_called_off_says_so() {
    let mut bed = on_a_request(bed());
    bed.move_to("bob", "ACME-1", Status::Canceled);
    let posts = bed.posts();
    assert!(
        posts.len() == 1 && posts[0].contains("I have stopped working on this: ACME-1 was canceled by bob"),
        "{posts:?}"
    );
}

#[test]
fn a_long_reply_is_split_and_its_code_goes_on() {
    let mut bed = bed();
    bed.write(1, None, "Show me all of it.");
    let lines: Vec<_> = (0..100).map(|number| format!("line {number} {}", "x".repeat(300))).collect();
    bed.reply(&format!("```\n{}\n```", lines.join("\n")));
    let posts = bed.posts();
    assert_eq!(
        posts.iter().map(|post| &post[..post.find(" x").unwrap()]).collect::<Vec<_>>(),
        ["sam in 1 @ada: ```\nline 0", "sam in 1: ```\nline 39", "sam in 1: ```\nline 79"]
    );
    assert!(lines.iter().all(|line| posts.iter().any(|post| post.contains(line))));
}

#[test]
fn a_report_waits_for_an_agent_that_is_away() {
    let mut bed = on_a_request(Bed::chatty("sam", "policies: { run: { stale_after_minutes: 1 } }"));
    bed.disconnect("sam");
    bed.wait(2 * MINUTE);
    bed.move_to("ada", "ACME-1", Status::Canceled);
    bed.crash();
    assert!(bed.posts().is_empty());
    bed.restart_agent("sam");
    bed.restart_agent("sam");
    assert_eq!((bed.posts().len(), bed.office.health().owed_acts), (1, 0));
}

#[test]
fn the_inbox_cursor_outlives_the_office_and_the_agent() {
    let mut bed = bed();
    bed.say("sam", AgentMessage::ChatCursor { cursor: "17".into() });
    bed.crash();
    bed.restart_agent("sam");
    let cursors = ["sam", "kim"].map(|person| bed.agents[&person.into()].chat_cursor.clone());
    assert_eq!(cursors, [Some("17".into()), None]);
}

/// Plays the whole story as an agent would, from wherever it finds itself, and kills something after `moves` moves.
/// Says whether the story was long enough for that.
fn story_with_a_kill(moves: usize, kill: fn(&mut Bed)) -> bool {
    let mut bed = bed();
    bed.frozen = true;
    bed.write(1, None, "Please say hi.");
    let mut made = 0;
    loop {
        if let Some(session) = bed.running("sam", WorkKind::Chat) {
            let (run, request) = (session.run, RequestKey::of_title("Say hi"));
            let known = bed.place.tickets.keys().next().cloned();
            let sam = bed.agents.get_mut(&"sam".into()).unwrap();
            if !sam.checked.contains(&run) {
                sam.checked.push(run);
                bed.say("sam", AgentMessage::WorkCheck { run, request });
            } else if sam.is_answered() {
                let key = known.unwrap_or_else(|| bed.file_as_agent("Say hi", "sam"));
                bed.say("sam", AgentMessage::WorkLink { run, request, ticket: bed.as_read(&key), say: None });
                bed.reply("");
            }
        } else if bed.running("sam", WorkKind::Assigned).is_some() {
            if bed.place.pulls.is_empty() {
                bed.open_pr("sam", "ACME-1");
            }
            bed.hand_back("sam", Done);
        }
        if !bed.step() {
            break;
        }
        made += 1;
        if made == moves {
            kill(&mut bed);
            // The relay reads on from a cursor that may be older.
            bed.write(1, None, "Please say hi.");
        }
    }
    bed.frozen = false;
    bed.wait(HOUR);
    let posts = bed.posts();
    assert!(posts.len() == 2 && posts[0].contains("On it.") && posts[1].contains("PR #1"), "after {moves}: {posts:#?}");
    assert_eq!((bed.ticket("ACME-1"), bed.work()), ("review ada".to_owned(), vec![]), "after {moves}");
    made >= moves
}

#[test]
fn killing_the_office_or_the_agent_after_any_move_loses_no_message_and_posts_none_twice() {
    for kill in [Bed::crash, |bed: &mut Bed| bed.restart_agent("sam")] {
        let kills = (1..).take_while(|&moves| story_with_a_kill(moves, kill)).count();
        assert!(kills > 50, "the story has only {kills} moves");
    }
}

#[test]
fn a_report_that_its_thread_refuses_goes_to_the_requester_directly() {
    let mut bed = on_a_request(bed());
    bed.take_down(Source::Chat, ReadErrorKind::Forbidden);
    bed.deliver("sam");
    assert_eq!(bed.posts(), ["sam to ada: Have a look.\n\nPR #1 · [ACME-1](https://tracker.test/ACME-1)"]);
}

#[test]
fn a_teammate_tells_the_requester_when_their_agent_has_left() {
    let mut bed = on_a_request(bed());
    bed.crash_into(Bed::chatty("kim", "").office.team().clone());
    assert!(bed.posts().concat().starts_with("kim to ada: sam is no longer on the team"));
}
