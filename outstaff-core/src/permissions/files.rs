//! The profile table: what a round may read and change, by where it is in the agent's home.

use super::packs::{FileUse, judge_file};
use super::paths::{below, extension, file_name, is_known, split_first};
use super::rules::{self, Judged};
use super::{PermissionPolicy, Profile};
use crate::repository::Access;

const DOCUMENT_EXTENSIONS: &[&str] = &[
    "md",
    "mdx",
    "markdown",
    "rst",
    "adoc",
    "asciidoc",
    "txt",
    "pdf",
    "png",
    "jpg",
    "jpeg",
    "gif",
    "webp",
    "avif",
    "svg",
    "drawio",
    "excalidraw",
    "mmd",
    "mermaid",
    "puml",
    "plantuml",
];
const DOCUMENT_NAMES: &[&str] = &["README", "CHANGELOG", "CONTRIBUTING", "AUTHORS", "NOTICE"];
const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs", "documentation", "design"];
const SHELL_START_FILES: &[&str] = &[".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile"];

/// How a path is changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    /// By the runtime's own file tool.
    Tool,
    /// A command writes the file.
    Write,
    /// A command makes the directory, or puts files in it whose names the line does not show.
    Fill,
    /// A command removes or moves it, with whatever is below it.
    Remove,
}

/// Where a path is. `rest` is the path from the root of that checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Area<'a> {
    /// Scratch, the temporary directory, or a path in `sandbox.write`.
    Open,
    /// Outside the home, in a tool's cache, or known only at run time.
    LeftToSandbox,
    Worktree {
        repo: &'a str,
        rest: &'a str,
    },
    Clone {
        repo: &'a str,
        rest: &'a str,
    },
    Work {
        rest: &'a str,
    },
    Memory,
    /// Anywhere else in the home.
    Home,
}

impl PermissionPolicy {
    pub(super) fn area<'a>(&self, path: &'a str) -> Area<'a> {
        let in_home = below(&self.home, path);
        // An open directory that happens to hold the home, as `/tmp` may, does not open the home.
        let opens =
            |root: &String| below(root, path).is_some() && below(&self.home, root).is_some() == in_home.is_some();
        let (top, rest) = split_first(in_home.unwrap_or_default());
        let (second, below_second) = split_first(rest);
        match top {
            "work" if second != "work" => Area::Work { rest },
            _ if self.open_dirs.iter().any(opens) => Area::Open,
            _ if in_home.is_none() || !is_known(top) => Area::LeftToSandbox,
            "scratch" => Area::Open,
            "worktrees" => Area::Worktree { repo: second, rest: split_first(below_second).1 },
            "repos" => Area::Clone { repo: second, rest: below_second },
            // A vault links to the clones.
            "work" => {
                let (repo, rest) = split_first(below_second);
                Area::Clone { repo, rest }
            }
            "memory" => Area::Memory,
            "go" | "Library" => Area::LeftToSandbox,
            _ if top.starts_with('.') && !SHELL_START_FILES.contains(&top) => Area::LeftToSandbox,
            _ => Area::Home,
        }
    }

    pub(super) fn judge_read(&self, path: &str) -> Judged {
        self.judge_secrets_directory(path)?;
        judge_file(FileUse::Read, path, below(&self.home, path))
    }

    pub(super) fn judge_secrets_directory(&self, path: &str) -> Judged {
        match &self.secrets_dir {
            Some(secrets) if below(secrets, path).is_some() => rules::SECRETS_DIRECTORY.deny(path),
            _ => Ok(()),
        }
    }

    pub(super) fn judge_change(&self, path: &str, change: Change) -> Judged {
        self.judge_secrets_directory(path)?;
        judge_file(FileUse::Change, path, below(&self.home, path))?;
        if change == Change::Remove && below(path.trim_end_matches("/*"), &self.home).is_some() {
            return rules::OUTSIDE.deny(path);
        }
        match self.area(path) {
            Area::Open => Ok(()),
            Area::LeftToSandbox if change != Change::Tool => Ok(()),
            Area::LeftToSandbox | Area::Home => rules::OUTSIDE.deny(path),
            Area::Memory => rules::MEMORY.deny(path),
            Area::Work { rest } => match split_first(rest) {
                ("MEMORY.md", "") | ("notes" | "journal", _) if self.has_vault => Ok(()),
                (first, _) if !is_known(first) => Ok(()),
                _ => rules::RENDERED.deny(path),
            },
            Area::Worktree { .. } | Area::Clone { .. } if !self.profile.honours_write_grants() => {
                rules::READ_ONLY.deny(path)
            }
            // A worktree keeps its index and its locks in the clone.
            Area::Clone { repo, rest } if rest.starts_with(".git/") && change != Change::Tool => {
                self.judge_grant(repo, path)
            }
            Area::Clone { .. } => rules::BASE_CLONE.deny(path),
            Area::Worktree { repo, rest } => {
                self.judge_grant(repo, path)?;
                if repo.is_empty() {
                    rules::OUTSIDE.deny(path)
                } else if rest == ".git" {
                    rules::GIT_REDIRECT.deny(path)
                } else if self.profile == Profile::Docs && change != Change::Fill && !may_be_document(rest) {
                    rules::DOCUMENTS_ONLY.deny(path)
                } else {
                    Ok(())
                }
            }
        }
    }

    /// Refuses `subject` unless this round may write to the repository.
    pub(super) fn judge_grant(&self, repo: &str, subject: &str) -> Judged {
        if !self.profile.honours_write_grants() {
            return rules::READ_ONLY.deny(subject);
        }
        match self.repos.get(repo).and_then(|repo| repo.access) {
            Some(Access::Write) => Ok(()),
            _ if repo.is_empty() || repo.contains('*') || !is_known(repo) => Ok(()),
            _ => rules::NO_GRANT.deny(subject),
        }
    }
}

fn may_be_document(path: &str) -> bool {
    let name = file_name(path);
    let among_documents = || path.split('/').any(|folder| DOCUMENT_FOLDERS.contains(&folder));
    match extension(name).map(str::to_ascii_lowercase).as_deref() {
        Some("txt") if name == "CMakeLists.txt" || name.starts_with("requirements") => false,
        Some("html" | "csv") => among_documents(),
        Some(extension) => DOCUMENT_EXTENSIONS.contains(&extension) || !is_known(extension),
        None => DOCUMENT_NAMES.contains(&name) || among_documents() || !is_known(name),
    }
}
