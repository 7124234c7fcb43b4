//! Notes on a page of the knowledge base.

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use outstaff_core::doc::{DocEdit, NewDoc};
use outstaff_core::ids::DocId;
use outstaff_core::notes::{IgnoredVersion, Notes, Recollection, is_own_page, page_title, trusts_author};
use outstaff_core::team::{Person, Team};
use outstaff_ports::{Knowledge, PortError, PortResult};

use super::NoteStore;

const SEARCHED: usize = 100;

pub(super) struct Page {
    knowledge: Arc<dyn Knowledge>,
    team: Arc<Team>,
    person: Person,
    id: OnceLock<DocId>,
}

impl Page {
    pub(super) fn new(knowledge: Arc<dyn Knowledge>, team: Arc<Team>, person: Person) -> Self {
        Self { knowledge, team, person, id: OnceLock::new() }
    }

    fn id(&self) -> PortResult<&DocId> {
        self.id.get().ok_or_else(|| PortError::NotFound("The notes have no page yet.".into()))
    }
}

#[async_trait]
impl NoteStore for Page {
    async fn exists(&self) -> PortResult<bool> {
        let found = self.knowledge.search(&page_title(&self.person), SEARCHED).await?;
        let page = found.into_iter().find(|doc| is_own_page(&self.person, doc));
        Ok(page.map(|page| self.id.get_or_init(|| page.id)).is_some())
    }

    async fn start(&self, notes: &Notes) -> PortResult<()> {
        let body = format!("# What {} keeps in mind\n\n{}", self.person.name, notes.markdown());
        let page = NewDoc { title: page_title(&self.person), body, parent: None };
        // The key also leads back to a page that was renamed.
        let page = self.knowledge.create(&page, Some(format!("notes/{}", self.person.handle).into())).await?;
        self.id.get_or_init(|| page.id);
        Ok(())
    }

    async fn read(&self) -> PortResult<(Recollection, u32)> {
        let (id, trusted) = (self.id()?, |author: &_| trusts_author(&self.team, &self.person, author));
        let latest = self.knowledge.doc(id, None).await?;
        let (version, by) = (latest.summary.version, latest.summary.updated_by);
        if trusted(&by) {
            return Ok((Recollection { notes: Notes::new(latest.body), ignored: None }, version));
        }
        let revisions = self.knowledge.revisions(id, usize::MAX).await?;
        let notes = match revisions.iter().find(|revision| trusted(&revision.updated_by)) {
            Some(revision) => Notes::new(self.knowledge.doc(id, Some(revision.version)).await?.body),
            None => Notes::default(),
        };
        Ok((Recollection { notes, ignored: Some(IgnoredVersion { page: id.clone(), version, by }) }, version))
    }

    async fn write(&self, notes: &Notes, based_on: u32) -> PortResult<()> {
        let edit = DocEdit { based_on, title: None, body: Some(notes.markdown().to_owned()) };
        self.knowledge.update(self.id()?, &edit).await.map(drop)
    }

    fn page(&self) -> Option<DocId> {
        self.id.get().cloned()
    }
}
