//! How machines are set up, and what happens on them while an office runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, gate, person, round};
use serde_json::json;

use super::{assert_no_run_failed, site};
use crate::OST;

/// Starts `ost up` at the end of a shell line.
fn up_after(site: &Site, line: &str) -> Up {
    let mut shell = site.command("sh");
    shell.args(["-c", &format!(r#"{line} "$0" up --port 0 --json"#), OST]);
    let mut up = site.launch_command(shell);
    site.until("the office answers", || {
        assert!(up.ended().is_none(), "{line}: {}{}", site.read("up.out"), site.read("up.log"));
        (site.run(&["status"]).code == Some(0)).then_some(())
    });
    up
}

#[track_caller]
fn assert_a_ticket_is_done(site: &Site) {
    let key = site.file("Say hi", "sam");
    site.until("its round is over", || {
        let ticket = site.ost(&["ticket", "show", &key]);
        assert_ne!(ticket["status"], "blocked", "{ticket:#}");
        (ticket["assignee"] == "ada").then_some(())
    });
}

fn plain_team(site: &Site) {
    site.team(
        json!({ "policies": { "retry": { "max_failures": 1 } } }),
        json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]),
    );
}

fn works_after(line: &str) -> Site {
    let site = site();
    plain_team(&site);
    let _up = up_after(&site, line);
    assert_a_ticket_is_done(&site);
    site
}

#[test]
fn the_state_is_private_whatever_the_umask() {
    let site = site();
    plain_team(&site);
    fs::create_dir(site.path("state")).unwrap();
    let _up = up_after(&site, "umask 000; exec");
    assert_a_ticket_is_done(&site);
    for entry in fs::read_dir(site.path("state")).unwrap().flatten() {
        assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn it_needs_no_home_no_temporary_folder_and_no_output() {
    works_after("umask 077; unset HOME TZ; export TMPDIR=/no/such/folder; exec <&- >&- 2> /dev/full; exec");
}

/// As when a git hook starts it.
#[test]
fn gits_own_variables_lead_nothing_into_the_users_repository() {
    let site = works_after(r#"export GIT_DIR="$PWD/.git" GIT_WORK_TREE="$PWD" GIT_INDEX_FILE="$PWD/.git/index"; exec"#);
    assert_eq!(site.git(&["status", "--porcelain", "--branch"]), "## main\n?? .outstaff/");
    assert_eq!(site.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
#[ignore = "needs GNU `env`"]
fn a_parent_that_ignores_the_ends_of_children_does_not_hide_those_of_ours() {
    works_after("exec env --ignore-signal=CHLD");
}

#[test]
fn a_low_limit_on_open_files_is_raised() {
    let site = site();
    let handles = ["sam", "kim", "lee", "ana"];
    let steps = [&gate("go"), OPEN_A_PULL_REQUEST];
    site.team(json!({ "people": handles.map(|it| person(it, "developer")) }), json!([round(json!({}), &steps)]));
    let _up = up_after(&site, "ulimit -S -n 40; exec");
    let keys = handles.map(|handle| site.file("Say hi", handle));
    site.until_reached("go", handles.len());
    site.write("shared/go", "");
    keys.iter().for_each(|key| _ = site.until_ticket(key, "review", "ada"));
    assert_no_run_failed(&site);
}

#[test]
fn a_state_directory_may_be_far_down_and_behind_a_link() {
    let mut site = site();
    plain_team(&site);
    let deep = site.path(&"Очень длинное имя папки 100%? #1/".repeat(6));
    fs::create_dir_all(&deep).unwrap();
    std::os::unix::fs::symlink(deep, site.path("link")).unwrap();
    site.env.insert("OUTSTAFF_STATE_DIR", "../link/state".into());
    let up = site.up();
    assert_a_ticket_is_done(&site);
    drop(up);
    site.env.insert("OUTSTAFF_STATE_DIR", format!("../link/{}", "further/".repeat(30)).into());
    assert!(site.refused(&["up", "--port", "0"]).ends_with("Choose a folder with a shorter path."));
}

#[test]
fn an_office_whose_state_is_moved_or_deleted_ends_with_its_rounds() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[&gate("go")])]));
    let (state, moved) = (site.path("state"), site.path("moved"));
    let assert_ends = |mut up: Up| {
        assert_eq!(site.until("it has ended", || up.ended()).code(), Some(1));
        assert!(site.read("up.out").contains("state.gone"), "{}", site.read("up.out"));
    };
    let up = site.up();
    site.file("Take your time", "sam");
    let shell = site.until_reached("go", 1).remove(0);
    fs::rename(&state, moved).unwrap();
    assert_ends(up);
    site.until("its round has ended", || (!is_running(&shell)).then_some(()));

    let up = site.up();
    fs::remove_dir_all(state.join("office")).unwrap();
    assert_ends(up);
}

#[test]
fn a_round_whose_temporary_folder_is_cleaned_away_is_tried_again() {
    let mut site = site();
    let temp = tempfile::tempdir().unwrap();
    site.env.insert("TMPDIR", temp.path().into());
    let retry = json!({ "policies": { "retry": { "base_minutes": 0 } } });
    site.team(retry, json!([round(json!({}), &[&gate("go"), OPEN_A_PULL_REQUEST])]));
    let _up = site.up();
    let key = site.file("Say hi", "sam");
    site.until_reached("go", 1);
    fs::read_dir(temp.path()).unwrap().flatten().for_each(|entry| fs::remove_dir_all(entry.path()).unwrap());
    site.write("shared/go", "");
    site.until_ticket(&key, "review", "ada");
}

#[test]
fn an_office_works_on_and_hires_after_its_program_was_installed_anew() {
    let tools = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let ost = tools.path().join("ost");
    fs::hard_link(OST, &ost).unwrap();
    let site = Site::new(&ost);
    plain_team(&site);
    let _up = site.up();
    fs::remove_file(&ost).unwrap();
    fs::hard_link(OST, &ost).unwrap();
    assert_a_ticket_is_done(&site);
    let team = json!({ "people": [person("sam", "developer"), person("kim", "developer")], "policies": { "retry": { "max_failures": 1 } } });
    site.team(team, json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    site.until("Kim is there", || (site.ost(&["roster"])["people"][1]["connected"] == true).then_some(()));
    let key = site.file("Say hi", "kim");
    let ticket =
        site.until("it is back", || Some(site.ost(&["ticket", "show", &key])).filter(|it| it["assignee"] == "ada"));
    assert_eq!(ticket["status"], "review", "{ticket:#}");
}
