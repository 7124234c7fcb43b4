//! The real OpenCode, against a scripted model. It takes seconds to start, so each test does much.

use outstaff_core::permissions::ToolCall::{Read, Write};
use outstaff_fixtures::model::{INPUT_TOKENS, OUTPUT_TOKENS, Step};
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
