//! The office link, against a service of the test's own.

use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, round};
use reqwest::Method;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::handshake::server::Request;
use tokio_tungstenite::tungstenite::{Message, WebSocket, accept_hdr};

use crate::api::Api;
use crate::site;

/// A team whose link leads to the listener.
fn linked() -> (Site, TcpListener) {
    let (mut site, listener) = (site(), TcpListener::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    let link = json!({ "url": format!("ws://{}/office", listener.local_addr().unwrap()) });
    site.team(json!({ "link": link }), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    site.env.insert("OUTSTAFF_LINK_TOKEN", "made-up-token".into());
    (site, listener)
}

struct Service(WebSocket<TcpStream>);

impl Service {
    /// Takes the office's next connection, and its hello.
    fn accept(site: &Site, listener: &TcpListener) -> (Self, Value) {
        let (stream, _) = site.until("the office connects", || listener.accept().ok());
        stream.set_nonblocking(false).and(stream.set_read_timeout(Some(Duration::from_secs(120)))).unwrap();
        let socket = accept_hdr(stream, |request: &Request, response| {
            assert_eq!(request.headers()["authorization"], "Bearer made-up-token");
            Ok(response)
        });
        let mut service = Self(socket.unwrap());
        let hello = service.next(|_| true);
        (service, hello)
    }

    fn next(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        let frames = std::iter::repeat_with(|| self.0.read().unwrap()).filter(Message::is_text);
        frames.map(|frame| serde_json::from_slice(&frame.into_data()).unwrap()).find(is_awaited).unwrap()
    }

    fn send(&mut self, text: String) -> Value {
        self.0.send(Message::text(text)).unwrap();
        self.next(|frame| frame["type"] != "changed")
    }

    fn ask(&mut self, method: &str, payload: Value) -> Value {
        let mut reply = self.send(json!({ "id": method, "type": method, "payload": payload }).to_string());
        assert_eq!(reply["replyTo"], method);
        reply["payload"].take()
    }

    fn hear_of(&mut self, topic: &str) {
        self.next(|frame| frame["payload"]["topics"].as_array().is_some_and(|topics| topics.contains(&topic.into())));
    }
}

#[test]
fn every_method_answers_as_over_http_and_changes_are_told() {
    let (site, listener) = linked();
    let up = site.up();
    let ((mut service, hello), api) = (Service::accept(&site, &listener), Api::of(&up));
    assert_eq!((&hello["type"], &hello["payload"]["team"]), (&json!("hello"), &json!("acme")));
    site.run(&["pause", "sam"]).succeeded();
    service.hear_of("people");
    assert_eq!(service.ask("people", Value::Null)[0]["paused"], true);
    site.run(&["resume", "sam"]).succeeded();
    let key = site.file("Say hi", "sam");
    service.hear_of("events");
    site.until_ticket(&key, "review", "ada");

    let event = service.ask("events", json!({ "limit": 1 }))[0]["event"]["id"].take();
    for method in hello["payload"]["methods"].as_array().unwrap().iter().map(|method| method.as_str().unwrap()) {
        let params = match method {
            "item" => json!({ "id": "w1" }),
            "trace" => json!({ "id": event }),
            "ticket_usage" => json!({ "key": key }),
            _ => json!({}),
        };
        let pairs = params.as_object().unwrap().iter().map(|(key, value)| (key, value.as_str().unwrap()));
        let url = reqwest::Url::parse_with_params(&up.url, pairs).unwrap();
        let path = format!("/api/{method}?{}", url.query().unwrap_or_default());
        // The doctor may report between the two.
        site.until(&format!("{method} answers alike"), || {
            (api.call(Method::GET, &path, String::new()) == (200, service.ask(method, params.clone()))).then_some(())
        });
    }
    let checks = site.ost(&["doctor", "--via-office"])["checks"].take();
    assert!(checks.as_array().unwrap().iter().any(|check| check["name"] == "link" && check["status"] == "pass"));
}

#[test]
fn bad_requests_are_refused_and_a_lost_connection_is_made_again() {
    let (site, listener) = linked();
    let _up = site.up();
    let (mut service, _) = Service::accept(&site, &listener);
    assert_eq!(service.send("{".into())["payload"]["code"], "request.body");
    assert_eq!(service.ask("steer", json!({ "type": "pause" }))["code"], "method.not_found");
    assert_eq!(service.ask("item", json!({ "id": [] }))["code"], "request.query");
    assert_eq!(service.ask("items", json!({})), json!([]));

    drop(service);
    assert_eq!(Service::accept(&site, &listener).0.ask("people", json!({}))[0]["handle"], "sam");
    assert!(!site.read("up.log").contains("made-up-token"));
}

#[test]
fn a_service_that_never_answers_or_never_reads_holds_nothing_up() {
    let (site, listener) = linked();
    let _up = site.up();
    site.until_ticket(&site.file("One", "sam"), "review", "ada");
    drop(site.until("the office connects", || listener.accept().ok()));

    let (mut service, _) = Service::accept(&site, &listener);
    for _ in 0..500 {
        service.0.send(Message::text(r#"{"id": 1, "type": "events"}"#)).unwrap();
    }
    site.until_ticket(&site.file("Two", "sam"), "review", "ada");
}

#[test]
fn a_changed_budget_is_told() {
    let (site, listener) = linked();
    let _up = site.up();
    let (mut service, _) = Service::accept(&site, &listener);
    let link = json!({ "url": format!("ws://{}/office", listener.local_addr().unwrap()) });
    site.team(json!({ "link": link, "budgets": { "day": 3 } }), json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
    // A notice may come when nothing has changed.
    let limit = loop {
        service.hear_of("usage");
        if let Some(limit) = service.ask("usage", Value::Null)["budgets"][0]["limitMicroUsd"].as_u64() {
            break limit;
        }
    };
    assert_eq!(limit, 3_000_000);
}
