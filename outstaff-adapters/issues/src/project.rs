//! Which repository holds the tickets, and what their keys are.

use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_core::ids::{RepoName, TicketKey};
use outstaff_ports::{AdapterContext, PortError, PortResult};

/// The tracker's option `repo`.
pub const REPO: AdapterOption = AdapterOption {
    name: "repo",
    about: "the one of `repos` whose issues are the tickets, if not the primary one",
    required: false,
    shape: OptionShape::Text,
};

/// The tracker's option `project`.
pub const PROJECT: AdapterOption = AdapterOption {
    name: "project",
    about: "what ticket keys start with, if not the repository's name",
    required: false,
    shape: OptionShape::Matching("^[A-Za-z][A-Za-z0-9]*$", "a letter, then letters and digits"),
};

/// The repository whose issue 12 is the ticket `SHOP-12`.
#[derive(Clone, Debug)]
pub struct Project {
    /// Its name in the team file.
    pub repo: RepoName,
    prefix: String,
}

impl Project {
    /// The project that the options [`REPO`] and [`PROJECT`] choose.
    pub fn of(context: &AdapterContext) -> PortResult<Self> {
        let option = |option: AdapterOption| context.text_option(PortKind::Tracker, option.name);
        let repo = option(REPO).map_or(context.team.primary_repo(), |name| context.team.repo(&name.into()));
        let repo = repo.map(|repo| repo.name.clone()).ok_or_else(|| {
            PortError::NotSetUp(
                "The tracker has no repository. Set `integrations.tracker.repo` to a name in `repos`.".into(),
            )
        })?;
        let letters = repo.as_str().chars().filter(char::is_ascii_alphanumeric).skip_while(char::is_ascii_digit);
        let prefix = option(PROJECT).map_or_else(|| letters.collect(), str::to_owned).to_ascii_uppercase();
        Ok(Self { repo, prefix: if prefix.is_empty() { "ISSUE".into() } else { prefix } })
    }

    /// The key of an issue.
    pub fn key(&self, number: u64) -> TicketKey {
        format!("{}-{number}", self.prefix).into()
    }

    pub(crate) fn number(&self, key: &TicketKey) -> PortResult<u64> {
        let number = key.as_str().rsplit_once('-').and_then(|(_, number)| number.parse().ok());
        let spells_it = |&number: &u64| self.key(number).as_str().eq_ignore_ascii_case(key.as_str());
        number.filter(spells_it).ok_or_else(|| self.no_ticket(key))
    }

    pub(crate) fn no_ticket(&self, key: &TicketKey) -> PortError {
        PortError::NotFound(format!("There is no ticket {key}. Issue 12 of {} is {}.", self.repo, self.key(12)))
    }
}
