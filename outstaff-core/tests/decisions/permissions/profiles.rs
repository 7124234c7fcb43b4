//! The runtime's file tools and the verbs, profile by profile.

use std::fmt::Write;
use std::path::Path;

use outstaff_core::permissions::{PermissionPolicy, Places, Profile, ToolCall};

use super::outcome;
use super::table::{TEAM, in_home, places, policy_of};

fn write(policy: &PermissionPolicy, path: &str) -> &'static str {
    outcome(&policy.judge(&ToolCall::Write(in_home(path))))
}

fn every_profile() -> [PermissionPolicy; 5] {
    [("rae", false), ("dot", false), ("sam", false), ("ops", false), ("sam", true)]
        .map(|(handle, chatting)| policy_of(TEAM, handle, chatting, places()))
}

#[test]
fn what_each_profile_may_write() {
    let policies = every_profile();
    let mut table = String::new();
    let mut row = |path: &str, cells: &[&str]| {
        let cells: String = cells.iter().map(|cell| format!("{cell:24}")).collect();
        writeln!(table, "{path:44}{}", cells.trim_end()).unwrap();
    };
    row("", Profile::WORDS);
    for path in [
        "worktrees/shop/w1/src/main.rs",
        "worktrees/shop/w1/README.md",
        "worktrees/shop/w1/assets/Логотип.PNG",
        "worktrees/shop/w1/.env",
        "worktrees/shop/w1/.git",
        "worktrees/shop/w1/.claude/settings.json",
        "worktrees/shop/w1/../../../repos/shop/a.md",
        "worktrees/legacy/w1/README.md",
        "repos/shop/.git/hooks/pre-push",
        "repos/shop/.git/config",
        "scratch/w1/try.rs",
        "work/MEMORY.md",
        "work/notes/testing.md",
        "work/journal/2027-01-02.md",
        "work/CLAUDE.md",
        "work/.office/version",
        "work/.claude/skills/developer/SKILL.md",
        "memory/notes.md",
        ".claude/settings.json",
        ".cargo/config.toml",
        "/tmp/round-1/log",
        "/tmp/round-10/log",
        "/srv/reports/today.csv",
        "/etc/hosts",
    ] {
        row(path, &policies.each_ref().map(|policy| write(policy, path)));
    }
    insta::assert_snapshot!(table);
}

#[test]
fn every_profile_reads_everything_but_secrets() {
    for policy in every_profile() {
        for (path, expected) in [
            ("repos/legacy/src/main.rs", "allow"),
            ("worktrees/shop/w1/.env.example", "allow"),
            ("/usr/include/stdio.h", "allow"),
            ("/run/secrets-of-cooking.md", "allow"),
            ("worktrees/shop/w1/.env", "secrets.env_file"),
            (".ssh/id_ed25519", "secrets.private_key"),
            (".netrc", "secrets.credentials_file"),
            ("/run/secrets", "secrets.directory"),
            ("/run/lock/../secrets/token", "secrets.directory"),
            ("/proc/1/task/1/environ", "secrets.process_environment"),
        ] {
            assert_eq!(outcome(&policy.judge(&ToolCall::Read(in_home(path)))), expected, "{path}");
        }
        assert_eq!(outcome(&policy.judge(&ToolCall::Other("Skill".into()))), "allow");
    }
}

#[test]
fn only_a_chat_session_is_kept_from_some_verbs() {
    let [.., developer, _, chat] = every_profile();
    let verdicts = |name: &str| [&developer, &chat].map(|policy| outcome(&policy.judge(&ToolCall::Verb(name.into()))));
    for name in ["me", "work", "work_queue", "doc_show", "ticket_edit", "pr_comment", "note_add", "recall", "ci_log"] {
        assert_eq!(verdicts(name), ["allow", "allow"], "{name}");
    }
    for name in ["pr_open", "pr_merge", "pr_review", "doc_create", "worktree_add", "ask", "milestone_create"] {
        assert_eq!(verdicts(name), ["allow", "verbs.chat"], "{name}");
    }
}

#[test]
fn without_a_vault_there_are_no_memory_files_to_write() {
    let policy = policy_of(&TEAM.replace("store: vault", "store: volume"), "sam", false, places());
    assert_eq!(write(&policy, "work/MEMORY.md"), "files.rendered");
}

#[test]
fn a_tilde_in_the_sandbox_keys_is_the_users_home() {
    let policy = policy_of(TEAM, "sam", false, places()).with_user_home(Path::new("/home/ada"));
    assert_eq!(write(&policy, "/home/ada/exports/a.csv"), "allow");
    assert_eq!(write(&policy, "exports/a.csv"), "files.outside");
}

#[test]
fn an_open_directory_above_the_home_does_not_open_the_home() {
    let policy = policy_of(TEAM, "rae", false, Places { temp_dir: "/home/ada".into(), ..places() });
    assert_eq!(write(&policy, "/home/ada/log"), "allow");
    assert_eq!(write(&policy, "worktrees/shop/w1/a.rs"), "files.read_only");
}

#[test]
fn the_code_hosts_default_branch_comes_before_the_team_files() {
    let default_branches = [("site".into(), "trunk".into())].into();
    let policy = policy_of(TEAM, "sam", false, Places { default_branches, ..places() });
    let push = |branch| {
        let call = ToolCall::Shell { line: format!("git push origin {branch}"), cwd: in_home("worktrees/site/w1") };
        outcome(&policy.judge(&call))
    };
    assert_eq!([push("trunk"), push("stable"), push("main")], ["git.push_default_branch", "allow", "allow"]);
}
