//! Each limit of the manual: at it things work, and past it comes a refusal. `ost` runs under a cap on its memory and
//! its CPU time, so an input that made it swell or spin would kill it.

use std::io::Write;
use std::process::Command;

use futures_util::{SinkExt, StreamExt};
use outstaff_core::chat::MESSAGE_LIMIT;
use outstaff_core::limits::*;
use outstaff_core::notes::{NOTE_LIMIT, NOTES_LIMIT};
use outstaff_core::protocol::FRAME_LIMIT;
use outstaff_core::verbs::{FILE_LIMIT, TEXT_LIMIT};
use outstaff_fixtures::site::{Ran, Site, round};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::tungstenite::Message;

use crate::OST;
use crate::api::Api;

const TEAM: &str = include_str!("../../../fixtures/teams/built-in.yaml");
const SCENARIO: &str = "world: { tickets: { ACME-1: {} } }\nevent: { type: ticket.created, ticket: ACME-1 }\n";

/// The figures of the manual's table, a row on each line.
fn figures() -> Vec<Vec<String>> {
    let size = in_units;
    let count = |count: usize| match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", count / 1000, count % 1000),
    };
    vec![
        vec![size(YAML_BYTES)],
        vec![count(YAML_DEPTH)],
        vec![count(YAML_ENTRIES)],
        vec![size(YAML_COPIED_BYTES)],
        vec![count(SCRIPT_TITLES), count(SCRIPT_TITLE_BYTES)],
        vec![count(CATALOG_FILES), size(CATALOG_FILE_BYTES)],
        vec![count(CATALOG_TAG_BYTES), count(CATALOG_ELIFS)],
        vec![size(SECRET_BYTES)],
        vec![size(SHELL_LINE_BYTES)],
        vec![count(SHELL_DEPTH), count(SHELL_CASE_DEPTH)],
        vec![size(TEXT_LIMIT)],
        vec![size(FILE_LIMIT)],
        vec![count(TELL_CHARS)],
        vec![count(QUESTION_CHARS)],
        vec![count(MESSAGE_LIMIT)],
        vec![size(BODY_BYTES), count(POST_PARTS)],
        vec![count(NOTE_LIMIT), count(NOTES_LIMIT)],
        vec![size(NOTES_FILE_BYTES)],
        vec![size(outstaff_core::vault::LARGEST_FILE)],
        vec![count(TITLE_CHARS)],
        vec![count(NAME_CHARS)],
        vec![count(MOST_IN_A_LIST)],
        vec![size(BODY_BYTES), size(ATTACHMENT_BYTES)],
        vec![size(PUSH_BYTES), count(REFS_IN_A_PUSH)],
        vec![count(REF_NAME_BYTES)],
        vec![size(FETCH_REQUEST_BYTES)],
        vec![size(FRAME_LIMIT)],
        vec![size(REQUEST_BYTES)],
        vec![size(WEBHOOK_BYTES)],
        vec![size(WORKPLACE_REQUEST_BYTES)],
        vec![size(MCP_REQUEST_BYTES)],
        vec![size(SERVICE_REPLY_BYTES)],
        vec![size(PROGRAM_MESSAGE_BYTES)],
    ]
}

#[test]
fn the_manual_has_the_figures_of_the_code() {
    let table = include_str!("../../../docs/limits.md").lines().skip_while(|line| !line.starts_with("|---")).skip(1);
    let in_bold = |row: &str| Vec::from_iter(row.split("**").skip(1).step_by(2).map(str::to_owned));
    assert_eq!(Vec::from_iter(table.take_while(|line| line.starts_with('|')).map(in_bold)), figures());
}

