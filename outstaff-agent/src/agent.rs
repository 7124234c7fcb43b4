//! Starting an agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::round::Home;
use outstaff_core::team::Team;
use outstaff_ports::{Checkouts, Clock, Examiner, Launcher, OfficeLink, Registry, Secret, Secrets, Stop};
use tokio::task::JoinHandle;
use tracing::Instrument;

use crate::desk::Desk;
use crate::home;
use crate::office::{Connection, OfficeClient};
use crate::rota::Rota;
use crate::shift::{Shift, ShiftEnd};

/// How long a first start waits for a chat service to say where the present is.
const CHAT_PATIENCE: Duration = Duration::from_secs(10);

/// A running agent. It runs until the signal that it was started with is raised, whether or not this is kept.
#[derive(Debug)]
pub struct Agent(JoinHandle<Result<(), Failure>>);

/// What an agent is given, whatever the team.
pub(crate) struct Kit {
    pub(crate) handle: Handle,
    pub(crate) office: Arc<OfficeClient>,
    pub(crate) registry: Registry,
    pub(crate) home: Home,
    pub(crate) ost_program: PathBuf,
    pub(crate) team_dir: PathBuf,
    pub(crate) secrets: Arc<dyn Secrets>,
    pub(crate) secrets_dir: Option<PathBuf>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) checkouts: Arc<dyn Checkouts>,
    pub(crate) examiner: Option<Arc<dyn Examiner>>,
    pub(crate) rota: Rota,
}

/// Completes a builder for a team.
pub type ForTeam = Arc<dyn Fn(AgentBuilder, &Arc<Team>) -> Result<AgentBuilder, Failure> + Send + Sync>;

