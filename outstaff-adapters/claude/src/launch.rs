//! The CLI's arguments, settings and variables.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use outstaff_driver::{Door, write_for_round};
use outstaff_ports::{Launch, PortError, PortResult, SessionSpec, exempt_loopback_from_proxies};
use serde_json::{Value, json};

use crate::API;

const ARGS: &[&str] = &[
    "--print",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    // Should our hook leave a call undecided, this mode refuses all but reading.
    "--permission-mode=dontAsk",
    "--setting-sources=project",
    "--strict-mcp-config",
    // Not `Agent`: a subagent is not told who it is, or whose words to distrust.
    "--tools=Bash,Read,Edit,Write,Glob,Grep,Skill",
];

const SWITCHES: &[(&str, &str)] = &[
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // A background task that ends would start a turn that nobody asked for.
    ("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    // About 20 seconds' worth. A longer outage fails the run, and the office tries the item again later.
    ("CLAUDE_CODE_MAX_RETRIES", "5"),
    ("CLAUDE_CODE_NO_MODEL_FALLBACK", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    // Every tool is in every request, in a form that gateways know.
    ("ENABLE_TOOL_SEARCH", "false"),
];

/// How to start the CLI for a round. Writes a file to the round's temporary directory.
pub(crate) fn prepare(cli: &Path, spec: &SessionSpec, door: &Door) -> PortResult<Launch> {
    let mut args: Vec<OsString> = ARGS.iter().map(OsString::from).collect();
    args.push(option("model", spec.model.as_str()));
    args.push(option("settings", settings(&spec.work_dir).to_string()));
    args.extend([&spec.item_dir].into_iter().chain(&spec.other_dirs).map(|dir| option("add-dir", dir)));
    if let Some(session) = &spec.resume {
        // Each round's stand-in looks like another sign-in.
        args.extend([option("resume", session.as_str()), "--allow-account-switch".into()]);
    }
    Ok(Launch {
        program: cli.into(),
        args,
        cwd: spec.work_dir.clone(),
        env: variables(spec, door)?,
        merge_output: false,
    })
}

/// The skills rendered for the agent. Without this list the CLI would add its own and those of the repositories.
pub(crate) fn skills(work_dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(work_dir.join(crate::LAYOUT.skills)).into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
}

/// With `=`, so that no value is taken for an option.
fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([format!("--{name}=").as_ref(), value.as_ref()])
}

fn settings(work_dir: &Path) -> Value {
    json!({
        // Both run commands that our hook never sees.
        "disableAllHooks": true,
        "disableSkillShellExecution": true,
        // How to commit and open a pull request is for the prompt and the repository to say.
        "includeGitInstructions": false,
        "attribution": { "commit": "", "pr": "" },
        "claudeMdExcludes": foreign_instructions(work_dir),
    })
}

/// Patterns for the instruction files in the directories above. An agent's home is usually inside a person's, and
/// what they tell their own assistant is not meant for it. A vault's `CLAUDE.md` only repeats the system prompt.
fn foreign_instructions(work_dir: &Path) -> Vec<String> {
    let work_dir = work_dir.canonicalize().unwrap_or_else(|_| work_dir.into());
    let pattern = |dir: &Path, files: &str| {
        let literal = dir.to_string_lossy().replace(|c| r#"\*[]{}()!+@|^$""#.contains(c), "?");
        format!("{}/{files}", literal.trim_end_matches('/'))
    };
    let above = work_dir.ancestors().skip(1).flat_map(|dir| ["*.md", ".claude/**"].map(|files| pattern(dir, files)));
    let is_vault = work_dir.join(outstaff_core::vault::OFFICE).is_dir();
    above.chain(is_vault.then(|| pattern(&work_dir, "CLAUDE.md"))).collect()
}

/// The CLI and the round's commands get different values for the variables that steer Claude Code and Anthropic's
/// libraries. The commands get the round's own, so a project's tests neither spend through our proxy nor steer the CLI.
fn variables(spec: &SessionSpec, door: &Door) -> PortResult<BTreeMap<OsString, OsString>> {
    let steers =
        |name: &OsString| ["ANTHROPIC_", "CLAUDE"].iter().any(|start| name.to_string_lossy().starts_with(start));
    let (for_commands, mut env): (BTreeMap<_, _>, _) = spec.env.clone().into_iter().partition(|(name, _)| steers(name));
    let stand_in = door.credential_kind().variable;

    let mut preamble = format!("unset {stand_in} {}\n", API.address_variable);
    for (name, value) in for_commands {
        let assignment = format!("{}={}", name.display(), value.display());
        preamble.extend(shlex::try_quote(&assignment).map(|quoted| format!("export {quoted}\n")));
    }
    let preamble_file = spec.temp_dir.join("claude-shell.sh");
    write_for_round(&preamble_file, &preamble)
        .map_err(|error| PortError::unavailable(format_args!("write {}", preamble_file.display()), error))?;

    env.extend(SWITCHES.iter().map(|(name, value)| (name.into(), value.into())));
    if let Some(home) = spec.env.get(OsStr::new("HOME")) {
        // Otherwise it keeps one of its files in the home itself, which is not writable.
        env.insert("CLAUDE_CONFIG_DIR".into(), Path::new(home).join(".claude").into());
    }
    env.insert("CLAUDE_CODE_TMPDIR".into(), spec.temp_dir.clone().into());
    env.insert("CLAUDE_ENV_FILE".into(), preamble_file.into());
    env.insert(API.address_variable.into(), door.url().into());
    env.insert(stand_in.into(), door.stand_in().into());
    env.entry("TMPDIR".into()).or_insert_with(|| spec.temp_dir.clone().into());
    exempt_loopback_from_proxies(&mut env);
    Ok(env)
}
