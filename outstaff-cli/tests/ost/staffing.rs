//! Hiring, firing, and a team file that changes under a running office.

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{Site, gate, person, round};
use serde_json::{Value, json};

use crate::ledger::deeds;
use crate::site;

const TEAM_FILE: &str = "shop/.outstaff/team.yaml";

fn team(site: &Site, changes: Value) {
    let close = r#"ost note add "Did $OUTSTAFF_TICKET." && ost ticket move "$OUTSTAFF_TICKET" done"#;
    let slow = |name: &str| round(json!({ "title": name }), &[&gate(name), close]);
    site.team(changes, json!([slow("slow"), slow("endless"), round(json!({}), &[close])]));
}

fn reached(site: &Site, gate: &str) -> String {
    site.until("the round runs", || {
        Some(site.read(&format!("shared/{gate}.reached"))).filter(|pid| pid.ends_with('\n'))
    })
}

#[test]
fn people_come_and_go_while_a_colleagues_round_goes_on() {
    let site = site();
    team(&site, json!({}));
    let (_up, written) = (site.up(), site.read(TEAM_FILE));
    let slow = site.file("slow", "sam");
    let shell = reached(&site, "slow");

    for _ in 0..2 {
        assert_eq!(site.ost(&["hire", "kim", "--role", "developer"])["person"]["repos"], json!({ "shop": "write" }));
    }
    assert!(site.refused(&["hire", "kim", "--role", "pm"]).starts_with("person.exists"));
    let done = site.file("Quick", "kim");
    site.until("it is done", || (site.ost(&["ticket", "show", &done])["status"] == "done").then_some(()));
    let (running, queued) = (site.file("endless", "kim"), site.file("Later", "kim"));
    let kims_shell = reached(&site, "endless");

    assert_eq!(site.ost(&["fire", "kim"]), json!({ "fired": true, "handedBack": [queued, running] }));
    assert_eq!(site.ost(&["fire", "kim"]), json!({ "fired": false, "handedBack": [] }));
    assert!(!is_running(kims_shell.trim()) && site.read(TEAM_FILE) == written);
    assert!(site.refused(&["ticket", "create", "--title", "More", "--assignee", "kim"]).contains("kim"));
    assert_eq!(site.ost(&["vault", "log", "kim", "MEMORY.md"])[0]["subject"], "Note: Did ACME-2.");

    site.write("shared/slow", "");
    site.until_ticket(&slow, "done", "sam");
    assert_eq!(site.read("shared/slow.reached"), shell, "the round was never started again");
    let ticket = site.until_ticket(&running, "ready", "ada");
    assert!(ticket["comments"][0]["body"].as_str().unwrap().contains("Kim is no longer on the team"), "{ticket}");
    assert_eq!((deeds(&site, "hire").len(), deeds(&site, "fire").len(), deeds(&site, "team").len()), (2, 1, 3));

    site.ost(&["hire", "kim", "--role", "developer"]);
    site.until_ticket(&site.file("Again", "kim"), "done", "kim");
    assert_eq!(site.ost(&["vault", "log", "kim", "MEMORY.md"]).as_array().unwrap().len(), 3, "the vault is the same");
    site.ost(&["ledger", "verify"]);
}

#[test]
fn a_file_that_is_changed_by_hand_is_taken_up_unless_it_cannot_be() {
    let site = site();
    team(&site, json!({}));
    let _up = site.up();
    let logged = |words: &str| site.until(words, || site.read("up.log").contains(words).then_some(()));
    site.write(TEAM_FILE, "people: [");
    logged("could not be taken up. The team file has errors");
    team(&site, json!({ "sandbox": "off" }));
    logged("`sandbox` has changed, which takes a restart");
    site.until_ticket(&site.file("Quick", "sam"), "done", "sam");

    team(&site, json!({ "people": [person("sam", "developer"), person("lee", "developer")] }));
    logged("The changed team file is taken up");
    site.until_ticket(&site.file("Quick", "lee"), "done", "lee");
    site.until("Sam's vault names Lee", || {
        let commit = site.ost(&["vault", "log", "sam", "CLAUDE.md"])[0]["commit"].take();
        site.run(&["vault", "diff", "sam", commit.as_str().unwrap()])
            .out
            .contains("+Your AI teammates: lee")
            .then_some(())
    });
}

