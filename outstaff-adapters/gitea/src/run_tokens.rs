//! A token for each use of git, which is deleted afterwards. Only a user's password can make and delete their tokens.
//! Gitea lets none expire, so those that a crash or an outage left are looked for by their names.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use outstaff_core::team::{Member, System};
use outstaff_core::time::Timestamp;
use outstaff_http::{Auth, Method, Request};
use outstaff_ports::{AdapterContext, Clock, PortError, PortResult, Secret, TokenDigest, random_token};
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde_json::json;

use crate::PASSWORD;
use crate::api::Api;

/// Git asks for a token whenever it starts, so an older one is in use no more.
const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// Tells the tokens of an agent's other ports from those of a process that has ended.
static THIS_PROCESS: LazyLock<String> = LazyLock::new(nonce);

fn nonce() -> String {
    random_token().expose()[..10].to_owned()
}

/// An agent's tokens for git. Each is named `outstaff <team> <handle>: <process> <time> <nonce>`.
pub(crate) struct RunTokens {
    /// With none, git gets the agent's one lasting token.
    password: Option<Secret>,
    password_name: String,
    prefix: String,
    clock: Arc<dyn Clock>,
    books: Mutex<Books>,
}

#[derive(Default)]
struct Books {
    lent: HashMap<TokenDigest, u64>,
    /// The ids of those that are revoked, and that the server may still have.
    revoked: Vec<u64>,
    swept_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Token {
    id: u64,
    name: String,
    /// The secret, which is told only once.
    #[serde(default)]
    sha1: String,
}

impl RunTokens {
    pub(crate) fn of(context: &AdapterContext) -> PortResult<Self> {
        let (password, handle) = match context.member() {
            Some(Member::Agent(person)) => (context.own_secret(PASSWORD, System::Vcs)?, person.handle.as_str()),
            _ => (None, ""),
        };
        Ok(Self {
            password,
            password_name: context.own_secret_name(PASSWORD, System::Vcs),
            prefix: format!("outstaff {:.60} {handle}: ", context.team.team.name),
            clock: context.clock.clone(),
            books: Mutex::default(),
        })
    }

    /// A token of the account's own, for git.
    pub(crate) async fn lend(&self, api: &Api) -> PortResult<Secret> {
        if self.password.is_none() {
            return Ok(api.token.clone());
        }
        let now = self.clock.now();
        let is_due = self.books().swept_at.is_none_or(|at| now >= at + LIFETIME);
        let tidied = if is_due { self.sweep(api, now).await } else { self.delete_revoked(api).await };
        tidied.unwrap_or_else(|error| tracing::warn!(%error, "could not delete the tokens of earlier runs"));
        let name = format!("{}{} {} {}", self.prefix, *THIS_PROCESS, now.0, nonce());
        let new = json!({ "name": name, "scopes": ["write:repository"] });
        let made: Token =
            self.request(api, Method::POST, None).await?.json(&new).fetch().await.map_err(|it| self.explain(it))?;
        self.books().lent.insert(TokenDigest::of(&made.sha1), made.id);
        Ok(made.sha1.into())
    }

    /// Deletes a token that was made here. If that fails, it is tried again before the next one is made.
    pub(crate) async fn revoke(&self, api: &Api, token: &Secret) -> PortResult<()> {
        {
            let mut books = self.books();
            let id = books.lent.remove(&TokenDigest::of(token.expose()));
            books.revoked.extend(id);
        }
        self.delete_revoked(api).await
    }

    async fn sweep(&self, api: &Api, now: Timestamp) -> PortResult<()> {
        let is_left_over = |token: &Token| {
            let mut words = token.name.strip_prefix(&self.prefix)?.split(' ');
            let (process, made) = (words.next()?, Timestamp(words.next()?.parse().ok()?));
            (process != *THIS_PROCESS || now >= made + LIFETIME).then_some(token.id)
        };
        let tokens = api.all(self.request(api, Method::GET, None).await?).await.map_err(|it| self.explain(it))?;
        {
            let Books { lent, revoked, swept_at } = &mut *self.books();
            revoked.extend(tokens.iter().filter_map(is_left_over));
            lent.retain(|_, id| !revoked.contains(id));
            *swept_at = Some(now);
        }
        self.delete_revoked(api).await
    }

    async fn delete_revoked(&self, api: &Api) -> PortResult<()> {
        let revoked = self.books().revoked.clone();
        // The latest first, as a round's end waits for that one.
        for id in revoked.into_iter().rev() {
            match self.request(api, Method::DELETE, Some(id)).await?.repeatable().send().await?.accepted() {
                Ok(_) | Err(PortError::NotFound(_)) => self.books().revoked.retain(|other| *other != id),
                Err(error) => return Err(self.explain(error)),
            }
        }
        Ok(())
    }

    async fn request<'a>(&self, api: &'a Api, method: Method, id: Option<u64>) -> PortResult<Request<'a>> {
        let (login, id) = (api.user().await?.login.to_string(), id.map(|id| id.to_string()));
        let path = Vec::from_iter(["users", &login, "tokens"].into_iter().chain(id.as_deref()));
        let request = api.service.request(method, &path);
        Ok(request.auth(Auth::Basic(login, self.password.clone().unwrap_or_else(|| "".into()))))
    }

    fn explain(&self, error: PortError) -> PortError {
        match error {
            PortError::NotSetUp(_) | PortError::Forbidden(_) => PortError::NotSetUp(format!(
                "Gitea does not take the password in {}. Check it, and that its user has no second factor.",
                self.password_name
            )),
            other => other,
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock()
    }
}
