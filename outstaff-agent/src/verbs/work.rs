//! `ost work`.

use outstaff_core::failure::Failure;
use outstaff_core::office::Command;
use outstaff_core::protocol::{AgentMessage, OfficeMessage};
use outstaff_core::verbs::{Answer, WorkList, WorkMove, answers, lookup};
use outstaff_ports::OfficeQueries;

use super::{Caller, unexpected};

impl Caller<'_> {
    fn office(&self) -> Result<&dyn OfficeQueries, Failure> {
        let missing =
            || Failure::new("office.missing", "These verbs reach no office. Give them one with `with_office`.");
        self.humans.and_then(|humans| humans.office.as_deref()).ok_or_else(missing)
    }

    pub(super) async fn work_list(&self, WorkList { person }: WorkList) -> Result<Answer, Failure> {
        let Some(round) = self.round else {
            return Ok(answers::work(&self.office()?.items(person.map(Into::into)).await?));
        };
        if person.is_some_and(|person| person != round.desk.person.handle.as_str()) {
            let message = "You see only your own queue. `ost ticket list --assignee` shows a teammate's tickets.";
            return Err(Failure::new("work.not_yours", message));
        }
        match round.desk.kit.office.ask(AgentMessage::WorkList {}).await? {
            OfficeMessage::WorkItems { items } => Ok(answers::work(&items)),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn work_move(&self, options: WorkMove) -> Result<Answer, Failure> {
        let (item, to) = lookup::placement(&options)?;
        match self.round {
            Some(round) => drop(round.desk.kit.office.ask(AgentMessage::WorkMove { item, to }).await?),
            None => drop(self.office()?.steer(Command::Move { item, to }).await?),
        }
        Ok(answers::work_moved(item, to))
    }
}
