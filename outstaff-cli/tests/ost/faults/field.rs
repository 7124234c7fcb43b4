//! Faults that systems of this kind have shipped.

use std::collections::BTreeSet;
use std::fs;

use outstaff_fixtures::processes::is_running;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, person, round};
use serde_json::{Value, json};

use super::{assert_no_run_failed, site};
use crate::OST;
use crate::api::Api;

#[test]
fn an_agent_that_mentions_itself_gets_one_round_and_explain_says_why() {
    let site = site();
    let steps = [r#"ost ticket comment "$OUTSTAFF_TICKET" "@sam look again""#, OPEN_A_PULL_REQUEST];
    site.team(json!({}), json!([round(json!({}), &steps)]));
    let _up = site.up();
    let key = site.file("Say hi", "sam");
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.rounds(), ["sam assigned"]);
    let recent = site.ost(&["explain", "--recent", "50"]);
    let comment = recent.as_array().unwrap().iter().rfind(|it| it["event"]["type"] == "ticket.commented").unwrap();
    let why = site.run(&["explain", comment["event"]["id"].as_str().unwrap()]).succeeded();
    assert!(why.contains("mentions an agent other than its writer") && !why.contains("echo"), "{why}");
}

#[test]
fn a_runtime_that_is_killed_holds_its_ticket_no_longer() {
    let site = site();
    site.team(
        json!({ "people": [person("sam", "developer"), person("kim", "developer")] }),
        json!([
            round(json!({ "title": "First", "person": "sam" }), &[&gate("go")]),
            round(json!({}), &[OPEN_A_PULL_REQUEST])
        ]),
    );
    let _up = site.up();
    let key = site.file("First", "sam");
    let shell = site.until_reached("go", 1).remove(0);
    let pid = rustix::process::Pid::from_raw(shell.parse().unwrap()).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    site.ost(&["ticket", "assign", &key, "kim"]);
    let second = site.file("Second", "sam");
    site.until("both are handed in", || {
        let authors = site.ost(&["pr", "list"]);
        let by = |author, key: &str| {
            authors.as_array().unwrap().iter().any(|pr| pr["author"] == author && pr["ticket"] == key)
        };
        (by("kim", &key) && by("sam", &second)).then_some(())
    });
    assert!(!is_running(&shell));
}

#[test]
fn canceling_a_ticket_keeps_its_detached_commit_and_its_uncommitted_file() {
    let site = site();
    let work = "echo kept > committed.txt && git add . && git commit -q -m Detached && echo also > loose.txt";
    site.team(json!({}), json!([round(json!({}), &[work, &gate("go")])]));
    let _up = site.up();
    let key = site.file("Never mind", "sam");
    site.until_reached("go", 1);
    site.ost(&["ticket", "move", &key, "canceled"]);
    let (reference, clone) = site.until("the journal says where the work is", || {
        let journal = site.run(&["work", "show", "w1"]).out;
        let (reference, rest) = journal.split_once("was saved as ")?.1.split_once(" in ")?;
        Some((reference.to_owned(), rest.lines().next()?.strip_suffix('.')?.to_owned()))
    });
    let saved = |file| site.git(&["-C", &clone, "show", &format!("{reference}:{file}")]);
    assert_eq!([saved("committed.txt"), saved("loose.txt")], ["kept", "also"]);
    assert!(site.git(&["-C", &clone, "log", "--format=%s", &reference]).contains("Detached"));
    assert!(!site.path("state/agents/sam/worktrees/shop/w1").exists());
}

