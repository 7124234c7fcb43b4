//! The tokens that an agent's password makes for its git.

use outstaff_core::repository::Access;
use outstaff_fixtures::gitea::{Gitea, PASSWORD, unique};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::PortError;
use outstaff_ports::contract::workplace::Seat;
use serde_json::json;

use crate::stage::{Stage, shop};

/// Sam has a user that no other test makes tokens for.
async fn stage() -> (Stage, String) {
    let (mut stage, user) = (Stage::new().await, unique("sam"));
    stage.gitea.admit(&user, "write");
    stage.team["people"][0]["identities"] = json!({ "vcs": user, "tracker": user });
    stage.secrets.insert("GITEA_TOKEN_SAM".into(), Gitea::token(&user).into());
    stage.secrets.insert("GITEA_PASSWORD_SAM".into(), PASSWORD.into());
    (stage, user)
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn what_a_crash_or_an_outage_left_is_deleted_and_nothing_else() {
    let (stage, user) = stage().await;
    let others = ["outstaff acme kim: 0123456789 1 a", "outstaff other sam: 0123456789 1 a"];
    for name in others.into_iter().chain(["outstaff acme sam: 0123456789 99999999999999 a"]) {
        Gitea::administer("POST", &format!("users/{user}/tokens"), json!({ "name": name, "scopes": ["read:user"] }));
    }
    let (sam, sams_other_port) = (stage.vcs(Seat::Developer).await, stage.vcs(Seat::Developer).await);
    let first = sam.git_credentials(&shop(), Access::Write).await.unwrap();
    let second = sams_other_port.git_credentials(&shop(), Access::Write).await.unwrap();
    assert_ne!(first.password.expose(), Gitea::token(&user));
    assert_eq!(Gitea::run_tokens(&user).len(), others.len() + 2);

    stage.proxy.fail(|_| Some(Fault::Status(503)));
    assert!(sam.revoke(&first).await.unwrap_err().is_outage());
    stage.proxy.heal();
    let third = sam.git_credentials(&shop(), Access::Write).await.unwrap();
    assert_eq!(Gitea::run_tokens(&user).len(), others.len() + 2);
    sam.revoke(&third).await.unwrap();
    sams_other_port.revoke(&second).await.unwrap();
    let mut left = Gitea::run_tokens(&user);
    left.sort();
    assert_eq!(left, others);
}

#[tokio::test]
#[ignore = "needs Gitea"]
async fn a_wrong_password_is_named_and_the_lasting_token_is_not_given_instead() {
    let (mut stage, _) = stage().await;
    stage.secrets.insert("GITEA_PASSWORD_SAM".into(), "wrong".into());
    let refusal = stage.vcs(Seat::Developer).await.git_credentials(&shop(), Access::Write).await.unwrap_err();
    assert!(matches!(&refusal, PortError::NotSetUp(why) if why.contains("GITEA_PASSWORD_SAM")), "{refusal}");
}
