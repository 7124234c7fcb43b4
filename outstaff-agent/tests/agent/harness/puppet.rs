//! A runtime whose turns a test plays.

use std::ffi::OsStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use outstaff_agent::RoundClient;
use outstaff_core::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use outstaff_core::failure::Failure;
use outstaff_core::verbs::Answer;
use outstaff_core::work::{ModelUsage, UsageWindow};
use outstaff_ports::{
    Adapter, AdapterContext, Launch, PortError, PortResult, RoundHost, Runtime, Session, SessionSpec, Stop, Turn,
    TurnEnd, TurnResult,
};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::sync::{mpsc, oneshot};

#[derive(Clone)]
pub(super) struct Puppet {
    pub(super) cues: mpsc::UnboundedSender<Cue>,
    pub(super) probes: Arc<AtomicUsize>,
    /// Whether it says that it can be asked for its usage.
    pub(super) metered: bool,
}

#[async_trait]
impl Adapter for Puppet {
    fn descriptor(&self) -> Descriptor {
        let (name, capabilities): (_, &[_]) = if self.metered {
            ("metered", &[Capability::RuntimePermissions, Capability::RuntimeUsage])
        } else {
            ("puppet", &[Capability::RuntimePermissions])
        };
        let port = PortDescriptor { capabilities, ..PortDescriptor::new(PortKind::Runtime) };
        Descriptor { name: name.into(), ports: vec![port] }
    }

    async fn runtime(&self, _: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Runtime for Puppet {
    async fn open(&self, spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        if spec.resume == Some("lost".into()) {
            return Err(PortError::NotFound("No such session.".into()));
        }
        Ok(Box::new(Strings { puppet: self.clone(), spec, host }))
    }

    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        match self.probes.fetch_add(1, Ordering::Relaxed) {
            1 => Err(PortError::Unavailable("Away.".into())),
            _ => Ok(vec![UsageWindow { name: "five_hour".into(), utilization: 0.5, resets_at: None }]),
        }
    }
}

struct Strings {
    puppet: Puppet,
    spec: SessionSpec,
    host: Arc<dyn RoundHost>,
}

#[async_trait]
impl Session for Strings {
    async fn turn(&mut self, turn: Turn, stop: Stop) -> TurnResult {
        let (result, played) = oneshot::channel();
        let _ = self.puppet.cues.send(Cue { spec: self.spec.clone(), host: self.host.clone(), turn, stop, result });
        played.await.unwrap_or_else(|_| panic!("the turn was dropped"))
    }

    async fn close(&mut self) {}
}

/// A turn to play. Dropping it makes the runtime panic.
pub(crate) struct Cue {
    pub(crate) spec: SessionSpec,
    pub(crate) host: Arc<dyn RoundHost>,
    pub(crate) turn: Turn,
    pub(crate) stop: Stop,
    result: oneshot::Sender<TurnResult>,
}

impl Cue {
    pub(crate) fn end(self, end: TurnEnd, message: &str) {
        let used = ModelUsage {
            model: "model".into(),
            input_tokens: 10,
            output_tokens: 1,
            cache_read_tokens: 0,
            cache_creation_tokens: 0,
            cost_micro_usd: Some(5),
        };
        let _ = self.result.send(TurnResult { end, message: message.to_owned(), usage: vec![used] });
    }

    /// Ends the round with this status and a journal entry, so that no other turn follows.
    pub(crate) async fn hand_back(self, status: &str) {
        self.verb("handback", serde_json::json!({ "status": status, "done": "The work." })).await.unwrap();
        self.end(TurnEnd::Finished, "That is all.");
    }

    pub(crate) fn variable(&self, name: &str) -> String {
        self.spec.env[OsStr::new(name)].to_str().unwrap().to_owned()
    }

    pub(crate) fn client(&self) -> RoundClient {
        RoundClient::new(self.variable(RoundClient::SOCKET_VARIABLE), self.variable(RoundClient::SECRET_VARIABLE))
    }

    /// Runs a verb as `ost` does in the round's shell.
    pub(crate) async fn verb(&self, name: &'static str, options: Value) -> Result<Answer, Failure> {
        let (client, cwd) = (self.client(), self.spec.item_dir.clone());
        tokio::task::spawn_blocking(move || client.verb(name, options, &cwd)).await.unwrap()
    }

    /// What the agent answers when git asks for the credential of this address.
    pub(crate) async fn credential(&self, url: &str) -> String {
        let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
        let (client, request) = (self.client(), format!("protocol=http\nhost={host}\npath={path}\n"));
        tokio::task::spawn_blocking(move || client.git_credential(&request)).await.unwrap().unwrap()
    }

    /// Pushes the worktree's branch. The stand-in for `ost` gives git what the agent gave us.
    pub(crate) async fn push(&self) {
        let credential = self.credential(&self.sh("git remote get-url origin").await).await;
        std::fs::write(self.spec.temp_dir.join("credential"), credential).unwrap();
        self.sh("git push -qu origin HEAD").await;
    }

    /// Runs a shell line of the round's, which must succeed, and gives its output.
    pub(crate) async fn sh(&self, line: &str) -> String {
        let mut env = self.spec.env.clone();
        env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        let (args, cwd) = (vec!["-ec".into(), line.into()], self.spec.item_dir.clone());
        let launch = Launch { program: "sh".into(), args, cwd, env, merge_output: true };
        let (mut process, mut output) = (self.host.processes().launch(launch).await.unwrap(), String::new());
        process.stdout.read_to_string(&mut output).await.unwrap();
        assert!(process.exit.await.unwrap().success(), "{line}: {output}");
        output.trim_end().to_owned()
    }
}
