//! What agents ask of the office that only its vault identity or its store can do. Their other frames do not wait.

use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::office::ConnectionId;
use outstaff_core::protocol::{AgentMessage, FrameId, OfficeMessage};
use outstaff_core::vault::Publication;

use crate::Office;
use crate::builder::Shared;
use crate::turns::Mail;

/// One connection's errands.
pub(crate) struct Errands {
    office: Arc<Shared>,
    person: Handle,
    connection: ConnectionId,
    /// What has arrived of the next artifact's file.
    upload: Vec<u8>,
}

impl Errands {
    pub(crate) fn new(office: Arc<Shared>, person: Handle, connection: ConnectionId) -> Self {
        Self { office, person, connection, upload: Vec::new() }
    }

    /// Takes a message on, or gives it back if it is for the core.
    pub(crate) fn take(&mut self, frame: &FrameId, message: AgentMessage) -> Option<AgentMessage> {
        let (office, person) = (self.office.clone(), self.person.clone());
        match message {
            AgentMessage::TendVault { restored } => self.answer(frame, async move {
                office.tend_vault(&person, restored).await;
                Ok(OfficeMessage::Ok {})
            }),
            AgentMessage::ArtifactPiece { offset, content } => Publication::gather(&mut self.upload, offset, &content),
            AgentMessage::Publish(publication) => {
                let content = std::mem::take(&mut self.upload);
                self.answer(frame, async move {
                    Office(office).publish(person, publication, content).await.map(OfficeMessage::Published)
                });
            }
            AgentMessage::Recall(query) => self.answer(frame, async move {
                Office(office.clone()).catch_up().await?;
                let found = office.store.recall(&person, &query).await?;
                Ok(OfficeMessage::Recalled { moments: found.into_iter().map(|it| it.excerpted(&query)).collect() })
            }),
            other => return Some(other),
        }
        None
    }

    fn answer(&self, frame: &FrameId, errand: impl Future<Output = Result<OfficeMessage, Failure>> + Send + 'static) {
        let (mailbox, connection, frame) = (self.office.mailbox.clone(), self.connection, frame.clone());
        tokio::spawn(async move {
            let answer = errand.await.unwrap_or_else(OfficeMessage::Error);
            mailbox.send(Mail::Answer(connection, frame, Box::new(answer))).ok();
        });
    }
}
