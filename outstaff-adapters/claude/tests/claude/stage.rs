//! A home, a scripted model, and a CLI to put between them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_claude::ClaudeAdapter;
use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_fixtures::network::{claude_cli, isolated};
use outstaff_fixtures::processes::sandboxed_launcher;
use outstaff_fixtures::runtime::make_runtime;
use outstaff_ports::contract::runtime::{TestRound, work};
use outstaff_ports::{PortResult, RoundHost, Runtime, Session, SessionSpec, Stop, TurnResult};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const API_KEY: (&str, &str) = ("ANTHROPIC_API_KEY", "made-up-key");
pub(crate) const SUBSCRIPTION: (&str, &str) = ("CLAUDE_CODE_OAUTH_TOKEN", "made-up-token");

/// Shell lines for a stand-in CLI that pass the handshake.
pub(crate) const GREET: &str = r#"
    read -r _
    echo '{"type":"control_response","response":{"request_id":"initialize","response":{"hooks_applied":true,"hook_on_failure_supported":true}}}'
"#;

pub(crate) struct Stage {
    /// A person's directory, which has the team file and the agent's home in it.
    pub(crate) dir: TempDir,
    pub(crate) home: PathBuf,
    pub(crate) model: ScriptedModel,
    cli: PathBuf,
}

impl Stage {
    /// With the real CLI; or `None` once the test has passed in a network namespace of its own.
    pub(crate) fn real() -> Option<Self> {
        isolated().then(|| Self::with_cli(|_| claude_cli()))
    }

    /// With these shell lines in the CLI's place.
    pub(crate) fn fake(lines: &str) -> Self {
        let stage = Self::with_cli(|dir| dir.join("bin/claude"));
        // A program that was just written may be busy, in a process that another test's thread is starting.
        stage.write("home/cli.sh", lines);
        fs::create_dir(stage.dir.path().join("bin")).unwrap();
        symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/claude/fake-cli.sh"), &stage.cli).unwrap();
        stage
    }

    fn with_cli(cli: impl FnOnce(&Path) -> PathBuf) -> Self {
        let dir = TempDir::with_prefix("Ada's (side) projects ").unwrap();
        Self { home: dir.path().join("home"), model: ScriptedModel::start([]), cli: cli(dir.path()), dir }
    }

    /// Writes a file in the person's directory.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let file = self.dir.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub(crate) async fn make(&self, options: Value, variables: &[(&str, &str)]) -> PortResult<Arc<dyn Runtime>> {
        let adapter = ClaudeAdapter::new(self.cli.parent().map(|dir| dir.as_os_str().to_owned()));
        make_runtime(adapter, options, self.dir.path(), variables).await
    }

    pub(crate) async fn runtime_with(&self, credential: (&str, &str)) -> Arc<dyn Runtime> {
        self.make(json!({ "base_url": self.model.url() }), &[credential]).await.unwrap()
    }

    pub(crate) async fn round(&self) -> Arc<TestRound> {
        TestRound::start(&self.home, &sandboxed_launcher([])).await
    }

    pub(crate) async fn open(&self) -> (Arc<TestRound>, PortResult<Box<dyn Session>>) {
        let round = self.round().await;
        let session = self.runtime_with(API_KEY).await.open(round.spec(), round.clone()).await;
        (round, session)
    }

    /// A whole round of one turn, with an API key.
    pub(crate) async fn play(&self, steps: impl IntoIterator<Item = Step>) -> (Arc<TestRound>, TurnResult) {
        self.play_on(&*self.runtime_with(API_KEY).await, |_| {}, "Go.", steps).await
    }

    /// A whole round of one turn.
    pub(crate) async fn play_on(
        &self,
        runtime: &dyn Runtime,
        adjust: impl FnOnce(&mut SessionSpec),
        prompt: &str,
        steps: impl IntoIterator<Item = Step>,
    ) -> (Arc<TestRound>, TurnResult) {
        self.model.then(steps);
        let round = self.round().await;
        let mut spec = round.spec();
        adjust(&mut spec);
        let mut session = runtime.open(spec, round.clone()).await.unwrap();
        let result = session.turn(work(prompt), Stop::new()).await;
        session.close().await;
        round.processes().end().await;
        (round, result)
    }
}
