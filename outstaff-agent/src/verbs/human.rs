//! The verbs, for the team's humans.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::team::Member;
use outstaff_core::verbs::{Answer, Verb, lookup};
use outstaff_ports::{
    Acting, AdapterContext, Mailbox, OfficeQueries, PortResult, Registry, VaultAdmin, VerbRunner, Workplace,
};
use tokio::sync::OnceCell;

use super::Caller;
use super::filing::RecentTitles;

/// Runs verbs as one of the team's humans.
pub struct HumanVerbs {
    registry: Registry,
    pub(super) context: AdapterContext,
    /// Each human's ports, made when they first act.
    workplaces: Vec<OnceCell<Workplace>>,
    pub(super) office: Option<Arc<dyn OfficeQueries>>,
    pub(super) titles: RecentTitles,
}

impl HumanVerbs {
    /// Runs verbs through these adapters. Whoever acts in `context` is replaced by the human of each call.
    pub fn new(registry: Registry, context: AdapterContext) -> Self {
        let workplaces = context.team.humans().iter().map(|_| OnceCell::new()).collect();
        Self { registry, context, workplaces, office: None, titles: RecentTitles::default() }
    }

    /// Lets `work` and `work move` reach this office.
    #[must_use]
    pub fn with_office(self, office: Arc<dyn OfficeQueries>) -> Self {
        Self { office: Some(office), ..self }
    }

    pub(super) async fn mailbox(&self, human: Member<'_>) -> PortResult<Option<Arc<dyn Mailbox>>> {
        let Some(index) = self.context.team.humans().iter().position(|it| Member::Human(it) == human) else {
            return Ok(None);
        };
        self.registry.mailbox(&self.context.acting_as(Acting::Human(index))).await
    }

    /// The vaults as the office has them, for reading.
    pub(super) async fn vaults(&self) -> PortResult<Option<Arc<dyn VaultAdmin>>> {
        self.registry.vault_admin(&self.context.acting_as(Acting::Office)).await
    }
}

#[async_trait]
impl VerbRunner for HumanVerbs {
    async fn run(&self, verb: &str, options: serde_json::Value, acting_as: Option<String>) -> Result<Answer, Failure> {
        let (team, verb) = (&*self.context.team, Verb::parse(verb, options)?);
        let index = lookup::human(team, acting_as.as_deref())?;
        let make = || async { self.registry.workplace(&self.context.acting_as(Acting::Human(index))).await };
        let workplace = self.workplaces[index].get_or_try_init(make).await?;
        Caller {
            team,
            member: Member::Human(&team.humans()[index]),
            workplace,
            round: None,
            cwd: None,
            humans: Some(self),
        }
        .run(verb)
        .await
    }
}
