//! Questions between agents. A question is a work item of whoever is asked, and has that item's number.

use serde::{Deserialize, Serialize};

use super::{Item, Scheduler};
use crate::failure::Failure;
use crate::ids::{Handle, ItemId, OnceKey, QuestionId, RoleId, TicketKey};
use crate::team::{Member, Person, Team};
use crate::text::{clip, printable};
use crate::verbs::lookup;

/// What the item that answers a question knows of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Question {
    pub(crate) asker: Handle,
    /// The item that gets the answer.
    pub(crate) asked_in: ItemId,
    /// That item's ticket.
    pub(crate) ticket: Option<TicketKey>,
    /// 1, and one more for each question that it was asked in order to answer.
    pub(crate) depth: u32,
    pub(crate) answer: Option<String>,
}

/// What the asker's item knows of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(crate) id: QuestionId,
    /// Tells a repeat of the asking from a new question.
    pub(crate) key: OnceKey,
    pub(crate) to: Handle,
    pub(crate) open: bool,
}

impl Item {
    /// The questions that it has asked and has no answer to.
    pub(crate) fn awaits(&self) -> impl Iterator<Item = QuestionId> {
        self.asked.iter().filter(|asked| asked.open).map(|asked| asked.id)
    }
}

impl Scheduler {
    /// The teammate with this handle, or else the least busy one with this role who is not paused; of equals, the first.
    pub(crate) fn route<'a>(&self, team: &'a Team, asker: &Handle, to: &str) -> Result<&'a Person, Failure> {
        let name = to.trim().trim_start_matches('@').to_lowercase();
        let role = RoleId::new(name.strip_prefix("role:").unwrap_or(&name));
        let peers = team.with_role(&role).filter(|person| person.handle != *asker);
        let by_handle = team.person(&name.as_str().into()).filter(|person| person.handle != *asker);
        if let Some(person) =
            by_handle.or_else(|| peers.min_by_key(|it| (self.is_paused(&it.handle), self.load(&it.handle))))
        {
            return Ok(person);
        }
        let message = match lookup::member(team, &name) {
            Ok(Member::Agent(person)) if person.handle != *asker => return Ok(person),
            Ok(Member::Agent(_)) if team.with_role(&role).next().is_none() => {
                "That is you. Decide it yourself, or ask a teammate; `ost team` lists them.".to_owned()
            }
            Ok(Member::Human(human)) => {
                format!("{} is a human. To ask one, hand back as blocked with the question.", human.name)
            }
            _ => format!("There is no {} on this team; ask a human.", printable(&clip(role.as_str(), 80))),
        };
        Err(Failure::new("question.nobody", message))
    }
}
