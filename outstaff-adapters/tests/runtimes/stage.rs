//! A home, a scripted model, and a CLI to put between them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_adapters::acp::AcpAdapter;
use outstaff_adapters::codex::CodexAdapter;
use outstaff_core::ids::SessionId;
use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_fixtures::network::{codex_cli, isolated, opencode_cli};
use outstaff_fixtures::processes::sandboxed_launcher;
use outstaff_fixtures::runtime::make_runtime;
use outstaff_ports::contract::runtime::{Harness, Move, TestRound, work};
use outstaff_ports::{
    Launcher, PortError, PortResult, RoundHost, Runtime, RuntimeEvent, SessionSpec, Stop, TurnResult,
};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const KEY: &str = "made-up-key";

pub(crate) struct Stage {
    pub(crate) dir: TempDir,
    pub(crate) home: PathBuf,
    pub(crate) model: ScriptedModel,
    /// The runtime's entry in the team file.
    pub(crate) options: Value,
}

impl Stage {
    /// With the real Codex; or `None` once the test has passed in a network namespace of its own.
    pub(crate) fn codex() -> Option<Self> {
        isolated().then(|| Self::new(json!({ "adapter": "codex", "command": codex_cli() })))
    }

    /// Likewise with the real OpenCode.
    pub(crate) fn opencode() -> Option<Self> {
        isolated().then(|| Self::new(json!({ "adapter": "acp", "command": opencode_cli() })))
    }

    pub(crate) fn new(mut options: Value) -> Self {
        let (dir, model) = (TempDir::with_prefix("Ada's (side) projects ").unwrap(), ScriptedModel::start([]));
        options["base_url"] = format!("{}/v1", model.url()).into();
        Self { home: dir.path().join("home"), dir, model, options }
    }

    /// Writes a file in the agent's home.
    pub(crate) fn write(&self, name: &str, text: &str) {
        let file = self.home.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub(crate) async fn make_with(&self, secrets: &[(&str, &str)]) -> PortResult<Arc<dyn Runtime>> {
        let path = std::env::var("PATH").unwrap();
        let variables = [&[("PATH", &*path)], secrets].concat();
        let (options, dir) = (self.options.clone(), self.dir.path());
        if options["adapter"] == "codex" {
            make_runtime(CodexAdapter::new(None), options, dir, &variables).await
        } else {
            make_runtime(AcpAdapter::new(None), options, dir, &variables).await
        }
    }

    pub(crate) async fn make(&self) -> Arc<dyn Runtime> {
        self.make_with(&[("OPENAI_API_KEY", KEY)]).await.unwrap()
    }

    /// A whole round of one turn.
    pub(crate) async fn play(
        &self,
        runtime: &dyn Runtime,
        adjust: impl FnOnce(&mut SessionSpec),
        prompt: &str,
        steps: impl IntoIterator<Item = Step>,
    ) -> (Arc<TestRound>, TurnResult) {
        self.model.instead(steps);
        let round = TestRound::start(&self.home, &*self.launcher()).await;
        let mut spec = round.spec();
        adjust(&mut spec);
        let mut session = runtime.open(spec, round.clone()).await.unwrap();
        let result = session.turn(work(prompt), Stop::new()).await;
        session.close().await;
        round.processes().end().await;
        (round, result)
    }

    /// Checks that the CLI's sessions are in a folder for each week below `place`, and that old ones go.
    pub(crate) async fn check_that_sessions_expire(&self, place: &str) {
        let (runtime, week) = (self.make().await, this_week());
        let folder = |week: u64| self.home.join(place).join(week.to_string());
        for age in [4, 6] {
            self.write(&format!("{place}/{}/session", week - age), "");
        }
        let (first, _) = self.play(&*runtime, |_| {}, "Go.", [Step::say("Done.")]).await;
        assert!(folder(week - 4).exists() && !folder(week - 6).exists());
        let id = session_of(&first).unwrap();
        let (week, own) = id.as_str().split_once('.').unwrap();
        let week: u64 = week.parse().unwrap();
        assert!(fs::read_dir(folder(week)).unwrap().next().is_some());

        // Its files are there, but too old; and the CLI does not find it in another week's folder.
        fs::remove_dir_all(folder(week - 5)).ok();
        fs::rename(folder(week), folder(week - 5)).unwrap();
        fs::create_dir(folder(week)).unwrap();
        let round = TestRound::start(&self.home, &*self.launcher()).await;
        for week in [week - 5, week] {
            let spec = SessionSpec { resume: Some(format!("{week}.{own}").into()), ..round.spec() };
            let lost = runtime.open(spec, round.clone()).await.err();
            assert!(matches!(lost, Some(PortError::NotFound(_))), "{week}: {lost:?}");
        }
    }
}

/// The name of the folder that new sessions go in.
pub(crate) fn this_week() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / (7 * 24 * 60 * 60)
}

pub(crate) fn session_of(round: &TestRound) -> Option<SessionId> {
    round.events().into_iter().find_map(|it| if let RuntimeEvent::Session(id, _) = it { Some(id) } else { None })
}

#[async_trait::async_trait]
impl Harness for Stage {
    async fn runtime(&self, moves: &[Move]) -> Arc<dyn Runtime> {
        self.model.then(moves.iter().chain(moves.last()).map(|step| match *step {
            Move::Run(line) => Step::bash(line),
            Move::Call(tool, text) => Step::Verb(tool, json!({ "text": text })),
            Move::Say(text) => Step::say(text),
        }));
        self.make().await
    }

    fn launcher(&self) -> Arc<dyn Launcher> {
        Arc::new(sandboxed_launcher([]))
    }

    fn home(&self) -> &Path {
        &self.home
    }
}
