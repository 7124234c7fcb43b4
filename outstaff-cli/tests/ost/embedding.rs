//! Teams inside this process.

use std::collections::HashMap;
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use axum::routing::get;
use outstaff_adapters::host::SystemClock;
use outstaff_adapters::store::SqlStore;
use outstaff_cli::{EmbeddedTeam, OstProgram, Outstaff, TeamBuilder};
use outstaff_core::event::{Account, FeedEntry, Happening};
use outstaff_core::office::{Doing, TraceFilter};
use outstaff_core::time::Timestamp;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, round};
use outstaff_ports::contract::workplace::eventually;
use outstaff_ports::{Clock, OfficeQueries, Secret, Stop, Store};
use reqwest::{Client, StatusCode, header};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::examples::urgent_to_pm::UrgentToPm;
use crate::{OST, site};

const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

struct YearAhead;

#[async_trait]
impl Clock for YearAhead {
    fn now(&self) -> Timestamp {
        SystemClock.now() + A_YEAR
    }

    async fn sleep_until(&self, moment: Timestamp) {
        tokio::time::sleep(moment.since(self.now())).await;
    }
}

/// A project whose rounds put the secret `WORD` into the file `shared/word`.
fn project() -> Site {
    let site = site();
    let repo = site.repo(json!({ "env": { "WORD": { "secret": "WORD" } } }));
    let steps = [r#"echo "$WORD" > "$SHARED/word""#, OPEN_A_PULL_REQUEST];
    site.team(json!({ "repos": [repo] }), json!([round(json!({ "kind": "assigned" }), &steps)]));
    site
}

fn builder(outstaff: Outstaff, site: &Site, word: &str) -> TeamBuilder {
    let secrets = HashMap::from([("WORD".to_owned(), Secret::from(word))]);
    outstaff.team(site.path("shop"), site.path("state"), OstProgram::at(OST).unwrap()).secrets(secrets)
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

fn client() -> Client {
    Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

async fn deliver(team: &EmbeddedTeam, title: &str) -> Value {
    team.verb("ticket_create", json!({ "title": title, "assignee": "sam" })).await.unwrap();
    eventually("the work to come back", async || {
        let tickets = team.verb("ticket_list", json!({})).await.unwrap().data;
        Some(tickets).filter(|tickets| tickets[0]["assignee"] == "ada")
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn two_teams_in_one_process_and_one_router_do_not_meet() {
    let ((listener, origin), sites, stops) = (listen().await, [project(), project()], [Stop::new(), Stop::new()]);
    let [url_of_one, url_of_two] = ["one", "teams/two"].map(|path| format!("{origin}/{path}"));
    let one = builder(Outstaff::new().policy(UrgentToPm), &sites[0], "first-word").clock(YearAhead);
    let one = one.start(&url_of_one, stops[0].clone()).await.unwrap();
    let two = builder(Outstaff::new(), &sites[1], "second-word").start(&url_of_two, stops[1].clone()).await.unwrap();
    let own = Router::new().route("/", get(async || "the host")).fallback(async || "the host's fallback");
    tokio::spawn(axum::serve(listener, own.merge(one.routes()).merge(two.routes())).into_future());

    let (first, second) = tokio::join!(deliver(&one, "First"), deliver(&two, "Second"));
    for (tickets, title) in [(first, "First"), (second, "Second")] {
        let [ticket] = &tickets.as_array().unwrap()[..] else { panic!("{tickets}") };
        assert_eq!((&ticket["key"], &ticket["title"]), (&json!("ACME-1"), &json!(title)));
    }
    assert_eq!(sites.each_ref().map(|site| site.read("shared/word")), ["first-word\n", "second-word\n"]);
    for (team, is_the_first) in [(&one, true), (&two, false)] {
        let filing = team.office().traces(TraceFilter::latest(100)).await.unwrap().pop().unwrap();
        assert_eq!(filing.to_string().contains("urgent_to_pm"), is_the_first, "{filing}");
        assert_eq!(filing.event.at > SystemClock.now() + A_YEAR / 2, is_the_first);
    }

    let ask = async |url: &str, team: &EmbeddedTeam| {
        client().get(format!("{url}/api/people")).bearer_auth(team.token().expose()).send().await.unwrap()
    };
    assert_eq!(ask(&url_of_one, &one).await.status(), StatusCode::OK);
    assert_eq!(ask(&url_of_two, &one).await.status(), StatusCode::UNAUTHORIZED);
    assert_eq!(ask(&origin, &one).await.text().await.unwrap(), "the host's fallback");

    stops[0].raise();
    one.stopped().await.unwrap();
    assert_eq!(ask(&url_of_one, &one).await.status(), StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(two.verb("pr_list", json!({})).await.unwrap().data[0]["number"], 1);
    stops[1].raise();
    two.stopped().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_dashboard_and_ost_reach_a_team_below_a_prefix() {
    let ((listener, origin), site, stop) = (listen().await, project(), Stop::new());
    let team = builder(Outstaff::new(), &site, "word").start(&format!("{origin}/team/"), stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, team.routes()).into_future());

    let signed_in = client().get(team.dashboard_link()).send().await.unwrap();
    let [place, cookie] = [header::LOCATION, header::SET_COOKIE].map(|it| signed_in.headers()[it].to_str().unwrap());
    assert!(place.starts_with("/team/") && cookie.contains(&format!("Path={place};")), "{place} {cookie}");
    let open = async |page: &str| {
        let request = client().get(format!("{origin}{place}{page}"));
        request.header(header::COOKIE, cookie.split(';').next().unwrap()).send().await.unwrap()
    };
    let home = open("").await.error_for_status().unwrap().text().await.unwrap();
    assert!(home.contains(&format!("<base href=\"{place}\">")), "{home}");
    assert!(open("nowhere").await.text().await.unwrap().contains("There is no such page."));
    let foreign = client().get(team.dashboard_link()).header(header::HOST, "shop.example").send().await.unwrap();
    assert_eq!(foreign.status(), StatusCode::FORBIDDEN);

    assert_eq!(site.ost(&["status"])["people"][0]["handle"], "sam");
    assert!(site.refused(&["down"]).starts_with("office.embedded"));
    stop.raise();
    team.stopped().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_state_directory_has_one_team_at_a_time_and_is_free_after_a_refusal() {
    let ((listener, url), site, stop) = (listen().await, project(), Stop::new());
    let refusal = async |team: TeamBuilder, url: &str| team.start(url, Stop::new()).await.err().unwrap().code;
    let twins = Outstaff::new().policy(UrgentToPm).policy(UrgentToPm);
    assert_eq!(refusal(builder(twins, &site, "word"), &url).await, "policy.id_taken");
    assert_eq!(refusal(builder(Outstaff::new(), &site, "word"), "127.0.0.1:3000").await, "url.invalid");
    assert_eq!(refusal(builder(Outstaff::new(), &site, "word"), &format!("{url}/{{team}}")).await, "url.invalid");

    let team = builder(Outstaff::new(), &site, "word").start(&url, stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, team.routes()).into_future());
    assert_eq!(refusal(builder(Outstaff::new(), &site, "word"), &url).await, "office.already_running");
    assert!(site.refused(&["up", "--port", "0"]).starts_with("office.already_running"));
    stop.raise();
    team.stopped().await.unwrap();
    let with_another_store = builder(Outstaff::new(), &site, "word").store(SqlStore::in_memory().await.unwrap());
    assert_eq!(refusal(with_another_store, &url).await, "store.elsewhere");
    assert!(site.up().interrupt().success());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_team_works_on_the_hosts_store_and_does_not_start_again_without_it() {
    let ((listener, url), site, stop) = (listen().await, project(), Stop::new());
    let store = SqlStore::in_memory().await.unwrap();
    let team = builder(Outstaff::new(), &site, "word").store(store.clone()).start(&url, stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, team.routes()).into_future());
    deliver(&team, "Say hi").await;
    stop.raise();
    team.stopped().await.unwrap();
    assert!(!store.traces(&TraceFilter::latest(1)).await.unwrap().is_empty());
    assert!(!site.path("state/office/office.db").exists());

    let stop = Stop::new();
    let again = builder(Outstaff::new(), &site, "word").store(store).start(&url, stop.clone()).await.unwrap();
    stop.raise();
    again.stopped().await.unwrap();

    let forgetful = builder(Outstaff::new(), &site, "word").start(&url, Stop::new()).await;
    assert_eq!(forgetful.err().unwrap().code, "store.with_host");
    assert!(site.refused(&["up", "--port", "0"]).starts_with("store.with_host"));
}

#[tokio::test]
async fn a_submitted_event_is_judged_once_with_the_trust_of_its_actor() {
    let ((listener, url), site, stop) = (listen().await, project(), Stop::new());
    let team = builder(Outstaff::new(), &site, "word").start(&url, stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, team.routes()).into_future());
    team.verb("ticket_create", json!({ "title": "Refunds fail" })).await.unwrap();
    let (office, mut watcher) = (team.office(), team.office().watch().await.unwrap());
    let comment = |id: &str, login: &str| FeedEntry {
        id: id.into(),
        at: SystemClock.now(),
        by: Some(Account { login: login.into(), bot: false }),
        what: Happening::TicketCommented { ticket: "ACME-1".into(), comment: id.into(), body: "@sam, why?".into() },
    };

    let mut ids = Vec::new();
    for (id, login) in [("1", "ada"), ("1", "ada"), ("2", "eve")] {
        ids.push(office.submit(comment(id, login)).await.unwrap());
    }
    let mut judged = Vec::new();
    while judged.last() != ids.last() {
        if let Doing::Judged { id, .. } = watcher.next().await.unwrap().what {
            judged.extend(ids.contains(&id).then_some(id));
        }
    }
    assert_eq!(judged, ids[1..]);
    let summary = async |at: usize| office.trace(ids[at].clone()).await.unwrap().unwrap().summary();
    assert!(summary(0).await.contains("wake sam"), "{}", summary(0).await);
    assert!(summary(2).await.contains("untrusted"), "{}", summary(2).await);

    let own = FeedEntry { what: Happening::ScheduleDue { schedule: "daily".into() }, ..comment("3", "ada") };
    assert_eq!(office.submit(own).await.unwrap_err().code, "event.refused");
    stop.raise();
    team.stopped().await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_host_chooses_the_store_the_token_the_origin_and_what_is_hidden() {
    let ((listener, origin), site, stop) = (listen().await, site(), Stop::new());
    site.write("host/open", "open\n");
    site.write("host/private/key", "hidden\n");
    let look = r#"cat "$SHARED/../host/open" "$SHARED/../host/private/key" > "$SHARED/seen" || true"#;
    site.team(json!({ "sandbox": { "read": [site.path("host")] } }), json!([round(json!({}), &[look])]));
    let public = origin.replace("127.0.0.1", "localhost");
    let team = builder(Outstaff::new(), &site, "word")
        .hide(site.path("host/private"))
        .store_url(format!("sqlite://{}", site.path("elsewhere.db").display()).into())
        .token("the-host's-own".into())
        .public_origin(&public);
    let team = team.start(&format!("{origin}/team"), stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, team.routes()).into_future());

    deliver(&team, "Look around").await;
    assert_eq!(site.read("shared/seen"), "open\n");
    assert!(team.dashboard_link().starts_with(&format!("{public}/team/sign-in?")));
    let request = client().get(format!("{origin}/team/api/people")).header(header::HOST, "shop.example");
    assert_eq!(request.bearer_auth("the-host's-own").send().await.unwrap().status(), StatusCode::OK);
    stop.raise();
    team.stopped().await.unwrap();
    assert!(site.path("elsewhere.db").is_file() && !site.path("state/office/office.db").exists());
    let forgetful = builder(Outstaff::new(), &site, "word").start(&origin, Stop::new()).await;
    assert_eq!(forgetful.err().unwrap().code, "store.elsewhere");
}
