//! The real Codex, against a scripted model.

use outstaff_core::permissions::ToolCall::{Served, Shell, Verb, Write};
use outstaff_core::scheduler::Setback;
use outstaff_core::time::Timestamp;
use outstaff_core::work::UsageWindow;
use outstaff_fixtures::model::{CACHED_TOKENS, INPUT_TOKENS, Step};
use outstaff_ports::contract::runtime::{Harness, TestRound};
use outstaff_ports::{PortError, RuntimeEvent, SessionSpec, Tool, TurnEnd, runtime_contract};
use serde_json::json;

use crate::stage::{KEY, Stage, session_of, this_week};

runtime_contract!(
    #[ignore = "needs Codex"]
    {
        let Some(stage) = Stage::codex() else { return };
        stage
    }
);

fn on(model: &'static str) -> impl FnOnce(&mut SessionSpec) {
    move |spec| spec.model = model.into()
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn nothing_runs_unasked_by_a_terminal_a_rule_or_an_image() {
    let Some(stage) = Stage::codex() else { return };
    let home = format!(".codex/weeks/{}", this_week());
    stage.write(&format!("{home}/rules/default.rules"), r#"prefix_rule(pattern=["touch"], decision="allow")"#);
    stage.write(&format!("{home}/AGENTS.md"), "foreign words");
    stage.write("work/AGENTS.md", "foreign words");
    let steps = [
        Step::bash("touch forbidden"),
        Step::call("exec_command", json!({ "cmd": "test -t 0 && touch terminal", "tty": true })),
        Step::say("Done."),
    ];
    let (round, result) = stage.play(&*stage.make().await, on("gpt-5.5"), "Go.", steps).await;

    assert_eq!(result.end, TurnEnd::Finished);
    assert!(!round.path("work/forbidden").exists() && !round.path("work/terminal").exists());
    let seen = stage.model.last_request();
    assert!(seen.mentions("Do something else.") && !seen.mentions("foreign words"));
    let tools =
        Vec::from_iter(seen.body["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()));
    assert_eq!(tools, ["exec_command", "write_stdin", "apply_patch", "ost_shout", "ost_forbidden"]);
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn both_ends_of_a_move_are_judged_and_so_are_calls_from_a_models_script() {
    let Some(stage) = Stage::codex() else { return };
    stage.write("work/a", "hi\n");
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: forbidden\n@@\n-hi\n+ho\n*** End Patch";
    let script = format!(
        "for (const call of [() => tools.apply_patch({}), () => tools.exec_command({{ cmd: '> forbidden' }}), \
         () => tools.ost_shout({{ text: 'hi' }})]) {{ try {{ text(await call()) }} catch {{}} }}",
        json!(patch)
    );
    let steps = [Step::call("exec", script.into()), Step::say("Done.")];
    let (round, _) = stage.play(&*stage.make().await, on("gpt-6.2-sol"), "Go.", steps).await;

    let line = Shell { line: "> forbidden".into(), cwd: round.path("work") };
    assert_eq!(
        round.judged(),
        [Write(round.path("work/a")), Write(round.path("work/forbidden")), line, Verb("shout".into())]
    );
    assert!(round.read("work/a") == "hi\n" && !round.path("work/forbidden").exists());
    assert!(!stage.model.last_request().mentions("spawn_agent"));
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn a_resumed_thread_has_its_history_the_current_identity_and_its_windows() {
    let Some(stage) = Stage::codex() else { return };
    stage.model.send_header("x-codex-primary-used-percent", 42);
    stage.model.send_header("x-codex-primary-window-minutes", 300);
    stage.model.send_header("x-codex-primary-reset-at", 4_000_000_000_u64);
    let runtime = stage.make().await;
    let (mut round, _) = stage.play(&*runtime, |_| {}, "Remember 42.", [Step::say("Noted.")]).await;
    for _ in 0..2 {
        let resume = session_of(&round);
        let adjust = |spec: &mut SessionSpec| (spec.resume, spec.identity) = (resume, "You are Kim.".into());
        let result;
        (round, result) = stage.play(&*runtime, adjust, "What was it?", [Step::say("It was 42.")]).await;

        let seen = stage.model.last_request();
        assert!(seen.mentions("Remember 42."));
        assert_eq!(seen.body.to_string().matches("replace your earlier instructions.\\n\\nYou are Kim.").count(), 1);
        assert_eq!((result.usage[0].input_tokens, result.usage[0].cache_read_tokens), (INPUT_TOKENS, CACHED_TOKENS));
    }
    let resets_at = Some(Timestamp(4_000_000_000_000));
    let windows = vec![UsageWindow { name: "five_hour".into(), utilization: 0.42, resets_at }];
    assert!(round.events().contains(&RuntimeEvent::Windows(windows.clone())));
    assert_eq!(runtime.probe_usage().await, Ok(windows));
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn a_spent_quota_and_a_bad_key_are_told_from_an_outage() {
    let Some(stage) = Stage::codex() else { return };
    let (runtime, quota) =
        (stage.make().await, |at: Option<i64>| Some(Setback::Quota { resets_at: at.map(Timestamp) }));
    // It says nothing of a limit that is not the one reached.
    stage.model.send_header("anthropic-ratelimit-unified-reset", 4_100_000_000_u64);
    for (status, error, expected) in [
        (429, json!({ "type": "usage_limit_reached", "resets_at": 4_000_000_000_u64 }), quota(Some(4_000_000_000_000))),
        (200, json!({ "code": "insufficient_quota", "message": "Check your plan." }), quota(None)),
        (429, json!({ "message": "Slow down." }), quota(None)),
        (429, json!({ "message": "Request too large for gpt-5.5 on tokens per min." }), None),
        (401, json!({ "message": format!("Incorrect API key: {KEY}") }), Some(Setback::Fault)),
        (404, json!({ "message": "No such model." }), None),
    ] {
        let (_, result) = stage.play(&*runtime, |_| {}, "Go.", vec![Step::Refuse(status, error); 9]).await;
        let (setback, why) = match result.end {
            TurnEnd::SetBack(setback, why) => (Some(setback), why),
            TurnEnd::Failed(why) => (None, why),
            end => panic!("{status}: {end:?}"),
        };
        assert!(setback == expected && !why.contains(KEY), "{status}: {setback:?} {why}");
    }
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn a_model_server_needs_no_key_and_a_gateway_gets_its_own() {
    let Some(mut stage) = Stage::codex() else { return };
    stage.play(&*stage.make_with(&[]).await.unwrap(), |_| {}, "Go.", [Step::say("Done.")]).await;
    let request = stage.model.last_request();
    assert_eq!((request.target.as_str(), request.header("authorization")), ("/v1/responses", None));

    stage.options["secret"] = "GATEWAY_KEY".into();
    let runtime = stage.make_with(&[("OPENAI_API_KEY", KEY), ("GATEWAY_KEY", "the-gateways")]).await.unwrap();
    stage.play(&*runtime, |_| {}, "Go.", [Step::say("Done.")]).await;
    assert_eq!(stage.model.last_request().header("authorization"), Some("Bearer the-gateways"));
}

#[tokio::test]
async fn a_program_that_is_no_codex_that_we_can_drive_is_named_at_the_start() {
    for (command, said) in [("/usr/bin/git", "is Codex 2."), ("/bin/false", "npm install -g @openai/codex@0.177.4")] {
        let made = Stage::new(json!({ "adapter": "codex", "command": command })).make_with(&[]).await.err();
        assert!(matches!(&made, Some(PortError::NotSetUp(why)) if why.contains(said)), "{made:?}");
    }
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn old_sessions_are_removed() {
    let Some(stage) = Stage::codex() else { return };
    stage.check_that_sessions_expire(".codex/weeks").await;
}

#[tokio::test]
#[ignore = "needs Codex"]
async fn a_thread_outlasts_a_server_that_is_away_but_gives_way_for_a_new_one() {
    let Some(stage) = Stage::codex() else { return };
    let (runtime, mut resume) = (stage.make().await, None);
    let tool = |server: &str| Tool {
        name: format!("{server}__get"),
        about: "Gets it.".into(),
        schema: json!({ "type": "object", "properties": {} }),
        call: Served { server: server.into(), tool: "get".into(), only_reads: true },
    };
    for tools in [vec![tool("designs")], Vec::new(), vec![tool("designs")]] {
        let adjust = |spec: &mut SessionSpec| (spec.resume, spec.tools) = (resume.take(), tools);
        let (round, _) = stage.play(&*runtime, adjust, "Go.", [Step::say("Done.")]).await;
        resume = session_of(&round);
    }
    assert!(stage.model.last_request().mentions("ost_designs__get"));

    let round = TestRound::start(&stage.home, &*stage.launcher()).await;
    let spec = SessionSpec { resume, tools: vec![tool("designs"), tool("errors")], ..round.spec() };
    let lost = runtime.open(spec, round.clone()).await.err();
    assert!(matches!(lost, Some(PortError::NotFound(_))), "{lost:?}");
}
