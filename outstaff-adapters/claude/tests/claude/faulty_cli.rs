//! What the pinned CLI does not do, but another version might.

use outstaff_core::permissions::ToolCall;
use outstaff_core::time::Timestamp;
use outstaff_core::work::UsageWindow;
use outstaff_fixtures::processes::is_running;
use outstaff_ports::contract::runtime::interrupt_when;
use outstaff_ports::{PortError, RuntimeEvent, TurnEnd};
use serde_json::{Value, json};

use crate::stage::{GREET, SUBSCRIPTION, Stage};

const FINISH: &str = r#"echo '{"type":"result","result":"Done."}'"#;

/// A CLI that takes a prompt and then runs these lines.
fn mid_turn(lines: &str) -> Stage {
    Stage::fake(&format!("{GREET}\nread -r _; read -r _\n{lines}"))
}

#[tokio::test]
async fn a_cli_that_cannot_fail_closed_gets_no_prompt() {
    for flag in ["hooks_applied", "hook_on_failure_supported"] {
        let stage = Stage::fake(&format!("{}\ncat > \"$HOME/rest\"", GREET.replace(flag, "other")));
        let (round, session) = stage.open().await;

        assert!(matches!(session, Err(PortError::NotSetUp(why)) if why.contains("claude update")));
        assert!(round.path("rest").exists() && round.read("rest").is_empty());
    }
}

#[tokio::test]
async fn a_cli_that_dies_is_quoted() {
    let stage = Stage::fake("echo 'unknown option' >&2; exit 2");
    assert!(matches!(stage.open().await.1, Err(PortError::NotSetUp(why)) if why.contains("status: 2\nunknown option")));

    let said = r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Halfway."}]}}"#;
    let (_, result) = mid_turn(&format!("echo '{said}'; echo 'out of memory' >&2; kill -9 $$")).play([]).await;
    assert!(matches!(&result.end, TurnEnd::Failed(why) if why.contains("SIGKILL") && why.contains("out of memory")));
    assert_eq!(result.message, "Halfway.");
}

#[tokio::test]
async fn a_lost_session_is_known_by_its_words_when_no_reason_comes_with_them() {
    for (error, is_lost) in [("No conversation found with session ID: 5b1e", true), ("No settings found", false)] {
        let result = json!({ "type": "result", "is_error": true, "errors": [error] });
        let refusal = Stage::fake(&format!("echo '{result}'; exit 1")).open().await.1.err().unwrap();
        assert_eq!(matches!(refusal, PortError::NotFound(_)), is_lost, "{refusal}");
    }
}

#[tokio::test]
async fn a_cli_that_ignores_an_interrupt_is_ended() {
    let stage = mid_turn("trap '' TERM; echo $$ > \"$HOME/pid\"; exec sleep 600");
    let (round, session) = stage.open().await;
    let result = interrupt_when(&mut *session.unwrap(), || round.read("pid").ends_with('\n')).await;

    assert_eq!(result.end, TurnEnd::Interrupted);
    assert!(!is_running(&round.read("pid")));
}

#[tokio::test]
async fn every_request_is_answered_and_none_that_is_unknown_is_allowed() {
    let hook = |tool, input| {
        let input = json!({ "tool_use_id": tool, "tool_name": tool, "tool_input": input, "cwd": "/work" });
        json!({ "subtype": "hook_callback", "input": input })
    };
    let requests = [
        hook("Agent", json!({ "prompt": "Do it for me." })),
        hook("mcp__other__shout", json!({})),
        hook("Bash", json!({ "command": ["touch", "x"] })),
        json!({ "subtype": "hook_callback", "input": 7 }),
        json!({ "subtype": "can_use_tool" }),
        hook("Write", json!({ "file_path": " notes.md " })),
    ];
    let asking = requests.map(|request| {
        let frame = json!({ "type": "control_request", "request_id": "r", "request": request });
        format!("echo '{frame}'; head -n 1 >> \"$HOME/answers\"\n")
    });
    let stage = mid_turn(&(asking.concat() + FINISH));
    let (round, _) = stage.play([]).await;

    let answers = Vec::from_iter(round.read("answers").lines().map(|line| {
        let answer = &serde_json::from_str::<Value>(line).unwrap()["response"];
        answer.pointer("/response/hookSpecificOutput/permissionDecision").unwrap_or(&answer["subtype"]).clone()
    }));
    assert_eq!(answers, ["deny", "deny", "deny", "error", "error", "allow"]);
    assert_eq!(round.judged(), [ToolCall::Write("/work/notes.md".into())]);
}

#[tokio::test]
async fn noise_is_ignored_and_only_a_completed_turn_is_finished() {
    let noise =
        r#"printf '%s\n' 'not json' '[]' '{"type":"news"}' '{"type":"assistant","message":3}'; printf '\377\n'"#;
    for (result, finished) in [
        (r#"{"type":"result","result":"Done.","permission_denials":["cut \ud83d"]}"#, true),
        (r#"{"type":"result","result":"Done.","terminal_reason":"max_turns"}"#, false),
        (r#"{"type":"result","is_error":"perhaps"}"#, false),
    ] {
        let (_, result) = mid_turn(&format!("{noise}; printf '%s\\n' '{result}'; cat >/dev/null")).play([]).await;
        assert_eq!(result.end == TurnEnd::Finished, finished, "{result:?}");
    }
}

#[tokio::test]
async fn a_rejected_window_is_full_until_it_starts_afresh() {
    let event = |info| format!("echo '{}'\n", json!({ "type": "rate_limit_event", "rate_limit_info": info }));
    let events = [
        event(json!({ "status": "allowed", "rateLimitType": "five_hour" })),
        event(json!({ "status": "rejected", "rateLimitType": "five_hour", "resetsAt": 1 })),
    ];
    let stage = mid_turn(&(events.concat() + FINISH));
    let runtime = stage.runtime_with(SUBSCRIPTION).await;
    let (round, _) = stage.play_on(&*runtime, |_| {}, "Go.", []).await;

    let full = UsageWindow { name: "five_hour".into(), utilization: 1.0, resets_at: Some(Timestamp(1_000)) };
    assert_eq!(round.events(), [RuntimeEvent::Windows(vec![full])]);
    assert_eq!(runtime.probe_usage().await, Ok(Vec::new()));
}
