//! The dashboard on an office with a long past: `cargo bench -p outstaff-cli --bench dashboard`, with `-- --quick` for a
//! hundredth of that past. It needs `chromedriver`. `docs/performance.md` has the method.

use std::io::Write;
use std::net::TcpStream;
use std::time::{Instant, SystemTime};

use futures_util::{StreamExt, stream};
use outstaff_adapters::store::SqlStore;
use outstaff_adapters::web::ApiClient;
use outstaff_core::event::Happening;
use outstaff_core::office::{Changes, TraceFilter};
use outstaff_fixtures::browser::Browser;
use outstaff_fixtures::site::{Site, Up, person, round};
use outstaff_fixtures::timing::{millis, percentiles};
use outstaff_ports::{Commit, Store, VerbRunner};
use serde_json::json;
use tokio::runtime::Runtime;

const SAMPLES: usize = 50;

/// Of every ten tickets, so many are in each status.
const STATUSES: [&str; 10] =
    ["done", "done", "done", "done", "done", "backlog", "backlog", "backlog", "ready", "review"];

/// Opens a pull request with as many lines as its ticket's title says, a thousand to a file.
const WORK: &str = r#"git switch -q -c "feat/$OUTSTAFF_TICKET"
lines=$(ost ticket show "$OUTSTAFF_TICKET" | sed -n 's/.*Write \([0-9]*\) lines.*/\1/p' | head -n 1)
seq "$lines" | sed 's|.*|    let total_& = add(lines, "item &", 0.&); // <b>why</b>|' | split -l 1000 --additional-suffix .rs
git add . && git commit -q -m Work && git push -q -u origin HEAD && ost pr open --title "$OUTSTAFF_TICKET Work"
ost artifact publish xaa.rs"#;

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
    site.ost(&["doc", "create", "--title", "Prices", "--body", "Whole cents."]);
    site.ost(&["mail", "send", "agent0", "--subject", "Hello", "--body", "Hello."]);
    site.ost(&["chat", "agent0", "Hello."]);
    site.ost(&["ticket", "comment", "ACME-1", "Thanks."]);
    runtime.block_on(file_tickets(&client(&up), 1000 * scale));
    while !site.is_quiet() {}
    drop(up);
    runtime.block_on(add_events(&site, 1000 * scale, 9));

    let up = site.up();
    println!("{} tickets, {} events", 1000 * scale, 10_000 * scale);
    runtime.block_on(pages(&up));
    let browser = Browser::start();
    browser.open(site.ost(&["open"])["url"].as_str().unwrap());
    let base = browser.run("return document.baseURI").as_str().unwrap().to_owned();
    large_diff(&browser, &base);
    browser.open(&format!("{base}tickets/ACME-3"));
    println!("a comment, until an open page shows it: {}", liveness(&browser, &runtime, &up, "alone"));
    let _stalled = Vec::from_iter((0..200).map(|_| stall(&up)));
    println!("the same with 200 stalled browsers: {}", liveness(&browser, &runtime, &up, "stalled"));
}

fn client(up: &Up) -> ApiClient {
    ApiClient::new(&up.url, up.token.as_str().into()).unwrap()
}

async fn file_tickets(office: &ApiClient, count: usize) {
    let file = async |number: usize| {
        let options =
            json!({ "title": format!("Ticket {number}"), "status": STATUSES[number % 10], "assignee": "ada" });
        office.run("ticket_create", options, None).await.unwrap();
    };
    stream::iter(0..count).map(file).buffer_unordered(16).count().await;
}

/// Copies of a real comment's trace, `each` for every ticket, straight into the store.
async fn add_events(site: &Site, tickets: usize, each: usize) {
    let store = SqlStore::open(&site.path("state/office/office.db")).await.unwrap();
    let of_the_first =
        TraceFilter { about: Some(outstaff_core::ids::Subject::Ticket("ACME-1".into())), ..TraceFilter::latest(50) };
    let mut traces = store.traces(&of_the_first).await.unwrap().into_iter();
    let model = traces.find(|trace| matches!(trace.event.what, Happening::TicketCommented { .. })).unwrap();
    let (epoch, _) = store.load().await.unwrap();
    for (number, first) in (1..).zip((0..tickets * each).step_by(1000)) {
        let copy = |at: usize| {
            let (mut trace, key) = (model.clone(), format!("ACME-{}", 1 + at % tickets).into());
            trace.event.id = format!("tracker:copy-{at}").into();
            if let Some(ticket) = &mut trace.situation.ticket {
                std::sync::Arc::make_mut(ticket).ticket.key = Clone::clone(&key);
            }
            trace.event.what = Happening::TicketCommented { ticket: key, comment: "0".into(), body: "Thanks.".into() };
            trace
        };
        let changes = Changes { traces: (first..first + 1000).map(copy).collect(), ..Changes::default() };
        store.commit(&Commit { epoch, number, changes }).await.unwrap();
    }
    store.close().await;
}

async fn pages(up: &Up) {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let paths = "/ /team /team/agent0 /board /board?status=done /board?who=ada /tickets/ACME-1 /pulls /pulls/shop/1 \
        /pulls/shop/2 /rounds/w1 /why /why?about=ACME-500 /why/tracker:copy-5 /chat /docs /docs/1 /mail /spend /health";
    for path in paths.split_whitespace() {
        let (mut took, mut size) = (Vec::new(), 0);
        for _ in 0..SAMPLES {
            let began = Instant::now();
            let reply = client.get(format!("{}{path}", up.url)).bearer_auth(&up.token).send().await.unwrap();
            size = reply.error_for_status().unwrap().bytes().await.unwrap().len();
            took.push(millis(began.elapsed()));
        }
        println!("{path}: {}; {} kB", percentiles(took), size / 1000);
    }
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
        let sent = millis(SystemTime::UNIX_EPOCH.elapsed().unwrap());
        runtime.block_on(office.run("ticket_comment", json!({ "key": "ACME-3", "body": text }), None)).unwrap();
        browser.run("return window.shown").as_f64().unwrap() - sent
    };
    percentiles((0..SAMPLES / 2).map(sample).collect())
}

/// A connection that asks for changes, and reads none.
fn stall(up: &Up) -> TcpStream {
    let mut socket = TcpStream::connect(up.url.trim_start_matches("http://")).unwrap();
    write!(socket, "GET /live HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n", up.token).unwrap();
    socket
}
