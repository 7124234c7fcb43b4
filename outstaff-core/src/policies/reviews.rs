//! A pull request is opened, and reviewed.

use super::{Case, Edits, Held, Requirement as R};
use crate::adapter::{Capability, PortKind};
use crate::event::Happening;
use crate::pull_request::{PrState, ReviewState};
use crate::team::{FeedbackFrom, Person, StockRole};
use crate::ticket::{Status, TicketEdit};
use crate::work::WorkKind;

pub(super) fn review_to_author(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    case.require(R::PrOpen, pr.is_open())?;
    let author = author_given_feedback(case)?;
    case.wake(
        &author.handle,
        WorkKind::ReviewFeedback,
        "Your pull request has feedback. Make the changes that it asks for and push them to the same branch. \
         Answer on the pull request wherever you disagree or were asked a question.",
    );
    Ok(())
}

pub(super) fn merged_feedback_to_author(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    case.require(R::PrMerged, pr.state == PrState::Merged)?;
    let author = author_given_feedback(case)?;
    case.wake(&author.handle, WorkKind::MergedFeedback, MERGED_FEEDBACK);
    Ok(())
}

pub(crate) const MERGED_FEEDBACK: &str = "Your pull request is already merged, and has feedback. Answer it there. If \
    it calls for a change, that is a follow-up with a ticket and a branch of its own. If it asks for nothing, hand \
    back as silent.";

fn author_given_feedback<'a>(case: &mut Case<'a>) -> Held<&'a Person> {
    let actor = &case.event.actor;
    let author = case.find(R::PrByAgent, case.author())?;
    let teammates_count = case.team.policies.feedback.from == FeedbackFrom::Team;
    case.require(R::NotByAuthor, !actor.is(&author.handle))?;
    case.require(R::ByFeedbackGiver, actor.is_trusted_human() || (teammates_count && actor.agent().is_some()))?;
    let bare_approval = matches!(
        &case.event.what,
        Happening::PrReviewSubmitted { state: ReviewState::Approved, body, comments, .. }
            if body.trim().is_empty() && comments.is_empty()
    );
    case.require(R::SaysSomething, !bare_approval)?;
    Ok(author)
}

pub(super) fn opened_to_review(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    case.require(R::PrOpen, pr.is_open())?;
    case.require(R::PrNotDraft, !pr.draft)?;
    let ticket = case.ticket()?;
    case.require(R::TicketBeforeReview, matches!(ticket.status, Status::Backlog | Status::Ready | Status::Active))?;
    // A human set it aside while the agent was at work, and their decision is the later one.
    if ticket.status == Status::Backlog && ticket.provenance.moved_at(ticket).is_some() && case.author().is_some() {
        case.require(R::TicketNotInBacklog, false)?;
    }
    if ticket.provenance.moved_at(ticket) > Some(case.event.at) {
        case.require(R::NotMovedSince, false)?;
    }
    case.require(R::NoOpenSubticket, case.world.relatives(&ticket.children).all(|sub| sub.status.is_closed()))?;
    let owner = case.find(R::HasOwner, case.owner())?;
    case.act(owner, [Edits::of(ticket).move_to(Status::Review).note(|| format!("{} is open for review.", pr.id))]);
    Ok(())
}

pub(super) fn opened_to_reviewer(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    let author = case.find(R::PrByAgent, case.author())?;
    case.require(R::PrOpen, pr.is_open())?;
    case.require(R::PrNotDraft, !pr.draft)?;
    let team = case.team;
    let reviewers = team
        .with_role(&StockRole::Reviewer.id())
        .filter(|reviewer| reviewer.handle != author.handle && team.access(reviewer, &pr.id.repo).is_some());
    let reviewer = case.find(R::HasReviewer, case.least_busy(reviewers))?;
    case.wake(
        &reviewer.handle,
        WorkKind::Review,
        "Review this pull request against its ticket. Approve it, or ask for the changes that it needs.",
    );
    Ok(())
}

pub(super) fn link_pr_on_ticket(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    let author = case.find(R::PrByAgent, case.author())?;
    let ticket = case.ticket()?;
    case.require(R::TrackerShowsPrs, case.team.can(PortKind::Tracker, Capability::TrackerDevelopment))?;
    case.act(author, [Edits::of(ticket).with(TicketEdit::LinkPr { pr: pr.id.clone(), url: pr.url.clone() })]);
    Ok(())
}
