//! The workplace as an entry of the registry.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::team::System;
use outstaff_ports::{
    Acting, Adapter, AdapterContext, Chat, Knowledge, Mailbox, PortError, PortResult, Tracker, VaultAccess, VaultAdmin,
    Vcs,
};

use crate::LocalWorkplace;
use crate::chat::LocalChat;
use crate::forge::{LocalMailbox, LocalVaultAccess, LocalVaultAdmin, LocalVcs};
use crate::knowledge::LocalKnowledge;
use crate::tracker::LocalTracker;

pub(crate) const NAME: &str = "local";

pub(crate) const PROJECT: AdapterOption = AdapterOption {
    name: "project",
    about: "What ticket keys start with; by default, the first word of the team's name",
    required: false,
    shape: OptionShape::Matching("^[A-Za-z][A-Za-z0-9]*$", "a letter, then letters and digits"),
};

/// The adapter named `local`. The default one only describes itself, which is enough to validate a team file;
/// [`LocalWorkplace::adapter`] gives one that makes ports.
#[derive(Clone, Default)]
pub struct LocalAdapter {
    pub(crate) workplace: Option<LocalWorkplace>,
}

impl LocalAdapter {
    fn workplace(&self) -> PortResult<&LocalWorkplace> {
        self.workplace.as_ref().ok_or_else(|| {
            PortError::NotSetUp("The built-in workplace is not open in this process. `ost up` runs it.".into())
        })
    }
}

#[async_trait]
impl Adapter for LocalAdapter {
    fn descriptor(&self) -> Descriptor {
        use Capability::*;
        let port = |kind, options, capabilities| PortDescriptor { options, capabilities, ..PortDescriptor::new(kind) };
        Descriptor {
            name: NAME.into(),
            ports: vec![
                port(PortKind::Vcs, &[], &[BuiltIn]),
                port(PortKind::Tracker, &[PROJECT], &[BuiltIn, TrackerDevelopment, TrackerFields, TrackerInitiatives]),
                port(PortKind::Knowledge, &[], &[BuiltIn, KnowledgeIssueLinks, KnowledgeNotes]),
                port(PortKind::Chat, &[], &[BuiltIn]),
            ],
        }
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Vcs)?;
        Ok(Arc::new(LocalVcs { forge: workplace.forge.clone(), account }))
    }

    async fn vault_admin(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAdmin>> {
        if context.acting != Acting::Office {
            return Err(PortError::Forbidden("Only the office administers vaults.".into()));
        }
        Ok(Arc::new(LocalVaultAdmin { forge: self.workplace()?.forge.clone(), team: context.team.clone() }))
    }

    async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        let Acting::Agent(owner) = &context.acting else {
            return Err(PortError::Forbidden("Only an agent has a vault.".into()));
        };
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Vcs)?;
        let name = outstaff_core::vault::name(&context.team, owner);
        Ok(Arc::new(LocalVaultAccess { forge: workplace.forge.clone(), account, name }))
    }

    async fn mailbox(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Vcs)?;
        Ok(Some(Arc::new(LocalMailbox { records: workplace.records.clone(), account })))
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Tracker)?;
        Ok(Arc::new(LocalTracker { records: workplace.records.clone(), filer: workplace.filer.clone(), account }))
    }

    async fn knowledge(&self, context: &AdapterContext) -> PortResult<Arc<dyn Knowledge>> {
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Tracker)?;
        Ok(Arc::new(LocalKnowledge { records: workplace.records.clone(), account }))
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        let workplace = self.workplace()?;
        let account = workplace.account(&context.acting, System::Chat)?;
        Ok(Arc::new(LocalChat { records: workplace.records.clone(), account }))
    }
}
