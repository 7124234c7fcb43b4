//! Committing an artifact to its author's vault.

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::ledger::Deed;
use outstaff_core::vault::{Artifact, Publication, Published, Vacancy};

use crate::Office;
use crate::ledger::is_on_record;

impl Office {
    pub(crate) async fn publish(
        &self,
        author: Handle,
        publication: Publication,
        content: Vec<u8>,
    ) -> Result<Box<Published>, Failure> {
        let no_vaults = || Failure::new("vault.required", "Artifacts are kept in vaults, and this office has none.");
        let admin = self.0.terms().vaults.clone().ok_or_else(no_vaults)?;
        let (person, run) = (author.clone(), publication.run);
        let ticket = self.visit(move |mind, _| mind.ticket_of_open_run(&person, run)).await??;
        let artifact = publication.of(&content, author.clone(), ticket, self.0.clock.now())?;

        let _turn = self.0.publishing.lock().await;
        let mut folders = artifact.folders();
        let (folder, artifact, is_new) = loop {
            let folder = folders.next().expect("there is no end to them");
            let manifest = admin.file(&author, &Artifact::manifest_in(&folder).unwrap_or_default()).await?;
            match artifact.vacancy(manifest.as_deref()) {
                Vacancy::Free => break (folder, artifact, true),
                Vacancy::Repeat(earlier) => break (folder, earlier, false),
                Vacancy::Taken => {}
            }
        };
        if is_new {
            admin.write(&author, &artifact.changes(&folder, content), &artifact.commit_message()).await?;
        }
        let id = format!("{author}/{folder}");
        let deed = Deed::Artifact { id: id.clone(), artifact: artifact.clone() };
        self.catch_up().await?;
        // An office may have died between the commit and its entry.
        if is_new || !is_on_record(&*self.0.store, &deed, artifact.published_at).await? {
            self.0.record(deed);
        }
        Ok(Box::new(Published { id, link: Some(admin.link(&author, &folder)), artifact }))
    }
}
