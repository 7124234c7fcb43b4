//! Which credentials an account has.

mod app;

use std::sync::Arc;

use outstaff_core::ids::Login;
use outstaff_core::repository::Access;
use outstaff_core::team::System;
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, Secret};

pub(crate) use app::App;

pub(crate) const OFFICE_APP_ID: &str = "GH_OFFICE_APP_ID";
pub(crate) const OFFICE_APP_KEY: &str = "GH_OFFICE_APP_PRIVATE_KEY";
pub(crate) const OFFICE_TOKEN: &str = "GH_OFFICE_TOKEN";
pub(crate) const APP_ID: &str = "GH_APP_ID";
pub(crate) const APP_KEY: &str = "GH_APP_PRIVATE_KEY";
pub(crate) const TOKEN: &str = "GH_TOKEN";
pub(crate) const VAULT_APP_ID: &str = "GH_VAULT_APP_ID";
pub(crate) const VAULT_APP_KEY: &str = "GH_VAULT_APP_PRIVATE_KEY";
pub(crate) const WEBHOOK_SECRET: &str = "GH_WEBHOOK_SECRET";

pub(crate) const SECRETS: &[&str] =
    &[OFFICE_APP_ID, OFFICE_APP_KEY, OFFICE_TOKEN, APP_ID, APP_KEY, TOKEN, VAULT_APP_ID, VAULT_APP_KEY, WEBHOOK_SECRET];

/// What a token for one repository is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    Read,
    /// Comments, reviews and issues, and with write access also merges.
    Write(Access),
    /// For git, and so the only kind that an agent's shell gets to see.
    Git(Access),
    /// As `Git`, for pushing to a vault, where no workflow belongs.
    Memory,
    /// Making, protecting and writing vaults.
    Administer,
}

#[derive(Clone)]
pub(crate) enum Credential {
    App(Arc<App>),
    Personal(Secret),
}

pub(crate) struct Credentials {
    /// The office's, unless only the account's own is at hand.
    pub(crate) reader: Credential,
    /// Whether `reader` is meant for everyone, and so needs no check of whose it is.
    is_common: bool,
    own: Option<Credential>,
}

impl Credentials {
    pub(crate) fn of(context: &AdapterContext, system: System, shared_login: Option<&Login>) -> PortResult<Self> {
        if let Some(shared) = shared_login {
            let missing =
                || PortError::NotSetUp(format!("`shared_login` needs a token of {shared}. Set the secret {TOKEN}."));
            let token = Credential::Personal(context.secrets.get(TOKEN)?.ok_or_else(missing)?);
            let may_write = matches!(context.acting, Acting::Agent(_)) || context.login(system) == Some(shared);
            return Ok(Self { own: may_write.then(|| token.clone()), reader: token, is_common: true });
        }
        let secret = |name: &str| secret(context, name);
        let own_secret = |name: &str| own_secret(context, system, name);
        let office = choose(secret, [OFFICE_APP_ID, OFFICE_APP_KEY, OFFICE_TOKEN])?;
        let own = match &context.acting {
            Acting::Office => None,
            Acting::Human(_) => own_secret(TOKEN)?.1.map(Credential::Personal),
            Acting::Agent(handle) => Some(choose(own_secret, [APP_ID, APP_KEY, TOKEN])?.ok_or_else(|| {
                lacking(handle.as_str(), [APP_ID, APP_KEY, TOKEN].map(|name| context.own_secret_name(name, system)))
            })?),
        };
        let (is_common, reader) = (office.is_some(), office.or_else(|| own.clone()));
        let missing = || lacking("The office", [OFFICE_APP_ID, OFFICE_APP_KEY, OFFICE_TOKEN].map(String::from));
        Ok(Self { reader: reader.ok_or_else(missing)?, is_common, own })
    }

