//! Runs Outstaff agents on programs that speak the Agent Client Protocol, one process per round.
//!
//! The protocol leaves it to the agent whether it asks before it acts. OpenCode is set up so that it does; any other
//! agent runs only on the team's word for that.

mod calls;
mod opencode;
mod runtime;
mod shell;
mod tools;
mod turns;

use std::ffi::OsString;
use std::sync::Arc;

use async_trait::async_trait;
use opencode::Api;
use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_core::team::Member;
use outstaff_driver::{ANTHROPIC, BASE_URL, Cli, ModelAccess, OPENAI, Prices, Programs, Rpc, SECRET, try_out};
use outstaff_ports::{Adapter, AdapterContext, Need, PortError, PortResult, Runtime};
use runtime::{AcpRuntime, Agent};
use serde_json::Value;

const ARGS: AdapterOption = AdapterOption {
    name: "args",
    about: "the arguments that make another agent than OpenCode speak the protocol, as a shell would split them",
    required: false,
    shape: OptionShape::Text,
};

const ASKS_PERMISSION: AdapterOption = AdapterOption {
    name: "asks_permission",
    about: "that another agent than OpenCode asks before every command and every change to a file",
    required: false,
    shape: OptionShape::Switch,
};

const API: AdapterOption = AdapterOption {
    name: "api",
    about: "whose kind of API the model has",
    required: false,
    shape: OptionShape::Matching("^(openai|responses|anthropic)$", "`openai`, `responses` or `anthropic`"),
};

const CONTEXT_TOKENS: AdapterOption = AdapterOption {
    name: "context_tokens",
    about: "how many tokens the model takes, so that OpenCode compacts a conversation in time",
    required: false,
    shape: OptionShape::Count,
};

const USUAL_CONTEXT_TOKENS: u64 = 128_000;

const SECRETS: &[&str] = &[
    OPENAI.credentials[0].variable,
    OPENAI.address_variable,
    ANTHROPIC.credentials[0].variable,
    ANTHROPIC.address_variable,
];

/// The adapter `acp`.
#[derive(Clone, Debug)]
pub struct AcpAdapter(Programs);

impl AcpAdapter {
    /// An adapter that looks for the agent's program on this `PATH`, such as `std::env::var_os("PATH")`.
    pub fn new(path: impl Into<Option<OsString>>) -> Self {
        Self(Programs::on(path.into()))
    }
}

#[async_trait]
impl Adapter for AcpAdapter {
    fn descriptor(&self) -> Descriptor {
        let runtime = PortDescriptor {
            options: &[Cli::COMMAND, ARGS, ASKS_PERMISSION, API, BASE_URL, SECRET, Prices::OPTION, CONTEXT_TOKENS],
            secrets: SECRETS,
            // No runtime is made for an agent that is not known to ask.
            capabilities: &[Capability::RuntimePermissions],
            ..PortDescriptor::new(PortKind::Runtime)
        };
        Descriptor { name: "acp".into(), ports: vec![runtime] }
    }

    fn needs(&self, context: &AdapterContext, _: PortKind) -> Vec<Need> {
        if is_anthropics(context) { ANTHROPIC } else { OPENAI }.needs(context)
    }

    fn layout(&self) -> Layout {
        Layout { skills: ".agents/skills", skill_tool: None }
    }

    async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        let option = |option: AdapterOption| context.integration(PortKind::Runtime)?.options.get(option.name);
        let api = if is_anthropics(context) { ANTHROPIC } else { OPENAI };
        let (program, access) = self.0.find(&opencode::CLI, context, ModelAccess::of(context, api))?;
        let (prices, clock) = (Prices::of(context)?, context.clock.clone());
        let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if name == opencode::CLI.program {
            self.0.check_version(&opencode::CLI, &program, context).await?;
            let context_tokens = option(CONTEXT_TOKENS).and_then(Value::as_u64).unwrap_or(USUAL_CONTEXT_TOKENS);
            let api = match context.text_option(PortKind::Runtime, API.name) {
                Some("anthropic") => Api::Messages,
                Some("responses") => Api::Responses,
                // For its reasoning models, OpenAI refuses the `max_tokens` that OpenCode puts in a chat completion.
                _ if access.is_vendors() => Api::Responses,
                _ => Api::ChatCompletions,
            };
            let agent = Agent::OpenCode(opencode::Model { api, context_tokens });
            return Ok(Arc::new(AcpRuntime {
                title: opencode::CLI.title.into(),
                program,
                agent,
                access,
                prices,
                clock,
            }));
        }
        if option(ASKS_PERMISSION).is_none_or(|asks| asks != true) {
            return Err(PortError::NotSetUp(format!(
                "`{name}` cannot be held to the permission policy: the protocol does not make an agent ask before it \
                 acts, and only OpenCode is known to. If this one asks before every command and every change to a \
                 file, say so with `asks_permission: true` beside `adapter: acp`."
            )));
        }
        let args = shlex::split(option(ARGS).and_then(Value::as_str).unwrap_or_default())
            .ok_or_else(|| PortError::NotSetUp("The runtime's `args` has a quote that is not closed.".into()))?;
        let model = if let Some(Member::Agent(person)) = context.member() { person.model.as_str() } else { "" };
        let title = format!("`{name}`");
        let greet = |process| async { runtime::greet(&mut Rpc::new(process), &title).await };
        try_out(context, &program, runtime::arguments(&args, model), greet).await??;
        Ok(Arc::new(AcpRuntime { title, program, agent: Agent::Other { args, api }, access, prices, clock }))
    }
}

fn is_anthropics(context: &AdapterContext) -> bool {
    context.text_option(PortKind::Runtime, API.name) == Some("anthropic")
}
