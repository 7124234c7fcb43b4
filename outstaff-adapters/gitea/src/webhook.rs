//! Deliveries.

use outstaff_core::event::Cue;
use outstaff_core::ids::CommitId;
use outstaff_http::is_signed;
use outstaff_ports::{Delivery, Rejection};
use serde::Deserialize;

use crate::api::Api;
use crate::wire::RepositoryName;

#[derive(Deserialize)]
struct Payload {
    repository: Option<RepositoryName>,
    sha: Option<CommitId>,
}

impl Api {
    /// The feeds tell of everything but a commit's status.
    pub(crate) fn receive(&self, delivery: &Delivery) -> Result<Vec<Cue>, Rejection> {
        let secret = self.webhook_secret.as_ref().ok_or(Rejection::Unsupported)?;
        let signature = delivery.header("x-gitea-signature").or_else(|| delivery.header("x-forgejo-signature"));
        if !signature.is_some_and(|signature| is_signed(secret, &[&delivery.body], signature)) {
            return Err(Rejection::BadSignature);
        }
        let Payload { repository, sha } = delivery.json()?;
        let repo = repository.and_then(|repository| self.repo_named(&repository.full_name).cloned());
        Ok(repo.zip(sha).map(|(repo, commit)| Cue::Commit(repo, commit)).into_iter().collect())
    }
}
