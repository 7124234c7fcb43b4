//! The git tokens that a round is given. They end with it.

use std::time::Duration;

use futures_util::future::join_all;
use outstaff_core::failure::Failure;
use outstaff_core::permissions::Profile;
use outstaff_core::repository::Access;
use outstaff_core::round::asks_for;
use outstaff_ports::{GitCredentials, within};

use super::Host;
use crate::desk::Desk;

/// A code host that takes longer to revoke them does not hold up the hand-back. They still expire.
const REVOKED_WITHIN: Duration = Duration::from_secs(5);

pub(super) struct Token {
    credentials: GitCredentials,
    for_vault: bool,
}

impl Host {
    /// Answers a request in git's credential protocol; with nothing, unless it is for a granted repository or the vault.
    pub(crate) async fn git_credential(&self, request: &str) -> Result<String, Failure> {
        let Some(token) = self.token_for(request).await? else { return Ok(String::new()) };
        let GitCredentials { username, password, .. } = &token.credentials;
        self.keep_secret(password);
        self.desk.vault.iter().for_each(|vault| vault.keep_out(password));
        let answer = format!("username={username}\npassword={}\n", password.expose());
        self.tokens.lock().push(token);
        Ok(answer)
    }

    async fn token_for(&self, request: &str) -> Result<Option<Token>, Failure> {
        let Desk { team, person, workplace, vault, .. } = &*self.desk;
        let asked = self.desk.repositories().into_iter().find(|repo| asks_for(request, &repo.clone_url));
        if let Some((access, repo)) = asked.and_then(|repo| Some((team.access(person, &repo.name)?, repo.name))) {
            let access = if self.profile.honours_write_grants() { access } else { Access::Read };
            let credentials = workplace.vcs.git_credentials(&repo, access).await?;
            return Ok(Some(Token { credentials, for_vault: false }));
        }
        let Some(vault) = vault else { return Ok(None) };
        let access = if self.profile == Profile::Chat { Access::Read } else { Access::Write };
        Ok(vault.credentials_for(request, access).await?.map(|credentials| Token { credentials, for_vault: true }))
    }

    pub(super) async fn revoke_tokens(&self) {
        let (desk, tokens) = (&self.desk, std::mem::take(&mut *self.tokens.lock()));
        let revoked = join_all(tokens.into_iter().map(|Token { credentials, for_vault }| async move {
            let revoked = match desk.vault.as_ref().filter(|_| for_vault) {
                Some(vault) => vault.revoke(&credentials).await,
                None => desk.workplace.vcs.revoke(&credentials).await,
            };
            revoked.unwrap_or_else(|error| tracing::warn!(%error, "could not revoke a round's token"));
        }));
        within(&*desk.kit.clock, REVOKED_WITHIN, revoked).await;
    }
}
