//! Finding and reading the team file.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_core::catalog::Catalog;
use outstaff_core::failure::Failure;
use outstaff_core::limits::YAML_BYTES;
use outstaff_core::pipeline::Pipeline;
use outstaff_core::team::{self, Checked, Team};
use outstaff_core::yaml::{self, Problem, Severity, Style};
use outstaff_ports::{Registry, Unreadable, read_text};

use crate::Outstaff;
use crate::args::Globals;
use crate::output::cannot;
use crate::team_repo::TeamRepo;

/// Where a team file is, from its project's root.
pub(crate) const TEAM_FILE: &str = ".outstaff/team.yaml";

/// A team file that has been found.
#[derive(Clone)]
pub(crate) struct TeamSource {
    /// Absolute, with no symbolic link before its last two parts.
    pub(crate) path: PathBuf,
    /// The adapters and policies that it can name.
    pub(crate) outstaff: Outstaff,
}

/// A team file that is valid.
pub(crate) struct Project {
    pub(crate) source: TeamSource,
    pub(crate) team: Arc<Team>,
    pub(crate) catalog: Catalog,
    /// Its warnings, ready to print.
    pub(crate) warnings: String,
}

impl Project {
    pub(crate) fn registry(&self) -> &Registry {
        &self.source.outstaff.registry
    }

    pub(crate) fn pipeline(&self) -> Result<Pipeline, Failure> {
        self.source.outstaff.policies.iter().cloned().try_fold(Pipeline::new(self.team.clone()), Pipeline::with)
    }
}

/// A team file and its catalog, valid or not.
pub(crate) struct Examined {
    pub(crate) team: Option<Team>,
    catalog: Catalog,
    /// Where the catalog belongs, if the team file is sound enough to say.
    pub(crate) catalog_folder: Option<PathBuf>,
    /// The team file, then each file of the catalog that has a problem.
    pub(crate) files: Vec<(Document, Vec<Problem>)>,
}

impl Examined {
    fn report(&self) -> String {
        report(&self.files, Style::Plain)
    }

    pub(crate) fn refusal(&self) -> Failure {
        let what = if self.team.is_some() { "team's catalog" } else { "team file" };
        Failure::new(
            "team.invalid",
            format!("The {what} has errors. Correct them, and try again.\n\n{}", self.report()),
        )
    }
}

/// The problems of these files, as a compiler shows them.
pub(crate) fn report(files: &[(Document, Vec<Problem>)], style: Style) -> String {
    let faulty = files.iter().filter(|(_, problems)| !problems.is_empty());
    let reports = faulty.map(|(document, problems)| yaml::render(problems, &document.name, &document.text, style));
    reports.collect::<Vec<_>>().join("\n")
}

