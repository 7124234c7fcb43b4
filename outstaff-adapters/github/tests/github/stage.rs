//! A team on the fake, reached through a proxy that can fail.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{Descriptor, PortDescriptor, PortKind};
use outstaff_core::event::{FeedEntry, Happening};
use outstaff_core::ids::{Branch, CommitId, Cursor, Login, PrId, RepoName};
use outstaff_core::pull_request::{NewPullRequest, PullRequest};
use outstaff_core::repository::Access;
use outstaff_core::team::{Checked, check};
use outstaff_fixtures::git::{Git, signed};
use outstaff_fixtures::github::{AGENT_PERMISSIONS, FakeGitHub, OFFICE_PERMISSIONS, WEBHOOK_SECRET};
use outstaff_fixtures::proxy::Proxy;
use outstaff_github::GitHubAdapter;
use outstaff_ports::contract::vcs::CodeHost;
use outstaff_ports::contract::workplace::{Accounts, Seat};
use outstaff_ports::{Acting, Adapter, AdapterContext, PortResult, Secret, Tracker, Vcs};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const SAM: &str = "acme-sam[bot]";
pub(crate) const OFFICE: &str = "acme-office[bot]";

pub(crate) struct Stage {
    pub(crate) github: Arc<FakeGitHub>,
    pub(crate) proxy: Proxy,
    pub(crate) team: Value,
    pub(crate) secrets: HashMap<String, String>,
    folder: TempDir,
}

impl Stage {
    /// An App each for the office, Sam and Rae, and a token for Ada.
    pub(crate) fn new() -> Self {
        let mut stage = Self::bare([SAM, "acme-rae[bot]"]);
        for (slug, granted, prefix, suffix) in [
            ("acme-office", OFFICE_PERMISSIONS, "GH_OFFICE", ""),
            ("acme-sam", AGENT_PERMISSIONS, "GH", "_SAM"),
            ("acme-rae", AGENT_PERMISSIONS, "GH", "_RAE"),
        ] {
            let names = [format!("{prefix}_APP_ID{suffix}"), format!("{prefix}_APP_PRIVATE_KEY{suffix}")];
            stage.secrets.extend(names.into_iter().zip(stage.github.add_app(slug, granted)));
        }
        stage.secrets.insert("GH_TOKEN_ADA".into(), FakeGitHub::token("ada"));
        stage
    }

    /// Everyone has Ada's token.
    pub(crate) fn shared() -> Self {
        let mut stage = Self::bare(["sam[bot]", "rae[bot]"]);
        stage.team["integrations"]["vcs"]["shared_login"] = json!("ada");
        stage.secrets.insert("GH_TOKEN".into(), FakeGitHub::token("ada"));
        stage
    }

    /// Everyone is a user of an Enterprise Server, whose API is found from the repository's address.
    pub(crate) fn enterprise() -> Self {
        let mut stage = Self::bare(["sam", "rae"]);
        stage.team["integrations"]["vcs"] = json!("github");
        for (login, secret) in [("sam", "GH_TOKEN_SAM"), ("rae", "GH_TOKEN_RAE"), ("office", "GH_OFFICE_TOKEN")] {
            stage.github.add_user(login, true);
            stage.secrets.insert(secret.into(), FakeGitHub::token(login));
        }
        stage.secrets.insert("GH_TOKEN_ADA".into(), FakeGitHub::token("ada"));
        stage
    }

