//! Adapters by name.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::adapter::{Capability, Descriptor, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_core::doctor::Check;
use outstaff_core::ids::{Handle, Login};
use outstaff_core::team::{EventMode, Integration, Member, MemoryStore, System, Team};

use crate::{
    Chat, CheckedFile, Clock, Knowledge, Launcher, Mailbox, Need, PortError, PortResult, Runtime, Secret, Secrets,
    ToolConnector, Tracker, VaultAccess, VaultAdmin, VaultRemote, Vcs, within,
};

/// How long the services together get to say what they offer.
const PATIENCE: Duration = Duration::from_secs(10);

/// Whose account a port uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Acting {
    /// The office's, which only reads.
    Office,
    /// An agent's.
    Agent(Handle),
    /// That of the human at this index of the team's `humans`.
    Human(usize),
}

impl Acting {
    /// Who that is in a team; `None` for the office, and for someone whom the team does not have.
    pub fn member<'a>(&self, team: &'a Team) -> Option<Member<'a>> {
        match self {
            Self::Office => None,
            Self::Agent(handle) => team.person(handle).map(Member::Agent),
            Self::Human(index) => team.humans().get(*index).map(Member::Human),
        }
    }
}

/// What an adapter is given to make a port.
#[derive(Clone)]
pub struct AdapterContext {
    /// The team.
    pub team: Arc<Team>,
    /// Whose account to use.
    pub acting: Acting,
    /// The team file's folder, which paths in options start from.
    pub team_dir: PathBuf,
    /// The secrets of whoever acts.
    pub secrets: Arc<dyn Secrets>,
    /// The clock.
    pub clock: Arc<dyn Clock>,
    /// Starts processes.
    pub launcher: Arc<dyn Launcher>,
}

impl AdapterContext {
    /// The same context for another account.
    pub fn acting_as(&self, acting: Acting) -> Self {
        Self { acting, ..self.clone() }
    }

    /// The same context for the fallback of the agent that acts, if it has one.
    pub fn on_fallback(&self) -> Option<Self> {
        let Acting::Agent(handle) = &self.acting else { return None };
        Some(Self { team: Arc::new(self.team.on_fallback(handle)?), ..self.clone() })
    }

