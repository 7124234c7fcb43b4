//! Runs Outstaff agents on Claude Code, one process per round, over the CLI's protocol of JSON lines.

mod frames;
mod launch;
mod messages;
mod runtime;
mod session;
mod tools;
mod usage;

use std::ffi::OsString;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_driver::{ANTHROPIC, BASE_URL, Cli, CredentialKind, ModelAccess, ModelApi, Prices, Programs, SECRET};
use outstaff_ports::{Adapter, AdapterContext, Need, PortResult, Runtime};
use runtime::ClaudeRuntime;

const CLI: Cli =
    Cli { title: "Claude Code", program: "claude", package: "@anthropic-ai/claude-code", tested: [2, 1, 358] };

const SUBSCRIPTION: CredentialKind = CredentialKind {
    variable: "CLAUDE_CODE_OAUTH_TOKEN",
    header: ("authorization", "Bearer "),
    source: "run `claude setup-token` with a Claude subscription",
};

/// The API key wins, as in Claude Code itself.
const API: ModelApi = ModelApi { credentials: &[ANTHROPIC.credentials[0], SUBSCRIPTION], ..ANTHROPIC };

const LAYOUT: Layout = Layout { skills: ".claude/skills", skill_tool: Some("Skill") };

const SECRETS: &[&str] = &[API.credentials[0].variable, SUBSCRIPTION.variable, API.address_variable];

/// The adapter `claude`.
#[derive(Clone, Debug)]
pub struct ClaudeAdapter(Programs);

impl ClaudeAdapter {
    /// An adapter that looks for the CLI on this `PATH`, such as `std::env::var_os("PATH")`.
    pub fn new(path: impl Into<Option<OsString>>) -> Self {
        Self(Programs::on(path.into()))
    }
}

#[async_trait]
impl Adapter for ClaudeAdapter {
    fn descriptor(&self) -> Descriptor {
        let runtime = PortDescriptor {
            options: &[Cli::COMMAND, BASE_URL, SECRET, Prices::OPTION],
            secrets: SECRETS,
            capabilities: &[Capability::RuntimePermissions, Capability::RuntimeUsage],
            ..PortDescriptor::new(PortKind::Runtime)
        };
        Descriptor { name: "claude".into(), ports: vec![runtime] }
    }

    fn needs(&self, context: &AdapterContext, _: PortKind) -> Vec<Need> {
        API.needs(context)
    }

    fn layout(&self) -> Layout {
        LAYOUT
    }

    async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        let (cli, access) = self.0.find(&CLI, context, ModelAccess::of(context, API))?;
        self.0.check_version(&CLI, &cli, context).await?;
        let (prices, clock) = (Prices::given(context), context.clock.clone());
        Ok(Arc::new(ClaudeRuntime { cli, access, prices, clock, windows: Default::default() }))
    }
}
