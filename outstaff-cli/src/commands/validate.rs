//! `ost validate`.

use outstaff_core::failure::Failure;
use outstaff_core::yaml::{Problem, Severity, Style};
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, answer, counted};
use crate::project::{Document, TeamSource};

pub(crate) fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let (document, checked) = TeamSource::find(globals.team.as_deref())?.check()?;
    Ok(verdict_on(&document, &checked.problems, "team.invalid"))
}

/// A file's problems as a compiler shows them. With an error among them, the command fails with this code.
pub(super) fn verdict_on(document: &Document, problems: &[Problem], code: &'static str) -> Outcome {
    let errors = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let (name, warnings) =
        (outstaff_core::text::printable(&document.name), counted(problems.len() - errors, "warning"));
    let summary = match errors {
        0 if problems.is_empty() => format!("{name} is valid."),
        0 => format!("{name} is valid, with {warnings}."),
        _ => format!("{name} has {} and {warnings}.", counted(errors, "error")),
    };
    let text = |style| format!("{}\n{summary}", document.report(problems, style)).trim_start().to_owned();
    Outcome::Verdict {
        answer: answer(text(Style::Plain), json!({ "problems": problems })),
        styled: Some(text(Style::Coloured)),
        fault: (errors > 0).then(|| Failure::new(code, summary.clone())),
    }
}
