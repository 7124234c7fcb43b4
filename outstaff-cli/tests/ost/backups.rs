//! Backing a team up, restoring it, and moving its store.

use std::fs;

use outstaff_fixtures::postgres::{fresh_database, sql};
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, round};
use serde_json::{Value, json};

use crate::api::Api;
use crate::e2e_standby::{assert_each_was_done_once, burst, busy_team};
use crate::site;

const AWKWARD: &str = "A \0 nul, \u{1}\u{2} and Ошибка 🙂";
const URL: &str = "OUTSTAFF_STORE_URL";

/// A stopped team that has done some of everything.
fn with_a_history() -> Site {
    let site = site();
    let recall = r#"ost recall greetings > "$SHARED/recalled""#;
    let rounds = [
        round(json!({ "title": "Look back" }), &[recall, OPEN_A_PULL_REQUEST]),
        round(json!({}), &[OPEN_A_PULL_REQUEST]),
    ];
    site.team(json!({}), json!(rounds));
    let up = site.up();
    let api = Api::of(&up);
    api.verb("ticket_create", json!({ "title": "A greeting", "body": AWKWARD, "assignee": "sam" }));
    site.until_ticket("ACME-1", "review", "ada");
    site.ost(&["pr", "merge", "1"]);
    site.until("it is done", || (site.ost(&["ticket", "show", "ACME-1"])["status"] == "done").then_some(()));
    api.verb("ticket_comment", json!({ "key": "ACME-1", "body": AWKWARD }));
    api.verb("doc_create", json!({ "title": "Greetings", "body": AWKWARD }));
    site.write("shop/logo.bin", [0, 255, 1]);
    site.ost(&["ticket", "attach", "ACME-1", "logo.bin"]);
    site.until("all is quiet", || site.is_quiet().then_some(()));
    assert!(up.interrupt().success());
    site
}

/// What the stopped office's store says.
fn record(site: &Site) -> [Value; 4] {
    [&["ledger", "verify"][..], &["ledger", "show"], &["transcript", "w1"], &["explain", "--recent", "50"]]
        .map(|args| site.ost(args))
}

fn assert_it_goes_on(site: &Site, next_key: &str) {
    let _up = site.up();
    let ticket = site.ost(&["ticket", "show", "ACME-1"]);
    assert_eq!(ticket["comments"].as_array().unwrap().last().unwrap()["body"], AWKWARD);
    assert_eq!(ticket["body"], AWKWARD);
    assert!(site.run(&["doc", "search", "greet"]).succeeded().contains("Greetings"));
    assert!(site.run(&["pr", "diff", "1"]).succeeded().contains("+ACME-1"));
    site.write("shared/recalled", "");
    assert_eq!(site.file("Look back", "sam"), next_key);
    site.until_ticket(next_key, "review", "ada");
    assert!(site.read("shared/recalled").contains("A greeting"), "{}", site.read("shared/recalled"));
}

#[test]
fn a_restored_backup_equals_the_original() {
    let mut site = with_a_history();
    let before = record(&site);
    site.ost(&["backup", "../backup"]);
    assert!(site.refused(&["backup", "../backup"]).starts_with("backup.bad_place"));
    assert!(site.refused(&["backup", "../state/backup"]).starts_with("backup.bad_place"));
    assert!(site.refused(&["restore", "../backup"]).starts_with("state.not_empty"));
    assert!(site.refused(&["restore", "../shared"]).starts_with("backup.not_found"));

    fs::rename(site.path("state"), site.path("lost")).unwrap();
    site.env.insert("OUTSTAFF_STATE_DIR", site.path("elsewhere").into());
    site.ost(&["restore", "../backup"]);
    assert_eq!(record(&site), before);
    assert_it_goes_on(&site, "ACME-2");
}

