//! Going on under another team file, and letting a person go.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, TicketKey};
use outstaff_core::pipeline::Pipeline;
use outstaff_core::team::{Person, System, Team, staffing};
use outstaff_core::ticket::TicketFilter;
use outstaff_ports::{
    Acting, AdapterContext, ExposeSecret, PortResult, Registry, SecretString, TokenDigest, VaultAdmin, Workplace,
};
use tokio::sync::oneshot;

use crate::Office;
use crate::builder::Shared;
use crate::turns::Mail;

/// What the office works by, for as long as its team stays the same.
pub(crate) struct Terms {
    pub(crate) team: Arc<Team>,
    pub(crate) tokens: HashMap<Handle, TokenDigest>,
    pub(crate) vaults: Option<Arc<dyn VaultAdmin>>,
}

impl Terms {
    pub(crate) fn admits(&self, person: &Handle, token: &str) -> bool {
        self.tokens.get(person).is_some_and(|digest| digest.matches(token)) && self.team.person(person).is_some()
    }
}

/// Has the loop make the core anew from the store, once all before it is committed.
pub(crate) struct Change {
    pub(crate) pipeline: Pipeline,
    pub(crate) workplace: Workplace,
    pub(crate) done: oneshot::Sender<()>,
}

impl Shared {
    pub(crate) fn terms(&self) -> Arc<Terms> {
        self.terms.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Office {
    /// Goes on with another team, whose ports these are. The agents reconnect, and their rounds go on meanwhile; the
    /// work of anyone who has left is called off.
    pub async fn change_team(
        &self,
        team: Arc<Team>,
        workplace: Workplace,
        vaults: Option<Arc<dyn VaultAdmin>>,
    ) -> Result<(), Failure> {
        let pipeline = self.0.policies.iter().cloned().try_fold(Pipeline::new(team.clone()), Pipeline::with)?;
        {
            let mut terms = self.0.terms.write().unwrap_or_else(PoisonError::into_inner);
            let mut tokens = terms.tokens.clone();
            tokens.retain(|person, _| team.person(person).is_some());
            *terms = Arc::new(Terms { team, tokens, vaults });
        }
        let (done, changed) = oneshot::channel();
        self.0.mailbox.send(Mail::Change(Box::new(Change { pipeline, workplace, done }))).ok();
        changed.await.map_err(|_| crate::queries::stopped())
    }

    /// Lets this person's agent connect with this token from now on, in place of any other.
    pub fn admit(&self, person: Handle, token: &SecretString) {
        let mut terms = self.0.terms.write().unwrap_or_else(PoisonError::into_inner);
        let mut tokens = terms.tokens.clone();
        tokens.insert(person, TokenDigest::of(token.expose_secret()));
        *terms = Arc::new(Terms { team: terms.team.clone(), tokens, vaults: terms.vaults.clone() });
    }

    /// The team as it is now, if this is the token of one of its agents.
    pub fn team_of(&self, person: &Handle, token: &str) -> Option<Arc<Team>> {
        let terms = self.0.terms();
        terms.admits(person, token).then(|| terms.team.clone())
    }

    /// Returns once every person's vault is as the team file has it, or could not be made so, which is logged.
    pub async fn tend_vaults(&self) {
        self.0.tend_vaults().await;
    }

    /// The same for one person's vault.
    pub async fn tend_vault(&self, person: &Handle) {
        self.0.tend_vault(person, Vec::new()).await;
    }
}

/// Takes a person's access to their vault away, and as the team's first human takes their open tickets. `context` is
/// the office's, with the team that they are still on. It can be repeated.
pub async fn let_go(registry: &Registry, context: &AdapterContext, leaver: &Person) -> PortResult<Vec<TicketKey>> {
    if let Some(admin) = registry.vault_admin(context).await? {
        admin.dismiss(leaver).await?;
    }
    let (Some(login), Some(human)) = (leaver.identities.on(System::Tracker), context.team.humans().first()) else {
        return Ok(Vec::new());
    };
    let Some(tracker) = registry.workplace(&context.acting_as(Acting::Human(0))).await?.tracker else {
        return Ok(Vec::new());
    };
    let tickets = tracker.list(&TicketFilter { assignee: Some(login.clone()), ..TicketFilter::open() }).await?;
    for ticket in &tickets {
        tracker
            .edit(&ticket.key, &staffing::hand_over(leaver, ticket, human.identities.on(System::Tracker)), None)
            .await?;
    }
    Ok(tickets.into_iter().map(|ticket| ticket.key).collect())
}
