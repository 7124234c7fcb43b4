//! Where the model calls go, and with which credential.

use std::sync::Arc;

use hyper::header::HeaderValue;
use outstaff_core::adapter::{AdapterOption, OptionShape, PortKind};
use outstaff_ports::{AdapterContext, Clock, Need, PortError, PortResult, Secret, Secrets};

use crate::Route;

/// The option that names a gateway or a local model server.
pub const BASE_URL: AdapterOption = AdapterOption {
    name: "base_url",
    about: "a gateway or a model server to send the model calls to, in place of the vendor's API",
    required: false,
    shape: OptionShape::Matching("^https?://.+$", "an address that starts with https:// or http://"),
};

/// The option that names the secret with the key.
pub const SECRET: AdapterOption = AdapterOption {
    name: "secret",
    about: "the name of the secret that holds the model's key",
    required: false,
    shape: OptionShape::Matching("^[A-Z][A-Z0-9_]*$", "the name of a secret, such as GATEWAY_KEY, and not the key"),
};

/// A vendor's API, or any that is like it.
#[derive(Clone, Copy, Debug)]
pub struct ModelApi {
    /// The vendor's own address.
    pub address: &'static str,
    /// The variable that names another.
    pub address_variable: &'static str,
    /// The paths of model calls. A stand-in buys nothing else that the credential could do.
    pub paths: &'static [&'static str],
    /// The kinds of credential, of which the first that is set counts. The first of all is a plain key.
    pub credentials: &'static [CredentialKind],
}

impl ModelApi {
    /// The credentials, of which any one will do, that someone who sets the runtime up is asked for.
    pub fn needs(&self, context: &AdapterContext) -> Vec<Need> {
        let option = |option: AdapterOption| context.text_option(PortKind::Runtime, option.name);
        match (option(SECRET), option(BASE_URL)) {
            (Some(secret), _) => vec![Need::new(secret, "It is the model's key, which the runtime's `secret` names.")],
            (None, Some(_)) => Vec::new(),
            (None, None) => {
                let need = |kind: &CredentialKind| {
                    let others = self.credentials.iter().map(|it| it.variable).filter(|&it| it != kind.variable);
                    others.fold(Need::new(kind.variable, format!("To get one, {}.", kind.source)), Need::or)
                };
                // A plain key is the last resort: it is paid for by the token.
                self.credentials.iter().rev().map(need).collect()
            }
        }
    }
}

/// A kind of credential.
#[derive(Clone, Copy, Debug)]
pub struct CredentialKind {
    /// The secret that holds it, which is also the variable that a CLI takes it from.
    pub variable: &'static str,
    /// The header that carries it, and what comes before it there.
    pub header: (&'static str, &'static str),
    /// How to get a new one.
    pub source: &'static str,
}

/// Anthropic's Messages API.
pub const ANTHROPIC: ModelApi = ModelApi {
    address: "https://api.anthropic.com",
    address_variable: "ANTHROPIC_BASE_URL",
    paths: &["/v1/messages", "/v1/messages/count_tokens"],
    credentials: &[CredentialKind {
        variable: "ANTHROPIC_API_KEY",
        header: ("x-api-key", ""),
        source: "make a key at https://platform.claude.com",
    }],
};

/// OpenAI's Responses and Chat Completions APIs.
pub const OPENAI: ModelApi = ModelApi {
    address: "https://api.openai.com/v1",
    address_variable: "OPENAI_BASE_URL",
    paths: &["/responses", "/responses/compact", "/chat/completions"],
    credentials: &[CredentialKind {
        variable: "OPENAI_API_KEY",
        header: ("authorization", "Bearer "),
        source: "make a key at https://platform.openai.com",
    }],
};

/// One person's way to their model.
#[derive(Clone)]
pub struct ModelAccess {
    pub(super) api: ModelApi,
    pub(super) route: Route,
    pub(super) clock: Arc<dyn Clock>,
    is_vendors: bool,
    named_secret: Option<String>,
    secrets: Arc<dyn Secrets>,
}

pub(super) struct Credential {
    pub(super) kind: CredentialKind,
    /// The secret, and the whole value of its header. A model server may need none.
    pub(super) value: Option<(Secret, HeaderValue)>,
    /// What to say when it is refused.
    pub(super) remedy: String,
}

impl ModelAccess {
    /// To the runtime's `base_url`, or else the address in the API's variable, or else the vendor's. It fails if a
    /// credential is missing.
    pub fn of(context: &AdapterContext, api: ModelApi) -> PortResult<Self> {
        let variable = context.secrets.get(api.address_variable)?;
        let (source, address) = match context.text_option(PortKind::Runtime, BASE_URL.name) {
            Some(option) => (BASE_URL.name, option),
            None => (api.address_variable, variable.as_ref().map_or(api.address, Secret::expose)),
        };
        let access = Self {
            api,
            route: Route::to(address, source, context.launcher.base_env())?,
            clock: context.clock.clone(),
            is_vendors: address.trim_end_matches('/') == api.address,
            named_secret: context.text_option(PortKind::Runtime, SECRET.name).map(str::to_owned),
            secrets: context.secrets.clone(),
        };
        access.credential().map(|_| access)
    }

    /// Whether the calls go to the vendor itself.
    pub fn is_vendors(&self) -> bool {
        self.is_vendors
    }

    /// Looked up for each round, so that a replaced credential needs no restart.
    pub(super) fn credential(&self) -> PortResult<Credential> {
        let (kinds, key) = (self.api.credentials, self.api.credentials[0]);
        if let Some(name) = &self.named_secret {
            let kind = kinds.iter().find(|kind| kind.variable == name).unwrap_or(&key);
            let missing =
                || PortError::NotSetUp(format!("The runtime's `secret` is {name}, which is not set. Set it."));
            return self.read(name, *kind)?.ok_or_else(missing);
        }
        if let Some(found) = kinds.iter().find_map(|kind| self.read(kind.variable, *kind).transpose()) {
            return found;
        }
        if !self.is_vendors {
            let remedy = format!("It needs a key. Set {}, or name another secret as `secret`.", key.variable);
            return Ok(Credential { kind: key, value: None, remedy });
        }
        let ways = kinds.iter().map(|kind| format!("{} and set {} to it", kind.source, kind.variable));
        Err(PortError::NotSetUp(format!(
            "The runtime has no credential for its model. To give it one, {}.",
            Vec::from_iter(ways).join(", or ")
        )))
    }

    fn read(&self, name: &str, kind: CredentialKind) -> PortResult<Option<Credential>> {
        let Some(secret) = self.secrets.get(name)? else { return Ok(None) };
        let secret = secret.expose().trim();
        let header = HeaderValue::try_from(format!("{}{secret}", kind.header.1)).ok().filter(|_| !secret.is_empty());
        let mut header = header
            .ok_or_else(|| PortError::NotSetUp(format!("{name} is blank or has a line break in it. Set it again.")))?;
        header.set_sensitive(true);
        let source = if self.is_vendors { kind.source } else { "ask whoever runs that server" };
        let remedy = format!("{name} was refused. To get a new one, {source}.");
        Ok(Some(Credential { kind, value: Some((secret.into(), header)), remedy }))
    }
}
