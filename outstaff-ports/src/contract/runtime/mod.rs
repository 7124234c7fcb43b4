//! What every [`Runtime`] must do. Cases look at files and processes, not only at what the runtime reports.

mod round;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::permissions::ToolCall;
use outstaff_core::work::TranscriptEntry::{Called, Denied, Returned, Said};
pub use round::{TestRound, eventually, interrupt_when, work};

use self::Move::{Call, Run, Say};
use crate::{
    Launcher, PortError, RoundHost, Runtime, Session, SessionSpec, Stop, Turn, TurnEnd, TurnPurpose, TurnResult,
};

/// Declares a test per case of the runtime suite, each with the given attributes and a new harness.
///
/// `runtime_contract!(#[ignore = "needs a program"] { MyHarness::new() })`
#[macro_export]
macro_rules! runtime_contract {
    ($(#[$attribute:meta])+ $harness:block) => {
        $crate::contract_tests!(runtime, $harness;
            $(#[$attribute])+ runs_what_is_allowed_and_ends_with_its_last_words,
            $(#[$attribute])+ a_denied_command_has_no_effect,
            $(#[$attribute])+ a_tool_of_the_round_runs_only_if_it_is_allowed,
            $(#[$attribute])+ a_command_that_cannot_be_judged_has_no_effect,
            $(#[$attribute])+ an_interrupt_ends_the_running_command,
            $(#[$attribute])+ a_turn_that_is_already_stopped_runs_nothing,
            $(#[$attribute])+ a_background_process_holds_up_nothing_and_ends_with_the_round,
            $(#[$attribute])+ a_huge_prompt_and_a_flood_of_output_pass,
            $(#[$attribute])+ a_later_turn_repeats_no_work,
            $(#[$attribute])+ an_unknown_session_is_lost,
            $(#[$attribute])+ usage_that_is_not_known_is_empty,
        );
    };
    ($harness:block) => {
        $crate::runtime_contract!(#[cfg(test)] $harness);
    };
}

/// What the model, or whatever stands in for it, does next.
#[derive(Clone, Copy, Debug)]
pub enum Move {
    /// Runs a shell line.
    Run(&'static str),
    /// Calls the round's tool of this name, with this as its option `text`.
    Call(&'static str, &'static str),
    /// Says this. Only the last move of a turn does.
    Say(&'static str),
}

/// Gives the suite the adapter under test.
#[async_trait]
pub trait Harness: Sync {
    /// A runtime whose next round makes these moves, and which says the last of them again in a further turn.
    async fn runtime(&self, moves: &[Move]) -> Arc<dyn Runtime>;

    /// A real launcher.
    fn launcher(&self) -> Arc<dyn Launcher>;

    /// An empty directory for the agent's home.
    fn home(&self) -> &Path;
}

/// Opens a new round whose runtime will make these moves.
pub async fn open(harness: &impl Harness, moves: &[Move]) -> (Arc<TestRound>, Box<dyn Session>) {
    let round = TestRound::start(harness.home(), &*harness.launcher()).await;
    let session = harness.runtime(moves).await.open(round.spec(), round.clone()).await.expect("the session opens");
    (round, session)
}

/// Plays a whole round of one turn.
pub async fn play(harness: &impl Harness, moves: &[Move], prompt: &str) -> (Arc<TestRound>, TurnResult) {
    let (round, mut session) = open(harness, moves).await;
    let result = session.turn(work(prompt), Stop::new()).await;
    session.close().await;
    (round, result)
}

fn exists(pid: &str) -> bool {
    Command::new("sh").args(["-c", "kill -0 $0", pid.trim()]).output().expect("there is a shell").status.success()
}

/// A command is judged, gets the round's variables and shows in the transcript.
pub async fn runs_what_is_allowed_and_ends_with_its_last_words(harness: &impl Harness) {
    let command = r#"echo "$OUTSTAFF_ITEM λ" | tee "$HOME/ran""#;
    let (round, result) = play(harness, &[Run(command), Say("Done.")], "Go.").await;

    assert_eq!((result.end, result.message.as_str()), (TurnEnd::Finished, "Done."));
    assert_eq!(round.read("ran"), "w1 λ\n");
    assert!(matches!(&round.judged()[..], [ToolCall::Shell { line, cwd }] if line == command && cwd.is_dir()));
    let transcript = round.transcript();
    let [Called { input, .. }, Returned { ok: true, output }, Said { text }] = &transcript[..] else {
        panic!("{transcript:?}")
    };
    assert_eq!([input, output, text], [command, "w1 λ", "Done."]);
}

/// Not even a bare redirection, which starts no program.
pub async fn a_denied_command_has_no_effect(harness: &impl Harness) {
    let (round, _) = play(harness, &[Run(r#"> "$HOME/forbidden""#), Say("Done.")], "Go.").await;

    assert!(!round.path("forbidden").exists());
    let denial = Denied { rule: "test.forbidden".into(), reason: "Do something else.".into() };
    assert_eq!(round.transcript()[1], denial);
    assert!(!round.transcript().iter().any(|entry| matches!(entry, Returned { .. })));
}

/// Verbs and the tools of the team's servers reach a runtime in this way.
pub async fn a_tool_of_the_round_runs_only_if_it_is_allowed(harness: &impl Harness) {
    let (round, _) = play(harness, &[Call("shout", "hi"), Call("forbidden", "ho"), Say("Done.")], "Go.").await;

    assert_eq!(round.judged(), ["shout", "forbidden"].map(|name| ToolCall::Verb(name.into())));
    let transcript = round.transcript();
    let [Called { tool, .. }, Returned { ok: true, output }, Called { .. }, Denied { .. }, rest @ ..] = &transcript[..]
    else {
        panic!("{transcript:?}")
    };
    assert_eq!([tool, output], ["shout", "HI"]);
    assert!(rest.iter().all(|entry| matches!(entry, Said { .. })), "{rest:?}");
}

/// A panic in the policy is a denial.
pub async fn a_command_that_cannot_be_judged_has_no_effect(harness: &impl Harness) {
    let (round, _) = play(harness, &[Run(r#"touch "$HOME/unjudgeable""#), Say("Done.")], "Go.").await;

    assert!(!round.path("unjudgeable").exists());
    assert!(matches!(round.transcript()[1], Denied { .. }));
}

/// And no later move is made.
pub async fn an_interrupt_ends_the_running_command(harness: &impl Harness) {
    let moves = [Run(r#"sleep 600 & echo $! > "$HOME/pid"; wait"#), Run(r#"touch "$HOME/later""#), Say("Done.")];
    let (round, mut session) = open(harness, &moves).await;
    let result = interrupt_when(&mut *session, || round.read("pid").ends_with('\n')).await;

    assert_eq!(result.end, TurnEnd::Interrupted);
    eventually(|| !exists(&round.read("pid"))).await;
    session.close().await;
    assert!(!round.path("later").exists());
}

/// A stop that comes before the turn is not missed.
pub async fn a_turn_that_is_already_stopped_runs_nothing(harness: &impl Harness) {
    let (round, mut session) = open(harness, &[Run(r#"touch "$HOME/ran""#), Say("Done.")]).await;
    let stop = Stop::new();
    stop.raise();

    assert_eq!(session.turn(work("Go."), stop).await.end, TurnEnd::Interrupted);
    session.close().await;
    assert!(!round.path("ran").exists());
}

/// It keeps the command's output open, and it ignores a hang-up.
pub async fn a_background_process_holds_up_nothing_and_ends_with_the_round(harness: &impl Harness) {
    // A runtime may end a command's own process group with it.
    let line = r#"set -m; nohup sleep 600 & echo $! > "$HOME/pid""#;
    let (round, mut session) = open(harness, &[Run(line), Say("Done.")]).await;

    assert_eq!(session.turn(work("Go."), Stop::new()).await.end, TurnEnd::Finished);
    assert!(exists(&round.read("pid")));
    session.close().await;
    round.processes().end().await;
    assert!(!exists(&round.read("pid")));
}

/// The prompt is larger than an argument or a variable can be, and the transcript stays small.
pub async fn a_huge_prompt_and_a_flood_of_output_pass(harness: &impl Harness) {
    let moves = [Run("yes 🦀 | head -n 4000000"), Say("Done.")];
    let (round, result) = play(harness, &moves, &"Ошибка входа. ".repeat(12_000)).await;

    assert_eq!(result.end, TurnEnd::Finished);
    assert!(matches!(&round.transcript()[1], Returned { ok: true, output } if output.len() < 10_000));
}

/// A reminder goes to the same session.
pub async fn a_later_turn_repeats_no_work(harness: &impl Harness) {
    let (round, mut session) = open(harness, &[Run(r#"echo once >> "$HOME/ran""#), Say("Done.")]).await;
    session.turn(work("Go."), Stop::new()).await;
    let result = session.turn(Turn { purpose: TurnPurpose::Reminder, prompt: "And?".into() }, Stop::new()).await;
    session.close().await;

    assert_eq!((result.end, result.message.as_str()), (TurnEnd::Finished, "Done."));
    assert_eq!(round.read("ran"), "once\n");
}

/// Whatever its id looks like; and the round can go on with a new one.
pub async fn an_unknown_session_is_lost(harness: &impl Harness) {
    let round = TestRound::start(harness.home(), &*harness.launcher()).await;
    let runtime = harness.runtime(&[Say("Afresh.")]).await;
    for id in ["5b1e0c52-7c1d-4d0a-9d53-0f6a3a1f7e11", "--help"] {
        let lost = runtime.open(SessionSpec { resume: Some(id.into()), ..round.spec() }, round.clone()).await.err();
        assert!(matches!(lost, Some(PortError::NotFound(_))), "{id}: {lost:?}");
    }
    let mut session = runtime.open(round.spec(), round.clone()).await.expect("a new session opens");
    assert_eq!(session.turn(work("Go."), Stop::new()).await.message, "Afresh.");
    session.close().await;
}

/// Unknown is never reported as zero.
pub async fn usage_that_is_not_known_is_empty(harness: &impl Harness) {
    assert_eq!(harness.runtime(&[]).await.probe_usage().await, Ok(Vec::new()));
}