/// A machine whose `ost` has 512 MiB for its data and 20 seconds of CPU, which is ample for a debug build.
fn capped() -> (Site, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let (ost, script) =
        (folder.path().join("ost"), format!("#!/bin/sh\nulimit -d 524288 && ulimit -t 20 && exec '{OST}' \"$@\"\n"));
    // By another process: a file that this one had open for writing could not be run while another test forks.
    Ran::of(Command::new("sh").args(["-c", r#"printf %s "$1" > "$0" && chmod +x "$0""#]).arg(&ost).arg(script))
        .succeeded();
    (Site::new(ost), folder)
}

/// Runs a command that must refuse in so many words.
#[track_caller]
fn assert_refuses(site: &Site, args: &[&str], words: &str) {
    let ran = site.run(args);
    let said = ran.out + &ran.err;
    assert!(ran.code == Some(1) && said.contains(words), "{:?}, without `{words}`: {said:.2000}", ran.code);
}

/// The text, with a comment that brings it to this size.
fn padded(text: &str, bytes: usize) -> String {
    format!("{text}{}", "#".repeat(bytes - text.len()))
}

#[test]
fn team_files_scripts_and_scenarios() {
    let (site, _ost) = capped();
    let doubling = String::from_iter((1..60).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)));
    let merging =
        String::from_iter((1..60).map(|n| format!("a{n}: &a{n} {{ <<: [*a{0}, *a{0}], k{n}: *a{0} }}\n", n - 1)));
    let files: [(_, &[&str], _); 3] = [
        ("shop/.outstaff/script.yaml", &["validate"], "rounds: []\n"),
        ("shop/.outstaff/team.yaml", &["validate"], TEAM),
        ("shop/scenario.yaml", &["policy", "test", "scenario.yaml"], SCENARIO),
    ];
    files.iter().for_each(|(name, _, sound)| site.write(name, sound));
    for (name, args, sound) in files {
        for (text, refusal) in [
            (padded(sound, YAML_BYTES + 1), "larger than the limit of 1 MiB"),
            ("[".repeat(YAML_BYTES), "file.too_deep"),
            ("- ".repeat(YAML_BYTES / 2), "file.too_deep"),
            (format!("[{}]", "{},".repeat(YAML_ENTRIES + 1)), "file.too_many_entries"),
            (format!("a0: &a0 x\n{doubling}"), "file.too_many_aliases"),
            (format!("a0: &a0 {{ k: x }}\n{merging}"), "file.too_many_aliases"),
        ] {
            site.write(name, text);
            assert_refuses(&site, args, refusal);
        }
        site.write(name, padded(sound, YAML_BYTES));
        site.ost(args);
        site.write(name, sound);
    }
    assert_refuses(&site, &["policy", "test", "/dev/zero"], "larger than the limit of 1 MiB");

    let titles = |title: &str, count| format!("rounds:\n{}", format!("- when: {{ title: '{title}' }}\n").repeat(count));
    for (text, refusal) in [
        (titles("a", SCRIPT_TITLES + 1), "200 rounds may have a `title`"),
        (titles(&"a".repeat(SCRIPT_TITLE_BYTES + 1), 1), "it may have 1000 bytes"),
        (titles(r"(\w{999}){999}", 1), "exceeds size limit"),
    ] {
        site.write("shop/.outstaff/script.yaml", text);
        assert_refuses(&site, &["validate"], refusal);
    }
    site.write("shop/.outstaff/script.yaml", titles(&"a".repeat(SCRIPT_TITLE_BYTES), SCRIPT_TITLES));
    site.ost(&["validate"]);
}

#[test]
fn a_team_file_on_one_long_line_is_edited_and_the_deepest_condition_is_judged() {
    let (site, _ost) = capped();
    let mut team: Value = serde_yaml::from_str(TEAM).unwrap();
    team["humans"] = (0..YAML_ENTRIES / 4).map(|n| json!({ "name": format!("é{n}") })).collect();
    site.write("shop/.outstaff/team.yaml", team.to_string());
    site.ost(&["hire", "kim", "--role", "reviewer"]);
    assert_eq!(site.ost(&["team"])["people"][1]["handle"], "kim");

    let (site, _ost) = capped();
    let with_nots = |nots| {
        let when = (0..nots).fold(json!({ "has_label": "a" }), |inner, _| json!({ "not": inner }));
        let policy = json!({ "id": "deep", "on": "ticket.created", "when": when, "then": [{ "drop": "Deep." }] });
        site.team(json!({ "policies": { "custom": [policy] } }), json!([]));
    };
    with_nots(YAML_DEPTH - 4);
    assert_refuses(&site, &["validate"], "file.too_deep");
    with_nots(YAML_DEPTH - 5);
    let _up = site.up();
    let key = site.file("Deep", "ada");
    site.until("it is judged", || site.run(&["explain", &key]).out.contains("Deep.").then_some(()));
}

#[test]
fn catalogs() {
    let (site, _ost) = capped();
    site.team(json!({}), json!([]));
    let (part, filled) = ("shop/.outstaff/catalog/parts/change.md", |unit: &str| unit.repeat(250_000 / unit.len()));
    for (text, refusal) in [
        ("a".repeat(CATALOG_FILE_BYTES + 1), "larger than the limit of 256 KiB"),
        (format!("{{{{ name{} }}}}", filled("~name")), "a tag must close within 200 bytes"),
        (format!("{{% if pr %}}{}{{% endif %}}", filled("{% elif pr %}")), "a file may have 50 `elif`"),
        (format!("{{% set a = name %}}{}", "{% set a = a ~ a %}".repeat(60)), "ran out of fuel"),
        (filled("`ost x`\n"), "catalog.unknown_verb"),
        (String::from_iter((0..20_000).map(|n| format!("{{{{v{n}}}}}\n"))), "catalog.unknown_variable"),
    ] {
        site.write(part, text);
        assert_refuses(&site, &["validate"], refusal);
    }
    site.write(part, "a".repeat(CATALOG_FILE_BYTES));
    (1..CATALOG_FILES).for_each(|n| site.write(&format!("shop/.outstaff/catalog/references/{n}.md"), "a"));
    site.ost(&["validate"]);
    site.write("shop/.outstaff/catalog/references/0.md", "a");
    assert_refuses(&site, &["validate"], "at most 1000 files");
}

#[test]
fn shell_lines_and_secrets() {
    let (site, _ost) = capped();
    let nested = |depth| format!("{}true{}", "echo $(".repeat(depth), ")".repeat(depth));
    site.team(json!({}), json!([]));
    let rule = |line: &str| site.ost(&["permissions", "check", "--person", "sam", line])["rule"].take();
    assert_eq!(rule(&nested(SHELL_DEPTH - 1)), Value::Null);
    for line in [nested(SHELL_DEPTH), nested(15_000), "{a,b}".repeat(20_000), "eval ".repeat(20_000)] {
        assert_eq!(rule(&line), "shell.too_complex");
    }

    let step = |title: &str, bytes: usize| {
        let line = format!(": <<'END'\n{}END", "text\n".repeat(bytes / 5));
        round(json!({ "title": title }), &[&line, r#"ost ticket move "$OUTSTAFF_TICKET" done"#])
    };
    site.team(json!({}), json!([step("Long", 127 << 10), step("Too long", 129 << 10)]));
    let up = site.up();
    site.until_ticket(&site.file("Long", "sam"), "done", "sam");
    site.file("Too long", "sam");
    site.until("the system refuses it", || site.read("up.out").contains("Argument list too long").then_some(()));
    drop(up);

    site.team(
        json!({ "integrations": { "runtime": { "adapter": "claude", "file": null, "command": "true" } } }),
        json!([]),
    );
    site.write("secrets/ANTHROPIC_API_KEY", "a".repeat(SECRET_BYTES + 1));
    assert_refuses(&site, &["up", "--port", "0"], "ANTHROPIC_API_KEY: it is larger than the limit of 1 MiB");
}

#[test]
fn bodies_and_files() {
    let (site, _ost) = capped();
    site.team(json!({}), json!([]));
    let _up = site.up();
    let (key, title) = (site.file("Large", "ada"), "é".repeat(TITLE_CHARS));
    for (args, limit) in [
        (&["ticket", "create", "--title", &title, "--body-file", "big"][..], TEXT_LIMIT),
        (&["ticket", "comment", &key, "--body-file", "big"], TEXT_LIMIT),
        (&["doc", "create", "--title", "Large", "--body-file", "big"], TEXT_LIMIT),
        (&["ticket", "attach", &key, "big"], FILE_LIMIT),
    ] {
        site.write("shop/big", "a".repeat(limit + 1));
        assert_refuses(&site, args, &format!("big is larger than {}", in_units(limit)));
        site.write("shop/big", "a".repeat(limit));
        site.ost(args);
    }
    assert_eq!(site.ost(&["ticket", "show", "ACME-2"])["body"].as_str().unwrap().len(), TEXT_LIMIT);
    assert_refuses(&site, &["ticket", "attach", &key, "/dev/zero"], "is larger than 5 MiB");
    assert_refuses(&site, &["ticket", "create", "--title", &format!("{title}!")], "longer than 4096 characters");

    let mut assistant = site.ost_command(&["mcp"]);
    let ping = |bytes: usize| {
        let request = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
        format!("{request}{}\n", " ".repeat(bytes - request.len() - 1))
    };
    site.write("requests", ping(MCP_REQUEST_BYTES + 1) + &ping(MCP_REQUEST_BYTES));
    let answers = Ran::of(assistant.stdin(std::fs::File::open(site.path("requests")).unwrap())).succeeded();
    let (refused, answered) = answers.split_once('\n').unwrap();
    assert!(refused.contains("at most 4 MiB") && answered.contains("result"), "{answers}");
}

/// Sends the start of a body that would be 1 TiB long, and gives the answer, which must come before the rest does.
fn answer_to_endless_body(url: &str, path: &str, token: &str, bytes: usize) -> String {
    let host = url.trim_start_matches("http://");
    let mut stream = std::net::TcpStream::connect(host).unwrap();
    let head = format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", 1u64 << 40);
    stream.write_all(format!("POST {path} HTTP/1.1\r\n{head}\r\n\r\n{}", " ".repeat(bytes)).as_bytes()).unwrap();
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn requests_and_frames() {
    let (site, _ost) = capped();
    site.team(json!({}), json!([]));
    let up = site.up();
    let api = Api::of(&up);
    for (path, limit) in [("/api/verbs/team", REQUEST_BYTES), ("/webhooks/vcs", WEBHOOK_BYTES)] {
        let answer = answer_to_endless_body(&up.url, path, &up.token, limit + 1);
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains(&in_units(limit)), "{answer}");
    }
    let post = |verb: &str, body: String| api.call(Method::POST, &format!("/api/verbs/{verb}"), body);
    assert_eq!(post("team", format!("{{}}{}", " ".repeat(REQUEST_BYTES - 2))).0, 200);
    assert_eq!(
        api.deliver("vcs", ("x-any", "a"), " ".repeat(WEBHOOK_BYTES)),
        404,
        "it is read, and the forge has none"
    );
    for (body, code) in [
        (format!("{{\"title\":{}", "[".repeat(REQUEST_BYTES / 2)), "request.body"),
        (json!({ "title": "A", "body": "a".repeat(TEXT_LIMIT + 1) }).to_string(), "option.too_long"),
        (json!({ "title": "A", "assignee": "a".repeat(TEXT_LIMIT) }).to_string(), "person.unknown"),
    ] {
        assert_eq!(post("ticket_create", body).1["error"]["code"], code);
    }

    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let url = up.url.replace("http", "ws") + "/agent";
        let (mut socket, _) = tokio_tungstenite::connect_async(url).await.unwrap();
        socket.send(Message::text("[".repeat(FRAME_LIMIT))).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap().to_text().unwrap().contains("protocol.malformed"));
        // The head of a masked text frame, and none of its bytes.
        let head = [&[0x81, 0xff][..], &(FRAME_LIMIT as u64 + 1).to_be_bytes(), &[0; 4]].concat();
        socket.get_mut().write_all(&head).await.unwrap();
        let Some(Ok(Message::Close(Some(farewell)))) = socket.next().await else {
            panic!("it was not closed in words")
        };
        assert_eq!((farewell.code.into(), &*farewell.reason), (1009u16, "A frame may have at most 1 MiB. Send less."));
    });
    assert_eq!(site.file("It still answers", "ada"), "ACME-1");
}