    fn bare([sam, rae]: [&str; 2]) -> Self {
        let github = Arc::new(FakeGitHub::start());
        let proxy = Proxy::start(&github.url);
        let person = |handle, login, grant| {
            let identities = json!({ "vcs": login, "tracker": login });
            json!({ "handle": handle, "name": handle, "role": "developer", "model": "m", "identities": identities, "repos": { "shop": grant } })
        };
        let team = json!({
            "version": 1,
            "team": { "name": "acme", "product": "Acme Shop" },
            "humans": [{ "name": "Ada", "identities": { "vcs": "ada", "tracker": "ada" } }],
            "repos": [{ "name": "shop", "url": github.repo_url("shop"), "kind": "primary" }],
            "people": [person("sam", sam, "write"), person("rae", rae, "read")],
            "integrations": { "vcs": { "adapter": "github", "url": proxy.url }, "tracker": "github", "runtime": "other" },
            "office": { "events": "webhook" },
        });
        let secrets = [("GH_WEBHOOK_SECRET".into(), WEBHOOK_SECRET.into())].into();
        Self { github, proxy, team, secrets, folder: TempDir::new().unwrap() }
    }

    pub(crate) fn add_repo(&mut self, name: &str) {
        self.github.add_repo(name);
        self.team["repos"].as_array_mut().unwrap().push(json!({ "name": name, "url": self.github.repo_url(name) }));
    }

    pub(crate) fn checked(&self) -> Checked {
        let other = Descriptor { name: "other".into(), ports: vec![PortDescriptor::new(PortKind::Runtime)] };
        check(&format!("{:#}", self.team), &[GitHubAdapter.descriptor(), other])
    }

    pub(crate) fn context(&self, seat: Seat) -> AdapterContext {
        let checked = self.checked();
        let secrets = self.secrets.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
        AdapterContext {
            team: Arc::new(checked.team.unwrap_or_else(|| panic!("{:?}", checked.problems))),
            acting: match seat {
                Seat::Office => Acting::Office,
                Seat::Human => Acting::Human(0),
                Seat::Developer => Acting::Agent("sam".into()),
                Seat::Reviewer => Acting::Agent("rae".into()),
            },
            team_dir: ".".into(),
            secrets: Arc::new(secrets.collect::<HashMap<String, Secret>>()),
            clock: self.github.clock(),
            launcher: Arc::new(outstaff_fixtures::processes::launcher()),
        }
    }

    pub(crate) async fn try_vcs(&self, seat: Seat) -> PortResult<Arc<dyn Vcs>> {
        GitHubAdapter.vcs(&self.context(seat)).await
    }

    pub(crate) async fn vcs(&self, seat: Seat) -> Arc<dyn Vcs> {
        self.try_vcs(seat).await.unwrap()
    }

    pub(crate) async fn tracker(&self, seat: Seat) -> Arc<dyn Tracker> {
        GitHubAdapter.tracker(&self.context(seat)).await.unwrap()
    }

    /// Makes a request below `shop` as Ada.
    #[track_caller]
    pub(crate) fn ada(&self, method: &str, path: &str, body: Value) -> Value {
        self.github.call("ada", method, &format!("shop/{path}"), body)
    }

    pub(crate) fn say(&self, who: &str, number: u64, body: &str) -> u64 {
        self.github.call(who, "POST", &format!("shop/issues/{number}/comments"), json!({ "body": body }))["id"]
            .as_u64()
            .unwrap()
    }

    /// Ada's pull request, which writes the file `a.txt`.
    pub(crate) fn adas_pr(&self, repo: &str, branch: &str) -> (PrId, String) {
        let head = self.github.commit(repo, branch, "a.txt", branch);
        let made = self.github.call(
            "ada",
            "POST",
            &format!("{repo}/pulls"),
            json!({ "title": branch, "head": branch, "base": "main" }),
        );
        (PrId { repo: repo.into(), number: made["number"].as_u64().unwrap() }, head)
    }

    /// As [`Stage::adas_pr`], but Sam's.
    pub(crate) async fn sams_pr(&self, branch: &str) -> PullRequest {
        self.github.commit("shop", branch, "a.txt", branch);
        self.vcs(Seat::Developer).await.open(&self.repo(), &new_pr(branch)).await.unwrap()
    }

    pub(crate) async fn git(&self) -> Git {
        Git::init(self.folder.path(), "main").await
    }

