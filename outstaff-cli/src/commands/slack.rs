//! `ost slack manifest`.

use outstaff_adapters::slack::{agent_manifest, office_manifest};
use outstaff_core::failure::Failure;

use crate::args::{Globals, SlackAction};
use crate::output::Outcome;
use crate::project::TeamSource;

pub(crate) fn manifest(
    globals: &Globals,
    SlackAction::Manifest { handle, .. }: SlackAction,
) -> Result<Outcome, Failure> {
    let team = TeamSource::find(globals)?.load()?.team;
    let manifest = match handle {
        None => office_manifest(&team),
        Some(handle) => agent_manifest(team.person(&handle.as_str().into()).ok_or_else(|| {
            Failure::new("person.unknown", format!("The team has no agent `{handle}`. Use a handle from `people`."))
        })?),
    };
    Ok(Outcome::of(format!("{manifest:#}"), manifest))
}
