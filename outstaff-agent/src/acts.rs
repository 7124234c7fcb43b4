//! Making the office's acts, beside any round.

use std::collections::VecDeque;
use std::time::Duration;

use outstaff_core::act::{Act, ActResult, Op};
use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{ActId, OnceKey};
use outstaff_core::protocol::AgentMessage;
use outstaff_ports::{PortError, PortResult, Post, Workplace, within};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::crashes::caught;
use crate::desk::Desk;
use crate::waiting::{pauses_at, wait_out};

/// How long something that is said in chat waits for the changes to tickets that were asked for before it.
const TICKETS_FIRST: Duration = Duration::from_secs(2);

/// The acts that are not made yet. One that comes again later is made again, which its keys make harmless, so nothing
/// need be remembered.
#[derive(Default)]
pub(crate) struct Acts {
    books: Line,
    chat: Line,
}

/// Acts that are made one at a time, oldest first.
#[derive(Default)]
struct Line {
    queue: Mutex<VecDeque<Act>>,
    /// Not a `watch`, which wakes its waiters in a random order.
    changed: Notify,
}

impl Line {
    fn change(&self, change: impl FnOnce(&mut VecDeque<Act>)) {
        change(&mut self.queue.lock());
        self.changed.notify_waiters();
    }

    async fn until<T>(&self, look: impl Fn(&VecDeque<Act>) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(seen) = look(&self.queue.lock()) {
                return seen;
            }
            changed.await;
        }
    }
}

impl Acts {
    pub(crate) fn add(&self, act: Act) {
        let line = if act.is_for_chat() { &self.chat } else { &self.books };
        line.change(|queue| {
            if queue.iter().all(|queued| queued.id != act.id) {
                queue.push_back(act);
            }
        });
    }

    /// Returns once none of these changes to tickets is still to be made.
    pub(crate) async fn made(&self, ids: &[ActId]) {
        self.books.until(|queue| queue.iter().all(|act| !ids.contains(&act.id)).then_some(())).await;
    }

    pub(crate) async fn keep_making(&self, desk: &Desk) {
        tokio::join!(self.work_through(&self.books, desk), self.work_through(&self.chat, desk));
    }

    async fn work_through(&self, line: &Line, desk: &Desk) {
        loop {
            let act = line.until(|queue| queue.front().cloned()).await;
            if act.is_for_chat() {
                // Whoever follows a link in it should find the ticket as it says.
                let earlier: Vec<_> = self.books.queue.lock().iter().map(|act| act.id.clone()).collect();
                within(&*desk.kit.clock, TICKETS_FIRST, self.made(&earlier)).await;
            }
            let answer = if act.is_report() { AgentMessage::ReportPosted } else { AgentMessage::ActResult };
            desk.kit.office.tell(answer(make(desk, &act).await));
            line.change(|queue| drop(queue.pop_front()));
        }
    }
}

async fn make(desk: &Desk, act: &Act) -> ActResult {
    let mut result = ActResult { id: act.id.clone(), lines: Vec::new(), error: None };
    for (index, op) in act.ops.iter().enumerate() {
        let pauses = pauses_at(&desk.team, port_of(op));
        let made =
            wait_out(&*desk.kit.clock, pauses, can_be_mended, || change(&desk.workplace, op, act.once_key(index)));
        match caught(async { Ok(made.await?) }).await {
            Ok(lines) => result.lines.extend(lines),
            Err(error) => return ActResult { error: Some(error.to_string()), ..result },
        }
    }
    result
}

fn port_of(op: &Op) -> PortKind {
    match op {
        Op::EditTicket { .. } => PortKind::Tracker,
        Op::LinkDoc { .. } => PortKind::Knowledge,
        Op::ChatDm { .. } | Op::ChatPost { .. } => PortKind::Chat,
    }
}

/// An act that meets a revoked token is still wanted once a human has replaced that.
fn can_be_mended(error: &PortError) -> bool {
    error.is_outage() || matches!(error, PortError::NotSetUp(_))
}

async fn change(workplace: &Workplace, op: &Op, once: OnceKey) -> PortResult<Vec<String>> {
    let missing = |port: &str| PortError::Unsupported(format!("The team has no `integrations.{port}`."));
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
        Op::ChatPost { thread, mentions, text, .. } => {
            let chat = workplace.chat.as_ref().ok_or_else(|| missing("chat"))?;
            let post = Post { mentions: mentions.clone(), ..Post::new(text).in_thread(thread.root.clone()).once(once) };
            chat.post(&thread.channel, post).await?;
            Ok(vec!["replied in chat".to_owned()])
        }
    }
}
