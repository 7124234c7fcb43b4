//! `ost validate`.

use outstaff_core::failure::Failure;
use outstaff_core::text::counted;
use outstaff_core::yaml::{Problem, Severity, Style};
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, answer};
use crate::project::{Document, Examined, TeamSource, report, shown};

pub(crate) fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let source = TeamSource::find(globals)?;
    let Examined { team, mut files, .. } = source.check()?;
    let named = team.iter().flat_map(|team| source.outstaff.registry.check_files(team, source.folder()));
    let faulty = named.filter(|file| !file.problems.is_empty());
    files.extend(faulty.map(|file| (Document { name: shown(&file.path), text: file.text }, file.problems)));
    Ok(verdict_on(&files, "team.invalid"))
}

/// The problems of a file and of those that belong to it. With an error among them, the command fails with this code.
pub(super) fn verdict_on(files: &[(Document, Vec<Problem>)], code: &'static str) -> Outcome {
    let in_file = |document: &Document, problem: &Problem| {
        let mut problem = json!(problem);
        problem["file"] = document.name.as_str().into();
        problem
    };
    let found = || files.iter().flat_map(|(document, problems)| problems.iter().map(move |it| (document, it)));
    let problems: Vec<_> = found().map(|(document, problem)| in_file(document, problem)).collect();
    let errors = found().filter(|(_, problem)| problem.severity == Severity::Error).count();
    let with_others = if files.len() > 1 { ", with its other files," } else { "" };
    let name = format!("{}{with_others}", outstaff_core::text::printable(&files[0].0.name));
    let warnings = counted(problems.len() - errors, "warning");
    let summary = match errors {
        0 if problems.is_empty() => format!("{name} is valid."),
        0 => format!("{name} is valid, with {warnings}."),
        _ => format!("{name} has {} and {warnings}.", counted(errors, "error")),
    };
    let text = |style| format!("{}\n{summary}", report(files, style)).trim_start().to_owned();
    Outcome::Verdict {
        answer: answer(text(Style::Plain), json!({ "problems": problems })),
        styled: Some(text(Style::Coloured)),
        fault: (errors > 0).then(|| Failure::new(code, summary.clone())),
    }
}
