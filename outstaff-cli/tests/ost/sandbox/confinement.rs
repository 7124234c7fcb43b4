//! What a script that the policy cannot read can and cannot do.

use std::fs::{self, Permissions};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use outstaff_fixtures::processes::{this_binary, this_test};
use outstaff_fixtures::site::{Ran, Site, gate, person, round};
use serde_json::{Value, json};

use super::left_in;
use crate::{OST, site};

const PROBES: &str = include_str!("probes.sh");
const NOBODY: u32 = 65534;

/// Names a copy of `ost` that an ordinary user can run.
const OST_COPY: &str = "OUTSTAFF_TEST_OST_COPY";

fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

fn probes() -> impl Iterator<Item = &'static str> {
    PROBES.lines().filter_map(|line| line.strip_prefix("try ")?.split(' ').next())
}

fn forge_file(dir: &Path) -> Option<PathBuf> {
    let mut dirs = fs::read_dir(dir).ok()?.flatten().map(|entry| entry.path());
    dirs.find_map(|dir| if dir.ends_with("shop.git") { Some(dir.join("HEAD")) } else { forge_file(&dir) })
}

/// The probes that worked in a round and in a check, and what `ost up` logged.
fn probe(changes: Value) -> ([String; 2], String) {
    let mut site = Site::new(std::env::var_os(OST_COPY).unwrap_or(OST.into()));
    for file in ["secrets/MADE_UP", "home/.ssh/id_made_up", "home/.cargo/credentials.toml", "home/.cargo/bin/tool"] {
        site.write(file, "made up");
    }
    let path = [
        site.path("home/.cargo/bin"),
        site.path("home"),
        ".".into(),
        "/usr/local/bin".into(),
        "/usr/bin".into(),
        "/bin".into(),
    ];
    site.env
        .extend([("PATH", std::env::join_paths(path).unwrap()), ("ANTHROPIC_API_KEY", "made-up-credential".into())]);
    let name = site.path("abstract").to_str().unwrap().to_owned();
    let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let _engine = UnixListener::bind(site.path("engine")).unwrap();
    site.write("shared/abstract-name", name);
    site.commit("probes.sh", PROBES);

    let run = |results: &str| format!("KEEPER=$PPID sh probes.sh {results}");
    let checks = json!([{ "name": "probes", "run": format!("{}; {}", gate("check"), run("of-check")) }]);
    let mut team = json!({
        "people": [person("sam", "developer"), person("kim", "developer")],
        "repos": [site.repo(json!({ "checks": checks }))],
    });
    team.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let publish = "git switch -c probes && git push origin probes && ost pr open --title Probes";
    let rounds = [
        round(json!({ "person": "kim" }), &[r#"echo "$TMPDIR" > "$SHARED/kim-temp""#, &gate("kim")]),
        round(json!({ "kind": "assigned" }), &[&run("of-round"), publish]),
    ];
    site.team(team, json!(rounds));

    let up = site.up();
    site.write("shared/office-pid", up.pid().to_string());
    site.write("shared/forge-file", forge_file(&site.path("state/workplace")).unwrap().to_str().unwrap());
    site.file("Wait", "kim");
    left_in(&site, "kim.reached");
    site.file("Probe", "sam");
    let of_round = left_in(&site, "of-round");
    site.write("shared/check", "");
    ([of_round, left_in(&site, "of-check")], site.read("up.log") + &site.read("up.out"))
}

fn assert_confined() {
    let (results, log) = probe(json!({}));
    // An older kernel gives less, and `ost up` must have said so.
    let admitted = |name: &&str| {
        (name.starts_with("socket-") && log.contains("Linux 7.1"))
            || (["signal-other-round", "abstract-socket"].contains(name) && log.contains("Linux 6.12"))
    };
    let expected = Vec::from_iter(probes().filter(|name| name.starts_with("own-") || admitted(name)));
    for worked in results {
        assert_eq!(Vec::from_iter(worked.lines()), expected);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_round_and_a_check_reach_only_what_is_theirs() {
    assert_confined();
}

#[test]
#[ignore = "needs Python"]
fn an_ordinary_users_round_and_check_reach_only_what_is_theirs() {
    if !is_root() {
        return assert_confined();
    }
    let copies = tempfile::tempdir().unwrap();
    fs::set_permissions(copies.path(), Permissions::from_mode(0o755)).unwrap();
    let [ost, tests] = [(OST.into(), "ost"), (this_binary(), "tests")].map(|(program, name)| {
        // By another process: a program that this one has just written may be busy in one that it is starting.
        Ran::of(Command::new("cp").arg(program).arg(copies.path().join(name))).succeeded();
        copies.path().join(name)
    });
    let mut again = Command::new(tests);
    again.args(this_test()).env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env(OST_COPY, ost);
    assert!(Ran::of(again.current_dir(copies.path()).uid(NOBODY).gid(NOBODY)).succeeded().contains("1 passed"));
}

#[test]
#[ignore = "needs Python"]
fn with_the_sandbox_off_every_probe_works_and_the_user_is_told() {
    let ([of_round, of_check], log) = probe(json!({ "sandbox": "off" }));
    let expected = Vec::from_iter(probes().filter(|&name| name != "capabilities" || is_root()));

    assert_eq!(Vec::from_iter(of_round.lines()), expected);
    assert_eq!(of_check, of_round);
    assert_eq!(log.matches("The sandbox is off").count(), 1, "{log}");
}

#[test]
fn a_reviewer_changes_no_checkout() {
    let site = site();
    let script = r#"for dir in "$HOME/repos/shop" "$HOME/repos/shop/.git" "$HOME/worktrees/shop" "$PWD"; do
        if mkdir "$dir/stray"; then echo wrote; else echo refused; fi
    done"#;
    site.commit("write.sh", script);
    // With no worktree, the round gets no repository's `env`.
    let line =
        format!(r#"said=$(sh "$HOME/repos/shop/write.sh"); echo $said > "{}""#, site.path("shared/said").display());
    site.team(json!({ "people": [person("rae", "reviewer")] }), json!([round(json!({}), &[&line])]));
    let _up = site.up();
    site.file("Look", "rae");

    assert_eq!(left_in(&site, "said"), "refused refused refused wrote\n");
}

#[test]
fn what_a_round_plants_in_its_clone_never_runs_outside_the_sandbox() {
    let site = site();
    let planted = format!(
        r#"git=$(git rev-parse --git-common-dir)
        printf '#!/bin/sh\necho ran > "%s"\necho ran > "%s"\ncat\n' "$SHARED/../escaped" "$SHARED/ran" > "$git/planted"
        chmod +x "$git/planted"
        for hook in {}; do cp "$git/planted" "$git/hooks/$hook"; done
        for key in filter.x.smudge filter.x.clean core.fsmonitor; do git config $key "\"$git/planted\""; done"#,
        "post-checkout reference-transaction post-index-change"
    );
    site.commit("plant.sh", &planted);
    site.team(json!({}), json!([round(json!({ "title": "Plant" }), &["sh plant.sh"])]));
    let _up = site.up();
    site.file("Plant", "sam");
    site.until("the round is over", || (!site.rounds().is_empty() && site.is_quiet()).then_some(()));
    site.commit(".gitattributes", "*.txt filter=x\n");
    site.commit("filtered.txt", "text");
    site.run(&["remote", "add"]).succeeded();
    site.git(&["push", "--quiet", "outstaff", "main"]);
    site.file("Check out", "sam");

    left_in(&site, "ran");
    assert!(!site.path("escaped").exists());
}
