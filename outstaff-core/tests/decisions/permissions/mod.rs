//! The permission policy. These tests judge strings and run nothing.

mod limits;
mod profiles;
mod table;
mod wrapping;

use std::collections::BTreeMap;

use outstaff_core::permissions::{ToolCall, Verdict};

/// `allow`, or the rule that denies.
fn outcome(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "allow",
        Verdict::Deny { rule, .. } => rule,
    }
}

/// A developer's verdict on a line in their worktree.
fn judge_line(line: &str) -> Verdict {
    static POLICY: std::sync::LazyLock<outstaff_core::permissions::PermissionPolicy> =
        std::sync::LazyLock::new(|| table::policy_of(table::TEAM, "sam", false, table::places()));
    POLICY.judge(&ToolCall::Shell { line: line.to_owned(), cwd: table::in_home("worktrees/shop/w1") })
}

#[test]
fn every_line_of_the_table_gets_its_verdict() {
    let mut wrong = Vec::new();
    let (mut allowed, mut total) = (0, 0);
    for group in table::groups() {
        total += group.lines.len();
        allowed += if group.verdict == "allow" { group.lines.len() } else { 0 };
        for line in &group.lines {
            let verdict = group.policy.judge(&group.call(line));
            if outcome(&verdict) != group.verdict {
                wrong.push(format!("{line}\n  expected {}, got {verdict:?}", group.verdict));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(total >= 300 && allowed * 2 >= total, "{allowed} of {total} lines are allowed ones");
}

#[test]
fn each_denial_says_what_to_do_instead() {
    let mut reasons = BTreeMap::new();
    for group in table::groups() {
        if let Verdict::Deny { rule, reason } = group.policy.judge(&group.call(&group.lines[0])) {
            reasons.entry(rule).or_insert_with(|| format!("{rule}: {}\n  {reason}\n", group.lines[0]));
        }
    }
    let manual = include_str!("../../../../docs/permissions.md");
    assert_eq!(reasons.keys().find(|rule| !manual.contains(&format!("`{rule}`"))), None, "missing from the manual");
    insta::assert_snapshot!(reasons.into_values().collect::<String>());
}

#[test]
fn a_reason_is_short_and_holds_nothing_that_a_terminal_obeys() {
    let Verdict::Deny { reason, .. } = judge_line(&format!("cat '\u{1b}[2J{}'/$X/.env", "é".repeat(5000))) else {
        panic!("reading .env is denied");
    };
    assert!(reason.chars().count() < 400 && !reason.contains(char::is_control), "{reason}");
}