macro_rules! builder {
    ($($(#[$doc:meta])* $part:ident: $type:ty,)+) => {
        /// Gathers what an agent needs. Everything but `secrets_dir`, `examiner`, `rota` and `for_team` must be given.
        #[derive(Clone)]
        #[must_use]
        pub struct AgentBuilder {
            handle: Handle,
            token: Secret,
            link: Arc<dyn OfficeLink>,
            $($part: Option<$type>,)+
        }

        impl AgentBuilder {
            fn new(handle: Handle, token: Secret, link: Arc<dyn OfficeLink>) -> Self {
                Self { handle, token, link, $($part: None,)+ }
            }

            $(
                $(#[$doc])*
                pub fn $part(mut self, $part: $type) -> Self {
                    self.$part = Some($part);
                    self
                }
            )+
        }
    };
}

builder! {
    /// The adapters that the team file can choose from.
    registry: Registry,
    /// The agent's home directory, which is made if it is missing.
    home: PathBuf,
    /// The team file's folder, which paths in adapters' options start from.
    team_dir: PathBuf,
    /// The agent's own secrets.
    secrets: Arc<dyn Secrets>,
    /// Where secrets are kept as files, so that rounds can be kept out of it.
    secrets_dir: PathBuf,
    /// The clock.
    clock: Arc<dyn Clock>,
    /// Starts the processes of rounds.
    launcher: Arc<dyn Launcher>,
    /// The clones and worktrees in `home`.
    checkouts: Arc<dyn Checkouts>,
    /// The program that rounds run as `ost`, whatever it is called.
    ost_program: PathBuf,
    /// Makes the doctor's checks of the agent.
    examiner: Arc<dyn Examiner>,
    /// What it shares with the other agents of this process.
    rota: Rota,
    /// Gives the parts that depend on the team, such as a launcher with its `sandbox`. It is called with each team that
    /// the office names, while no round runs.
    for_team: ForTeam,
}

impl Agent {
    /// Begins to describe the agent with this handle, which proves who it is with `token`.
    pub fn builder(handle: Handle, token: Secret, link: Arc<dyn OfficeLink>) -> AgentBuilder {
        AgentBuilder::new(handle, token, link)
    }

    /// Returns once the agent has ended, with nothing of its rounds left running. It fails if the agent was not asked
    /// to stop: another took its place, the office refused it, or it could not take up a changed team.
    pub async fn stopped(self) -> Result<(), Failure> {
        self.0.await.unwrap_or_else(|error| Err(Failure::new("agent.crashed", format!("An agent crashed: {error}."))))
    }
}

impl AgentBuilder {
    /// Starts the agent, and returns once it is connected, its runtime is made and it listens to chat. An office that
    /// is not up yet is waited for. Repositories are cloned in the background.
    pub async fn start(self, stop: Stop) -> Result<Agent, Failure> {
        let handle = self.handle.clone();
        let span = tracing::info_span!("agent", person = %handle);
        let started = async {
            let stopped = || Failure::new("agent.stopped", "It was stopped before it reached the office.");
            let clock = given(self.clock.clone(), "clock")?;
            let office = Arc::new(OfficeClient::new(handle.clone(), self.token.clone(), self.link.clone(), clock));
            stop.unless_raised(self.take_seat(&office)).await.unwrap_or_else(|| Err(stopped()))
        };
        let (desk, connection) =
            started.instrument(span.clone()).await.map_err(|failure| named(&handle, "cannot start", failure))?;
        let (listening, clock) = (desk.listening.clone(), desk.kit.clock.clone());
        let (ended, is_first_start) = (listening.clone(), connection.welcome.chat_cursor.is_none());
        let work = async move {
            let outcome = self.work(desk, connection, stop).await;
            ended.raise();
            outcome.map_err(|failure| named(&handle, "has ended", failure))
        };
        let agent = Agent(tokio::spawn(work.instrument(span)));
        if is_first_start {
            listening.unless_raised(clock.sleep(CHAT_PATIENCE)).await;
        }
        Ok(agent)
    }

    /// Connects, and sets up for the team that the office names.
    async fn take_seat(&self, office: &Arc<OfficeClient>) -> Result<(Arc<Desk>, Connection), Failure> {
        let connection = office.connect().await?;
        let team = connection.welcome.team.clone();
        let parts =
            self.for_team.as_ref().map_or_else(|| Ok(self.clone()), |complete| complete(self.clone(), &team))?;
        Ok((Arc::new(Desk::set_up(Arc::new(parts.kit(office.clone())?), team).await?), connection))
    }

    async fn work(self, mut desk: Arc<Desk>, mut connection: Connection, stop: Stop) -> Result<(), Failure> {
        let office = desk.kit.office.clone();
        loop {
            let vault = desk.vault.clone();
            let ended = Shift::new(desk, &stop).run(connection).await;
            // After a change of team, the next desk syncs at once.
            if let Some(vault) = vault.filter(|_| ended != Ok(ShiftEnd::TeamChanged)) {
                vault.close().await;
            }
            if ended? == ShiftEnd::Stopped {
                break;
            }
            let Some(seat) = stop.unless_raised(self.take_seat(&office)).await else { break };
            (desk, connection) = seat?;
        }
        Ok(())
    }

    fn kit(self, office: Arc<OfficeClient>) -> Result<Kit, Failure> {
        let (root, ost_program) = (given(self.home, "home")?, given(self.ost_program, "ost_program")?);
        let clock = given(self.clock, "clock")?;
        Ok(Kit {
            office,
            handle: self.handle,
            registry: given(self.registry, "registry")?,
            team_dir: given(self.team_dir, "team_dir")?,
            secrets: given(self.secrets, "secrets")?,
            secrets_dir: self.secrets_dir,
            examiner: self.examiner,
            rota: self.rota.unwrap_or_default(),
            clock,
            launcher: given(self.launcher, "launcher")?,
            checkouts: given(self.checkouts, "checkouts")?,
            home: home::furnish(&root, &ost_program).map_err(|error| {
                Failure::new("agent.home", format!("Its home {} is unusable: {error}. Choose another.", root.display()))
            })?,
            ost_program,
        })
    }
}

fn given<T>(part: Option<T>, name: &str) -> Result<T, Failure> {
    part.ok_or_else(|| Failure::new("agent.incomplete", format!("Call `{name}` on its builder.")))
}

fn named(handle: &Handle, what: &str, failure: Failure) -> Failure {
    Failure { message: format!("The agent {handle} {what}. {}", failure.message), ..failure }
}
