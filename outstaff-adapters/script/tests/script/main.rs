//! The script runtime.

mod contract;
mod files;
mod rounds;

use std::sync::Arc;

use outstaff_fixtures::processes::launcher;
use outstaff_fixtures::runtime::make_runtime;
use outstaff_ports::contract::runtime::TestRound;
use outstaff_ports::{PortResult, Runtime};
use outstaff_script::ScriptAdapter;
use serde_json::json;
use tempfile::TempDir;

/// A directory that is both the team file's folder and the agent's home.
struct Stage(TempDir);

impl Stage {
    fn new() -> Self {
        Self(TempDir::with_prefix("Ada's side projects ").unwrap())
    }

    fn write(&self, script: &str) -> &Self {
        std::fs::write(self.0.path().join("script.yaml"), script).unwrap();
        self
    }

    async fn make(&self) -> PortResult<Arc<dyn Runtime>> {
        make_runtime(ScriptAdapter, json!({ "file": "script.yaml" }), self.0.path(), &[]).await
    }

    async fn round(&self) -> Arc<TestRound> {
        TestRound::start(self.0.path(), &launcher()).await
    }
}
