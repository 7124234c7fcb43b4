//! The whole of `ost up` in one process: the built-in workplace, the office, every agent and the API.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Router;
use outstaff_adapters::dashboard::Dashboard;
use outstaff_adapters::host::check_sandbox;
use outstaff_adapters::local::{LocalWorkplace, OpenTables, Settings};
use outstaff_adapters::web::{
    HttpNotifier, agent_routes, api_routes, for_loopback_only, webhook_routes, workplace_routes,
};
use outstaff_agent::HumanVerbs;
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::repository::Repository;
use outstaff_core::time::TimeZone;
use outstaff_office::Office;
use outstaff_ports::{
    AdapterContext, OfficeQueries, PortResult, Registry, Secret, Stop, Store, TokenDigest, Watcher, random_token,
};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

use super::agents::{Agents, admission};
use super::front_desk::{FrontDesk, Ordered};
use super::history;
use super::link::Uplink;
use super::office_store::OfficeStore;
use super::serving::Serving;
use super::staff::Staff;
use super::watch::{Change, Watch};
use crate::commands::open;
use crate::examiner::HostExaminer;
use crate::machine::Machine;
use crate::output::cannot;
use crate::project::{Project, TeamSource};
use crate::state::{Claim, RemoteAccess, Running, StateDir};

const USUAL_PORT: u16 = 7411;

/// A program that the last office was just starting has its socket for a moment longer than the office did.
const PORT_RELEASE: Duration = Duration::from_millis(250);

/// How long requests that are under way get to finish at the end.
const LAST_REQUESTS: Duration = Duration::from_secs(2);

/// What `ost up`, `ost office` and a program that embeds a team choose differently.
pub(crate) struct Setup {
    pub(crate) serving: Serving,
    /// Where humans reach it, if not where this machine does.
    pub(crate) public_url: Option<String>,
    /// What opens the API.
    pub(crate) token: Secret,
    pub(crate) agents: Agents,
    pub(crate) machine: Machine,
    /// In place of the office's database.
    pub(crate) store: Option<Arc<dyn Store>>,
}

/// A team at work.
pub(crate) struct Assembly {
    pub(crate) url: String,
    pub(crate) token: Secret,
    /// The link that signs the first human in to the dashboard.
    pub(crate) dashboard: String,
    pub(crate) office: Office,
    pub(crate) verbs: Arc<FrontDesk>,
    pub(crate) routes: Router,
    pub(crate) primary_repo: Option<Repository>,
    pub(super) staff: Staff,
    pub(super) link: Uplink,
    pub(super) source: TeamSource,
    pub(super) watch: Watch,
    pub(super) lock_watch: Watch,
    pub(super) orders: mpsc::UnboundedReceiver<Ordered>,
    pub(super) state: StateDir,
    pub(super) registry: Registry,
    /// The office's, with the team that it works by.
    pub(super) context: AdapterContext,
    stop_office: Stop,
    server: Option<JoinHandle<std::io::Result<()>>>,
    pub(super) workplace: LocalWorkplace,
    pub(super) store: OfficeStore,
    pub(super) claim: Claim,
}

/// Where it was at the start. Once another is installed there, the system no longer says.
pub(crate) fn this_program() -> Result<PathBuf, Failure> {
    static PATH: LazyLock<std::io::Result<PathBuf>> = LazyLock::new(std::env::current_exe);
    PATH.as_ref().cloned().map_err(cannot("find the `ost` program", "Run it by its path."))
}

impl Assembly {
    /// Returns once every agent is connected, with a watcher that has missed nothing that they did. What can be
    /// refused is refused before anything is stored.
    pub(crate) async fn start(
        project: &Project,
        state: &StateDir,
        claim: Claim,
        port: Option<u16>,
    ) -> Result<(Self, Box<dyn Watcher>), Failure> {
        let (serving, machine) = (Serving::Ourselves(listen(port).await?), Machine::of(state)?);
        let setup =
            Setup { serving, public_url: None, token: random_token(), agents: Agents::Here, machine, store: None };
        Self::open(project, state, claim, setup).await
    }

