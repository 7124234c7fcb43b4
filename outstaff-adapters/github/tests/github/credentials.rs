//! Apps, tokens, and what is said when they are wrong.

use std::time::Duration;

use outstaff_core::repository::Access;
use outstaff_fixtures::git::signed;
use outstaff_fixtures::github::{FakeGitHub, OFFICE_PERMISSIONS};
use outstaff_fixtures::proxy::Fault;
use outstaff_ports::contract::workplace::{Seat, forbidden};
use outstaff_ports::{GitCredentials, PortError, PortResult};
use serde_json::{Value, json};

use crate::stage::{SAM, Stage};

#[track_caller]
pub(crate) fn not_set_up<T>(result: PortResult<T>) -> String {
    match result.map(drop) {
        Err(PortError::NotSetUp(why)) => why,
        other => panic!("expected it not to be set up, got {other:?}"),
    }
}

fn mints(stage: &Stage) -> usize {
    stage.proxy.requests().iter().filter(|seen| seen.target.ends_with("/access_tokens")).count()
}

#[tokio::test]
async fn the_token_that_git_gets_reaches_only_the_contents_of_one_repository() {
    let mut stage = Stage::new();
    stage.add_repo("vault");
    let (pr, _) = stage.adas_pr("shop", "one");
    let (sam, git) = (stage.vcs(Seat::Developer).await, stage.git().await);
    let credentials = sam.git_credentials(&"shop".into(), Access::Write).await.unwrap();
    assert_eq!(credentials.author_email, format!("4+{SAM}@users.noreply.127.0.0.1"));
    let remote = |repo| signed(&format!("{}.git", stage.github.repo_url(repo)), &credentials);
    git.run(&["fetch", &remote("shop"), "main"]).await;
    git.run(&["push", &remote("shop"), "FETCH_HEAD:refs/heads/mine"]).await;
    assert!(git.attempt(&["fetch", &remote("vault"), "main"]).await.unwrap_err().contains("not found"));
    let review = format!("/repos/acme/shop/pulls/{}/reviews", pr.number);
    assert_eq!(
        stage.github.attempt(credentials.password.expose(), "POST", &review, json!({ "event": "APPROVE" })).0,
        403
    );
    assert!(forbidden(sam.git_credentials(&"vault".into(), Access::Read).await).contains("no grant on vault"));
}

#[tokio::test]
async fn a_read_grant_cannot_push_or_merge_even_with_an_app_that_could() {
    let mut stage = Stage::new();
    stage.secrets.retain(|name, _| !name.starts_with("GH_OFFICE"));
    let (rae, git, (pr, _)) = (stage.vcs(Seat::Reviewer).await, stage.git().await, stage.adas_pr("shop", "one"));
    let credentials = rae.git_credentials(&"shop".into(), Access::Read).await.unwrap();
    let remote = signed(&rae.repository(&"shop".into()).await.unwrap().clone_url, &credentials);
    git.run(&["fetch", &remote, "main"]).await;
    assert!(git.attempt(&["push", &remote, "FETCH_HEAD:refs/heads/mine"]).await.unwrap_err().contains("403"));
    forbidden(rae.merge(&pr, Default::default(), None).await);
}

#[tokio::test]
async fn a_token_is_kept_until_shortly_before_it_expires_and_replaced_when_it_is_revoked() {
    let stage = Stage::new();
    let (office, shop, (pr, _)) = (stage.vcs(Seat::Office).await, "shop".into(), stage.adas_pr("shop", "one"));
    for (minutes, minted) in [(0, 1), (50, 1), (6, 1), (5, 2)] {
        stage.github.advance(Duration::from_secs(minutes * 60));
        tokio::try_join!(office.repository(&shop), office.repository(&shop)).unwrap();
        assert_eq!(mints(&stage), minted);
    }

    let sam = stage.vcs(Seat::Developer).await;
    for body in ["Before.", "After."] {
        sam.comment(&pr, body, None).await.unwrap();
        stage.github.revoke_tokens();
    }
    assert_eq!(office.conversation(&pr).await.unwrap().comments.len(), 2);
}

