//! What the API's verbs reach: the verbs of the team as it is now, and the orders that concern all of `ost up`.

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_agent::HumanVerbs;
use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::verbs::Answer;
use outstaff_ports::VerbRunner;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot, watch};

/// The name under which a running office is told to read its team file, and whom that lacks since they are `fired`.
pub(crate) const RELOAD: &str = "team_reload";

/// The name under which it is told to try the promises about the agent `person`, or else about itself.
pub(crate) const VERIFY: &str = "verify";

pub(super) enum Order {
    Reload { fired: Option<Handle> },
    Verify { person: Option<String> },
}

/// An order, and where its answer goes.
pub(super) type Ordered = (Order, oneshot::Sender<Result<Answer, Failure>>);

pub(crate) struct FrontDesk {
    pub(super) verbs: watch::Sender<Arc<HumanVerbs>>,
    pub(super) orders: mpsc::UnboundedSender<Ordered>,
}

#[async_trait]
impl VerbRunner for FrontDesk {
    async fn run(&self, verb: &str, options: Value, acting_as: Option<String>) -> Result<Answer, Failure> {
        let order = match verb {
            RELOAD => Order::Reload { fired: options["fired"].as_str().map(Into::into) },
            VERIFY => Order::Verify { person: options["person"].as_str().map(Into::into) },
            _ => {
                let verbs = self.verbs.borrow().clone();
                return verbs.run(verb, options, acting_as).await;
            }
        };
        let (reply, answered) = oneshot::channel();
        self.orders.send((order, reply)).ok();
        answered.await.map_err(|_| Failure::new("office.stopped", "The office has stopped. Start it again."))?
    }
}
