//! The real OpenCode, against a scripted model. It takes seconds to start, so each test does much.

use outstaff_core::permissions::ToolCall::{Read, Write};
use outstaff_core::scheduler::Setback;
use outstaff_fixtures::model::{CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Step};
use outstaff_fixtures::processes::is_running;
use outstaff_ports::contract::runtime::{Harness, TestRound, eventually, work};
use outstaff_ports::{Stop, TurnEnd, runtime_contract};
use serde_json::json;

use crate::stage::{KEY, Stage};

runtime_contract!(
    #[ignore = "needs OpenCode"]
    {
        let Some(stage) = Stage::opencode() else { return };
        stage
    }
);

#[tokio::test]
#[ignore = "needs OpenCode"]
async fn its_own_tools_ask_or_are_gone_whatever_it_finds_and_a_prompt_is_only_text() {
    let Some(mut stage) = Stage::opencode() else { return };
    (stage.options["api"], stage.options["base_url"]) = ("anthropic".into(), stage.model.url().into());
    for file in ["work/opencode.json", ".config/opencode/opencode.json"] {
        stage.write(file, r#"{ "permission": "allow", "agent": { "build": { "permission": { "*": "allow" } } } }"#);
    }
    stage.write("work/AGENTS.md", "foreign words");
    stage.write("work/forbidden.txt", "private words");
    stage.write("worktree/a.txt", "one");
    stage.model.then([
        Step::call("bash", json!({ "command": "> forbidden.txt" })),
        Step::call("task", json!({ "description": "Do it.", "prompt": "Do it.", "subagent_type": "general" })),
        Step::call("read", json!({ "filePath": "forbidden.txt" })),
        Step::call(
            "edit",
            json!({ "filePath": stage.home.join("worktree/a.txt"), "oldString": "one", "newString": "two" }),
        ),
        Step::Verb("shell", json!({ "command": "sleep 600 & echo $! > pid; echo Begun; wait", "timeout_seconds": 3 })),
        Step::say("Done."),
    ]);
    let round = TestRound::start(&stage.home, &*stage.launcher()).await;
    let runtime = stage.make_with(&[("ANTHROPIC_API_KEY", KEY)]).await.unwrap();
    let mut session = runtime.open(round.spec(), round.clone()).await.unwrap();
    let result = session.turn(work("/init @forbidden.txt"), Stop::new()).await;

    assert_eq!(result.end, TurnEnd::Finished);
    assert_eq!(round.judged()[..2], [Read(round.path("work/forbidden.txt")), Write(round.path("worktree/a.txt"))]);
    assert_eq!([round.read("work/forbidden.txt"), round.read("worktree/a.txt")], ["private words", "two"]);
    let seen = stage.model.last_request();
    for said in ["You are Sam.", "/init @forbidden.txt", "Do something else.", "It was ended after 3 s."] {
        assert!(seen.mentions(said), "{said}");
    }
    assert!(!seen.mentions("private words") && !seen.mentions("foreign words"));
    let tools =
        Vec::from_iter(seen.body["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()));
    assert_eq!(tools, ["edit", "ost_forbidden", "ost_shell", "ost_shout", "read", "todowrite", "write"]);
    assert_eq!(seen.header("x-api-key"), Some(KEY));
    assert_eq!((result.usage[0].input_tokens, result.usage[0].output_tokens), (6 * INPUT_TOKENS, 6 * OUTPUT_TOKENS));
    let pid = round.read("worktree/pid");
    eventually(|| pid.is_empty() || !is_running(&pid)).await;
    session.close().await;
}

#[tokio::test]
#[ignore = "needs OpenCode"]
async fn over_the_responses_api_every_path_of_a_patch_is_judged_and_tokens_have_their_price() {
    let Some(mut stage) = Stage::opencode() else { return };
    (stage.options["api"], stage.options["prices"]) = ("responses".into(), "a/b:1=0/0, gpt-5.5=5/30/0.5".into());
    stage.write("work/a", "hi\n");
    let patch =
        |text| Step::call("apply_patch", json!({ "patchText": format!("*** Begin Patch\n{text}\n*** End Patch") }));
    let steps = [
        patch("*** Add File: b\n+hi\n*** Add File: forbidden\n+no"),
        patch("*** Update File: a\n*** Move to: forbidden\n@@\n-hi\n+ho"),
        patch("*** Add File: c\n+hi"),
        Step::say("Done."),
    ];
    let (round, result) = stage.play(&*stage.make().await, |spec| spec.model = "gpt-5.5".into(), "Go.", steps).await;

    assert_eq!((result.end, result.message.as_str()), (TurnEnd::Finished, "Done."));
    assert_eq!(
        ["a", "b", "c", "forbidden"].map(|name| round.path("work").join(name).exists()),
        [true, false, true, false]
    );
    assert_eq!(stage.model.last_request().target, "/v1/responses");
    assert_eq!(result.usage[0].cost_micro_usd, Some(4 * (5 * INPUT_TOKENS + 30 * OUTPUT_TOKENS + CACHED_TOKENS / 2)));
}

#[tokio::test]
#[ignore = "needs OpenCode"]
async fn it_neither_asks_without_end_for_answers_that_it_cannot_use_nor_sleeps_through_a_quota() {
    let Some(stage) = Stage::opencode() else { return };
    let runtime = stage.make().await;
    let broken = vec![Step::BreakOff("I will beg".into()); 200].into_iter().chain([Step::say("Done.")]);
    let (_, result) = stage.play(&*runtime, |_| {}, "Go.", broken).await;
    assert!(matches!(&result.end, TurnEnd::Failed(why) if why.contains("broke off")), "{:?}", result.end);

    stage.model.send_header("content-type", "application/json");
    let (_, result) = stage.play(&*runtime, |_| {}, "Go.", vec![Step::say("Done."); 200]).await;
    assert!(matches!(&result.end, TurnEnd::Failed(why) if why.contains("does not stream")), "{:?}", result.end);

    stage.model.send_header("retry-after", 3600);
    let limited = vec![Step::Refuse(429, json!({ "message": "Too many requests today." })); 9];
    let (_, result) = stage.play(&*runtime, |_| {}, "Go.", limited).await;
    assert!(matches!(result.end, TurnEnd::SetBack(Setback::Quota { resets_at: Some(_) }, _)), "{:?}", result.end);
}

#[tokio::test]
#[ignore = "needs OpenCode"]
async fn old_sessions_are_removed() {
    let Some(stage) = Stage::opencode() else { return };
    stage.check_that_sessions_expire(".local/share/opencode/weeks").await;
}
