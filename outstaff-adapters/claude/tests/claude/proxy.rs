//! The proxy, called as the CLI would call it.

use std::sync::Arc;

use outstaff_fixtures::model::{ScriptedModel, Step};
use outstaff_ports::contract::runtime::TestRound;
use outstaff_ports::{Runtime, Session};
use reqwest::redirect::Policy;
use reqwest::{Client, Method, Response};
use serde_json::json;

use crate::stage::{API_KEY, GREET, Stage};

fn stage() -> Stage {
    Stage::fake(&format!(
        "printf '%s %s' \"$ANTHROPIC_BASE_URL\" \"$ANTHROPIC_API_KEY\" > \"$HOME/door\"\n{GREET}\ncat"
    ))
}

struct Caller {
    session: Box<dyn Session>,
    url: String,
    stand_in: String,
    client: Client,
}

impl Caller {
    async fn new(runtime: &dyn Runtime, round: &Arc<TestRound>) -> Self {
        let session = runtime.open(round.spec(), round.clone()).await.unwrap();
        let door = round.read("door");
        let (url, stand_in) = door.split_once(' ').unwrap();
        let client = Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([]).build().unwrap();
        Self { session, url: url.into(), stand_in: stand_in.into(), client }
    }

    async fn send(&self, method: Method, path: &str, key: &str) -> reqwest::Result<Response> {
        let request = self.client.request(method, format!("{}{path}", self.url));
        request.header("x-api-key", key).bearer_auth("stray").json(&json!({ "model": "sonnet" })).send().await
    }

    async fn call(&self) -> Response {
        self.send(Method::POST, "/v1/messages?beta=true", &self.stand_in).await.unwrap()
    }
}

#[tokio::test]
async fn only_the_sessions_own_stand_in_buys_anything_and_only_model_calls() {
    let stage = stage();
    let (runtime, round) = (stage.runtime_with(API_KEY).await, stage.round().await);
    let (caller, other) = (Caller::new(&*runtime, &round).await, Caller::new(&*runtime, &round).await);

    for key in ["", API_KEY.1, &other.stand_in] {
        assert_eq!(caller.send(Method::POST, "/v1/messages", key).await.unwrap().status(), 401);
    }
    for (method, path) in
        [(Method::GET, "/v1/messages"), (Method::POST, "/v1/files"), (Method::POST, "/v1/messages/batches")]
    {
        assert_eq!(caller.send(method, path, &caller.stand_in).await.unwrap().status(), 403);
    }
    assert!(stage.model.requests().is_empty());
}

#[tokio::test]
async fn a_gateway_keeps_its_path_and_gets_the_credential_of_the_day() {
    let stage = stage();
    let gateway = format!("{}/anthropic/", stage.model.url());
    let runtime = stage.make(json!({}), &[API_KEY, ("ANTHROPIC_BASE_URL", &gateway)]).await.unwrap();
    stage.write("secrets/ANTHROPIC_API_KEY", "replaced-key\n");
    let round = stage.round().await;
    stage.model.then([Step::Fail(429)]);

    assert_eq!(Caller::new(&*runtime, &round).await.call().await.status(), 429);
    let request = stage.model.last_request();
    assert_eq!(
        (request.target.as_str(), &request.body),
        ("/anthropic/v1/messages?beta=true", &json!({ "model": "sonnet" }))
    );
    assert_eq!((request.header("x-api-key"), request.header("authorization")), (Some("replaced-key"), None));
}

#[tokio::test]
async fn an_answer_streams_and_is_cut_off_when_the_session_closes() {
    let stage = stage();
    let round = stage.round().await;
    let mut caller = Caller::new(&*stage.runtime_with(API_KEY).await, &round).await;
    stage.model.then([Step::Stall("Thinking.".into())]);
    let mut answer = caller.call().await;
    assert!(answer.chunk().await.unwrap().unwrap().starts_with(b"event: message_start"));

    caller.session.close().await;
    assert!(answer.bytes().await.is_err());
    assert!(
        caller.send(Method::POST, "/v1/messages", &caller.stand_in).await.ok().is_none_or(|late| late.status() == 401)
    );
    assert_eq!(stage.model.requests().len(), 1);
}

#[tokio::test]
async fn a_redirect_is_neither_followed_nor_passed_on() {
    let (stage, elsewhere) = (stage(), ScriptedModel::start([]));
    let round = stage.round().await;
    let caller = Caller::new(&*stage.runtime_with(API_KEY).await, &round).await;
    stage.model.then([Step::Redirect(elsewhere.url().into())]);
    let answer = caller.call().await;

    assert_eq!((answer.status().as_u16(), answer.headers().get("location")), (502, None));
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn the_machines_proxy_is_used_except_for_loopback() {
    let (stage, network_proxy) = (stage(), ScriptedModel::start([]));
    let round = stage.round().await;
    for gateway in ["http://gateway.invalid", stage.model.url()] {
        let runtime = stage.make(json!({ "base_url": gateway }), &[API_KEY, ("http_proxy", network_proxy.url())]).await;
        Caller::new(&*runtime.unwrap(), &round).await.call().await;
    }

    assert_eq!(network_proxy.last_request().target, "http://gateway.invalid/v1/messages?beta=true");
    assert_eq!((network_proxy.requests().len(), stage.model.requests().len()), (1, 1));
}

#[tokio::test]
async fn a_gateway_that_hangs_up_is_named_without_its_path_and_may_be_tried_again() {
    let (stage, gateway) = (stage(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let origin = format!("http://{}", gateway.local_addr().unwrap());
    let runtime = stage.make(json!({ "base_url": format!("{origin}/private") }), &[API_KEY]).await.unwrap();
    let round = stage.round().await;
    let caller = Caller::new(&*runtime, &round).await;
    let (answer, ()) = tokio::join!(caller.call(), async { drop(gateway.accept().await) });

    assert_eq!((answer.status().as_u16(), answer.headers().get("x-should-retry")), (502, None));
    let error = answer.text().await.unwrap();
    assert!(error.contains(&format!("Could not reach {origin}: ")) && !error.contains("private"), "{error}");
}
