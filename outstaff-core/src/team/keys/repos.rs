//! `repos`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Deserializer, Serialize};

use crate::ids::{Branch, RepoName};
use crate::team::Minutes;
use crate::text::first_line;
use crate::yaml::{TextOr, one_or_many};

words! {
    /// What a repository is to the team. A grant can name a kind.
    #[derive(Default)]
    pub enum RepoKind {
        /// Where work is unless it says otherwise.
        Primary = "primary",
        /// Code that the product must stay compatible with.
        Baseline = "baseline",
        /// Infrastructure.
        Infra = "infra",
        /// Anything else.
        #[default]
        Other = "other",
    }
}

/// A repository that the team works on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repo {
    /// Its name.
    pub name: RepoName,
    /// Where it is: `host/owner/repo`, a URL, `git@host:owner/repo`, or a path from the project's root.
    pub url: String,
    /// What it is to the team.
    #[serde(default)]
    pub kind: RepoKind,
    /// The branch that work lands on; read from the repository when absent.
    pub default_branch: Option<Branch>,
    /// A command to run in each new worktree.
    pub setup: Option<String>,
    /// Variables for its rounds and checks.
    #[serde(default)]
    pub env: BTreeMap<String, EnvValue>,
    /// What the built-in forge runs on each pull request and merge.
    #[serde(default, deserialize_with = "named_checks")]
    pub checks: Vec<RepoCheck>,
    /// How work is done there, in words.
    pub conventions: Option<String>,
    /// Files in it that agents read before they change anything.
    #[serde(default, deserialize_with = "one_or_many")]
    pub instructions: Vec<String>,
    /// Further ways in which a pull request's description names its ticket: text around `{key}`.
    #[serde(default, deserialize_with = "one_or_many")]
    pub ticket_link: Vec<String>,
}

impl Repo {
    /// Whether `url` is a path on this machine, and not a place on a host. A relative path that could be read as
    /// `host/owner/repo` is taken for that, unless it starts with `./`.
    pub fn is_path(&self) -> bool {
        if self.url.starts_with(['.', '/', '~']) {
            return true;
        }
        let parts: Vec<&str> = self.url.trim_end_matches('/').split('/').collect();
        !(parts[0].contains(':') || (parts[0].contains('.') && parts.len() >= 3))
    }
}

/// The value of a variable: text, or `{ secret: NAME }`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, from = "TextOr<SecretKeys>")]
pub enum EnvValue {
    /// This text.
    Text(String),
    /// What a secret holds.
    Secret {
        /// The secret's name.
        secret: String,
    },
}

#[derive(Deserialize)]
struct SecretKeys {
    secret: String,
}

impl From<TextOr<SecretKeys>> for EnvValue {
    fn from(written: TextOr<SecretKeys>) -> Self {
        match written {
            TextOr::Text(text) => Self::Text(text),
            TextOr::Full(SecretKeys { secret }) => Self::Secret { secret },
        }
    }
}

/// A command that a commit must pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepoCheck {
    /// Its name, which is unique in its repository; the start of the command unless it is given.
    #[serde(default)]
    pub name: String,
    /// The shell line.
    #[serde(alias = "command")]
    pub run: String,
    /// How long it may take.
    #[serde(default = "check_timeout")]
    pub timeout_minutes: Minutes,
}

fn check_timeout() -> Minutes {
    Minutes::new(30)
}

fn named_checks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<RepoCheck>, D::Error> {
    let in_full = |written| match written {
        TextOr::Text(run) => RepoCheck { name: String::new(), run, timeout_minutes: check_timeout() },
        TextOr::Full(check) => check,
    };
    let mut checks: Vec<RepoCheck> = one_or_many(deserializer)?.into_iter().map(in_full).collect();
    let mut taken: HashSet<String> = checks.iter().map(|check| check.name.clone()).collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for check in checks.iter_mut().filter(|check| check.name.is_empty()) {
        let start = first_line(&check.run, 60).into_owned();
        let count = uses.entry(start.clone()).or_default();
        while check.name.is_empty() || !taken.insert(check.name.clone()) {
            *count += 1;
            check.name = if *count == 1 { start.clone() } else { format!("{start} ({count})") };
        }
    }
    Ok(checks)
}
