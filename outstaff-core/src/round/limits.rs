//! What a round may not do with a verb, however it calls it.

use crate::failure::Failure;
use crate::ids::{Login, RepoName};
use crate::permissions::Profile;
use crate::protocol::Offer;
use crate::pull_request::{Approval, PullRequest, approval};
use crate::repository::Access;
use crate::team::{Person, System, Team};
use crate::verbs::{Audience, VerbSpec};
use crate::work::{Trigger, WorkKind};

/// Whether a round may call a verb at all.
pub fn may_call(profile: Profile, offer: &Offer, verb: &VerbSpec) -> Result<(), Failure> {
    let is_mention = matches!(offer.kind, WorkKind::Asked | WorkKind::DocFeedback);
    let for_teammate = offer.kind == WorkKind::Unblock || (is_mention && offer.trigger == Trigger::Agent);
    let why = if verb.audience == Audience::Human {
        "it is for humans. To ask a teammate, use `ost ask`".to_owned()
    } else if matches!(verb.name, "work_queue" | "work_attach") && offer.kind != WorkKind::Chat {
        "only a chat session has a request to file. For a follow-up, use `ost ticket create`".to_owned()
    } else if !profile.allows_verb(verb.name) {
        format!("the `{profile}` profile does not have it. File a ticket for the work, or ask a human")
    } else if for_teammate && matches!(verb.name, "ticket_create" | "pr_open") {
        "a teammate started it, and new work needs a human. Say on the ticket what should be done".to_owned()
    } else {
        return Ok(());
    };
    Err(Failure::new("verb.denied", format!("This round cannot use `{}`: {why}.", verb.command())))
}

/// Whether an agent may open a pull request in a repository.
pub fn may_open(team: &Team, person: &Person, repo: &RepoName) -> Result<(), Failure> {
    if team.access(person, repo) == Some(Access::Write) {
        return Ok(());
    }
    let message = format!("You may only read {repo}. File a ticket for someone who may write to it.");
    Err(Failure::new("repo.not_granted", message))
}

/// Whether an agent may edit, ready or close a pull request: only its own.
pub fn may_change(person: &Person, pr: &PullRequest) -> Result<(), Failure> {
    if person.identities.vcs.as_ref() == Some(&pr.author) {
        return Ok(());
    }
    Err(Failure::new("pr.not_yours", format!("{} is not yours. Ask its author with `ost pr comment`.", pr.id)))
}

/// Whether a round may merge a pull request: only as `policies.merge` allows.
pub fn may_merge(team: &Team, person: &Person, offer: &Offer, pr: &PullRequest) -> Result<(), Failure> {
    if team.access(person, &pr.id.repo) != Some(Access::Write) {
        let message = format!("You may not write to {}. Leave the merge to someone who may.", pr.id.repo);
        return Err(Failure::new("repo.not_granted", message));
    }
    // Without `humans:` only the office knows whom to trust, and it has judged the approval that it woke the agent for.
    let woken_to = offer.kind == WorkKind::Merge && offer.subject.pr() == Some(&pr.id);
    let is_trusted = |login: &Login| team.member(System::Vcs, login).is_some() || (woken_to && team.humans.is_none());
    match approval(team, pr, is_trusted) {
        Approval::Given(_) => Ok(()),
        why => {
            Err(Failure::new("pr.not_approved", format!("You may not merge {}: {why}. Leave it for a human.", pr.id)))
        }
    }
}
