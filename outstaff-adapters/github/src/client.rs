//! One account's way to one GitHub.

use std::collections::HashSet;

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::repository::Access;
use outstaff_core::team::{Hosted, Member, System};
use outstaff_core::vault;
use outstaff_http::{Auth, Method, Service};
use outstaff_issues::Project;
use outstaff_ports::{Acting, AdapterContext, GitCredentials, PortError, PortResult, Secret};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::access::{Credential, Credentials, Purpose, WEBHOOK_SECRET};
use crate::call::{classify, rejection};
use crate::settings::{self, Addresses};
use crate::wire::User;

/// The name that goes with any token.
pub(crate) const GIT_USER: &str = "x-access-token";

pub(crate) const SERVICE: &str = "GitHub";

/// Later versions drop `merge_commit_sha`, which the checks on a merge are found by.
pub(crate) const HEADERS: &[(&str, &str)] =
    &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];

pub(crate) struct Client {
    pub(crate) context: AdapterContext,
    pub(crate) system: System,
    pub(crate) addresses: Addresses,
    pub(crate) shared_login: Option<Login>,
    pub(crate) webhook_secret: Option<Secret>,
    pub(crate) rest: Service,
    pub(crate) graphql: Service,
    /// The repositories whose check runs a personal token was refused. Asking again would cost quota at every poll.
    pub(crate) without_check_runs: Mutex<HashSet<RepoName>>,
    pub(crate) credentials: Credentials,
    /// Set if the repositories that it is asked about are vaults.
    pub(crate) vault_org: Option<String>,
    /// Whom the account's own credential belongs to.
    owner: OnceCell<User>,
}

/// One of the team's repositories that the account may use.
pub(crate) struct Repo<'a> {
    pub(crate) client: &'a Client,
    pub(crate) name: &'a RepoName,
    pub(crate) hosted: Hosted,
    /// What the team file lets the account do there.
    grant: Access,
}

impl Client {
    pub(crate) fn new(context: &AdapterContext, system: System) -> PortResult<Self> {
        let home = match system {
            System::Tracker => Project::of(context)?.repo,
            _ => settings::home(&context.team),
        };
        let (addresses, shared_login) = (Addresses::of(&context.team, &home)?, settings::shared_login(&context.team));
        let credentials = Credentials::of(context, system, shared_login.as_ref())?;
        Ok(Self { shared_login, ..Self::with(context, system, addresses, credentials)? })
    }

    pub(crate) fn for_vaults(context: &AdapterContext) -> PortResult<Self> {
        let team = &context.team;
        let (vault_org, addresses) =
            (Some(settings::vault_org(team)?.into()), Addresses::of(team, &settings::home(team))?);
        Ok(Self { vault_org, ..Self::with(context, System::Vcs, addresses, Credentials::for_vaults(context)?)? })
    }

    fn with(
        context: &AdapterContext,
        system: System,
        addresses: Addresses,
        credentials: Credentials,
    ) -> PortResult<Self> {
        let service =
            |url: &str| Ok::<_, PortError>(Service::new(SERVICE, url, None)?.headers(HEADERS).classify(classify));
        Ok(Self {
            webhook_secret: context.webhook_secret(WEBHOOK_SECRET)?,
            rest: service(&addresses.rest)?,
            graphql: service(&addresses.graphql())?,
            context: context.clone(),
            without_check_runs: Mutex::default(),
            owner: OnceCell::new(),
            shared_login: None,
            vault_org: None,
            system,
            addresses,
            credentials,
        })
    }

    pub(crate) fn repo<'a>(&'a self, name: &'a RepoName) -> PortResult<Repo<'a>> {
        if let Some(owner) = &self.vault_org {
            let hosted = Hosted { site: self.addresses.site.clone(), owner: owner.clone(), name: name.to_string() };
            let is_own =
                matches!(&self.context.acting, Acting::Agent(it) if vault::name(&self.context.team, it) == *name);
            return Ok(Repo { client: self, name, hosted, grant: if is_own { Access::Write } else { Access::Read } });
        }
        let hosted = settings::hosted(&self.context.team, name)?;
        if !hosted.site.eq_ignore_ascii_case(&self.addresses.site) {
            return Err(PortError::NotSetUp(format!(
                "{name} is on {}, but the team's credentials are for {}. Keep all its repositories on one host.",
                hosted.site, self.addresses.site
            )));
        }
        let grant = match self.context.member() {
            // Tickets are for every agent, whatever code it may read.
            _ if self.system == System::Tracker => Access::Read,
            None => Access::Read,
            Some(Member::Human(_)) => Access::Write,
            Some(Member::Agent(person)) => self.context.team.access(person, name).ok_or_else(|| {
                PortError::Forbidden(format!("{} has no grant on {name}. Add one under `repos`.", person.handle))
            })?,
        };
        Ok(Repo { client: self, name, hosted, grant })
    }

