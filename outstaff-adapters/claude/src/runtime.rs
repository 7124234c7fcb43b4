//! One person's Claude Code.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::work::UsageWindow;
use outstaff_driver::JsonLines;
use outstaff_ports::{AdapterContext, Clock, PortError, PortResult, RoundHost, Runtime, Secrets, Session, SessionSpec};
use uuid::Uuid;

use crate::launch;
use crate::proxy::{Credential, Door, Upstream};
use crate::session::ClaudeSession;
use crate::usage::KnownWindows;

pub(crate) struct ClaudeRuntime {
    cli: PathBuf,
    upstream: Upstream,
    secrets: Arc<dyn Secrets>,
    clock: Arc<dyn Clock>,
    windows: KnownWindows,
}

impl ClaudeRuntime {
    pub(crate) fn new(cli: PathBuf, upstream: Upstream, context: &AdapterContext) -> Self {
        let (secrets, clock) = (context.secrets.clone(), context.clock.clone());
        Self { cli, upstream, secrets, clock, windows: KnownWindows::default() }
    }
}

#[async_trait]
impl Runtime for ClaudeRuntime {
    async fn open(&self, spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        // The CLI would take anything else for a title to search for or a file to load.
        if let Some(id) = spec.resume.as_ref().filter(|id| Uuid::try_parse(id.as_str()).is_err()) {
            return Err(PortError::NotFound(format!("`{id}` is not a session of Claude Code's.")));
        }
        // Looked up for each round, so that a replaced credential needs no restart.
        let door = Door::open(Credential::find(&*self.secrets)?).await?;
        let cli = JsonLines::new(host.processes().launch(launch::prepare(&self.cli, &spec, &door)?).await?);
        // The HTTP client is built while the CLI starts, and goes with the session: an idle agent has none.
        let proxy = door.serve(self.upstream.clone()).await?;
        Ok(Box::new(ClaudeSession::start(cli, proxy, spec, host, self.windows.clone()).await?))
    }

    /// What the last rounds were told, where it still holds. The CLI could ask only with the real credential, and
    /// then only if that is a full sign-in, which `claude setup-token` does not give.
    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        Ok(self.windows.current(self.clock.now()))
    }
}
