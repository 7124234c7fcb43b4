//! The files that a person gets in the runtime's working directory.

use super::{Catalog, Files, Setting, role_file};
use crate::failure::Failure;
use crate::ids::RoleId;
use crate::round::Home;
use crate::team::{Person, Team};
use crate::yaml::scalar;

/// The folders whose files everyone gets as they are.
pub(super) const VERBATIM: [&str; 2] = ["templates/", "references/"];

/// Where a runtime looks for skills, and how its model loads one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The folder, from the working directory, that holds `<role>/SKILL.md`.
    pub skills: &'static str,
    /// The tool that loads a skill by name. With none, the model is told to read the file.
    pub skill_tool: Option<&'static str>,
}

impl Layout {
    /// For a runtime that knows nothing of skills.
    pub const PLAIN: Self = Self { skills: "skills", skill_tool: None };

    pub(crate) fn skill_file(self, role: &RoleId) -> String {
        format!("{}/{role}/SKILL.md", self.skills)
    }
}

impl Catalog {
    /// A skill for each of the person's roles, and the templates and references, by their paths in `work`.
    ///
    /// It fails if the team was resolved with a catalog that gives those roles other permissions or duties.
    pub fn working_files(&self, team: &Team, person: &Person, home: &Home, layout: Layout) -> Result<Files, Failure> {
        let mut files = Files::new();
        for id in team.roles_of(person) {
            let role = match (self.role(id), team.role(id)) {
                (None, None) => continue,
                (Some(here), Some(there)) if (here.profile, &here.extends) == (there.profile, &there.extends) => here,
                _ => {
                    let message = format!(
                        "The role `{id}` is not the same in its catalog and in the office's. Give both the same \
                         catalog, and start the office again."
                    );
                    return Err(Failure::new("catalog.mismatch", message));
                }
            };
            let body = self.fill(&role_file(id), Setting { team, person, home }.values());
            let (name, description) = (scalar(id.as_str()), scalar(&role.summary));
            let skill = format!("---\nname: {name}\ndescription: {description}\n---\n# {}\n{body}\n", role.title);
            files.insert(layout.skill_file(id), skill);
        }
        for path in self.paths().filter(|path| VERBATIM.iter().any(|folder| path.starts_with(folder))) {
            files.extend(self.file(path).filter(|text| !text.trim().is_empty()).map(|text| (path.into(), text.into())));
        }
        Ok(files)
    }
}
