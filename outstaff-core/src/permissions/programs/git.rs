//! git: where it pushes, which of its settings change, and which checkout it changes.

use super::options::Arguments;
use super::{file_tools, wrappers};
use crate::permissions::files::{Area, Change};
use crate::permissions::rules::{self, Judged};
use crate::permissions::shell::Shell;
use crate::permissions::{PermissionPolicy, Profile};

pub(super) fn judge(shell: &mut Shell, args: &[&str]) -> Judged {
    let global = Arguments::leading(args, "-C -c --config-env --git-dir --work-tree --namespace");
    shell.child(|shell| {
        global
            .values("-C")
            .chain(global.value("--git-dir"))
            .chain(global.value("--work-tree"))
            .try_for_each(|dir| shell.enter(dir))?;
        global.values("-c --config-env").try_for_each(|setting| judge_setting(shell, setting))?;
        match global.operands.split_first() {
            Some((command, args)) if !matches!(args, ["--help" | "-h"]) => subcommand(shell, command, args),
            _ => Ok(()),
        }
    })
}

/// Judges `NAME=value`, since git also takes settings from its environment.
pub(in crate::permissions) fn judge_assignment(assignment: &str) -> Judged {
    match assignment.split_once('=') {
        Some((name, key)) if name.starts_with("GIT_CONFIG_KEY_") => judge_key(key),
        Some(("GIT_CONFIG_PARAMETERS", settings)) => settings.split(['\'', '=', ' ']).try_for_each(judge_key),
        _ => Ok(()),
    }
}

fn subcommand(shell: &mut Shell, command: &str, args: &[&str]) -> Judged {
    let mixed = |valued| Arguments::mixed(args, valued);
    match command {
        _ if replaces_files(command, args) && is_vault(shell.policy, &shell.cwd) => {
            rules::VAULT_CHECKOUT.deny(&format!("git {command}"))
        }
        "push" => push(shell.policy, &shell.cwd, &mixed("-o --push-option --repo --receive-pack --exec")),
        "config" => config(shell, &mixed("-f --file --blob --type --default --comment --value")),
        "clone" => {
            let args =
                mixed("-c -b -o -j -u --config --branch --origin --jobs --depth --filter --reference --template");
            args.values("-c --config").try_for_each(|setting| judge_setting(shell, setting))?;
            file_tools::change(shell, args.operands.get(1).copied(), Change::Fill)
        }
        "show" | "diff" | "log" | "blame" | "cat-file" => {
            let args = mixed("-S -G -L -n --grep --author --format");
            let shows_content = match command {
                "log" => args.has("-p -u --patch"),
                _ => !args.has("--stat --name-only --name-status --quiet"),
            };
            // `HEAD:path` names a file; `:!path` leaves one out.
            let files = args.operands.iter().filter(|arg| {
                shows_content && !arg.starts_with(":!") && !arg.starts_with(":(") && !arg.starts_with(":^")
            });
            files.map(|arg| arg.split_once(':').map_or(*arg, |(_, file)| file)).try_for_each(|file| shell.read(file))
        }
        "rm" | "mv" => {
            change_checkout(shell, command)?;
            if command == "mv" {
                file_tools::move_files(shell, args)
            } else {
                file_tools::change(shell, mixed("").operands, Change::Remove)
            }
        }
        "rebase" => {
            change_checkout(shell, command)?;
            mixed("-x --exec").values("-x --exec").try_for_each(|code| wrappers::run_code(shell, Some(code)))
        }
        "bisect" if let ["run", command @ ..] = args => wrappers::run(shell, command).map(drop),
        "submodule" if let ["foreach", rest @ ..] = args => {
            wrappers::run_code(shell, Some(&Arguments::leading(rest, "").operands.join(" ")))
        }
        "stash" if matches!(args.first(), Some(&("list" | "show"))) => Ok(()),
        "apply" if mixed("").has("--check --stat --numstat --summary") => Ok(()),
        "clean" if mixed("-e").has("-n --dry-run") => Ok(()),
        "add" | "am" | "apply" | "checkout" | "cherry-pick" | "clean" | "commit" | "merge" | "pull" | "reset"
        | "restore" | "revert" | "stash" | "switch" => change_checkout(shell, command),
        _ => Ok(()),
    }
}

/// In a vault such a command fails halfway, since the sandbox does not let it replace `MEMORY.md`.
fn replaces_files(command: &str, args: &[&str]) -> bool {
    let has = |options| Arguments::mixed(args, "-e -s --source").has(options);
    match command {
        "stash" => !matches!(args.first(), Some(&("list" | "show"))),
        "clean" => !has("-n --dry-run"),
        "restore" => !has("-S --staged") || has("-W --worktree"),
        "am" | "bisect" | "checkout" | "checkout-index" | "cherry-pick" | "merge" | "pull" | "read-tree" | "rebase"
        | "reset" | "revert" | "sparse-checkout" | "switch" => true,
        _ => false,
    }
}

fn is_vault(policy: &PermissionPolicy, dir: &str) -> bool {
    policy.has_vault && matches!(policy.area(dir), Area::Work { .. })
}

