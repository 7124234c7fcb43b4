//! What Outstaff adds to a round, over each real CLI doing the same by itself, against a scripted model.
//!
//! `bash .ci/run bench runtimes` installs the CLIs and prints the figures; `--quick` after that takes small samples.
//! It needs Linux. `docs/runtimes.md` has the method.

use std::process::Command;
use std::time::Instant;

use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_fixtures::network::{claude_cli, codex_cli, isolated_program, opencode_cli};
use outstaff_fixtures::site::{Ran, Site, person};
use outstaff_fixtures::timing::millis;
use serde_json::json;

const KEY: &str = "made-up-key";
const MODEL: &str = "scripted";
const PROMPT: &str = "Look around.";

fn main() {
    if !isolated_program() {
        return;
    }
    let is_quick = std::env::args().any(|argument| argument == "--quick");
    println!("{:8}{:>8}{:>12}{:>12}{:>22}", "runtime", "rounds", "bare CLI", "Outstaff", "added");
    for (adapter, rounds) in [("claude", 15), ("codex", 15), ("acp", 7)] {
        let rounds = if is_quick { 3 } else { rounds };
        let (bare, ours) = compare(adapter, rounds);
        let added = format!("{:+.0} ms, {:+.1}%", ours - bare, (ours / bare - 1.0) * 100.0);
        println!("{adapter:8}{rounds:>8}{bare:>9.0} ms{ours:>9.0} ms{added:>22}");
    }
}

/// Five commands and a last word. A round's fifth command hands it back, and that counts against us.
fn steps(last: &str) -> impl Iterator<Item = Step> {
    ["ls", "git --version", "echo one", "echo two", last].map(Step::bash).into_iter().chain([Step::say("Done.")])
}

/// The median times in milliseconds of the bare CLI and of a round, taken in turns after one of each to warm up.
fn compare(adapter: &str, rounds: usize) -> (f64, f64) {
    let (mut site, model) = (Site::new(env!("CARGO_BIN_EXE_ost")), ScriptedModel::start([]));
    site.env.extend([("ANTHROPIC_API_KEY", KEY.into()), ("OPENAI_API_KEY", KEY.into())]);
    let mut bare = match adapter {
        "claude" => bare_claude(&site, &model),
        "codex" => bare_codex(&site, &model),
        _ => bare_opencode(&site, &model),
    };
    let mut sam = person("sam", "developer");
    sam["model"] = MODEL.into();
    sam["runtime"] = json!({ "adapter": adapter, "command": bare.get_program().to_str(), "base_url": model.url() });
    site.team(json!({ "people": [sam] }), json!([]));
    let _up = site.up();

    let (mut alone, mut ours) = (Vec::new(), Vec::new());
    for round in 0..=rounds {
        model.instead(steps("true"));
        let began = Instant::now();
        Ran::of(&mut bare).succeeded();
        alone.push(millis(began.elapsed()));
        assert!(model.last_request().mentions("git version"), "the bare CLI ran its commands");

        model.instead(steps("ost handback blocked --done Looked."));
        let key = site.file(PROMPT, "sam");
        let at = |event: &str| site.happenings().iter().filter(|it| it["event"] == event).nth(round)?["at"].as_f64();
        ours.push(site.until("the round is handed back", || at("handed_back")) - at("queued").unwrap());
        site.until_ticket(&key, "blocked", "ada");
        assert_eq!(model.requests().len(), (round + 1) * 12, "each made six model calls");
    }
    (median(alone), median(ours))
}

fn median(mut times: Vec<f64>) -> f64 {
    times[1..].sort_by(f64::total_cmp);
    times[times.len() / 2]
}

// Each has what slows it down switched off, as in a round.

fn bare_claude(site: &Site, model: &ScriptedModel) -> Command {
    let mut command = site.command(claude_cli());
    command.args(["--print", PROMPT, "--model", MODEL, "--permission-mode=dontAsk", "--allowedTools=Bash"]);
    command.args(["--tools=Bash,Read,Edit,Write,Glob,Grep,Skill", "--strict-mcp-config"]);
    command.args(["--settings", r#"{"includeGitInstructions":false}"#]).env("ANTHROPIC_BASE_URL", model.url());
    let off = ["AUTO_MEMORY", "BACKGROUND_TASKS", "NONESSENTIAL_TRAFFIC"];
    command.envs(off.map(|name| (format!("CLAUDE_CODE_DISABLE_{name}"), "1")));
    command
}

fn bare_codex(site: &Site, model: &ScriptedModel) -> Command {
    let mut command = site.command(codex_cli());
    command.args(["exec", PROMPT, "--model", MODEL, "--sandbox", "danger-full-access"]);
    let provider = format!(r#"model_providers.own={{name="own",base_url="{}",wire_api="responses"}}"#, model.url());
    let settings = [&provider, "model_provider=own", "allow_login_shell=false", "analytics.enabled=false"];
    let lean = "skills.bundled.enabled=false agents.enabled=false project_doc_max_bytes=0 web_search=disabled \
                history.persistence=none feedback.enabled=false check_for_update_on_startup=false";
    command.args(settings.into_iter().chain(lean.split(' ')).flat_map(|setting| ["-c", setting]));
    let off = "plugins apps hooks shell_snapshot unified_exec_tty daemon_auto_start view_image browser_use computer_use \
               image_generation skill_mcp_dependency_install multi_agent goals sleep_tool tool_suggest \
               api_key_model_discovery";
    command.args(off.split(' ').flat_map(|feature| ["--disable", feature]));
    command
}

fn bare_opencode(site: &Site, model: &ScriptedModel) -> Command {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": model.url(), "apiKey": KEY }, "models": { MODEL: {} },
    });
    let settings = json!({
        "model": format!("own/{MODEL}"), "provider": { "own": provider }, "enabled_providers": ["own"],
        "snapshot": false, "formatter": false, "lsp": false, "agent": { "title": { "disable": true } },
    });
    let mut command = site.command(opencode_cli());
    command
        .args(["run", PROMPT])
        .env("OPENCODE_CONFIG_CONTENT", settings.to_string())
        .env("npm_config_offline", "true");
    let off =
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "FFF"];
    command.envs(off.map(|name| (format!("OPENCODE_DISABLE_{name}"), "1")));
    command.envs([("OPENCODE_PURE", "1"), ("OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER", "1")]);
    command
}
