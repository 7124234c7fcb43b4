//! Chat, mail, documents and schedules.

use super::comments::first_agent_mentioned;
use super::{Case, Held, Proposal, Requirement as R};
use crate::act::Op;
use crate::adapter::{Capability, PortKind};
use crate::event::Happening;
use crate::work::WorkKind;

const DOC_FEEDBACK: &str = "There is a new comment on this document. Change the document if the comment calls for \
    it, and reply there. If it asks nothing of you, hand back as silent.";

pub(super) fn chat_to_addressed(case: &mut Case<'_>) -> Held {
    let Happening::ChatMessage { addressed, .. } = &case.event.what else { return Ok(()) };
    case.require(R::ByHuman, case.event.actor.is_trusted_human())?;
    case.wake(
        addressed,
        WorkKind::Chat,
        "A human wrote to you. Answer a question yourself, and file a request as work.",
    );
    Ok(())
}

pub(super) fn mail_to_recipient(case: &mut Case<'_>) -> Held {
    let Happening::MailReceived { to, .. } = &case.event.what else { return Ok(()) };
    let sender = &case.event.actor;
    case.require(R::ByHumanOrAgent, sender.is_trusted_human() || sender.agent().is_some())?;
    case.wake(to, WorkKind::Mail, "You have mail. Do what it asks, and reply if it needs an answer.");
    Ok(())
}

pub(super) fn doc_comment_to_agent(case: &mut Case<'_>) -> Held {
    case.require(R::ByHuman, case.event.actor.is_trusted_human())?;
    let author = || case.team.person(&case.world.doc.as_ref()?.author);
    let agent = case.find(R::MentionsOrHasAuthor, first_agent_mentioned(case).or_else(author))?;
    case.wake(&agent.handle, WorkKind::DocFeedback, DOC_FEEDBACK);
    Ok(())
}

pub(super) fn doc_comment_to_mentioned_agent(case: &mut Case<'_>) -> Held {
    case.find(R::ByAgent, case.acting_agent())?;
    let agent = case.find(R::AgentMentioned, first_agent_mentioned(case))?;
    case.wake(&agent.handle, WorkKind::DocFeedback, DOC_FEEDBACK);
    Ok(())
}

pub(super) fn link_doc_on_ticket(case: &mut Case<'_>) -> Held {
    let Happening::DocLinked { doc, ticket } = &case.event.what else { return Ok(()) };
    case.require(R::KnowledgeShowsOnTickets, case.team.can(PortKind::Knowledge, Capability::KnowledgeIssueLinks))?;
    let author = case.world.doc.as_ref().and_then(|doc| case.team.person(&doc.author));
    let author = case.find(R::ByAgent, author.or_else(|| case.acting_agent()))?;
    let ops = vec![Op::LinkDoc { ticket: ticket.clone(), doc: doc.clone() }];
    case.propose(Proposal::Act { by: author.handle.clone(), ops });
    Ok(())
}

pub(super) fn schedule_to_person(case: &mut Case<'_>) -> Held {
    let Happening::ScheduleDue { schedule } = &case.event.what else { return Ok(()) };
    let team = case.team;
    let found = team.schedules.iter().find(|entry| entry.id == *schedule).and_then(|entry| {
        let by_role = || case.least_busy(team.with_role(entry.role.as_ref()?));
        Some((entry, entry.person.as_ref().and_then(|handle| team.person(handle)).or_else(by_role)?))
    });
    let (entry, person) = case.find(R::HasSchedule, found)?;
    case.wake(&person.handle, WorkKind::Scheduled, entry.instruction.clone());
    Ok(())
}
