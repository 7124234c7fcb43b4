//! The whole of `ost up` in one process: the built-in workplace, the office, every agent and the API.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use outstaff_adapters::checkouts::GitCheckouts;
use outstaff_adapters::host::{HostLauncher, HostSecrets, Keeper, SandboxSettings, SystemClock};
use outstaff_adapters::local::{LocalWorkplace, Settings};
use outstaff_adapters::store::SqlStore;
use outstaff_adapters::web::{agent_routes, api_routes, webhook_routes};
use outstaff_agent::{Agent, HumanVerbs};
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::repository::Repository;
use outstaff_core::team::{Person, Team};
use outstaff_office::Office;
use outstaff_ports::{
    Acting, AdapterContext, ExposeSecret, OfficeQueries, Registry, SecretString, Stop, Watcher, random_token,
};
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

use crate::output::cannot;
use crate::project::{Project, variable};
use crate::state::{Claim, RemoteAccess, Running, StateDir};

const USUAL_PORT: u16 = 7411;

/// How long requests that are under way get to finish at the end.
const LAST_REQUESTS: Duration = Duration::from_secs(2);

/// A team at work.
pub(crate) struct Assembly {
    pub(crate) url: String,
    pub(crate) token: SecretString,
    pub(crate) office: Office,
    pub(crate) verbs: Arc<HumanVerbs>,
    pub(crate) primary_repo: Option<Repository>,
    agents: JoinSet<Result<(), Failure>>,
    stop_agents: Stop,
    stop_office: Stop,
    server: JoinHandle<std::io::Result<()>>,
    workplace: LocalWorkplace,
    store: SqlStore,
    claim: Claim,
}

pub(crate) fn this_program() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(cannot("find the `ost` program", "Run it by its path."))
}

pub(crate) fn secrets_dir() -> PathBuf {
    variable("OUTSTAFF_SECRETS_DIR").unwrap_or_else(|| "/run/secrets/outstaff".into())
}

impl Assembly {
    /// Returns once every agent is connected, with a watcher that has missed nothing that they did. What can be
    /// refused is refused before anything is stored.
    pub(crate) async fn start(
        project: &Project,
        state: &StateDir,
        port: Option<u16>,
    ) -> Result<(Self, Box<dyn Watcher>), Failure> {
        let claim = state.claim()?;
        let listener = listen(port).await?;
        let address = listener.local_addr().map_err(cannot("listen", "Try another `--port`."))?;
        let (url, mut context) = (format!("http://{address}"), context_of(project, state)?);
        check_runtimes(&crate::registry(), &context).await?;
        let (served, remarks) = crate::registry().team_as_served(&context).await?;
        remarks.iter().for_each(|remark| tracing::warn!("{remark}"));
        context.team = Arc::new(served);
        let team = &context.team;

        let settings = Settings {
            dir: state.workplace(),
            base_url: url.clone(),
            project_root: project.source.project_root().to_owned(),
            team: team.clone(),
            clock: context.clock.clone(),
            launcher: context.launcher.clone(),
            secrets: context.secrets.clone(),
        };
        let store_path = state.store();
        let (workplace, store) = tokio::try_join!(LocalWorkplace::open(settings), SqlStore::open(&store_path))?;
        let registry = crate::registry().with(workplace.adapter());
        let ports = registry.workplace(&context).await?;
        let primary_repo = match team.primary_repo() {
            Some(repo) if team.is_built_in(PortKind::Vcs) => Some(ports.vcs.repository(&repo.name).await?),
            _ => None,
        };

        let tokens: Vec<_> = team.people.iter().map(|person| (person, random_token())).collect();
        let builder = Office::builder(team.clone(), Arc::new(store.clone()), ports, context.clock.clone())
            .transcripts(Arc::new(state.transcripts()))
            .vaults(registry.vault_admin(&context).await?);
        let builder =
            tokens.iter().fold(builder, |builder, (person, token)| builder.agent_token(person.handle.clone(), token));
        let (stop_office, stop_agents) = (Stop::new(), Stop::new());
        let office = builder.start(stop_office.clone()).await?;
        let watcher = office.watch().await?;

        let (token, verbs) = (
            random_token(),
            Arc::new(HumanVerbs::new(registry.clone(), context.clone()).with_office(Arc::new(office.clone()))),
        );
        let routes = api_routes(Arc::new(office.clone()), verbs.clone(), &token)
            .merge(agent_routes(Arc::new(office.clone())))
            .merge(webhook_routes(Arc::new(office.clone())))
            .merge(workplace.routes());
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap_or(()));
        let stop_serving = stop_office.clone();
        let serving = axum::serve(listener, routes).with_graceful_shutdown(async move { stop_serving.raised().await });
        let server = tokio::spawn(serving.into_future());