#[tokio::test]
async fn each_token_for_git_ends_by_itself_and_a_personal_one_is_left_alone() {
    let (stage, shop) = (Stage::new(), "shop".into());
    let works = |it: &GitCredentials| {
        stage.github.attempt(it.password.expose(), "GET", "/repos/acme/shop", Value::Null).0 == 200
    };
    for (seat, ends) in [(Seat::Developer, true), (Seat::Human, false)] {
        let vcs = stage.vcs(seat).await;
        let (one, other) =
            tokio::try_join!(vcs.git_credentials(&shop, Access::Write), vcs.git_credentials(&shop, Access::Write))
                .unwrap();
        vcs.revoke(&one).await.unwrap();
        assert_eq!((works(&one), works(&other)), (!ends, true));
    }
}

#[tokio::test]
async fn nothing_is_written_under_another_login_than_the_team_file_says() {
    let mut stage = Stage::new();
    stage.secrets.retain(|name, _| !name.ends_with("_SAM"));
    // As when the shell that starts the team has a token of its own.
    stage.secrets.insert("GH_TOKEN".into(), FakeGitHub::token("ada"));
    let (sam, (pr, _)) = (stage.vcs(Seat::Developer).await, stage.adas_pr("shop", "one"));
    assert!(not_set_up(sam.comment(&pr, "As Ada.", None).await).contains("belongs to ada"));
    not_set_up(sam.git_credentials(&"shop".into(), Access::Write).await);
    stage.secrets.retain(|name, _| !name.starts_with("GH_OFFICE"));
    not_set_up(stage.vcs(Seat::Developer).await.git_credentials(&"shop".into(), Access::Read).await);
    assert_eq!(stage.ada("GET", "issues/1/comments", Value::Null), json!([]));
}

#[tokio::test]
async fn each_fault_of_the_set_up_names_its_remedy() {
    let mut stage = Stage::new();
    let shop = "shop".into();
    stage.secrets.remove("GH_TOKEN_ADA");
    let ada = stage.vcs(Seat::Human).await;
    ada.repository(&shop).await.unwrap();
    assert!(forbidden(ada.git_credentials(&shop, Access::Write).await).ends_with("set the secret GH_TOKEN_ADA."));

    stage
        .secrets
        .insert("GH_APP_ID_SAM".into(), stage.github.add_app("acme-sam", "metadata:read contents:read")[0].clone());
    assert!(
        forbidden(stage.vcs(Seat::Developer).await.git_credentials(&shop, Access::Write).await)
            .contains("may not write")
    );
    stage.secrets.insert("GH_OFFICE_APP_ID".into(), "999".into());
    assert!(not_set_up(stage.vcs(Seat::Office).await.repository(&shop).await).contains("the key of the App 999"));
    stage.secrets.insert("GH_APP_PRIVATE_KEY_SAM".into(), "not a key".into());
    assert!(not_set_up(stage.try_vcs(Seat::Developer).await).starts_with("GH_APP_PRIVATE_KEY_SAM is no RSA key"));
    stage.secrets.remove("GH_APP_PRIVATE_KEY_SAM");
    assert!(not_set_up(stage.try_vcs(Seat::Developer).await).contains("needs GH_APP_PRIVATE_KEY_SAM"));
    stage.secrets.retain(|name, _| !name.starts_with("GH_OFFICE"));
    assert!(not_set_up(stage.try_vcs(Seat::Office).await).contains("GH_OFFICE_APP_ID"));
    stage.secrets.insert("GH_OFFICE_TOKEN".into(), "expired".into());
    assert!(not_set_up(stage.vcs(Seat::Office).await.feed(None).await).contains("may have expired"));
}