    /// Ends a token that git was given, if it is an App's.
    pub(crate) async fn revoke(&self, token: &Secret) -> PortResult<()> {
        if self.credentials.is_personal(token) {
            return Ok(());
        }
        let request = self.rest.request(Method::DELETE, &["installation", "token"]).auth(Auth::Bearer(token.clone()));
        match request.repeatable().send().await {
            Err(error) if error == rejection() => Ok(()),
            reply => reply?.accepted().map(drop),
        }
    }

    pub(crate) fn reads_with_a_personal_token(&self) -> bool {
        matches!(self.credentials.reader, Credential::Personal(_))
    }
}

impl Repo<'_> {
    pub(crate) fn writing(&self) -> Purpose {
        Purpose::Write(self.grant)
    }

    /// The token for a purpose, other than one that GitHub has just `rejected`.
    pub(crate) async fn token(&self, purpose: Purpose, rejected: Option<&Secret>) -> PortResult<Secret> {
        let Client { credentials, context, rest, system, .. } = self.client;
        let credential = match purpose {
            Purpose::Read | Purpose::Administer => &credentials.reader,
            Purpose::Git(Access::Read) if credentials.clones_as_reader() => &credentials.reader,
            Purpose::Write(_) | Purpose::Git(_) | Purpose::Memory => {
                self.owner().await?;
                credentials.own(context, *system)?
            }
        };
        match credential {
            Credential::Personal(token) => Ok(token.clone()),
            Credential::App(app) => {
                Ok(app.token(rest, (&self.hosted, purpose), context.clock.now(), rejected).await?.secret)
            }
        }
    }

    /// The login that the account's writes are read back under.
    pub(crate) async fn writer(&self) -> PortResult<Login> {
        let owner = self.owner().await?;
        Ok(self
            .client
            .signer()
            .and_then(|handle| self.client.signers_login(handle))
            .unwrap_or_else(|| owner.login.clone()))
    }

    /// As [`Repo::writer`], for what only a write grant allows.
    pub(crate) async fn committer(&self) -> PortResult<Login> {
        let writer = self.writer().await?;
        match self.grant {
            Access::Write => Ok(writer),
            Access::Read => Err(PortError::Forbidden(format!(
                "{writer} may only read {}. Ask someone who may write to it.",
                self.name
            ))),
        }
    }

    /// Nothing is written under another login than the team file says, as the office would take it for someone else's.
    async fn owner(&self) -> PortResult<&User> {
        let Client { credentials, context, rest, system, shared_login, owner, .. } = self.client;
        let look_up = || async {
            let request = match credentials.own(context, *system)? {
                Credential::Personal(token) => rest.get(&["user"]).auth(Auth::Bearer(token.clone())),
                Credential::App(app) => {
                    let token = app.token(rest, (&self.hosted, self.writing()), context.clock.now(), None).await?;
                    rest.get(&["users", token.login.as_str()]).auth(Auth::Bearer(token.secret))
                }
            };
            request.fetch::<User>().await
        };
        let owner = owner.get_or_try_init(look_up).await?;
        let (key, expected) = match shared_login {
            Some(shared) => ("shared_login".into(), Some(shared)),
            None => (format!("identities.{system}"), context.login(*system)),
        };
        match expected {
            Some(expected) if *expected == owner.login => Ok(owner),
            None if context.team.member(*system, &owner.login).is_none() && owner.is_bot() => Ok(owner),
            _ => Err(PortError::NotSetUp(format!(
                "The GitHub credential of {} belongs to {}, which is not what `{key}` says. Correct that, or the secret.",
                context.member().map_or("the office", Member::name),
                owner.login
            ))),
        }
    }

    pub(crate) async fn git_credentials(&self, access: Access) -> PortResult<GitCredentials> {
        let Client { context, addresses, .. } = self.client;
        let user = match access {
            Access::Read => "outstaff".into(),
            Access::Write => {
                self.committer().await?;
                self.owner().await.map(|owner| format!("{}+{}", owner.id, owner.login))?
            }
        };
        let is_memory = access == Access::Write && self.client.vault_org.is_some();
        let email = context.member().and_then(|member| member.identities().email.clone());
        Ok(GitCredentials {
            username: GIT_USER.into(),
            password: self.token(if is_memory { Purpose::Memory } else { Purpose::Git(access) }, None).await?,
            author_name: context.member().map_or("Outstaff", Member::name).into(),
            author_email: email.unwrap_or_else(|| addresses.private_email(&user)),
        })
    }

    /// Made from the team file, so that no reply can tell git where to send a token.
    pub(crate) fn clone_url(&self) -> String {
        let Hosted { site, owner, name } = &self.hosted;
        format!("{site}/{owner}/{name}.git")
    }
}
