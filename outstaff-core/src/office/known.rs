//! What the office knows of the open tickets and pull requests, without asking their services.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Office;
use crate::world::{PrRecord, TicketRecord};

/// The first `limit` by `key`, in order, without a sort of all.
fn first<'a, T, K: Ord>(all: impl Iterator<Item = &'a Arc<T>>, limit: usize, key: fn(&'a T) -> K) -> Vec<Arc<T>> {
    let mut all: Vec<_> = all.collect();
    if all.len() > limit {
        all.select_nth_unstable_by_key(limit, |it| key(it));
        all.truncate(limit);
    }
    all.sort_by_key(|it| key(it));
    all.into_iter().cloned().collect()
}

impl Office {
    /// At most `limit` open tickets, the last changed first.
    pub fn open_tickets(&self, limit: usize) -> Vec<Arc<TicketRecord>> {
        let open = self.world.tickets().filter(|ticket| !ticket.status.is_closed());
        first(open, limit, |ticket| (Reverse(ticket.updated_at), &ticket.key))
    }

    /// At most `limit` open pull requests, the last changed first.
    pub fn open_prs(&self, limit: usize) -> Vec<Arc<PrRecord>> {
        first(self.world.prs().filter(|pr| pr.is_open()), limit, |pr| (Reverse(pr.updated_at), &pr.id))
    }
}
