//! Runs Outstaff agents on Codex, one process per round, over its app-server protocol.

mod calls;
mod launch;
mod runtime;
mod turns;

use std::ffi::OsString;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_driver::{BASE_URL, Cli, ModelAccess, OPENAI, Prices, Programs, SECRET};
use outstaff_ports::{Adapter, AdapterContext, Need, PortResult, Runtime};
use runtime::CodexRuntime;

const CLI: Cli = Cli { title: "Codex", program: "codex", package: "@openai/codex", tested: [0, 177, 4] };

const SECRETS: &[&str] = &[OPENAI.credentials[0].variable, OPENAI.address_variable];

/// What we put before the name of one of the round's tools, so that none is taken for Codex's own.
const PREFIX: &str = "ost_";

/// The adapter `codex`.
#[derive(Clone, Debug)]
pub struct CodexAdapter(Programs);

impl CodexAdapter {
    /// An adapter that looks for the CLI on this `PATH`, such as `std::env::var_os("PATH")`.
    pub fn new(path: impl Into<Option<OsString>>) -> Self {
        Self(Programs::on(path.into()))
    }
}

#[async_trait]
impl Adapter for CodexAdapter {
    fn descriptor(&self) -> Descriptor {
        let runtime = PortDescriptor {
            options: &[Cli::COMMAND, BASE_URL, SECRET, Prices::OPTION],
            secrets: SECRETS,
            capabilities: &[Capability::RuntimePermissions, Capability::RuntimeUsage],
            ..PortDescriptor::new(PortKind::Runtime)
        };
        Descriptor { name: "codex".into(), ports: vec![runtime] }
    }

    fn needs(&self, context: &AdapterContext, _: PortKind) -> Vec<Need> {
        OPENAI.needs(context)
    }

    fn layout(&self) -> Layout {
        Layout { skills: ".agents/skills", skill_tool: None }
    }

    async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        let (cli, access) = self.0.find(&CLI, context, ModelAccess::of(context, OPENAI))?;
        self.0.check_version(&CLI, &cli, context).await?;
        let (prices, clock) = (Prices::of(context)?, context.clock.clone());
        Ok(Arc::new(CodexRuntime { cli, access, prices, clock, windows: Default::default() }))
    }
}
