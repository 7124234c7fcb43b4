//! `ost demo`.

use outstaff_fixtures::site::{Ran, Site};
use serde_json::json;

use crate::OST;

fn demo_site() -> Site {
    let mut site = Site::bare(OST);
    site.env.insert("TMPDIR", site.path("shared").into());
    // It must need no git identity, and be put off by no setting.
    site.write(
        "home/.gitconfig",
        "[commit]\ngpgsign = true\n[pull]\nrebase = true\n[http]\nproxy = http://127.0.0.1:9\n",
    );
    site
}

#[test]
fn the_demo_plays_its_story_and_leaves_nothing() {
    let site = demo_site();
    let told = site.run(&["demo", "--exit"]).succeeded();
    let mut rest = told.as_str();
    let beats = [
        "A script stands in for the model",
        "FAIL: 25% off 2000",
        "sam opened shop#1",
        "ada asked for changes to shop#1",
        "A discount now stops at 100%",
        "ada merged shop#1",
        "sam closed ACME-1 as done",
        "All tests pass.",
    ];
    for beat in beats {
        rest = rest.split_once(beat).unwrap_or_else(|| panic!("`{beat}` is missing or early in:\n{told}")).1;
    }
    assert!(!told.contains('\x1b'), "a pipe gets no colours");
    assert_eq!(std::fs::read_dir(site.path("shared")).unwrap().count(), 0);
    assert!(!site.path("state").exists(), "the user's own state directory is not the demo's");
    assert_eq!(site.ost(&["demo", "--exit"])["status"], json!("done"));
}

#[test]
fn the_demo_stays_up_for_a_ticket_of_ones_own() {
    let mut site = demo_site();
    let demo = site.start(&["demo", "--json"]);
    let folder = std::fs::read_dir(site.path("shared"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|it| it.join("state").exists());
    let folder = folder.unwrap();
    Ran::of(site.command(folder.join("shop/ost")).args([
        "ticket",
        "create",
        "--assignee",
        "sam",
        "--title",
        "Gift cards",
    ]))
    .succeeded();

    site.env.insert("OUTSTAFF_STATE_DIR", folder.join("state").into());
    site.until_ticket("ACME-2", "review", "ada");
    assert_eq!(site.ost(&["pr", "list"])[0]["ticket"], "ACME-2");
    assert!(demo.interrupt().success());
    assert!(!folder.exists());
}

#[test]
fn the_demo_with_a_model_says_what_it_lacks() {
    let mut site = demo_site();
    site.write("bin/git", format!("#!/bin/sh\nPATH='{}' exec git \"$@\"\n", std::env::var("PATH").unwrap()));
    std::fs::set_permissions(site.path("bin/git"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    site.env.insert("PATH", site.path("bin").into());
    let refusal = site.refused(&["demo", "--exit", "--runtime", "claude"]);
    assert!(refusal.starts_with("not_set_up:") && refusal.contains("npm install"), "{refusal}");
}
