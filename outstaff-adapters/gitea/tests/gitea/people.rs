//! Whose token is used, and what it can do.

use outstaff_core::repository::Access;
use outstaff_core::ticket::{NewTicket, TicketFilter};
use outstaff_fixtures::gitea::Gitea;
use outstaff_ports::PortError;
use outstaff_ports::contract::workplace::{Seat, forbidden, refused};
use serde_json::json;

use crate::stage::{Stage, shop};

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_token_for_reading_is_never_that_of_an_account_that_can_push() {
    let stage = Stage::new().await;
    let token = async |seat| {
        let credentials = stage.vcs(seat).await.git_credentials(&shop(), Access::Read).await;
        credentials.map(|it| it.password.expose().to_owned())
    };
    assert_eq!(
        [token(Seat::Reviewer).await, token(Seat::Developer).await],
        ["rae", "office"].map(|it| Ok(Gitea::token(it)))
    );
    stage.gitea.admit("rae", "write");
    assert_eq!(token(Seat::Reviewer).await, Ok(Gitea::token("office")));
    forbidden(stage.vcs(Seat::Reviewer).await.git_credentials(&shop(), Access::Write).await);
    stage.gitea.admit("office", "admin");
    assert!(forbidden(token(Seat::Reviewer).await).contains("read access and no more"));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn nobody_writes_under_anothers_name() {
    let mut stage = Stage::new().await;
    stage.secrets.retain(|name, _| !name.starts_with("GITEA_TOKEN_"));
    stage.secrets.insert("GITEA_TOKEN".into(), Gitea::token("rae").into());
    let (sam, ada) = (stage.tracker(Seat::Developer).await, stage.tracker(Seat::Human).await);
    let error = sam.create(&NewTicket::titled("No"), None).await.unwrap_err();
    assert!(
        matches!(&error, PortError::NotSetUp(why) if why.contains("that of rae") && why.contains("GITEA_TOKEN_SAM"))
    );
    assert!(forbidden(ada.create(&NewTicket::titled("No"), None).await).contains("GITEA_TOKEN_ADA"));
    assert_eq!(ada.list(&TicketFilter::default()).await, Ok(vec![]));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn what_the_server_would_silently_cut_or_drop_is_refused() {
    let stage = Stage::new().await;
    let (rae, sam) = (stage.tracker(Seat::Reviewer).await, stage.tracker(Seat::Developer).await);
    assert!(forbidden(rae.create(&NewTicket::titled("Unlabelled"), None).await).contains("write access"));
    assert!(refused(sam.create(&NewTicket::titled("é".repeat(128)), None).await).contains("255 bytes"));
    assert_eq!(sam.list(&TicketFilter::default()).await, Ok(vec![]));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn an_office_that_may_not_ask_about_permissions_trusts_nobody() {
    let stage = Stage::new().await;
    assert_eq!(stage.vcs(Seat::Office).await.permission(&shop(), &"ada".into()).await, Ok(None));
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_token_that_is_lent_opens_no_other_repository() {
    let (mut stage, other) = (Stage::new().await, Gitea::new_repo());
    let url = format!("{}/{}", other.url, other.repo);
    stage.team["repos"].as_array_mut().unwrap().push(json!({ "name": "books", "url": url }));
    let token = async |stage: &Stage| {
        let credentials = stage.vcs(Seat::Developer).await.git_credentials(&shop(), Access::Read).await;
        credentials.map(|it| it.password.expose().to_owned())
    };
    other.admit("office", "admin");
    assert!(forbidden(token(&stage).await).contains("the office's can push to books. Put in GITEA_READER_TOKEN_SAM"));
    other.admit("office", "read");
    assert_eq!(token(&stage).await, Ok(Gitea::token("office")));
    stage.team["people"][0]["repos"] = json!({ "shop": "write" });
    assert!(forbidden(token(&stage).await).contains("the office's can read, with no grant, books"));

    other.call("ada", "DELETE", "collaborators/rae", json!({}));
    stage.secrets.insert("GITEA_READER_TOKEN_SAM".into(), Gitea::token("rae").into());
    assert_eq!(token(&stage).await, Ok(Gitea::token("rae")));
}
