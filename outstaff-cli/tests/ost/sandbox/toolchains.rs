//! The machine's toolchains work in a round, with nothing about them in the team file.

use std::path::PathBuf;

use outstaff_fixtures::site::round;
use serde_json::json;

use super::left_in;
use crate::site;

/// What a line prints in a worktree of a project with these files. The state directory is in the user's home, as it
/// is by default, and below their settings for Cargo.
fn build(files: &[(&str, &str)], line: &str) -> String {
    let mut site = site();
    site.env.insert("OUTSTAFF_STATE_DIR", site.path("home/.local/state/outstaff").into());
    site.write("home/.cargo/config.toml", "[env]\nFROM_SETTINGS = 'yes'\n");
    for (variable, usual) in [("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv"), ("NVM_DIR", ".nvm")] {
        let installed =
            std::env::var_os(variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)));
        site.env.extend(installed.filter(|dir| dir.is_dir()).map(|dir| (variable, dir.into())));
    }
    files.iter().for_each(|(name, text)| site.commit(name, text));
    let line =
        format!(r#"({line}) > "$TMPDIR/log" 2>&1; echo "status $?" >> "$TMPDIR/log"; cp "$TMPDIR/log" "$SHARED/log""#);
    site.team(json!({}), json!([round(json!({}), &[&line])]));
    let _up = site.up();
    site.file("Build", "sam");
    let log = left_in(&site, "log");
    assert!(log.ends_with("status 0\n"), "{log}");
    log
}

#[test]
#[ignore = "needs Rust"]
fn a_rust_project_builds_and_tests() {
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n";
    let source = r#"#[test] fn settings_apply() { assert_eq!(env!("FROM_SETTINGS"), "yes"); }"#;
    let log = build(&[("Cargo.toml", manifest), ("src/lib.rs", source)], "cargo test --offline");
    assert!(log.contains("1 passed"), "{log}");
}

#[test]
#[ignore = "needs Node.js"]
fn a_node_project_installs_and_tests() {
    let manifest = r#"{ "name": "shop", "version": "1.0.0", "scripts": { "test": "node --test" } }"#;
    let source = "require('node:test')('adds', () => require('node:assert').equal(1 + 1, 2));";
    let npm = "npm --offline --no-audit --no-update-notifier";
    let log = build(
        &[("package.json", manifest), ("shop.test.js", source)],
        &format!("{npm} install && {npm} ci && {npm} test"),
    );
    assert!(log.contains("pass 1"), "{log}");
}

#[test]
#[ignore = "needs Python, with venv"]
fn a_python_project_gets_an_environment_and_tests() {
    let source =
        "import unittest\nclass Shop(unittest.TestCase):\n    def test_adds(self): self.assertEqual(1 + 1, 2)\n";
    let line =
        "python3 -m venv .venv && .venv/bin/python -m pip install --no-index pip && .venv/bin/python -m unittest";
    let log = build(&[("test_shop.py", source)], line);
    assert!(log.contains("Ran 1 test"), "{log}");
}
