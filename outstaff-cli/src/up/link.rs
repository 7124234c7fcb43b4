//! Keeping the office link as the team file has it.

use std::sync::Arc;

use outstaff_adapters::web::{LinkState, ServiceLink};
use outstaff_core::team::Link;
use outstaff_office::Office;
use outstaff_ports::{AdapterContext, LINK_TOKEN};
use tokio::sync::watch;
use tokio::task::JoinSet;

/// Dropping it ends the link.
#[derive(Default)]
pub(super) struct Uplink {
    pub(super) state: watch::Sender<LinkState>,
    chosen: Option<Link>,
    keeping: JoinSet<()>,
}

impl Uplink {
    /// Begins, moves or ends the link. A team is not kept from its work by a link that cannot be had.
    pub(super) async fn follow(&mut self, office: &Office, context: &AdapterContext) {
        if self.chosen == context.team.link && !self.keeping.is_empty() {
            return;
        }
        self.keeping.shutdown().await;
        self.state.send_replace(LinkState::Off);
        self.chosen.clone_from(&context.team.link);
        let Some(Link { url }) = self.chosen.clone() else { return };
        match context.secrets.get(LINK_TOKEN) {
            Ok(Some(token)) => {
                let (team, state) = (context.team.team.name.clone(), self.state.clone());
                let (revisions, office) = (office.revisions(), Arc::new(office.clone()));
                self.keeping.spawn(
                    ServiceLink { url, token, team, release: crate::version(), office, revisions, state }.keep(),
                );
            }
            Ok(None) => tracing::warn!("There is no office link, since `link.url` needs the secret {LINK_TOKEN}."),
            Err(error) => tracing::warn!("There is no office link. {error}"),
        }
    }
}