fn change_checkout(shell: &Shell, command: &str) -> Judged {
    let subject = format!("git {command}");
    match shell.policy.area(&shell.cwd) {
        Area::Worktree { repo, .. } => shell.policy.judge_grant(repo, &subject),
        Area::Clone { .. } => rules::BASE_CLONE.deny(&subject),
        _ => Ok(()),
    }
}

fn config(shell: &mut Shell, args: &Arguments) -> Judged {
    let renames = args.has("--unset --unset-all --remove-section --rename-section");
    match args.operands.as_slice() {
        _ if args.has("--get --get-all --get-regexp --get-urlmatch -l --list") => Ok(()),
        ["get" | "list", ..] => Ok(()),
        operands if operands == ["edit"] || args.has("-e --edit") => rules::GIT_REDIRECT.deny("git config --edit"),
        ["unset" | "remove-section" | "rename-section", keys @ ..] => keys.iter().copied().try_for_each(judge_key),
        keys if renames => keys.iter().copied().try_for_each(judge_key),
        ["set", key, value, ..] | [key, value, ..] => judge_setting(shell, &format!("{key}={value}")),
        _ => Ok(()),
    }
}

/// Judges `key=value`. An alias is judged as the command that it stands for.
fn judge_setting(shell: &mut Shell, setting: &str) -> Judged {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    judge_key(key)?;
    if !key.to_ascii_lowercase().starts_with("alias.") {
        return Ok(());
    }
    match value.strip_prefix('!') {
        Some(code) => wrappers::run_code(shell, Some(code)),
        None => {
            let command: Vec<_> = ["git"].into_iter().chain(value.split_whitespace()).collect();
            wrappers::run(shell, &command).map(drop)
        }
    }
}

fn judge_key(key: &str) -> Judged {
    let folded = key.to_ascii_lowercase();
    let section = folded.split('.').next().unwrap_or_default();
    let name = folded.rsplit('.').next().unwrap_or_default();
    let redirects = match section {
        "url" | "credential" | "include" | "includeif" => true,
        "remote" => !matches!(name, "fetch" | "prune" | "prunetags" | "tagopt"),
        "branch" => name == "pushremote",
        "core" => matches!(name, "core" | "hookspath" | "askpass"),
        _ => false,
    };
    if redirects { rules::GIT_REDIRECT.deny(key) } else { Ok(()) }
}

fn push(policy: &PermissionPolicy, cwd: &str, args: &Arguments) -> Judged {
    let repo = match policy.area(cwd) {
        Area::Worktree { repo, .. } | Area::Clone { repo, .. } => Some(repo),
        _ => None,
    };
    let (remote, refspecs) = args
        .operands
        .split_first()
        .map_or((args.value("--repo"), &[][..]), |(remote, refspecs)| (Some(*remote), refspecs));
    for refspec in refspecs {
        let target = refspec.rsplit(':').next().unwrap_or_default().trim_start_matches('+');
        let branch = target.trim_start_matches("refs/").trim_start_matches("heads/");
        if *refspec == ":" || branch == "*" {
            return rules::PUSH_ALL.deny(refspec);
        } else if is_default_branch(policy, repo, branch) {
            return rules::PUSH_DEFAULT_BRANCH.deny(branch);
        } else if refspec.starts_with('+') {
            return rules::PUSH_FORCE.deny(refspec);
        }
    }
    let is_url = |remote: &&str| remote.contains([':', '/']) || remote.starts_with('.') || remote.ends_with(".git");
    if let Some(url) = remote.filter(is_url) {
        return rules::PUSH_URL.deny(url);
    }
    for (option, shortest, rule) in [
        ("mirror", "m", rules::PUSH_ALL),
        ("all", "al", rules::PUSH_ALL),
        ("branches", "b", rules::PUSH_ALL),
        ("no-verify", "no-veri", rules::PUSH_NO_VERIFY),
    ] {
        if args.has_abbreviated(option, shortest) {
            return rule.deny(&format!("git push --{option}"));
        }
    }
    // `--force` overrides a lease that is given with it.
    if args.has("-f --force") {
        return rules::PUSH_FORCE.deny("git push --force");
    }
    if policy.profile == Profile::Chat || !(policy.profile.honours_write_grants() || is_vault(policy, cwd)) {
        return rules::PUSH_READ_ONLY.deny("git push");
    }
    repo.map_or(Ok(()), |repo| policy.judge_grant(repo, "git push"))
}

/// Outside the checkouts of the team's repositories, any of their default branches counts.
fn is_default_branch(policy: &PermissionPolicy, repo: Option<&str>, branch: &str) -> bool {
    let mut repos = match repo.and_then(|repo| policy.repos.get(repo)) {
        Some(repo) => vec![repo],
        None => policy.repos.values().collect(),
    }
    .into_iter();
    repos.any(|repo| {
        repo.default_branch.as_ref().map_or(matches!(branch, "main" | "master"), |known| known.as_str() == branch)
    })
}
