//! A project with its workplace, served on loopback.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use axum::serve::ListenerExt;
use outstaff_core::event::Happening;
use outstaff_core::ids::{Cursor, RepoName};
use outstaff_core::pull_request::{NewPullRequest, PullRequest};
use outstaff_core::repository::Access;
use outstaff_core::team::Team;
use outstaff_core::time::Timestamp;
use outstaff_fixtures::postgres::database_if_repeating;
use outstaff_fixtures::processes::launcher;
use outstaff_local::{LocalWorkplace, Settings};
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::{Acting, Adapter, AdapterContext, Clock, PortResult, Secret, Tracker, Vcs};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use outstaff_fixtures::git::{Git, signed};

pub(crate) const SECRET: &str = "made-up-secret-value";

pub(crate) fn shop() -> RepoName {
    "shop".into()
}

/// The team file, for a test to change.
pub(crate) fn team() -> Value {
    let known_as = |login| json!({ "vcs": login, "tracker": login, "chat": login });
    let person = |handle, name, role| json!({ "handle": handle, "name": name, "role": role, "model": "sonnet", "identities": known_as(handle), "repos": { "shop": "write" } });
    let local = json!({ "adapter": "local" });
    json!({
        "team": { "name": "acme-shop" },
        "humans": [{ "name": "Ada", "identities": known_as("Ada") }],
        "repos": [{ "name": "shop", "url": "." }],
        "people": [person("sam", "Sam", "developer"), person("rae", "Rae", "reviewer")],
        "integrations": { "vcs": local, "tracker": local, "knowledge": local, "chat": local, "runtime": { "adapter": "script" } },
    })
}

/// A clock that moves only when it is told to.
pub(crate) struct TestClock {
    now: watch::Sender<Timestamp>,
    /// Called whenever the workplace asks for the time, which it does at the start of every transaction.
    pub(crate) on_read: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl TestClock {
    pub(crate) fn advance(&self, by: Duration) {
        self.now.send_modify(|now| *now = *now + by);
    }

    pub(crate) fn turn_back(&self, by: Duration) {
        self.now.send_modify(|now| *now = *now - by);
    }
}

#[async_trait]
impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        self.on_read.get().inspect(|hook| hook());
        *self.now.borrow()
    }

    async fn sleep_until(&self, moment: Timestamp) {
        self.now.subscribe().wait_for(|&now| now >= moment).await.unwrap();
    }
}

/// A folder with a project in it, and room for a workplace.
pub(crate) struct Ground {
    pub(crate) root: PathBuf,
    pub(crate) project: Git,
    /// Where the tables are, if not in the workplace's folder.
    postgres: Option<String>,
    _scratch: Option<TempDir>,
}

impl Ground {
    /// The project has no commits.
    pub(crate) async fn empty(branch: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("Ada's side projects");
        Self {
            project: Git::init(&root.join("shop"), branch).await,
            root,
            postgres: database_if_repeating(),
            _scratch: Some(scratch),
        }
    }

    pub(crate) async fn new(branch: &str) -> Self {
        let ground = Self::empty(branch).await;
        ground.project.commit(&[("README.md", "# Shop\n")]).await;
        ground
    }

    /// One that another process made.
    pub(crate) fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), project: Git(root.join("shop")), postgres: None, _scratch: None }
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    pub(crate) fn bare(&self) -> Git {
        Git(self.state().join("repos/shop.git"))
    }

    pub(crate) async fn open(self, team: Value) -> Site {
        Site { running: self.try_open(team).await.unwrap(), ground: self }
    }

    pub(crate) async fn try_open(&self, team: Value) -> PortResult<Running> {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let clock =
            Arc::new(TestClock { now: watch::Sender::new(Timestamp(1_800_000_000_000)), on_read: OnceLock::new() });
        let settings = Settings {
            dir: self.state(),
            base_url: format!("http://{}", listener.local_addr().unwrap()),
            project_root: self.project.0.clone(),
            team: Arc::new(serde_json::from_value::<Team>(team).unwrap()),
            clock: clock.clone(),
            launcher: Arc::new(launcher()),
            secrets: Arc::new(HashMap::from([("SHOP_KEY".to_owned(), Secret::from(SECRET))])),
        };
        let workplace = match &self.postgres {
            Some(url) => LocalWorkplace::open_at(settings.clone(), &url.parse()?).await?,
            None => LocalWorkplace::open(settings.clone()).await?,
        };
        let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap());
        let server = AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, workplace.routes()).into_future()));
        Ok(Running { workplace, settings, clock, _server: server })
    }
}

