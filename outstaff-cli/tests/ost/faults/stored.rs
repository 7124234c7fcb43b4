//! The state directories in `fixtures/states`, which every later version must open.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use outstaff_fixtures::disk::SmallDisk;
use outstaff_fixtures::network::isolated;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Ran, Site, person, round};
use serde_json::{Value, json};

use super::{ost, site};

/// Names the folder in `fixtures/states` that a newly filled state is kept as.
const KEEP_AS: &str = "OUTSTAFF_TEST_KEEP_STATE";

/// Beside a state: what each command answered when it was made.
const ANSWERS: &str = "answers.json";

/// All of a state directory but the agents' homes, which hold their machine's paths and are made again.
const KEPT: [&str; 5] =
    ["office/office.db", "workplace/workplace.db", "workplace/repos", "workplace/vaults", "transcripts"];

/// Between them, they read every kind of thing that is stored.
const QUESTIONS: &[&str] = &[
    "ticket list",
    "ticket show ACME-1",
    "ticket show ACME-2",
    "ticket show ACME-3",
    "ticket attachment ACME-1 sketch.txt",
    "milestone list",
    "pr list",
    "pr status 1",
    "pr diff 1",
    "pr conversation 2",
    "pr threads 2",
    "pr checks 2",
    "doc search greeting",
    "doc show 1",
    "doc show 1 --revision 1",
    "chat sam --history",
    "mail list",
    "artifact list",
    "vault log sam MEMORY.md",
    "work",
    "work show w1",
    "transcript w1",
    "explain --recent 500",
];

fn states() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("fixtures").join("states")
}

fn each_state() -> Vec<PathBuf> {
    let folders = fs::read_dir(states()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let folders = Vec::from_iter(folders);
    assert!(!folders.is_empty());
    folders
}

fn hire(site: &Site) {
    let first = [
        "ost note add 'Ada likes small changes.'",
        "ost doc create --title Greetings --body 'How we word a greeting.'",
        "ost artifact publish README.md --title Report",
        OPEN_A_PULL_REQUEST,
    ];
    let later = [r#"{ ost recall greeting; ost note list; } > "$SHARED/remembered""#, OPEN_A_PULL_REQUEST];
    let rounds = json!([
        round(json!({ "kind": "assigned", "title": "A greeting" }), &first),
        round(json!({ "kind": "assigned", "title": "Prices" }), &["ost handback blocked --summary 'Which currency?'"]),
        round(json!({ "kind": "assigned", "title": "Look back" }), &later),
        round(json!({ "kind": "assigned" }), &[OPEN_A_PULL_REQUEST]),
        round(json!({ "kind": "ticket_comment", "title": "Prices" }), &[OPEN_A_PULL_REQUEST]),
        round(json!({ "kind": "mail" }), &["ost mail reply --body 'It is 7.'"]),
        { "when": { "kind": "chat" }, "steps": [{ "say": "Hello, Ada." }] },
    ]);
    let team = json!({
        "repos": [site.repo(json!({ "checks": [{ "name": "test", "run": "echo All is well." }] }))],
        "people": [person("sam", "developer")],
    });
    site.team(team, rounds);
}

/// Leaves a ticket that is done, one in review, one that is blocked, and one that is queued behind a pause.
fn fill(site: &Site) {
    let quiet = || site.until("all is quiet", || site.is_quiet().then_some(()));
    let shows = |args: &[&str], words: &str| site.until(words, || site.run(args).out.contains(words).then_some(()));
    site.ost(&["milestone", "create", "--title", "Launch"]);
    site.ost(&["ticket", "create", "--title", "A greeting", "--body", "Привет 🙂", "--assignee", "sam"]);
    site.until_ticket("ACME-1", "review", "ada");
    shows(&["pr", "checks", "1"], "passed");
    site.ost(&["pr", "review", "1", "--approve"]);
    site.ost(&["pr", "merge", "1"]);
    site.until_ticket("ACME-1", "done", "sam");
    site.write("shop/sketch.txt", "A waving hand.\n");
    site.ost(&["ticket", "attach", "ACME-1", "sketch.txt"]);
    site.ost(&["doc", "update", "1", "--body", "How we word a greeting, and a farewell."]);

    site.until_ticket(&site.file("A farewell", "sam"), "review", "ada");
    shows(&["pr", "checks", "2"], "passed");
    site.ost(&["pr", "review", "2", "--body", "Nearly.", "--comment", "ACME-2.txt:1:Is this all?"]);
    site.until_ticket(&site.file("Prices", "sam"), "blocked", "ada");
    site.ost(&["mail", "send", "sam", "--subject", "The total", "--body", "What is it?"]);
    shows(&["mail", "read", &mail(site)], "It is 7.");
    site.ost(&["chat", "sam", "Hello?"]);
    shows(&["chat", "sam", "--history"], "Hello, Ada.");
    shows(&["vault", "log", "sam", "MEMORY.md"], "Ada likes");
    quiet();
    site.ost(&["pause"]);
    site.file("Look back", "sam");
    shows(&["work"], "paused");
}

fn mail(site: &Site) -> String {
    site.ost(&["mail", "list"])[0]["id"].as_str().unwrap().to_owned()
}

/// Without the port in its links, which is another at each start.
fn answer(site: &Site, question: &str) -> Value {
    let answer = site.ost(&Vec::from_iter(question.split(' '))).to_string();
    let pieces = answer.split("http://127.0.0.1:").map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()));
    serde_json::from_str(&String::from_iter(pieces)).unwrap()
}