    /// Like [`start`](Self::start), but agents that run elsewhere are not waited for.
    pub(crate) async fn open(
        project: &Project,
        state: &StateDir,
        claim: Claim,
        Setup { serving, public_url, token, agents, machine, store }: Setup,
    ) -> Result<(Self, Box<dyn Watcher>), Failure> {
        let (mount, watch) = (serving.mount()?, Watch::of(&project.source.path, Change::Saved));
        let lock_watch = Watch::of(&state.lock_file(), Change::Removed);
        let (url, is_private) = (mount.url(), public_url.is_none() && mount.is_loopback);
        let public_url = public_url.unwrap_or_else(|| url.clone());
        let launcher = machine.usable_launcher(project)?;
        let sandbox = check_sandbox(&launcher);
        let mut context = machine.context(project, launcher);
        agents.check(project.registry(), &context).await?;
        let (served, remarks) = project.registry().team_as_served(&context).await?;
        remarks.iter().for_each(|remark| tracing::warn!("{remark}"));
        context.team = Arc::new(served);
        let team = &context.team;

        let key = state.dashboard_key()?;
        let (store, tables) = history::open(&claim.databases, store, state, &context).await?;
        let workplace = open_workplace(project, state, tables, &context, &public_url).await?;
        let registry = project.registry().clone().with(workplace.adapter());
        let mut link = Uplink::default();
        let examiner = HostExaminer {
            registry: registry.clone(),
            context: context.clone(),
            state: state.clone(),
            sandbox,
            link: Some(link.state.subscribe()),
        };
        let stop_office = Stop::new();
        let open_office = async {
            let ports = registry.workplace(&context).await?;
            let primary_repo = match team.primary_repo() {
                Some(repo) if team.is_built_in(PortKind::Vcs) => Some(ports.vcs.repository(&repo.name).await?),
                _ => None,
            };
            let builder = Office::builder(team.clone(), store.port(), ports, context.clock.clone())
                .policies(project.source.outstaff.policies.clone())
                .doctor(agents.examiner(examiner.clone()), TimeZone::system())
                .transcripts(Arc::new(state.transcripts()))
                .notifier(Arc::new(HttpNotifier::new(context.secrets.clone(), context.clock.clone())))
                .vaults(registry.vault_admin(&context).await?);
            let office = builder.start(stop_office.clone()).await?;
            Ok::<_, Failure>((office.watch().await?, office, primary_repo))
        };
        let (watcher, office, primary_repo) = match open_office.await {
            Ok(opened) => opened,
            Err(failure) => {
                // A host's process goes on, and must not be left with the forge's checks running.
                tokio::join!(workplace.close(), store.close());
                return Err(failure);
            }
        };
        // Before anything is served: an agent that is refused does not come back.
        let staff = Staff::new(examiner, agents, machine.ost);
        staff.admit(&office, &context);
        link.follow(&office, &context).await;

        let verbs = HumanVerbs::new(registry.clone(), context.clone()).with_office(Arc::new(office.clone()));
        let (to_order, orders) = mpsc::unbounded_channel();
        let verbs = Arc::new(FrontDesk { verbs: watch::Sender::new(Arc::new(verbs)), orders: to_order });
        let dashboard = Dashboard {
            office: Arc::new(office.clone()),
            records: Arc::new(office.clone()),
            verbs: verbs.clone(),
            bells: vec![workplace.bell()],
            clock: context.clock.clone(),
            token: TokenDigest::of(token.expose()),
            key,
        };
        let sign_in = dashboard.key.link(&public_url, &open::printed(String::new(), context.clock.now()), None);
        let for_humans =
            api_routes(Arc::new(office.clone()), verbs.clone(), &token).merge(dashboard.routes_for(&mount.prefix));
        let routes = (if is_private { for_loopback_only(for_humans) } else { for_humans })
            .merge(workplace_routes(Arc::new(workplace.adapter()), admission(&office, &context), stop_office.clone()))
            .merge(agent_routes(Arc::new(office.clone())))
            .merge(webhook_routes(Arc::new(office.clone())))
            .merge(workplace.routes());
        let routes = mount.place(routes);
        let server = serving.begin(routes.clone(), stop_office.clone());

        let mut up = Self {
            url,
            token,
            dashboard: sign_in,
            office,
            verbs,
            routes,
            primary_repo,
            staff,
            link,
            source: project.source.clone(),
            watch,
            lock_watch,
            orders,
            state: state.clone(),
            registry,
            context,
            stop_office,
            server,
            workplace,
            store,
            claim,
        };
        let started = up.staff.fill(&up.office, &up.registry, &up.context, state).await.and_then(|()| up.announce());
        match started {
            Ok(()) => Ok((up, watcher)),
            Err(failure) => up.stop().await.and(Err(failure)),
        }
    }

