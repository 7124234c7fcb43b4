//! The policies that a team writes in `policies.custom`.

use super::condition::label_on;
use super::{Case, Edits, Held, Policy, Proposal};
use crate::event::EventType;
use crate::ids::{Login, PolicyId};
use crate::team::{ActAction, Action, CustomPolicy, Person, System, Who};
use crate::ticket::TicketEdit;

impl Policy for CustomPolicy {
    fn id(&self) -> PolicyId {
        self.id.clone()
    }

    fn about(&self) -> &str {
        self.reason.as_deref().unwrap_or("The team's own policy.")
    }

    fn events(&self) -> &[EventType] {
        &self.on
    }

    /// A team that writes a policy for a field means it to win over the built-in one.
    fn priority(&self) -> i32 {
        1
    }

    fn judge(&self, case: &mut Case<'_>) -> Held {
        if let Some(condition) = &self.when {
            case.when(condition)?;
        }
        case.run.remark = self.reason.clone().map(Into::into);
        for action in &self.then {
            if let Err(missing) = propose(case, action, self.about()) {
                case.drop(missing);
            }
        }
        Ok(())
    }
}

/// The error says what the event lacks for this action.
fn propose(case: &mut Case<'_>, action: &Action, reason: &str) -> Result<(), String> {
    match action {
        Action::Wake(wake) => {
            let person = &agent(case, &wake.person)?.handle;
            let text =
                wake.instruction.as_ref().map_or_else(|| reason.to_owned(), |text| case.fill(text, person, reason));
            case.wake(person, wake.kind, text);
        }
        Action::Act(act) => propose_act(case, act, reason)?,
        Action::Drop(drop) => case.drop(drop.reason.as_deref().unwrap_or(reason).to_owned()),
        Action::Suppress(suppress) => {
            let people = match &suppress.person {
                None => vec![None],
                Some(Who::Role(role)) => case.team.with_role(role).map(|person| Some(person.handle.clone())).collect(),
                Some(who) => vec![Some(agent(case, who)?.handle.clone())],
            };
            people.into_iter().for_each(|person| case.propose(Proposal::Suppress { person, kind: suppress.kind }));
        }
    }
    Ok(())
}

fn propose_act(case: &mut Case<'_>, act: &ActAction, reason: &str) -> Result<(), String> {
    let ticket = case.world.ticket.as_deref().ok_or("the event has no ticket to change")?;
    let by = agent(case, &act.r#as)?;
    let mut edits = Edits::of(ticket);
    if let Some(status) = act.r#move {
        edits = edits.move_to(status);
    }
    if let Some(who) = &act.assign {
        edits = edits.assign(Some(&tracker_login(case, who).ok_or_else(|| format!("`{who}` is nobody here"))?));
    }
    let added =
        act.add_label.iter().filter(|label| label_on(ticket, label).is_none()).cloned().map(TicketEdit::AddLabel);
    let removed = act.remove_label.iter().filter_map(|label| label_on(ticket, label)).cloned();
    let comment = act.comment.as_ref().map(|text| TicketEdit::Note(case.fill(text, &by.handle, reason)));
    case.act(by, [added.chain(removed.map(TicketEdit::RemoveLabel)).chain(comment).fold(edits, Edits::with)]);
    Ok(())
}

fn agent<'a>(case: &Case<'a>, who: &Who) -> Result<&'a Person, String> {
    let ticket = case.world.ticket.as_deref();
    let found = match who {
        Who::Assignee => ticket.and_then(|ticket| case.assigned_agent(ticket)),
        Who::Author => case.author().or_else(|| case.team.person(&case.world.doc.as_ref()?.author)),
        Who::Owner => case.owner(),
        Who::LastWorker => ticket.and_then(|ticket| case.last_worker(ticket)),
        Who::Requester => None,
        Who::Actor => case.acting_agent(),
        Who::Role(role) => case.least_busy(case.team.with_role(role)),
        Who::Handle(handle) => case.team.person(handle),
    };
    found.ok_or_else(|| format!("`{who}` is not an agent here"))
}

fn tracker_login(case: &Case<'_>, who: &Who) -> Option<Login> {
    if let Ok(person) = agent(case, who) {
        return person.identities.tracker.clone();
    }
    let ticket = case.world.ticket.as_deref()?;
    match who {
        Who::Assignee => ticket.assignee.clone(),
        Who::Requester => case.recipient(ticket).cloned(),
        Who::Actor => case.event.actor.trusted_tracker_login().cloned(),
        Who::Author => case.team.member(System::Vcs, &case.world.pr.as_ref()?.author)?.identities().tracker.clone(),
        Who::Handle(name) => Some(Login::new(name)),
        Who::Owner | Who::LastWorker | Who::Role(_) => None,
    }
}
