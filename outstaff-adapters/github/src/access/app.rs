//! A GitHub App, and the short-lived tokens that it gets for one repository at a time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use outstaff_core::ids::Login;
use outstaff_core::repository::Access;
use outstaff_core::team::Hosted;
use outstaff_core::time::Timestamp;
use outstaff_http::{Auth, Method, Service};
use outstaff_ports::{PortError, PortResult, Secret};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;

use super::Purpose;
use crate::wire::Moment;

/// A token is used to its end, since each new one makes every ETag useless, and a rejected one is simply replaced.
const API_MARGIN: Duration = Duration::from_secs(5);

/// GitHub refuses a claim from its future, or one that lasts over ten minutes, and clocks differ.
const CLAIMED_SECONDS_BACK: i64 = 60;
const CLAIMED_SECONDS_AHEAD: i64 = 8 * 60;

#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) secret: Secret,
    /// Whose name is on what is written with it.
    pub(crate) login: Login,
    pub(crate) app_id: u64,
    expires_at: Timestamp,
}

/// Locked while its token is made, so that requests which start together share one.
type Slot = Arc<tokio::sync::Mutex<Option<Token>>>;

pub(crate) struct App {
    id: String,
    key: EncodingKey,
    tokens: Mutex<HashMap<(String, String, Purpose), Slot>>,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
    app_id: u64,
    app_slug: String,
    permissions: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Minted {
    token: String,
    expires_at: Moment,
}

impl App {
    pub(super) fn new(id: &Secret, key: &Secret, key_name: &str) -> PortResult<Self> {
        // To fit a variable, a key is often saved on one line.
        let pem = key.expose().replace(r"\n", "\n");
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| {
            PortError::NotSetUp(format!(
                "{key_name} is no RSA key. Give it the whole .pem file from the App's settings."
            ))
        })?;
        Ok(Self { id: id.expose().trim().to_owned(), key, tokens: Mutex::default() })
    }

    /// A token that is fresh, and not the one that GitHub has just `rejected`.
    pub(crate) async fn token(
        &self,
        rest: &Service,
        (repo, purpose): (&Hosted, Purpose),
        now: Timestamp,
        rejected: Option<&Secret>,
    ) -> PortResult<Token> {
        // Each of git's is revoked by itself.
        if let Purpose::Git(_) | Purpose::Memory = purpose {
            return self.mint(rest, &repo.owner, Some(&repo.name), purpose, now).await;
        }
        let key = (repo.owner.clone(), repo.name.clone(), purpose);
        let slot = self.tokens.lock().entry(key).or_default().clone();
        let mut slot = slot.lock().await;
        let is_good = |token: &Token| {
            now + API_MARGIN < token.expires_at && rejected.is_none_or(|it| it.expose() != token.secret.expose())
        };
        match slot.take().filter(is_good) {
            Some(token) => Ok(slot.insert(token).clone()),
            None => Ok(slot.insert(self.mint(rest, &repo.owner, Some(&repo.name), purpose, now).await?).clone()),
        }
    }

    /// A new token for one repository, or with no name for a whole organization.
    pub(crate) async fn mint(
        &self,
        rest: &Service,
        owner: &str,
        name: Option<&str>,
        purpose: Purpose,
        now: Timestamp,
    ) -> PortResult<Token> {
        let (id, claim) = (&self.id, self.claim(now)?);
        let (place, path) = match name {
            Some(name) => (format!("{owner}/{name}"), vec!["repos", owner, name, "installation"]),
            None => (owner.to_owned(), vec!["orgs", owner, "installation"]),
        };
        let explain = |error| match error {
            PortError::NotFound(_) => PortError::NotFound(format!(
                "GitHub does not show {place} to the App {id}. Install the App there, or correct the team file."
            )),
            // The office would take a refusal for a ticket or a pull request that is gone.
            PortError::Forbidden(why) => PortError::NotSetUp(format!(
                "{why} Check that {owner} has not suspended the App {id}, and allows this machine's address."
            )),
            PortError::NotSetUp(_) if error == crate::call::rejection() => PortError::NotSetUp(format!(
                "GitHub does not accept the key of the App {id}. Check its id, its key and this machine's clock."
            )),
            other => other,
        };
        let installation = rest.get(&path).auth(claim.clone());
        let Installation { id: installation, app_id, app_slug, permissions: granted } =
            installation.fetch().await.map_err(explain)?;
        // GitHub refuses the whole token if it asks for anything that the App was not given.
        let capped = |(permission, access): (&'static str, Access)| {
            let may_write = granted.get(permission)? != "read";
            Some((permission, if may_write { access } else { Access::Read }))
        };
        let permissions: BTreeMap<_, _> = permissions(purpose).into_iter().filter_map(capped).collect();
        let for_git = match purpose {
            Purpose::Git(access) => Some(access),
            _ => (purpose == Purpose::Memory).then_some(Access::Write),
        };
        if let Some(access) = for_git
            && permissions.get("contents") != Some(&access)
        {
            return Err(PortError::Forbidden(format!(
                "The App {app_slug} may not {access} the contents of {place}. Give it that permission."
            )));
        }
        let request = rest.request(Method::POST, &["app", "installations", &installation.to_string(), "access_tokens"]);
        let mut body = json!({ "permissions": permissions });
        if let Some(name) = name {
            body["repositories"] = json!([name]);
        }
        let Minted { token, expires_at } =
            request.auth(claim).json(&body).repeatable().fetch().await.map_err(explain)?;
        Ok(Token { secret: token.into(), login: format!("{app_slug}[bot]").into(), app_id, expires_at: expires_at.0 })
    }

    fn claim(&self, now: Timestamp) -> PortResult<Auth> {
        let now = now.0 / 1000;
        let claims = json!({ "iss": self.id, "iat": now - CLAIMED_SECONDS_BACK, "exp": now + CLAIMED_SECONDS_AHEAD });
        let signed = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &self.key).map_err(|error| {
            PortError::NotSetUp(format!("The key of the App {} cannot sign: {error}. Generate another.", self.id))
        })?;
        Ok(Auth::Bearer(signed.into()))
    }
}

/// Never empty, since a token that asks for nothing gets all that the App has.
fn permissions(purpose: Purpose) -> Vec<(&'static str, Access)> {
    use Access::{Read, Write};

    let particular = match purpose {
        Purpose::Read => {
            ["contents", "pull_requests", "issues", "checks", "statuses", "actions"].map(|it| (it, Read)).into()
        }
        Purpose::Write(grant) => vec![("contents", grant), ("pull_requests", Write), ("issues", Write)],
        Purpose::Git(Read) => vec![("contents", Read)],
        Purpose::Git(Write) => vec![("contents", Write), ("workflows", Write)],
        Purpose::Memory => vec![("contents", Write)],
        Purpose::Administer => vec![("administration", Write), ("contents", Write)],
    };
    [vec![("metadata", Read)], particular].concat()
}
