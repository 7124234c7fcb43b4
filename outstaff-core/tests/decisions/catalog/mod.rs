//! The stock catalog, and a team's own.

mod own;
mod stock;
mod upgrades;

use outstaff_core::catalog::{Catalog, FileProblems, Files, Layout};
use outstaff_core::round::Home;
use outstaff_core::team::{self, Checked, Team};

const WITH_SKILLS: Layout = Layout { skills: ".claude/skills", skill_tool: Some("Skill") };

fn files(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())).collect()
}

fn home() -> Home {
    Home::new("/home/sam")
}

/// The built-in team, in which Sam has this role.
fn check(role: &str, catalog: &Catalog) -> Checked {
    let source = include_str!("../../../../fixtures/teams/built-in.yaml").replace("developer", role);
    team::check_with_catalog(&source, &crate::team::adapters(), |_| Some(catalog.own_roles()))
}

fn team(role: &str, catalog: &Catalog) -> Team {
    let Checked { team, problems } = check(role, catalog);
    team.unwrap_or_else(|| panic!("{problems:?}"))
}

fn listed(problems: &FileProblems) -> String {
    problems.iter().flat_map(|(path, problems)| problems.iter().map(move |it| format!("{path}:{it}\n"))).collect()
}
