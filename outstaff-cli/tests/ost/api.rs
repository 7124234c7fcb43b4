//! The verbs and queries over HTTP, and the agent protocol over a WebSocket.

use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use outstaff_adapters::checkouts::GitCheckouts;
use outstaff_adapters::host::{HostSecrets, SystemClock};
use outstaff_adapters::local::{LocalWorkplace, Settings};
use outstaff_adapters::store::SqlStore;
use outstaff_adapters::web::{WebSocketLink, agent_routes};
use outstaff_agent::{Agent, HumanVerbs};
use outstaff_core::office::Doing;
use outstaff_core::work::HandBackStatus;
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Up, round};
use outstaff_office::Office;
use outstaff_ports::{Acting, AdapterContext, OfficeQueries, Stop, VerbRunner};
use reqwest::Method;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::{OST, site};

/// Plain HTTP, as any program would speak it.
pub(crate) struct Api {
    runtime: tokio::runtime::Runtime,
    client: reqwest::Client,
    url: String,
    pub(crate) token: String,
}

impl Api {
    pub(crate) fn of(up: &Up) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { runtime, client, url: up.url.clone(), token: up.token.clone() }
    }

    pub(crate) fn with_token(up: &Up, token: &str) -> Self {
        Self { token: token.to_owned(), ..Self::of(up) }
    }

    pub(crate) fn call(&self, method: Method, path: &str, body: String) -> (u16, Value) {
        let request = self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token).body(body);
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            (response.status().as_u16(), response.json().await.unwrap())
        })
    }

    pub(crate) fn text(&self, path: &str) -> (u16, String) {
        self.runtime.block_on(async {
            let response =
                self.client.get(format!("{}{path}", self.url)).bearer_auth(&self.token).send().await.unwrap();
            (response.status().as_u16(), response.text().await.unwrap())
        })
    }

    /// Posts a body, and gives the answer as text.
    pub(crate) fn posted(&self, path: &str, body: String) -> String {
        let request = self.client.post(format!("{}{path}", self.url)).bearer_auth(&self.token).body(body);
        self.runtime.block_on(async { request.send().await.unwrap().text().await.unwrap() })
    }

    /// Posts as a webhook does, with a header of its own and no token, and gives the status.
    pub(crate) fn deliver(&self, source: &str, (name, value): (&str, &str), body: impl Into<reqwest::Body>) -> u16 {
        let request = self.client.post(format!("{}/webhooks/{source}", self.url)).header(name, value).body(body);
        self.runtime.block_on(async { request.send().await }).unwrap().status().as_u16()
    }

    /// A verb's data, if the office acknowledges it.
    pub(crate) fn try_verb(&self, name: &str, options: Value) -> Option<Value> {
        let request = self.client.post(format!("{}/api/verbs/{name}", self.url)).bearer_auth(&self.token);
        let answer = async { request.json(&options).send().await?.error_for_status()?.json::<Value>().await };
        Some(self.runtime.block_on(answer).ok()?["data"].take())
    }

    #[track_caller]
    pub(crate) fn verb(&self, name: &str, options: Value) -> Value {
        let (status, mut answer) = self.call(Method::POST, &format!("/api/verbs/{name}"), options.to_string());
        assert_eq!(status, 200, "{answer}");
        answer["data"].take()
    }
}

