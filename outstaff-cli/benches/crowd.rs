//! One `ost office` with 10 connected agents, and then with 1,000.
//!
//! `cargo bench --workspace --bench crowd` prints the figures; `-- --quick` takes 100 agents. It needs Linux, and
//! `ulimit -n` of 4096. The agents are tasks of this process that speak the protocol and hand each round straight back.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use outstaff_adapters::web::{ApiClient, WebSocketLink};
use outstaff_core::act::ActResult;
use outstaff_core::protocol::{AgentMessage, AgentToken, Frame, HandBack, OfficeMessage, VERSION};
use outstaff_core::work::HandBackStatus;
use outstaff_fixtures::cluster::{Cluster, token_of};
use outstaff_fixtures::site::{Site, Up, person};
use outstaff_fixtures::timing::{millis, percentiles};
use outstaff_ports::{OfficeLink, OfficeQueries, VerbRunner};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

const DISPATCHED: usize = 200;
const PATIENCE: Duration = Duration::from_secs(60);

enum News {
    Welcomed,
    Offered(String),
}

#[tokio::main]
async fn main() {
    let most = if std::env::args().any(|argument| argument == "--quick") { 100 } else { 1000 };
    for agents in [10, most] {
        measure(agents).await;
    }
}

async fn measure(count: usize) {
    let site = Site::new(env!("CARGO_BIN_EXE_ost"));
    let handles: Vec<_> = (0..count).map(|number| format!("agent{number}")).collect();
    let people: Vec<_> = handles.iter().map(|handle| person(handle, "developer")).collect();
    // The agents make no act, so their tickets stay ready, and must not be pulled again.
    let pipeline = json!({ "policies": { "idle_pulls_next": { "enabled": false } } });
    site.team(json!({ "people": people, "memory": { "store": "volume" }, "pipeline": pipeline }), json!([]));
    let cluster = Cluster::new(&site, &handles);
    let office = cluster.office();
    let api = ApiClient::new(&office.url, office.token.as_str().into()).unwrap();
    let file = async |title: &str, number: usize| {
        let ticket = json!({ "title": title, "assignee": handles[number % count] });
        api.run("ticket_create", ticket, None).await.unwrap();
    };

    let (tell, mut news) = unbounded_channel();
    let (began, url) = (Instant::now(), cluster.agent_url());
    let mut agents: JoinSet<_> = handles.iter().map(|it| agent(it.clone(), url.clone(), tell.clone())).collect();
    for _ in 0..count {
        next(&mut news).await;
    }
    println!("{count} agents: connected in {:.0} ms, {}", millis(began.elapsed()), memory(&office));

    let mut took = Vec::new();
    for number in 0..DISPATCHED {
        let (title, began) = (format!("Timed {number}"), Instant::now());
        file(&title, number).await;
        while !matches!(next(&mut news).await, News::Offered(offered) if offered == title) {}
        took.push(millis(began.elapsed()));
        while !api.items(None).await.unwrap().is_empty() {
            assert!(began.elapsed() < PATIENCE, "the item is never done");
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }
    println!("  from filing to the offer: {}; {}", percentiles(took), memory(&office));

    site.ost(&["pause"]);
    let mut owed = BTreeSet::new();
    for number in 0..count {
        let title = format!("Queued {number}");
        file(&title, number).await;
        owed.insert(title);
    }
    office.kill();
    let (began, office, mut welcomed) = (Instant::now(), cluster.office(), 0);
    site.ost(&["resume"]);
    while welcomed < count || !owed.is_empty() {
        match next(&mut news).await {
            News::Offered(title) => _ = owed.remove(&title),
            News::Welcomed => welcomed += 1,
        }
    }
    let took = millis(began.elapsed());
    println!("  after a kill, all are back and each has its queued item in {took:.0} ms, {}", memory(&office));
    agents.shutdown().await;
}

async fn next(news: &mut UnboundedReceiver<News>) -> News {
    tokio::time::timeout(PATIENCE, news.recv()).await.ok().flatten().expect("no agent or item is lost")
}

fn memory(office: &Up) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", office.pid())).unwrap();
    let megabytes = |field: &str| {
        let kib = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB")).unwrap();
        kib.parse::<f64>().unwrap() * 1024.0 / 1e6
    };
    let [resident, heap, peak] = ["VmRSS:", "RssAnon:", "VmHWM:"].map(megabytes);
    format!("{resident:.0} MB resident ({heap:.0} MB of it not files), {peak:.0} MB at most")
}

async fn agent(handle: String, url: String, tell: UnboundedSender<News>) {
    loop {
        if let Ok((sender, mut receiver)) = WebSocketLink::new(&url).connect().await {
            let send = |message| sender.send(Frame { id: "0".into(), reply_to: None, message });
            let answer = |id| send(AgentMessage::ActResult(ActResult { id, lines: Vec::new(), error: None }));
            send(AgentMessage::Hello {
                person: handle.as_str().into(),
                token: AgentToken(token_of(&handle)),
                version: VERSION,
            });
            let (mut beats, mut offered) = (tokio::time::interval(Duration::from_secs(15)), None);
            loop {
                let message = tokio::select! {
                    frame = receiver.next() => match frame { Some(frame) => frame.message, None => break },
                    _ = beats.tick() => { send(AgentMessage::Heartbeat { runs: Vec::new() }); continue }
                };
                match message {
                    OfficeMessage::Welcome(welcome) => {
                        welcome.acts.into_iter().for_each(|act| answer(act.id));
                        tell.send(News::Welcomed).ok();
                    }
                    OfficeMessage::Act(act) => answer(act.id),
                    OfficeMessage::Offer(offer) => {
                        tell.send(News::Offered(offer.title)).ok();
                        offered = Some((offer.run, offer.subject));
                        send(AgentMessage::Accept { run: offer.run, runtime: "script".into(), model: "none".into() });
                    }
                    OfficeMessage::Accepted { .. } if let Some((run, subject)) = offered.take() => {
                        send(AgentMessage::Handback(HandBack {
                            run,
                            status: HandBackStatus::Done,
                            summary: String::new(),
                            links: Vec::new(),
                            to_review: vec![subject],
                            journal: None,
                            usage: Vec::new(),
                        }))
                    }
                    _ => {}
                }
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
