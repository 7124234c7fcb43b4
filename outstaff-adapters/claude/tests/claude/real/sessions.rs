//! Resuming, interrupting, failing, and what it all used.

use outstaff_core::ids::SessionId;
use outstaff_core::scheduler::Setback;
use outstaff_core::time::Timestamp;
use outstaff_core::work::UsageWindow;
use outstaff_fixtures::model::{INPUT_TOKENS, OUTPUT_TOKENS, Step};
use outstaff_ports::contract::runtime::{TestRound, eventually, interrupt_when, work};
use outstaff_ports::{PortError, RuntimeEvent, SessionSpec, Stop, TurnEnd, TurnResult};

use crate::stage::{API_KEY, SUBSCRIPTION, Stage};

fn session_of(round: &TestRound) -> SessionId {
    let RuntimeEvent::Session(id, Some(model)) = round.events().remove(0) else { panic!("{:?}", round.events()) };
    assert!(model.as_str().starts_with("claude-sonnet-"), "{model}");
    id
}

#[track_caller]
fn assert_used(result: &TurnResult, calls: u64) {
    let [used] = &result.usage[..] else { panic!("{result:?}") };
    assert_eq!((used.input_tokens, used.output_tokens), (calls * INPUT_TOKENS, calls * OUTPUT_TOKENS));
    assert_eq!(used.cost_micro_usd, Some(calls * 400));
}

