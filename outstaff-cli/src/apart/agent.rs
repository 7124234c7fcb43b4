//! `ost agent`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use outstaff_adapters::checkouts::GitCheckouts;
use outstaff_adapters::host::{SandboxSettings, SystemClock, check_sandbox};
use outstaff_adapters::local::LocalAdapter;
use outstaff_adapters::web::{RemoteWorkplace, WebSocketLink};
use outstaff_agent::{Agent, AgentBuilder};
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::team::Team;
use outstaff_ports::{Acting, Adapter, AdapterContext, Registry, Secrets, Stop};

use super::{AGENT_TOKEN, setting};
use crate::args::Globals;
use crate::examiner::AgentExaminer;
use crate::machine::launcher_with;
use crate::output::Outcome;
use crate::project::{TeamSource, current_dir, variable};
use crate::state::{STATE_VARIABLE, StateDir, secrets_dir, secrets_in, user_states};
use crate::up::this_program;

/// Where an image has the project's catalog and scripts.
pub(crate) const BAKED_PROJECT: &str = "/opt/outstaff/team";

pub(crate) async fn run(globals: &Globals) -> Result<Outcome, Failure> {
    super::run_until_stopped(async |interrupted| work(globals, interrupted).await).await
}

fn unset(name: &str, expected: &str) -> Failure {
    Failure::new("env.missing", format!("{name} is not set. Set it to {expected}."))
}

fn required(name: &str, expected: &str) -> Result<String, Failure> {
    setting(name, expected)?.ok_or_else(|| unset(name, expected))
}

async fn work(globals: &Globals, interrupted: Stop) -> Result<(), Failure> {
    let handle = Handle::from(required("OUTSTAFF_PERSON", "the handle of one of the team's `people`")?);
    let url = required("OUTSTAFF_OFFICE_URL", "an address such as `ws://office:8080/agent`")?;
    let secrets = Arc::new(secrets_in(secrets_dir()));
    let token = secrets.get(AGENT_TOKEN)?.ok_or_else(|| {
        let (theirs, files) = (super::token_name(&handle), secrets_dir());
        unset(
            AGENT_TOKEN,
            &format!("what the office has as {theirs}, or put a file of its name in {}", files.display()),
        )
    })?;
    let workplace = RemoteWorkplace::new(LocalAdapter::default().descriptor(), &url, handle.clone(), token.clone())?;
    let lodging = Lodging {
        handle: handle.clone(),
        registry: globals.outstaff.registry.clone().with(workplace),
        team_dir: team_dir(globals)?,
        secrets: secrets.clone(),
    };
    let agent = Agent::builder(handle.clone(), token, Arc::new(WebSocketLink::new(url)))
        .registry(lodging.registry.clone())
        .team_dir(lodging.team_dir.clone())
        .secrets(secrets)
        .secrets_dir(secrets_dir())
        .clock(Arc::new(SystemClock))
        .ost_program(this_program()?)
        .for_team(Arc::new(move |agent: AgentBuilder, team: &Arc<Team>| lodging.equip(agent, team)));
    let agent = match agent.start(interrupted.clone()).await {
        Err(_) if interrupted.is_raised() => return Ok(()),
        started => started?,
    };
    tracing::info!(event = "ready", person = %handle, "The agent is connected.");
    agent.stopped().await
}

/// Where the team's catalog and scripts are. The team itself comes from the office, whatever file is there.
fn team_dir(globals: &Globals) -> Result<PathBuf, Failure> {
    if globals.team.is_some() || ["OUTSTAFF_TEAM_FILE", "OUTSTAFF_TEAM_REPO"].iter().any(|it| variable(it).is_some()) {
        return Ok(TeamSource::find(globals)?.folder().to_owned());
    }
    let nearest = TeamSource::above(&globals.outstaff, &current_dir()?).map(|source| source.folder().to_owned());
    Ok(nearest.unwrap_or_else(|_| Path::new(BAKED_PROJECT).join(".outstaff")))
}

/// What the agent has on this machine, whatever the team.
struct Lodging {
    handle: Handle,
    registry: Registry,
    team_dir: PathBuf,
    secrets: Arc<dyn Secrets>,
}

impl Lodging {
    fn equip(&self, agent: AgentBuilder, team: &Arc<Team>) -> Result<AgentBuilder, Failure> {
        // Rounds can read all of their agent's home, so by default that is not the user's own.
        let state = || StateDir::at(&variable(STATE_VARIABLE).map_or_else(|| own_state(team), Ok)?);
        let home = match variable("OUTSTAFF_AGENT_HOME") {
            Some(home) => StateDir::at(&home)?.path().to_owned(),
            None => state().and_then(|state| state.create().map(|()| state.home(&self.handle)))?,
        };
        if std::path::absolute(secrets_dir()).is_ok_and(|secrets| secrets.starts_with(&home)) {
            let message = "Its secrets are inside its home, where rounds can read. Move OUTSTAFF_SECRETS_DIR.";
            return Err(Failure::new("agent.home", message));
        }
        let private = [Some(secrets_dir()), variable(STATE_VARIABLE), user_states().ok()].into_iter().flatten();
        let settings = SandboxSettings { team: team.sandbox.clone(), private: private.collect(), ..Default::default() };
        let launcher = launcher_with(this_program()?, &settings);
        launcher.sandbox_gaps()?.iter().for_each(|gap| tracing::warn!("{gap}"));
        let sandbox = check_sandbox(&launcher);
        let context = AdapterContext {
            team: team.clone(),
            acting: Acting::Agent(self.handle.clone()),
            team_dir: self.team_dir.clone(),
            secrets: self.secrets.clone(),
            clock: Arc::new(SystemClock),
            launcher: Arc::new(launcher),
        };
        Ok(agent
            .checkouts(Arc::new(GitCheckouts::new(&home, context.launcher.clone())))
            .launcher(context.launcher.clone())
            .home(home.clone())
            .examiner(Arc::new(AgentExaminer { registry: self.registry.clone(), context, home, sandbox })))
    }
}

fn own_state(team: &Team) -> Result<PathBuf, Failure> {
    Ok(user_states()?.join(format!("agents-of-{}", team.team.name)))
}