    async fn remote(&self, seat: Seat, access: Access) -> String {
        let credentials = self.vcs(seat).await.git_credentials(&self.repo(), access).await.unwrap();
        signed(&format!("{}.git", self.github.repo_url("shop")), &credentials)
    }
}

pub(crate) fn new_pr(branch: &str) -> NewPullRequest {
    NewPullRequest { title: branch.into(), body: String::new(), head: branch.into(), base: None, draft: false }
}

#[async_trait]
impl Accounts<dyn Vcs> for Stage {
    async fn port(&self, seat: Seat) -> Arc<dyn Vcs> {
        self.vcs(seat).await
    }

    fn login(&self, seat: Seat) -> Login {
        self.context(seat).login(outstaff_core::team::System::Vcs).unwrap().clone()
    }
}

#[async_trait]
impl Accounts<dyn Tracker> for Stage {
    async fn port(&self, seat: Seat) -> Arc<dyn Tracker> {
        self.tracker(seat).await
    }

    fn login(&self, seat: Seat) -> Login {
        Accounts::<dyn Vcs>::login(self, seat)
    }
}

#[async_trait]
impl CodeHost for Stage {
    fn repo(&self) -> RepoName {
        "shop".into()
    }

    async fn push(&self, seat: Seat, branch: &Branch, parent: &CommitId, files: &[(&str, &str)]) -> CommitId {
        self.git().await.push(&self.remote(seat, Access::Write).await, branch, parent, files).await
    }

    async fn read(&self, branch: &Branch, path: &str) -> Option<String> {
        self.git().await.read(&self.remote(Seat::Office, Access::Read).await, branch, path).await
    }
}

/// The office on both feeds, from the moment that this was made.
pub(crate) struct Watch {
    pub(crate) vcs: Arc<dyn Vcs>,
    pub(crate) tracker: Arc<dyn Tracker>,
    cursors: [Cursor; 2],
}

impl Watch {
    pub(crate) async fn new(stage: &Stage) -> Self {
        let (vcs, tracker) = (stage.vcs(Seat::Office).await, stage.tracker(Seat::Office).await);
        let pages = [vcs.feed(None).await.unwrap(), tracker.feed(None).await.unwrap()];
        assert!(pages.iter().all(|page| page.entries.is_empty()));
        Self { vcs, tracker, cursors: pages.map(|page| page.cursor) }
    }

    /// A line for each thing that has happened since the last look, but for mere cues: the code host's, then the tracker's.
    pub(crate) async fn try_news(&mut self) -> PortResult<Vec<String>> {
        let [on_vcs, on_tracker] = self.cursors.clone().map(Some);
        let pages = [self.vcs.feed(on_vcs).await?, self.tracker.feed(on_tracker).await?];
        let news =
            pages.iter().flat_map(|page| &page.entries).filter(|it| !it.what.is_only_a_cue()).map(line).collect();
        self.cursors = pages.map(|page| page.cursor);
        Ok(news)
    }

    pub(crate) async fn news(&mut self) -> Vec<String> {
        self.try_news().await.unwrap()
    }
}

fn line(FeedEntry { by, what, .. }: &FeedEntry) -> String {
    let facts = match what {
        Happening::TicketMoved { from, to, .. } => format!("{from} > {to}"),
        Happening::TicketAssigned { to, .. } => to.as_ref().map_or("nobody", Login::as_str).into(),
        Happening::PrReviewSubmitted { state, body, comments, .. } => {
            let inline = comments.iter().map(|comment| format!(" [{} {}]", comment.place, comment.body));
            format!("{state} {body}{}", inline.collect::<String>())
        }
        other => other.body().unwrap_or_default().into(),
    };
    let by = by.as_ref().map_or("nobody", |account| account.login.as_str());
    format!("{by}: {} {} {facts}", what.event_type(), what.subject()).trim_end().into()
}
