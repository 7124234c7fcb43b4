//! From what a caller typed to the person, repository or status that it names.

use std::sync::LazyLock;

use regex::Regex;

use super::options::{choose_from, typed};
use super::{QueuePlace, WorkMove};
use crate::failure::Failure;
use crate::ids::{DocId, Handle, ItemId, Login, PrId, QuestionId, RepoName, Subject, TicketKey};
use crate::prompt::listed;
use crate::pull_request::{Check, CheckState, ticket_keys_in};
use crate::scheduler::Placement;
use crate::team::{Human, Member, Person, Repo, SLUG, System, Team};
use crate::text::printable;
use crate::ticket::{Attachment, Status};

/// The tracker account that `who` names: a handle, a name, an identity, `me`, or `none` for nobody.
pub fn assignee(team: &Team, caller: Member<'_>, who: &str) -> Result<Option<Login>, Failure> {
    let member = match who.trim().trim_start_matches('@').to_lowercase().as_str() {
        "none" => return Ok(None),
        "me" => caller,
        _ => member_or(team, who, &["me", "none"])?,
    };
    member.identities().tracker.clone().map(Some).ok_or_else(|| {
        let message = format!("{} has no tracker account. Add `identities.tracker` in the team file.", member.name());
        Failure::new("person.no_account", message)
    })
}

/// The member with this handle, identity or name, or the only one with this first name.
pub fn member<'a>(team: &'a Team, who: &str) -> Result<Member<'a>, Failure> {
    member_or(team, who, &[])
}

/// `other_words` are what else the caller could have meant.
fn member_or<'a>(team: &'a Team, typed_name: &str, other_words: &[&'a str]) -> Result<Member<'a>, Failure> {
    let members = || team.people.iter().map(Member::Agent).chain(team.humans().iter().map(Member::Human));
    let who = typed_name.trim().trim_start_matches('@');
    let name = who.to_lowercase();
    let by_handle = team.person(&name.as_str().into()).map(Member::Agent);
    let by_account = || team.member(System::Tracker, &who.into());
    let by_name = || members().find(|member| member.goes_by(&name) || member.goes_by(typed_name.trim()));
    let by_first_name = || {
        let mut named = members().filter(|it| it.name().to_lowercase().split_whitespace().next() == Some(&name));
        named.next().filter(|_| named.next().is_none())
    };
    by_handle.or_else(by_account).or_else(by_name).or_else(by_first_name).ok_or_else(|| {
        let names = members().map(|member| match member {
            Member::Agent(person) => person.handle.as_str(),
            Member::Human(human) => short_name(human),
        });
        let cause = format!("Nobody on the team is called {}.", typed(who));
        unknown_person(cause, who, names.chain(other_words.iter().copied()))
    })
}

/// The ticket, pull request or document that a text names. A bare number is a pull request of the primary repository,
/// so a document whose id is one is written `doc:7`.
pub fn subject(team: &Team, text: &str) -> Result<Subject, Failure> {
    static PR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?:PR\s*)?#?(?<alone>\d+)|(?<repo>\S+?)(?:#|/pulls?/)(?<number>\d+)(?:[/#?]\S*)?)$")
            .expect("the pattern is valid")
    });
    let text = text.trim();
    let found = PR.captures(text).filter(|_| !text.starts_with("doc:"));
    let number = found.as_ref().and_then(|it| it.name("alone").or(it.name("number"))?.as_str().parse().ok());
    let Some((found, number)) = found.zip(number) else {
        let key = ticket_keys_in(text).find(|key| key.as_str().eq_ignore_ascii_case(text));
        return Ok(key.map_or_else(|| Subject::Doc(text.trim_start_matches("doc:").into()), Subject::Ticket));
    };
    let repo = match found.name("repo").map(|named| named.as_str()) {
        None => team.primary_repo(),
        Some(named) => team.repo(&named.into()).or_else(|| {
            // `owner/repo`, by itself or at the end of a link.
            let path = |url: &str| {
                let parts = url.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).take(2);
                parts.map(str::to_lowercase).collect::<Vec<_>>()
            };
            team.repos.iter().find(|repo| path(&repo.url.to_string()) == path(named))
        }),
    };
    repo.map(|repo| Subject::Pr(PrId { repo: repo.name.clone(), number })).ok_or_else(|| {
        let names = listed(team.repos.iter().map(|repo| &repo.name));
        Failure::new("repo.unknown", format!("{} is in none of the team's repositories: {names}.", typed(text)))
    })
}

