//! Evaluating the conditions that a team writes in `when:`.

use super::{Case, Held};
use crate::event::{Actor, Happening};
use crate::ids::{Label, Login};
use crate::pull_request::CheckState;
use crate::team::{ActorKind, AssigneeKind, Condition, Fact, Member, System};
use crate::ticket::Ticket;

impl Case<'_> {
    /// States a condition from the team file. Each part of an `all` is a line of its own on the trace.
    pub(crate) fn when(&mut self, condition: &Condition) -> Held {
        match condition {
            Condition::All(parts) => parts.iter().try_for_each(|part| self.when(part)),
            _ => self.check(condition.to_string(), self.holds(condition)),
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::All(parts) => parts.iter().all(|part| self.holds(part)),
            Condition::Any(parts) => parts.iter().any(|part| self.holds(part)),
            Condition::Not(inner) => !self.holds(inner),
            Condition::Fact(fact) => self.is_so(fact).unwrap_or(false),
        }
    }

    /// `None` when the event has nothing that the fact is about.
    fn is_so(&self, fact: &Fact) -> Option<bool> {
        let (ticket, pr, what) = (self.world.ticket.as_deref(), self.world.pr.as_deref(), &self.event.what);
        let moved = if let Happening::TicketMoved { from, to, .. } = what { Some((from, to)) } else { None };
        let contains = |text: &str, wanted: &[String]| {
            let text = text.to_lowercase();
            wanted.iter().any(|part| text.contains(&part.to_lowercase()))
        };
        Some(match fact {
            Fact::Actor(names) => self.actor_is_named(names),
            Fact::ActorKind(kinds) => kinds.contains(&kind_of(&self.event.actor)),
            Fact::Assignee(names) => self.is_named(System::Tracker, ticket?.assignee.as_ref()?, names),
            Fact::AssigneeKind(kinds) => kinds.contains(&match self.assigned_agent(ticket?) {
                Some(_) => AssigneeKind::Agent,
                None if ticket?.assignee.is_some() => AssigneeKind::Human,
                None => AssigneeKind::None,
            }),
            Fact::AssigneeRole(roles) => {
                self.team.roles_of(self.assigned_agent(ticket?)?).into_iter().any(|role| roles.contains(role))
            }
            Fact::TicketStatus(statuses) => statuses.contains(&ticket?.status),
            Fact::HasLabel(wanted) => wanted.iter().any(|label| ticket.is_some_and(|it| label_on(it, label).is_some())),
            Fact::Priority(priorities) => priorities.contains(&ticket?.priority?),
            Fact::MovedFrom(statuses) => statuses.contains(moved?.0),
            Fact::MovedTo(statuses) => statuses.contains(moved?.1),
            Fact::HasParent(answers) => answers.contains(&ticket?.parent.is_some()),
            Fact::Repo(repos) => repos.contains(&pr?.id.repo),
            Fact::PrDraft(answers) => answers.contains(&pr?.draft),
            Fact::PrState(states) => states.contains(&pr?.state),
            Fact::PrAuthorKind(kinds) => {
                let account = crate::event::Account { login: pr?.author.clone(), bot: false };
                kinds.contains(&kind_of(&Actor::identify(self.team, System::Vcs, Some(&account))))
            }
            Fact::BaseBranch(branches) => branches.contains(&pr?.base_ref),
            Fact::Checks(states) => states.contains(&CheckState::overall(&pr?.checks)?),
            Fact::ReviewState(states) => {
                matches!(what, Happening::PrReviewSubmitted { state, .. } if states.contains(state))
            }
            Fact::WorkKind(kinds) => kinds.contains(&what.round()?.kind),
            Fact::HandBackStatus(statuses) => {
                matches!(what, Happening::AgentHandedBack { ending, .. } if statuses.contains(&ending.status))
            }
            Fact::TitleContains(wanted) => contains(self.title()?, wanted),
            Fact::BodyContains(wanted) => contains(what.body()?, wanted),
        })
    }

    /// The title of the event's pull request, or else of its ticket.
    pub(super) fn title(&self) -> Option<&str> {
        let of_pr = self.world.pr.as_ref().map(|pr| pr.title.as_str());
        of_pr.or_else(|| Some(self.world.ticket.as_ref()?.title.as_str()))
    }

    fn actor_is_named(&self, names: &[Login]) -> bool {
        match &self.event.actor {
            Actor::Agent { .. } => self.acting_agent().is_some_and(|agent| goes_by(Member::Agent(agent), names)),
            Actor::Human { login, .. } => System::ALL.iter().any(|&system| self.is_named(system, login, names)),
            Actor::Automation { login } => login.as_ref().is_some_and(|login| names.contains(login)),
            Actor::Office => false,
        }
    }

    fn is_named(&self, system: System, login: &Login, names: &[Login]) -> bool {
        names.contains(login) || self.team.member(system, login).is_some_and(|member| goes_by(member, names))
    }
}

/// A label as the ticket spells it, if it has that label in any case.
pub(super) fn label_on<'a>(ticket: &'a Ticket, label: &Label) -> Option<&'a Label> {
    ticket.labels.iter().find(|own| own.as_str().to_lowercase() == label.as_str().to_lowercase())
}

fn goes_by(member: Member<'_>, names: &[Login]) -> bool {
    names.iter().any(|name| member.goes_by(name.as_str()))
}

fn kind_of(actor: &Actor) -> ActorKind {
    match actor {
        Actor::Office => ActorKind::Office,
        Actor::Agent { .. } => ActorKind::Agent,
        Actor::Human { .. } => ActorKind::Human,
        Actor::Automation { .. } => ActorKind::Automation,
    }
}
