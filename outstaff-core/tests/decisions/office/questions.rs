//! Agents ask each other.

use outstaff_core::event::Source;
use outstaff_core::office::{Command, ReadErrorKind, Remembered};
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::ticket::Status;
use outstaff_core::work::HandBackStatus::{Blocked, Done, Silent, Waiting};
use outstaff_core::work::ItemStatus;

use super::bed::{Bed, HOUR, MINUTE};

/// Sam is on `ACME-1` as `w1`.
fn bed_of(people: &str, yaml: &str) -> Bed {
    let mut bed = Bed::chatty(people, yaml);
    bed.file("ada", "sam");
    bed
}

fn bed() -> Bed {
    bed_of("sam kim", "")
}

/// The question's id and who got it, such as `q2 kim`.
fn ask(bed: &mut Bed, person: &str, to: &str, question: &str) -> Result<String, String> {
    let run = bed.offer(person).run;
    let (key, to) = (format!("{run}/{to}/{question}").into(), to.into());
    let answer = bed.ask_office(person, AgentMessage::Ask { run, key, to, question: question.into() })?;
    let OfficeMessage::Asked { id, to } = answer else { panic!("{answer:?}") };
    Ok(format!("{id} {to}"))
}

fn answer(bed: &mut Bed, person: &str, id: &str, answer: &str) -> Result<(), String> {
    bed.ask_office(person, AgentMessage::QuestionAnswer { id: id.parse().unwrap(), answer: answer.into() }).map(drop)
}

fn comments(bed: &Bed) -> Vec<String> {
    bed.place.tickets[&"ACME-1".into()].comments.iter().map(|it| format!("{}: {}", it.author, it.body)).collect()
}

#[test]
fn the_asker_waits_and_goes_on_in_its_session_with_the_answer() {
    let mut bed = bed();
    let run = bed.offer("sam").run;
    bed.say("sam", AgentMessage::Session { run, session_id: "sams".into(), model: None });
    assert_eq!(ask(&mut bed, "sam", "kim", "Which language, @kim?").unwrap(), "q2 kim");
    assert_eq!(ask(&mut bed, "sam", "kim", "Which language, @kim?").unwrap(), "q2 kim");
    bed.hand_back("sam", Waiting);
    bed.crash();
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 waiting", "w2 kim question conversation:q2 active"]);
    let context = bed.offer("kim").context;
    insta::assert_snapshot!(context.journal[0].text);
    assert_eq!((context.question.unwrap().to_string(), context.wake.tickets.len()), ("q2".into(), 1));

    answer(&mut bed, "kim", "q2", "French.").unwrap();
    bed.hand_back("kim", Silent);
    assert_eq!((bed.offer("sam").session_id, bed.feedback("sam")), (Some("sams".into()), vec!["French.".into()]));
    bed.wait(MINUTE);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 active"], "the mirror wakes nobody");
    insta::assert_snapshot!(comments(&bed).join("\n"));
    insta::assert_snapshot!(bed.journal(1)[1..].join("\n"));
    bed.deliver("sam");
    bed.merge("ada", 1);
    bed.wait(2 * HOUR);
    assert_eq!(bed.office.remembered(), Remembered::default());
}

#[test]
fn a_role_goes_to_its_least_busy_peer_and_nobody_is_an_error() {
    let mut bed = bed_of("sam kim lee pia:pm", "");
    assert_eq!(ask(&mut bed, "sam", "developer", "One?").unwrap(), "q2 kim");
    assert_eq!(ask(&mut bed, "sam", "Developer", "Two?").unwrap(), "q3 lee");
    assert_eq!(ask(&mut bed, "sam", "role:developer", "Three?").unwrap(), "q4 kim");
    assert_eq!(ask(&mut bed, "sam", "@pia", "Four?").unwrap(), "q5 pia");
    bed.steer(Command::Pause { person: Some("lee".into()) }).unwrap();
    assert_eq!(ask(&mut bed, "sam", "developer", "Five?").unwrap(), "q6 kim");
    let refusals = [("sam", "devops"), ("pia", "pm"), ("sam", "sam"), ("sam", "ada")];
    insta::assert_snapshot!(refusals.map(|(who, to)| ask(&mut bed, who, to, "Well?").unwrap_err()).join("\n"));
}

#[test]
fn questions_nest_three_deep_and_their_answers_come_back_up() {
    let mut bed = bed_of("sam kim lee max", "");
    for (asker, to) in [("sam", "kim"), ("kim", "lee"), ("lee", "max")] {
        ask(&mut bed, asker, to, "Why?").unwrap();
        bed.hand_back(asker, Waiting);
    }
    assert!(ask(&mut bed, "max", "sam", "Why?").unwrap_err().starts_with("question.too_deep"));
    for person in ["max", "lee", "kim"] {
        let run = bed.offer(person).run;
        bed.end_with(person, run, Silent, &format!("Because, says {person}."));
    }
    assert_eq!(bed.feedback("sam"), ["Because, says kim."]);
}

#[test]
fn only_who_was_asked_answers_and_only_once() {
    let mut bed = bed();
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    assert!(answer(&mut bed, "sam", "q2", "Mine.").unwrap_err().starts_with("question.not_yours"));
    assert!(answer(&mut bed, "sam", "q1", "Mine.").unwrap_err().starts_with("question.not_yours"));
    answer(&mut bed, "kim", "q2", "This.").unwrap();
    bed.hand_back("kim", Blocked);
    answer(&mut bed, "kim", "q2", "This.").unwrap();
    assert!(answer(&mut bed, "kim", "q2", "That.").unwrap_err().starts_with("question.answered"));
    // It came while Sam ran.
    bed.hand_back("sam", Waiting);
    assert_eq!((bed.work(), bed.feedback("sam")), (vec!["w1 sam assigned ACME-1 active".into()], vec!["This.".into()]));
}

