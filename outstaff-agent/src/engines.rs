//! What an agent's rounds run on: its usual runtime, and perhaps a fallback.

use std::sync::Arc;

use outstaff_core::adapter::{Capability, PortKind};
use outstaff_core::catalog::Layout;
use outstaff_core::failure::Failure;
use outstaff_core::ids::AdapterName;
use outstaff_core::prompt;
use outstaff_core::protocol::Offer;
use outstaff_core::team::Person;
use outstaff_ports::{AdapterContext, Runtime};

use crate::agent::Kit;

/// A runtime, with all that depends on which it is.
pub(crate) struct Engine {
    pub(crate) runtime: Arc<dyn Runtime>,
    pub(crate) name: AdapterName,
    /// The person, with the models that they have on it.
    pub(crate) person: Person,
    pub(crate) identity: String,
    layout: Layout,
}

impl Engine {
    async fn make(kit: &Kit, context: &AdapterContext, person: &Person) -> Result<Self, Failure> {
        let team = &context.team;
        let (runtime, chosen) =
            (kit.registry.runtime(context).await?, person.runtime.as_ref().unwrap_or(&team.integrations.runtime));
        let (name, layout) = (chosen.adapter.clone(), kit.registry.layout(chosen));
        if !kit.registry.capabilities(context, PortKind::Runtime).contains(&Capability::RuntimePermissions) {
            let message = format!("The runtime `{name}` cannot enforce a permission policy. Choose another.");
            return Err(Failure::new("runtime.permissions", message));
        }
        let identity = prompt::identity(team, person, &kit.home, layout);
        Ok(Self { runtime, name, person: person.clone(), identity, layout })
    }
}

pub(crate) struct Engines {
    pub(crate) usual: Engine,
    fallback: Option<Engine>,
}

impl Engines {
    /// Makes the fallback too, so that one that would not work is known before the night when it is needed.
    pub(crate) async fn make(kit: &Kit, context: &AdapterContext, person: &Person) -> Result<Self, Failure> {
        let mut engines = Self { usual: Engine::make(kit, context, person).await?, fallback: None };
        tracing::info!(runtime = %engines.usual.name, model = %person.model, "runtime selected");
        if let Some(context) = context.on_fallback() {
            let made = Engine::make(kit, &context, context.team.person(&person.handle).unwrap_or(person)).await;
            let named = |it: Failure| Failure { message: format!("Its `fallback` cannot work. {}", it.message), ..it };
            engines.fallback = Some(made.map_err(named)?);
        }
        Ok(engines)
    }

    pub(crate) fn of(&self, offer: &Offer) -> &Engine {
        self.fallback.as_ref().filter(|_| offer.on_fallback).unwrap_or(&self.usual)
    }

    /// Where each of them looks for skills.
    pub(crate) fn layouts(&self) -> impl Iterator<Item = Layout> {
        [&self.usual].into_iter().chain(&self.fallback).map(|engine| engine.layout)
    }
}
