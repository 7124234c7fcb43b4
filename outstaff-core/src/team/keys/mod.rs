//! The team file's keys. These types are the only statement of its schema: a new key is a new field.

/// Declares a section in which every key has a default: the one after `=`, or else its type's.
macro_rules! section {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty $(= $default:expr)?,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)+
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: section!(@default $($default)?),)+ }
            }
        }
    };
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}

mod custom;
mod integrations;
mod office;
mod people;
mod pipeline;
mod policies;
mod repos;
mod tools;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

pub use custom::*;
pub use integrations::*;
pub use office::*;
pub use people::*;
pub use pipeline::*;
pub use policies::*;
pub use repos::*;
pub use tools::*;

/// A team file, with its defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TeamFile {
    /// The version of the format.
    #[serde(default = "current_version")]
    pub version: u32,
    /// Who the team is.
    pub team: About,
    /// The trusted humans. When the key is there, even empty, nobody else is trusted.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub humans: Option<Vec<Human>>,
    /// The repositories.
    pub repos: Vec<Repo>,
    /// The agents.
    pub people: Vec<Person>,
    /// The systems that they work in.
    pub integrations: Integrations,
    /// The tracker's own words.
    #[serde(default)]
    pub workflow: Workflow,
    /// The rules that the team works by.
    #[serde(default)]
    pub policies: Policies,
    /// How events become work.
    #[serde(default)]
    pub pipeline: PipelineSettings,
    /// How the office runs.
    #[serde(default)]
    pub office: OfficeSettings,
    /// What is recorded of tokens and cost.
    #[serde(default)]
    pub usage: CostTracking,
    /// Where agents keep their notes.
    #[serde(default)]
    pub memory: Memory,
    /// The team's own catalog of roles.
    pub catalog: Option<CatalogSettings>,
    /// A service that the office reports to.
    pub link: Option<Link>,
    /// Who is told when something needs a human.
    #[serde(default)]
    pub notify: Notify,
    /// Tool servers that people can be given, by name.
    #[serde(default)]
    pub mcp_servers: BTreeMap<String, McpServer>,
    /// Work that recurs.
    #[serde(default)]
    pub schedules: Vec<Schedule>,
    /// What may be spent.
    #[serde(default)]
    pub budgets: Budgets,
    /// What commands can reach: `off`, or the keys below.
    #[serde(default)]
    pub sandbox: Sandbox,
    /// Recorded when the team is resolved. A key that starts with `$` cannot be written in a file.
    #[serde(default, rename = "$capabilities")]
    pub(super) capabilities: Capabilities,
    /// The ports that their services turned out not to offer, recorded at the start.
    #[serde(default, rename = "$unserved", skip_serializing_if = "Vec::is_empty")]
    pub(super) unserved: Vec<crate::adapter::PortKind>,
    /// The roles that its catalog adds or changes, recorded likewise.
    #[serde(default, rename = "$roles", skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) own_roles: crate::catalog::Roles,
}

impl TeamFile {
    /// The version of the format that this build reads.
    pub const VERSION: u32 = 1;
}

fn current_version() -> u32 {
    TeamFile::VERSION
}

/// Taking the last entry out of a list must not widen what the list allows, so a key with no value is an empty list.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    Option::deserialize(deserializer).map(|listed| Some(listed.unwrap_or_default()))
}

/// Who the team is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// A slug.
    pub name: String,
    /// What it builds, which agents are told.
    pub product: Option<String>,
    /// What else agents are told about the product.
    pub description: Option<String>,
}