    pub(super) fn announce(&mut self) -> Result<(), Failure> {
        let (team, mut remotes) = (&self.context.team, BTreeMap::new());
        for repo in team.repos.iter().filter(|_| team.is_built_in(PortKind::Vcs) && !team.humans().is_empty()) {
            let credentials = self.workplace.human_git_token(0, &repo.name)?;
            let access = RemoteAccess {
                url: format!("{}/git/{}.git", self.url, repo.name),
                username: credentials.username,
                password: credentials.password.expose().to_owned(),
            };
            remotes.insert(repo.name.clone(), access);
        }
        self.claim.announce(Some(Running {
            url: self.url.clone(),
            token: self.token.expose().to_owned(),
            team: team.team.name.clone(),
            primary_repo: team.primary_repo().map(|repo| repo.name.clone()),
            remotes,
        }))
    }

    /// Works until `stop` is raised or something breaks, and then stops everything.
    pub(crate) async fn work_until(mut self, stop: &Stop) -> Result<(), Failure> {
        let broken = stop.unless_raised(self.keep_up()).await;
        let stopped = self.stop().await;
        broken.map_or(stopped, Err)
    }

    /// The agents go first, so that the office still takes their interrupted rounds back.
    pub(crate) async fn stop(self) -> Result<(), Failure> {
        if self.claim.is_lost() {
            // The files are no longer this office's, so nothing is tidied.
            self.stop_office.raise();
            return Ok(());
        }
        drop(self.orders);
        self.staff.stop().await;
        self.stop_office.raise();
        let stopped = self.office.stopped().await;
        if let Some(server) = self.server {
            tokio::time::timeout(LAST_REQUESTS, server).await.ok();
        }
        tokio::join!(self.workplace.close(), self.store.close());
        drop(self.claim);
        stopped
    }
}

pub(crate) async fn open_workplace(
    project: &Project,
    state: &StateDir,
    tables: OpenTables,
    context: &AdapterContext,
    url: &str,
) -> PortResult<LocalWorkplace> {
    let settings = Settings {
        dir: state.workplace(),
        base_url: url.to_owned(),
        project_root: project.source.project_root().to_owned(),
        team: project.team.clone(),
        clock: context.clock.clone(),
        launcher: context.launcher.clone(),
        secrets: context.secrets.clone(),
    };
    LocalWorkplace::open_on(settings, tables).await
}

async fn listen(port: Option<u16>) -> Result<TcpListener, Failure> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let bound = match (bind(port.unwrap_or(USUAL_PORT)).await, port) {
        (Err(_), None) => bind(0).await,
        (Err(_), Some(port)) => {
            tokio::time::sleep(PORT_RELEASE).await;
            bind(port).await
        }
        (bound, _) => bound,
    };
    bound.map_err(|error| {
        let message = format!(
            "Could not listen on port {}: {error}. Stop what uses it, choose another with `--port N`, or let `--port 0` pick one.",
            port.unwrap_or_default()
        );
        Failure::new("port.unavailable", message)
    })
}
