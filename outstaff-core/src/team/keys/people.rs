//! `humans` and `people`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Integration;
use crate::ids::{Handle, Login, ModelName, RoleId};
use crate::repository::Access;
use crate::work::WorkKind;
use crate::yaml::{TextOr, one_or_many};

/// A trusted human.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Human {
    /// Their name.
    pub name: String,
    /// Their accounts: `vcs`, `tracker`, `chat` and `email`. On a `local` adapter each is a slug of the name unless it
    /// is given. No two members share a login, whatever its case.
    #[serde(default)]
    pub identities: Identities,
}

section! {
    /// Someone's accounts.
    Identities {
        /// On the code host.
        #[serde(skip_serializing_if = "Option::is_none")]
        vcs: Option<Login>,
        /// In the tracker and the knowledge base.
        #[serde(skip_serializing_if = "Option::is_none")]
        tracker: Option<Login>,
        /// In chat.
        #[serde(skip_serializing_if = "Option::is_none")]
        chat: Option<Login>,
        /// For commits.
        #[serde(skip_serializing_if = "Option::is_none")]
        email: Option<String>,
    }
}

/// An agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    /// Its short name: a slug, but not `humans`, `office` or a word for someone in a policy.
    pub handle: Handle,
    /// Its name.
    pub name: String,
    /// How to refer to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pronouns: Option<String>,
    /// `pm`, `product`, `architect`, `designer`, `developer`, `reviewer` or `devops`; or your own, with `extends` or
    /// from your catalog.
    pub role: RoleId,
    /// Standing instructions, for every round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub charter: Option<String>,
    /// The roles that its own builds on, whose skills it gets too. The first of `role` and `extends` that a catalog
    /// declares gives the permissions.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub extends: Vec<RoleId>,
    /// The model that it runs on.
    pub model: ModelName,
    /// Other models, by kind of round: `{ chat: haiku }`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub models: BTreeMap<WorkKind, ModelName>,
    /// What takes over when its quota runs out. Text alone names a model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Fallback>,
    /// Its runtime, in place of the team's `integrations.runtime`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Integration>,
    /// Which of the team's `mcp_servers` it may use.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub mcp_servers: Vec<String>,
    /// Its accounts, as a human's. On a `local` adapter each is the handle unless it is given.
    #[serde(default)]
    pub identities: Identities,
    /// Its grants, `read` or `write`, by a repository's name, `kind:<kind>` or `"*"`. The most specific wins, and with
    /// none it has no access. A `pm` or `reviewer` only ever reads.
    #[serde(default)]
    pub repos: BTreeMap<String, Access>,
}

impl Person {
    /// The model for a kind of round.
    pub fn model_for(&self, kind: WorkKind) -> &ModelName {
        self.models.get(&kind).unwrap_or(&self.model)
    }

    /// The runtimes that its own entry names: its usual one, and its fallback's.
    pub(crate) fn runtimes(&self) -> impl Iterator<Item = &Integration> {
        self.runtime.iter().chain(self.fallback.as_ref().and_then(|fallback| fallback.runtime.as_ref()))
    }
}

/// What takes over when a quota runs out. Text alone names a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "TextOr<FallbackKeys>")]
pub struct Fallback {
    /// The model, in place of the person's.
    pub model: Option<ModelName>,
    /// The runtime, in place of the person's.
    pub runtime: Option<Integration>,
}

#[derive(Deserialize)]
struct FallbackKeys {
    model: Option<ModelName>,
    runtime: Option<Integration>,
}

impl From<TextOr<FallbackKeys>> for Fallback {
    fn from(written: TextOr<FallbackKeys>) -> Self {
        match written {
            TextOr::Text(model) => Self { model: Some(model.into()), runtime: None },
            TextOr::Full(FallbackKeys { model, runtime }) => Self { model, runtime },
        }
    }
}
