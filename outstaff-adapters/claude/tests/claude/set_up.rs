use outstaff_claude::ClaudeAdapter;
use outstaff_fixtures::runtime::make_runtime;
use outstaff_ports::{PortError, PortResult};
use serde_json::json;

use crate::stage::{API_KEY, Stage};

fn remedy<T>(made: PortResult<T>) -> String {
    let Err(PortError::NotSetUp(why)) = made else { panic!("it counts as set up") };
    why
}

#[tokio::test]
async fn a_bare_machine_is_told_of_the_cli_and_the_credential_at_once() {
    let dir = tempfile::tempdir().unwrap();
    let why = remedy(make_runtime(ClaudeAdapter::new(None), json!({}), dir.path(), &[]).await);

    for advice in
        ["npm install -g @anthropic-ai/claude-code", "claude setup-token", "CLAUDE_CODE_OAUTH_TOKEN", API_KEY.0]
    {
        assert!(why.contains(advice), "{why}");
    }
}

#[tokio::test]
async fn the_cli_is_found_by_its_path_and_only_asked_for_its_version() {
    let stage = Stage::fake("touch \"$HOME/ran\"");
    let make =
        |command| make_runtime(ClaudeAdapter::new(None), json!({ "command": command }), stage.dir.path(), &[API_KEY]);

    assert!(make("bin/claude").await.is_ok());
    assert!(remedy(make("bin/cloud").await).contains("`bin/cloud`"));
    std::os::unix::fs::symlink("claude", stage.dir.path().join("bin/old")).unwrap();
    let why = remedy(make("bin/old").await);
    assert!(why.contains("Claude Code 2.1.99") && why.contains("claude-code@2.1.358"), "{why}");
    assert!(!stage.home.join("ran").exists());
}

#[tokio::test]
async fn an_unusable_setting_is_named_and_not_repeated() {
    let stage = Stage::fake("");
    for setting in [
        (API_KEY.0, "hunter2\nhunter2"),
        ("ANTHROPIC_BASE_URL", "hunter2.invalid"),
        ("ANTHROPIC_BASE_URL", "https://ada:hunter2@gateway.invalid"),
        ("HTTPS_PROXY", "http://hunter2 .invalid"),
    ] {
        let why = remedy(stage.make(json!({}), &[API_KEY, setting]).await);
        assert!(why.contains(setting.0) && !why.contains("hunter2"), "{why}");
    }
}
