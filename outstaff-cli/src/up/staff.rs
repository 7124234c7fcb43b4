//! The agents of `ost up`, each of which can be started and stopped by itself.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use outstaff_adapters::checkouts::GitCheckouts;
use outstaff_agent::{Agent, Rota};
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_office::Office;
use outstaff_ports::{AdapterContext, Registry, Stop, random_token};
use tokio::task::JoinSet;

use super::agents::{Agents, token_of};
use crate::examiner::HostExaminer;
use crate::state::StateDir;

pub(super) struct Staff {
    examiner: HostExaminer,
    pub(super) agents: Agents,
    ost: PathBuf,
    rota: Rota,
    seats: HashMap<Handle, Seat>,
    /// Those whom the team file has lost, each with the office's context from when they were last on its team.
    pub(super) away: HashMap<Handle, AdapterContext>,
    running: JoinSet<Result<(), Failure>>,
    stop: Stop,
}

struct Seat {
    stop: Stop,
    vacated: Stop,
}

impl Staff {
    pub(super) fn new(examiner: HostExaminer, agents: Agents, ost: PathBuf) -> Self {
        Self {
            examiner,
            agents,
            ost,
            rota: Rota::default(),
            seats: HashMap::new(),
            away: HashMap::new(),
            running: JoinSet::new(),
            stop: Stop::new(),
        }
    }

    /// Lets the agents that run elsewhere connect, with the tokens that the secrets have now.
    pub(super) fn admit(&self, office: &Office, context: &AdapterContext) {
        for person in context.team.people.iter().filter(|_| self.agents == Agents::Elsewhere) {
            match token_of(&person.handle, &*context.secrets) {
                Ok(token) => office.admit(person.handle.clone(), &token),
                Err(fault) => tracing::warn!("{fault}"),
            }
        }
    }

    /// Starts each of the team's agents that is neither running nor away, and returns once they are connected.
    pub(super) async fn fill(
        &mut self,
        office: &Office,
        registry: &Registry,
        context: &AdapterContext,
        state: &StateDir,
    ) -> Result<(), Failure> {
        if self.agents == Agents::Elsewhere {
            return Ok(());
        }
        let mut starting = JoinSet::new();
        let is_due = |handle: &Handle| !self.seats.contains_key(handle) && !self.away.contains_key(handle);
        for person in context.team.people.iter().filter(|person| is_due(&person.handle)) {
            let (handle, token, stop) = (person.handle.clone(), random_token(), self.stop.child());
            let home = state.home(&handle);
            office.admit(handle.clone(), &token);
            let agent = Agent::builder(handle.clone(), token, Arc::new(office.clone()))
                .registry(registry.clone())
                .checkouts(Arc::new(GitCheckouts::new(&home, context.launcher.clone())))
                .home(home)
                .examiner(Arc::new(self.examiner.of_agent(&handle)))
                .team_dir(context.team_dir.clone())
                .secrets(context.secrets.clone())
                .secrets_dir(state.secrets())
                .clock(context.clock.clone())
                .launcher(context.launcher.clone())
                .rota(self.rota.clone())
                .ost_program(self.ost.clone());
            starting.spawn(async move { agent.start(stop.clone()).await.map(|agent| (handle, stop, agent)) });
        }
        let mut outcome = Ok(());
        for started in starting.join_all().await {
            outcome = outcome.and(started.map(|(handle, stop, agent)| {
                let vacated = Stop::new();
                self.seats.insert(handle, Seat { stop, vacated: vacated.clone() });
                self.running.spawn(async move {
                    let ended = agent.stopped().await;
                    vacated.raise();
                    ended
                });
            }));
        }
        outcome
    }

    /// Returns once the agent has handed its rounds back, and ended.
    pub(super) async fn send_home(&mut self, person: &Handle) {
        if let Some(seat) = self.seats.remove(person) {
            seat.stop.raise();
            seat.vacated.raised().await;
        }
    }

    /// Returns only if an agent ends without being asked to. Safe to cancel.
    pub(super) async fn broken(&mut self) -> Failure {
        while let Some(ended) = self.running.join_next().await {
            if let Ok(Err(failure)) = ended {
                return failure;
            }
        }
        std::future::pending().await
    }

    pub(super) async fn stop(self) {
        self.stop.raise();
        self.running.join_all().await;
    }
}
