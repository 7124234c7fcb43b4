use std::io::Write;
use std::net::TcpStream;

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, gate, round};
use reqwest::Method;
use serde_json::json;

use super::Reader;
use crate::api::Api;
use crate::site;

/// It would end an attribute, an element or a comment, and would be a file's name too.
const MARKUP: &str = r#"x"'--><img src=x onerror=alert(1)><script>alert(2)<!--"#;

const WORK: &str = r#"
git switch -q -c "feat/$OUTSTAFF_TICKET"
text=$(cat "$SHARED/text") name=$(cat "$SHARED/name")
printf '%s\n"%s"\n// %s\n' "$text" "$name" "$name" > "$name.js"
git add . && git commit -q -m "$name" && git push -q -u origin HEAD
ost pr open --title "$name" --body "$text"
ost artifact publish "$SHARED/text" --title "$name" --name "$name.md"
ost artifact publish "$SHARED/text" --title "$name" --name page.html
ost note add "$name"
echo "$text"
"#;

/// A team that has been given markup wherever people write.
pub(super) fn with_markup_everywhere(site: &Site) -> Up {
    let text = format!(
        "{MARKUP}\n\n</textarea></div>{MARKUP}\n\n[a](javascript:alert(3)) ![b](https://shop.example/b.png) \
         <javascript:alert(4)> https://shop.example/\"onfocus=alert(5)\n\n|a|\n|:-:|\n|b|\n\n```\"><b>\ncode\n```"
    );
    site.write("shared/text", &text);
    site.write("shared/name", MARKUP);
    site.commit("work.sh", WORK);
    let check = json!({ "name": MARKUP, "run": r#"cat "$SHARED/text"; false"# });
    let said = json!({ "say": text });
    let rounds = json!([
        { "when": { "kind": "assigned" }, "steps": [{ "run": "sh -e work.sh" }, said] },
        { "when": { "kind": "chat" }, "steps": [said] },
        round(json!({}), &["ost handback silent"]),
    ]);
    site.team(json!({ "repos": [site.repo(json!({ "checks": [check] }))] }), rounds);
    let up = site.up();
    let api = Api::of(&up);
    api.verb("ticket_create", json!({ "title": MARKUP, "body": text, "assignee": "sam", "label": ["<img src=x>"] }));
    site.until("its check has failed", || site.rounds().contains(&"sam ci_failed".to_owned()).then_some(()));
    let doc = api.verb("doc_create", json!({ "title": MARKUP, "body": text, "ticket": "ACME-1" }))["id"].take();
    let writes = [
        ("doc_comment", json!({ "id": doc, "body": text, "on": MARKUP })),
        ("ticket_comment", json!({ "key": "ACME-1", "body": text })),
        ("ticket_attach", json!({ "key": "ACME-1", "name": MARKUP, "file": "PGltZz4=" })),
        ("pr_review", json!({ "number": 1, "body": text, "comment": [format!("{MARKUP}.js:1:{text}")] })),
        ("chat", json!({ "handle": "sam", "message": text })),
        ("mail_send", json!({ "to": "sam", "subject": MARKUP, "body": text })),
    ];
    writes.into_iter().for_each(|(verb, options)| _ = api.verb(verb, options));
    site.until("all is answered", || (site.rounds().contains(&"sam mail".to_owned()) && site.is_quiet()).then_some(()));
    up
}

#[test]
fn markup_stays_text_on_every_page() {
    let site = site();
    let up = with_markup_everywhere(&site);
    let reader = Reader::of(&up);
    let pages = reader.every_page();
    for (path, page) in &pages {
        let (_, main) = page.split_once("<main").unwrap();
        for tag in main.split('<').map(|rest| rest.split('>').next().unwrap()) {
            let outside_quotes: String = tag.split('"').step_by(2).collect();
            let is_foreign = ["img", "script", "!--"].iter().any(|name| tag.starts_with(name))
                || [" on", " style="].iter().any(|attribute| outside_quotes.contains(attribute))
                || tag.contains("href=\"javascript");
            assert!(!is_foreign, "{path}: <{tag}>");
        }
    }
    let kinds = ["/board", "/tickets/", "/pulls/shop/1", "/pulls/shop/1/log", "/rounds/", "/why/", "/chat/", "/docs/"];
    for kind in kinds.into_iter().chain(["/mail/", "/artifacts/", "/team/sam/vault/"]) {
        let shows_it =
            |(path, page): (&String, &String)| path.starts_with(kind) && page.contains("&lt;img src=x onerror");
        assert!(pages.iter().any(shows_it), "no page below {kind} shows the text: {:#?}", pages.keys());
    }
    let artifact = pages.keys().find(|path| path.starts_with("/artifacts/")).unwrap();
    let saved = reader.get(&format!("{artifact}/file"));
    assert!(saved.header("content-disposition").starts_with("attachment;"));
    assert_eq!((saved.header("content-type"), &saved.text), ("application/octet-stream", &site.read("shared/text")));
}

#[test]
fn an_empty_office_says_on_each_page_what_to_do_next() {
    let site = site();
    site.team(json!({}), json!([]));
    let up = site.up();
    site.ost(&["vault", "path", "sam"]);
    let pages = Reader::of(&up).every_page();
    let advice = [
        ("/", "Give an agent a ticket"),
        ("/team", "Assign sam a ticket"),
        ("/board", "An agent starts on a ticket as soon as"),
        ("/pulls", "An agent opens one when"),
        ("/chat", "Ask sam a question"),
        ("/docs", "Write down a plan"),
        ("/mail", "Write to an agent"),
        ("/why", "File a ticket"),
        ("/spend", "in the team file sets a limit"),
        ("/health/ledger", "are intact"),
    ];
    for (path, words) in advice {
        assert!(pages[path].contains(words), "{path}: {}", pages[path]);
    }
}

#[test]
fn a_diff_has_each_files_name_and_each_lines_numbers() {
    let site = site();
    site.commit("kept.rs", &String::from_iter((1..=20).map(|line| format!("let n = {line};\n"))));
    site.commit("old name.txt", "A long enough line to be known again after a rename.\n");
    let change = r#"git switch -q -c work && sed -i '12s/.*/-- "two"/' kept.rs && git mv 'old name.txt' 'né "w".txt' && printf '\0' > logo.bin && seq 30000 > zz.txt && git add . && git commit -q -m Change && git push -q -u origin HEAD && ost pr open --title Change"#;
    site.team(json!({}), json!([round(json!({}), &[change])]));
    let up = site.up();
    site.until_ticket(&site.file("Change", "sam"), "review", "ada");
    let reader = Reader::of(&up);
    let page = reader.page("/pulls/shop/1");
    let shown = [
        r#"<div class="line removed"><i>12</i><i></i><code><span class="k">let</span> n = <span class="n">12</span>;"#,
        r#"title="Comment">12</button><code>-- <span class="s">&quot;two&quot;</span></code>"#,
        r#"data-path="né &quot;w&quot;.txt""#,
        "rename from old name.txt",
        r#"logo.bin</bdi><span class="pill plain">new</span><span class="pill plain">binary"#,
        "+30000",
        "A page shows 20000 lines.",
    ];
    for part in shown {
        assert!(page.contains(part), "{part}\n\n{page:.9000}");
    }
    let version = page.split("data-version=\"").nth(1).unwrap().split('"').next().unwrap();
    let again =
        || reader.request(Method::GET, "/pulls/shop/1").bearer_auth(&up.token).header("outstaff-shown", version);
    assert!(!reader.send(again()).text.contains("kept.rs"), "an open page is not sent the same diff again");
    site.ost(&["pr", "review", "1", "--comment", "kept.rs:12:Why?"]);
    assert!(reader.send(again()).text.contains("kept.rs:12"));
}

#[test]
fn cost_is_on_the_ticket_and_a_price_that_is_not_known_is_never_zero() {
    let site = site();
    let spends = |title: &str, spend| {
        let close = json!({ "run": r#"ost ticket move "$OUTSTAFF_TICKET" done"# });
        json!({ "when": { "title": title }, "steps": [{ "spend": spend }, close] })
    };
    let rounds = [
        spends("Priced", json!({ "input": 1500, "usd": "1.25" })),
        spends("New", json!({ "input": 9, "model": "new" })),
    ];
    site.team(json!({ "budgets": { "day": 5 } }), json!(rounds));
    let up = site.up();
    ["Priced", "New"].into_iter().for_each(|title| _ = site.until_ticket(&site.file(title, "sam"), "done", "sam"));
    let shown = [
        ("/tickets/ACME-1", "$1.25"),
        ("/rounds/w1", "$1.25"),
        ("/tickets/ACME-2", ">unknown<"),
        ("/spend", "$1.25 + unknown"),
        ("/spend", "of $5.00"),
    ];
    for (path, words) in shown {
        let page = Reader::of(&up).page(path);
        assert!(page.contains(words) && !page.contains("$0.00"), "{path}: {page}");
    }
    assert_eq!(Reader::of(&up).get("/rounds/w1?run=9").status, 404);
}

#[test]
fn browsers_that_read_nothing_hold_up_neither_the_work_nor_the_end() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[&gate("go"), r#"ost ticket move "$OUTSTAFF_TICKET" done"#])]));
    let up = site.up();
    let stall = |_| {
        let mut socket = TcpStream::connect(up.url.trim_start_matches("http://")).unwrap();
        write!(socket, "GET /live HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n", up.token).unwrap();
        socket
    };
    let _stalled = Vec::from_iter((0..50).map(stall));
    let key = site.file("Work", "sam");
    site.until("it runs", || site.path("shared/go.reached").exists().then_some(()));
    assert!(Reader::of(&up).page("/team").contains("Working"));
    site.write("shared/go", "");
    site.until_ticket(&key, "done", "sam");
    assert!(up.interrupt().success());
}

#[test]
fn a_review_and_a_merge_are_for_the_commits_that_the_page_shows() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    let up = site.up();
    site.until_ticket(&site.file("Say hi", "sam"), "review", "ada");
    let head = site.ost(&["pr", "status", "1"])["head_commit"].as_str().unwrap().to_owned();
    let page = Reader::of(&up).page("/pulls/shop/1");
    for verb in ["pr_review", "pr_merge"] {
        let (_, form) = page.split_once(&format!("verbs/{verb}")).unwrap();
        assert!(form.split('>').next().unwrap().contains(&head), "{verb}: {page}");
    }
    let other = "0".repeat(40);
    assert!(site.refused(&["pr", "review", "1", "--approve", "--head", &other]).starts_with("pr.moved_on"));
    assert!(site.refused(&["pr", "merge", "1", "--head", &other]).starts_with("pr.moved_on"));
    assert_eq!(site.ost(&["pr", "status", "1"])["approved_by"], json!([]));
    site.ost(&["pr", "merge", "1", "--head", &head[..8]]);
    assert_eq!(site.ost(&["pr", "status", "1"])["state"], "merged");
}
