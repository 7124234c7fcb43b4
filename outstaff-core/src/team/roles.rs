//! The roles that come with Outstaff, and the roles that people have.

use std::collections::{BTreeSet, VecDeque};

use super::{Person, TeamFile};
use crate::catalog::Role;
use crate::ids::RoleId;

pub(super) const DEFAULT_CATALOG_PATH: &str = "catalog";

words! {
    /// A role of the stock catalog.
    pub enum StockRole {
        /// Keeps work moving, and unblocks teammates.
        Pm = "pm",
        /// Says what to build.
        Product = "product",
        /// Says how to build it.
        Architect = "architect",
        /// Says how it looks and behaves.
        Designer = "designer",
        /// Builds it.
        Developer = "developer",
        /// Reviews teammates' pull requests.
        Reviewer = "reviewer",
        /// Runs it.
        Devops = "devops",
    }
}

impl StockRole {
    /// The stock role of this name, if there is one.
    pub fn of(role: &RoleId) -> Option<Self> {
        Self::ALL.iter().copied().find(|stock| stock.as_str() == role.as_str())
    }

    /// Its name.
    pub const fn id(self) -> RoleId {
        RoleId::from_static(self.as_str())
    }
}

impl TeamFile {
    /// The folder of the team's own catalog, from the team file's. It need not exist.
    pub fn catalog_path(&self) -> &str {
        self.catalog.as_ref().map_or(DEFAULT_CATALOG_PATH, |catalog| &catalog.path)
    }

    /// A role, as the team's catalog or else the stock one declares it.
    pub fn role(&self, id: &RoleId) -> Option<&Role> {
        self.own_roles.get(id).or_else(|| Role::stock(id))
    }

    /// A person's role, those that the person extends, and those that any of these extends, each once.
    pub fn roles_of<'a>(&'a self, person: &'a Person) -> Vec<&'a RoleId> {
        let (mut roles, mut seen) = (Vec::new(), BTreeSet::new());
        let mut waiting: VecDeque<_> = [&person.role].into_iter().chain(&person.extends).collect();
        while let Some(id) = waiting.pop_front() {
            if seen.insert(id) {
                roles.push(id);
                waiting.extend(self.own_roles.get(id).into_iter().flat_map(|role| &role.extends));
            }
        }
        roles
    }

    /// The first declared one of a person's role and those that they extend. It gives their permissions.
    pub(crate) fn leading_role<'a>(&'a self, person: &'a Person) -> Option<(&'a RoleId, &'a Role)> {
        [&person.role].into_iter().chain(&person.extends).find_map(|id| Some((id, self.role(id)?)))
    }

    /// What a person's role is called; its name, if no catalog declares it.
    pub fn role_title<'a>(&'a self, person: &'a Person) -> &'a str {
        self.role(&person.role).map_or(person.role.as_str(), |role| &role.title)
    }

    /// What a person does, in a sentence.
    pub(crate) fn role_summary<'a>(&'a self, person: &'a Person) -> Option<&'a str> {
        self.leading_role(person).map(|(_, role)| role.summary.as_str())
    }
}
