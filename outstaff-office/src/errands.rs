//! What agents ask of the office that only its vault identity or its store can do. Their other frames do not wait.

use std::sync::Arc;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::ledger::Deed;
use outstaff_core::office::ConnectionId;
use outstaff_core::protocol::{AgentMessage, FrameId, OfficeMessage};
use outstaff_core::vault::{Artifact, Publication, Published};

use crate::Office;
use crate::builder::Shared;
use crate::ledger::is_on_record;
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
                    publish(office, person, publication, content).await.map(OfficeMessage::Published)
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

async fn publish(
    office: Arc<Shared>,
    author: Handle,
    publication: Publication,
    content: Vec<u8>,
) -> Result<Box<Published>, Failure> {
    let no_vaults = || Failure::new("vault.required", "Artifacts are kept in vaults, and this office has none.");
    let admin = office.terms().vaults.clone().ok_or_else(no_vaults)?;
    let (person, run) = (author.clone(), publication.run);
    let ticket = Office(office.clone()).visit(move |mind, _| mind.ticket_of_open_run(&person, run)).await??;
    let mut artifact = publication.of(&content, author.clone(), ticket, office.clock.now())?;

    let _turn = office.publishing.lock().await;
    let (mut folders, mut is_new) = (artifact.folders(), true);
    let folder = loop {
        let folder = folders.next().expect("there is no end to them");
        let Some(manifest) = admin.file(&author, &Artifact::manifest_in(&folder).unwrap_or_default()).await? else {
            break folder;
        };
        if let Some(earlier) = Artifact::read(&manifest).filter(|earlier| artifact.repeats(earlier)) {
            (artifact, is_new) = (earlier, false);
            break folder;
        }
    };
    let id = format!("{author}/{folder}");
    if is_new {
        admin.write(&author, &artifact.changes(&folder, content), &format!("Publish {}", artifact.title)).await?;
    }
    // An office may have died between the commit and its entry.
    let deed = Deed::Artifact { id: id.clone(), artifact: artifact.clone() };
    Office(office.clone()).catch_up().await?;
    if is_new || !is_on_record(&*office.store, &deed, artifact.published_at).await? {
        office.record(deed);
    }
    Ok(Box::new(Published { id, link: Some(admin.link(&author, &folder)), artifact }))
}
