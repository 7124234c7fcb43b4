//! The agent's own checks, which it makes when the office asks.

use outstaff_core::protocol::AgentMessage;

use crate::desk::Desk;

impl Desk {
    pub(crate) async fn keep_checking_up(&self) {
        loop {
            self.checkup_wanted.notified().await;
            let checks = match &self.kit.examiner {
                Some(examiner) => {
                    self.kit.rota.checkups.in_turn(&*self.kit.clock, examiner.examine(self.team.clone())).await
                }
                None => Vec::new(),
            };
            // The office asks again on the next connection.
            self.kit.office.mention(AgentMessage::DoctorReport { checks });
        }
    }
}
