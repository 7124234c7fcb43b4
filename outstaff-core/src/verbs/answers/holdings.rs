//! Answers about an agent's notes and checkouts.

use std::path::Path;

use serde_json::json;

use super::{answer, or_else};
use crate::ids::{Branch, RepoName};
use crate::notes::{Note, Recollection};
use crate::prompt::holdings::{conventions, failed_setup, note_lines};
use crate::round::FailedSetup;
use crate::team::{EnvValue, Repo};
use crate::verbs::Answer;

fn data(note: &Note) -> serde_json::Value {
    json!({ "id": note.id(), "text": note.text() })
}

/// The answer to `note list`.
pub fn note_list(Recollection { notes, ignored }: &Recollection) -> Answer {
    let notes = notes.all();
    answer(&or_else(note_lines(&notes, ignored.as_ref()), "No notes."), notes.iter().map(data).collect(), [])
}

/// The answer to a verb that changed a note. `what` says what it did: "Added".
pub fn note_changed(what: &str, note: &Note) -> Answer {
    answer(&[format!("{what} the note {}.", note.id())], data(note), [])
}

/// The answer to a verb that made a worktree ready.
pub fn worktree(
    repo: &RepoName,
    dir: &Path,
    branch: Option<&Branch>,
    caveat: Option<&str>,
    setup: Option<&FailedSetup>,
) -> Answer {
    let head = branch.map_or_else(|| "detached".to_owned(), |branch| format!("on the branch {branch}"));
    let place = format!("Your worktree of {repo}, {head}: {}", dir.display());
    let lines: Vec<_> = [place].into_iter().chain(caveat.map(str::to_owned)).chain(setup.map(failed_setup)).collect();
    answer(&lines, json!({ "repo": repo, "path": dir.to_string_lossy(), "branch": branch, "throwaway": false }), [])
}

/// The answer to a verb that made a throwaway checkout.
pub fn throwaway(repo: &RepoName, dir: &Path, setup: Option<&FailedSetup>) -> Answer {
    let place = format!("A copy of {repo} to build and test in, never saved or pushed: {}", dir.display());
    let lines: Vec<_> = [place].into_iter().chain(setup.map(failed_setup)).collect();
    answer(&lines, json!({ "repo": repo, "path": dir.to_string_lossy(), "branch": null, "throwaway": true }), [])
}

/// Adds to the answer about a new checkout how work is done there, and the variables that the running shell lacks.
pub fn with_ways_of(repo: &Repo, convention_files: &[String], mut answer: Answer) -> Answer {
    let variable = |(name, value): (&String, &EnvValue)| match value {
        EnvValue::Text(text) => format!("{name}={text:?}"),
        EnvValue::Secret { .. } => format!("{name} (a secret, which only a round that starts there gets)"),
    };
    let variables: Vec<_> = repo.env.iter().map(variable).collect();
    let variables =
        (!variables.is_empty()).then(|| format!("Set these there, if your shell lacks them: {}", variables.join(", ")));
    answer
        .text
        .extend(conventions(repo, convention_files).into_iter().chain(variables).map(|line| format!("\n{line}")));
    answer
}