    /// Who acts; `None` for the office.
    pub fn member(&self) -> Option<Member<'_>> {
        self.acting.member(&self.team)
    }

    /// Their login in a system.
    pub fn login(&self, system: System) -> Option<&Login> {
        self.member()?.identities().on(system)
    }

    /// The adapter and options that the team file gives them for a port.
    pub fn integration(&self, port: PortKind) -> Option<&Integration> {
        let person = match self.member() {
            Some(Member::Agent(person)) => Some(person),
            _ => None,
        };
        self.team.integration(port, person)
    }

    /// The value of a text option of a port.
    pub fn text_option(&self, port: PortKind, name: &str) -> Option<&str> {
        self.integration(port)?.options.get(name)?.as_str()
    }

    /// What the secret `name` is called for whoever acts: it ends in an agent's handle, or in a human's login in
    /// `system`, in capitals and with `_` for what is no letter or digit.
    pub fn own_secret_name(&self, name: &str, system: System) -> String {
        let owner = match self.member() {
            Some(Member::Agent(person)) => person.handle.as_str(),
            Some(human) => self.login(system).map_or(human.name(), Login::as_str),
            None => return name.to_owned(),
        };
        format!("{name}_{}", owner.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    /// The secret of [that name](Self::own_secret_name). An agent that has none takes the plain one; a human never
    /// does, nor one that is named for an agent.
    pub fn own_secret(&self, name: &str, system: System) -> PortResult<Option<Secret>> {
        let own = self.own_secret_name(name, system);
        if let Acting::Human(_) = self.acting {
            let mut agents = self.team.people.iter().map(|it| self.acting_as(Acting::Agent(it.handle.clone())));
            let is_an_agents = agents.any(|agent| agent.own_secret_name(name, system) == own);
            return if is_an_agents { Ok(None) } else { self.secrets.get(&own) };
        }
        self.secrets.get(&own)?.map_or_else(|| self.secrets.get(name), |secret| Ok(Some(secret)))
    }

    /// The secret that deliveries are signed with, when the office acts and takes webhooks.
    pub fn webhook_secret(&self, name: &str) -> PortResult<Option<Secret>> {
        if self.acting != Acting::Office || self.team.office.events != EventMode::Webhook {
            return Ok(None);
        }
        let missing = || {
            PortError::NotSetUp(format!(
                "`office.events: webhook` needs the secret {name}. Set it, or remove that key."
            ))
        };
        self.secrets.get(name)?.ok_or_else(missing).map(Some)
    }
}

/// Makes ports for one service. It implements the methods for the ports that its descriptor lists.
#[async_trait]
pub trait Adapter: Send + Sync {
    /// Its name, options, secrets and capabilities.
    fn descriptor(&self) -> Descriptor;

    /// Which of the capabilities that it declares for a port its service has now. `Unsupported` says that the service
    /// does not offer the port at all.
    async fn capabilities(&self, _context: &AdapterContext, port: PortKind) -> PortResult<Vec<Capability>> {
        Ok(self.descriptor().port(port).map(|port| port.capabilities.to_vec()).unwrap_or_default())
    }

    /// Checks of its own for the doctor, such as that a tracker has the fields that costs are written to. They are
    /// made for the office and for each agent once the port has answered, and change nothing.
    async fn checks(&self, _context: &AdapterContext, _port: PortKind) -> Vec<Check> {
        Vec::new()
    }

    /// Reads and checks the files that its options name, for `ost validate`. Their paths start from `team_dir`.
    fn check_files(&self, _chosen: &Integration, _team_dir: &Path) -> Vec<CheckedFile> {
        Vec::new()
    }

    /// The secrets that whoever acts needs for a port, and how to get each. A human's are those for [`Self::derive`].
    fn needs(&self, _context: &AdapterContext, _port: PortKind) -> Vec<Need> {
        Vec::new()
    }

    /// Creates the statuses, labels and fields that the team needs and its tracker lacks, and names each. The context is
    /// that of the human who asked, or else the office's.
    async fn derive(&self, _context: &AdapterContext) -> PortResult<Vec<String>> {
        Ok(Vec::new())
    }

    /// Makes the code host's port.
    async fn vcs(&self, _context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        Err(lacks(&self.descriptor(), PortKind::Vcs))
    }

    /// Makes the port that administers vaults on the code host. Only the office asks for it.
    async fn vault_admin(&self, _context: &AdapterContext) -> PortResult<Arc<dyn VaultAdmin>> {
        Err(no_vaults(&self.descriptor()))
    }

    /// Makes the port to the vault of the agent that acts.
    async fn vault_access(&self, _context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        Err(no_vaults(&self.descriptor()))
    }

    /// Where the git of the human who acts reaches an agent's vault.
    fn vault_remote(&self, _context: &AdapterContext, _owner: &Handle) -> PortResult<VaultRemote> {
        Err(no_vaults(&self.descriptor()))
    }

    /// Makes the port for the mail on the code host's vaults, if it has that.
    async fn mailbox(&self, _context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        Ok(None)
    }

    /// Makes the tracker's port.
    async fn tracker(&self, _context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        Err(lacks(&self.descriptor(), PortKind::Tracker))
    }

    /// Makes the knowledge base's port.
    async fn knowledge(&self, _context: &AdapterContext) -> PortResult<Arc<dyn Knowledge>> {
        Err(lacks(&self.descriptor(), PortKind::Knowledge))
    }

    /// Makes the chat port.
    async fn chat(&self, _context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        Err(lacks(&self.descriptor(), PortKind::Chat))
    }

    /// Makes the runtime.
    async fn runtime(&self, _context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        Err(lacks(&self.descriptor(), PortKind::Runtime))
    }

    /// Where its runtime looks for skills.
    fn layout(&self) -> Layout {
        Layout::PLAIN
    }
}

fn no_vaults(adapter: &Descriptor) -> PortError {
    PortError::Unsupported(format!("The adapter `{}` has no vaults.", adapter.name))
}

fn lacks(adapter: &Descriptor, port: PortKind) -> PortError {
    PortError::Unsupported(format!(
        "The adapter `{}` has no {port}. Choose another in `integrations.{port}`.",
        adapter.name
    ))
}

/// The systems that the team works in, as one account sees them.
#[derive(Clone)]
pub struct Workplace {
    /// The code host.
    pub vcs: Arc<dyn Vcs>,
    /// The tracker, if the team has one.
    pub tracker: Option<Arc<dyn Tracker>>,
    /// The knowledge base, if the team has one.
    pub knowledge: Option<Arc<dyn Knowledge>>,
    /// Chat, if the team has it.
    pub chat: Option<Arc<dyn Chat>>,
}

/// The adapters that a program carries.
#[derive(Clone, Default)]
pub struct Registry {
    adapters: Vec<Arc<dyn Adapter>>,
    descriptors: Vec<Descriptor>,
    tool_connector: Option<Arc<dyn ToolConnector>>,
}

impl Registry {
    /// A registry with no adapters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an adapter, in place of any other of its name.
    #[must_use]
    pub fn with(mut self, adapter: impl Adapter + 'static) -> Self {
        let descriptor = adapter.descriptor();
        if let Some(at) = self.descriptors.iter().position(|known| known.name == descriptor.name) {
            self.adapters.remove(at);
            self.descriptors.remove(at);
        }
        self.adapters.push(Arc::new(adapter));
        self.descriptors.push(descriptor);
        self
    }

    /// Adds the way to the team's `mcp_servers`.
    #[must_use]
    pub fn with_tool_connector(self, connector: impl ToolConnector + 'static) -> Self {
        Self { tool_connector: Some(Arc::new(connector)), ..self }
    }

    /// The way to the team's `mcp_servers`.
    pub fn tool_connector(&self) -> PortResult<&dyn ToolConnector> {
        let lacking = || PortError::Unsupported("This build cannot reach `mcp_servers`.".into());
        self.tool_connector.as_deref().ok_or_else(lacking)
    }

    /// What the adapters say about themselves.
    pub fn descriptors(&self) -> &[Descriptor] {
        &self.descriptors
    }

    /// The files that the options of the team's adapters name, each with its problems.
    pub fn check_files(&self, team: &Team, team_dir: &Path) -> Vec<CheckedFile> {
        let mut distinct = Vec::new();
        for chosen in PortKind::ALL.iter().filter_map(|&port| team.integrations.of(port)).chain(team.runtimes()) {
            if !distinct.contains(&chosen) {
                distinct.push(chosen);
            }
        }
        let files = |chosen| Some(self.adapter(chosen).ok()?.check_files(chosen, team_dir));
        distinct.into_iter().filter_map(files).flatten().collect()
    }

    /// What the adapter chosen for a port can do; nothing if there is none.
    pub fn capabilities(&self, context: &AdapterContext, port: PortKind) -> &'static [Capability] {
        let chosen = context.integration(port).and_then(|integration| self.position(integration));
        chosen.and_then(|at| self.descriptors[at].port(port)).map_or(&[], |port| port.capabilities)
    }

    /// The team with only the capabilities that its services have, and a sentence about each thing that it will go
    /// without. Give that team to the office, which passes it on to the agents. A service that is away holds nothing
    /// up: it is taken to have all that its adapter declares.
    pub async fn team_as_served(&self, context: &AdapterContext) -> PortResult<(Team, Vec<String>)> {
        let (mut team, mut remarks) = (Team::clone(&context.team), Vec::new());
        let deadline = context.clock.steady_now() + PATIENCE;
        for port in [PortKind::Vcs, PortKind::Tracker, PortKind::Knowledge, PortKind::Chat] {
            let Some(chosen) = context.integration(port) else { continue };
            let left = deadline.since(context.clock.steady_now());
            let answer = within(&*context.clock, left, self.adapter(chosen)?.capabilities(context, port)).await;
            let answer = answer.unwrap_or_else(|| Err(PortError::Unavailable("It does not answer.".into())));
            let holds_notes = port == PortKind::Knowledge && team.memory_store() == MemoryStore::Knowledge;
            match answer {
                Ok(capabilities) => team = team.as_served(port, Some(capabilities)),
                Err(PortError::Unsupported(why)) if holds_notes => {
                    return Err(PortError::NotSetUp(format!("`memory.store` keeps notes in documents. {why}")));
                }
                Err(PortError::Unsupported(why)) => {
                    team = team.as_served(port, None);
                    remarks.push(format!("The team works without `integrations.{port}`. {why}"));
                }
                Err(error) if error.is_outage() => {
                    remarks.push(format!("`{}` could not say what its {port} offers. {error}", chosen.adapter));
                }
                Err(error) => return Err(error),
            }
        }
        Ok((team, remarks))
    }

    /// Makes the ports that the team file chooses.
    pub async fn workplace(&self, context: &AdapterContext) -> PortResult<Workplace> {
        let vcs = self.adapter(&context.team.integrations.vcs)?.vcs(context).await?;
        let mut workplace = Workplace { vcs, tracker: None, knowledge: None, chat: None };
        if let Some(chosen) = context.integration(PortKind::Tracker) {
            workplace.tracker = Some(self.adapter(chosen)?.tracker(context).await?);
        }
        if let Some(chosen) = context.integration(PortKind::Knowledge) {
            workplace.knowledge = Some(self.adapter(chosen)?.knowledge(context).await?);
        }
        if let Some(chosen) = context.integration(PortKind::Chat) {
            workplace.chat = Some(self.adapter(chosen)?.chat(context).await?);
        }
        Ok(workplace)
    }

    /// Makes the office's port to the vaults; `None` if the team keeps its memory elsewhere, or its code host has none.
    pub async fn vault_admin(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn VaultAdmin>>> {
        if context.team.memory_store() != MemoryStore::Vault {
            return Ok(None);
        }
        match self.adapter(&context.team.integrations.vcs)?.vault_admin(context).await {
            Err(PortError::Unsupported(_)) => Ok(None),
            admin => admin.map(Some),
        }
    }

    /// Makes the port for mail; `None` if the team has no vaults, or its code host no mail.
    pub async fn mailbox(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        if context.team.memory_store() != MemoryStore::Vault {
            return Ok(None);
        }
        self.adapter(&context.team.integrations.vcs)?.mailbox(context).await
    }

    /// Makes the port to the vault of the agent that acts.
    pub async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        self.adapter(&context.team.integrations.vcs)?.vault_access(context).await
    }

    /// Where the git of the human who acts reaches an agent's vault on an outside code host.
    pub fn vault_remote(&self, context: &AdapterContext, owner: &Handle) -> PortResult<VaultRemote> {
        self.adapter(&context.team.integrations.vcs)?.vault_remote(context, owner)
    }

    /// Makes the runtime of the agent that acts.
    pub async fn runtime(&self, context: &AdapterContext) -> PortResult<Arc<dyn Runtime>> {
        let chosen = context.integration(PortKind::Runtime).unwrap_or(&context.team.integrations.runtime);
        self.adapter(chosen)?.runtime(context).await
    }

    /// Where a runtime looks for skills.
    pub fn layout(&self, runtime: &Integration) -> Layout {
        self.adapter(runtime).map_or(Layout::PLAIN, Adapter::layout)
    }

    fn position(&self, chosen: &Integration) -> Option<usize> {
        self.descriptors.iter().position(|descriptor| descriptor.name == chosen.adapter)
    }

    pub(crate) fn adapter(&self, chosen: &Integration) -> PortResult<&dyn Adapter> {
        self.position(chosen).map(|at| &*self.adapters[at]).ok_or_else(|| {
            let carried: Vec<_> = self.descriptors.iter().map(|descriptor| descriptor.name.as_str()).collect();
            PortError::NotSetUp(format!(
                "This build has no adapter `{}`. Choose one of {} in the team file.",
                chosen.adapter,
                carried.join(", ")
            ))
        })
    }
}
