//! What someone who sets a team up must supply, and what the adapters can make for them.

use outstaff_core::adapter::PortKind;
use outstaff_core::team::{EventMode, System};

use crate::doctor::named_secrets;
use crate::{Acting, AdapterContext, PortResult, Registry, Secrets};

/// A secret that an account needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    /// Its name.
    pub secret: String,
    /// How to get it; or, if any random text will do, whom to give it to.
    pub how: String,
    /// Whether any random text will do.
    pub is_random: bool,
    /// The secrets of which any one does as well.
    pub instead: Vec<String>,
}

impl Need {
    /// One that a service hands out.
    pub fn new(secret: impl Into<String>, how: impl Into<String>) -> Self {
        Self { secret: secret.into(), how: how.into(), is_random: false, instead: Vec::new() }
    }

    /// One for which any random text will do.
    pub fn random(secret: impl Into<String>, how: impl Into<String>) -> Self {
        Self { is_random: true, ..Self::new(secret, how) }
    }

    /// Lets another secret do as well.
    #[must_use]
    pub fn or(mut self, other: impl Into<String>) -> Self {
        self.instead.push(other.into());
        self
    }

    /// Whether it is set, or another that does as well.
    pub fn is_met(&self, secrets: &dyn Secrets) -> PortResult<bool> {
        for name in [&self.secret].into_iter().chain(&self.instead) {
            if secrets.get(name)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl AdapterContext {
    /// The [own secret](Self::own_secret) of whoever acts. The plain name does for a team's only agent.
    pub fn own_need(&self, name: &str, system: System, how: impl Into<String>) -> Need {
        let need = Need::new(self.own_secret_name(name, system), how);
        if self.team.people.len() == 1 { need.or(name) } else { need }
    }

    /// The [secret of a port's webhook](Self::webhook_secret), where one is needed.
    pub fn webhook_need(&self, name: &str, port: PortKind, service: &str) -> Option<Need> {
        let how = format!("Give it to {service}, for a webhook that points to `<office>/webhooks/{port}`.");
        (self.acting == Acting::Office && self.team.office.events == EventMode::Webhook)
            .then(|| Need::random(name, how))
    }
}

impl Registry {
    /// The secrets that whoever acts needs, whether or not they are set. One may come twice.
    pub fn needs(&self, context: &AdapterContext) -> PortResult<Vec<Need>> {
        let mut needs = Vec::new();
        for &port in PortKind::ALL {
            if let Some(chosen) = context.integration(port) {
                needs.extend(self.adapter(chosen)?.needs(context, port));
            }
        }
        if let Some(fallback) = context.on_fallback()
            && let Some(chosen) = fallback.integration(PortKind::Runtime)
        {
            needs.extend(self.adapter(chosen)?.needs(&fallback, PortKind::Runtime));
        }
        let named = named_secrets(context).into_iter().filter(|_| !matches!(context.acting, Acting::Human(_)));
        needs.extend(named.map(|(secret, key)| Need::new(secret, format!("`{key}` in the team file needs it."))));
        Ok(needs)
    }

    /// Has the team's tracker [make what it lacks](crate::Adapter::derive).
    pub async fn derive(&self, context: &AdapterContext) -> PortResult<Vec<String>> {
        match context.integration(PortKind::Tracker) {
            Some(chosen) => self.adapter(chosen)?.derive(context).await,
            None => Ok(Vec::new()),
        }
    }
}
