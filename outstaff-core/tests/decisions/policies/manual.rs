//! The manual's table of policies is the code's, and its examples work.

use super::teams::{full_with, judged};
use crate::generated::keep_current;

const MANUAL: &str = include_str!("../../../../docs/policies.md");

#[test]
fn the_table_of_built_in_policies_is_up_to_date() {
    let mut table = "| Policy | Events | What it does |\n|---|---|---|\n".to_owned();
    for policy in full_with("").policies() {
        let events: Vec<_> = policy.on.iter().map(|event| format!("`{event}`")).collect();
        table += &format!("| `{}` | {} | {} |\n", policy.id, events.join(", "), policy.about);
    }
    keep_current("docs/policies.md", |page| {
        let (before, rest) = page.split_once("| Policy | Events |").unwrap();
        format!("{before}{table}\n{}", rest.split_once("\n\n").unwrap().1)
    });
}

#[test]
fn the_scenario_gives_the_trace_that_is_shown() {
    let examples = MANUAL.split("```yaml\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0));
    let (scenarios, team_keys): (Vec<_>, Vec<_>) = examples.partition(|example| example.starts_with("world:"));
    let outcome = judged(&full_with(&team_keys.concat()), scenarios[0]);
    assert_eq!(outcome.differences, [""; 0]);
    assert!(MANUAL.contains(&outcome.trace.to_string()), "docs/policies.md should show:\n\n{}", outcome.trace);
}
