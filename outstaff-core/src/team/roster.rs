//! A team, indexed for the questions that every step asks of it.

use std::collections::HashMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};

use super::{Human, Identities, Integration, McpServer, MemoryStore, Person, Repo, RepoKind, TeamFile};
use crate::adapter::{Capability, PortKind};
use crate::ids::{Handle, Login, RepoName, RoleId};
use crate::permissions::Profile;
use crate::repository::Access;

words! {
    /// A system in which people have accounts.
    pub enum System {
        /// The code host.
        Vcs = "vcs",
        /// The tracker, whose accounts the knowledge base shares.
        Tracker = "tracker",
        /// Chat.
        Chat = "chat",
    }
}

impl System {
    /// The port that reaches it.
    pub fn port(self) -> PortKind {
        match self {
            Self::Vcs => PortKind::Vcs,
            Self::Tracker => PortKind::Tracker,
            Self::Chat => PortKind::Chat,
        }
    }
}

impl Identities {
    /// The account in one system.
    pub fn on(&self, system: System) -> Option<&Login> {
        match system {
            System::Vcs => self.vcs.as_ref(),
            System::Tracker => self.tracker.as_ref(),
            System::Chat => self.chat.as_ref(),
        }
    }
}

/// Someone whom the team file names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Member<'a> {
    /// One of `people`.
    Agent(&'a Person),
    /// One of `humans`.
    Human(&'a Human),
}

impl<'a> Member<'a> {
    /// Their name.
    pub fn name(self) -> &'a str {
        match self {
            Self::Agent(person) => &person.name,
            Self::Human(human) => &human.name,
        }
    }

    /// Their accounts.
    pub fn identities(self) -> &'a Identities {
        match self {
            Self::Agent(person) => &person.identities,
            Self::Human(human) => &human.identities,
        }
    }

    /// Whether this is their handle, their name, their address or one of their accounts, in any case.
    pub(crate) fn goes_by(self, name: &str) -> bool {
        let (identities, name) = (self.identities(), name.to_lowercase());
        let handle = if let Self::Agent(person) = self { Some(person.handle.as_str()) } else { None };
        let accounts = System::ALL.iter().filter_map(|&system| identities.on(system)).map(Login::as_str);
        let mut known = accounts.chain(identities.email.as_deref()).chain(handle).chain([self.name()]);
        known.any(|known| known.to_lowercase() == name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Seat {
    Agent(usize),
    Human(usize),
}

/// A team file with its lookups, none of which costs more in a larger team. It is stored and sent as the file.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "TeamFile")]
pub struct Team {
    file: TeamFile,
    people: HashMap<Handle, usize>,
    repos: HashMap<RepoName, usize>,
    accounts: [HashMap<Login, Seat>; 3],
    roles: HashMap<RoleId, Vec<usize>>,
    primary: usize,
}

impl From<TeamFile> for Team {
    fn from(file: TeamFile) -> Self {
        let seats = || {
            let agents = file.people.iter().enumerate().map(|(at, person)| (&person.identities, Seat::Agent(at)));
            let humans = file.humans.iter().flatten().enumerate();
            agents.chain(humans.map(|(at, human)| (&human.identities, Seat::Human(at))))
        };
        let accounts = [System::Vcs, System::Tracker, System::Chat].map(|system| {
            seats().filter_map(|(identities, seat)| Some((identities.on(system)?.clone(), seat))).collect()
        });
        let mut roles: HashMap<RoleId, Vec<usize>> = HashMap::new();
        for (at, person) in file.people.iter().enumerate() {
            for role in file.roles_of(person) {
                roles.entry(role.clone()).or_default().push(at);
            }
        }
        Self {
            people: file.people.iter().enumerate().map(|(at, person)| (person.handle.clone(), at)).collect(),
            repos: file.repos.iter().enumerate().map(|(at, repo)| (repo.name.clone(), at)).collect(),
            accounts,
            roles,
            primary: file.repos.iter().position(|repo| repo.kind == RepoKind::Primary).unwrap_or(0),
            file,
        }
    }
}

impl Serialize for Team {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.file.serialize(serializer)
    }
}

impl Deref for Team {
    type Target = TeamFile;

    fn deref(&self) -> &TeamFile {
        &self.file
    }
}

impl Team {
    /// The agent with this handle.
    pub fn person(&self, handle: &Handle) -> Option<&Person> {
        self.people.get(handle).map(|&at| &self.file.people[at])
    }

    /// The humans that the file lists.
    pub fn humans(&self) -> &[Human] {
        self.file.humans.as_deref().unwrap_or_default()
    }

    /// Whose account this is.
    pub fn member(&self, system: System, login: &Login) -> Option<Member<'_>> {
        self.accounts[system as usize].get(login).map(|&seat| match seat {
            Seat::Agent(at) => Member::Agent(&self.file.people[at]),
            Seat::Human(at) => Member::Human(&self.humans()[at]),
        })
    }

    /// The agent whose account this is.
    pub fn agent(&self, system: System, login: &Login) -> Option<&Person> {
        match self.member(system, login)? {
            Member::Agent(person) => Some(person),
            Member::Human(_) => None,
        }
    }

    /// The repository of this name.
    pub fn repo(&self, name: &RepoName) -> Option<&Repo> {
        self.repos.get(name).map(|&at| &self.file.repos[at])
    }

    /// The agents who have a role or extend it, in the file's order.
    pub fn with_role(&self, role: &RoleId) -> impl Iterator<Item = &Person> + use<'_> {
        self.roles.get(role).into_iter().flatten().map(|&at| &self.file.people[at])
    }

    /// The repository that work is in unless it says otherwise: the first of kind `primary`, else the first.
    pub fn primary_repo(&self) -> Option<&Repo> {
        self.file.repos.get(self.primary)
    }

    /// The permission profile of a person's role. A role that no catalog declares changes nothing.
    pub fn profile(&self, person: &Person) -> Profile {
        self.leading_role(person).map_or(Profile::Readonly, |(_, role)| role.profile)
    }

    /// A person's most specific grant on one of the team's repositories, capped by their profile.
    pub fn access(&self, person: &Person, repo: &RepoName) -> Option<Access> {
        let kind = self.repo(repo)?.kind;
        let by_kind = || person.repos.get(&format!("kind:{kind}"));
        let grant = *person.repos.get(repo.as_str()).or_else(by_kind).or_else(|| person.repos.get("*"))?;
        Some(if self.profile(person).honours_write_grants() { grant } else { Access::Read })
    }

    /// The team's choice for a port. For the runtime, a person's own choice comes first.
    pub fn integration<'a>(&'a self, port: PortKind, person: Option<&'a Person>) -> Option<&'a Integration> {
        let own = person.filter(|_| port == PortKind::Runtime).and_then(|person| person.runtime.as_ref());
        own.or(self.file.integrations.of(port))
    }

    /// Whether the team has chosen an adapter for a port, and its service offers that port.
    pub fn has(&self, port: PortKind) -> bool {
        self.integration(port, None).is_some() && !self.file.unserved.contains(&port)
    }

    /// The team, once the service behind a port has said what it can do; `None` if it does not offer the port.
    #[must_use]
    pub fn as_served(mut self, port: PortKind, capabilities: Option<Vec<Capability>>) -> Self {
        if let Some(chosen) = self.file.integrations.of(port) {
            self.file.unserved.extend(capabilities.is_none().then_some(port));
            let recorded = self.file.capabilities.entry(port).or_default();
            recorded.insert(chosen.adapter.clone(), capabilities.unwrap_or_default());
        }
        self
    }

    /// Every runtime that the team file names, some perhaps more than once.
    pub fn runtimes(&self) -> impl Iterator<Item = &Integration> {
        [&self.file.integrations.runtime].into_iter().chain(self.file.people.iter().flat_map(Person::runtimes))
    }

    /// The `mcp_servers` that a person is granted, by name.
    pub fn servers_of<'a>(&'a self, person: &'a Person) -> impl Iterator<Item = (&'a str, &'a McpServer)> {
        let granted = self.file.mcp_servers.iter().filter(|(name, _)| person.mcp_servers.contains(name));
        granted.map(|(name, server)| (name.as_str(), server))
    }

    /// The team as it is for a person's fallback: they have its runtime and its model. `None` if they have none.
    pub fn on_fallback(&self, handle: &Handle) -> Option<Self> {
        let fallback = self.person(handle)?.fallback.clone()?;
        let mut team = self.clone();
        let person = team.file.people.iter_mut().find(|person| person.handle == *handle)?;
        person.runtime = fallback.runtime.or(person.runtime.take());
        if let Some(model) = fallback.model {
            person.model = model;
            person.models.clear();
        }
        Some(team)
    }

    /// Whether the team's adapter for a port can do something.
    pub fn can(&self, port: PortKind, capability: Capability) -> bool {
        self.integration(port, None).is_some_and(|chosen| self.adapter_can(port, chosen, capability))
    }

    /// Whether a person's runtime can do something.
    pub fn runtime_can(&self, person: &Person, capability: Capability) -> bool {
        let chosen = self.integration(PortKind::Runtime, Some(person));
        chosen.is_some_and(|chosen| self.adapter_can(PortKind::Runtime, chosen, capability))
    }

    /// Whether a port is part of the built-in workplace.
    pub fn is_built_in(&self, port: PortKind) -> bool {
        self.can(port, Capability::BuiltIn)
    }

    /// Where agents keep their notes: as the file says, else in vaults on the built-in forge, else in their homes.
    pub fn memory_store(&self) -> MemoryStore {
        self.file.memory.store.unwrap_or(MemoryStore::Volume)
    }

    fn adapter_can(&self, port: PortKind, chosen: &Integration, capability: Capability) -> bool {
        let recorded = self.file.capabilities.get(&port).and_then(|adapters| adapters.get(&chosen.adapter));
        recorded.is_some_and(|capabilities| capabilities.contains(&capability))
    }
}
