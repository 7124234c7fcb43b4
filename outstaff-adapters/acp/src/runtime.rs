//! One person's agent: starting it, and opening a session.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::work::UsageWindow;
use outstaff_driver::{Door, ModelAccess, ModelApi, Prices, Rpc, RpcError, RpcSession, Shelf};
use outstaff_mcp::{LoopbackServer, SERVER};
use outstaff_ports::{
    Clock, Launch, PortError, PortResult, RoundHost, Runtime, RuntimeEvent, Session, SessionSpec,
    exempt_loopback_from_proxies,
};
use serde_json::{Value, json};

use crate::calls::Calls;
use crate::opencode;
use crate::tools::Tools;
use crate::turns::Turns;

const VERSION: u32 = 1;

pub(crate) enum Agent {
    OpenCode(opencode::Model),
    /// It gets its way to the model in the API's usual variables.
    Other {
        args: Vec<String>,
        api: ModelApi,
    },
}

pub(crate) struct AcpRuntime {
    pub(crate) title: String,
    pub(crate) program: PathBuf,
    pub(crate) agent: Agent,
    pub(crate) access: ModelAccess,
    pub(crate) prices: Prices,
    pub(crate) clock: Arc<dyn Clock>,
}

#[async_trait]
impl Runtime for AcpRuntime {
    async fn open(&self, mut spec: SessionSpec, host: Arc<dyn RoundHost>) -> PortResult<Box<dyn Session>> {
        let shelf = match self.agent {
            Agent::OpenCode(_) => {
                opencode::spare_the_install(&spec, host.processes()).await?;
                Some(Shelf::open(opencode::SHELVES, self.clock.now(), &mut spec, host.processes()).await?)
            }
            Agent::Other { .. } => None,
        };
        let door = Door::open(&self.access).await?;
        let mut launch = self.launch(&spec, &door)?;
        if let Some(shelf) = &shelf {
            launch.env.insert("XDG_DATA_HOME".into(), shelf.folder().into());
        }
        let mut rpc = Rpc::new(host.processes().launch(launch).await?);
        let (proxy, tools) = (door.serve().await?, Tools::new(&spec, host.clone()));
        let server = tools.serve().await?;
        let (session, other_model) = match self.open_session(&mut rpc, &spec, &server).await {
            Ok(opened) => opened,
            Err(error) => {
                rpc.finish().await;
                return Err(error);
            }
        };
        let model = other_model.map_or_else(|| spec.model.clone(), Into::into);
        let id = shelf.map_or_else(|| session.as_str().into(), |shelf| shelf.session_id(&session));
        host.report(RuntimeEvent::Session(id, Some(model.clone())));
        // The protocol has no system prompt.
        let preface = matches!(self.agent, Agent::Other { .. }).then_some(spec.identity);
        let calls = Calls::new(spec.work_dir, tools, host.clone());
        let dialect = Turns::new(self.title.clone(), session, preface, calls, server, host.clone());
        Ok(Box::new(RpcSession { dialect, rpc, proxy, model, prices: self.prices.clone(), host }))
    }

    async fn probe_usage(&self) -> PortResult<Vec<UsageWindow>> {
        Ok(Vec::new())
    }
}

impl AcpRuntime {
    fn launch(&self, spec: &SessionSpec, door: &Door) -> PortResult<Launch> {
        let (args, mut env) = match &self.agent {
            Agent::OpenCode(model) => (vec!["acp".into()], opencode::variables(*model, spec, door)?),
            Agent::Other { args, api } => {
                let mut env = spec.env.clone();
                env.insert(api.address_variable.into(), door.url().into());
                env.insert(door.credential_kind().variable.into(), door.stand_in().into());
                (arguments(args, spec.model.as_str()), env)
            }
        };
        env.entry("TMPDIR".into()).or_insert_with(|| spec.temp_dir.clone().into());
        exempt_loopback_from_proxies(&mut env);
        Ok(Launch { program: self.program.clone().into(), args, cwd: spec.work_dir.clone(), env, merge_output: false })
    }

    /// The session's id, and its model if the agent does not offer the one that is wanted.
    async fn open_session(
        &self,
        rpc: &mut Rpc,
        spec: &SessionSpec,
        server: &LoopbackServer,
    ) -> PortResult<(String, Option<String>)> {
        let failed = |error: RpcError| error.at_start(&self.title);
        let can = greet(rpc, &self.title).await?;
        let header = json!({ "name": "Authorization", "value": server.authorization.expose() });
        let ours = json!({ "type": "http", "name": SERVER, "url": server.url, "headers": [header] });
        // One that cannot take our tools has the verbs in its shell.
        let servers = Vec::from_iter((can["mcpCapabilities"]["http"] == true).then_some(ours));
        let mut params = json!({ "cwd": spec.work_dir.to_string_lossy(), "mcpServers": servers });
        let (session, opened) = if let Some(id) = &spec.resume {
            let method = match (can["sessionCapabilities"]["resume"].is_object(), can["loadSession"] == true) {
                (true, _) => "session/resume",
                (_, true) => "session/load",
                _ => return Err(PortError::NotFound(format!("{} cannot resume a session.", self.title))),
            };
            params["sessionId"] = id.as_str().into();
            // No error is set aside for a lost session. Whatever keeps one from being resumed, a new one can take over.
            let resumed = rpc.call_at_start(method, params).await.map_err(|error| match error {
                RpcError::Refused(why) => PortError::NotFound(why),
                other => failed(other),
            })?;
            (id.to_string(), resumed)
        } else {
            let opened = rpc.call_at_start("session/new", params).await.map_err(failed)?;
            let id = opened["sessionId"].as_str().ok_or_else(|| failed(RpcError::Refused("It named none.".into())))?;
            (id.to_owned(), opened)
        };

        let wanted = match self.agent {
            Agent::OpenCode(_) => opencode::model_name(spec),
            Agent::Other { .. } => spec.model.to_string(),
        };
        let mut options = opened["configOptions"].as_array().into_iter().flatten();
        let Some(option) = options.find(|it| it["category"] == "model" && it["currentValue"] != wanted) else {
            return Ok((session, None));
        };
        let choice = json!({ "sessionId": session, "configId": option["id"], "value": wanted });
        match rpc.call_at_start("session/set_config_option", choice).await {
            Ok(_) => Ok((session, None)),
            Err(RpcError::Refused(_)) => Ok((session, option["currentValue"].as_str().map(str::to_owned))),
            Err(error) => Err(failed(error)),
        }
    }
}

/// Another agent's arguments, with the round's model in the place of `{model}`.
pub(crate) fn arguments(args: &[String], model: &str) -> Vec<OsString> {
    args.iter().map(|arg| arg.replace("{model}", model).into()).collect()
}

/// Agrees on the protocol's version, and gives what the agent can do.
pub(crate) async fn greet(rpc: &mut Rpc, title: &str) -> PortResult<Value> {
    let client = json!({ "name": "outstaff", "version": env!("CARGO_PKG_VERSION") });
    let greeting = json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client });
    let greeted = rpc.call_at_start("initialize", greeting).await.map_err(|error| error.at_start(title))?;
    match &greeted["protocolVersion"] {
        version if *version == VERSION => Ok(greeted["agentCapabilities"].clone()),
        version => Err(PortError::NotSetUp(format!(
            "{title} speaks version {version} of the Agent Client Protocol, and Outstaff version {VERSION}. Use a \
             release of it that speaks that."
        ))),
    }
}
