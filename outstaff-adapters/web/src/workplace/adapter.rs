//! The office's built-in workplace as an entry of an agent's registry.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::Descriptor;
use outstaff_core::ids::Handle;
use outstaff_ports::{
    Acting, Adapter, AdapterContext, Chat, Knowledge, Mailbox, PortError, PortResult, Secret, Tracker, VaultAccess, Vcs,
};

use super::client::Remote;

/// Makes ports that work on the built-in workplace of an office in another process, as one agent.
pub struct RemoteWorkplace {
    descriptor: Descriptor,
    remote: Arc<Remote>,
}

impl RemoteWorkplace {
    /// Stands in for the adapter of this descriptor, at the office that the agent connects to at `office_url`, such as
    /// `ws://office:8080/agent`.
    pub fn new(descriptor: Descriptor, office_url: &str, person: Handle, token: Secret) -> PortResult<Self> {
        Ok(Self { descriptor, remote: Arc::new(Remote::new(office_url, person, token)?) })
    }

    fn port(&self, context: &AdapterContext) -> PortResult<Arc<Remote>> {
        match &context.acting {
            Acting::Agent(handle) if *handle == self.remote.person => Ok(self.remote.clone()),
            _ => Err(PortError::Forbidden(format!("This process acts only as {}.", self.remote.person))),
        }
    }
}

#[async_trait]
impl Adapter for RemoteWorkplace {
    fn descriptor(&self) -> Descriptor {
        self.descriptor.clone()
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        Ok(self.port(context)?)
    }

    async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        Ok(self.port(context)?)
    }

    async fn mailbox(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        let mailbox: Arc<dyn Mailbox> = self.port(context)?;
        Ok(Some(mailbox))
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        Ok(self.port(context)?)
    }

    async fn knowledge(&self, context: &AdapterContext) -> PortResult<Arc<dyn Knowledge>> {
        Ok(self.port(context)?)
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        Ok(self.port(context)?)
    }
}
