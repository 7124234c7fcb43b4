//! The teams of `fixtures/scenarios/teams`, and judging scenarios with them.

use outstaff_core::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use outstaff_core::pipeline::Pipeline;
use outstaff_core::scenario::{self, Outcome};
use outstaff_core::team::{self, Checked};

pub(crate) const FULL: &str = include_str!("../../../../fixtures/scenarios/teams/full.yaml");

pub(crate) fn pipeline_of(team_file: &str) -> Pipeline {
    use Capability::{BuiltIn, KnowledgeIssueLinks, RuntimeUsage, TrackerDevelopment};

    let port = |kind, capabilities| PortDescriptor { capabilities, ..PortDescriptor::new(kind) };
    let local = vec![
        port(PortKind::Vcs, &[BuiltIn]),
        port(PortKind::Tracker, &[BuiltIn, TrackerDevelopment]),
        port(PortKind::Knowledge, &[BuiltIn, KnowledgeIssueLinks]),
        port(PortKind::Chat, &[BuiltIn]),
    ];
    let adapters = [("local", local), ("claude", vec![port(PortKind::Runtime, &[RuntimeUsage])])];
    let Checked { team, problems } =
        team::check(team_file, &adapters.map(|(name, ports)| Descriptor { name: name.into(), ports }));
    Pipeline::new(team.unwrap_or_else(|| panic!("{problems:#?}")).into())
}

/// The full team, with more keys at the top level of its file.
pub(crate) fn full_with(keys: &str) -> Pipeline {
    pipeline_of(&format!("{FULL}{keys}"))
}

/// The full team, with these policies of its own.
pub(crate) fn full_with_own(policies: &[&str]) -> Pipeline {
    full_with(&format!("policies: {{ custom: [{}] }}", policies.join(", ")))
}

#[track_caller]
pub(crate) fn judged(pipeline: &Pipeline, source: &str) -> Outcome {
    match scenario::run(pipeline, source) {
        Ok(outcome) => outcome,
        Err(problems) => panic!("{problems:#?}\nin:\n{source}"),
    }
}

/// A scenario with one ticket, `ACME-1`, from the insides of its two maps.
pub(crate) fn on_ticket(ticket: &str, event: &str) -> String {
    format!("world: {{ tickets: {{ ACME-1: {{ {ticket} }} }} }}\nevent: {{ type: {event} }}\n")
}

/// A scenario with one pull request, `shop#4`, for `ACME-1`.
pub(crate) fn on_pr(ticket: &str, pr: &str, event: &str) -> String {
    let world = format!("tickets: {{ ACME-1: {{ {ticket} }} }}, prs: {{ shop#4: {{ ticket: ACME-1, {pr} }} }}");
    format!("world: {{ {world} }}\nevent: {{ type: {event} }}\n")
}

/// What is decided, each decision in words.
#[track_caller]
pub(crate) fn decided(pipeline: &Pipeline, source: &str) -> Vec<String> {
    judged(pipeline, source).trace.decisions.iter().map(ToString::to_string).collect()
}
