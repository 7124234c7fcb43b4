//! Everything that can be wrong with a team file beyond its types.

mod integrations;
pub(super) mod names;
mod people;
mod policies;
mod repos;
mod settings;

use std::collections::BTreeSet;

use super::resolve::described;
use super::{RepoKind, Team, TeamFile};
use crate::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use crate::catalog::Roles;
use crate::ids::{Handle, PolicyId, RepoName, RoleId};
use crate::yaml::{self, Problem, Spot, quoted, suggest};

/// What became of a team file.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The resolved team, unless a problem is an error.
    pub team: Option<Team>,
    /// Every problem, in the order of the file's lines. [`yaml::render`] shows them.
    pub problems: Vec<Problem>,
}

/// Reads a team file, checks it against the adapters that this build has, and resolves its defaults. It knows only
/// the stock roles: for a team that may have its own, use [`check_with_catalog`].
pub fn check(source: &str, adapters: &[Descriptor]) -> Checked {
    check_with_catalog(source, adapters, |_| None)
}

/// As [`check`], with the roles that the team's catalog declares. `own_roles` is given the catalog's path from the
/// team file's folder, and returns `None` if it cannot tell.
pub fn check_with_catalog(
    source: &str,
    adapters: &[Descriptor],
    own_roles: impl FnOnce(&str) -> Option<Roles>,
) -> Checked {
    check_with_policies(source, adapters, &[], own_roles)
}

/// As [`check_with_catalog`], for a program that adds the policies with these ids, which `pipeline.policies` may name.
pub fn check_with_policies(
    source: &str,
    adapters: &[Descriptor],
    added_policies: &[PolicyId],
    own_roles: impl FnOnce(&str) -> Option<Roles>,
) -> Checked {
    let (team, problems) = yaml::read_and_check(source, |mut file: TeamFile, root| {
        integrations::check(&mut file, adapters, root);
        let path = Some(file.catalog_path()).filter(|path| names::stays_inside(path) && root.key("catalog").is_whole());
        let roles = path.and_then(own_roles);
        let knows_roles = roles.is_some();
        file.own_roles = roles.unwrap_or_default();
        let team = Team::resolve(file, adapters);
        let kinds = team.repos.iter().map(|repo| repo.kind).collect();
        let checker = Checker { team: &team, adapters, added_policies, root, kinds, knows_roles };
        checker.people();
        checker.repos();
        checker.policies();
        checker.settings();
        team
    });
    Checked { team, problems }
}

struct Checker<'a> {
    team: &'a Team,
    adapters: &'a [Descriptor],
    added_policies: &'a [PolicyId],
    root: Spot<'a>,
    /// The kinds that the team's repositories have.
    kinds: BTreeSet<RepoKind>,
    /// Whether the team's catalog was read, so that a role which is not in it is really unknown.
    knows_roles: bool,
}

impl Checker<'_> {
    fn described(&self, port: PortKind) -> Option<&PortDescriptor> {
        described(self.adapters, port, self.team.integrations.of(port)?)
    }

    /// Whether the team surely cannot do something. Of an unknown adapter, which has had its report, nothing is sure.
    fn lacks(&self, port: PortKind, capability: Capability) -> bool {
        match self.described(port) {
            Some(described) => !described.capabilities.contains(&capability),
            None => self.team.integrations.of(port).is_none() && self.knows("integrations"),
        }
    }

    /// Whether a top-level list could be read, so that a name which is not in it is really unknown.
    fn knows(&self, list: &str) -> bool {
        self.root.key(list).is_whole()
    }

    fn handles(&self) -> impl Iterator<Item = &str> {
        self.team.people.iter().map(|person| person.handle.as_str()).filter(|handle| !handle.is_empty())
    }

    /// Checks that a handle is someone's. `also` is what else could have stood there.
    fn person_exists(&self, handle: &Handle, also: &[&str], at: Spot<'_>) {
        if self.team.person(handle).is_none() && self.knows("people") {
            at.error("people.unknown", || {
                let advice = suggest(handle.as_str(), also.iter().copied().chain(self.handles()));
                format!("nobody has the handle {}; {advice}", quoted(handle))
            });
        }
    }

    fn role_is_held(&self, role: &RoleId, at: Spot<'_>) {
        if self.team.with_role(role).next().is_none() && self.knows("people") {
            at.error("people.role_not_held", || {
                let held: BTreeSet<&str> =
                    self.team.people.iter().flat_map(|person| self.team.roles_of(person)).map(RoleId::as_str).collect();
                format!("nobody has the role {}; {}", quoted(role), suggest(role.as_str(), held))
            });
        }
    }

    fn repo_exists(&self, name: &RepoName, at: Spot<'_>) {
        if self.team.repo(name).is_none() && self.knows("repos") {
            at.error("repos.unknown", || {
                let advice = suggest(name.as_str(), self.team.repos.iter().map(|repo| repo.name.as_str()));
                format!("`repos` has no {}; {advice}", quoted(name))
            });
        }
    }
}
