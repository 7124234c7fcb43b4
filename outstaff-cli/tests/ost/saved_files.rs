//! Files as people save them give the same result, or a message that says how to save them.

use insta::assert_snapshot;
use outstaff_fixtures::site::{Site, person};
use serde_json::json;

use crate::site;

const TEAM: &str = "\
---
team: { name: 2048, product: 'Café № 1' }
humans:
  - name: Zoë
repos:
  - { name: 007, url: ., kind: primary, env: { KEY: { secret: SHOP_KEY } } }
people:
  - &first { handle: no, name: Noé, role: writer, model: sonnet, repos: { 007: write } }
  - <<: *first # The same again
    handle:\ton
integrations: { vcs: local, tracker: { adapter: local, project: ACME }, runtime: { adapter: script, file: script.yaml } }
";

const SCRIPT: &str = r#"---
rounds:
  - when: { person: no, title: ^Été }
    steps:
      - run: |
          test "$KEY" = made-up-value
          test $? = 0 && ost ticket comment "$OUTSTAFF_TICKET" 1.10
      - run: ost ticket move "$OUTSTAFF_TICKET" done
"#;

const ROLE: &str = "---\ntitle: Rédacteur\nsummary: Writes.\nprofile: code\n---\nWrite, {{ name }}.\n";

const SCENARIO: &str = "\
world:
  tickets:
    ACME-1: { status: ready, assignee: no }
event: { type: ticket.assigned, actor: zoe, ticket: ACME-1 }
expect:
  - { type: wake, person: no, kind: assigned }
";

const FILES: [(&str, &str); 6] = [
    ("shop/.outstaff/team.yaml", TEAM),
    ("shop/.outstaff/script.yaml", SCRIPT),
    ("shop/.outstaff/catalog/roles/writer.md", ROLE),
    ("shop/scenario.yaml", SCENARIO),
    ("shop/body.md", "# Été\n\nChaud.\n"),
    ("secrets/SHOP_KEY", "made-up-value\n"),
];

fn by_notepad(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

fn by_powershell(text: &str) -> Vec<u8> {
    by_notepad(text).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn saved_on_windows() -> Site {
    let site = site();
    FILES.iter().for_each(|(name, text)| site.write(name, by_notepad(text)));
    site
}

#[test]
fn a_team_whose_files_were_all_saved_on_windows_works() {
    let site = saved_on_windows();
    assert_eq!(site.ost(&["validate"])["problems"], json!([]));
    assert_eq!(site.ost(&["team"])["people"][1]["title"], "Rédacteur");
    assert_eq!(site.ost(&["policy", "test", "scenario.yaml"])["differences"], json!([]));

    let _up = site.up();
    site.ost(&["ticket", "create", "--title", "Été", "--body-file", "body.md", "--assignee", "no"]);
    let ticket = site.until_ticket("ACME-1", "done", "no");
    assert_eq!(ticket["body"].as_str().unwrap().trim_end(), "# Été\n\nChaud.");
    assert_eq!(ticket["comments"][0]["body"], "1.10");

    site.ost(&["hire", "yes", "--role", "reviewer", "--name", "Yaël"]);
    let hired =
        "  - handle: yes\n    name: Yaël\n    role: reviewer\n    model: sonnet\n    repos: { \"007\": read }\n";
    assert_eq!(site.read(FILES[0].0), by_notepad(&TEAM.replace("integrations:", &format!("{hired}integrations:"))));
    site.ost(&["fire", "yes"]);
    assert_eq!(site.read(FILES[0].0), by_notepad(TEAM));
}

#[test]
fn another_encoding_is_named_with_its_file_and_line() {
    let site = saved_on_windows();
    let readers: [&[&str]; 5] = [
        &["hire", "kim", "--role", "pm"],
        &["validate"],
        &["validate"],
        &["policy", "test", "scenario.yaml"],
        &["ticket", "create", "--title", "A", "--body-file", "body.md"],
    ];
    for ((name, text), args) in FILES.into_iter().zip(readers) {
        let (first_line, next) = (&text.as_bytes()[..=text.find('\n').unwrap()], "# é\n");
        let appended = [first_line, &by_powershell("# a")[2..]].concat();
        let latin_1 = [first_line, &Vec::from_iter(next.chars().map(|c| c as u8))].concat();
        for (saved, line) in [(by_powershell(text), 1), (appended, 2), (latin_1, 2)] {
            site.write(name, &saved);
            let ran = site.run(args);
            let said = ran.out + &ran.err;
            assert!(said.contains(&format!("line {line} is not UTF-8 text. Save it as UTF-8.")), "{name}: {said}");
            assert!(ran.code == Some(1) && said.contains(name.rsplit('/').next().unwrap()), "{said}");
            assert_eq!(std::fs::read(site.path(name)).unwrap(), saved);
        }
        site.write(name, text);
    }
}

#[test]
fn validate_checks_each_script_once() {
    let site = site();
    let with_script = |handle, file| {
        let mut person = person(handle, "developer");
        person["runtime"] = json!({ "adapter": "script", "file": file });
        person
    };
    site.team(json!({ "people": [with_script("sam", "script.yaml"), with_script("kim", "kim.yaml")] }), json!([]));
    assert_eq!(site.ost(&["validate"])["problems"][0]["code"], "script.missing");

    site.write("shop/.outstaff/script.yaml", "rounds:\n  - steps:\n      - rnu: make\n    steps: []\n");
    let validated = site.run(&["validate"]);
    assert_eq!(validated.code, Some(1));
    assert_snapshot!(validated.out);
}
