//! One person's Claude Code.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::work::UsageWindow;
use outstaff_driver::{Door, JsonLines, KnownWindows, ModelAccess, Prices};
use outstaff_ports::{Clock, PortError, PortResult, RoundHost, Runtime, Session, SessionSpec};
use uuid::Uuid;

use crate::launch;
use crate::session::ClaudeSession;

pub(crate) struct ClaudeRuntime {
    pub(crate) cli: PathBuf,
    pub(crate) access: ModelAccess,
    pub(crate) prices: Prices,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) windows: KnownWindows,
}

#[async_trait]
impl Runtime for ClaudeRuntime {
    async fn open(&self, spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        // The CLI would take anything else for a title to search for or a file to load.
        if let Some(id) = spec.resume.as_ref().filter(|id| Uuid::try_parse(id.as_str()).is_err()) {
            return Err(PortError::NotFound(format!("`{id}` is not a session of Claude Code's.")));
        }
        let door = Door::open(&self.access).await?;
        let cli = JsonLines::new(host.processes().launch(launch::prepare(&self.cli, &spec, &door)?).await?);
        let proxy = door.serve().await?;
        Ok(Box::new(ClaudeSession::start(cli, proxy, spec, host, self.windows.clone(), self.prices.clone()).await?))
    }

    /// What the last rounds were told, where it still holds. The CLI could ask only with the real credential, and
    /// then only if that is a full sign-in, which `claude setup-token` does not give.
    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        Ok(self.windows.current(self.clock.now()))
    }
}
