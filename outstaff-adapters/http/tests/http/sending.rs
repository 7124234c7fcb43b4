use std::time::Duration;

use outstaff_http::{Auth, Method, StatusCode, is_signed};
use outstaff_ports::PortError;

use crate::Server;

fn limited(seconds: u64) -> PortError {
    PortError::RateLimited { retry_after: Some(Duration::from_secs(seconds)) }
}

#[tokio::test]
async fn text_stays_text_in_a_path_and_a_query() {
    let server = Server::start(&[(200, &[], "")]).await;
    server.service().get(&["a/../b?c#d"]).query("q", "x&y=z").send().await.unwrap();
    assert_eq!(server.targets(), ["/base/a%2F..%2Fb%3Fc%23d?q=x%26y%3Dz"]);
}

#[tokio::test]
async fn a_short_rate_limit_is_waited_out_and_a_long_one_keeps_its_credential_away() {
    let (short, long) = (&[("retry-after", "0")], &[("retry-after", "600")]);
    let server = Server::start(&[(429, short, ""), (200, &[], ""), (403, long, ""), (200, &[], "")]).await;
    let service = server.service();
    let post = || service.request(Method::POST, &[]);
    assert_eq!(post().send().await.unwrap().status, StatusCode::OK);
    assert_eq!(post().send().await.unwrap_err(), limited(600));
    assert!(matches!(post().send().await, Err(PortError::RateLimited { retry_after: Some(_) })));
    post().auth(Auth::Scheme("token", "another".into())).send().await.unwrap();
    assert_eq!(server.headers("authorization")[2..], ["Bearer made-up", "token another"]);
}

#[tokio::test]
async fn a_spent_quota_is_told_from_a_refusal_and_timed_by_the_services_clock() {
    let quota = |left| {
        [("x-ratelimit-remaining", left), ("x-ratelimit-reset", "900"), ("date", "Thu, 01 Jan 1970 00:05:00 GMT")]
    };
    let server = Server::start(&[(403, &quota("7"), r#"{"message": "Not yours"}"#), (403, &quota("0"), "")]).await;
    let fetch = async || server.service().get(&[]).fetch::<()>().await.unwrap_err();
    assert_eq!(fetch().await, PortError::Forbidden("Acme answered 403 Forbidden: Not yours.".into()));
    assert_eq!(fetch().await, limited(600));
}

#[tokio::test]
async fn an_adapter_can_say_that_a_failure_is_a_rate_limit() {
    let server = Server::start(&[(500, &[], r#"{"error": "Slow down"}"#), (201, &[], "7"), (500, &[], "")]).await;
    let service = server.service().classify(|reply| (reply.reason() == "Slow down").then(|| limited(0)));
    assert_eq!(service.request(Method::POST, &[]).fetch().await, Ok(7));
    assert!(matches!(service.request(Method::POST, &[]).send().await, Err(PortError::Unavailable(_))));
}

#[tokio::test]
async fn only_what_is_safe_is_repeated_after_an_outage() {
    let server =
        Server::start(&[(503, &[], ""), (502, &[], ""), (200, &[], "1"), (503, &[], ""), (200, &[], "2")]).await;
    let service = server.service();
    assert!(service.request(Method::POST, &["write"]).send().await.unwrap_err().is_outage());
    assert_eq!(service.get(&["read"]).fetch().await, Ok(1));
    assert_eq!(service.request(Method::POST, &["query"]).repeatable().fetch().await, Ok(2));
    assert_eq!(server.targets(), ["write", "read", "read", "query", "query"].map(|name| format!("/base/{name}")));
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_a_bad_token_is_named() {
    let server = Server::start(&[(307, &[("location", "/elsewhere")], ""), (401, &[], "")]).await;
    let send = async || server.service().request(Method::POST, &["x"]).send().await;
    assert!(matches!(send().await, Err(PortError::NotSetUp(why)) if why.contains("redirect")));
    assert!(matches!(send().await.unwrap().refusal("expired"), PortError::NotSetUp(why) if why.contains("expired")));
    assert_eq!(server.targets(), ["/base/x"; 2]);
}

#[tokio::test]
async fn a_download_takes_the_credential_no_further_than_its_own_origin() {
    let storage = Server::start(&[(200, &[], "a long log")]).await;
    let signed = format!("{}log?signature=a%2Fb", storage.url);
    let server = Server::start(&[(302, &[("location", "/moved")], ""), (302, &[("location", &signed)], "")]).await;
    let service = server.service().auth(Auth::Header("x-api-key", "key".into()));
    assert_eq!(service.get(&["log"]).download(Some(3)).await.unwrap(), b"log");
    assert_eq!(server.headers("x-api-key"), ["key"; 2]);
    assert_eq!([storage.targets(), storage.headers("x-api-key")], [["/base/log?signature=a%2Fb"], [""]]);
}

#[tokio::test]
async fn a_file_is_uploaded_as_a_form() {
    let server = Server::start(&[(201, &[], "")]).await;
    let service = server.service();
    service.request(Method::POST, &[]).file("upload", "a b.txt", "text/plain", "hello".into()).send().await.unwrap();
    let body = &server.asked.lock().unwrap()[0].2;
    assert!(body.contains(r#"name="upload"; filename="a b.txt""#) && body.contains("\r\n\r\nhello\r\n"), "{body}");
}

#[test]
fn a_signature_is_over_all_the_parts() {
    // The second test case of RFC 4231.
    let (key, signature) = ("Jefe".into(), "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    let parts: &[&[u8]] = &[b"what do ya want ", b"for nothing?"];
    assert!(is_signed(&key, parts, signature));
    assert!(!is_signed(&key, &parts[..1], signature));
    assert!(["", &signature[..32], "no hex"].iter().all(|wrong| !is_signed(&key, parts, wrong)));
}
