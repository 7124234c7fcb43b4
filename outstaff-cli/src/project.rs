//! Finding and reading the team file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::team::{self, Checked, Team};
use outstaff_core::yaml::{self, Problem, Style};

use crate::output::cannot;

/// Where a team file is, from its project's root.
pub(crate) const TEAM_FILE: &str = ".outstaff/team.yaml";

/// A team file that has been found.
#[derive(Clone)]
pub(crate) struct TeamSource {
    /// Absolute, with no symbolic link before its last two parts.
    pub(crate) path: PathBuf,
}

/// A team file that is valid.
pub(crate) struct Project {
    pub(crate) source: TeamSource,
    pub(crate) team: Arc<Team>,
    /// Its warnings, ready to print.
    pub(crate) warnings: String,
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn current_dir() -> Result<PathBuf, Failure> {
    std::env::current_dir().map_err(cannot("tell the current folder", "Go to your project."))
}

impl TeamSource {
    /// The one that is named, or that the environment names, or else the nearest above the current folder.
    pub(crate) fn find(named: Option<&Path>) -> Result<Self, Failure> {
        if let Some(named) = named.map(Path::to_owned).or_else(|| variable("OUTSTAFF_TEAM_FILE")) {
            let candidates = [named.clone(), named.join("team.yaml"), named.join(TEAM_FILE)];
            let missing = format!(
                "There is no team file at {}. Correct the path, or write one with `ost init`.",
                named.display()
            );
            return Self::at(
                candidates.iter().find(|path| path.is_file()).ok_or(Failure::new("team.not_found", missing))?,
            );
        }
        if variable("OUTSTAFF_TEAM_REPO").is_some() {
            let message =
                "This version cannot read a team file from OUTSTAFF_TEAM_REPO. Clone it, and set OUTSTAFF_TEAM_FILE.";
            return Err(Failure::new("team.not_found", message));
        }
        Self::above(&current_dir()?)
    }

    pub(crate) fn above(folder: &Path) -> Result<Self, Failure> {
        let nearest = folder.ancestors().map(|folder| folder.join(TEAM_FILE)).find(|path| path.is_file());
        Self::at(&nearest.ok_or_else(|| {
            let message = format!(
                "There is no {TEAM_FILE} in {} or above it. Run `ost init` in your repository, or name a team file with `--team`.",
                folder.display()
            );
            Failure::new("team.not_found", message)
        })?)
    }

    /// The file, or its `.outstaff`, may be a link into a shared folder. The project is still where the link is.
    pub(crate) fn at(path: &Path) -> Result<Self, Failure> {
        let resolved = std::path::absolute(path).and_then(|path| {
            let given = Self { path };
            let within = given.path.strip_prefix(given.project_root()).unwrap_or(&given.path);
            Ok(given.project_root().canonicalize()?.join(within))
        });
        Ok(Self { path: resolved.map_err(cannot(format_args!("find {}", path.display()), "Correct the path."))? })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The folder that holds `.outstaff`, or else the team file's own.
    pub(crate) fn project_root(&self) -> &Path {
        let folder = self.folder();
        folder.parent().filter(|_| folder.ends_with(".outstaff")).unwrap_or(folder)
    }

    pub(crate) fn check(&self) -> Result<(Document, Checked), Failure> {
        let document = Document::read(&self.path)?;
        let checked = team::check(&document.text, crate::registry().descriptors());
        Ok((document, checked))
    }

    pub(crate) fn load(self) -> Result<Project, Failure> {
        let (document, Checked { team, problems }) = self.check()?;
        let report = document.report(&problems, Style::Plain);
        let invalid = || {
            Failure::new("team.invalid", format!("The team file has errors. Correct them, and try again.\n\n{report}"))
        };
        Ok(Project { team: Arc::new(team.ok_or_else(invalid)?), warnings: report, source: self })
    }
}

/// A YAML file that someone wrote.
pub(crate) struct Document {
    /// Its path, as short as it can be shown.
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let here = std::env::current_dir().unwrap_or_default();
        let name = path.strip_prefix(here).unwrap_or(path).display().to_string();
        let unreadable = |why: String| Failure::new("file.unreadable", format!("Could not read {name}: {why}"));
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(yaml::MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
        if read.map_err(|error| unreadable(format!("{error}. Check the path and its permissions.")))? > yaml::MOST_BYTES
        {
            return Err(unreadable(format!(
                "it is larger than the limit of {} MiB. Make it smaller.",
                yaml::MOST_BYTES >> 20
            )));
        }
        let text = String::from_utf8(bytes)
            .map_err(|error| unreadable(format!("it is not UTF-8 ({error}). Save it as UTF-8.")))?;
        Ok(Self { name, text })
    }

    pub(crate) fn report(&self, problems: &[Problem], style: Style) -> String {
        yaml::render(problems, &self.name, &self.text, style)
    }
}