#[test]
fn verbs_and_queries_answer_only_to_the_token() {
    let site = site();
    let humans = json!([{ "name": "Ada" }, { "name": "Bo" }]);
    site.team(json!({ "humans": humans }), json!([]));
    let up = site.up();
    let api = Api::of(&up);
    assert_eq!(api.verb("ticket_create", json!({ "title": "Over HTTP" }))["key"], "ACME-1");
    api.verb("ticket_comment", json!({ "key": "ACME-1", "body": "Hello.", "as": "bo" }));
    assert_eq!(api.verb("ticket_show", json!({ "key": "ACME-1" })), site.ost(&["ticket", "show", "ACME-1"]));
    assert_eq!(site.ost(&["ticket", "show", "ACME-1"])["comments"][0]["author"], "bo");
    assert_eq!(api.call(Method::GET, "/api/people", String::new()).1[0]["connected"], true);

    let refusal = |api: &Api, method, path: &str, body: &str| {
        let (status, answer) = api.call(method, path, body.to_owned());
        format!("{status} {}", answer["error"]["code"].as_str().unwrap())
    };
    assert_eq!(refusal(&api, Method::POST, "/api/verbs/ticket_show", r#"{"key":"ACME-9"}"#), "404 ticket.not_found");
    assert_eq!(refusal(&api, Method::POST, "/api/verbs/ticket_show", "[1"), "400 request.body");
    assert_eq!(refusal(&api, Method::POST, "/api/verbs/ticket_eat", ""), "404 verb.unknown");
    assert_eq!(refusal(&api, Method::GET, "/api/events?limit=many", ""), "400 request.query");
    assert_eq!(refusal(&api, Method::GET, "/api/item?id=w9", ""), "404 work.not_found");

    let stranger = Api { token: "guess".into(), ..Api::of(&up) };
    for (method, path) in
        [(Method::POST, "/api/verbs/ticket_list"), (Method::GET, "/api/people"), (Method::GET, "/api/nothing")]
    {
        assert_eq!(refusal(&stranger, method, path, ""), "401 unauthorized");
    }
    assert_eq!(stranger.call(Method::GET, "/healthz", String::new()).0, 200);
}

/// The library as a host program uses it, with the agent on the far side of a socket.
#[tokio::test(flavor = "multi_thread")]
async fn an_agent_works_over_a_websocket() {
    let site = site();
    site.team(json!({}), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    let registry = outstaff_adapters::stock_registry(None);
    let team = Arc::new(
        outstaff_core::team::check(&site.read("shop/.outstaff/team.yaml"), registry.descriptors()).team.unwrap(),
    );
    let context = AdapterContext {
        team: team.clone(),
        acting: Acting::Office,
        team_dir: site.path("shop/.outstaff"),
        secrets: Arc::new(HostSecrets::new(None, [("", ""); 0])),
        clock: Arc::new(SystemClock),
        launcher: Arc::new(outstaff_fixtures::processes::launcher()),
    };
    let AdapterContext { clock, launcher, secrets, team_dir, .. } = context.clone();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let (dir, base_url, project_root) = (site.path("state/workplace"), format!("http://{address}"), site.path("shop"));
    let settings = Settings {
        dir,
        base_url,
        project_root,
        team: team.clone(),
        clock: clock.clone(),
        launcher: launcher.clone(),
        secrets: secrets.clone(),
    };
    let workplace = LocalWorkplace::open(settings).await.unwrap();
    let registry = registry.with(workplace.adapter());
    let (store, ports) = (SqlStore::in_memory().await.unwrap(), registry.workplace(&context).await.unwrap());
    let stop = Stop::new();
    let office =
        Office::builder(team, Arc::new(store), ports, clock.clone()).agent_token("sam".into(), &"sam's".into());
    let office = office.start(stop.clone()).await.unwrap();
    tokio::spawn(axum::serve(listener, agent_routes(Arc::new(office.clone())).merge(workplace.routes())).into_future());
    let url = format!("ws://{address}/agent");

    let hello = |token: &str, version: u32| json!({ "id": "1", "type": "hello", "payload": { "person": "sam", "token": token, "version": version } });
    for (first, code) in [(hello("guess", 1), "protocol.unauthorized"), (hello("sam's", 99), "protocol.version")] {
        let (mut socket, _) = tokio_tungstenite::connect_async(&url).await.unwrap();
        assert_eq!(exchange(&mut socket, first.to_string()).await["payload"]["code"], code);
        assert!(!socket.next().await.is_some_and(|frame| frame.is_ok_and(|frame| frame.is_text())), "it is closed");
    }
    let (mut socket, _) = tokio_tungstenite::connect_async(&url).await.unwrap();
    let welcome = exchange(&mut socket, hello("sam's", 1).to_string()).await;
    assert_eq!(
        [&welcome["replyTo"], &welcome["type"], &welcome["payload"]["team"]["team"]["name"]],
        ["1", "welcome", "acme"]
    );
    let unknown = exchange(&mut socket, json!({ "id": "2", "type": "dance", "payload": {} }).to_string()).await;
    assert_eq!([&unknown["replyTo"], &unknown["payload"]["code"]], ["2", "protocol.malformed"]);
    assert_eq!(exchange(&mut socket, "not JSON".into()).await["type"], "error");
    let alive =
        exchange(&mut socket, json!({ "id": "3", "type": "heartbeat", "payload": { "runs": [] } }).to_string()).await;
    assert_eq!([&alive["replyTo"], &alive["type"]], ["3", "ok"]);

    let (home, leave) = (site.path("state/agents/sam"), Stop::new());
    let agent = Agent::builder("sam".into(), "sam's".into(), Arc::new(WebSocketLink::new(url)))
        .registry(registry.clone())
        .checkouts(Arc::new(GitCheckouts::new(&home, launcher.clone())))
        .home(home)
        .team_dir(team_dir)
        .secrets(secrets)
        .clock(clock)
        .launcher(launcher)
        .ost_program(OST.into());
    let agent = agent.start(leave.clone()).await.unwrap();
    assert!(socket.next().await.unwrap().unwrap().to_text().unwrap().contains(r#""type":"replaced""#));

    let mut watcher = office.watch().await.unwrap();
    let verbs = HumanVerbs::new(registry, context);
    verbs.run("ticket_create", json!({ "title": "Say hi", "assignee": "sam" }), None).await.unwrap();
    loop {
        match watcher.next().await.unwrap().what {
            Doing::HandedBack { status, .. } => break assert_eq!(status, HandBackStatus::Done),
            Doing::Failed { error, .. } => panic!("{error}"),
            _ => {}
        }
    }
    assert_eq!(verbs.run("pr_list", json!({}), None).await.unwrap().data[0]["ticket"], "ACME-1");
    leave.raise();
    agent.stopped().await.unwrap();
    stop.raise();
    office.stopped().await.unwrap();
    workplace.close().await;
}

type Socket = tokio_tungstenite::WebSocketStream<tokio_tungstenite::MaybeTlsStream<tokio::net::TcpStream>>;

async fn exchange(socket: &mut Socket, frame: String) -> Value {
    socket.send(Message::text(frame)).await.unwrap();
    serde_json::from_str(socket.next().await.unwrap().unwrap().to_text().unwrap()).unwrap()
}

#[test]
fn the_verbs_answer_as_their_openapi_document_says() {
    let site = site();
    site.team(json!({}), json!([]));
    let up = site.up();
    let api = Api::of(&up);
    let (_, document) = api.call(Method::GET, "/api/openapi.json", String::new());
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key("/api/verbs/ticket_create") && !paths.contains_key("/api/verbs/handback"));
    for (path, methods) in paths {
        let (status, answer) = api.call(Method::POST, path, "{}".into());
        let schema = if status == 200 { "Answer" } else { "Refusal" };
        let fields = document["components"]["schemas"][schema]["required"].as_array().unwrap();
        assert!(fields.iter().all(|field| answer.get(field.as_str().unwrap()).is_some()), "{path}: {answer}");
        if methods["post"]["requestBody"]["required"] == true {
            assert_eq!(answer["error"]["code"], "option.missing", "{path}");
        }
    }
    insta::assert_json_snapshot!(document["paths"]["/api/verbs/pr_review"]);
}
