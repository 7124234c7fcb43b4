//! Vaults and mail.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::ids::Login;
use outstaff_core::mail::MailState::{New, Replied, Working};
use outstaff_core::team::{Member, Person};
use outstaff_core::vault::{PROTECTED, VaultFiles};
use outstaff_fixtures::git::{Git, signed};
use outstaff_fixtures::github::{FakeGitHub, VAULT_PERMISSIONS};
use outstaff_fixtures::proxy::Fault;
use outstaff_github::GitHubAdapter;
use outstaff_ports::contract::vaults::VaultHost;
use outstaff_ports::contract::workplace::{Accounts, Seat, not_found, once};
use outstaff_ports::{Adapter, GitCredentials, Mailbox, VaultAccess, VaultAdmin, Vcs};
use serde_json::{Value, json};

use crate::credentials::not_set_up;
use crate::stage::{Stage, Watch};

fn stage() -> Stage {
    let mut stage = Stage::new();
    stage.team["memory"] = json!({ "store": "vault" });
    stage.team["integrations"]["vcs"]["vault_org"] = "acme".into();
    let names = ["GH_VAULT_APP_ID", "GH_VAULT_APP_PRIVATE_KEY"].map(String::from);
    stage.secrets.extend(names.into_iter().zip(stage.github.add_app("acme-vaults", VAULT_PERMISSIONS)));
    stage
}

#[async_trait]
impl VaultHost for Stage {
    async fn admin(&self) -> Arc<dyn VaultAdmin> {
        GitHubAdapter.vault_admin(&self.context(Seat::Office)).await.unwrap()
    }

    async fn agent(&self, seat: Seat) -> (Person, Arc<dyn VaultAccess>) {
        let context = self.context(seat);
        let Some(Member::Agent(person)) = context.member() else { panic!("no agent") };
        (person.clone(), GitHubAdapter.vault_access(&context).await.unwrap())
    }

    async fn push(&self, url: &str, credentials: &GitCredentials, line: &str) -> bool {
        let folder = tempfile::tempdir().unwrap();
        Git(folder.path().into()).try_in_clone(&signed(url, credentials), line).await
    }
}

#[async_trait]
impl Accounts<dyn Mailbox> for Stage {
    async fn port(&self, seat: Seat) -> Arc<dyn Mailbox> {
        GitHubAdapter.mailbox(&self.context(seat)).await.unwrap().unwrap()
    }

    fn login(&self, seat: Seat) -> Login {
        Accounts::<dyn Vcs>::login(self, seat)
    }
}

outstaff_ports::vaults_contract!(stage());
outstaff_ports::mail_contract!(stage());

fn first_files() -> VaultFiles {
    [("CLAUDE.md".into(), b"You are Sam.\n".into())].into()
}

async fn provide(stage: &Stage) -> Person {
    let sam = stage.agent(Seat::Developer).await.0;
    stage.admin().await.provide(&sam, &first_files()).await.unwrap();
    sam
}

#[tokio::test]
async fn a_making_that_breaks_off_at_any_write_is_finished() {
    for lost in ["/orgs/acme/repos", "/rulesets", "/contents/", "/git/trees", "/git/refs/"] {
        let stage = stage();
        let (admin, (sam, _)) = (stage.admin().await, stage.agent(Seat::Developer).await);
        stage.proxy.fail(move |seen| (seen.method != "GET" && seen.target.contains(lost)).then_some(Fault::LostReply));
        assert!(admin.provide(&sam, &first_files()).await.unwrap_err().is_outage());
        stage.proxy.heal();
        if lost != "/git/refs/" {
            not_found(admin.read(&sam.handle, &PROTECTED).await);
        }
        admin.provide(&sam, &first_files()).await.unwrap();
        assert_eq!(admin.names(&sam.handle, "").await.unwrap(), ["CLAUDE.md"], "{lost}");
        assert_eq!(stage.github.call("ada", "GET", "vault-sam/rulesets", Value::Null).as_array().unwrap().len(), 2);
    }
}

