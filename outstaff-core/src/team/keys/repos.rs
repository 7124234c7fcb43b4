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
    /// Its name: letters, digits, `-`, `_` and `.`.
    pub name: RepoName,
    /// Where it is: `host/owner/repo`, a URL or `git@host:owner/repo`. On the built-in forge, a path from the project's
    /// root.
    pub url: String,
    /// What it is to the team. With no primary repository, the first is.
    #[serde(default)]
    pub kind: RepoKind,
    /// The branch that work lands on; read from the repository when absent.
    pub default_branch: Option<Branch>,
    /// A command to run in each new worktree.
    pub setup: Option<String>,
    /// Variables for its rounds and checks, each a value or `{ secret: NAME }`. Outstaff's and the adapters' own
    /// secrets cannot be named.
    #[serde(default)]
    pub env: BTreeMap<String, EnvValue>,
    /// What the built-in forge runs on each pull request and merge. Text alone is the shell line.
    #[serde(default, deserialize_with = "named_checks")]
    pub checks: Vec<RepoCheck>,
    /// How work is done there, in words.
    pub conventions: Option<String>,
    /// Files in it that agents read before they change anything.
    #[serde(default, deserialize_with = "one_or_many")]
    pub instructions: Vec<String>,
    /// Further ways in which a pull request's description names its ticket: literal text around `{key}`.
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

    /// Where it is on a code host, if `url` ends in an owner and a name there.
    pub fn hosted(&self) -> Option<Hosted> {
        let (scheme, rest) = self.url.split_once("://").unwrap_or(("", &self.url));
        let (authority, path) = rest.split_once('/').filter(|_| !self.is_path())?;
        let (is_ssh_user, authority) = authority.rsplit_once('@').map_or((false, authority), |(_, host)| (true, host));
        // An SSH port says nothing of the web's, and in `git@host:owner/repo` the colon starts the path.
        let place = match (scheme, authority.split_once(':')) {
            ("http" | "https", _) => format!("{scheme}://{authority}/{path}"),
            ("", Some((host, owner))) if is_ssh_user => format!("https://{host}/{owner}/{path}"),
            ("ssh", Some((host, _))) => format!("https://{host}/{path}"),
            ("" | "ssh", _) => format!("https://{authority}/{path}"),
            _ => return None,
        };
        let mut parts = place.trim_end_matches('/').rsplitn(3, '/');
        let (name, owner, site) = (parts.next()?, parts.next()?, parts.next()?);
        let name = name.strip_suffix(".git").unwrap_or(name);
        let is_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['?', '#', ' ']);
        (site.contains("://") && is_name(owner) && is_name(name)).then(|| Hosted {
            site: site.into(),
            owner: owner.into(),
            name: name.into(),
        })
    }
}

/// A repository's place on a code host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hosted {
    /// The host's web address, with no slash at its end: `https://git.example.org`.
    pub site: String,
    /// The user or organization that owns it.
    pub owner: String,
    /// Its name there.
    pub name: String,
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
    /// The secret's name.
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
