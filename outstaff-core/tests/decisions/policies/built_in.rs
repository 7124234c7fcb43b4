//! The scenarios in `fixtures/scenarios`, a folder for each built-in policy.
//!
//! The policy holds in a file whose name starts with `holds`; every other file is a near miss. `draft.merging.yaml`
//! is judged with `teams/merging.yaml`, and a file that names no team with `teams/full.yaml`.

#![expect(clippy::disallowed_methods, reason = "the scenarios are files")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use outstaff_core::pipeline::{PolicyRun, Trace};
use outstaff_core::policies::{BUILT_IN_POLICY_IDS, Test};
use outstaff_core::scenario::Outcome;

use super::teams::{judged, pipeline_of};

/// Each folder's outcomes, by the name of their file.
static FOLDERS: LazyLock<BTreeMap<String, BTreeMap<String, Outcome>>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/scenarios");
    let teams = each_in(&root.join("teams"), |_, path| pipeline_of(&fs::read_to_string(path).unwrap()));
    let judge = |name: &str, path: &Path| {
        let team = name.split_once('.').map_or("full", |(_, team)| team);
        judged(&teams[team], &fs::read_to_string(path).unwrap())
    };
    let folders = each_in(&root, |name, path| (name != "teams").then(|| each_in(path, judge)));
    folders.into_iter().filter_map(|(name, outcomes)| Some((name, outcomes?))).collect()
});

fn each_in<T>(folder: &Path, read: impl Fn(&str, &Path) -> T) -> BTreeMap<String, T> {
    let named = |path: &Path| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        (name.to_owned(), read(name, path))
    };
    fs::read_dir(folder).unwrap().map(|entry| named(&entry.unwrap().path())).collect()
}

fn run_of<'a>(policy: &str, trace: &'a Trace) -> Option<&'a PolicyRun> {
    trace.policies.iter().find(|run| run.policy.as_str() == policy)
}

#[test]
fn each_scenario_decides_what_it_expects() {
    let mut wrong = Vec::new();
    for (policy, outcomes) in &*FOLDERS {
        for (name, Outcome { trace, differences }) in outcomes {
            wrong.extend(differences.iter().map(|difference| format!("{policy}/{name}: {difference}")));
            let holds = run_of(policy, trace).is_some_and(PolicyRun::matched);
            if holds != name.starts_with("holds") {
                wrong.push(format!("{policy}/{name}: the policy {}", if holds { "holds" } else { "does not hold" }));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_policy_holds_somewhere_and_misses_each_of_its_conditions() {
    let mut lacking = Vec::new();
    for &policy in BUILT_IN_POLICY_IDS {
        let own: Vec<_> = FOLDERS[policy].values().filter_map(|outcome| run_of(policy, &outcome.trace)).collect();
        assert!(own.iter().any(|run| run.matched() && !run.proposals.is_empty()), "{policy} never proposes anything");
        let anywhere = FOLDERS.values().flat_map(BTreeMap::values).filter_map(|outcome| run_of(policy, &outcome.trace));
        let held: BTreeSet<&Test> = anywhere.flat_map(|run| &run.held).collect();
        let missed: BTreeSet<&Test> = own.iter().filter_map(|run| run.unmet.as_ref()).collect();
        lacking.extend(held.difference(&missed).map(|test| format!("{policy} has no near miss for: {test}")));
    }
    assert!(lacking.is_empty(), "{}", lacking.join("\n"));
}

#[test]
fn traces() {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for (policy, outcomes) in &*FOLDERS {
        let each: Vec<_> = outcomes.iter().map(|(name, outcome)| format!("## {name}\n\n{}", outcome.trace)).collect();
        insta::assert_snapshot!(policy.as_str(), each.join("\n"));
    }
}
