//! The whole of `ost up` in one process: the built-in workplace, the office, every agent and the API.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use outstaff_adapters::dashboard::Dashboard;
use outstaff_adapters::host::{HostLauncher, Keeper, SandboxSettings, SystemClock, check_sandbox};
use outstaff_adapters::local::{LocalWorkplace, Settings};
use outstaff_adapters::store::SqlStore;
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
    Acting, AdapterContext, ExposeSecret, OfficeQueries, PortResult, Registry, SecretString, Stop, TokenDigest,
    Watcher, random_token,
};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

use super::agents::{Agents, admission};
use super::front_desk::{FrontDesk, Ordered};
use super::link::Uplink;
use super::staff::Staff;
use super::watch::Watch;
use crate::commands::open;
use crate::examiner::HostExaminer;
use crate::output::cannot;
use crate::project::{Project, TeamSource};
use crate::state::{Claim, RemoteAccess, Running, StateDir, secrets_in};

const USUAL_PORT: u16 = 7411;

/// A program that the last office was just starting has its socket for a moment longer than the office did.
const PORT_RELEASE: Duration = Duration::from_millis(250);

/// How long requests that are under way get to finish at the end.
const LAST_REQUESTS: Duration = Duration::from_secs(2);

/// What `ost up` and `ost office` choose differently.
pub(crate) struct Setup {
    pub(crate) listener: TcpListener,
    /// Where humans reach it, if not at the listener's own address.
    pub(crate) public_url: Option<String>,
    /// What opens the API.
    pub(crate) token: SecretString,
    pub(crate) agents: Agents,
}

/// A team at work.
pub(crate) struct Assembly {
    pub(crate) url: String,
    pub(crate) token: SecretString,
    /// The link that signs the first human in to the dashboard.
    pub(crate) dashboard: String,
    pub(crate) office: Office,
    pub(crate) verbs: Arc<FrontDesk>,
    pub(crate) primary_repo: Option<Repository>,
    pub(super) staff: Staff,
    pub(super) link: Uplink,
    pub(super) source: TeamSource,
    pub(super) watch: Watch,
    pub(super) orders: mpsc::UnboundedReceiver<Ordered>,
    pub(super) state: StateDir,
    pub(super) registry: Registry,
    /// The office's, with the team that it works by.
    pub(super) context: AdapterContext,
    stop_office: Stop,
    server: JoinHandle<std::io::Result<()>>,
    pub(super) workplace: LocalWorkplace,
    pub(super) store: SqlStore,
    pub(super) claim: Claim,
}

