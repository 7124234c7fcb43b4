//! A role's file: a header that declares it, and the text of its skill.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Catalog, stock};
use crate::failure::Failure;
use crate::ids::RoleId;
use crate::permissions::Profile;
use crate::team::{SLUG, one_line};
use crate::yaml::{self, Problem, one_or_many, quoted, suggest};

/// What a role's file declares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Role {
    /// What it is called.
    pub title: String,
    /// What it does, in a sentence.
    pub summary: String,
    /// What its rounds may change.
    pub profile: Profile,
    /// The roles whose skills and duties it also has.
    #[serde(default, deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub extends: Vec<RoleId>,
}

/// Roles by their names.
pub type Roles = BTreeMap<RoleId, Role>;

impl Role {
    /// The stock role of this name.
    pub(crate) fn stock(id: &RoleId) -> Option<&'static Self> {
        static STOCK: LazyLock<Roles> = LazyLock::new(|| Catalog::default().declared(stock::FILES.iter().copied()));
        STOCK.get(id)
    }
}

/// Where a role is in a catalog.
pub fn role_file(id: &RoleId) -> String {
    format!("roles/{id}.md")
}

pub(super) fn role_at(path: &str) -> Option<RoleId> {
    Some(path.strip_prefix("roles/")?.strip_suffix(".md").filter(|name| SLUG.fits(name))?.into())
}

/// A role's header, from the end of its first line so that lines keep their numbers, and what follows it.
pub(super) fn split(text: &str) -> Option<(&str, &str)> {
    let (header, rest) = text.strip_prefix("---")?.split_once("\n---")?;
    let rest = rest.trim_start_matches([' ', '\t']);
    (rest.is_empty() || rest.starts_with('\n')).then_some((header, rest))
}

impl Catalog {
    /// The roles that the team's own files declare, leaving out any with an error in its header.
    pub fn own_roles(&self) -> Roles {
        self.declared(self.own.iter().map(|(path, text)| (path.as_str(), text.as_str())))
    }

    /// A role of the team's, or a stock one.
    pub fn role(&self, id: &RoleId) -> Option<Role> {
        match self.own.get(&role_file(id)) {
            Some(text) => self.read_header(text).0,
            None => Role::stock(id).cloned(),
        }
    }

    fn declared<'a>(&self, files: impl Iterator<Item = (&'a str, &'a str)>) -> Roles {
        files.filter_map(|(path, text)| Some((role_at(path)?, self.read_header(text).0?))).collect()
    }

    pub(super) fn read_header(&self, text: &str) -> (Option<Role>, Vec<Problem>) {
        let Some((header, _)) = split(text) else {
            let message = "a role starts with its `title`, `summary` and `profile`, between two lines of `---`";
            return (None, vec![Problem::error_at(text, 0..0, "catalog.no_header", message)]);
        };
        yaml::read_and_check(header, |role: Role, root| {
            one_line(&role.title, "title", root.key("title"));
            one_line(&role.summary, "summary", root.key("summary"));
            if role.profile == Profile::Chat {
                let message = || "`chat` is no role's profile; the choices are readonly, docs, code, infra".into();
                root.key("profile").error("catalog.invalid_profile", message);
            }
            for (extended, at) in root.key("extends").each(&role.extends) {
                if self.file(&role_file(extended)).is_none() {
                    at.error("catalog.unknown_role", || self.no_such_role(extended));
                }
            }
            role
        })
    }

    fn no_such_role(&self, id: &RoleId) -> String {
        let known: Vec<_> = self.paths().filter_map(role_at).collect();
        format!("there is no role {}; {}", quoted(id), suggest(id.as_str(), known.iter().map(RoleId::as_str)))
    }
}

/// The file of a role that the catalog does not have yet. It may change what the role that it extends may, or nothing.
pub fn new_role(catalog: &Catalog, id: &RoleId, extends: Option<&RoleId>) -> Result<String, Failure> {
    if !SLUG.fits(id.as_str()) {
        let message = format!("{} cannot name a role. Use a short name of {}.", quoted(id), SLUG.in_words);
        return Err(Failure::new("role.invalid", message));
    }
    if catalog.file(&role_file(id)).is_some() {
        let message = format!("There is a role `{id}` already. Choose another name, or edit its file in the catalog.");
        return Err(Failure::new("role.exists", message));
    }
    let unknown = |base| Failure::new("role.unknown", format!("Cannot extend it: {}", catalog.no_such_role(base)));
    let base = extends.map(|base| catalog.role(base).ok_or_else(|| unknown(base))).transpose()?;
    let words = id.as_str().replace(['-', '_'], " ");
    let title = words[..1].to_uppercase() + &words[1..];
    let (summary, profile) = match base {
        Some(base) => (base.summary, base.profile),
        None => (format!("Does the team's {words} work."), Profile::Readonly),
    };
    let extends = extends.map(|base| format!("extends: [{}]\n", yaml::scalar(base.as_str()))).unwrap_or_default();
    Ok(format!(
        "---\ntitle: {}\nsummary: {}\nprofile: {profile}  # readonly, docs, code or infra\n{extends}---\n\
         {{# Say what this role decides, how it goes about its work, and what a good result looks like. #}}\n",
        yaml::scalar(&title),
        yaml::scalar(&summary)
    ))
}
