//! Setting OpenCode up so that it does nothing without asking.

use std::fs;
use std::path::{Path, PathBuf};

use outstaff_core::round::Env;
use outstaff_driver::{Cli, Door};
use outstaff_mcp::SERVER;
use outstaff_ports::{Launch, PortError, PortResult, ProcessGroup, SessionSpec, random_token};
use serde_json::{Value, json};

pub(crate) const CLI: Cli = Cli { title: "OpenCode", program: "opencode", package: "opencode-ai", tested: [1, 19, 5] };

/// Where it keeps its data, in the agent's home.
pub(crate) const SHELVES: &str = ".local/share/opencode/weeks";

const PROVIDER: &str = "outstaff";

const MOST_OUTPUT_TOKENS: u64 = 32_000;

/// Longer than any call of our tools may take.
const TOOL_TIMEOUT_MILLIS: u64 = 2 * 60 * 60 * 1000;

/// Each is a variable that starts with `OPENCODE_`.
const SWITCHES: &[&str] = &[
    // Each of these could bring settings that ask less, or instructions that are not the agent's.
    "DISABLE_PROJECT_CONFIG",
    "DISABLE_CLAUDE_CODE",
    "DISABLE_EXTERNAL_SKILLS",
    "DISABLE_DEFAULT_PLUGINS",
    "PURE",
    "DISABLE_AUTOUPDATE",
    "DISABLE_MODELS_FETCH",
    "DISABLE_LSP_DOWNLOAD",
    "DISABLE_EMBEDDED_WEB_UI",
    "DISABLE_FFF",
    "EXPERIMENTAL_DISABLE_FILEWATCHER",
];

/// What OpenCode needs to know of the model.
#[derive(Clone, Copy)]
pub(crate) struct Model {
    pub(crate) api: Api,
    pub(crate) context_tokens: u64,
}

/// The form of the model calls.
#[derive(Clone, Copy)]
pub(crate) enum Api {
    Messages,
    ChatCompletions,
    Responses,
}

/// OpenCode's name for the round's model.
pub(crate) fn model_name(spec: &SessionSpec) -> String {
    format!("{PROVIDER}/{}", spec.model)
}

/// It runs none of the round's commands, so a project's variables for it or for its engine are left out.
pub(crate) fn variables(model: Model, spec: &SessionSpec, door: &Door) -> PortResult<Env> {
    let mut env = spec.env.clone();
    env.retain(|name, _| !["OPENCODE", "BUN_", "XDG_"].iter().any(|start| name.to_string_lossy().starts_with(start)));
    env.extend(SWITCHES.iter().map(|name| (format!("OPENCODE_{name}").into(), "1".into())));
    // It would put a file's or a variable's content in the place of these.
    let settings = settings(model, spec, door, &write_identity(spec)?).to_string();
    let settings = settings.replace("{file:", r"\u007bfile:").replace("{env:", r"\u007benv:");
    let own = [
        ("OPENCODE_CONFIG_CONTENT", settings.into()),
        ("OPENCODE_AUTH_CONTENT", "{}".into()),
        // It serves an API of its own on loopback, by default to anyone.
        ("OPENCODE_SERVER_PASSWORD", random_token().expose().into()),
        ("XDG_CONFIG_HOME", config_home(spec).into_os_string()),
        // Whatever package it may want, a round does not download it.
        ("npm_config_offline", "true".into()),
    ];
    env.extend(own.map(|(name, value)| (name.into(), value)));
    Ok(env)
}

/// An earlier round could have left settings and tools in the usual place.
fn config_home(spec: &SessionSpec) -> PathBuf {
    spec.temp_dir.join("opencode")
}

/// Has it believe that its kit for plug-ins is installed. Otherwise it loads npm at every start, to get a package that
/// nothing uses. This runs inside the sandbox, since a repository's set-up may have left links there.
pub(crate) async fn spare_the_install(spec: &SessionSpec, group: &dyn ProcessGroup) -> PortResult<()> {
    let lock = json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } }).to_string();
    let line = r#"mkdir -p -- "$0/node_modules" && echo "$1" > "$0/package-lock.json""#;
    let args = vec!["-c".into(), line.into(), config_home(spec).join("opencode").into(), lock.into()];
    let (cwd, env) = (spec.work_dir.clone(), spec.env.clone());
    group.launch(Launch { program: "sh".into(), args, cwd, env, merge_output: false }).await?.exit.await.map(drop)
}

fn settings(Model { api, context_tokens }: Model, spec: &SessionSpec, door: &Door, identity: &Path) -> Value {
    let (package, path) = match api {
        Api::Messages => ("@ai-sdk/anthropic", "/v1"),
        Api::ChatCompletions => ("@ai-sdk/openai-compatible", ""),
        Api::Responses => ("@ai-sdk/openai", ""),
    };
    let limit = json!({ "context": context_tokens, "output": MOST_OUTPUT_TOKENS.min(context_tokens / 4) });
    json!({
        "model": model_name(spec),
        "enabled_providers": [PROVIDER],
        "provider": { PROVIDER: {
            "npm": package,
            "options": { "baseURL": format!("{}{path}", door.url()), "apiKey": door.stand_in() },
            "models": { spec.model.as_str(): { "limit": limit } },
        } },
        "instructions": [identity.to_string_lossy()],
        // What is denied is not offered. Its shell does not ask about a bare redirection, so it gets ours, and its
        // subagents do not ask at all. The last match counts, and `*` sorts first.
        "permission": {
            "*": "deny", "read": "ask", "edit": "ask", "external_directory": "allow", "todowrite": "allow",
            format!("{SERVER}_*"): "allow",
        },
        "experimental": { "continue_loop_on_deny": true, "mcp_timeout": TOOL_TIMEOUT_MILLIS },
        // Each of these runs programs of its own accord.
        "formatter": false,
        "lsp": false,
        "snapshot": false,
        "agent": { "title": { "disable": true } },
        "autoupdate": false,
        "share": "disabled",
    })
}

/// Beside the skills, where no round can write. Its path is in the system prompt, so it must not change.
fn write_identity(spec: &SessionSpec) -> PortResult<PathBuf> {
    let (folder, file) = (spec.work_dir.join(".agents"), spec.work_dir.join(".agents/identity.md"));
    if !fs::read(&file).is_ok_and(|found| found == spec.identity.as_bytes()) {
        // A chat session may be starting at the same moment.
        let draft = folder.join(random_token().expose());
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&draft, &spec.identity));
        let written = written.and_then(|()| fs::rename(&draft, &file));
        written.map_err(|error| PortError::unavailable(format_args!("write {}", file.display()), error))?;
    }
    Ok(file)
}
