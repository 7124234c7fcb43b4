//! The person's `mcp_servers` during a round. The agent is their client, and a runtime sees only their tools: so their
//! secrets stay out of its reach, and every call is judged, whatever the runtime.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use outstaff_core::failure::Failure;
use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::sandbox::Confinement;
use outstaff_core::team::{EnvValue, McpServer};
use outstaff_core::text::clip;
use outstaff_core::verbs::Answer;
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::{Launch, ProcessGroup, RoundHost, ServedTool, Tool, ToolEndpoint, ToolServer, within};
use serde_json::Value;

use super::{Host, no_room};

/// A first start may have a package to download.
const CONNECT_WITHIN: Duration = Duration::from_secs(60);
const ANSWER_WITHIN: Duration = Duration::from_secs(10 * 60);
const CLOSE_WITHIN: Duration = Duration::from_secs(2);

/// The models' services take 64, and a runtime adds a prefix of its own.
const NAME_CHARS: usize = 54;
const ABOUT_CHARS: usize = 4_000;
const ANSWER_CHARS: usize = 50_000;

pub(super) struct Server {
    connection: Box<dyn ToolServer>,
    /// Each as the model knows it, with the server's own name for it.
    tools: Vec<(Tool, String)>,
    processes: Option<Box<dyn ProcessGroup>>,
}

/// Numbers the names that have become alike by being fitted to a model's rules.
fn tell_apart<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut taken = HashSet::new();
    for name in names {
        let (stem, mut number) = (name[..name.len().min(NAME_CHARS - 6)].to_owned(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            *name = format!("{stem}_{number}");
        }
    }
}

impl Host {
    /// Connects to each server, and gives the tools that the round may call. One that cannot be reached is left out.
    pub(super) async fn connect_servers(&self) -> Vec<Tool> {
        let connecting = self.desk.team.servers_of(&self.desk.person).map(|(name, server)| async move {
            let connected = within(&*self.desk.kit.clock, CONNECT_WITHIN, self.connect(name, server)).await;
            let connected = connected.unwrap_or_else(|| Err(too_slow(CONNECT_WITHIN)));
            let noted = connected.inspect_err(|failure| {
                let output = self.mask(&format!("The round goes without its tools. {}", failure.message));
                tracing::warn!(server = name, "{output}");
                self.transcript.add(self, TranscriptEntry::Called { tool: "mcp_servers".into(), input: name.into() });
                self.transcript.add(self, TranscriptEntry::Returned { ok: false, output });
            });
            noted.ok()
        });
        let mut servers = Vec::from_iter(join_all(Vec::from_iter(connecting)).await.into_iter().flatten());
        tell_apart(servers.iter_mut().flat_map(|server| &mut server.tools).map(|(tool, _)| &mut tool.name));
        let tools = self.servers.get_or_init(|| servers).iter().flat_map(|server| &server.tools).map(|(tool, _)| tool);
        tools.filter(|tool| self.judge(&tool.call) == Verdict::Allow).cloned().collect()
    }

    async fn connect(&self, name: &str, server: &McpServer) -> Result<Server, Failure> {
        let (kit, mut processes) = (&self.desk.kit, None);
        let (connector, mut env) = (kit.registry.tool_connector()?, kit.launcher.base_env());
        let endpoint = if let Some(command) = &server.command {
            let home = kit.home.server(name);
            std::fs::create_dir_all(&home).map_err(no_room)?;
            env.extend(["HOME", "TMPDIR"].map(|variable| (variable.into(), home.clone().into())));
            for (variable, value) in &server.env {
                env.insert(variable.into(), self.server_value(value)?.into());
            }
            let program = if command.contains('/') { kit.team_dir.join(command).into() } else { command.into() };
            let group = home.with_added_extension(self.offer.run.item.to_string());
            let group = processes.insert(kit.launcher.group(group, Confinement::server(&kit.home, name)).await?);
            let args = server.args.iter().map(Into::into).collect();
            ToolEndpoint::Program(group.launch(Launch { program, args, cwd: home, env, merge_output: false }).await?)
        } else {
            let headers = server.headers.iter().map(|(name, it)| Ok((name.clone(), self.server_value(it)?.into())));
            let headers = headers.collect::<Result<_, Failure>>()?;
            ToolEndpoint::Address { url: server.url.clone().unwrap_or_default(), headers, env }
        };
        let (connection, tools) = connector.connect(endpoint).await?;
        Ok(Server { connection, tools: tools.into_iter().map(|tool| self.for_model(name, tool)).collect(), processes })
    }

    fn server_value(&self, value: &EnvValue) -> Result<String, Failure> {
        let text = self.value_of(value, "It")?;
        // A server may repeat a token without the `Bearer` before it.
        if let (EnvValue::Secret { .. }, Some((_, token))) = (value, text.split_once(' ')) {
            self.keep_secret(&token.into());
        }
        Ok(text)
    }

    fn for_model(
        &self,
        server: &str,
        ServedTool { name: tool, about, mut schema, only_reads }: ServedTool,
    ) -> (Tool, String) {
        let mut name = format!("{server}__{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        name.truncate(NAME_CHARS);
        self.mask_all(&mut schema);
        let call = ToolCall::Served { server: server.into(), tool: tool.clone(), only_reads };
        (Tool { name, about: clip(&self.mask(&about), ABOUT_CHARS).into(), schema, call }, tool)
    }

    /// The server's tool that the model knows by this name.
    pub(super) fn served(&self, name: &str) -> Option<(&Server, &(Tool, String))> {
        let mut servers = self.servers.get()?.iter();
        servers.find_map(|server| Some((server, server.tools.iter().find(|(tool, _)| tool.name == name)?)))
    }

    pub(super) async fn call_served(
        &self,
        server: &Server,
        (tool, own_name): &(Tool, String),
        mut options: Value,
    ) -> Result<Answer, Failure> {
        if let Verdict::Deny { reason, .. } = self.judge(&tool.call) {
            return Err(Failure::new("verb.denied", reason));
        }
        self.mask_all(&mut options);
        let fit = |text: &str| clip(&self.mask(text), ANSWER_CHARS).into_owned();
        let answered = within(&*self.desk.kit.clock, ANSWER_WITHIN, server.connection.call(own_name, options)).await;
        match answered.ok_or_else(|| too_slow(ANSWER_WITHIN)).and_then(|answer| answer.map_err(Failure::from)) {
            Ok(text) => Ok(Answer { text: fit(&text), ..Answer::default() }),
            Err(failure) => Err(Failure { message: fit(&failure.message), ..failure }),
        }
    }

    pub(super) async fn close_servers(&self) {
        let closing = self.servers.get().into_iter().flatten().map(|server| async {
            within(&*self.desk.kit.clock, CLOSE_WITHIN, server.connection.close()).await;
            if let Some(processes) = &server.processes {
                processes.end().await;
            }
        });
        join_all(Vec::from_iter(closing)).await;
    }
}

fn too_slow(limit: Duration) -> Failure {
    Failure::new("unavailable", format!("The server did not answer within {} s.", limit.as_secs()))
}