#[test]
fn answers_to_finished_work_share_one_follow_up_in_its_session() {
    let mut bed = bed();
    let run = bed.offer("sam").run;
    bed.say("sam", AgentMessage::Session { run, session_id: "sams".into(), model: None });
    ask(&mut bed, "sam", "kim", "One?").unwrap();
    ask(&mut bed, "sam", "kim", "Two?").unwrap();
    bed.file("ada", "sam");
    bed.deliver("sam");
    bed.crash();
    answer(&mut bed, "kim", "q2", "Yes.").unwrap();
    answer(&mut bed, "kim", "q3", "No.").unwrap();
    bed.hand_back("kim", Silent);
    bed.deliver("sam");
    let offer = bed.offer("sam");
    assert_eq!((offer.title.as_str(), offer.session_id), ("Answer from kim: Say hi", Some("sams".into())));
    assert_eq!((bed.feedback("sam"), bed.work().len()), (vec!["Yes.".into(), "No.".into()], 1));
}

#[test]
fn late_feedback_and_a_late_answer_make_one_round() {
    let mut bed = bed().with_a_delivery_under_way();
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    answer(&mut bed, "kim", "q3", "This.").unwrap();
    bed.hand_back("kim", Silent);
    bed.comment_on_pr("ada", 1, "And the docs.");
    bed.hand_back("sam", Done);
    assert_eq!(
        (bed.offer("sam").title, bed.feedback("sam")),
        ("ACME-1 Say hi".into(), vec!["This.".into(), "And the docs.".into()])
    );
    bed.hand_back("sam", Done);
    assert!(bed.work().is_empty());
}

#[test]
fn a_blocked_item_keeps_its_answer_and_stays_blocked() {
    let mut bed = bed();
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    answer(&mut bed, "kim", "q2", "This.").unwrap();
    bed.hand_back("kim", Silent);
    bed.hand_back("sam", Blocked);
    assert_eq!(bed.work(), ["w1 sam assigned ACME-1 blocked"]);
    assert_eq!(bed.store.item(1).wakes.feedback[0].body, "This.");
}

#[test]
fn a_question_that_cannot_be_answered_still_ends_the_wait() {
    let mut bed = bed_of("sam kim", "policies: { retry: { max_failures: 1 } }");
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    bed.hand_back("sam", Waiting);
    bed.fail("kim");
    assert_eq!(bed.feedback("sam"), ["No answer: failed 1 time: The runtime crashed."]);
    assert!(bed.posts().is_empty());
}

#[test]
fn an_item_that_only_asks_and_asks_is_stopped_by_the_loop_guard() {
    let mut bed = bed_of("sam kim", "policies: { agent_loop_guard: { max_runs_per_subject_per_hour: 2 } }");
    for _ in 0..3 {
        ask(&mut bed, "sam", "kim", "And now?").unwrap();
        bed.hand_back("sam", Waiting);
        bed.hand_back("kim", Silent);
    }
    assert_eq!((bed.status_of(1), bed.ticket("ACME-1")), (ItemStatus::Blocked, "blocked ada".into()));
}

#[test]
fn canceled_work_takes_back_the_questions_that_nobody_has_begun() {
    let mut bed = bed();
    bed.file("ada", "kim");
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    bed.hand_back("sam", Waiting);
    bed.move_to("ada", "ACME-1", Status::Canceled);
    assert_eq!(bed.work(), ["w2 kim assigned ACME-2 active"]);
}

#[test]
fn waiting_for_nothing_is_not_waiting() {
    let mut bed = bed();
    bed.hand_back("sam", Waiting);
    assert_eq!(bed.ticket("ACME-1"), "blocked ada");
}

#[test]
fn the_office_s_channel_shows_them_and_the_ticket_does_when_that_fails() {
    let mut bed = bed_of("sam kim", "office: { channel: team }");
    ask(&mut bed, "sam", "kim", "Which?").unwrap();
    assert_eq!(
        (bed.posts(), comments(&bed).len()),
        (vec!["office in team: sam asked kim on ACME-1 (q2):\n> Which?".into()], 0)
    );
    bed.take_down(Source::Chat, ReadErrorKind::Outage(None));
    answer(&mut bed, "kim", "q2", "Th\r\ris.").unwrap();
    assert_eq!(comments(&bed), ["sam: kim answered sam on ACME-1 (q2):\n> This."]);
    assert!(bed.journal(1).contains(&"That is shown in the office's channel."));
    assert!(bed.journal(1).contains(&"That is shown on ACME-1."));
}

#[test]
fn the_roster_names_no_chat() {
    let mut bed = bed();
    bed.write(1, None, "A secret.");
    let OfficeMessage::Roster { people } = bed.ask_office("kim", AgentMessage::Roster {}).unwrap() else { panic!() };
    let at: Vec<_> = people.iter().map(|now| now.subject.as_ref().map(ToString::to_string)).collect();
    assert_eq!(at, [Some("ACME-1".into()), None]);
}

impl Bed {
    /// Sam is in a review round on `shop#1`, as `w2`.
    fn with_a_delivery_under_way(mut self) -> Self {
        self.deliver("sam");
        self.comment_on_pr("ada", 1, "Shorter, please.");
        self.wait(MINUTE);
        self
    }
}