#[test]
fn pushes() {
    let (site, _ost) = capped();
    site.team(json!({}), json!([]));
    site.ost(&["remote", "add"]);
    let up = site.up();
    let push = |refspec: &str| Ran::of(site.command("git").args(["push", "--quiet", "outstaff", refspec]));
    let branch = |bytes: usize| format!("HEAD:refs/heads/{}", "a".repeat(bytes - "refs/heads/".len()));
    push(&branch(REF_NAME_BYTES)).succeeded();
    assert!(push(&branch(REF_NAME_BYTES + 1)).err.contains("250"));

    // Git itself takes a minute to match this many refs, so this is what it would then send.
    let (none, head) = ("0".repeat(40), site.git(&["rev-parse", "HEAD"]));
    let update = |n| format!("{none} {head} refs/tags/{n}");
    let packets = (0..=REFS_IN_A_PUSH).map(update).map(|line| format!("{:04x}{line}", line.len() + 4));
    let running: Value = serde_json::from_str(&site.read("state/running.json")).unwrap();
    let forge = Api::with_token(&up, running["remotes"]["shop"]["password"].as_str().unwrap());
    let answer = forge.posted("/git/shop.git/git-receive-pack", String::from_iter(packets) + "0000");
    assert_eq!(answer, "0038\u{3}A push may update 10000 refs. Push fewer at a time.0000");
    assert_eq!(site.git(&["ls-remote", "--tags", "outstaff"]), "");
}
