//! Who gets through to a repository.

use std::time::Duration;

use outstaff_core::repository::Access;
use outstaff_local::LocalAdapter;
use outstaff_ports::Adapter;
use outstaff_ports::contract::workplace::{Seat, forbidden};
use serde_json::json;

use crate::site::{Site, fails_with, shop, team};
use outstaff_fixtures::git::signed;

#[tokio::test]
async fn a_token_expires_but_a_humans_lasts_as_long_as_the_workplace() {
    let site = Site::new().await;
    let url = site.vcs(Seat::Office).await.repository(&shop()).await.unwrap().clone_url;
    let lasting = site.workplace.human_git_token(0, &shop()).unwrap();
    let (agents, humans) =
        (site.checkout(Seat::Developer).await, site.clone_from(&signed(&url, &lasting), &[]).await.unwrap());
    site.clock.advance(Duration::from_secs(3601));
    fails_with(agents.attempt(&["fetch"]).await, "has not expired");
    humans.commit(&[("a.txt", "a")]).await;
    humans.run(&["push"]).await;
    fails_with(site.workplace.human_git_token(1, &shop()), "`humans`");

    let site = site.close().await.open(team()).await;
    let url = site.vcs(Seat::Office).await.repository(&shop()).await.unwrap().clone_url;
    fails_with(site.clone_from(&signed(&url, &lasting), &[]).await, "Authentication failed");
}

#[tokio::test]
async fn a_read_token_clones_and_cannot_push() {
    let site = Site::new().await;
    for seat in [Seat::Office, Seat::Reviewer, Seat::Developer] {
        let git = site.clone_from(&site.url(seat, Access::Read).await, &[]).await.unwrap();
        fails_with(git.attempt(&["push", "origin", "HEAD:refs/heads/x"]).await, "can only read `shop`");
    }
}

#[tokio::test]
async fn a_token_and_a_grant_are_for_one_repository() {
    let mut team = team();
    team["repos"] = json!([{ "name": "shop", "url": "." }, { "name": "books", "url": "." }]);
    let site = Site::with(team).await;
    let elsewhere = site.url(Seat::Human, Access::Write).await.replace("shop.git", "books.git");
    fails_with(site.clone_from(&elsewhere, &[]).await, "only for `shop`");
    let sam = site.vcs(Seat::Developer).await;
    assert!(forbidden(sam.git_credentials(&"books".into(), Access::Read).await).contains("people[].repos"));
    forbidden(sam.repository(&"books".into()).await);
}

#[tokio::test]
async fn every_route_needs_a_token_and_explains_a_request_that_is_not_gits() {
    let site = Site::new().await;
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let at = |path| format!("{}/git/shop.git/{path}", site.settings.base_url);
    let requests = || {
        let post = |path| client.post(at(path)).header("content-encoding", "gzip").body("not what git sends");
        [client.get(at("info/refs")), post("git-upload-pack"), post("git-receive-pack")]
    };
    let token = site.workplace.human_git_token(0, &shop()).unwrap().password;
    for (request, with_token) in requests().into_iter().zip(requests()) {
        assert_eq!(request.send().await.unwrap().status(), 401);
        assert_eq!(with_token.bearer_auth(token.expose()).send().await.unwrap().status(), 400);
    }
    let read_only = site.vcs(Seat::Office).await.git_credentials(&shop(), Access::Read).await.unwrap().password;
    let push = client.post(at("git-receive-pack")).bearer_auth(read_only.expose()).body("0000");
    assert_eq!(push.send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn an_adapter_with_no_workplace_only_describes_itself() {
    let (adapter, site) = (LocalAdapter::default(), Site::new().await);
    assert_eq!((adapter.descriptor().name.as_str(), adapter.descriptor().ports.len()), ("local", 4));
    fails_with(adapter.vcs(&site.context(Seat::Office)).await, "`ost up`");
}
