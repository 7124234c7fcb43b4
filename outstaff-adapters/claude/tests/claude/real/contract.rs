use std::path::Path;
use std::sync::Arc;

use outstaff_fixtures::model::Step;
use outstaff_fixtures::processes::launcher;
use outstaff_ports::contract::runtime::{Harness, Move};
use outstaff_ports::{Launcher, Runtime, runtime_contract};

use crate::stage::{API_KEY, Stage};

#[async_trait::async_trait]
impl Harness for Stage {
    async fn runtime(&self, moves: &[Move]) -> Arc<dyn Runtime> {
        self.model.then(moves.iter().chain(moves.last()).map(|step| match *step {
            Move::Run(line) => Step::bash(line),
            Move::Call(tool, text) => Step::Verb(tool, serde_json::json!({ "text": text })),
            Move::Say(text) => Step::say(text),
        }));
        self.runtime_with(API_KEY).await
    }

    fn launcher(&self) -> Arc<dyn Launcher> {
        Arc::new(launcher())
    }

    fn home(&self) -> &Path {
        &self.home
    }
}

runtime_contract!(
    #[ignore = "needs Claude Code"]
    {
        let Some(stage) = Stage::real() else { return };
        stage
    }
);