fn failure(result: TurnResult) -> String {
    let TurnEnd::Failed(why) = result.end else { panic!("{result:?}") };
    assert_eq!(result.message, "");
    why
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_resumed_session_has_its_history_the_current_identity_and_only_its_own_usage() {
    let Some(stage) = Stage::real() else { return };
    for credential in [API_KEY, SUBSCRIPTION] {
        let runtime = stage.runtime_with(credential).await;
        let (first, result) =
            stage.play_on(&*runtime, |_| {}, "Remember 42.", [Step::bash("true"), Step::say("Noted.")]).await;
        assert_used(&result, 2);

        let resume =
            |spec: &mut SessionSpec| (spec.resume, spec.identity) = (Some(session_of(&first)), "You are Kim.".into());
        let (second, result) = stage.play_on(&*runtime, resume, "What was it?", [Step::say("It was 42.")]).await;
        let seen = stage.model.last_request();
        assert!(seen.mentions("Remember 42.") && seen.mentions("Noted."));
        assert!(seen.mentions("You are Kim.") && !seen.mentions("You are Sam."));
        assert_eq!(session_of(&second), session_of(&first));
        assert_used(&result, 1);
    }
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_session_whose_file_is_damaged_is_lost() {
    let Some(stage) = Stage::real() else { return };
    let runtime = stage.runtime_with(API_KEY).await;
    let (first, _) = stage.play_on(&*runtime, |_| {}, "Go.", [Step::say("Done.")]).await;
    let (id, projects) = (session_of(&first), stage.home.join(".claude/projects"));
    let file = std::fs::read_dir(projects).unwrap().next().unwrap().unwrap().path().join(format!("{id}.jsonl"));
    assert!(file.exists());
    for left in ["", "{\"type\":\"us\0\0"] {
        std::fs::write(&file, left).unwrap();
        let round = stage.round().await;
        let lost = runtime.open(SessionSpec { resume: Some(id.clone()), ..round.spec() }, round.clone()).await.err();
        assert!(matches!(lost, Some(PortError::NotFound(_))), "{left:?}: {lost:?}");
    }
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_turn_reports_what_it_has_used_while_it_runs_and_nothing_from_before() {
    let Some(stage) = Stage::real() else { return };
    for credential in [API_KEY, SUBSCRIPTION] {
        let runtime = stage.runtime_with(credential).await;
        let calls = |count| std::iter::repeat_with(|| Step::bash("true")).take(count);
        let (first, _) = stage.play_on(&*runtime, |_| {}, "Go.", calls(5).chain([Step::say("Done.")])).await;

        stage.model.instead(calls(3).chain([Step::bash("sleep 600")]));
        let second = stage.round().await;
        let spec = SessionSpec { resume: Some(session_of(&first)), ..second.spec() };
        let mut session = runtime.open(spec, second.clone()).await.unwrap();
        let spent = |event| if let RuntimeEvent::Spent(so_far) = event { Some(so_far) } else { None };
        let so_far = || second.events().into_iter().filter_map(spent).next_back().unwrap_or_default();
        let has_all = || so_far().iter().any(|used| used.input_tokens >= 4 * INPUT_TOKENS);
        assert_used(&interrupt_when(&mut *session, has_all).await, 4);
        let [so_far] = &so_far()[..] else { panic!() };
        assert_eq!((so_far.input_tokens, so_far.cost_micro_usd), (4 * INPUT_TOKENS, Some(4 * 400)));
        session.close().await;
    }
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn an_interrupted_turn_keeps_its_words_and_the_session_goes_on() {
    let Some(stage) = Stage::real() else { return };
    stage.model.then([Step::Stall("Let me think.".into()), Step::say("Second."), Step::say("Third.")]);
    let (round, session) = stage.open().await;
    let mut session = session.unwrap();
    let result = interrupt_when(&mut *session, || !round.transcript().is_empty()).await;
    assert_eq!((result.end, result.message.as_str()), (TurnEnd::Interrupted, "Let me think."));

    assert_eq!(session.turn(work("Go on."), Stop::new()).await.message, "Second.");
    assert_used(&session.turn(work("And on."), Stop::new()).await, 1);
    session.close().await;
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn an_interrupted_turn_still_tells_what_it_used() {
    let Some(stage) = Stage::real() else { return };
    stage.model.then([Step::bash(r#"touch "$HOME/running"; sleep 600"#)]);
    let (round, session) = stage.open().await;

    assert_used(&interrupt_when(&mut *session.unwrap(), || round.path("running").exists()).await, 1);
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn an_error_of_the_api_fails_the_run_with_its_cause_but_a_spent_subscription_does_not() {
    let Some(stage) = Stage::real() else { return };
    let why = failure(stage.play([Step::Fail(500)]).await.1);
    assert!(why.contains("500") && why.contains("The scripted model fails."), "{why}");

    stage.model.send_header("anthropic-ratelimit-unified-status", "rejected");
    stage.model.send_header("anthropic-ratelimit-unified-reset", 4_000_000_000_u64);
    let spent = Step::Refuse(429, serde_json::json!({ "type": "rate_limit_error", "message": "Limit reached." }));
    let (_, result) = stage.play_on(&*stage.runtime_with(SUBSCRIPTION).await, |_| {}, "Go.", vec![spent; 6]).await;
    let resets_at = Some(Timestamp(4_000_000_000_000));
    assert!(
        matches!(result.end, TurnEnd::SetBack(setback, _) if setback == Setback::Quota { resets_at }),
        "{result:?}"
    );
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_model_that_is_not_there_is_not_replaced() {
    let Some(stage) = Stage::real() else { return };
    failure(stage.play([Step::Fail(404), Step::Fail(404), Step::say("I am another model.")]).await.1);

    let requests = stage.model.requests();
    assert!(requests.iter().all(|request| request.body["model"] == requests[0].body["model"]));
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_short_overload_is_waited_out() {
    let Some(stage) = Stage::real() else { return };
    assert_eq!(stage.play([Step::Overloaded, Step::say("Done.")]).await.1.end, TurnEnd::Finished);
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_subscriptions_windows_are_reported_and_remembered() {
    let Some(stage) = Stage::real() else { return };
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs().cast_signed() + 3_600;
    stage.model.send_header("anthropic-ratelimit-unified-status", "allowed");
    stage.model.send_header("anthropic-ratelimit-unified-5h-utilization", 0.42);
    stage.model.send_header("anthropic-ratelimit-unified-5h-reset", reset);
    stage.model.send_header("anthropic-ratelimit-unified-7d-utilization", 0.25);
    stage.model.send_header("anthropic-ratelimit-unified-7d-reset", reset);
    let runtime = stage.runtime_with(SUBSCRIPTION).await;
    let (round, _) = stage.play_on(&*runtime, |_| {}, "Go.", [Step::say("Done.")]).await;

    let window = |name: &str, utilization| UsageWindow {
        name: name.into(),
        utilization,
        resets_at: Some(Timestamp(reset * 1_000)),
    };
    let windows = vec![window("five_hour", 0.42), window("seven_day", 0.25)];
    assert!(round.events().contains(&RuntimeEvent::Windows(windows.clone())), "{:?}", round.events());
    assert_eq!(runtime.probe_usage().await, Ok(windows));
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn an_interrupt_on_the_heels_of_the_prompt_runs_nothing() {
    let Some(stage) = Stage::real() else { return };
    stage.model.then([Step::bash(r#"touch "$HOME/ran""#), Step::say("Done.")]);
    let (round, session) = stage.open().await;
    let mut session = session.unwrap();

    assert_eq!(interrupt_when(&mut *session, || true).await.end, TurnEnd::Interrupted);
    session.close().await;
    assert!(!round.path("ran").exists());
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_message_reaches_the_model_after_the_running_command_and_expands_nothing() {
    let Some(stage) = Stage::real() else { return };
    let wait = r#"touch "$HOME/running"; until [ -e "$HOME/proceed" ]; do sleep 0.02; done; false"#;
    stage.model.then([Step::bash(wait), Step::bash("true"), Step::say("Done.")]);
    let (round, session) = stage.open().await;
    let mut session = session.unwrap();
    stage.write("home/work/plans.txt", "The file was read.");
    let tell = async {
        eventually(|| round.path("running").exists()).await;
        round.tell("Use tabs, as in @plans.txt");
        round.tell(&format!("{}And be brief.", "> x\n".repeat(2000)));
        stage.write("home/proceed", "");
    };
    let (result, ()) = tokio::join!(session.turn(work("Go."), Stop::new()), tell);
    session.close().await;

    assert_eq!((result.end, result.message.as_str()), (TurnEnd::Finished, "Done."));
    let [before, after, _] = &stage.model.requests()[..] else { panic!("one turn of three calls") };
    assert!(!before.mentions("Use tabs") && after.mentions("Use tabs") && after.mentions("And be brief."));
    assert!(!after.mentions("The file was read."));
}
