//! What the API's verbs reach: the verbs of the team as it is now, and the orders that concern all of `ost up`.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_agent::HumanVerbs;
use outstaff_core::failure::Failure;
use outstaff_core::verbs::Answer;
use outstaff_ports::VerbRunner;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

/// The name under which a running office is told to read its team file.
pub(crate) const RELOAD: &str = "team_reload";

/// Where the answer to such an order goes.
pub(super) type Reload = oneshot::Sender<Result<Answer, Failure>>;

pub(crate) struct FrontDesk {
    pub(super) verbs: watch::Sender<Arc<HumanVerbs>>,
    pub(super) reloads: mpsc::UnboundedSender<Reload>,
}

#[async_trait]
impl VerbRunner for FrontDesk {
    async fn run(&self, verb: &str, options: Value, acting_as: Option<String>) -> Result<Answer, Failure> {
        if verb == RELOAD {
            let (reply, answered) = oneshot::channel();
            self.reloads.send(reply).ok();
            return answered
                .await
                .map_err(|_| Failure::new("office.stopped", "The office has stopped. Start it again."))?;
        }
        let verbs = self.verbs.borrow().clone();
        verbs.run(verb, options, acting_as).await
    }
}