/// A path, as short as it can be shown.
pub(crate) fn shown(path: &Path) -> String {
    path.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(path).display().to_string()
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn current_dir() -> Result<PathBuf, Failure> {
    std::env::current_dir().map_err(cannot("tell the current folder", "Go to your project."))
}

impl TeamSource {
    /// The one that is named, or that the environment names, or else the nearest above the current folder.
    pub(crate) fn find(Globals { team, outstaff, .. }: &Globals) -> Result<Self, Failure> {
        if let Some(named) = team.clone().or_else(|| variable("OUTSTAFF_TEAM_FILE")) {
            return Self::named(outstaff, &named);
        }
        if let Some(repo) = TeamRepo::named(None) {
            return Self::at(outstaff, &repo.team_file()?);
        }
        Self::above(outstaff, &current_dir()?)
    }

    /// The one at this path, or in this folder or project.
    pub(crate) fn named(outstaff: &Outstaff, path: &Path) -> Result<Self, Failure> {
        let candidates = [path.to_owned(), path.join("team.yaml"), path.join(TEAM_FILE)];
        let missing =
            format!("There is no team file at {}. Correct the path, or write one with `ost init`.", path.display());
        Self::at(outstaff, candidates.iter().find(|it| it.is_file()).ok_or(Failure::new("team.not_found", missing))?)
    }

    pub(crate) fn above(outstaff: &Outstaff, folder: &Path) -> Result<Self, Failure> {
        let nearest = folder.ancestors().map(|folder| folder.join(TEAM_FILE)).find(|path| path.is_file());
        Self::at(outstaff, &nearest.ok_or_else(|| {
            let message = format!(
                "There is no {TEAM_FILE} in {} or above it. Run `ost init` in your repository, or name a team file with `--team`.",
                folder.display()
            );
            Failure::new("team.not_found", message)
        })?)
    }

    /// The file, or its `.outstaff`, may be a link into a shared folder. The project is still where the link is.
    pub(crate) fn at(outstaff: &Outstaff, path: &Path) -> Result<Self, Failure> {
        let resolved = std::path::absolute(path).and_then(|path| {
            let given = Self { path, outstaff: outstaff.clone() };
            let within = given.path.strip_prefix(given.project_root()).unwrap_or(&given.path);
            Ok(given.project_root().canonicalize()?.join(within))
        });
        let path = resolved.map_err(cannot(format_args!("find {}", path.display()), "Correct the path."))?;
        Ok(Self { path, outstaff: outstaff.clone() })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The folder that holds `.outstaff`, or else the team file's own.
    pub(crate) fn project_root(&self) -> &Path {
        let folder = self.folder();
        folder.parent().filter(|_| folder.ends_with(".outstaff")).unwrap_or(folder)
    }

    pub(crate) fn check(&self) -> Result<Examined, Failure> {
        self.examine(Document::read(&self.path)?)
    }

    /// Keeps other commands from changing the file, until this is dropped.
    pub(crate) fn hold(&self) -> Result<File, Failure> {
        let held = File::open(self.folder()).and_then(|folder| folder.lock().map(|()| folder));
        held.map_err(cannot(format_args!("lock {}", self.folder().display()), "Check its permissions."))
    }

    pub(crate) fn is_held(&self) -> bool {
        File::open(self.folder()).is_ok_and(|it| matches!(it.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
    }

    fn examine(&self, document: Document) -> Result<Examined, Failure> {
        let (mut catalog_folder, mut catalog) = (None, Ok(Catalog::default()));
        let (adapters, policies) = (self.outstaff.registry.descriptors(), self.outstaff.policy_ids());
        let Checked { team, problems } = team::check_with_policies(&document.text, adapters, &policies, |path| {
            let folder = catalog_folder.insert(self.folder().join(path));
            catalog = outstaff_agent::read_catalog(folder).map(Catalog::with);
            catalog.as_ref().ok().map(Catalog::own_roles)
        });
        let (catalog, mut files) = (catalog?, vec![(document, problems)]);
        files.extend(catalog.check().into_iter().filter_map(|(path, problems)| {
            let name = shown(&catalog_folder.as_ref()?.join(&path));
            Some((Document { name, text: catalog.file(&path)?.to_owned() }, problems))
        }));
        Ok(Examined { team, catalog, catalog_folder, files })
    }

    pub(crate) fn load(self) -> Result<Project, Failure> {
        let text = Document::read(&self.path)?.text;
        self.load_text(text)
    }

    /// The project as it would be if the file had this text.
    pub(crate) fn load_text(self, text: String) -> Result<Project, Failure> {
        let examined = self.examine(Document { name: shown(&self.path), text })?;
        let warnings = examined.report();
        let sound = examined.files.iter().flat_map(|(_, problems)| problems).all(|it| it.severity != Severity::Error);
        match examined {
            Examined { team: Some(team), catalog, .. } if sound => {
                Ok(Project { team: Arc::new(team), catalog, warnings, source: self })
            }
            _ => Err(examined.refusal()),
        }
    }
}

/// A file that someone wrote.
pub(crate) struct Document {
    /// Its path, as short as it can be shown.
    pub(crate) name: String,
    pub(crate) text: String,
}

impl Document {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let name = shown(path);
        let text = File::open(path).map_err(Unreadable::from).and_then(|file| read_text(file, YAML_BYTES));
        let text = text.map_err(|why| Failure::new("file.unreadable", format!("Could not read {name}: {why}")))?;
        Ok(Self { name, text })
    }
}
