//! A project on the built-in workplace, and Sam, who works on it.

mod clock;
mod office;
mod puppet;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use clock::TestClock;
use office::Door;
pub(crate) use office::{Office, hear};
use outstaff_agent::{Agent, AgentBuilder, HumanVerbs};
use outstaff_checkouts::GitCheckouts;
use outstaff_core::failure::Failure;
use outstaff_core::protocol::{AgentMessage, Offer, OfficeMessage, PrBrief, RefRole, Welcome};
use outstaff_core::round::Home;
use outstaff_core::team::{self, Team, TeamFile};
use outstaff_core::vault;
use outstaff_core::verbs::Answer;
use outstaff_core::work::WorkKind;
use outstaff_fixtures::processes::launcher;
use outstaff_local::{LocalAdapter, LocalWorkplace, Settings};
use outstaff_ports::{Acting, AdapterContext, OfficeEnd, Registry, Secret, Stop, TurnPurpose, VerbRunner, Workplace};
pub(crate) use puppet::Cue;
use puppet::Puppet;
use serde_json::{Value, json};
use tokio::sync::mpsc;

pub(crate) const REPO_SECRET: &str = "made-up-secret-77";

const TEAM: &str = "
version: 1
team: { name: acme }
humans:
  - { name: Ada, identities: { vcs: ada, tracker: ada, chat: ada } }
  - { name: Bo, identities: { vcs: bo, tracker: bo, chat: bo } }
repos:
  - { name: shop, url: ., kind: primary, env: { MODE: test, DEPLOY: { secret: DEPLOY_KEY } } }
people:
  - { handle: sam, name: Sam, role: developer, model: sonnet, models: { chat: haiku }, repos: { shop: write } }
integrations: { vcs: local, tracker: { adapter: local, project: ACME }, chat: local, runtime: puppet }
";

/// Fails a test that would otherwise wait for ever.
pub(crate) async fn soon<T>(event: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), event).await.expect("it happens")
}

pub(crate) struct World {
    pub(crate) home: Home,
    pub(crate) clock: Arc<TestClock>,
    pub(crate) stop: Stop,
    /// What the next connection is told.
    pub(crate) welcome: Welcome,
    /// The workplace as Ada sees it.
    pub(crate) ada: Workplace,
    pub(crate) humans: HumanVerbs,
    pub(crate) registry: Registry,
    pub(crate) cues: mpsc::UnboundedReceiver<Cue>,
    /// How often the runtime was asked for its usage.
    pub(crate) probes: Arc<AtomicUsize>,
    pub(crate) context: AdapterContext,
    door: Arc<Door>,
    knocks: mpsc::UnboundedReceiver<OfficeEnd>,
    root: PathBuf,
    _dir: tempfile::TempDir,
}

impl World {
    pub(crate) async fn new() -> Self {
        Self::with(&[]).await
    }