pub(crate) struct Running {
    pub(crate) workplace: LocalWorkplace,
    pub(crate) settings: Settings,
    pub(crate) clock: Arc<TestClock>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

pub(crate) struct Site {
    running: Running,
    pub(crate) ground: Ground,
}

impl std::ops::Deref for Site {
    type Target = Running;

    fn deref(&self) -> &Running {
        &self.running
    }
}

impl Site {
    pub(crate) async fn new() -> Self {
        Self::with(team()).await
    }

    pub(crate) async fn with(team: Value) -> Self {
        Ground::new("main").await.open(team).await
    }

    pub(crate) async fn close(self) -> Ground {
        self.workplace.close().await;
        self.ground
    }

    pub(crate) fn context(&self, seat: Seat) -> AdapterContext {
        let Settings { team, clock, launcher, secrets, project_root, .. } = self.settings.clone();
        let acting = match seat {
            Seat::Office => Acting::Office,
            Seat::Human => Acting::Human(0),
            Seat::Developer => Acting::Agent("sam".into()),
            Seat::Reviewer => Acting::Agent("rae".into()),
        };
        AdapterContext { team, acting, team_dir: project_root, secrets, clock, launcher }
    }

    pub(crate) async fn vcs(&self, seat: Seat) -> Arc<dyn Vcs> {
        self.workplace.adapter().vcs(&self.context(seat)).await.unwrap()
    }

    pub(crate) async fn tracker(&self, seat: Seat) -> Arc<dyn Tracker> {
        self.workplace.adapter().tracker(&self.context(seat)).await.unwrap()
    }

    /// The repository's address, with a new token in it.
    pub(crate) async fn url(&self, seat: Seat, access: Access) -> String {
        let vcs = self.vcs(seat).await;
        signed(&vcs.repository(&shop()).await.unwrap().clone_url, &vcs.git_credentials(&shop(), access).await.unwrap())
    }

    /// A new clone that pushes as this account.
    pub(crate) async fn checkout(&self, seat: Seat) -> Git {
        self.clone_from(&self.url(seat, Access::Write).await, &[]).await.unwrap()
    }

    pub(crate) async fn clone_from(&self, url: &str, options: &[&str]) -> Result<Git, String> {
        let git = Git(tempfile::tempdir_in(&self.ground.root).unwrap().keep());
        git.attempt(&[&["clone", "--template="], options, &[url, "."]].concat()).await.map(|_| git)
    }

    /// Sam's pull request from a new branch off the clone's `HEAD`, with a commit for each file.
    pub(crate) async fn propose(&self, git: &Git, branch: &str, files: &[(&str, &str)]) -> PullRequest {
        git.run(&["switch", "--create", branch]).await;
        for file in files {
            git.commit(&[*file]).await;
        }
        git.run(&["push", "origin", branch]).await;
        let (title, body) = (format!("Work on {branch}"), "Why it is needed.".into());
        let new = NewPullRequest { title, body, head: branch.into(), base: None, draft: false };
        self.vcs(Seat::Developer).await.open(&shop(), &new).await.unwrap()
    }

    /// Where the forge's feed ends.
    pub(crate) async fn forge_cursor(&self) -> Cursor {
        self.vcs(Seat::Office).await.feed(None).await.unwrap().cursor
    }

    pub(crate) async fn forge_news(&self, since: &Cursor) -> Vec<Happening> {
        let page = self.vcs(Seat::Office).await.feed(Some(since.clone())).await.unwrap();
        page.entries.into_iter().map(|entry| entry.what).collect()
    }
}

/// Asserts that there is an error, and that it has these words.
#[track_caller]
pub(crate) fn fails_with<T>(result: Result<T, impl std::fmt::Display>, words: &str) {
    let why = result.err().unwrap_or_else(|| panic!("expected a failure with {words:?}")).to_string();
    assert!(why.contains(words), "expected {words:?} in: {why}");
}
