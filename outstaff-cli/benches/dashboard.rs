//! A browser on an office with a long past: `cargo bench -p outstaff-cli --bench dashboard`, with `-- --quick` for a
//! hundredth of that past. It needs `chromedriver`. `docs/performance.md` has the method.

mod past;

use std::io::Write;
use std::net::TcpStream;

use outstaff_adapters::store::Location;
use outstaff_fixtures::browser::Browser;
use outstaff_fixtures::site::{Site, Up, person, round};
use outstaff_fixtures::timing::{percentiles, since_epoch};
use outstaff_ports::VerbRunner;
use past::{add_events, client, file_tickets};
use serde_json::json;
use tokio::runtime::Runtime;

const SAMPLES: usize = 25;

/// Of every ten tickets, so many are in each status.
const STATUSES: [&str; 10] =
    ["done", "done", "done", "done", "done", "backlog", "backlog", "backlog", "ready", "review"];

/// Opens a pull request with as many lines as its ticket's title says, a thousand to a file.
const WORK: &str = r#"git switch -q -c "feat/$OUTSTAFF_TICKET"
lines=$(ost ticket show "$OUTSTAFF_TICKET" | sed -n 's/.*Write \([0-9]*\) lines.*/\1/p' | head -n 1)
seq "$lines" | sed 's|.*|    let total_& = add(lines, "item &", 0.&); // <b>why</b>|' | split -l 1000 --additional-suffix .rs
git add . && git commit -q -m Work && git push -q -u origin HEAD && ost pr open --title "$OUTSTAFF_TICKET Work""#;

fn main() {
    let scale = if std::env::args().any(|argument| argument == "--quick") { 1 } else { 100 };
    let (site, runtime) = (Site::new(env!("CARGO_BIN_EXE_ost")), Runtime::new().unwrap());
    site.commit("work.sh", WORK);
    let people = Vec::from_iter((0..10).map(|number| person(&format!("agent{number}"), "developer")));
    site.team(json!({ "people": people }), json!([round(json!({ "kind": "assigned" }), &["sh -e work.sh"])]));
    let up = site.up();
    for title in ["Write 200 lines", "Write 10000 lines"] {
        site.until_ticket(&site.file(title, "agent0"), "review", "ada");
    }
    site.ost(&["ticket", "comment", "ACME-1", "Thanks."]);
    runtime.block_on(file_tickets(&client(&up), 1000 * scale, &STATUSES));
    while !site.is_quiet() {}
    drop(up);
    runtime.block_on(add_events(&Location::File(site.path("state/office/office.db")), 1000 * scale, 9));

    let up = site.up();
    println!("{} tickets, {} events", 1000 * scale, 10_000 * scale);
    let browser = Browser::start();
    browser.open(site.ost(&["open"])["url"].as_str().unwrap());
    let base = browser.run("return document.baseURI").as_str().unwrap().to_owned();
    large_diff(&browser, &base);
    browser.open(&format!("{base}tickets/ACME-3"));
    println!("a comment, until an open page shows it: {}", liveness(&browser, &runtime, &up, "alone"));
    let _stalled = Vec::from_iter((0..200).map(|_| stall(&up)));
    println!("the same with 200 stalled browsers: {}", liveness(&browser, &runtime, &up, "stalled"));
}

fn large_diff(browser: &Browser, base: &str) {
    browser.open(&format!("{base}pulls/shop/2"));
    let measured = browser.run(
        "const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
         return (async () => {
           await frame();
           const loaded = performance.now(), scrolls = [];
           for (let at = 1; at <= 50; at++) {
             const began = performance.now();
             scrollTo(0, document.documentElement.scrollHeight * at / 50);
             await frame();
             scrolls.push(performance.now() - began);
           }
           const began = performance.now();
           [...document.querySelectorAll('.line > button')].at(-1).click();
           await frame();
           return { loaded, scrolls, comment: performance.now() - began };
         })()",
    );
    let [loaded, comment] = ["loaded", "comment"].map(|name| measured[name].as_f64().unwrap());
    let scrolls = percentiles(serde_json::from_value(measured["scrolls"].clone()).unwrap());
    println!("10,000 lines in a browser: shown in {loaded:.0} ms; a jump {scrolls}; a comment box in {comment:.0} ms");
}

fn liveness(browser: &Browser, runtime: &Runtime, up: &Up, label: &str) -> String {
    let office = client(up);
    let sample = |number| {
        let text = format!("Comment {label} {number}.");
        browser.run(&format!(
            "window.shown = new Promise(done => new MutationObserver((_, observer) => {{
               if (document.body.textContent.includes('{text}')) {{ observer.disconnect(); done(Date.now()); }}
             }}).observe(document.body, {{ childList: true, subtree: true, characterData: true }}));
             return new Promise(done => setTimeout(done, 300));"
        ));
        let sent = since_epoch() * 1000.0;
        runtime.block_on(office.run("ticket_comment", json!({ "key": "ACME-3", "body": text }), None)).unwrap();
        browser.run("return window.shown").as_f64().unwrap() - sent
    };
    percentiles((0..SAMPLES).map(sample).collect())
}

/// A connection that asks for changes, and reads none.
fn stall(up: &Up) -> TcpStream {
    let mut socket = TcpStream::connect(up.url.trim_start_matches("http://")).unwrap();
    write!(socket, "GET /live HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n", up.token).unwrap();
    socket
}
