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

const ENTERPRISE_PATH: &str = "/api/v3";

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

pub(crate) fn hosted(team: &Team, name: &RepoName) -> PortResult<Hosted> {
    let repo = team.repo(name).ok_or_else(|| PortError::NotFound(format!("The team has no repository {name}.")))?;
    repo.hosted().ok_or_else(|| {
        PortError::NotSetUp(format!("{name} is not on GitHub. Give it a `url` such as github.com/owner/repo."))
    })
}

/// Where one GitHub is.
pub(crate) struct Addresses {
    /// That of its pages and of git.
    pub(crate) site: String,
    pub(crate) rest: String,
}

impl Addresses {
    pub(crate) fn of(team: &Team, site: String) -> Self {
        let host = site.trim_start_matches("https://").to_ascii_lowercase();
        let rest = match option(team, URL) {
            Some(url) => url.trim_end_matches('/').to_owned(),
            None if host == "github.com" || host.ends_with(".ghe.com") => format!("https://api.{host}"),
            None => format!("{site}{ENTERPRISE_PATH}"),
        };
        Self { site, rest }
    }

    pub(crate) fn is_enterprise_server(&self) -> bool {
        self.rest.ends_with(ENTERPRISE_PATH)
    }

    pub(crate) fn graphql(&self) -> String {
        format!("{}/graphql", if self.is_enterprise_server() { self.rest.trim_end_matches("/v3") } else { &self.rest })
    }

    /// The address under which a user's commits count as theirs.
    pub(crate) fn private_email(&self, user: &str) -> String {
        let host = self.site.split("://").last().and_then(|rest| rest.split([':', '/']).next()).unwrap_or_default();
        format!("{user}@users.noreply.{host}")
    }
}
