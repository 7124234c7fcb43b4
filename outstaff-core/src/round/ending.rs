//! How a round is handed back, worked out from what it did.

use crate::chat::Filed;
use crate::ids::{PrId, Subject, TicketKey};
use crate::protocol::{Offer, RefRole};
use crate::ticket::Status;
use crate::verbs::{Handback, StatedStatus};
use crate::work::HandBackStatus;

/// What a round did that bears on how it ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deeds {
    /// Its latest `ost handback`.
    pub stated: Option<Handback>,
    /// The pull requests that it opened, updated or merged, and the documents that it wrote.
    pub results: Vec<Subject>,
    /// The tickets that it filed.
    pub filed: Vec<TicketKey>,
    /// Where it last moved each ticket.
    pub moves: Vec<(TicketKey, Status)>,
    /// The requests that it filed as a chat session.
    pub requests: Vec<Filed>,
    /// Whether it asked a teammate something.
    pub asked: bool,
}

/// What follows a round's turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// It is handed back so, with what there is to review.
    HandBack(HandBackStatus, Vec<Subject>),
    /// It cannot be done, since there is nothing to review. The agent is told so once; if this comes out again, the
    /// round is blocked.
    NothingToReview,
}

impl Deeds {
    /// Takes note of a ticket's move.
    pub fn moved(&mut self, ticket: TicketKey, to: Status) {
        self.moves.retain(|(earlier, _)| *earlier != ticket);
        self.moves.push((ticket, to));
    }

    /// The pull request that a verb means when it is given no number, in the repository `repo` if that is given: the
    /// one that the round last opened or changed, or else the one that it is about.
    pub fn pr(&self, offer: &Offer, repo: Option<&str>) -> Option<PrId> {
        let woken_by = offer.context.wake.prs.iter().filter(|brief| brief.role == RefRole::Trigger);
        let offered = offer.pr().into_iter().chain(woken_by).map(|brief| &brief.pr.id);
        let mut all = self.results.iter().rev().filter_map(Subject::pr).chain(offer.subject.pr()).chain(offered);
        all.find(|id| repo.is_none_or(|repo| id.repo.as_str() == repo)).cloned()
    }

    /// What follows from these deeds.
    pub fn conclude(&self, offer: &Offer) -> Conclusion {
        let left_blocked =
            self.moves.iter().any(|(ticket, to)| *to == Status::Blocked && Some(ticket) == offer.ticket.as_ref());
        let (to_review, awaits) = (self.to_review(offer), self.asked || !offer.context.awaits.is_empty());
        let status = match self.stated.as_ref().map(|stated| stated.status) {
            _ if left_blocked => HandBackStatus::Blocked,
            Some(StatedStatus::Blocked) => HandBackStatus::Blocked,
            // Only finished work, handed in as that, does not wait for its answers.
            stated if awaits && (stated != Some(StatedStatus::Done) || to_review.is_empty()) => HandBackStatus::Waiting,
            Some(StatedStatus::Silent) => HandBackStatus::Silent,
            _ if !to_review.is_empty() => return Conclusion::HandBack(HandBackStatus::Done, to_review),
            None if offer.kind.may_end_silent() => HandBackStatus::Silent,
            // These never have anything to review, however well they went.
            _ if !offer.kind.hands_ticket_back() => HandBackStatus::Silent,
            _ => return Conclusion::NothingToReview,
        };
        Conclusion::HandBack(status, Vec::new())
    }

    fn to_review(&self, offer: &Offer) -> Vec<Subject> {
        let standing = offer.context.wake.prs.iter().filter(|brief| {
            let of_item = brief.role.is_own_work() || (brief.ticket.is_some() && brief.ticket == offer.ticket);
            of_item && brief.own && brief.pr.is_in_review()
        });
        let handed_in = self.moves.iter().filter(|(_, to)| to.is_closed() || *to == Status::Review);
        let mut subjects: Vec<_> = (self.results.iter().cloned())
            .chain(standing.map(|brief| Subject::Pr(brief.pr.id.clone())))
            .chain(handed_in.map(|(ticket, _)| Subject::Ticket(ticket.clone())))
            .collect();
        subjects.sort();
        subjects.dedup();
        subjects
    }
}
