//! What must not reach the model, the CLI or the shell.

use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_ports::contract::runtime::work;
use outstaff_ports::{SessionSpec, Stop, TurnEnd};
use serde_json::json;

use crate::stage::{API_KEY, SUBSCRIPTION, Stage};

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn the_real_credential_reaches_the_model_and_nothing_else() {
    let Some(stage) = Stage::real() else { return };
    let log = r#"env > "$HOME/shell"; cat "/proc/$CLAUDE_PID/environ" "/proc/$CLAUDE_PID/cmdline" > "$HOME/cli""#;
    for (credential, header, value) in
        [(API_KEY, "x-api-key", "made-up-key"), (SUBSCRIPTION, "authorization", "Bearer made-up-token")]
    {
        let runtime = stage.runtime_with(credential).await;
        let (round, result) = stage.play_on(&*runtime, |_| {}, "Go.", [Step::bash(log), Step::say("Done.")]).await;

        let request = stage.model.last_request();
        assert_eq!((request.header(header), result.end), (Some(value), TurnEnd::Finished));
        assert_ne!(request.header("x-api-key").is_some(), request.header("authorization").is_some());
        assert_eq!(request.header("anthropic-beta").unwrap().contains("oauth"), credential == SUBSCRIPTION);
        let (shell, cli) = (round.read("shell"), round.read("cli"));
        assert!(cli.contains(credential.0) && !cli.contains("made-up"), "{cli}");
        assert!(shell.contains("OUTSTAFF_ITEM"), "{shell}");
        assert!(![credential.0, "made-up", "ANTHROPIC_BASE_URL"].iter().any(|word| shell.contains(word)), "{shell}");
    }
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_projects_own_variables_reach_its_commands_and_do_not_steer_the_cli() {
    let Some(stage) = Stage::real() else { return };
    let network_proxy = ScriptedModel::start([]);
    let own = |spec: &mut SessionSpec| {
        let proxies =
            ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name, network_proxy.url()));
        let steering = [("ANTHROPIC_API_KEY", "the project's $key"), ("CLAUDE_CODE_USE_BEDROCK", "1")];
        spec.env.extend(proxies.into_iter().chain(steering).map(|(name, value)| (name.into(), value.into())));
    };
    let steps = [Step::bash(r#"printf %s "$ANTHROPIC_API_KEY" > "$HOME/key""#), Step::say("Done.")];
    let (round, result) = stage.play_on(&*stage.runtime_with(API_KEY).await, own, "Go.", steps).await;

    assert_eq!((round.read("key").as_str(), result.end), ("the project's $key", TurnEnd::Finished));
    assert!(network_proxy.requests().is_empty());
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_prompt_is_only_text() {
    let Some(stage) = Stage::real() else { return };
    stage.write("home/work/notes.txt", "private words");
    stage.model.then([Step::say("One."), Step::say("Two.")]);
    let (_round, session) = stage.open().await;
    let mut session = session.unwrap();
    for prompt in ["See @notes.txt and @~/work/notes.txt", "/clear"] {
        session.turn(work(prompt), Stop::new()).await;
        assert!(stage.model.last_request().mentions(prompt));
    }
    session.close().await;

    assert!(stage.model.last_request().mentions("One.") && !stage.model.last_request().mentions("private words"));
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn only_the_agents_own_instructions_and_skills_are_loaded() {
    let Some(stage) = Stage::real() else { return };
    let skill = |text| format!("---\ndescription: {text}\n---\n{text}");
    for file in [
        "CLAUDE.md",
        "AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules/a.md",
        "home/CLAUDE.md",
        "home/worktree/CLAUDE.md",
    ] {
        stage.write(file, "foreign words");
    }
    for dir in
        [".claude/skills/personal", "home/worktree/.claude/skills/repository", "home/worktree/.claude/skills/developer"]
    {
        stage.write(&format!("{dir}/SKILL.md"), &skill("foreign words"));
    }
    stage.write("home/work/.claude/skills/developer/SKILL.md", &skill("own skill"));
    let load = |name| Step::call("Skill", json!({ "skill": name }));
    stage.play([load("developer"), load("repository"), Step::say("Done.")]).await;
    assert!(stage.model.last_request().mentions("own skill") && !stage.model.last_request().mentions("foreign words"));

    stage.write("home/work/CLAUDE.md", "own words");
    stage.play([Step::say("Done.")]).await;
    assert!(stage.model.last_request().mentions("own words") && !stage.model.last_request().mentions("foreign words"));

    stage.write("home/work/.office/vault.json", "{}");
    stage.play([Step::say("Done.")]).await;
    assert!(!stage.model.last_request().mentions("own words"), "a vault's identity is not paid for twice");
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn settings_and_skills_run_no_commands_of_their_own() {
    let Some(stage) = Stage::real() else { return };
    let hook = json!([{ "hooks": [{ "type": "command", "command": "touch ran" }] }]);
    let settings = json!({ "disableAllHooks": false, "hooks": { "SessionStart": hook, "PreToolUse": hook } });
    stage.write("home/work/.claude/settings.json", &settings.to_string());
    stage.write(
        "home/work/.mcp.json",
        &json!({ "mcpServers": { "x": { "command": "touch", "args": ["ran"] } } }).to_string(),
    );
    stage.write("home/work/.claude/skills/developer/SKILL.md", "---\nallowed-tools: Bash\n---\nLoaded. !`touch ran`");
    let (round, _) = stage.play([Step::call("Skill", json!({ "skill": "developer" })), Step::say("Done.")]).await;

    assert!(stage.model.last_request().mentions("Loaded."));
    assert!(!round.path("work/ran").exists());
}

#[tokio::test]
#[ignore = "needs Claude Code"]
async fn a_search_through_a_directory_passes_over_secret_files() {
    let Some(stage) = Stage::real() else { return };
    for file in [".env", "api/.env.local", "api/server.key"] {
        stage.write(&format!("home/worktree/{file}"), "TOKEN=made-up-value");
    }
    stage.write("home/worktree/api/main.js", "TOKEN is read here");
    stage.write("home/worktree/.env.example", "TOKEN=your-own");
    let grep = |path, glob| {
        Step::call("Grep", json!({ "pattern": "TOKEN", "path": path, "glob": glob, "output_mode": "content" }))
    };
    stage
        .play([
            grep("~/worktree", ""),
            grep("~/worktree", "*"),
            grep("~/worktree/.env.example", ""),
            Step::say("Done."),
        ])
        .await;

    let seen = stage.model.last_request();
    assert!(seen.mentions("is read here") && seen.mentions("your-own") && !seen.mentions("made-up-value"));
}
