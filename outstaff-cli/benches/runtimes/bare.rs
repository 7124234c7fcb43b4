//! Each CLI from its own command line, with what slows it down switched off, as in a round.

use std::process::Command;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use outstaff_adapters::mcp;
use outstaff_core::verbs;
use outstaff_fixtures::model::ScriptedModel;
use outstaff_fixtures::network::{claude_cli, codex_cli, opencode_cli};
use outstaff_fixtures::site::Site;
use outstaff_ports::Tool;
use serde_json::{Value, json};

use crate::{KEY, MODEL, TITLE};

/// What a round tells the model, for a CLI to tell it the same.
pub(crate) struct Briefing {
    identity: String,
    prompt: String,
    /// An MCP server that lists the round's tools.
    tools: String,
    _serving: tokio::sync::oneshot::Sender<()>,
}

impl Briefing {
    pub(crate) fn of_the_first_round(site: &Site) -> Self {
        let (rendered, text) = (site.ost(&["render", "sam"]), |value: &Value| value.as_str().unwrap().to_owned());
        let mut files = rendered["files"].as_object().unwrap().iter();
        let skill = text(files.find(|(path, _)| path.ends_with("developer/SKILL.md")).unwrap().1);
        [".claude", ".agents"]
            .iter()
            .for_each(|it| site.write(&format!("briefed/{it}/skills/developer/SKILL.md"), &skill));
        site.write("identity.md", text(&rendered["identity"]));
        site.git(&["init", "--quiet", "../briefed"]);

        let tool = |listed: &Value| Tool::from(verbs::find(listed["name"].as_str().unwrap()).unwrap());
        let tools = Vec::from_iter(rendered["tools"].as_array().unwrap().iter().map(tool));
        let answer = async move |Json(message)| {
            let answer = mcp::answer(message, &tools, |_, _| async { Ok(String::new()) }).await;
            answer.map_or(StatusCode::ACCEPTED.into_response(), |answer| Json(answer).into_response())
        };
        let (address, _serving) = outstaff_fixtures::loopback::serve(Router::new().route("/mcp", post(answer)));
        let prompt = text(&site.ost(&["transcript", "w1"])["steps"][0]["text"]);
        Self { identity: text(&rendered["identity"]), prompt, tools: format!("http://{address}/mcp"), _serving }
    }
}

pub(crate) fn command(adapter: &str, site: &Site, model: &ScriptedModel, briefing: Option<&Briefing>) -> Command {
    let mut command = match adapter {
        "claude" => claude(site, model, briefing),
        "codex" => codex(site, model, briefing),
        _ => opencode(site, model, briefing),
    };
    command.args(["--", briefing.map_or(TITLE, |it| &it.prompt)]);
    command.current_dir(site.path(if briefing.is_some() { "briefed" } else { "shop" }));
    command
}

fn claude(site: &Site, model: &ScriptedModel, briefing: Option<&Briefing>) -> Command {
    let mut command = site.command(claude_cli());
    command.args(["--print", "--model", MODEL, "--permission-mode=dontAsk", "--allowedTools=Bash"]);
    command.args(["--tools=Bash,Read,Edit,Write,Glob,Grep,Skill", "--strict-mcp-config", "--setting-sources=project"]);
    command.args(["--settings", r#"{"includeGitInstructions":false}"#]);
    command.envs([("ANTHROPIC_BASE_URL", model.url()), ("ENABLE_TOOL_SEARCH", "false")]);
    let off = ["AUTO_MEMORY", "BACKGROUND_TASKS", "NONESSENTIAL_TRAFFIC"];
    command.envs(off.map(|name| (format!("CLAUDE_CODE_DISABLE_{name}"), "1")));
    if let Some(Briefing { identity, tools, .. }) = briefing {
        let servers = json!({ "mcpServers": { "ost": { "type": "http", "url": tools } } });
        command.args([format!("--append-system-prompt={identity}"), format!("--mcp-config={servers}")]);
    }
    command
}

fn codex(site: &Site, model: &ScriptedModel, briefing: Option<&Briefing>) -> Command {
    let mut command = site.command(codex_cli());
    command.args(["exec", "--model", MODEL, "--sandbox", "danger-full-access"]);
    let provider = format!(r#"model_providers.own={{name="own",base_url="{}",wire_api="responses"}}"#, model.url());
    let settings = [&provider, "model_provider=own", "allow_login_shell=false", "analytics.enabled=false"];
    let lean = "skills.bundled.enabled=false agents.enabled=false project_doc_max_bytes=0 web_search=disabled \
                history.persistence=none feedback.enabled=false check_for_update_on_startup=false";
    command.args(settings.into_iter().chain(lean.split(' ')).flat_map(|setting| ["-c", setting]));
    let off = "plugins apps hooks shell_snapshot unified_exec_tty daemon_auto_start view_image browser_use computer_use \
               image_generation skill_mcp_dependency_install multi_agent goals sleep_tool tool_suggest \
               api_key_model_discovery";
    command.args(off.split(' ').flat_map(|feature| ["--disable", feature]));
    if let Some(Briefing { identity, tools, .. }) = briefing {
        command.args(["-c", &format!("developer_instructions={}", json!(identity))]);
        command.args(["-c", &format!(r#"mcp_servers.ost={{url="{tools}",required=true}}"#)]);
    }
    command
}

fn opencode(site: &Site, model: &ScriptedModel, briefing: Option<&Briefing>) -> Command {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": model.url(), "apiKey": KEY }, "models": { MODEL: {} },
    });
    let mut settings = json!({
        "model": format!("own/{MODEL}"), "provider": { "own": provider }, "enabled_providers": ["own"],
        "snapshot": false, "formatter": false, "lsp": false, "agent": { "title": { "disable": true } },
    });
    if let Some(Briefing { tools, .. }) = briefing {
        settings["instructions"] = json!([site.path("identity.md")]);
        settings["mcp"] = json!({ "ost": { "type": "remote", "url": tools, "oauth": false } });
    }
    // As after its first start with a network. Without these it tries to install a package each time.
    let lock = json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } });
    site.write("home/.config/opencode/package-lock.json", lock.to_string());
    site.write("home/.config/opencode/node_modules/.keep", "");
    let mut command = site.command(opencode_cli());
    command.arg("run").env("OPENCODE_CONFIG_CONTENT", settings.to_string()).env("npm_config_offline", "true");
    let off =
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "FFF"];
    command.envs(off.map(|name| (format!("OPENCODE_DISABLE_{name}"), "1")));
    command.envs([("OPENCODE_PURE", "1"), ("OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER", "1")]);
    command
}
