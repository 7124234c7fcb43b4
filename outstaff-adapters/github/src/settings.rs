//! What the team file says about GitHub.

use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::{Login, RepoName};
use outstaff_core::team::{Hosted, Integration, Team};
use outstaff_ports::{PortError, PortResult};

pub(crate) const URL: AdapterOption = AdapterOption {
    name: "url",
    about: "where the REST API is, if not where the repositories' host suggests",
    required: false,
    shape: OptionShape::WEB_ADDRESS,
};

pub(crate) const SHARED_LOGIN: AdapterOption = AdapterOption {
    name: "shared_login",
    about: "the user whose personal token the office and every agent use, for trying Outstaff out",
    required: false,
    shape: OptionShape::Matching("[A-Za-z0-9][A-Za-z0-9_-]*", "a GitHub user's login"),
};

pub(crate) const VAULT_ORG: AdapterOption = AdapterOption {
    name: "vault_org",
    about: "the organization that has the agents' vaults",
    required: false,
    shape: OptionShape::Matching("^[A-Za-z0-9][A-Za-z0-9_-]*$", "an organization's name"),
};

const ENTERPRISE_PATH: &str = "/api/v3";

/// The names under which people know github.com. None is an Enterprise Server, or may get a token without TLS.
const DOT_COM: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];

pub(crate) fn chosen_for(team: &Team, port: PortKind) -> Option<&Integration> {
    team.integration(port, None).filter(|chosen| chosen.adapter.as_str() == crate::NAME)
}

/// An option of either port holds for both.
fn option(team: &Team, option: AdapterOption) -> Option<&str> {
    [PortKind::Vcs, PortKind::Tracker]
        .into_iter()
        .find_map(|port| chosen_for(team, port)?.options.get(option.name)?.as_str())
}

pub(crate) fn shared_login(team: &Team) -> Option<Login> {
    option(team, SHARED_LOGIN).map(Login::from)
}

pub(crate) fn vault_org(team: &Team) -> PortResult<&str> {
    let missing = || PortError::Unsupported("Vaults on GitHub need `vault_org` in `integrations.vcs`.".into());
    option(team, VAULT_ORG).ok_or_else(missing)
}

/// The repository whose host is the code host.
pub(crate) fn home(team: &Team) -> RepoName {
    team.primary_repo().map_or_else(|| "of any name".into(), |repo| repo.name.clone())
}

pub(crate) fn hosted(team: &Team, name: &RepoName) -> PortResult<Hosted> {
    let repo = team.repo(name).ok_or_else(|| PortError::NotFound(format!("The team has no repository {name}.")))?;
    let hosted = repo.hosted().ok_or_else(|| {
        PortError::NotSetUp(format!("{name} is not on GitHub. Give it a `url` such as github.com/owner/repo."))
    })?;
    let site = match host_of(&hosted.site) {
        host if DOT_COM.contains(&host.as_str()) => "https://github.com".into(),
        host if is_in_the_cloud(&host) => format!("https://{host}"),
        _ => hosted.site.clone(),
    };
    Ok(Hosted { site, ..hosted })
}

fn host_of(site: &str) -> String {
    site.split("://").last().and_then(|rest| rest.split([':', '/']).next()).unwrap_or_default().to_ascii_lowercase()
}

fn is_in_the_cloud(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}

/// Where one GitHub is, and so where the adapter sends its credentials.
#[derive(Clone, Debug)]
pub struct Addresses {
    /// That of its pages and of git.
    pub site: String,
    /// That of its REST API.
    pub rest: String,
}

impl Addresses {
    /// Those of the GitHub that one of the team's repositories is on.
    pub fn of(team: &Team, repo: &RepoName) -> PortResult<Self> {
        let site = hosted(team, repo)?.site;
        let rest = match (option(team, URL), host_of(&site)) {
            (Some(url), _) => url.trim_end_matches('/').to_owned(),
            (None, host) if is_in_the_cloud(&host) => format!("https://api.{host}"),
            (None, _) => format!("{site}{ENTERPRISE_PATH}"),
        };
        Ok(Self { site, rest })
    }

    pub(crate) fn is_enterprise_server(&self) -> bool {
        self.rest.ends_with(ENTERPRISE_PATH)
    }

    /// That of its GraphQL API.
    pub fn graphql(&self) -> String {
        format!("{}/graphql", if self.is_enterprise_server() { self.rest.trim_end_matches("/v3") } else { &self.rest })
    }

    /// The address under which a user's commits count as theirs.
    pub(crate) fn private_email(&self, user: &str) -> String {
        format!("{user}@users.noreply.{}", host_of(&self.site))
    }
}