        let agents = JoinSet::new();
        let mut up = Self {
            url,
            token,
            office,
            verbs,
            primary_repo,
            agents,
            stop_agents,
            stop_office,
            server,
            workplace,
            store,
            claim,
        };
        let started = up.start_agents(tokens, &registry, &context, state).await.and_then(|()| up.announce(team));
        match started {
            Ok(()) => Ok((up, watcher)),
            Err(failure) => up.stop().await.and(Err(failure)),
        }
    }

    async fn start_agents(
        &mut self,
        tokens: Vec<(&Person, SecretString)>,
        registry: &Registry,
        context: &AdapterContext,
        state: &StateDir,
    ) -> Result<(), Failure> {
        let (mut starting, ost) = (JoinSet::new(), this_program()?);
        for (person, token) in tokens {
            let home = state.home(&person.handle);
            let agent = Agent::builder(person.handle.clone(), token, Arc::new(self.office.clone()))
                .registry(registry.clone())
                .checkouts(Arc::new(GitCheckouts::new(&home, context.launcher.clone())))
                .home(home)
                .team_dir(context.team_dir.clone())
                .secrets(context.secrets.clone())
                .secrets_dir(secrets_dir())
                .clock(context.clock.clone())
                .launcher(context.launcher.clone())
                .ost_program(ost.clone());
            starting.spawn(agent.start(self.stop_agents.clone()));
        }
        let mut outcome = Ok(());
        for started in starting.join_all().await {
            outcome = outcome.and(started.map(|agent| _ = self.agents.spawn(agent.stopped())));
        }
        outcome
    }

    fn announce(&mut self, team: &Team) -> Result<(), Failure> {
        let mut remotes = BTreeMap::new();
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

    /// Returns only if the office or an agent ends without being asked to.
    pub(crate) async fn broken(&mut self) -> Failure {
        let ended = tokio::select! {
            ended = self.office.stopped() => ended,
            Some(Ok(ended)) = self.agents.join_next() => ended,
        };
        ended.err().unwrap_or_else(|| Failure::new("office.stopped", "The office ended by itself. Start it again."))
    }

    /// The agents go first, so that the office still takes their interrupted rounds back.
    pub(crate) async fn stop(self) -> Result<(), Failure> {
        self.stop_agents.raise();
        self.agents.join_all().await;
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
    let keeper = Keeper { program: this_program()?, args: vec![crate::KEEP.into()] };
    let settings = SandboxSettings {
        team: project.team.sandbox.clone(),
        private: vec![state.path().to_owned(), secrets_dir()],
        project: Some(project.source.project_root().to_owned()),
        ..SandboxSettings::default()
    };
    Ok(HostLauncher::with_sandbox(keeper, std::env::vars_os(), &settings))
}

fn context_of(project: &Project, state: &StateDir) -> Result<AdapterContext, Failure> {
    let launcher = launcher(project, state)?;
    launcher.sandbox_gaps()?.iter().for_each(|gap| tracing::warn!("{gap}"));
    Ok(AdapterContext {
        team: project.team.clone(),
        acting: Acting::Office,
        team_dir: project.source.folder().to_owned(),
        secrets: Arc::new(HostSecrets::new(Some(secrets_dir()), std::env::vars_os())),
        clock: Arc::new(SystemClock),
        launcher: Arc::new(launcher),
    })
}

async fn listen(port: Option<u16>) -> Result<TcpListener, Failure> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let bound = match (bind(port.unwrap_or(USUAL_PORT)).await, port) {
        (Err(_), None) => bind(0).await,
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

/// Makes each of the team's runtimes once, so that a missing program or key is found before the first import.
async fn check_runtimes(registry: &Registry, context: &AdapterContext) -> Result<(), Failure> {
    let mut checked = Vec::new();
    for person in &context.team.people {
        if !checked.contains(&&person.runtime) {
            checked.push(&person.runtime);
            registry.runtime(&context.acting_as(Acting::Agent(person.handle.clone()))).await?;
        }
    }
    Ok(())
}
