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
fn a_servers_tool_needs_a_grant_the_teams_consent_and_in_chat_to_change_nothing() {
    let team = table::TEAM.replacen("handle: sam,", "handle: sam, mcp_servers: designs,", 1)
        + "\nmcp_servers: { designs: { command: x, allow: ['*_design'], deny: delete_* }, other: { command: x } }\n";
    let judge = |in_chat, server: &str, tool: &str, only_reads| {
        let call = ToolCall::Served { server: server.into(), tool: tool.into(), only_reads };
        outcome(&table::policy_of(&team, "sam", in_chat, table::places()).judge(&call))
    };
    assert_eq!(judge(false, "designs", "edit_design", false), "allow");
    assert_eq!(judge(false, "other", "edit_design", false), "mcp.not_granted");
    assert_eq!(judge(false, "designs", "delete_design", true), "mcp.denied");
    assert_eq!(judge(false, "designs", "get_user", true), "mcp.denied");
    assert_eq!(judge(true, "designs", "edit_design", false), "mcp.chat");
    assert_eq!(judge(true, "designs", "get_design", true), "allow");
}

#[test]
fn a_reason_is_short_and_holds_nothing_that_a_terminal_obeys() {
    let Verdict::Deny { reason, .. } = judge_line(&format!("cat '\u{1b}[2J{}'/$X/.env", "é".repeat(5000))) else {
        panic!("reading .env is denied");
    };
    assert!(reason.chars().count() < 400 && !reason.contains(char::is_control), "{reason}");
}