pub(crate) fn this_program() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(cannot("find the `ost` program", "Run it by its path."))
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
        let setup =
            Setup { listener: listen(port).await?, public_url: None, token: random_token(), agents: Agents::Here };
        Self::open(project, state, claim, setup).await
    }

    /// Like [`start`](Self::start), but agents that run elsewhere are not waited for.
    pub(crate) async fn open(
        project: &Project,
        state: &StateDir,
        claim: Claim,
        Setup { listener, public_url, token, agents }: Setup,
    ) -> Result<(Self, Box<dyn Watcher>), Failure> {
        let (url, watch) = (url_of(&listener)?, Watch::of(&project.source.path));
        let is_private = public_url.is_none() && listener.local_addr().is_ok_and(|it| it.ip().is_loopback());
        let public_url = public_url.unwrap_or_else(|| url.clone());
        let launcher = usable_launcher(project, state)?;
        let sandbox = check_sandbox(&launcher);
        let mut context = context_with(project, state, launcher);
        agents.check(&crate::registry(), &context).await?;
        let (served, remarks) = crate::registry().team_as_served(&context).await?;
        remarks.iter().for_each(|remark| tracing::warn!("{remark}"));
        context.team = Arc::new(served);
        let team = &context.team;

        let (store, key) = (SqlStore::open_at(&claim.databases.office), state.dashboard_key()?);
        let (workplace, store) =
            tokio::try_join!(open_workplace(project, state, &claim, &context, &public_url), store)?;
        let registry = crate::registry().with(workplace.adapter());
        let ports = registry.workplace(&context).await?;
        let primary_repo = match team.primary_repo() {
            Some(repo) if team.is_built_in(PortKind::Vcs) => Some(ports.vcs.repository(&repo.name).await?),
            _ => None,
        };

        let mut link = Uplink::default();
        let examiner = HostExaminer {
            registry: registry.clone(),
            context: context.clone(),
            state: state.clone(),
            sandbox,
            link: Some(link.state.subscribe()),
        };
        let builder = Office::builder(team.clone(), Arc::new(store.clone()), ports, context.clock.clone())
            .doctor(agents.examiner(examiner.clone()), TimeZone::system())
            .transcripts(Arc::new(state.transcripts()))
            .notifier(Arc::new(HttpNotifier::new(context.secrets.clone(), context.clock.clone())))
            .vaults(registry.vault_admin(&context).await?);
        let stop_office = Stop::new();
        let office = builder.start(stop_office.clone()).await?;
        let watcher = office.watch().await?;
        // Before anything is served: an agent that is refused does not come back.
        let staff = Staff::new(examiner, agents);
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
            token: TokenDigest::of(token.expose_secret()),
            key,
        };
        let sign_in = dashboard.key.link(&public_url, &open::printed(String::new()), None);
        let for_humans = api_routes(Arc::new(office.clone()), verbs.clone(), &token).merge(dashboard.routes());
        let routes = (if is_private { for_loopback_only(for_humans) } else { for_humans })
            .merge(workplace_routes(Arc::new(workplace.adapter()), admission(&office, &context), stop_office.clone()))
            .merge(agent_routes(Arc::new(office.clone())))
            .merge(webhook_routes(Arc::new(office.clone())))
            .merge(workplace.routes());
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap_or(()));
        let stop_serving = stop_office.clone();
        let serving = axum::serve(listener, routes).with_graceful_shutdown(async move { stop_serving.raised().await });
        let server = tokio::spawn(serving.into_future());

        let mut up = Self {
            url,
            token,
            dashboard: sign_in,
            office,
            verbs,
            primary_repo,
            staff,
            link,
            source: project.source.clone(),
            watch,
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
                password: credentials.password.expose_secret().to_owned(),
            };
            remotes.insert(repo.name.clone(), access);
        }
        self.claim.announce(Some(Running {
            url: self.url.clone(),
            token: self.token.expose_secret().to_owned(),
            team: team.team.name.clone(),
            primary_repo: team.primary_repo().map(|repo| repo.name.clone()),
            remotes,
        }))
    }

    /// The agents go first, so that the office still takes their interrupted rounds back.
    pub(crate) async fn stop(self) -> Result<(), Failure> {
        if self.claim.is_lost() {
            // The files are another office's now, so nothing is tidied.
            self.stop_office.raise();
            return Ok(());
        }
        drop(self.orders);
        self.staff.stop().await;
        self.stop_office.raise();
        let stopped = self.office.stopped().await;
        tokio::time::timeout(LAST_REQUESTS, self.server).await.ok();
        tokio::join!(self.workplace.close(), self.store.close());
        drop(self.claim);
        stopped
    }
}

/// The launcher for a project's rounds and checks, which keeps its state, its secrets and its checkout from them.
pub(crate) fn launcher(project: &Project, state: &StateDir) -> Result<HostLauncher, Failure> {
    launcher_with(&SandboxSettings {
        team: project.team.sandbox.clone(),
        private: vec![state.path().to_owned(), state.secrets()],
        project: Some(project.source.project_root().to_owned()),
        ..SandboxSettings::default()
    })
}

pub(crate) fn launcher_with(settings: &SandboxSettings) -> Result<HostLauncher, Failure> {
    let keeper = Keeper { program: this_program()?, args: vec![crate::KEEP.into()] };
    Ok(HostLauncher::with_sandbox(keeper, std::env::vars_os(), settings))
}

/// Where this machine reaches a listener.
pub(crate) fn url_of(listener: &TcpListener) -> Result<String, Failure> {
    let mut address = listener.local_addr().map_err(cannot("listen", "Try another port."))?;
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    Ok(format!("http://{address}"))
}

pub(crate) async fn open_workplace(
    project: &Project,
    state: &StateDir,
    claim: &Claim,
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
    LocalWorkplace::open_at(settings, &claim.databases.workplace).await
}

pub(crate) fn context_of(project: &Project, state: &StateDir) -> Result<AdapterContext, Failure> {
    Ok(context_with(project, state, usable_launcher(project, state)?))
}

fn usable_launcher(project: &Project, state: &StateDir) -> Result<HostLauncher, Failure> {
    let launcher = launcher(project, state)?;
    launcher.sandbox_gaps()?.iter().for_each(|gap| tracing::warn!("{gap}"));
    Ok(launcher)
}

pub(crate) fn context_with(project: &Project, state: &StateDir, launcher: HostLauncher) -> AdapterContext {
    AdapterContext {
        team: project.team.clone(),
        acting: Acting::Office,
        team_dir: project.source.folder().to_owned(),
        secrets: Arc::new(secrets_in(state.secrets())),
        clock: Arc::new(SystemClock),
        launcher: Arc::new(launcher),
    }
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
