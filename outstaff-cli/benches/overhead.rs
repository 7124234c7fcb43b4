//! What Outstaff itself costs, on the real binary with ten agents and its defaults. No model is called.
//!
//! `cargo bench -p outstaff-cli --bench overhead` prints the figures; `-- --quick` takes small samples. It needs Linux
//! and bash. `docs/performance.md` has the method. With `-- --volume` the agents have no vaults, which shows what those add.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, stream};
use outstaff_adapters::web::ApiClient;
use outstaff_fixtures::site::{Site, Up, person, round};
use outstaff_fixtures::timing::{millis, percentiles};
use outstaff_ports::{OfficeQueries, VerbRunner};
use serde_json::json;

const AGENTS: usize = 10;
const CLIENTS: usize = 8;

/// Logs its ticket and the time, and closes the ticket so that nothing wakes it again.
const AGENT: &str = r#"echo "$OUTSTAFF_TICKET $EPOCHREALTIME" >> "$SHARED/starts"
exec ost ticket move "$OUTSTAFF_TICKET" done
"#;

/// Times a verb as an agent's shell calls it.
const VERBS: &str = r#"for _ in {1..100}; do
  before=$EPOCHREALTIME
  ost ticket show "$OUTSTAFF_TICKET" > /dev/null
  echo "$before $EPOCHREALTIME"
done > "$SHARED/verbs"
exec ost ticket move "$OUTSTAFF_TICKET" done
"#;