    /// A world whose team file has each of these texts replaced.
    pub(crate) async fn with(changes: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap().join("Ada's side projects").join("long".repeat(30));
        std::fs::create_dir_all(&root).unwrap();
        let mut project = std::process::Command::new("sh");
        project.current_dir(&root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        project.env("GIT_CONFIG_NOSYSTEM", "1").arg("-ec").arg(
            r#"printf '#!/bin/sh\ncat "$TMPDIR/credential"\n' > renamed-ost; chmod +x renamed-ost
               git init -q -b stable shop; cd shop; echo 'Be brief.' > AGENTS.md; git add .
               git -c user.name=Ada -c user.email=ada@example.com commit -qm Begin"#,
        );
        assert!(project.status().unwrap().success());

        let (puppet, cues) = mpsc::unbounded_channel();
        let probes = Arc::<AtomicUsize>::default();
        let puppet = Puppet { cues: puppet, probes: probes.clone(), metered: false };
        let metered = Puppet { metered: true, ..puppet.clone() };
        let registry = Registry::new().with(puppet).with(metered).with(LocalAdapter::default());
        let text = changes.iter().fold(TEAM.to_owned(), |text, (from, to)| text.replacen(from, to, 1));
        // A vault has messages and waits of its own, which only its tests expect.
        let text = if text.contains("memory:") { text } else { text + "memory: { store: volume }" };
        let checked = team::check(&text, registry.descriptors());
        let team: Arc<Team> = checked.team.unwrap_or_else(|| panic!("{:?}", checked.problems)).into();
        let clock = Arc::new(TestClock::default());
        let context = AdapterContext {
            team: team.clone(),
            acting: Acting::Human(0),
            team_dir: root.clone(),
            secrets: Arc::new(HashMap::from([("DEPLOY_KEY".to_owned(), Secret::from(REPO_SECRET))])),
            clock: clock.clone(),
            launcher: Arc::new(launcher()),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let settings = Settings {
            dir: root.join("workplace"),
            base_url: format!("http://{}", listener.local_addr().unwrap()),
            project_root: root.join("shop"),
            team: team.clone(),
            clock: clock.clone(),
            launcher: context.launcher.clone(),
            secrets: context.secrets.clone(),
        };
        let local = LocalWorkplace::open(settings).await.unwrap();
        tokio::spawn(axum::serve(listener, local.routes()).into_future());
        let registry = registry.with(local.adapter());
        if let Some(admin) = registry.vault_admin(&context.acting_as(Acting::Office)).await.unwrap() {
            for person in &team.people {
                admin.provide(person, &vault::first_files(&team, person, Default::default())).await.unwrap();
            }
        }
        let sams = registry.workplace(&context.acting_as(Acting::Agent("sam".into()))).await.unwrap();
        let chat_cursor = Some(sams.chat.unwrap().inbox(None).await.unwrap().cursor);
        let (door, knocks) = mpsc::unbounded_channel();
        Self {
            home: Home::new(root.join("sam")),
            clock,
            stop: Stop::new(),
            welcome: Welcome { team, heartbeat_seconds: 1_000_000, resume: Vec::new(), acts: Vec::new(), chat_cursor },
            ada: registry.workplace(&context).await.unwrap(),
            humans: HumanVerbs::new(registry.clone(), context.clone()),
            registry,
            cues,
            probes,
            context,
            door: Arc::new(Door(door)),
            knocks,
            root,
            _dir: dir,
        }
    }

    /// A world with the ticket ACME-1, and Sam connected.
    pub(crate) async fn started() -> (Self, Agent, Office) {
        let mut world = Self::new().await;
        world.verb("ticket_create", json!({ "title": "Totals are wrong", "assignee": "sam" })).await.unwrap();
        let (agent, office) = world.start().await;
        (world, agent, office)
    }

    /// Changes the team that the next connection is told.
    pub(crate) fn change_team(&mut self, change: impl FnOnce(&mut TeamFile)) {
        let mut file = TeamFile::clone(&self.welcome.team);
        change(&mut file);
        self.welcome.team = Arc::new(file.into());
    }

    /// Sam's vault on the forge.
    pub(crate) fn vault(&self) -> PathBuf {
        self.root.join("workplace/vaults/vault-sam.git")
    }

    /// The workplace as an agent sees it.
    pub(crate) async fn as_agent(&self, handle: &str) -> Workplace {
        self.registry.workplace(&self.context.acting_as(Acting::Agent(handle.into()))).await.unwrap()
    }

    pub(crate) fn builder(&self, handle: &str) -> AgentBuilder {
        Agent::builder(handle.into(), "made-up-token".into(), self.door.clone())
            .registry(self.registry.clone())
            .home(self.home.root().to_owned())
            .team_dir(self.root.clone())
            .secrets(self.context.secrets.clone())
            .clock(self.clock.clone())
            .launcher(self.context.launcher.clone())
            .checkouts(Arc::new(GitCheckouts::new(self.home.root(), self.context.launcher.clone())))
            .ost_program(self.root.join("renamed-ost"))
    }

    pub(crate) async fn start(&mut self) -> (Agent, Office) {
        self.stop = Stop::new();
        let (agent, office) = tokio::join!(self.builder("sam").start(self.stop.clone()), self.connection());
        (agent.unwrap(), office)
    }

    /// Answers the next `hello` so.
    pub(crate) async fn answer_hello(&mut self, answer: OfficeMessage) -> Office {
        let mut office = Office::new(soon(self.knocks.recv()).await.unwrap());
        let (id, token) = hear!(office, AgentMessage::Hello { token, .. } => token);
        assert_eq!(token.0, "made-up-token");
        office.reply(id, answer);
        office
    }

    pub(crate) async fn connection(&mut self) -> Office {
        self.answer_hello(OfficeMessage::Welcome(self.welcome.clone())).await
    }

    /// The next connection, after the agent's pause.
    pub(crate) async fn reconnection(&mut self) -> Office {
        self.clock.clone().skipping(2, self.connection()).await
    }

    /// The runtime's next turn, which must be for this.
    pub(crate) async fn cue(&mut self, purpose: TurnPurpose) -> Cue {
        let cue = soon(self.cues.recv()).await.unwrap();
        assert_eq!(cue.turn.purpose, purpose);
        cue
    }

    /// Gives Sam this work, and returns once it has begun.
    pub(crate) async fn begin(&mut self, office: &mut Office, offer: &Offer) -> Cue {
        office.give(offer).await;
        self.cue(TurnPurpose::Work).await
    }

    /// Runs a verb as Ada.
    pub(crate) async fn verb(&self, name: &str, options: Value) -> Result<Answer, Failure> {
        self.humans.run(name, options, None).await
    }

    pub(crate) async fn data(&self, name: &str, options: Value) -> Value {
        self.verb(name, options).await.unwrap().data
    }

    /// Has Sam open shop#1 for ACME-1 in the item w1, which stays open.
    pub(crate) async fn with_pr(&mut self, office: &mut Office, draft: bool) {
        let cue = self.begin(office, &offer("w1.1", WorkKind::Assigned)).await;
        cue.sh("git switch -qc totals; echo fixed > totals.txt; git add .; git commit -qm 'Fix totals'").await;
        cue.push().await;
        cue.verb("pr_open", json!({ "title": "Fix totals", "draft": draft })).await.unwrap();
        cue.hand_back("done").await;
        office.take_hand_back().await;
    }

    /// An offer about shop#1 as it is now.
    pub(crate) async fn offer_on_pr(&self, run: &str, kind: WorkKind) -> Offer {
        let pr = self.ada.vcs.pull_request(&"shop#1".parse().unwrap()).await.unwrap();
        let mut offer = Offer { subject: outstaff_core::ids::Subject::Pr(pr.id.clone()), ..offer(run, kind) };
        let ticket = offer.ticket.clone();
        let brief = PrBrief { pr, role: RefRole::Subject, ticket, own: true, stacked_on: None, threads: Vec::new() };
        offer.context.wake.prs.push(brief);
        offer
    }
}

/// A test may end in the middle of a round, whose temporary directory lies outside the world's.
impl Drop for World {
    fn drop(&mut self) {
        let records = std::fs::read_dir(self.home.private().join("rounds")).into_iter().flatten().flatten();
        for dir in records.filter_map(|record| std::fs::read_link(record.path()).ok()) {
            let _ = std::fs::remove_dir_all(dir);
        }
    }
}

/// An offer about ACME-1.
pub(crate) fn offer(run: &str, kind: WorkKind) -> Offer {
    let offer = json!({
        "run": run, "kind": kind, "trigger": "human", "title": "Totals are wrong", "subject": { "ticket": "ACME-1" },
        "ticket": "ACME-1", "interrupted": false, "context": { "journal": [], "feedback": [], "wake": {} },
    });
    serde_json::from_value(offer).unwrap()
}

pub(crate) fn code<T: std::fmt::Debug>(outcome: Result<T, Failure>) -> String {
    outcome.unwrap_err().code.into_owned()
}
