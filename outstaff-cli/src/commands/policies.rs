//! `ost policies` and `ost policy test`.

use std::fmt::Write;

use outstaff_core::failure::Failure;
use outstaff_core::pipeline::{Decision, Pipeline};
use outstaff_core::scenario;
use serde_json::json;

use super::validate::verdict_on;
use crate::args::{Globals, PolicyAction};
use crate::output::{Outcome, answer, indented};
use crate::project::{Document, TeamSource};

fn pipeline(globals: &Globals) -> Result<Pipeline, Failure> {
    TeamSource::find(globals)?.load()?.pipeline()
}

pub(crate) fn list(globals: &Globals) -> Result<Outcome, Failure> {
    let policies = pipeline(globals)?.policies();
    let mut text = String::new();
    for policy in &policies {
        let on: Vec<_> = policy.on.iter().map(|event| event.as_str()).collect();
        let off = if policy.enabled { "" } else { " (off)" };
        let _ = writeln!(text, "{}{off}, on {}\n  {}", policy.id, on.join(", "), policy.about);
        text.extend(policy.when.iter().map(|when| format!("  Only when {when}.\n")));
        text.extend(policy.instruction.iter().map(|instruction| indented(&format!("Instruction: {instruction}"))));
    }
    Ok(Outcome::of(text, policies))
}

pub(crate) fn test(globals: &Globals, PolicyAction::Test { file }: PolicyAction) -> Result<Outcome, Failure> {
    let (pipeline, document) = (pipeline(globals)?, Document::read(&file)?);
    let scenario::Outcome { trace, differences } = match scenario::run(&pipeline, &document.text) {
        Ok(outcome) => outcome,
        Err(problems) => return Ok(verdict_on(&[(document, problems)], "scenario.invalid")),
    };
    let fault = (!differences.is_empty()).then(|| {
        let message = format!(
            "The decisions are not those that {} expects:\n{}",
            document.name,
            indented(&differences.join("\n"))
        );
        Failure::new("scenario.differs", message)
    });
    let text = format!("{trace}\n{}", fault.as_ref().map_or("", |fault| &fault.message));
    let decisions: Vec<_> = trace.decisions.iter().map(Decision::outline).collect();
    let data = json!({ "decisions": decisions, "trace": trace, "differences": differences });
    Ok(Outcome::Verdict { answer: answer(text, data), styled: None, fault })
}
