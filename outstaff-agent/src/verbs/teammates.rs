//! `ost ask`, `ost answer`, `ost recall`, and `ost team` in a round: what the office answers an agent.

use outstaff_core::failure::Failure;
use outstaff_core::limits::in_units;
use outstaff_core::protocol::{AgentMessage, FRAME_LIMIT, OfficeMessage};
use outstaff_core::recall::RecallQuery;
use outstaff_core::verbs::{Answer, Ask, QuestionAnswer, Recall, answers, lookup};

use super::unexpected;
use crate::round::Host;

const MESSAGE_BYTES: usize = FRAME_LIMIT / 2;

impl Host {
    /// A message that outgrew a frame would end the connection, and be sent again on the next.
    pub(super) async fn ask_office(&self, message: AgentMessage) -> Result<OfficeMessage, Failure> {
        if serde_json::to_vec(&message).is_ok_and(|json| json.len() > MESSAGE_BYTES) {
            return Err(Failure::new(
                "option.too_long",
                format!("That is over {}. Shorten it.", in_units(MESSAGE_BYTES)),
            ));
        }
        self.desk.kit.office.ask(message).await
    }

    pub(super) async fn ask(&self, Ask { who, question }: Ask) -> Result<Answer, Failure> {
        // The same question twice in a round is one question.
        let (run, key) = (self.offer.run, self.once.lock().key(&["ask", &who, &question]));
        let OfficeMessage::Asked { id, to } =
            self.ask_office(AgentMessage::Ask { run, key, to: who, question }).await?
        else {
            return Err(unexpected());
        };
        self.deeds.lock().asked = true;
        Ok(answers::asked(id, &to))
    }

    pub(super) async fn answer(&self, QuestionAnswer { id, answer }: QuestionAnswer) -> Result<Answer, Failure> {
        match self.ask_office(AgentMessage::QuestionAnswer { id: lookup::question(&id)?, answer }).await? {
            OfficeMessage::Asked { id, to } => Ok(answers::answered(id, &to)),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn recall(&self, options: Recall) -> Result<Answer, Failure> {
        let query = RecallQuery::of(&self.desk.team, &options, self.desk.kit.clock.now())?;
        match self.ask_office(AgentMessage::Recall(query)).await? {
            OfficeMessage::Recalled { moments } => Ok(answers::recalled(&moments)),
            _ => Err(unexpected()),
        }
    }

    pub(super) async fn roster(&self) -> Result<Answer, Failure> {
        match self.ask_office(AgentMessage::Roster {}).await? {
            OfficeMessage::Roster { people } => Ok(answers::team_at_work(&self.desk.team, &people)),
            _ => Err(unexpected()),
        }
    }
}
