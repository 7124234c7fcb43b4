//! Agents that we know nothing about but their protocol, played by shell lines.

use outstaff_core::permissions::ToolCall::{Read, Shell};
use outstaff_core::scheduler::Setback;
use outstaff_ports::{PortError, TurnEnd};
use serde_json::{Value, json};

use crate::stage::{KEY, Stage};

fn send(frame: Value) -> String {
    format!("echo '{frame}'\n")
}

fn update(update: Value) -> String {
    send(json!({ "method": "session/update", "params": { "update": update } }))
}

fn ask(call: Value) -> String {
    let options = ["allow_always", "allow_once", "reject_once"].map(|kind| json!({ "optionId": kind, "kind": kind }));
    send(
        json!({ "id": "r", "method": "session/request_permission", "params": { "toolCall": call, "options": options } }),
    )
}

const KEEP_ANSWER: &str = "read -r line; echo \"$line\" >> \"$HOME/answers\"\n";

/// An agent of this version of the protocol, which takes a prompt, runs these lines, and ends its turn.
fn agent(version: u32, lines: &str) -> Stage {
    let script = [
        "read -r _\n",
        &send(json!({ "id": 1, "result": { "protocolVersion": version } })),
        "read -r _ || exit\n",
        &send(json!({ "id": 2, "result": { "sessionId": "s" } })),
        "read -r line; printf '%s\\n' \"$0 $OPENAI_API_KEY $OPENAI_BASE_URL $line\" > \"$HOME/given\"\n",
        lines,
        &send(json!({ "id": 3, "result": { "stopReason": "end_turn" } })),
    ];
    let args = format!("-c '{}' {{model}}", script.concat().replace('\'', r"'\''"));
    Stage::new(json!({ "adapter": "acp", "command": "/bin/sh", "args": args, "asks_permission": true }))
}

#[tokio::test]
async fn one_is_refused_at_the_start_without_the_teams_word_or_with_another_protocol() {
    let mut unvouched = agent(1, "");
    unvouched.options["asks_permission"] = false.into();
    for (stage, said) in [(unvouched, "`sh` cannot be held to the permission policy"), (agent(2, ""), "version 2")] {
        let made = stage.make_with(&[]).await.err();
        assert!(matches!(&made, Some(PortError::NotSetUp(why)) if why.contains(said)), "{made:?}");
    }
}

#[tokio::test]
async fn each_request_is_judged_by_what_it_touches_and_allowed_only_once() {
    let run = |id, line| json!({ "toolCallId": id, "kind": "execute", "rawInput": { "command": line } });
    let asking = [
        ask(run("1", "make")),
        ask(run("2", "make forbidden")),
        ask(json!({ "toolCallId": "3", "kind": "other", "title": "Launch" })),
        ask(json!({ "toolCallId": "4", "kind": "other", "title": "mcp__ost__shout" })),
        ask(json!({ "toolCallId": "5", "kind": "read" }))
            + &update(
                json!({ "sessionUpdate": "tool_call_update", "toolCallId": "5", "locations": [{ "path": "late" }] }),
            ),
        send(json!({ "id": "r", "method": "terminal/create" })),
    ];
    let stage = agent(1, &(asking.join(KEEP_ANSWER) + KEEP_ANSWER));
    let (round, result) = stage.play(&*stage.make().await, |_| {}, "Go.", []).await;

    let answers = Vec::from_iter(round.read("answers").lines().map(|line| {
        serde_json::from_str::<Value>(line).unwrap()["result"]["outcome"]["optionId"]
            .as_str()
            .unwrap_or("error")
            .to_owned()
    }));
    assert_eq!(answers, ["allow_once", "reject_once", "reject_once", "allow_once", "allow_once", "error"]);
    let shell = |line: &str| Shell { line: line.into(), cwd: round.path("work") };
    assert_eq!(round.judged(), [shell("make"), shell("make forbidden"), Read(round.path("work/late"))]);
    let given = round.read("given");
    assert!(given.starts_with("sonnet ") && given.contains(r"You are Sam.\n\nGo.") && !given.contains(KEY), "{given}");
    assert_eq!(result.end, TurnEnd::Finished);
}

#[tokio::test]
async fn one_that_acts_without_asking_is_stopped() {
    let call = json!({
        "sessionUpdate": "tool_call", "toolCallId": "1", "kind": "execute", "status": "completed",
        "rawInput": { "command": "make" },
    });
    let stage = agent(1, &update(call));
    let (_, result) = stage.play(&*stage.make().await, |_| {}, "Go.", []).await;

    assert!(matches!(&result.end, TurnEnd::SetBack(Setback::Fault, why) if why.contains("ran `make` without asking")));
}
