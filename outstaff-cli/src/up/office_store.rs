//! The store that a team's office works on.

use std::sync::Arc;

use outstaff_adapters::store::{Location, SqlStore};
use outstaff_ports::{PortResult, Store};

pub(super) enum OfficeStore {
    Ours(SqlStore),
    /// That of the program which embeds the team. It is that program's to close.
    Hosts(Arc<dyn Store>),
}

impl OfficeStore {
    pub(super) async fn open(hosts: Option<Arc<dyn Store>>, ours: &Location) -> PortResult<Self> {
        match hosts {
            Some(store) => Ok(Self::Hosts(store)),
            None => SqlStore::open_at(ours).await.map(Self::Ours),
        }
    }

    pub(super) fn port(&self) -> Arc<dyn Store> {
        match self {
            Self::Ours(store) => Arc::new(store.clone()),
            Self::Hosts(store) => store.clone(),
        }
    }

    pub(super) async fn close(&self) {
        if let Self::Ours(store) = self {
            store.close().await;
        }
    }
}
