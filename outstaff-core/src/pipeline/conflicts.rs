//! Acts that would leave a ticket in two statuses, or with two people.

use std::cmp::Reverse;
use std::mem::discriminant;

use super::{Decision, Fate, PolicyRun};
use crate::act::Op;
use crate::ids::{Login, TicketKey};
use crate::policies::Proposal;
use crate::ticket::{Status, TicketEdit};

/// Which proposal an act or a notice was decided from.
pub(super) struct Origin {
    pub decision: usize,
    pub run: usize,
    pub index: usize,
    pub priority: i32,
}

#[derive(PartialEq)]
enum Field {
    Status(Status),
    Assignee(Option<Login>),
}

/// What each field is set to, and by which run.
#[derive(Default)]
struct Claims(Vec<(TicketKey, Field, usize)>);

impl Claims {
    /// The run that has set this field to something else.
    fn rival(&self, ticket: &TicketKey, field: &Field) -> Option<usize> {
        let first = self.0.iter().find(|(key, set, _)| key == ticket && discriminant(set) == discriminant(field));
        first.filter(|(_, set, _)| set != field).map(|&(.., run)| run)
    }

    /// Claims what the edits set, and takes out those that come too late. Returns a run that they lost to.
    fn make(&mut self, ticket: &TicketKey, edits: &mut Vec<TicketEdit>, run: usize) -> Option<usize> {
        let mut winner = None;
        edits.retain(|edit| {
            let field = match edit {
                TicketEdit::Move { to, .. } => Field::Status(*to),
                TicketEdit::Assign { to, .. } => Field::Assignee(to.clone()),
                // A note explains changes that are now not all made.
                TicketEdit::Note(_) => return winner.is_none(),
                _ => return true,
            };
            let rival = self.rival(ticket, &field);
            self.0.push((ticket.clone(), field, run));
            winner = winner.or(rival);
            rival.is_none()
        });
        winner
    }
}

/// Leaves each status and each assignee to the act of the highest priority, then the earliest. A human is not told
/// that a ticket is theirs when it goes to someone else.
pub(super) fn settle(decisions: &mut Vec<Decision>, mut origins: Vec<Origin>, runs: &mut [PolicyRun]) {
    origins.sort_by_key(|it| (matches!(decisions[it.decision].what, Proposal::Notify { .. }), Reverse(it.priority)));
    let mut claims = Claims::default();
    for Origin { decision, run, index, .. } in origins {
        let mut winner = None;
        match &mut decisions[decision].what {
            Proposal::Act { ops, .. } => ops.retain_mut(|op| {
                let Op::EditTicket { ticket, edits } = op else { return true };
                winner = winner.or(claims.make(ticket, edits, run));
                !edits.is_empty()
            }),
            Proposal::Notify { human, tickets, pr: None, .. } => tickets.retain(|ticket| {
                let rival = claims.rival(ticket, &Field::Assignee(Some(human.clone())));
                winner = winner.or(rival);
                rival.is_none()
            }),
            _ => {}
        }
        if let Some(winner) = winner {
            runs[run].proposals[index].fate = Fate::Outranked(runs[winner].policy.clone());
        }
    }
    decisions.retain(|decision| match &decision.what {
        Proposal::Act { ops, .. } => !ops.is_empty(),
        Proposal::Notify { tickets, pr: None, .. } => !tickets.is_empty(),
        _ => true,
    });
}
