//! From an event to its decisions and its trace.

mod aggregation;
mod embedding;
mod explaining;
mod overrides;
mod properties;
mod replay;

use outstaff_core::pipeline::{Fate, Trace};

/// What became of each of a policy's proposals.
#[track_caller]
fn fates(trace: &Trace, policy: &str) -> Vec<Fate> {
    let run = trace.policies.iter().find(|run| run.policy.as_str() == policy).expect("the policy was evaluated");
    run.proposals.iter().map(|proposed| proposed.fate.clone()).collect()
}

/// The instruction of the first decision.
#[track_caller]
fn instruction(trace: &Trace) -> String {
    trace.decisions[0].outline()["instruction"].as_str().expect("the first decision is a wake").to_owned()
}