#[test]
fn no_secret_of_the_office_or_of_a_teammate_reaches_a_round_or_any_record() {
    const MARKER: &str = "made-up-marker";
    let mut site = site();
    let secrets = [
        "OUTSTAFF_AGENT_TOKEN_KIM",
        "OUTSTAFF_API_TOKEN",
        "OUTSTAFF_LINK_TOKEN",
        "SLACK_BOT_TOKEN_KIM",
        "GITEA_TOKEN",
        "ANTHROPIC_API_KEY",
        "AWS_SECRET_ACCESS_KEY",
        "A_NAME_THAT_NO_LIST_HAS",
    ];
    site.env.extend(secrets.map(|name| (name, format!("{MARKER}-{name}").into())));
    site.env.insert("OUTSTAFF_LOG_LEVEL", "debug".into());
    site.commit("build.sh", r#"{ env; cat /proc/$PPID/environ; } | tr '\0' '\n' | tee "$SHARED/env""#);
    let people = [person("sam", "developer"), person("kim", "developer")];
    site.team(json!({ "people": people }), json!([round(json!({}), &["sh build.sh", OPEN_A_PULL_REQUEST])]));
    let up = site.up();
    site.until_ticket(&site.file("Build", "sam"), "review", "ada");
    assert!(up.interrupt().success());
    assert!(site.read("shared/env").contains("OUTSTAFF_TICKET=ACME-1"));
    let found = site.command("grep").args(["-rl", MARKER]).arg(site.path("")).output().unwrap();
    assert_eq!((found.status.code(), String::from_utf8_lossy(&found.stdout)), (Some(1), "".into()));
}

#[test]
fn text_past_every_limit_is_cut_between_characters() {
    let site = site();
    let text = |shift: usize, repeats: usize| "x".repeat(shift) + &"🙂Ωμέγα👩‍💻".repeat(repeats);
    let play = |shift| {
        let steps = json!([{ "run": r#"cat "$OUTSTAFF_PROMPT_FILE""# }, { "say": text(shift, 4000) }]);
        json!({ "when": { "title": format!("^x{{{shift}}}🙂") }, "steps": steps })
    };
    site.team(json!({}), json!([0, 1, 2, 3].map(play)));
    let up = site.up();
    let api = Api::of(&up);
    for shift in 0..4 {
        let (title, body) = (text(shift, 20), text(shift, 4000));
        let key = api.verb("ticket_create", json!({ "title": title, "body": body }))["key"].take();
        api.verb("ticket_comment", json!({ "key": key, "body": body }));
        site.ost(&["ticket", "assign", key.as_str().unwrap(), "sam"]);
    }
    for shift in 0..4 {
        assert_eq!(site.until_ticket(&format!("ACME-{}", shift + 1), "blocked", "ada")["title"], text(shift, 20));
    }
    let lists = ["ticket list", "status", "roster", "work", "usage", "explain --recent 50", "ledger show"];
    let each =
        (1..=4).flat_map(|n| [format!("work show w{n}"), format!("transcript w{n}"), format!("explain ACME-{n}")]);
    for line in each.chain(lists.map(str::to_owned)) {
        let args = Vec::from_iter(line.split(' '));
        let printed = site.run(&args).succeeded() + &site.ost(&args).to_string();
        assert!(!printed.contains('\u{fffd}'), "ost {line}");
    }
    assert!(
        !site.read("up.log").contains("panicked") && site.happenings().len() == site.read("up.out").lines().count()
    );
    assert_no_run_failed(&site);
}

#[test]
fn names_with_no_ascii_come_back_unchanged_and_stay_apart() {
    const TITLES: [&str; 2] = ["Ошибка входа", "Ошибка выхода"];
    let site = site();
    let play = |title| {
        let write = format!(
            "ost doc create --title '{title}' --body Текст && ost artifact publish README.md --title '{title}'"
        );
        let open = format!(
            "git switch -q -C '{0}' && git commit -q --allow-empty -m '{title}' && git push -q -u origin HEAD && ost pr open --title '{title}'",
            str::replace(title, ' ', "-")
        );
        round(json!({ "title": title }), &[&write, &open])
    };
    site.team(json!({}), json!(TITLES.map(play)));
    let _up = site.up();
    TITLES.map(|title| site.file(title, "sam")).iter().for_each(|key| _ = site.until_ticket(key, "review", "ada"));
    for (list, name) in [("ticket list", "key"), ("doc search", "id"), ("artifact list", "id"), ("pr list", "head")] {
        let listed = site.ost(&Vec::from_iter(list.split(' ')));
        let all = |field| {
            BTreeSet::from_iter(listed.as_array().unwrap().iter().map(|it: &Value| it[field].as_str().unwrap()))
        };
        assert_eq!(all("title"), TITLES.into(), "{list}");
        assert!(all(name).len() == 2 && !all(name).contains(""), "{listed:#}");
    }
}

/// Every site's project and state are in such a folder. Here `ost` is too.
#[test]
fn the_whole_loop_works_from_a_folder_that_needs_quoting_on_a_branch_called_stable() {
    let tools = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let ost = tools.path().join("Ada's side projects/$ost");
    fs::create_dir(ost.parent().unwrap()).unwrap();
    fs::hard_link(OST, &ost).unwrap();
    let site = Site::bare(ost);
    site.git(&["init", "--quiet", "--initial-branch=stable"]);
    site.commit(
        "push.sh",
        r#"for how in "" --no-verify; do git push $how origin HEAD:stable 2>> "$SHARED/refused" && exit 1; done; true"#,
    );
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST, "sh push.sh"])]));
    site.ost(&["remote", "add"]);
    let _up = site.up();
    assert!(site.happenings()[0]["text"].as_str().unwrap().contains("git pull outstaff stable"));
    let key = site.file("Say hi", "sam");
    site.until_ticket(&key, "review", "ada");
    let refused = site.read("shared/refused");
    assert!(refused.contains("Agents never push to stable") && refused.contains("remote rejected"), "{refused}");
    assert!(site.run(&["pr", "merge", "1"]).succeeded().contains("stable"));
    site.until_ticket(&key, "done", "sam");
    site.git(&["pull", "--quiet", "outstaff", "stable"]);
    assert_eq!(site.read("shop/ACME-1.txt"), "ACME-1\n");
}
