use crate::Server;

#[tokio::test]
async fn links_are_followed_past_an_empty_page_and_never_off_the_service() {
    let other = Server::start(&[]).await;
    let away = format!(r#"<{0}?page=1>; rel="prev", <{0}other?page=3&ids=1,2>; rel="next""#, other.url);
    let first = &[("link", r#"</base/list?page=2>; rel="next""#)];
    let server = Server::start(&[(200, first, "[1]"), (200, &[("link", &away)], "null"), (200, &[], "[2]")]).await;
    assert_eq!(server.service().get(&["list"]).linked().all().await, Ok(vec![1, 2]));
    assert_eq!(server.targets(), ["/base/list", "/base/list?page=2", "/base/list?page=3&ids=1,2"]);
    assert_eq!(other.targets(), [""; 0]);
}

#[tokio::test]
async fn numbered_pages_go_on_to_the_total_under_a_lower_cap() {
    let total = &[("x-total-count", "3")];
    let server = Server::start(&[(200, total, r#"{"of": [1, 2]}"#), (200, total, r#"{"of": [3]}"#)]).await;
    assert_eq!(server.service().get(&[]).numbered("limit", 50).within("of").all().await, Ok(vec![1, 2, 3]));
    assert_eq!(server.targets(), ["/base/?limit=50&page=1", "/base/?limit=50&page=2"]);
}

#[tokio::test]
async fn without_a_total_a_short_page_is_the_last() {
    let server = Server::start(&[(200, &[], "[1, 2]"), (200, &[], "[3]"), (200, &[], "[1, 2]")]).await;
    let service = server.service();
    assert_eq!(service.get(&[]).numbered("limit", 2).all().await, Ok(vec![1, 2, 3]));
    assert_eq!(service.get(&[]).numbered("limit", 2).until(|read| !read.is_empty()).await, Ok(vec![1, 2]));
}

#[tokio::test]
async fn an_answer_that_still_holds_is_given_again() {
    let (one, two) = (&[("etag", "\"1\"")], &[("etag", "\"2\"")]);
    let server =
        Server::start(&[(200, one, "1"), (304, one, ""), (200, two, "2"), (304, &[], ""), (200, &[], "3")]).await;
    let service = server.service();
    for expected in [(false, 1), (true, 1), (false, 2), (true, 2)] {
        let reply = service.get(&["list"]).conditional().send().await.unwrap();
        assert_eq!((reply.unchanged, reply.accepted().unwrap().json().unwrap()), expected);
    }
    service.get(&["other"]).conditional().send().await.unwrap();
    assert_eq!(server.headers("if-none-match"), ["", "\"1\"", "\"1\"", "\"2\"", ""]);
}
