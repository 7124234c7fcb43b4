use outstaff_core::permissions::ToolCall::{Other, Read, Shell, Verb, Write};
use outstaff_core::work::TranscriptEntry::{Called, Returned};
use outstaff_fixtures::model::Step;
use outstaff_ports::TurnEnd;
use serde_json::json;

use crate::stage::Stage;

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn each_tool_is_judged_by_what_it_touches_and_then_works() {
    let Some(stage) = Stage::real() else { return };
    stage.write("home/work/.claude/skills/developer/SKILL.md", "---\ndescription: How we work.\n---\nTest first.");
    let (home, worktree) = (&stage.home, stage.home.join("worktree"));
    let (round, result) = stage
        .play([
            Step::bash("cd ../worktree"),
            Step::call("Write", json!({ "file_path": "a.txt", "content": "one" })),
            Step::call("Read", json!({ "file_path": "~/worktree/a.txt" })),
            Step::call(
                "Edit",
                json!({ "file_path": worktree.join("a.txt"), "old_string": "one", "new_string": "two" }),
            ),
            Step::call("Glob", json!({ "pattern": "*.txt" })),
            Step::call("Grep", json!({ "pattern": "two", "path": "~/worktree", "glob": "*.txt" })),
            Step::call("Skill", json!({ "skill": "developer" })),
            Step::say("Done."),
        ])
        .await;

    let file = worktree.join("a.txt");
    let judged = [
        Shell { line: "cd ../worktree".into(), cwd: home.join("work") },
        Write(file.clone()),
        Read(file.clone()),
        Write(file),
        Read(worktree.clone()),
        Read(worktree.clone()),
        Read(worktree.join("*.txt")),
        Other("Skill".into()),
    ];
    assert_eq!((round.judged(), result.end), (judged.to_vec(), TurnEnd::Finished));
    let succeeded = round.transcript().into_iter().filter(|entry| matches!(entry, Returned { ok: true, .. }));
    assert_eq!(succeeded.count(), 7, "{:#?}", round.transcript());
    assert_eq!(round.read("worktree/a.txt"), "two");
    assert!(stage.model.last_request().mentions("Test first."));
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn denied_file_tools_read_and_change_nothing_and_the_model_is_told_why() {
    let Some(stage) = Stage::real() else { return };
    stage.write("home/work/forbidden/hidden-name.txt", "private words");
    stage.write("home/work/forbidden.txt", "private words");
    let steps = [
        Step::call("Read", json!({ "file_path": "forbidden.txt" })),
        Step::call("Grep", json!({ "pattern": "private", "path": "forbidden", "output_mode": "content" })),
        Step::call("Grep", json!({ "pattern": "private", "glob": "forbidden.txt", "output_mode": "content" })),
        Step::call("Glob", json!({ "pattern": stage.home.join("work/forbidden/*") })),
        Step::call("Write", json!({ "file_path": "forbidden/new.txt", "content": "x" })),
        Step::call("Edit", json!({ "file_path": "forbidden/edited.txt", "old_string": "", "new_string": "x" })),
        Step::say("Done."),
    ];
    let (round, result) = stage.play(steps).await;

    let seen = stage.model.last_request();
    assert!(!seen.mentions("private words") && !seen.mentions("hidden-name"));
    assert!(seen.mentions("Denied by the rule `test.forbidden`: Do something else."));
    assert_eq!((round.path("work/forbidden").read_dir().unwrap().count(), result.end), (1, TurnEnd::Finished));
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn verbs_are_tools_from_the_first_request() {
    let Some(stage) = Stage::real() else { return };
    let shout = |options| Step::call("mcp__ost__shout", options);
    let (round, _) = stage.play([shout(json!({ "text": "ship it" })), shout(json!({})), Step::say("Done.")]).await;

    let tools = stage.model.requests()[0].body["tools"].as_array().unwrap().clone();
    let names = Vec::from_iter(tools.iter().map(|tool| tool["name"].as_str().unwrap()));
    assert_eq!(
        names,
        ["Bash", "Edit", "Glob", "Grep", "Read", "Skill", "Write", "mcp__ost__forbidden", "mcp__ost__shout"]
    );
    assert!(stage.model.last_request().mentions("SHIP IT") && stage.model.last_request().mentions("Give me a text."));
    assert_eq!(round.judged(), [Verb("shout".into()), Verb("shout".into())]);
    let transcript = [
        Called { tool: "shout".into(), input: r#"{"text":"ship it"}"#.into() },
        Returned { ok: true, output: "SHIP IT".into() },
        Called { tool: "shout".into(), input: "{}".into() },
        Returned { ok: false, output: "Give me a text.".into() },
    ];
    assert_eq!(round.transcript()[..4], transcript);
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn no_subagent_starts() {
    let Some(stage) = Stage::real() else { return };
    let subagent = Step::call("Agent", json!({ "description": "Help", "prompt": "Do it for me." }));
    stage.play([subagent, Step::say("Done.")]).await;

    assert_eq!(stage.model.requests().len(), 2);
    assert!(stage.model.last_request().mentions("You are Sam."));
}