/// A later version may say more, and what has come due since adds to a list.
fn includes(said: &Value, earlier: &Value) -> bool {
    match (said, earlier) {
        (Value::Object(said), Value::Object(earlier)) => {
            earlier.iter().all(|(key, earlier)| includes(said.get(key).unwrap_or(&Value::Null), earlier))
        }
        (Value::Array(said), Value::Array(earlier)) => {
            let mut said = said.iter();
            earlier.iter().all(|earlier| said.any(|said| includes(said, earlier)))
        }
        _ => said == earlier,
    }
}

fn copy(site: &Site, from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    Ran::of(site.command("cp").arg("-R").args([from, to])).succeeded();
}

/// A machine with a copy of a kept state, and the project that it is of.
fn with_state(kept: &Path) -> Site {
    let site = Site::bare(ost());
    copy(&site, &kept.join("state"), &site.path("state"));
    site.git(&["clone", "--quiet", "../state/workplace/repos/shop.git", "."]);
    hire(&site);
    site
}

fn assert_it_opens_whole_and_goes_on(kept: &Path) {
    let site = with_state(kept);
    let answers: BTreeMap<String, Value> = serde_json::from_slice(&fs::read(kept.join(ANSWERS)).unwrap()).unwrap();
    let first = site.launch(&["up", "--port", "0", "--json"]);
    site.until("it has begun to open the store", || site.path("state/office/office.db-wal").exists().then_some(()));
    first.kill();

    let _up = site.up();
    for (question, earlier) in &answers {
        let said = answer(&site, question);
        assert!(includes(&said, earlier), "ost {question}, in {}:\n{said:#}\nwas\n{earlier:#}", kept.display());
    }
    site.ost(&["resume"]);
    site.until_ticket("ACME-4", "review", "ada");
    let remembered = site.read("shared/remembered");
    assert!(remembered.contains("A greeting") && remembered.contains("Ada likes small changes."), "{remembered}");
    site.ost(&["ticket", "comment", "ACME-3", "Euros."]);
    site.until_ticket("ACME-3", "review", "ada");
    site.ost(&["pr", "merge", "2"]);
    site.until_ticket("ACME-2", "done", "sam");
    assert_eq!(site.file("Another", "ada"), "ACME-5");
    site.ost(&["ledger", "verify"]);
}

#[test]
fn every_kept_state_opens_whole_after_a_killed_start_and_its_work_goes_on() {
    each_state().iter().for_each(|kept| assert_it_opens_whole_and_goes_on(kept));
}

#[test]
#[ignore = "needs `unshare`, `ip` and `mount`"]
fn a_state_of_this_version_can_be_kept() {
    if !isolated() {
        return;
    }
    // Prompts name the agent's home, so that is somewhere that says nothing of this machine.
    let (mut site, _disk, state) = (site(), SmallDisk::at("/mnt".into()), Path::new("/mnt/state"));
    site.env.insert("OUTSTAFF_STATE_DIR", state.into());
    hire(&site);
    let up = site.up();
    fill(&site);
    let head = site.run(&["ledger", "head"]).succeeded();
    let questions = QUESTIONS.iter().map(|&it| it.to_owned()).chain([format!("mail read {}", mail(&site))]);
    let mut answers = BTreeMap::from_iter(questions.map(|it| (it.clone(), answer(&site, &it))));
    answers.insert(format!("ledger verify --head {head}"), json!({ "intact": true }));
    let token = up.token.clone();
    assert!(up.interrupt().success());

    let kept = site.path("kept");
    KEPT.iter().for_each(|name| copy(&site, &state.join(name), &kept.join("state").join(name)));
    // Git would not keep them.
    Ran::of(site.command("find").arg(&kept).args(["-type", "d", "-empty", "-delete"])).succeeded();
    fs::write(kept.join(ANSWERS), format!("{:#}\n", json!(answers))).unwrap();
    for private in [&token, "side projects", env!("CARGO_MANIFEST_DIR").strip_suffix("outstaff-cli").unwrap()] {
        assert_eq!(Ran::of(site.command("grep").args(["-rlF", private]).arg(&kept)).out, "", "{private}");
    }
    assert_it_opens_whole_and_goes_on(&kept);
    if let Some(place) = std::env::var_os(KEEP_AS).map(|name| states().join(name)) {
        assert!(!place.exists(), "a kept state is never changed");
        copy(&site, &kept, &place);
    }
}

#[test]
fn a_state_that_a_newer_version_wrote_is_refused_untouched() {
    for database in &KEPT[..2] {
        let site = with_state(&each_state()[0]);
        let (path, migration) = (site.path("state").join(database), b"0001_first_tables");
        let mut bytes = fs::read(&path).unwrap();
        for at in Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at..].starts_with(migration))) {
            bytes[at + 5] = b'F';
        }
        fs::write(path, bytes).unwrap();
        copy(&site, &site.path("state"), &site.path("before"));
        let refusal = site.refused(&["up", "--port", "0"]);
        assert!(refusal.contains("A newer version of Outstaff wrote") && refusal.contains("Upgrade"), "{refusal}");
        for name in KEPT {
            let [before, after] = ["before", "state"].map(|folder| site.path(folder).join(name));
            Ran::of(site.command("diff").arg("-r").args([before, after])).succeeded();
        }
    }
}