struct Plan {
    settle: Duration,
    idle: Duration,
    dispatched: usize,
    burst: usize,
    filed: usize,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let plan = match std::env::args().any(|argument| argument == "--quick") {
        true => Plan {
            settle: Duration::from_secs(1),
            idle: Duration::from_secs(2),
            dispatched: 30,
            burst: 100,
            filed: 500,
        },
        false => Plan {
            settle: Duration::from_secs(60),
            idle: Duration::from_secs(30),
            dispatched: 100,
            burst: 200,
            filed: 1000,
        },
    };
    let site = Site::new(env!("CARGO_BIN_EXE_ost"));
    site.write("shared/agent.sh", AGENT);
    site.write("shared/verbs.sh", VERBS);
    let people: Vec<_> = (0..AGENTS).map(|number| person(&format!("agent{number}"), "developer")).collect();
    let rounds = [
        json!({ "when": { "kind": "chat" }, "steps": [{ "say": "Hello." }] }),
        round(json!({ "title": "verbs" }), &[r#"exec bash "$SHARED/verbs.sh""#]),
        round(json!({}), &[r#"exec bash "$SHARED/agent.sh""#]),
    ];
    let memory = std::env::args().any(|argument| argument == "--volume").then(|| json!({ "store": "volume" }));
    site.team(json!({ "people": people, "pipeline": null, "memory": memory }), json!(rounds));

    let (up, first) = timed(|| site.up());
    println!("first start: {:.0} ms", millis(first));
    let up = warm_starts(&site, up);
    idle(&up, &plan).await;
    let office = ApiClient::new(&up.url, up.token.as_str().into()).unwrap();
    dispatch(&site, &office, &plan).await;
    burst(&site, &office, &up, &plan).await;
    verbs(&site, &office).await;
    chat(&office, &plan).await;
    filing(&office, &plan).await;
}

fn warm_starts(site: &Site, mut up: Up) -> Up {
    let mut took = Vec::new();
    for _ in 0..5 {
        site.until("every agent has its clone", || {
            (0..AGENTS)
                .all(|n| site.path(&format!("state/agents/agent{n}/repos/shop/README.md")).exists())
                .then_some(())
        });
        drop(up);
        let (next, length) = timed(|| site.up());
        up = next;
        took.push(millis(length));
    }
    println!("warm start: {}", percentiles(took));
    up
}

async fn idle(up: &Up, plan: &Plan) {
    tokio::time::sleep(plan.settle).await;
    let before = cpu_time(up.pid());
    tokio::time::sleep(plan.idle).await;
    let share = (cpu_time(up.pid()).saturating_sub(before)).as_secs_f64() / plan.idle.as_secs_f64();
    println!("idle: {}, {:.4}% of a core", memory(up.pid()), share * 100.0);
}

async fn dispatch(site: &Site, office: &ApiClient, plan: &Plan) {
    const WARM_UP: usize = 5;
    let mut took = Vec::new();
    for number in 0..WARM_UP + plan.dispatched {
        let sent = since_epoch();
        let key = file(office, &format!("ticket {number}"), Some(number)).await;
        // Looking sooner would take a core from what is being timed.
        tokio::time::sleep(Duration::from_millis(100)).await;
        let started = site.until("it has started", || starts(site).get(&key).copied());
        until_quiet(office).await;
        took.push((started - sent) * 1000.0);
    }
    println!("ticket to first command: {}", percentiles(took.split_off(WARM_UP)));
}

async fn burst(site: &Site, office: &ApiClient, up: &Up, plan: &Plan) {
    let (began, earlier) = (Instant::now(), starts(site).len());
    let filing =
        stream::iter(0..plan.burst).map(async |number| file(office, &format!("burst {number}"), Some(number)).await);
    filing.buffer_unordered(CLIENTS).count().await;
    site.until("all have started", || (starts(site).len() == earlier + plan.burst).then_some(()));
    until_quiet(office).await;
    let per_second = plan.burst as f64 / began.elapsed().as_secs_f64();
    assert_eq!(site.read("shared/starts").lines().count(), earlier + plan.burst, "each ticket runs once");
    println!("burst of {}: {per_second:.0} finished a second; afterwards {}", plan.burst, memory(up.pid()));
}

async fn verbs(site: &Site, office: &ApiClient) {
    file(office, "verbs", Some(0)).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    until_quiet(office).await;
    let span = |line: &str| {
        line.split_once(' ').map(|(from, to)| (to.parse::<f64>().unwrap() - from.parse::<f64>().unwrap()) * 1000.0)
    };
    println!(
        "a verb from an agent's shell: {}",
        percentiles(site.read("shared/verbs").lines().filter_map(span).collect())
    );
    println!(
        "a verb from a human's shell: {}",
        percentiles((0..100).map(|_| millis(timed(|| site.ost(&["ticket", "show", "ACME-1"])).1)).collect())
    );
}

async fn chat(office: &ApiClient, plan: &Plan) {
    let (mut eyes, mut replies) = (Vec::new(), Vec::new());
    for number in 0..plan.dispatched {
        let (handle, began) = (format!("agent{}", number % AGENTS), Instant::now());
        let sent = office.run("chat", json!({ "handle": handle, "message": "Hello?" }), None).await.unwrap().data;
        let thread = json!({ "handle": handle, "history": true, "thread": sent["id"] });
        while office.run("chat", thread.clone(), None).await.unwrap().data[0]["seen"] != true {}
        eyes.push(millis(began.elapsed()));
        let mut waiting = thread.clone();
        waiting["wait_after"] = sent["id"].clone();
        while office.run("chat", waiting.clone(), None).await.unwrap().data[1].is_null() {}
        replies.push(millis(began.elapsed()));
        until_quiet(office).await;
    }
    println!("chat message to its eyes: {}", percentiles(eyes));
    println!("chat message to its reply: {}", percentiles(replies));
}

async fn filing(office: &ApiClient, plan: &Plan) {
    let began = Instant::now();
    let filing =
        stream::iter(0..plan.filed).map(async |number| file(office, &format!("unassigned {number}"), None).await);
    filing.buffer_unordered(CLIENTS).count().await;
    println!("filing, {CLIENTS} clients: {:.0} a second", plan.filed as f64 / began.elapsed().as_secs_f64());
}

async fn file(office: &ApiClient, title: &str, for_agent: Option<usize>) -> String {
    let options = json!({ "title": title, "assignee": for_agent.map(|number| format!("agent{}", number % AGENTS)) });
    office.run("ticket_create", options, None).await.unwrap().data["key"].as_str().unwrap().to_owned()
}

async fn until_quiet(office: &ApiClient) {
    while office.people().await.unwrap().iter().any(|person| person.queued + person.current.len() > 0) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// When each ticket's first command ran, in seconds since the epoch.
fn starts(site: &Site) -> HashMap<String, f64> {
    let log = site.read("shared/starts");
    log.lines().filter_map(|line| line.split_once(' ')).map(|(key, at)| (key.to_owned(), at.parse().unwrap())).collect()
}

fn since_epoch() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (work(), began.elapsed())
}

/// The content of this file of each of a process's threads.
fn of_threads(pid: u32, file: &str) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| std::fs::read_to_string(thread.path().join(file)).ok()).collect()
}

/// A process and all that it has started.
fn family(pid: u32) -> Vec<u32> {
    let children = of_threads(pid, "children").join(" ");
    children.split_whitespace().flat_map(|child| family(child.parse().unwrap())).chain([pid]).collect()
}

fn cpu_time(pid: u32) -> Duration {
    let threads = family(pid).into_iter().flat_map(|pid| of_threads(pid, "schedstat"));
    threads.filter_map(|stat| stat.split(' ').next()?.parse().ok()).map(Duration::from_nanos).sum()
}

fn memory(pid: u32) -> String {
    let family = family(pid);
    let rollups: String =
        family.iter().filter_map(|pid| std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()).collect();
    let mib = |name| {
        let sizes =
            rollups.lines().filter_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
        sizes.sum::<f64>() / 1024.0
    };
    format!("PSS {:.1} MiB, RSS {:.1} MiB in {} process(es)", mib("Pss:"), mib("Rss:"), family.len())
}