fn back_up_in_a_burst(mut site: Site, new_store: Option<String>) {
    busy_team(&site);
    let up = site.up();
    burst(&up);
    site.ost(&["backup", "../backup"]);
    burst(&up);
    assert_each_was_done_once(&site, 2);
    drop(up);

    fs::rename(site.path("state"), site.path("lost")).unwrap();
    site.env.extend(new_store.map(|url| (URL, url.into())));
    site.ost(&["restore", "../backup"]);
    let _up = site.up();
    assert_each_was_done_once(&site, 1);
}

#[test]
fn a_backup_of_a_busy_office_is_of_one_moment() {
    back_up_in_a_burst(site(), None);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_backup_of_a_busy_office_on_postgres_is_of_one_moment() {
    let mut site = site();
    site.env.insert(URL, fresh_database().into());
    back_up_in_a_burst(site, Some(fresh_database()));
}

#[test]
fn a_backup_has_a_rounds_uncommitted_work() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &["echo more >> draft.txt", &gate("go"), OPEN_A_PULL_REQUEST])]));
    let up = site.up();
    let key = site.file("Take your time", "sam");
    site.until("the round is under way", || site.path("shared/go.reached").exists().then_some(()));
    site.ost(&["backup", "../backup"]);
    let has_temp_link = |folder: &str| site.path(folder).join("agents/sam/.outstaff/rounds/w1.temp").is_symlink();
    assert_eq!(["state", "backup"].map(has_temp_link), [true, false]);
    drop(up);

    fs::rename(site.path("state"), site.path("lost")).unwrap();
    site.ost(&["restore", "../backup"]);
    site.write("shared/go", "");
    let _up = site.up();
    site.until_ticket(&key, "review", "ada");
    assert_eq!(site.run(&["pr", "diff", "1"]).succeeded().matches("+more").count(), 2);
}

#[test]
fn a_backup_has_nothing_that_lets_anyone_in() {
    let mut site = site();
    site.team(json!({}), json!([]));
    site.git(&["add", "."]);
    site.git(&["commit", "--quiet", "--message", "Add the team"]);
    site.env.insert("OUTSTAFF_TEAM_REPO", site.path("shop").into());
    site.env.insert("OUTSTAFF_SECRETS_DIR", site.path("state/keys").into());
    site.write("state/keys/NPM_TOKEN", "made up");
    let _up = site.up();
    site.file("Kept", "ada");
    site.ost(&["backup", "../backup"]);
    for name in ["keys", "office/dashboard.key", "team", "running.json"] {
        assert_eq!(["state", "backup"].map(|folder| site.path(folder).join(name).exists()), [true, false], "{name}");
    }
}

/// The site has a stopped team, and its backup.
fn assert_no_start_on_a_spoilt_file(site: &Site) {
    let up = site.up();
    let key = site.file("After the backup", "ada");
    site.until("it is judged", || site.ost(&["explain", "--recent", "5"]).to_string().contains(&key).then_some(()));
    assert!(up.interrupt().success());

    let (office, workplace) = ("state/office/office.db", "state/workplace/workplace.db");
    let read = |file: &str| fs::read(site.path(file)).unwrap();
    let spoilt: &[(&str, Option<&[u8]>, &str)] = &[
        (workplace, None, "workplace.db is missing"),
        (workplace, Some(&read("backup/workplace/workplace.db")[..]), "workplace.db is older than the office's store"),
        (office, None, "office.db is missing"),
        (office, Some(&b""[..]), "office.db is empty"),
        (office, Some(&read(office)[..10_000]), "office.db: the file is damaged or cut short"),
        (office, Some(&b"This is no database."[..]), "office.db: the file is damaged or cut short"),
    ];
    for &(file, content, cause) in spoilt {
        let sound = read(file);
        match content {
            Some(content) => site.write(file, content),
            None => fs::remove_file(site.path(file)).unwrap(),
        }
        // A refused start must leave nothing that lets the next one through.
        for _ in 0..2 {
            let refusal = site.refused(&["up", "--port", "0"]);
            assert!(refusal.contains(cause) && refusal.contains("`ost restore`"), "{refusal}");
        }
        site.write(file, sound);
    }
}

