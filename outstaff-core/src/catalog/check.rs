//! Everything that can be wrong with a team's catalog.

use std::collections::BTreeMap;

use minijinja::{Error, ErrorKind, Value};

use super::fill::{OF_PERSON, OF_ROUND, body, process_file};
use super::role::role_at;
use super::upgrade::conflict_in;
use super::working_files::VERBATIM;
use super::{Catalog, tags, unknown_commands};
use crate::work::WorkKind;
use crate::yaml::{MOST_PROBLEMS, Problem, Severity, quoted, suggest};

/// Problems by the path of their file, each file's in the order of its lines.
pub type FileProblems = BTreeMap<String, Vec<Problem>>;

impl Catalog {
    /// What is wrong with the team's files.
    pub fn check(&self) -> FileProblems {
        self.check_files(self.own.keys().map(String::as_str))
    }

    /// What is wrong with any file, the stock ones included.
    pub fn check_whole(&self) -> FileProblems {
        self.check_files(self.paths())
    }

    fn check_files<'a>(&self, paths: impl Iterator<Item = &'a str>) -> FileProblems {
        let check = |path: &str| {
            let mut problems = self.check_file(path, self.file(path)?);
            problems.sort();
            (!problems.is_empty()).then(|| (path.to_owned(), problems))
        };
        paths.filter_map(check).collect()
    }

    fn check_file(&self, path: &str, text: &str) -> Vec<Problem> {
        if let Some(marker) = conflict_in(text) {
            let message = "an upgrade left a conflict here; keep the lines that you want, and remove the markers";
            return vec![Problem::error_at(text, marker, "catalog.conflict", message)];
        }
        let mut problems = if role_at(path).is_some() {
            [self.read_header(text).1, self.check_variables(path, text, &OF_PERSON)].concat()
        } else if path.starts_with("parts/") || WorkKind::ALL.iter().any(|&kind| process_file(kind) == path) {
            self.check_variables(path, text, &[&OF_PERSON[..], &OF_ROUND].concat())
        } else if VERBATIM.iter().any(|folder| path.starts_with(folder)) {
            Vec::new()
        } else {
            return Vec::from_iter((path != "README.md").then(|| misplaced(path, text)));
        };
        problems.extend(unknown_commands(text));
        problems
    }

    fn check_variables(&self, path: &str, text: &str, known: &[&'static str]) -> Vec<Problem> {
        let (environment, body) = (self.environment(), body(path, text));
        if let Some((tag, message)) = tags::excess(&body) {
            return vec![Problem::error_at(&body, tag, "catalog.invalid_text", &message)];
        }
        let mut unknown = match environment.template_from_named_str(path, &body) {
            Ok(template) => template.undeclared_variables(false),
            Err(error) => return vec![faulty(path, text, &error)],
        };
        unknown.retain(|name| !known.contains(&name.as_str()));
        let first_uses = tags::words(&body).filter(|(word, _)| unknown.remove(*word)).take(MOST_PROBLEMS);
        let unknown = first_uses.map(|(name, place)| {
            let message = format!("there is no variable {}; {}", quoted(name), suggest(name, known.iter().copied()));
            Problem::error_at(&body, place, "catalog.unknown_variable", &message)
        });
        // With every variable set, and with none, most branches are taken.
        let trial = |value: &str| self.try_fill(path, known.iter().map(|&name| (name, Value::from(value)))).err();
        unknown.chain(trial("x").or_else(|| trial("")).map(|error| faulty(path, text, &error))).collect()
    }
}

fn misplaced(path: &str, text: &str) -> Problem {
    let (severity, message) = match path.split_once('/') {
        Some(("process", name)) => {
            let kind = name.trim_end_matches(".md");
            let advice = suggest(kind, WorkKind::WORDS.iter().copied());
            (Severity::Error, format!("a process is named `<kind of round>.md`; for {}, {advice}", quoted(kind)))
        }
        Some(("roles", _)) => {
            (Severity::Error, "a role's file is `<name>.md`, in small letters, digits, `-` and `_`".into())
        }
        _ => (Severity::Warning, "no agent gets this file; move it to `references/` or `templates/`".into()),
    };
    Problem::error_at(text, 0..0, "catalog.unknown_file", &message).with_severity(severity)
}

fn faulty(path: &str, text: &str, error: &Error) -> Problem {
    let line = error.line().filter(|_| error.name() == Some(path)).unwrap_or(1);
    let start = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let length = text[start..].lines().next().map_or(0, str::len);
    let cause = error.detail().map_or_else(|| error.kind().to_string(), |detail| format!("{}: {detail}", error.kind()));
    let message = match error.kind() {
        ErrorKind::SyntaxError => {
            format!("{cause}; put braces that are only text between `{{% raw %}}` and `{{% endraw %}}`")
        }
        _ => format!("{cause}; correct the tag, or the file that it includes"),
    };
    Problem::error_at(text, start..start + length, "catalog.invalid_text", &message)
}