/// A member's account in chat.
pub fn chat_account(member: Member<'_>) -> Result<&Login, Failure> {
    member.identities().chat.as_ref().ok_or_else(|| {
        let message = format!("{} has no chat account. Add `identities.chat` in the team file.", member.name());
        Failure::new("person.no_account", message)
    })
}

/// The question with this id.
pub fn question(id: &str) -> Result<QuestionId, Failure> {
    id.trim().parse().map_err(|_| {
        Failure::new(
            "question.not_yours",
            format!("{} is not a question's id, such as q12. The round names it.", typed(id)),
        )
    })
}

/// The agent with this handle.
pub fn agent<'a>(team: &'a Team, handle: &str) -> Result<&'a Person, Failure> {
    team.person(&handle.into()).ok_or_else(|| {
        let handles = team.people.iter().map(|person| person.handle.as_str());
        unknown_person(format!("No agent on the team is called {}.", typed(handle)), handle, handles)
    })
}

/// Whose mail or artifacts to list: each agent's on the team, or those of this one, who may have left it.
pub fn owners(team: &Team, only: Option<&str>) -> Result<Vec<Handle>, Failure> {
    match only {
        None => Ok(team.people.iter().map(|person| person.handle.clone()).collect()),
        Some(handle) if SLUG.fits(handle) => Ok(vec![handle.into()]),
        Some(handle) => Ok(vec![agent(team, handle)?.handle.clone()]),
    }
}

/// Refuses a handle that has nothing and is not on the team, as that is more likely a slip than someone who has left.
pub fn check_owner<T>(team: &Team, only: Option<&str>, found: &[T]) -> Result<(), Failure> {
    only.filter(|_| found.is_empty()).map_or(Ok(()), |handle| agent(team, handle).map(drop))
}

/// The index in `humans` of the human with this identity or name, or of the first one.
pub fn human(team: &Team, identity: Option<&str>) -> Result<usize, Failure> {
    let humans = team.humans();
    match identity {
        _ if humans.is_empty() => {
            Err(Failure::new("person.unknown", "The team file lists no human to act as. Add yourself to `humans`."))
        }
        None => Ok(0),
        Some(who) => humans.iter().position(|human| Member::Human(human).goes_by(who)).ok_or_else(|| {
            let cause = format!("None of the team's humans is called {}.", typed(who));
            unknown_person(cause, who, humans.iter().map(short_name))
        }),
    }
}

fn short_name(human: &Human) -> &str {
    human.identities.tracker.as_ref().map_or(&human.name, Login::as_str)
}

fn unknown_person<'a>(cause: String, who: &str, names: impl Iterator<Item = &'a str>) -> Failure {
    Failure::new("person.unknown", format!("{cause} {}", choose_from(who, names)))
}

/// The status of this name: ours, or the one that `workflow.statuses` gives it.
pub fn status(team: &Team, name: &str) -> Result<Status, Failure> {
    let statuses = || Status::ALL.iter().copied().filter(|&status| status != Status::Unmapped);
    let wanted = name.trim().to_lowercase();
    let theirs = team.workflow.statuses.status(name.trim());
    let named = statuses().find(|status| status.as_str() == wanted).or_else(|| statuses().find(|&it| it == theirs));
    named.ok_or_else(|| {
        let choices = choose_from(name, statuses().map(Status::as_str));
        Failure::new("status.unknown", format!("There is no status {}. {choices}", typed(name)))
    })
}

