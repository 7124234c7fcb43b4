//! The shared client, against servers on loopback.

mod lists;
mod polls;
mod sending;
mod writing_once;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::AppendHeaders;
use outstaff_http::Service;

/// A status, headers and a body.
type Answer<'a> = (u16, &'a [(&'static str, &'a str)], &'static str);

/// A server that gives its answers in turn.
struct Server {
    url: String,
    asked: Arc<Mutex<Vec<(Uri, HeaderMap, String)>>>,
}

impl Server {
    async fn start(answers: &[Answer<'_>]) -> Self {
        let owned = |&(status, headers, body): &Answer<'_>| {
            let headers: Vec<_> = headers.iter().map(|&(name, value)| (name, value.to_owned())).collect();
            (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers), body)
        };
        let answers = Arc::new(Mutex::new(answers.iter().map(owned).collect::<VecDeque<_>>()));
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let router = axum::Router::new().fallback(move |uri, headers, body| {
            log.lock().unwrap().push((uri, headers, body));
            std::future::ready(answers.lock().unwrap().pop_front().expect("no more requests are expected"))
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/base/", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, router).await });
        Self { url, asked }
    }

    fn service(&self) -> Service {
        Service::new("Acme", &self.url, Some("made-up".into())).unwrap()
    }

    fn targets(&self) -> Vec<String> {
        self.asked.lock().unwrap().iter().map(|(uri, ..)| uri.to_string()).collect()
    }

    /// One header of each request; empty where it had none.
    fn headers(&self, name: &str) -> Vec<String> {
        let value = |headers: &HeaderMap| headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
        self.asked.lock().unwrap().iter().map(|(_, headers, _)| value(headers)).collect()
    }
}