#[test]
fn tables_and_files_that_do_not_belong_together_are_refused() {
    let mut site = with_a_history();
    let file = |name: &str| format!("sqlite://{}", site.path(name).display());
    let (kept, moved, mistyped) = (file("backup/office/office.db"), file("db/team.db"), file("db/taem.db"));
    let rows = site.ost(&["backup", "../backup"])["rows"].take();
    assert!(site.refused(&["store", "copy", "sqlite", "sqlite::memory:"]).starts_with("store.in_memory"));
    assert_no_start_on_a_spoilt_file(&site);
    assert_eq!(site.ost(&["store", "copy", &kept, &moved])["rows"], rows, "the workplace's tables come too");
    for own in ["state/office/office.db", "state/workplace/workplace.db"] {
        fs::remove_file(site.path(own)).unwrap();
    }

    for url in [&*mistyped, "sqlite"] {
        site.env.insert(URL, url.into());
        let refusal = site.refused(&["up", "--port", "0"]);
        assert!(refusal.starts_with("store.empty") && refusal.contains("team.db"), "{refusal}");
        assert!(site.run(&["doctor"]).out.contains("FAIL  store (office)"));
    }
    site.env.insert(URL, moved.into());
    assert!(site.run(&["doctor"]).out.contains("team_file, store, "));
    assert_eq!(site.ost(&["ledger", "verify"])["intact"], true);

    site.env.insert("OUTSTAFF_STATE_DIR", site.path("another volume").into());
    assert!(site.refused(&["up", "--port", "0"]).contains("`shop` has pull requests"));
}

/// A digest of each table that a copy holds.
fn digests(url: &str) -> Vec<String> {
    let copied =
        "SELECT tablename FROM pg_tables WHERE tablename ~ '^(office|local)_' AND tablename !~ 'recall|migrations'
        ORDER BY 1";
    let digest = |table| format!("SELECT '{table}', md5(string_agg(t::text, ',' ORDER BY t::text)) FROM {table} t");
    let all = Vec::from_iter(sql(url, copied).lines().map(digest)).join(" UNION ALL ");
    sql(url, &format!("{all} ORDER BY 1")).lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_that_is_copied_there_and_back_equals_the_original() {
    let mut site = with_a_history();
    let (before, there, again) = (record(&site), fresh_database(), fresh_database());
    site.env.insert(URL, there.clone().into());
    assert!(site.refused(&["up"]).starts_with("store.empty"));
    let rows = site.ost(&["store", "copy", "sqlite", &there])["rows"].clone();
    assert_eq!(record(&site), before);
    assert!(site.refused(&["store", "copy", "sqlite", &there]).starts_with("store.not_empty"));
    site.env.remove(URL);
    assert!(site.refused(&["up"]).starts_with("store.elsewhere"));

    let back = format!("sqlite://{}", site.path("back/team.db").display());
    assert_eq!(site.ost(&["store", "copy", &there, &back])["rows"], rows);
    site.env.insert(URL, back.clone().into());
    assert_eq!(record(&site), before);
    site.ost(&["store", "copy", &back, &again]);
    assert_eq!(digests(&again), digests(&there));

    site.env.insert(URL, again.clone().into());
    assert_it_goes_on(&site, "ACME-2");
    let _up = site.up();
    assert!(site.refused(&["store", "copy", &again, &fresh_database()]).starts_with("office.already_running"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let (mut site, url) = (site(), fresh_database());
    site.team(json!({}), json!([]));
    site.env.insert(URL, url.clone().into());
    drop(site.up());
    sql(&url, "INSERT INTO local_migrations VALUES ('9999_from_the_future', 0)");
    let contents = || (digests(&url), sql(&url, "SELECT term FROM outstaff_lease"));
    let before = contents();
    for args in [&["up"][..], &["backup", "../backup"], &["store", "copy", &url, "sqlite"]] {
        assert!(site.refused(args).contains("Upgrade Outstaff"), "{args:?}");
    }
    assert_eq!(contents(), before);
    assert!(!site.path("backup").exists() && !site.path("state/office/office.db").exists());
}