#[tokio::test]
async fn a_write_keeps_what_was_pushed_meanwhile() {
    let stage = stage();
    let (sam, github, mut pushes) = (provide(&stage).await, Arc::downgrade(&stage.github), 0..1);
    stage.proxy.fail(move |seen| {
        if seen.method == "PATCH" && pushes.next().is_some() {
            github.upgrade()?.commit("vault-sam", "main", "MEMORY.md", "- One\n");
        }
        None
    });
    let (admin, large) = (stage.admin().await, vec![255; 2 << 20]);
    admin.write(&sam.handle, &[("artifacts/a/b.bin".into(), Some(large.clone()))].into(), "Publish").await.unwrap();
    assert_eq!(admin.names(&sam.handle, "").await.unwrap(), ["CLAUDE.md", "MEMORY.md", "artifacts"]);
    assert!(admin.file(&sam.handle, "artifacts/a/b.bin").await.unwrap() == Some(large));
}

#[tokio::test]
async fn the_template_is_read_and_a_public_repository_becomes_no_vault() {
    let stage = stage();
    let (admin, (sam, _)) = (stage.admin().await, stage.agent(Seat::Developer).await);
    ["vault-template", "vault-sam"].into_iter().for_each(|name| stage.github.add_repo(name));
    assert_eq!(admin.template().await.unwrap(), [("README.md".into(), b"# Shop\n".into())].into());
    assert!(not_set_up(admin.provide(&sam, &first_files()).await).contains("is public"));
}

#[tokio::test]
async fn vaults_need_apps() {
    let mut stage = stage();
    stage.secrets.retain(|name, _| !name.ends_with("_SAM") && !name.starts_with("GH_VAULT"));
    stage.secrets.insert("GH_TOKEN_SAM".into(), FakeGitHub::token("ada"));
    assert!(not_set_up(GitHubAdapter.vault_access(&stage.context(Seat::Developer)).await).contains("GH_APP_ID_SAM"));
    assert!(not_set_up(GitHubAdapter.vault_admin(&stage.context(Seat::Office)).await).contains("GH_VAULT_APP_ID"));
}

#[tokio::test]
async fn what_is_typed_on_githubs_pages_is_mail_too_and_a_lost_reply_doubles_none() {
    let stage = stage();
    // The vault comes after the baseline.
    let mut watch = Watch::new(&stage).await;
    let (sam, sams) = (provide(&stage).await, Accounts::<dyn Mailbox>::port(&stage, Seat::Developer).await);
    stage.github.call("ada", "POST", "vault-sam/issues", json!({ "title": "Total", "body": "What is it?" }));
    stage.github.advance(Duration::from_secs(2));
    let mail = sams.list(&sam.handle, false, 9).await.unwrap().remove(0);
    assert_eq!(mail.state, New);
    stage.proxy.fail_once("POST", "/comments", Fault::LostReply);
    assert_eq!(sams.reply(&mail.id, "Seven.", once("a")).await.unwrap().state, Replied);
    stage.github.call("ada", "POST", "vault-sam/issues/1/comments", json!({ "body": "Sure?" }));
    assert_eq!(sams.mark(&mail.id, Some(New), Working).await.unwrap().state, Working);
    assert_eq!(
        watch.news().await,
        [
            "ada: mail.received conversation:mail:sam#1 Total\n\nWhat is it?",
            "acme-sam[bot]: mail.received conversation:mail:sam#1 Seven.",
            "ada: mail.received conversation:mail:sam#1 Sure?",
        ]
    );
    stage.github.take_spent("acme-vaults[bot]");
    assert_eq!(watch.news().await, [""; 0]);
    assert_eq!(stage.github.take_spent("acme-vaults[bot]"), 1, "only the look for Rae's vault, which is missing");
}

#[tokio::test]
async fn the_mail_of_someone_who_has_left_can_still_be_read() {
    let mut stage = stage();
    let sam = provide(&stage).await;
    let human = Accounts::<dyn Mailbox>::port(&stage, Seat::Human).await;
    let mail = human.send(&sam.handle, "Notes", "Please draft them.", None).await.unwrap();
    stage.admin().await.dismiss(&sam).await.unwrap();
    stage.team["people"].as_array_mut().unwrap().retain(|person| person["handle"] != sam.handle.as_str());

    let human = Accounts::<dyn Mailbox>::port(&stage, Seat::Human).await;
    assert_eq!(human.list(&sam.handle, true, 9).await.unwrap(), std::slice::from_ref(&mail));
    assert_eq!(human.read(&mail.id).await.unwrap().1[0].body, "Please draft them.");
    not_found(human.reply(&mail.id, "Are you there?", None).await);
    assert_eq!(human.list(&"nobody".into(), true, 9).await.unwrap(), []);
}