#[tokio::test]
async fn a_repository_on_another_host_gets_no_token() {
    let mut stage = Stage::enterprise();
    let elsewhere = FakeGitHub::start();
    stage.team["repos"].as_array_mut().unwrap().push(json!({ "name": "other", "url": elsewhere.repo_url("shop") }));
    let office = stage.vcs(Seat::Office).await;
    assert!(not_set_up(office.git_credentials(&"other".into(), Access::Read).await).contains("on one host"));
}

#[test]
fn validation_says_where_a_login_hides_who_acted() {
    let warnings = |stage: &Stage| {
        let mut found: Vec<_> =
            stage.checked().problems.iter().map(|it| format!("{}: {}", it.code, it.message)).collect();
        found.dedup();
        found.join("\n")
    };
    let mut stage = Stage::new();
    assert_eq!(warnings(&stage), "");
    stage.team["humans"][0]["identities"]["vcs"] = json!("@ada");
    assert!(warnings(&stage).starts_with("people.invalid_identity: `@ada` cannot be the GitHub login of Ada"));
    assert!(warnings(&Stage::shared()).contains("people.shared_login: GitHub shows ada for all that sam does"));
    assert!(warnings(&Stage::enterprise()).contains("people.shared_login: `sam` is a user and no App"));
}

#[tokio::test]
async fn a_key_works_in_each_form_that_people_save_it_in() {
    let mut stage = Stage::new();
    for pem in [stage.secrets["GH_OFFICE_APP_PRIVATE_KEY"].clone(), FakeGitHub::pkcs8_key()] {
        for line_end in ["\n", "\r\n", r"\n", " "] {
            stage.secrets.insert("GH_OFFICE_APP_PRIVATE_KEY".into(), pem.replace('\n', line_end));
            let repository = stage.vcs(Seat::Office).await.repository(&"shop".into()).await.unwrap();
            assert_eq!(repository.default_branch.as_str(), "main");
        }
    }
}

#[tokio::test]
async fn an_agent_with_an_app_never_clones_with_the_offices_personal_token() {
    let mut stage = Stage::new();
    stage.add_repo("vault");
    stage.secrets.retain(|name, _| !name.starts_with("GH_OFFICE"));
    stage.secrets.insert("GH_OFFICE_TOKEN".into(), FakeGitHub::token("ada"));
    let credentials = stage.vcs(Seat::Reviewer).await.git_credentials(&"shop".into(), Access::Read).await.unwrap();
    let (git, remote) =
        (stage.git().await, |repo| signed(&format!("{}.git", stage.github.repo_url(repo)), &credentials));
    git.run(&["fetch", &remote("shop"), "main"]).await;
    assert!(git.attempt(&["push", &remote("shop"), "FETCH_HEAD:refs/heads/mine"]).await.unwrap_err().contains("403"));
    assert!(git.attempt(&["fetch", &remote("vault"), "main"]).await.unwrap_err().contains("not found"));
}

/// The office forgets what it is forbidden to read.
#[tokio::test]
async fn a_suspended_app_or_a_missing_permission_does_not_pass_for_a_pull_request_that_is_gone() {
    let mut stage = Stage::new();
    let (pr, _) = stage.adas_pr("shop", "one");
    stage.proxy.fail(|seen| seen.target.ends_with("/access_tokens").then_some(Fault::Status(403)));
    assert!(not_set_up(stage.vcs(Seat::Office).await.pull_request(&pr).await).contains("suspended"));
    stage.proxy.heal();
    for lacking in [" checks:read", " statuses:read"] {
        let [id, _] = stage.github.add_app("acme-office", &OFFICE_PERMISSIONS.replace(lacking, ""));
        stage.secrets.insert("GH_OFFICE_APP_ID".into(), id);
        assert!(not_set_up(stage.vcs(Seat::Office).await.pull_request(&pr).await).contains("commit statuses"));
    }
}
