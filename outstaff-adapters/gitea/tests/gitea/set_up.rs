//! What needs no server: the team file, secrets, rules and signatures.

use std::collections::HashMap;

use outstaff_core::event::Cue;
use outstaff_gitea::GiteaAdapter;
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::{Adapter, Delivery, PortError, Rejection, Secret};
use serde_json::{Value, json};

use crate::stage::{checked, context, team_file};

fn team() -> Value {
    team_file("https://git.example.test", "ada/shop")
}

fn secrets(names: &[&str]) -> HashMap<String, Secret> {
    names.iter().map(|&name| (name.into(), "made-up".into())).collect()
}

#[test]
fn odd_identities_are_warned_of_where_they_stand() {
    let mut team = team();
    assert_eq!(checked(&team).problems, []);
    team["humans"][0]["identities"] = json!({ "vcs": "ada@example.test" });
    team["people"][0]["identities"]["tracker"] = json!("samuel");
    let (source, problems) = (format!("{team:#}"), checked(&team).problems);
    let found: Vec<_> = problems.iter().map(|it| (it.code, source.lines().nth(it.line - 1).unwrap().trim())).collect();
    let expected = [
        ("people.invalid_identity", r#""vcs": "ada@example.test""#),
        ("people.split_identity", r#""tracker": "samuel","#),
    ];
    assert_eq!(found, expected);
}

#[tokio::test]
async fn a_missing_secret_is_named() {
    for (seat, given, missing) in [
        (Seat::Office, "GITEA_TOKEN", "GITEA_OFFICE_TOKEN"),
        (Seat::Office, "GITEA_OFFICE_TOKEN", "GITEA_WEBHOOK_SECRET"),
        (Seat::Developer, "GITEA_OFFICE_TOKEN", "GITEA_TOKEN_SAM"),
    ] {
        let made = GiteaAdapter.vcs(&context(&team(), secrets(&[given]), seat)).await;
        assert!(matches!(made, Err(PortError::NotSetUp(why)) if why.contains(missing)), "{missing}");
    }
}

#[tokio::test]
async fn a_delivery_is_verified_before_it_is_read() {
    let secrets = secrets(&["GITEA_OFFICE_TOKEN", "GITEA_WEBHOOK_SECRET"]);
    let vcs = GiteaAdapter.vcs(&context(&team(), secrets, Seat::Office)).await.unwrap();
    let receive = |header: &str, signature: &str, body: &str| {
        vcs.receive(&Delivery { headers: [(header.into(), signature.into())].into(), body: body.into() })
    };
    // Signed with `openssl dgst -sha256 -hmac made-up`.
    let status = r#"{"sha":"abc","repository":{"full_name":"Ada/Shop"}}"#;
    let (of_status, of_text) = (
        "1e19a2601d724746d4047f4553188bc155f6880d28e5cb94c424ec6201c19656",
        "f370c9d543d34d212509c80fdb3bd04240b935bb0c7abb194f478af181e8ce0c",
    );
    for header in ["x-gitea-signature", "x-forgejo-signature"] {
        assert_eq!(receive(header, of_status, status), Ok(vec![Cue::Commit("shop".into(), "abc".into())]));
    }
    assert_eq!(receive("x-gitea-signature", of_text, "text"), Err(Rejection::Malformed));
    assert_eq!(receive("x-gitea-signature", of_status, "text"), Err(Rejection::BadSignature));
    assert_eq!(receive("x-other", of_status, status), Err(Rejection::BadSignature));
}

#[tokio::test]
async fn one_token_never_goes_to_two_servers() {
    for (url, is_taken) in [("https://git.example.test/", true), ("https://tickets.example.test", false)] {
        let mut team = team();
        team["integrations"]["tracker"]["url"] = json!(url);
        let made = GiteaAdapter.tracker(&context(&team, secrets(&["GITEA_TOKEN"]), Seat::Developer)).await;
        assert_eq!(made.err().map(|error| error.to_string().contains("the same `url`")), (!is_taken).then_some(true));
    }
}
