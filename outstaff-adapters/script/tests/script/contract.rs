use std::path::Path;
use std::sync::Arc;

use outstaff_fixtures::processes::launcher;
use outstaff_ports::contract::runtime::{Harness, Move};
use outstaff_ports::{Launcher, Runtime, runtime_contract};
use serde_json::{Value, json};

use crate::Stage;

#[async_trait::async_trait]
impl Harness for Stage {
    async fn runtime(&self, moves: &[Move]) -> Arc<dyn Runtime> {
        let steps = Value::from_iter(moves.iter().map(|step| match step {
            Move::Run(line) => json!({ "run": line }),
            Move::Call(tool, text) => json!({ "call": { "tool": tool, "with": { "text": text } } }),
            Move::Say(text) => json!({ "say": text }),
        }));
        self.write(&json!({ "rounds": [{ "steps": steps }] }).to_string()).make().await.unwrap()
    }

    fn launcher(&self) -> Arc<dyn Launcher> {
        Arc::new(launcher())
    }

    fn home(&self) -> &Path {
        self.0.path()
    }
}

runtime_contract!({ Stage::new() });
