//! A conversation with a CLI that speaks JSON-RPC, whatever its methods are.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::ids::ModelName;
use outstaff_core::work::ModelUsage;
use outstaff_ports::{RoundHost, RuntimeEvent, Session, Stop, Turn, TurnEnd, TurnResult};
use tokio::time::timeout;

use crate::{Incoming, Prices, Proxy, Rpc};

/// How long a CLI has to obey an interrupt.
const GRACE: Duration = Duration::from_secs(2);

/// What is particular to one protocol.
pub trait Dialect: Send {
    /// What to call the CLI in a message.
    fn title(&self) -> &str;

    /// Begins a turn.
    fn prompt(&mut self, rpc: &mut Rpc, text: String);

    /// Answers or reports what the CLI has sent, and says how the turn ended if it has.
    fn take(&mut self, rpc: &mut Rpc, incoming: Incoming) -> Option<TurnEnd>;

    /// Whether a human's message can be passed on now.
    fn can_hear(&self) -> bool {
        false
    }

    /// Passes one on.
    fn tell(&mut self, _rpc: &mut Rpc, _message: String) {}

    /// Asks the CLI to end the turn, and says whether an answer is to be expected.
    fn interrupt(&mut self, rpc: &mut Rpc) -> bool;

    /// The last thing that the model said in the turn that has ended.
    fn last_words(&mut self) -> String;
}

/// A session whose tokens are counted from the model's own answers. A turn that does not finish is its last.
pub struct RpcSession<D> {
    /// The protocol.
    pub dialect: D,
    /// The CLI, with a session open.
    pub rpc: Rpc,
    /// Its way to the model.
    pub proxy: Proxy,
    /// What the tokens are booked to.
    pub model: ModelName,
    /// What they cost.
    pub prices: Prices,
    /// The round.
    pub host: Arc<dyn RoundHost>,
}

impl<D: Dialect> RpcSession<D> {
    async fn follow(&mut self, stop: &Stop) -> TurnEnd {
        let mut readings = self.proxy.readings.subscribe();
        loop {
            tokio::select! {
                biased;
                () = stop.raised() => return self.cut_short(TurnEnd::Interrupted).await,
                Ok(()) = readings.changed() => {
                    let is_hopeless = readings.borrow().is_hopeless();
                    if let Some(end) = self.proxy.trouble().filter(|_| is_hopeless) {
                        return self.cut_short(end).await;
                    }
                    let so_far = self.usage();
                    // The CLI may have chosen another model than the one that was checked at the start.
                    if let Some(end) = self.prices.uncounted(&so_far) {
                        return self.cut_short(end).await;
                    }
                    if !so_far.is_empty() {
                        self.host.report(RuntimeEvent::Spent(so_far));
                    }
                }
                message = self.host.next_message(), if self.dialect.can_hear() => {
                    self.dialect.tell(&mut self.rpc, message);
                }
                incoming = self.rpc.next() => {
                    let Some(incoming) = incoming else {
                        let how = self.rpc.finish().await;
                        return TurnEnd::Failed(format!("{} ended mid-turn ({how}).", self.dialect.title()));
                    };
                    match self.dialect.take(&mut self.rpc, incoming) {
                        // What it did unasked must reach a human, however the model fares.
                        Some(end @ TurnEnd::SetBack(..)) => return end,
                        // A CLI may give up on the model, and call that the end of the turn.
                        Some(end) => return self.proxy.trouble().unwrap_or(end),
                        None => {}
                    }
                }
            }
        }
    }

    /// Lets the CLI end its turn, so that the session can be resumed. Nothing more is allowed meanwhile.
    async fn cut_short(&mut self, end: TurnEnd) -> TurnEnd {
        let Self { dialect, rpc, .. } = self;
        if dialect.interrupt(rpc) {
            let ending = async {
                while let Some(incoming) = rpc.next().await {
                    if let Incoming::Request(id, ..) = incoming {
                        rpc.refuse(id);
                    } else if dialect.take(rpc, incoming).is_some() {
                        break;
                    }
                }
            };
            let _ = timeout(GRACE, ending).await;
        }
        end
    }

    fn usage(&self) -> Vec<ModelUsage> {
        let used = self.proxy.readings.borrow().used;
        Vec::from_iter((used.tokens() > 0).then(|| self.prices.book(&self.model, used)))
    }
}

#[async_trait]
impl<D: Dialect> Session for RpcSession<D> {
    async fn turn(&mut self, turn: Turn, stop: Stop) -> TurnResult {
        self.proxy.begin_turn();
        let mut end = TurnEnd::Interrupted;
        if !stop.is_raised() {
            self.dialect.prompt(&mut self.rpc, turn.prompt);
            end = self.follow(&stop).await;
        }
        // A CLI's own interrupt may leave its commands running.
        if end != TurnEnd::Finished {
            self.host.processes().end().await;
        }
        let usage = self.usage();
        if end == TurnEnd::Finished && usage.is_empty() {
            tracing::warn!(model = %self.model, "the model's answers named no tokens, so no budget counts this turn");
        }
        TurnResult { end, message: self.dialect.last_words(), usage }
    }

    async fn close(&mut self) {
        self.rpc.finish().await;
    }
}
