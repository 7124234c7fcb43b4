//! A team on a repository of its own, behind a proxy.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{Descriptor, PortDescriptor, PortKind};
use outstaff_core::event::{FeedEntry, Page};
use outstaff_core::ids::{Branch, CommitId, Cursor, Login, RepoName};
use outstaff_core::pull_request::{NewPullRequest, PullRequest};
use outstaff_core::repository::Access;
use outstaff_core::team::{Checked, check};
use outstaff_fixtures::git::{Git, signed};
use outstaff_fixtures::gitea::{Gitea, WEBHOOK_SECRET};
use outstaff_fixtures::proxy::Proxy;
use outstaff_gitea::GiteaAdapter;
use outstaff_host::SystemClock;
use outstaff_ports::contract::vcs::CodeHost;
use outstaff_ports::contract::workplace::{Accounts, Seat};
use outstaff_ports::{Acting, Adapter, AdapterContext, Mailbox, PortResult, Secret, Tracker, Vcs};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Stage {
    pub(crate) gitea: Gitea,
    pub(crate) proxy: Proxy,
    pub(crate) team: Value,
    pub(crate) secrets: HashMap<String, Secret>,
    git: Git,
    _folder: TempDir,
}

pub(crate) fn shop() -> RepoName {
    "shop".into()
}

pub(crate) fn team_file(url: &str, repo: &str) -> Value {
    let identities = |login| json!({ "vcs": login, "tracker": login });
    let person = |handle, role, access| json!({ "handle": handle, "name": handle, "role": role, "model": "sonnet", "identities": identities(handle), "repos": { "*": access } });
    let gitea = json!({ "adapter": "gitea", "url": url });
    json!({
        "version": 1,
        "team": { "name": "acme" },
        "humans": [{ "name": "Ada", "identities": identities("ada") }],
        "repos": [{ "name": "shop", "url": format!("git@git.example.test:{repo}.git") }],
        "people": [person("sam", "developer", "write"), person("rae", "reviewer", "read")],
        "integrations": { "vcs": gitea, "tracker": gitea, "runtime": "none" },
        "office": { "events": "webhook" },
    })
}

pub(crate) fn checked(team: &Value) -> Checked {
    let runtime = Descriptor { name: "none".into(), ports: vec![PortDescriptor::new(PortKind::Runtime)] };
    check(&format!("{team:#}"), &[GiteaAdapter.descriptor(), runtime])
}

pub(crate) fn context(team: &Value, secrets: HashMap<String, Secret>, seat: Seat) -> AdapterContext {
    let checked = checked(team);
    AdapterContext {
        team: Arc::new(checked.team.unwrap_or_else(|| panic!("{:?}", checked.problems))),
        acting: match seat {
            Seat::Office => Acting::Office,
            Seat::Human => Acting::Human(0),
            Seat::Developer => Acting::Agent("sam".into()),
            Seat::Reviewer => Acting::Agent("rae".into()),
        },
        team_dir: ".".into(),
        secrets: Arc::new(secrets),
        clock: Arc::new(SystemClock),
        launcher: Arc::new(outstaff_fixtures::processes::launcher()),
    }
}

/// What a feed tells, but for its cues. The cursor moves on.
pub(crate) fn news(page: PortResult<Page>, cursor: &mut Option<Cursor>) -> Vec<FeedEntry> {
    let page = page.unwrap();
    *cursor = Some(page.cursor);
    page.entries.into_iter().filter(|entry| !entry.what.is_only_a_cue()).collect()
}

impl Stage {
    pub(crate) async fn new() -> Self {
        let (gitea, folder) = (Gitea::new_repo(), TempDir::new().unwrap());
        let proxy = Proxy::start(gitea.url);
        let own =
            ["ada", "sam", "rae"].map(|user| (format!("GITEA_TOKEN_{}", user.to_uppercase()), Gitea::token(user)));
        let offices = [
            ("GITEA_OFFICE_TOKEN".into(), Gitea::token("office")),
            ("GITEA_WEBHOOK_SECRET".into(), WEBHOOK_SECRET.into()),
        ];
        Self {
            team: team_file(&proxy.url, &gitea.repo),
            secrets: own.into_iter().chain(offices).map(|(name, token)| (name, token.into())).collect(),
            git: Git::init(folder.path(), "main").await,
            gitea,
            proxy,
            _folder: folder,
        }
    }

    /// The suite asks who may write, which only an admin is told, and merges by pushing, which is off by default.
    pub(crate) async fn for_contracts() -> Self {
        let stage = Self::new().await;
        stage.gitea.admit("office", "admin");
        let settings =
            json!({ "has_pull_requests": true, "allow_manual_merge": true, "autodetect_manual_merge": true });
        stage.gitea.call("ada", "PATCH", "", settings);
        stage
    }

    pub(crate) async fn vcs(&self, seat: Seat) -> Arc<dyn Vcs> {
        GiteaAdapter.vcs(&context(&self.team, self.secrets.clone(), seat)).await.unwrap()
    }

    pub(crate) async fn tracker(&self, seat: Seat) -> Arc<dyn Tracker> {
        GiteaAdapter.tracker(&context(&self.team, self.secrets.clone(), seat)).await.unwrap()
    }

    /// Pushes a branch as Sam, and describes its pull request.
    pub(crate) async fn branch(&self, name: &str, files: &[(&str, &str)]) -> NewPullRequest {
        let start = self.vcs(Seat::Office).await.repository(&shop()).await.unwrap().head.unwrap();
        self.push(Seat::Developer, &name.into(), &start, files).await;
        NewPullRequest { title: name.into(), body: String::new(), head: name.into(), base: None, draft: false }
    }

    /// Sam's pull request, which writes two lines to `a.txt`.
    pub(crate) async fn propose(&self) -> PullRequest {
        let new = self.branch("feat/a", &[("a.txt", "a\nb\n")]).await;
        self.vcs(Seat::Developer).await.open(&shop(), &new).await.unwrap()
    }

    pub(crate) async fn mailbox(&self, seat: Seat) -> Arc<dyn Mailbox> {
        GiteaAdapter.mailbox(&context(&self.team, self.secrets.clone(), seat)).await.unwrap().unwrap()
    }
}

macro_rules! accounts {
    ($($port:ident: $make:ident),+) => {$(
        #[async_trait]
        impl Accounts<dyn $port> for Stage {
            async fn port(&self, seat: Seat) -> Arc<dyn $port> {
                self.$make(seat).await
            }

            fn login(&self, seat: Seat) -> Login {
                context(&self.team, HashMap::new(), seat).member().unwrap().identities().vcs.clone().unwrap()
            }
        }
    )+};
}

accounts!(Vcs: vcs, Tracker: tracker, Mailbox: mailbox);

#[async_trait]
impl CodeHost for Stage {
    const RESOLVES_THREADS: bool = false;

    fn repo(&self) -> RepoName {
        shop()
    }

    async fn push(&self, seat: Seat, branch: &Branch, parent: &CommitId, files: &[(&str, &str)]) -> CommitId {
        let vcs = self.vcs(seat).await;
        let url = vcs.repository(&shop()).await.unwrap().clone_url;
        let remote = signed(&url, &vcs.git_credentials(&shop(), Access::Write).await.unwrap());
        self.git.push(&remote, branch, parent, files).await
    }

    async fn read(&self, branch: &Branch, path: &str) -> Option<String> {
        self.git.read(&self.gitea.remote(), branch, path).await
    }
}