#[test]
fn someone_whom_the_file_lacks_keeps_their_work_until_they_are_back_or_fired() {
    let site = site();
    let both = json!({ "people": [person("sam", "developer"), person("kim", "developer")] });
    team(&site, both.clone());
    let _up = site.up();
    let gone = |times| {
        team(&site, json!({}));
        site.until("Kim is missed", || (site.read("up.log").matches("ost fire kim").count() == times).then_some(()));
    };
    let (running, queued) = (site.file("slow", "kim"), site.file("Later", "kim"));
    let shell = reached(&site, "slow");
    gone(1);
    assert!(!is_running(shell.trim()));
    site.write("shared/slow", "");
    team(&site, both);
    for key in [running, queued] {
        assert!(!site.until_ticket(&key, "done", "kim").to_string().contains("no longer on the team"));
    }
    assert!(deeds(&site, "fire").is_empty());

    let key = site.file("endless", "kim");
    reached(&site, "endless");
    gone(2);
    assert_eq!(site.ost(&["fire", "kim"])["handedBack"], json!([key]));
    site.until_ticket(&key, "ready", "ada");
    assert_eq!(deeds(&site, "fire").len(), 1);
}

#[test]
fn the_file_is_still_watched_after_its_folder_was_away() {
    let site = site();
    team(&site, json!({}));
    let (_up, folder, mut people) = (site.up(), site.path("shop/.outstaff"), vec![person("sam", "developer")]);
    let logged = |words: &str| site.read("up.log").matches(words).count();
    let mut add = |handle: &str| {
        let taken = logged("file is taken up");
        people.push(person(handle, "developer"));
        team(&site, json!({ "people": people }));
        site.until(handle, || (logged("file is taken up") > taken).then_some(()));
    };
    for (removes, handles) in [(true, ["kim", "lee"]), (false, ["rae", "tom"])] {
        let missed = logged("could not be taken up");
        if removes { std::fs::remove_dir_all(&folder) } else { std::fs::rename(&folder, site.path("moved")) }.unwrap();
        site.until("it is missed", || (logged("could not be taken up") > missed).then_some(()));
        handles.into_iter().for_each(&mut add);
    }
}

#[test]
fn hiring_and_firing_need_no_running_office_and_write_no_invalid_file() {
    let site = site();
    site.ost(&["init"]);
    let written = site.read(TEAM_FILE);
    for (handle, role) in [("kim", "develper"), ("../kim", "developer")] {
        assert!(site.refused(&["hire", handle, "--role", role]).starts_with("team.invalid: Nothing was changed"));
    }
    assert_eq!(site.read(TEAM_FILE), written);
    site.ost(&["hire", "rae", "--role", "reviewer", "--name", "Rae O'Neil"]);
    let added =
        "  - handle: rae\n    name: \"Rae O'Neil\"\n    role: reviewer\n    model: sonnet\n    repos: { shop: read }\n";
    assert_eq!(site.read(TEAM_FILE), written.replace("\n# `local`", &format!("{added}\n# `local`")));
    assert_eq!(site.ost(&["vault", "log", "rae"])[0]["subject"], "Begin the vault");

    team(&site, json!({}));
    let (up, key) = (site.up(), site.file("endless", "sam"));
    // A kill loses the steps that are still on their way.
    site.until("a step is kept", || {
        site.read("state/transcripts/w1.1.jsonl").contains("endless.reached").then_some(())
    });
    up.kill();
    assert_eq!(site.ost(&["fire", "sam"])["handedBack"], json!([key]));
    let _up = site.up();
    site.until_ticket(&key, "ready", "ada");
    assert!(deeds(&site, "run")[0]["transcript"].is_object(), "the run that was cut short is on record");
}
