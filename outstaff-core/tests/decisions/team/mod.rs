//! The team file.

mod faults;
mod keys;
mod reading;
mod reference;
mod staffing;
mod starter;

use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::team::{self, Checked, Team};
use proptest::test_runner::{Config, RngSeed};

const BUILT_IN: &str = include_str!("../../../../fixtures/teams/built-in.yaml");
const EVERY_KEY: &str = include_str!("../../../../fixtures/teams/every-key.yaml");

const fn option(name: &'static str, required: bool, shape: OptionShape) -> AdapterOption {
    AdapterOption { name, about: "what it is for", required, shape }
}

pub(crate) fn adapters() -> Vec<Descriptor> {
    const PROJECT: &[AdapterOption] =
        &[option("project", false, OptionShape::Matching("[A-Z][A-Z0-9]*", "capital letters and digits"))];
    const HOSTED: &[AdapterOption] =
        &[option("host", true, OptionShape::Text), option("drafts", false, OptionShape::Switch)];
    const CLAUDE: &[AdapterOption] = &[option("max_turns", false, OptionShape::Count)];
    const SCRIPT: &[AdapterOption] = &[option("file", true, OptionShape::Text)];
    let port = |kind, options, capabilities| PortDescriptor { options, capabilities, ..PortDescriptor::new(kind) };
    let local = vec![
        port(PortKind::Vcs, &[], &[Capability::BuiltIn]),
        port(PortKind::Tracker, PROJECT, &[Capability::BuiltIn]),
        port(PortKind::Knowledge, &[], &[Capability::BuiltIn, Capability::KnowledgeNotes]),
        port(PortKind::Chat, &[], &[Capability::BuiltIn]),
    ];
    let claude = port(PortKind::Runtime, CLAUDE, &[Capability::RuntimeUsage]);
    [
        ("local", local),
        ("hosted", vec![port(PortKind::Vcs, HOSTED, &[])]),
        ("claude", vec![PortDescriptor { secrets: &["ANTHROPIC_API_KEY"], ..claude }]),
        ("script", vec![port(PortKind::Runtime, SCRIPT, &[])]),
    ]
    .map(|(name, ports)| Descriptor { name: name.into(), ports })
    .into()
}

fn check(source: &str) -> Checked {
    team::check(source, &adapters())
}

/// The team of a file that has no problem at all.
#[track_caller]
fn sound(source: &str) -> Team {
    let Checked { team, problems } = check(source);
    assert_eq!(problems, [], "in:\n{source}");
    team.expect("a file with no problem has a team")
}

/// The problems of a file, one on each line.
fn problems(source: &str) -> String {
    check(source).problems.iter().map(|problem| format!("{problem}\n")).collect()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
