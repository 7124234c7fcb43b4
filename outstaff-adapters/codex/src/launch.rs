//! The CLI's settings, and starting it.

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use outstaff_driver::Door;
use outstaff_ports::{Launch, PortError, PortResult, Process, ProcessGroup, SessionSpec, exempt_loopback_from_proxies};
use serde_json::json;

/// Where Codex has its homes, in the agent's.
pub(crate) const SHELVES: &str = ".codex/weeks";

const STAND_IN: &str = "OUTSTAFF_MODEL_STAND_IN";

const SETTINGS: &[&str] = &[
    r#"model_provider="outstaff""#,
    // It runs inside our sandbox, in which it could not build its own.
    r#"sandbox_mode="danger-full-access""#,
    // A login shell would drop the round's `PATH`.
    "allow_login_shell=false",
    // A subagent is not told who it is, or whose words to distrust.
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    // Instructions and skills come from the agent's `work` directory alone.
    "project_doc_max_bytes=0",
    "project_root_markers=[]",
    "skills.bundled.enabled=false",
    r#"web_search="disabled""#,
    r#"history.persistence="none""#,
    "analytics.enabled=false",
    "feedback.enabled=false",
    "check_for_update_on_startup=false",
];

const FEATURES_OFF: &[&str] = &[
    // Each of these reads or runs something without asking: what is typed into a terminal, an image, a hook.
    "unified_exec_tty",
    "view_image",
    "hooks",
    "shell_snapshot",
    "plugins",
    "apps",
    "browser_use",
    "computer_use",
    "image_generation",
    "skill_mcp_dependency_install",
    "multi_agent",
    // These would start turns, or wait, when nobody has asked for it.
    "goals",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "api_key_model_discovery",
    "daemon_auto_start",
];

/// What an earlier round could have left in Codex's home, to have commands run unasked or to instruct this one.
const PLANTED: &[&str] =
    &["rules", "config.toml", "hooks.json", ".env", "auth.json", "AGENTS.md", "AGENTS.override.md", "skills"];

pub(crate) async fn start(
    cli: &Path,
    home: &Path,
    spec: &SessionSpec,
    door: &Door,
    group: &dyn ProcessGroup,
) -> PortResult<Process> {
    let mut launch = Launch { cwd: spec.work_dir.clone(), env: spec.env.clone(), ..Launch::default() };
    clear(home, &launch, group).await?;

    let provider = format!(
        r#"model_providers.outstaff={{name="Outstaff",base_url="{}",wire_api="responses",env_key="{STAND_IN}"}}"#,
        door.url()
    );
    // Its own filter would take the round's variables too, such as the one that lets `ost` reach the agent.
    let variables =
        format!(r#"shell_environment_policy={{inherit="all",ignore_default_excludes=true,exclude=["{STAND_IN}"]}}"#);
    let project = format!(r#"projects={{{}={{trust_level="untrusted"}}}}"#, json!(spec.work_dir.to_string_lossy()));
    let features = FEATURES_OFF.iter().map(|feature| format!("features.{feature}=false"));
    let settings = SETTINGS.iter().map(|&it| it.to_owned()).chain([provider, variables, project]).chain(features);
    // A version that does not know one of the settings must not start without it.
    launch.args = ["app-server", "--strict-config"].map(OsString::from).into();
    launch.args.extend(settings.flat_map(|setting| ["-c".into(), setting.into()]));
    launch.env.extend([("CODEX_HOME".into(), home.into()), (STAND_IN.into(), door.stand_in().into())]);
    launch.env.entry("TMPDIR".into()).or_insert_with(|| spec.temp_dir.clone().into());
    exempt_loopback_from_proxies(&mut launch.env);
    group.launch(Launch { program: behind_npm_script(cli).unwrap_or_else(|| cli.into()).into(), ..launch }).await
}

/// What npm puts on the `PATH` is a script that only finds this binary. Node.js would take 50 ms of each round for that.
fn behind_npm_script(cli: &Path) -> Option<PathBuf> {
    let script = cli.canonicalize().ok().filter(|it| it.ends_with("@openai/codex/bin/codex.js"))?;
    let package = script.parent()?.parent()?;
    let (os, arch) = (OS.replace("macos", "darwin"), ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"));
    let scopes = [package.join("node_modules/@openai"), package.parent()?.into()];
    let vendors = scopes.into_iter().flat_map(|scope| scope.join(format!("codex-{os}-{arch}/vendor")).read_dir());
    vendors.flatten().flatten().map(|target| target.path().join("bin/codex")).find(|binary| binary.is_file())
}

/// Inside the sandbox, since a round may have left links there.
async fn clear(home: &Path, launch: &Launch, group: &dyn ProcessGroup) -> PortResult<()> {
    let planted = || PLANTED.iter().map(|name| home.join(name)).filter(|path| path.symlink_metadata().is_ok());
    if planted().next().is_none() {
        return Ok(());
    }
    let args = ["-rf".into(), "--".into()].into_iter().chain(planted().map(OsString::from)).collect();
    group.launch(Launch { program: "rm".into(), args, ..launch.clone() }).await?.exit.await?;
    planted().next().map_or(Ok(()), |left| {
        Err(PortError::NotSetUp(format!("{} could steer Codex, and could not be removed. Remove it.", left.display())))
    })
}
