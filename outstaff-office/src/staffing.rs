//! Going on under another team file.

use std::collections::HashMap;
use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::pipeline::Pipeline;
use outstaff_core::team::Team;
use outstaff_ports::{Secret, TokenDigest, VaultAdmin, Workplace};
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
        self.terms.read().clone()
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
            let mut terms = self.0.terms.write();
            let mut tokens = terms.tokens.clone();
            tokens.retain(|person, _| team.person(person).is_some());
            *terms = Arc::new(Terms { team, tokens, vaults });
        }
        let (done, changed) = oneshot::channel();
        self.0.mailbox.send(Mail::Change(Box::new(Change { pipeline, workplace, done }))).ok();
        changed.await.map_err(|_| crate::queries::stopped())
    }

    /// Lets this person's agent connect with this token from now on, in place of any other.
    pub fn admit(&self, person: Handle, token: &Secret) {
        let mut terms = self.0.terms.write();
        let mut tokens = terms.tokens.clone();
        tokens.insert(person, TokenDigest::of(token.expose()));
        *terms = Arc::new(Terms { team: terms.team.clone(), tokens, vaults: terms.vaults.clone() });
    }

    /// The team as it is now, if this is the token of one of its agents.
    pub fn team_of(&self, person: &Handle, token: &str) -> Option<Arc<Team>> {
        let terms = self.0.terms();
        terms.admits(person, token).then(|| terms.team.clone())
    }
}
