//! The shared client, against a server on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use outstaff_http::{Method, Service};
use outstaff_ports::PortError;

type Answer = (u16, (&'static str, &'static str));

const PLAIN: (&str, &str) = ("server", "test");

/// A service that gives these answers in turn, and the targets that it is asked for.
async fn serve(answers: &'static [Answer]) -> (Service, Arc<Mutex<Vec<String>>>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let router = axum::Router::new().fallback(move |uri: Uri| {
        let mut log = log.lock().unwrap();
        let (status, header) = answers[log.len()];
        log.push(uri.to_string());
        std::future::ready((StatusCode::from_u16(status).unwrap(), [header]))
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/base/", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    (Service::new("Acme", &url, Some("made-up".into())).unwrap(), asked)
}

#[tokio::test]
async fn text_stays_text_in_a_path_and_a_query() {
    let (service, asked) = serve(&[(200, PLAIN)]).await;
    service.request(Method::GET, &["a/../b?c#d"]).query("q", "x&y=z").send().await.unwrap();
    assert_eq!(*asked.lock().unwrap(), ["/base/a%2F..%2Fb%3Fc%23d?q=x%26y%3Dz"]);
}

#[tokio::test]
async fn a_short_rate_limit_is_waited_out_and_a_long_one_reported() {
    let (service, _) = serve(&[(429, ("retry-after", "0")), (200, PLAIN), (429, ("retry-after", "600"))]).await;
    assert_eq!(service.request(Method::POST, &[]).send().await.unwrap().status, StatusCode::OK);
    let limited = PortError::RateLimited { retry_after: Some(Duration::from_secs(600)) };
    assert_eq!(service.request(Method::POST, &[]).send().await.unwrap_err(), limited);
}

#[tokio::test]
async fn an_outage_is_not_repeated_and_a_redirect_not_followed() {
    let (service, asked) = serve(&[(503, PLAIN), (307, ("location", "/elsewhere")), (401, PLAIN)]).await;
    let send = async || service.request(Method::POST, &["x"]).send().await;
    assert!(send().await.unwrap_err().is_outage());
    assert!(matches!(send().await, Err(PortError::NotSetUp(why)) if why.contains("redirect")));
    assert!(matches!(send().await.unwrap().refusal("expired"), PortError::NotSetUp(why) if why.contains("expired")));
    assert_eq!(*asked.lock().unwrap(), ["/base/x"; 3]);
}
