//! The team file's keys.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::{AdapterName, Branch, Handle, Login, ModelName, RepoName, RoleId};
use crate::repository::Access;

/// A team file, with its defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamFile {
    /// Who the team is.
    pub team: About,
    /// The trusted humans. When present, it is the only source of trust.
    pub humans: Option<Vec<Human>>,
    /// The repositories.
    pub repos: Vec<Repo>,
    /// The agents.
    pub people: Vec<Person>,
    /// The systems that they work in.
    pub integrations: Integrations,
}

/// Who the team is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// A slug.
    pub name: String,
    /// What it builds.
    pub product: Option<String>,
    /// More about it.
    pub description: Option<String>,
}

/// A trusted human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Human {
    /// Their name.
    pub name: String,
    /// Their accounts.
    #[serde(default)]
    pub identities: Identities,
}

/// Someone's accounts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identities {
    /// On the code host.
    pub vcs: Option<Login>,
    /// In the tracker and the knowledge base.
    pub tracker: Option<Login>,
    /// In chat.
    pub chat: Option<Login>,
    /// For commits.
    pub email: Option<String>,
}

/// A repository that the team works on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    /// Its name.
    pub name: RepoName,
    /// Where it is.
    pub url: String,
    /// The branch that work lands on; read from the repository when absent.
    pub default_branch: Option<Branch>,
    /// Further ways in which a pull request's description names its ticket: text around `{key}`.
    #[serde(default)]
    pub ticket_link: Vec<String>,
}

/// An agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    /// Its short name.
    pub handle: Handle,
    /// Its name.
    pub name: String,
    /// Its role.
    pub role: RoleId,
    /// The model that it runs on.
    pub model: ModelName,
    /// Its runtime, in place of the team's.
    pub runtime: Option<Integration>,
    /// Its accounts.
    #[serde(default)]
    pub identities: Identities,
    /// Its grants.
    #[serde(default)]
    pub repos: BTreeMap<String, Access>,
}

/// The systems that the team works in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integrations {
    /// The code host.
    pub vcs: Integration,
    /// The coding runtime.
    pub runtime: Integration,
    /// The tracker.
    pub tracker: Option<Integration>,
    /// The knowledge base.
    pub knowledge: Option<Integration>,
    /// Chat.
    pub chat: Option<Integration>,
}

/// An adapter and its options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Integration {
    /// The adapter.
    pub adapter: AdapterName,
    /// The options that its descriptor declares.
    #[serde(flatten)]
    pub options: BTreeMap<String, serde_json::Value>,
}
