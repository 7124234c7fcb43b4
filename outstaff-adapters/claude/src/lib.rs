//! Runs Outstaff agents on Claude Code, one process per round, over the CLI's protocol of JSON lines.

mod frames;
mod launch;
mod messages;
mod proxy;
mod runtime;
mod session;
mod tools;
mod usage;
mod verbs;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_ports::{Adapter, AdapterContext, Need, PortError, PortResult, Runtime};
use proxy::{Credential, CredentialKind, Upstream};
use runtime::ClaudeRuntime;

const COMMAND: AdapterOption = AdapterOption {
    name: "command",
    about: "the Claude Code binary: a name on the PATH, or a path from the team file's folder",
    required: false,
    shape: OptionShape::Text,
};

const BASE_URL: AdapterOption = AdapterOption {
    name: "base_url",
    about: "a gateway to send the model calls to, in place of Anthropic's API",
    required: false,
    shape: OptionShape::Matching("^https?://.+$", "an address that starts with https:// or http://"),
};

const BASE_URL_VARIABLE: &str = "ANTHROPIC_BASE_URL";

const LAYOUT: Layout = Layout { skills: ".claude/skills", skill_tool: Some("Skill") };

const SECRETS: &[&str] =
    &[CredentialKind::ApiKey.variable(), CredentialKind::Subscription.variable(), BASE_URL_VARIABLE];

/// The adapter `claude`.
#[derive(Clone, Debug)]
pub struct ClaudeAdapter {
    path: Option<OsString>,
}

impl ClaudeAdapter {
    /// An adapter that looks for the CLI on this `PATH`, such as `std::env::var_os("PATH")`.
    pub fn new(path: impl Into<Option<OsString>>) -> Self {
        Self { path: path.into() }
    }

    fn find_cli(&self, context: &AdapterContext) -> PortResult<PathBuf> {
        let chosen = context.text_option(PortKind::Runtime, COMMAND.name);
        which::which_in(chosen.unwrap_or("claude"), self.path.as_ref(), &context.team_dir).map_err(|_| {
            let cause = match chosen {
                Some(command) => format!("The runtime's `command`, `{command}`, is not a program that can be run."),
                None => "Claude Code is not installed: there is no `claude` on the PATH.".into(),
            };
            PortError::NotSetUp(format!(
                "{cause} Install it with `npm install -g @anthropic-ai/claude-code`, or give its path as `command` \
                 beside `adapter: claude` in the team file."
            ))
        })
    }
}

#[async_trait]
impl Adapter for ClaudeAdapter {
    fn descriptor(&self) -> Descriptor {
        let runtime = PortDescriptor {
            options: &[COMMAND, BASE_URL],
            secrets: SECRETS,
            capabilities: &[Capability::RuntimePermissions, Capability::RuntimeUsage],
            ..PortDescriptor::new(PortKind::Runtime)
        };
        Descriptor { name: "claude".into(), ports: vec![runtime] }
    }

    fn needs(&self, _: &AdapterContext, _: PortKind) -> Vec<Need> {
        let (token, key) = (CredentialKind::Subscription, CredentialKind::ApiKey);
        vec![
            Need::new(token.variable(), format!("With a Claude subscription, {}.", token.source())).or(key.variable()),
            Need::new(key.variable(), format!("In place of a subscription, {}.", key.source())).or(token.variable()),
        ]
    }

    fn layout(&self) -> Layout {
        LAYOUT
    }

    async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        match (self.find_cli(context), Credential::find(&*context.secrets)) {
            (Ok(cli), Ok(_)) => Ok(Arc::new(ClaudeRuntime::new(cli, Upstream::of(context)?, context))),
            // Someone who has neither should not have to start twice to learn it.
            (Err(cli), Err(credential)) => Err(PortError::NotSetUp(format!("{cli}\n{credential}"))),
            (Err(error), _) | (_, Err(error)) => Err(error),
        }
    }
}
