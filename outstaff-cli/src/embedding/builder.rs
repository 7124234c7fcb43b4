//! Starting a team in the host's process.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_ports::{Clock, Secret, Secrets, Stop, Store, random_token};
use tokio::sync::{oneshot, watch};

use super::{EmbeddedTeam, OstProgram, crashed, host_store};
use crate::Outstaff;
use crate::databases::{Databases, NO_STANDBY};
use crate::machine::Machine;
use crate::project::TeamSource;
use crate::state::StateDir;
use crate::up::agents::Agents;
use crate::up::assembly::Setup;
use crate::up::serving::{Mount, Serving};
use crate::up::{Assembly, users};

/// Gathers what an embedded team needs. [`Outstaff::team`] makes one.
#[must_use]
pub struct TeamBuilder {
    outstaff: Outstaff,
    team_file: PathBuf,
    state_dir: PathBuf,
    ost: OstProgram,
    clock: Option<Arc<dyn Clock>>,
    secrets: Option<Arc<dyn Secrets>>,
    store: Option<Arc<dyn Store>>,
    store_url: Option<Secret>,
    token: Option<Secret>,
    public_origin: Option<String>,
    private: Vec<PathBuf>,
}

impl Outstaff {
    /// Begins to describe a team that runs in this process, as it would under `ost up`. `team_file` may also be the
    /// project that holds one. All that the team stores is in `state_dir`, which one team has at a time.
    pub fn team(self, team_file: impl AsRef<Path>, state_dir: impl AsRef<Path>, ost: OstProgram) -> TeamBuilder {
        TeamBuilder {
            outstaff: self,
            team_file: team_file.as_ref().to_owned(),
            state_dir: state_dir.as_ref().to_owned(),
            ost,
            clock: None,
            secrets: None,
            store: None,
            store_url: None,
            token: None,
            public_origin: None,
            private: Vec::new(),
        }
    }
}

impl TeamBuilder {
    /// Goes by this clock, and not the system's.
    pub fn clock(self, clock: impl Clock + 'static) -> Self {
        Self { clock: Some(Arc::new(clock)), ..self }
    }

    /// Takes every secret from here, and none from the secrets directory or the process's variables.
    pub fn secrets(self, secrets: impl Secrets + 'static) -> Self {
        Self { secrets: Some(Arc::new(secrets)), ..self }
    }

    /// Keeps the tables in this database, and not in the state directory. It takes what `OUTSTAFF_STORE_URL` does,
    /// which an embedded team does not read.
    pub fn store_url(self, url: Secret) -> Self {
        Self { store_url: Some(url), ..self }
    }

    /// Keeps the office's state and history in this store, which the state directory needs at every start from then
    /// on. The built-in workplace still keeps its tables in its database.
    pub fn store(self, store: impl Store + 'static) -> Self {
        Self { store: Some(Arc::new(store)), ..self }
    }

    /// Has this token open the API, and not a new one at each start. It must be long and random.
    pub fn token(self, token: Secret) -> Self {
        Self { token: Some(token), ..self }
    }

    /// Says where others reach the host, such as `https://example.com`. Links and git's addresses then start with it.
    /// Without it, a team on loopback answers its API and dashboard only under a name of loopback.
    pub fn public_origin(self, origin: impl Into<String>) -> Self {
        Self { public_origin: Some(origin.into()), ..self }
    }

    /// Keeps rounds and checks out of a folder that the sandbox would let them read, such as one in `/etc` or `/opt`.
    pub fn hide(mut self, folder: impl Into<PathBuf>) -> Self {
        self.private.push(folder.into());
        self
    }

    /// Starts the team on the current tokio runtime, and returns once every agent is connected. `url` is where this
    /// machine will reach its [routes](EmbeddedTeam::routes), such as `http://127.0.0.1:3000/team`: bind that port
    /// first. Raising `stop` hands the running rounds back, and ends the team.
    pub async fn start(self, url: &str, stop: Stop) -> Result<EmbeddedTeam, Failure> {
        let (mount, (report, started)) = (Mount::at(url)?, oneshot::channel());
        // On a task of its own, so that a caller who gives up leaves nothing that `stop` does not end.
        tokio::spawn(async move {
            let assembly = match self.assemble(mount).await {
                Ok(assembly) => assembly,
                Err(failure) => return drop(report.send(Err(failure))),
            };
            let (end, ended) = watch::channel(None);
            let team = EmbeddedTeam {
                office: assembly.office.clone(),
                verbs: assembly.verbs.clone(),
                routes: assembly.routes.clone(),
                token: assembly.token.clone(),
                dashboard: assembly.dashboard.clone(),
                ended,
            };
            drop(report.send(Ok(team)));
            end.send_replace(Some(assembly.work_until(&stop).await));
        });
        started.await.unwrap_or_else(|_| Err(crashed()))
    }

    async fn assemble(self, mount: Mount) -> Result<Assembly, Failure> {
        let public_url = self.public_origin.as_deref().map(|origin| mount.url_at(origin)).transpose()?;
        let project = TeamSource::named(&self.outstaff, &self.team_file)?.load()?;
        if !project.warnings.is_empty() {
            tracing::warn!("{}", project.warnings);
        }
        let state = StateDir::at(&self.state_dir)?;
        let usual = Machine::with_ost(self.ost.0, &state);
        let machine = Machine {
            clock: self.clock.unwrap_or(usual.clock),
            secrets: self.secrets.unwrap_or(usual.secrets),
            private: [usual.private, self.private].concat(),
            ost: usual.ost,
        };
        if project.team.sandbox.users {
            users::make_way(&state, &machine.ost)?;
        }
        if self.store.is_none() {
            host_store::refuse_if_used_by(&state)?;
        }
        let databases = match &self.store_url {
            Some(url) => Databases::at(url.expose(), &state)?,
            None => Databases::own_unless_moved(&state, "Give `store_url`")?,
        };
        let mut claim = databases.claim(&state, NO_STANDBY).await?;
        claim.mark_embedded()?;
        if self.store.is_some() {
            host_store::adopt(&state, &claim.databases).await?;
        }
        let (token, store) = (self.token.unwrap_or_else(random_token), self.store);
        let setup = Setup { serving: Serving::ByHost(mount), public_url, token, agents: Agents::Here, machine, store };
        Ok(Assembly::open(&project, &state, claim, setup).await?.0)
    }
}
