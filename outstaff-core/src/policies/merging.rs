//! Getting a pull request merged, and what follows the merge.

use super::{Case, Edits, Held, Requirement as R};
use crate::adapter::PortKind;
use crate::event::Happening;
use crate::ids::Login;
use crate::pull_request::{Approval, CheckState, approval};
use crate::team::{Person, System};
use crate::ticket::Status;
use crate::work::WorkKind;

pub(super) fn merged_closes_ticket(case: &mut Case<'_>) -> Held {
    let pr = case.pr()?;
    let ticket = case.ticket()?;
    case.require(R::TicketOpen, !ticket.status.is_closed())?;
    case.require(R::IntoDefaultBranch, pr.base_is_default)?;
    case.require(R::NoOtherOpenPr, ticket.open_prs().all(|other| *other == pr.id))?;
    case.require(R::NoOpenSubticket, case.world.relatives(&ticket.children).all(|sub| sub.status.is_closed()))?;
    let owner = case.find(R::HasOwner, case.owner())?;
    let event = case.event;
    let note = || match &event.what {
        Happening::PrMergeChecksPassed { recovered_on: Some(commit), .. } => {
            format!("{} is merged into {}. Its checks failed at first, and pass on {commit}.", pr.id, pr.base_ref)
        }
        _ => format!("{} is merged into {}.", pr.id, pr.base_ref),
    };
    case.act(owner, [Edits::of(ticket).move_to(Status::Done).give_to(owner).note(note)]);
    Ok(())
}

pub(super) fn merge_checks_failed_to_agent(case: &mut Case<'_>) -> Held {
    ticket_not_canceled(case)?;
    let owner = case.find(R::HasOwner, case.owner())?;
    case.wake(
        &owner.handle,
        WorkKind::MergeChecksFailed,
        "Checks failed on the default branch after this pull request was merged. Find out why from the log. If the \
         merge is the cause, fix it in a new pull request on the same ticket; if not, say what is.",
    );
    Ok(())
}

pub(super) fn rebase_to_author(case: &mut Case<'_>) -> Held {
    let author = author_of_live_pr(case)?;
    let instruction = match case.event.what {
        Happening::PrBaseMerged { .. } => {
            "The pull request that yours was stacked on is merged. Rebase your own commits on what it was merged \
             into, make sure that your pull request targets that branch, run the tests, and push with \
             --force-with-lease."
        }
        Happening::PrBehindBase { .. } => {
            "Your pull request cannot be merged until it has caught up with its base. Rebase it, run the tests, and \
             push with --force-with-lease."
        }
        _ => {
            "Your pull request conflicts with its base. Rebase it, resolve the conflicts so that both changes keep \
             their intent, run the tests, and push with --force-with-lease."
        }
    };
    case.wake(&author.handle, WorkKind::Rebase, instruction);
    Ok(())
}

pub(super) fn ci_failed_to_author(case: &mut Case<'_>) -> Held {
    let author = author_of_live_pr(case)?;
    case.wake(
        &author.handle,
        WorkKind::CiFailed,
        "Checks failed on your pull request. Read their logs, fix the cause, and push to the same branch. Do not \
         weaken a check to make it pass.",
    );
    Ok(())
}

pub(super) fn merge_ready(case: &mut Case<'_>) -> Held {
    let (pr, team) = (case.pr()?, case.team);
    case.require(R::AgentsMayMerge, team.policies.merge.applies_to(&pr.id.repo))?;
    let author = author_of_live_pr(case)?;
    case.require(R::PrNotDraft, !pr.draft)?;
    let trusted = |login: &Login| team.member(System::Vcs, login).is_some() || pr.trusted_reviewers.contains(login);
    case.require(R::Approved, matches!(approval(team, pr, trusted), Approval::Given(_)))?;
    // On the built-in forge, no checks means that none will come. Elsewhere the merge round looks again.
    let expects_checks =
        team.is_built_in(PortKind::Vcs) && team.repo(&pr.id.repo).is_some_and(|r| !r.checks.is_empty());
    let green = CheckState::overall(&pr.checks).map_or(!expects_checks, |state| state == CheckState::Passed);
    case.require(R::ChecksGreen, green)?;
    let instruction = format!(
        "Your pull request is approved and its checks pass. Look at what else is going on in the repository. If \
         nothing speaks against it, merge it with `ost pr merge {}`; if something does, say what on the pull request \
         and hand back as silent.",
        pr.id.number
    );
    case.wake(&author.handle, WorkKind::Merge, instruction);
    Ok(())
}

fn author_of_live_pr<'a>(case: &mut Case<'a>) -> Held<&'a Person> {
    let pr = case.pr()?;
    let author = case.find(R::PrByAgent, case.author())?;
    case.require(R::PrOpen, pr.is_open())?;
    ticket_not_canceled(case)?;
    Ok(author)
}

fn ticket_not_canceled(case: &mut Case<'_>) -> Held {
    case.require(
        R::TicketNotCanceled,
        case.world.ticket.as_ref().is_none_or(|ticket| ticket.status != Status::Canceled),
    )
}