    /// Those for the vaults. Only an App's tokens can be held to one vault, and be revoked. The office's usual App has no
    /// part in it, as its tokens are lent to agents.
    pub(crate) fn for_vaults(context: &AdapterContext) -> PortResult<Self> {
        let own_token = match &context.acting {
            Acting::Office => None,
            Acting::Human(_) => context.own_secret(TOKEN, System::Vcs)?.map(Credential::Personal),
            Acting::Agent(handle) => {
                let own_secret = |name: &str| own_secret(context, System::Vcs, name);
                let own = required_app(own_secret, [APP_ID, APP_KEY], handle.as_str())?;
                return Ok(Self { reader: own.clone(), is_common: false, own: Some(own) });
            }
        };
        let secret = |name: &str| secret(context, name);
        let reader = required_app(secret, [VAULT_APP_ID, VAULT_APP_KEY], "the office, apart from its usual one")?;
        Ok(Self { reader, is_common: false, own: own_token })
    }

    /// Whether a token is one that was given as a secret, and so must last.
    pub(crate) fn is_personal(&self, token: &Secret) -> bool {
        let is_it = |it: &Credential| matches!(it, Credential::Personal(it) if it.expose() == token.expose());
        self.own.iter().chain([&self.reader]).any(is_it)
    }

    /// Whether git reads with `reader`. A personal token cannot be held to one repository, so an App comes before it.
    pub(crate) fn clones_as_reader(&self) -> bool {
        self.is_common && !matches!((&self.reader, &self.own), (Credential::Personal(_), Some(Credential::App(_))))
    }

    pub(crate) fn own(&self, context: &AdapterContext, system: System) -> PortResult<&Credential> {
        self.own.as_ref().ok_or_else(|| {
            PortError::Forbidden(match context.member() {
                None => "The office only reads. An agent or a human must do that.".into(),
                Some(member) => format!(
                    "Outstaff has no token of {} for GitHub. Do that on GitHub, or set the secret {}.",
                    member.name(),
                    context.own_secret_name(TOKEN, system)
                ),
            })
        })
    }
}

/// A secret's name for messages, and its value.
type Named = (String, Option<Secret>);

fn secret(context: &AdapterContext, name: &str) -> PortResult<Named> {
    Ok((name.to_owned(), context.secrets.get(name)?))
}

fn own_secret(context: &AdapterContext, system: System, name: &str) -> PortResult<Named> {
    Ok((context.own_secret_name(name, system), context.own_secret(name, system)?))
}

fn choose(secret: impl Fn(&str) -> PortResult<Named>, [id, key, token]: [&str; 3]) -> PortResult<Option<Credential>> {
    app(&secret, [id, key])?.map_or_else(|| Ok(secret(token)?.1.map(Credential::Personal)), |app| Ok(Some(app)))
}

fn required_app(secret: impl Fn(&str) -> PortResult<Named>, names: [&str; 2], whose: &str) -> PortResult<Credential> {
    let (id, key) = (secret(names[0])?.0, secret(names[1])?.0);
    app(secret, names)?.ok_or_else(|| {
        PortError::NotSetUp(format!("Vaults on GitHub need an App for {whose}. Set the secrets {id} and {key}."))
    })
}

fn app(secret: impl Fn(&str) -> PortResult<Named>, [id, key]: [&str; 2]) -> PortResult<Option<Credential>> {
    match (secret(id)?, secret(key)?) {
        ((_, Some(id)), (name, Some(key))) => Ok(Some(Credential::App(Arc::new(App::new(&id, &key, &name)?)))),
        ((_, None), (_, None)) => Ok(None),
        ((set, Some(_)), (unset, None)) | ((unset, None), (set, Some(_))) => {
            Err(PortError::NotSetUp(format!("A GitHub App needs {unset} as well as {set}. Set that secret.")))
        }
    }
}

fn lacking(who: &str, [id, key, token]: [String; 3]) -> PortError {
    PortError::NotSetUp(format!(
        "{who} has no account on GitHub. Set the secrets {id} and {key} of an App, or {token}. To try Outstaff out with \
         one personal token, set {TOKEN} and the adapter's option `shared_login`."
    ))
}
