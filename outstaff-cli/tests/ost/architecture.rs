//! The top level of the repository, and the arrows between its crates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use outstaff_fixtures::site::Ran;
use serde_json::Value;

/// The crates beside the adapters that hold what several of them share.
const SHARED: &[&str] =
    &["outstaff-database", "outstaff-driver", "outstaff-http", "outstaff-issues", "outstaff-mcp", "outstaff-messaging"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each crate's folder and what it needs at run time.
fn crates() -> BTreeMap<String, (PathBuf, BTreeSet<String>)> {
    let metadata = Ran::of(
        Command::new(env!("CARGO"))
            .args(["metadata", "--no-deps", "--format-version=1", "--offline"])
            .current_dir(root()),
    );
    let metadata: Value = serde_json::from_str(&metadata.succeeded()).unwrap();
    let name = |of: &Value| of["name"].as_str().unwrap().to_owned();
    let describe = |package: &Value| {
        let needs =
            package["dependencies"].as_array().unwrap().iter().filter(|it| it["kind"].is_null()).map(name).collect();
        (name(package), (Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned(), needs))
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

/// Fails on a line of code, outside comments, that has one of these.
fn assert_absent(folder: &Path, banned: &[&str]) {
    for file in sources(&folder.join("src")) {
        for line in std::fs::read_to_string(&file).unwrap().lines().filter(|line| !line.trim_start().starts_with("//"))
        {
            let found = banned.iter().find(|word| line.contains(**word));
            assert_eq!(found, None, "{}: {line}", file.display());
        }
    }
}

#[test]
fn the_top_level_has_only_what_belongs_there() {
    let entries = std::fs::read_dir(root()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = entries.filter(|name| !name.starts_with('.') && name != "target").collect();
    names.sort();
    assert_eq!(
        names.join(" "),
        "CHANGELOG.md Cargo.lock Cargo.toml LICENSE-APACHE LICENSE-MIT README.md docs fixtures outstaff-adapters \
         outstaff-agent outstaff-cli outstaff-core outstaff-office outstaff-ports"
    );
}

#[test]
fn crates_depend_only_downwards() {
    let crates = crates();
    let is_adapter = |name: &str| crates[name].0.parent().unwrap().ends_with("outstaff-adapters");
    for (name, (_, needs)) in &crates {
        for needed in needs.iter().map(String::as_str).filter(|needed| crates.contains_key(*needed)) {
            let is_base = matches!(needed, "outstaff-core" | "outstaff-ports");
            let allowed = match name.as_str() {
                "outstaff-core" => false,
                "outstaff-ports" => needed == "outstaff-core",
                "outstaff-office" | "outstaff-agent" => is_base,
                "outstaff-adapters" => is_base || is_adapter(needed),
                "outstaff-cli" => !is_adapter(needed) && needed != "outstaff-fixtures",
                "outstaff-fixtures" | "outstaff-fuzz" => needed != "outstaff-cli",
                adapter => is_adapter(adapter) && (is_base || SHARED.contains(&needed)),
            };
            assert!(allowed, "{name} must not depend on {needed}");
        }
    }
}

#[test]
fn the_inner_crates_have_no_client_of_any_service() {
    let crates = crates();
    let clients = ["axum", "clap", "git2", "hyper", "reqwest", "sea-orm", "tokio-tungstenite", "tracing-subscriber"];
    let impure = ["async-trait", "getrandom", "rand", "tokio", "tracing", "uuid"];
    for name in ["outstaff-core", "outstaff-ports", "outstaff-office", "outstaff-agent"] {
        let mut banned = clients.iter().chain(impure.iter().filter(|_| name == "outstaff-core"));
        assert_eq!(banned.find(|it| crates[name].1.contains(**it)), None, "{name}");
    }
}

#[test]
fn an_adapter_brings_only_the_clients_that_it_uses() {
    let (serving, calling) = (&["axum", "hyper"][..], &["hyper", "reqwest"][..]);
    let expected: &[(&str, &[&[&str]])] = &[
        ("host script", &[]),
        ("checkouts", &[&["git2"]]),
        ("store", &[&["sea-orm"]]),
        ("dashboard", &[serving]),
        ("local", &[serving, &["git2", "sea-orm"]]),
        ("acp claude codex gitea itsaplan matrix mcp", &[calling]),
        ("github", &[calling, &["jsonwebtoken"]]),
        ("slack", &[calling, &["tokio-tungstenite"]]),
        ("web", &[serving, calling, &["tokio-tungstenite"]]),
    ];
    let heavy = ["axum", "clap", "git2", "hyper", "jsonwebtoken", "mockall", "reqwest", "sea-orm", "tokio-tungstenite"];
    for (features, clients) in expected {
        let mut tree = Command::new(env!("CARGO"));
        tree.args(["tree", "--frozen", "--package=outstaff-adapters", "--edges=normal", "--prefix=none"]);
        let tree = Ran::of(tree.args(["--no-default-features", "--features", features]).current_dir(root()));
        let tree = tree.succeeded();
        let found = tree.lines().filter_map(|line| line.split(' ').next()).filter(|name| heavy.contains(name));
        assert_eq!(BTreeSet::from_iter(found), BTreeSet::from_iter(clients.concat()), "{features}");
    }
}

#[test]
fn the_loops_leave_the_process_to_their_host() {
    for name in ["outstaff-office", "outstaff-agent"] {
        let vendors = ["Claude", "Codex", "OpenCode", "GitHub", "Gitea", "Slack", "\"local\""];
        let process = ["process::exit", "tokio::signal", "env::var", "println!", "static mut", "SystemTime::now"];
        assert_absent(&root().join(name), &[&vendors[..], &process].concat());
    }
    assert_absent(&root().join("outstaff-core"), &["async fn", "std::fs", "std::env", "std::net", "std::process"]);
}
