//! Outstaff's stock adapters, one feature each.
//!
//! All are on by default. With `default-features = false`, each module is there with the feature of its name.

#[cfg(feature = "acp")]
pub use outstaff_acp as acp;
#[cfg(feature = "checkouts")]
pub use outstaff_checkouts as checkouts;
#[cfg(feature = "claude")]
pub use outstaff_claude as claude;
#[cfg(feature = "codex")]
pub use outstaff_codex as codex;
#[cfg(feature = "dashboard")]
pub use outstaff_dashboard as dashboard;
#[cfg(feature = "gitea")]
pub use outstaff_gitea as gitea;
#[cfg(feature = "github")]
pub use outstaff_github as github;
#[cfg(feature = "host")]
pub use outstaff_host as host;
#[cfg(feature = "itsaplan")]
pub use outstaff_itsaplan as itsaplan;
#[cfg(feature = "local")]
pub use outstaff_local as local;
#[cfg(feature = "matrix")]
pub use outstaff_matrix as matrix;
#[cfg(feature = "mcp")]
pub use outstaff_mcp as mcp;
use outstaff_ports::Registry;
#[cfg(feature = "script")]
pub use outstaff_script as script;
#[cfg(feature = "slack")]
pub use outstaff_slack as slack;
#[cfg(feature = "store")]
pub use outstaff_store as store;
#[cfg(feature = "web")]
pub use outstaff_web as web;

/// Every adapter of this build that a team file can choose. Runtimes look for their programs on `path`, the value of
/// a `PATH` variable.
///
/// Its `local` adapter can only describe itself, which is enough to check a team file. To work on the built-in
/// workplace, open one and add its adapter with [`Registry::with`].
#[cfg_attr(not(any(feature = "acp", feature = "claude", feature = "codex")), expect(unused_variables))]
pub fn stock_registry(path: Option<std::ffi::OsString>) -> Registry {
    let registry = Registry::new();
    #[cfg(feature = "local")]
    let registry = registry.with(local::LocalAdapter::default());
    #[cfg(feature = "gitea")]
    let registry = registry.with(gitea::GiteaAdapter);
    #[cfg(feature = "github")]
    let registry = registry.with(github::GitHubAdapter);
    #[cfg(feature = "itsaplan")]
    let registry = registry.with(itsaplan::ItsAPlanAdapter::default());
    #[cfg(feature = "matrix")]
    let registry = registry.with(matrix::MatrixAdapter);
    #[cfg(feature = "slack")]
    let registry = registry.with(slack::SlackAdapter);
    #[cfg(feature = "claude")]
    let registry = registry.with(claude::ClaudeAdapter::new(path.clone()));
    #[cfg(feature = "codex")]
    let registry = registry.with(codex::CodexAdapter::new(path.clone()));
    #[cfg(feature = "acp")]
    let registry = registry.with(acp::AcpAdapter::new(path.clone()));
    #[cfg(feature = "mcp")]
    let registry = registry.with_tool_connector(mcp::McpConnector);
    #[cfg(feature = "script")]
    let registry = registry.with(script::ScriptAdapter);
    registry
}