/// The repository of this name, or the primary one, provided that the caller may read it.
pub fn repo<'a>(team: &'a Team, caller: Member<'_>, name: Option<&str>) -> Result<&'a Repo, Failure> {
    let repo = match name {
        Some(name) => team.repo(&name.into()).ok_or_else(|| {
            let choices = choose_from(name, team.repos.iter().map(|repo| repo.name.as_str()));
            Failure::new("repo.unknown", format!("The team has no repository {}. {choices}", typed(name)))
        }),
        None => team
            .primary_repo()
            .ok_or_else(|| Failure::new("repo.unknown", "The team has no primary repository. Name one with `--repo`.")),
    }?;
    if !may_read(team, caller, &repo.name) {
        let message = format!("You have no grant on {}. `ost me` shows your repositories.", repo.name);
        return Err(Failure::new("repo.not_granted", message));
    }
    Ok(repo)
}

/// Whether the team file lets the caller read a repository. Humans need no grant.
pub fn may_read(team: &Team, caller: Member<'_>, repo: &RepoName) -> bool {
    match caller {
        Member::Agent(person) => team.access(person, repo).is_some(),
        Member::Human(_) => true,
    }
}

/// The tracker has no such ticket.
pub fn no_ticket(key: &TicketKey) -> Failure {
    let message = format!("There is no ticket {}. `ost ticket list` shows the keys.", typed(key.as_str()));
    Failure::new("ticket.not_found", message)
}

/// The code host has no such pull request.
pub fn no_pr(id: &PrId) -> Failure {
    Failure::new("pr.not_found", format!("There is no pull request {id}. `ost pr list` shows the open ones."))
}

/// The knowledge base has no such document.
pub fn no_doc(id: &DocId) -> Failure {
    Failure::new(
        "doc.not_found",
        format!("There is no document {}. `ost doc search` shows the ids.", typed(id.as_str())),
    )
}

/// The check of this name, or else the first that failed.
pub fn check<'a>(checks: &'a [Check], name: Option<&str>) -> Result<&'a Check, Failure> {
    let wanted = |check: &&Check| name.map_or(check.state == CheckState::Failed, |name| check.name == name);
    checks.iter().find(wanted).ok_or_else(|| {
        let choices = choose_from(name.unwrap_or_default(), checks.iter().map(|check| check.name.as_str()));
        let message = match name {
            _ if checks.is_empty() => "That commit has no checks. `ost pr checks` shows a pull request's.".to_owned(),
            Some(name) => format!("There is no check {}. {choices}", typed(name)),
            None => format!("No check has failed. Name one with `--check`. {choices}"),
        };
        Failure::new("check.not_found", printable(&message))
    })
}

/// The file with this id, or else the latest with this name.
pub fn attachment<'a>(files: &'a [Attachment], named: &str) -> Result<&'a Attachment, Failure> {
    let by_id = files.iter().find(|file| file.id.as_str() == named);
    by_id.or_else(|| files.iter().rfind(|file| file.name == named)).ok_or_else(|| {
        let message = format!("The ticket has no file {}. `ost ticket show` lists them.", typed(named));
        Failure::new("attachment.not_found", message)
    })
}

/// Whether an option's value is the word `none`.
pub fn is_none(value: &str) -> bool {
    value.trim().eq_ignore_ascii_case("none")
}

/// The item that `work move` is about, and where it goes.
pub fn placement(options: &WorkMove) -> Result<(ItemId, Placement), Failure> {
    let item = |id: &str| {
        id.trim().parse().map_err(|_| {
            Failure::new("work.not_found", format!("{} is not an item such as w12. `ost work` lists them.", typed(id)))
        })
    };
    let to = match (options.place, &options.other, &options.before, &options.after) {
        (Some(QueuePlace::Next), None, None, None) => Placement::Next,
        (Some(QueuePlace::Last), None, None, None) => Placement::Last,
        (Some(QueuePlace::Before), Some(other), None, None) | (None, None, Some(other), None) => {
            Placement::Before(item(other)?)
        }
        (Some(QueuePlace::After), Some(other), None, None) | (None, None, None, Some(other)) => {
            Placement::After(item(other)?)
        }
        _ => {
            return Err(Failure::new(
                "option.invalid",
                "Give one place: `next`, `last`, `before ITEM` or `after ITEM`.",
            ));
        }
    };
    Ok((item(&options.item)?, to))
}
