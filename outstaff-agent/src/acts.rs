//! Making the office's acts, one at a time, beside any round.

use std::collections::VecDeque;

use outstaff_core::act::{Act, ActResult, Op};
use outstaff_core::ids::{ActId, OnceKey};
use outstaff_core::protocol::AgentMessage;
use outstaff_ports::{PortError, PortResult, Post, Workplace};
use tokio::sync::watch;

use crate::crashes::caught;
use crate::desk::Desk;
use crate::waiting::outlast;

/// The acts that are not made yet, oldest first. One that comes again later is made again, which its keys make
/// harmless, so nothing need be remembered.
#[derive(Default)]
pub(crate) struct Acts(watch::Sender<VecDeque<Act>>);

impl Acts {
    pub(crate) fn add(&self, act: Act) {
        self.0.send_modify(|queue| {
            if queue.iter().all(|queued| queued.id != act.id) {
                queue.push_back(act);
            }
        });
    }

    /// Returns once none of these is still to be made.
    pub(crate) async fn made(&self, ids: &[ActId]) {
        let _ = self.0.subscribe().wait_for(|queue| queue.iter().all(|act| !ids.contains(&act.id))).await;
    }

    pub(crate) async fn keep_making(&self, desk: &Desk) {
        let mut queue = self.0.subscribe();
        while let Some(act) = queue.wait_for(|queue| !queue.is_empty()).await.ok().map(|queue| queue[0].clone()) {
            desk.kit.office.tell(AgentMessage::ActResult(make(desk, &act).await));
            self.0.send_modify(|queue| drop(queue.pop_front()));
        }
    }
}

async fn make(desk: &Desk, act: &Act) -> ActResult {
    let mut result = ActResult { id: act.id.clone(), lines: Vec::new(), error: None };
    for (index, op) in act.ops.iter().enumerate() {
        let made = outlast(&*desk.kit.clock, || change(&desk.workplace, op, act.once_key(index)));
        match caught(async { Ok(made.await?) }).await {
            Ok(lines) => result.lines.extend(lines),
            Err(error) => return ActResult { error: Some(error.to_string()), ..result },
        }
    }
    result
}

async fn change(workplace: &Workplace, op: &Op, once: OnceKey) -> PortResult<Vec<String>> {
    let missing = |port: &str| PortError::NotSetUp(format!("The team has no `integrations.{port}`."));
    match op {
        Op::EditTicket { ticket, edits } => {
            let tracker = workplace.tracker.as_ref().ok_or_else(|| missing("tracker"))?;
            let outcomes = tracker.edit(ticket, edits, Some(once)).await?;
            Ok(edits.iter().zip(outcomes).map(|(edit, outcome)| edit.report(ticket, outcome)).collect())
        }
        Op::LinkDoc { ticket, doc } => {
            workplace.knowledge.as_ref().ok_or_else(|| missing("knowledge"))?.link_ticket(doc, ticket).await?;
            Ok(vec![format!("linked the document {doc} on {ticket}")])
        }
        Op::ChatDm { to, text } => {
            let chat = workplace.chat.as_ref().ok_or_else(|| missing("chat"))?;
            chat.post(&chat.direct(to).await?, Post::new(text).once(once)).await?;
            Ok(vec![format!("wrote to {to}")])
        }
    }
}
