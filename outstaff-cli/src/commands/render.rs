//! `ost render`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use outstaff_core::failure::Failure;
use outstaff_core::round::{self, Home};
use outstaff_core::team::Person;
use outstaff_core::work::WorkKind;
use outstaff_core::{prompt, verbs};
use serde_json::json;

use crate::args::Globals;
use crate::output::Outcome;
use crate::project::{Project, TeamSource};

#[derive(Args)]
pub(crate) struct RenderOptions {
    /// The agent [default: the first of `people`]
    handle: Option<String>,
    /// Show only the process for this kind of round
    #[arg(long, value_parser = PossibleValuesParser::new(WorkKind::WORDS).try_map(|word| word.parse::<WorkKind>()))]
    kind: Option<WorkKind>,
}

pub(crate) fn run(globals: &Globals, RenderOptions { handle, kind }: RenderOptions) -> Result<Outcome, Failure> {
    let Project { team, catalog, .. } = TeamSource::find(globals)?.load()?;
    let named = |person: &&Person| handle.as_ref().is_none_or(|handle| person.handle.as_str() == handle);
    let person = team.people.iter().find(named).ok_or_else(|| {
        let message = format!("No agent has the handle `{}`. `ost team` lists them.", handle.unwrap_or_default());
        Failure::new("person.unknown", message)
    })?;
    let home = Home::new("~");
    if let Some(kind) = kind {
        let process = prompt::sample_process(&catalog, &team, person, &home, kind);
        return Ok(Outcome::of(&process, json!({ "handle": person.handle, "kind": kind, "process": process })));
    }

    let layout = globals.outstaff.registry.layout(person.runtime.as_ref().unwrap_or(&team.integrations.runtime));
    let identity = prompt::identity(&team, person, &home, layout);
    let files = catalog.working_files(&team, person, &home, layout)?;
    let profile = round::profile(&team, person, WorkKind::Assigned);
    let tools: Vec<_> = verbs::ALL.iter().filter(|verb| verb.is_tool(&team, person, profile)).collect();

    let mut text = format!("==> Identity <==\n{identity}\n\n==> Tools <==\n");
    text.extend(tools.iter().map(|tool| format!("{}: {}\n", tool.name, tool.about)));
    text.extend(files.iter().map(|(path, text)| format!("\n==> {} <==\n{text}", home.work().join(path).display())));
    let tools: Vec<_> =
        tools.iter().map(|tool| json!({ "name": tool.name, "about": tool.about, "schema": tool.schema() })).collect();
    Ok(Outcome::of(text, json!({ "handle": person.handle, "identity": identity, "tools": tools, "files": files })))
}
