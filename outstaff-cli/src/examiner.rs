//! Which checks the office and each agent get on this machine.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_adapters::host::{check_git, check_space};
use outstaff_adapters::web::LinkState;
use outstaff_core::doctor::Check;
use outstaff_core::ids::Handle;
use outstaff_core::team::Team;
use outstaff_ports::{Acting, AdapterContext, Examiner, Registry};
use tokio::sync::watch;

use crate::state::StateDir;

/// The office's examiner, from which the agents' are made.
#[derive(Clone)]
pub(crate) struct HostExaminer {
    pub(crate) registry: Registry,
    pub(crate) context: AdapterContext,
    pub(crate) state: StateDir,
    /// The sandbox is set up once, for all who run in this process.
    pub(crate) sandbox: Check,
    /// `None` outside a running office, where there is no link and the built-in workplace is not open.
    pub(crate) link: Option<watch::Receiver<LinkState>>,
}

impl HostExaminer {
    pub(crate) fn of_agent(&self, handle: &Handle) -> Self {
        Self { context: self.context.acting_as(Acting::Agent(handle.clone())), ..self.clone() }
    }
}

#[async_trait]
impl Examiner for HostExaminer {
    async fn examine(&self, team: Arc<Team>) -> Vec<Check> {
        let context = AdapterContext { team, ..self.context.clone() };
        let is_asked = |port| self.link.is_some() || !context.team.is_built_in(port);
        let (git, services) = tokio::join!(check_git(&*context.launcher), self.registry.examine(&context, is_asked));
        let mut checks = vec![git];
        if let Acting::Agent(handle) = &context.acting {
            checks.push(check_space(&self.state.home(handle)));
        } else {
            checks.extend([check_space(self.state.path()), self.sandbox.clone()]);
            checks.extend(self.link.as_ref().and_then(|link| link.borrow().check()));
        }
        [checks, services].concat()
    }
}

/// That of an agent in a process of its own.
pub(crate) struct AgentExaminer {
    pub(crate) registry: Registry,
    pub(crate) context: AdapterContext,
    pub(crate) home: PathBuf,
    pub(crate) sandbox: Check,
}

#[async_trait]
impl Examiner for AgentExaminer {
    async fn examine(&self, _: Arc<Team>) -> Vec<Check> {
        let context = &self.context;
        let (git, services) = tokio::join!(check_git(&*context.launcher), self.registry.examine(context, |_| true));
        [vec![git, check_space(&self.home), self.sandbox.clone()], services].concat()
    }
}
