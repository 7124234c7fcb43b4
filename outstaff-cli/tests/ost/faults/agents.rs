//! What a careless agent, or a power cut, leaves in a checkout.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, person, round};
use serde_json::json;

use super::site;

/// Each agent's handle, and what its first run does before it fails. `$clone` and `$own` are git's two directories.
const MISHAPS: &[(&str, &str)] = &[
    ("no-worktree", r#"rm -rf "$PWD""#),
    ("new-repository", "rm .git && git init -q"),
    ("no-record", r#"rm -rf "$own""#),
    ("no-clone", r#"rm -rf "$clone""#),
    ("no-temp", r#"rm -rf "$TMPDIR""#),
    ("locks", r#"touch "$own/index.lock" "$own/HEAD.lock" "$clone/config.lock" "$clone/packed-refs.lock""#),
    (
        "rebase",
        "git switch -qc a && echo a > f && git add f && git commit -qm a && git switch -qc b HEAD~ && echo b > f && git add f && git commit -qm b && git rebase a",
    ),
    ("other-remote", "git remote remove origin"),
    ("bare", "git config core.bare true"),
    ("pruned", "git gc -q --prune=now && git worktree prune"),
    ("reads-input", "cat"),
    ("empty-index", r#": > "$own/index""#),
    ("empty-head", r#": > "$own/HEAD""#),
    ("empty-ref", r#": > "$clone/refs/remotes/origin/main""#),
    ("torn-config", r#"printf '[branch "a' >> "$clone/config""#),
    ("empty-objects", r#"find "$clone/objects" -type f -exec sh -c 'rm -f "$1" && : > "$1"' sh {} ';'"#),
];

#[test]
fn a_round_that_wrecks_its_checkout_spoils_neither_its_retry_nor_the_next_ticket() {
    let site = site();
    let mut rounds = Vec::new();
    for (handle, mishap) in MISHAPS {
        let script = format!(
            r#"mkdir "$SHARED/{handle}" 2> /dev/null || {{ git rebase --abort; exit 0; }}
            clone=$(git rev-parse --git-common-dir) own=$(git rev-parse --git-dir)
            {mishap}
            exit 1"#
        );
        site.write(&format!("shared/{handle}.sh"), script);
        rounds
            .push(round(json!({ "person": handle }), &[&format!(r#"sh "$SHARED/{handle}.sh""#), OPEN_A_PULL_REQUEST]));
    }
    let people = Vec::from_iter(MISHAPS.iter().map(|(handle, _)| person(handle, "developer")));
    let team =
        json!({ "people": people, "memory": { "store": "volume" }, "policies": { "retry": { "base_minutes": 0 } } });
    site.team(team, json!(rounds));
    let _up = site.up();
    let keys = Vec::from_iter(MISHAPS.iter().chain(MISHAPS).map(|(handle, _)| site.file(handle, handle)));
    site.until("all are handed back", || {
        site.ost(&["ticket", "list", "--assignee", "ada"])[keys.len() - 1].is_object().then_some(())
    });
    let blocked = site.ost(&["ticket", "list", "--status", "blocked"]);
    let told =
        blocked.as_array().unwrap().iter().map(|it| site.run(&["ticket", "show", it["key"].as_str().unwrap()]).out);
    let told = String::from_iter(told);
    assert!(told.is_empty(), "{told}");
    let damaged = site.path("state/agents/torn-config/.outstaff/clones/shop/damaged");
    assert_eq!(std::fs::read_dir(damaged).unwrap().count(), 1, "the old clone is kept");
}
