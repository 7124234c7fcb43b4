//! What a round may not do with a verb, however it calls it.

use crate::failure::Failure;
use crate::permissions::Profile;
use crate::protocol::Offer;
use crate::pull_request::PullRequest;
use crate::repository::Access;
use crate::team::{Member, Person, System, Team};
use crate::verbs::VerbSpec;
use crate::work::{Trigger, WorkKind};

/// Whether a round may call a verb at all.
pub fn may_call(profile: Profile, offer: &Offer, verb: &VerbSpec) -> Result<(), Failure> {
    let for_teammate =
        offer.kind == WorkKind::Unblock || (offer.kind == WorkKind::Asked && offer.trigger == Trigger::Agent);
    let why = if !profile.allows_verb(verb.name) {
        format!("the `{profile}` profile does not have it. File a ticket for the work, or ask a human")
    } else if for_teammate && matches!(verb.name, "ticket_create" | "pr_open") {
        "a teammate started it, and new work needs a human. Say on the ticket what should be done".to_owned()
    } else {
        return Ok(());
    };
    Err(Failure::new("verb.denied", format!("This round cannot use `{}`: {why}.", verb.command())))
}

/// Whether a round may merge a pull request: the office woke it to, or one of the team's humans approved.
pub fn may_merge(team: &Team, person: &Person, offer: &Offer, pr: &PullRequest) -> Result<(), Failure> {
    let woken_to = offer.kind == WorkKind::Merge && offer.pr().is_some_and(|brief| brief.pr.id == pr.id);
    let is_human = |login| matches!(team.member(System::Vcs, login), Some(Member::Human(_)));
    let approved = pr.approved_by.iter().any(is_human) && !pr.changes_requested_by.iter().any(is_human);
    if team.access(person, &pr.id.repo) != Some(Access::Write) {
        let message = format!("You may not write to {}. Leave the merge to someone who may.", pr.id.repo);
        Err(Failure::new("repo.not_granted", message))
    } else if woken_to || approved {
        Ok(())
    } else {
        let message = format!("{} lacks a human's approval. Ask for a review, and leave it open.", pr.id);
        Err(Failure::new("pr.not_approved", message))
    }
}
