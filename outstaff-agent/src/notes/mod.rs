//! The agent's notes, wherever `memory.store` keeps them.

mod page;
mod vault;
mod volume;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::adapter::{Capability, PortKind};
use outstaff_core::failure::Failure;
use outstaff_core::ids::DocId;
use outstaff_core::notes::{IgnoredVersion, Notes, NotesChange, Recollection};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::team::{MemoryStore, Person, Team};
use outstaff_ports::{PortError, PortResult, Workplace, within};
use page::Page;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use vault::InVault;
use volume::Volume;

use crate::agent::Kit;
use crate::vault::Vault;

/// A round waits no longer than this for its notes.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often a change is made afresh because someone else wrote meanwhile.
const RETRIES: usize = 5;

/// A place that holds one person's notes.
#[async_trait]
trait NoteStore: Send + Sync {
    /// Whether it has been started, perhaps with no notes.
    async fn exists(&self) -> PortResult<bool>;

    /// Starts it with these notes.
    async fn start(&self, notes: &Notes) -> PortResult<()>;

    /// Its notes, and the version that it is at.
    async fn read(&self) -> PortResult<(Recollection, u32)>;

    /// Replaces its notes. `Refused` means that it is no longer at the version `based_on`.
    async fn write(&self, notes: &Notes, based_on: u32) -> PortResult<()>;

    /// The document that shows the notes.
    fn page(&self) -> Option<DocId> {
        None
    }
}

pub(crate) struct Notebook {
    kit: Arc<Kit>,
    store: Box<dyn NoteStore>,
    vault: Option<Arc<Vault>>,
    /// Where the notes were kept if `memory.store` once said otherwise, apart from the files in `memory`.
    earlier: Option<Box<dyn NoteStore>>,
    opened: OnceCell<()>,
    /// Held from reading the notes to writing them back, so that rounds beside each other lose none.
    pen: tokio::sync::Mutex<()>,
    reported: Mutex<Option<IgnoredVersion>>,
}

impl Notebook {
    pub(crate) fn new(
        kit: Arc<Kit>,
        team: &Arc<Team>,
        person: &Person,
        workplace: &Workplace,
        vault: Option<Arc<Vault>>,
    ) -> Self {
        let knowledge =
            workplace.knowledge.clone().filter(|_| team.can(PortKind::Knowledge, Capability::KnowledgeNotes));
        let page = knowledge.map(|knowledge| Box::new(Page::new(knowledge, team.clone(), person.clone())) as _);
        let (store, earlier): (Box<dyn NoteStore>, _) = match (team.memory_store(), page, vault.clone()) {
            (_, page, Some(vault)) => (Box::new(InVault { vault, home: kit.home.clone() }), page),
            (MemoryStore::Knowledge, Some(page), _) => (page, None),
            (_, page, _) => (Box::new(Volume::new(&kit.home)), page),
        };
        Self {
            kit,
            store,
            vault,
            earlier,
            opened: OnceCell::new(),
            pen: Default::default(),
            reported: Mutex::default(),
        }
    }

    /// Moves existing notes into a store that has none yet. Once that has succeeded, it does nothing.
    pub(crate) async fn open(&self) -> PortResult<()> {
        let open = || async {
            if self.store.exists().await? {
                return Ok(());
            }
            let mut texts = volume::texts(&self.kit.home);
            texts.extend(vault::text(&self.kit.home).ok().filter(|_| self.vault.is_none()));
            match self.earlier_notes().await {
                Ok(notes) => texts.push(notes.markdown().to_owned()),
                Err(error) => tracing::warn!(%error, "could not look for earlier notes"),
            }
            let notes = Notes::gathered(texts);
            self.store.start(&notes).await?;
            let count = notes.all().len();
            if count > 0 || self.store.page().is_some() {
                self.report(NotesChange::Moved(count));
            }
            Ok(())
        };
        self.opened.get_or_try_init(open).await.copied()
    }

    async fn earlier_notes(&self) -> PortResult<Notes> {
        match &self.earlier {
            Some(earlier) if earlier.exists().await? => Ok(earlier.read().await?.0.notes),
            _ => Ok(Notes::default()),
        }
    }

    pub(crate) async fn read(&self) -> PortResult<(Recollection, u32)> {
        self.open().await?;
        let (found, version) = self.store.read().await?;
        let reported = std::mem::replace(&mut *self.reported.lock(), found.ignored.clone());
        if let Some(ignored) = found.ignored.clone().filter(|_| reported != found.ignored) {
            self.report(NotesChange::Ignored(ignored));
        }
        Ok((found, version))
    }

    /// The notes for a round's prompt, unless they cannot be had soon.
    pub(crate) async fn recollect(&self) -> Option<Recollection> {
        if let Some(vault) = &self.vault {
            vault.before_round().await;
        }
        let read = within(&*self.kit.clock, PATIENCE, self.read()).await;
        let read = read.unwrap_or_else(|| Err(PortError::Unavailable("Their store does not answer.".into())));
        read.inspect_err(|error| tracing::warn!(%error, "a round runs without its notes")).ok().map(|(found, _)| found)
    }

    /// Makes a change to the latest trusted notes, and tells the office what `edit` says that it did.
    pub(crate) async fn change<T>(
        &self,
        edit: impl Fn(&mut Notes) -> Result<(T, NotesChange), Failure>,
    ) -> Result<T, Failure> {
        let _pen = self.pen.lock().await;
        let mut retries = 0..RETRIES;
        loop {
            let (Recollection { mut notes, .. }, version) = self.read().await?;
            let (outcome, change) = edit(&mut notes)?;
            match self.store.write(&notes, version).await {
                Err(PortError::Refused(_)) if retries.next().is_some() => {}
                written => return Ok(written.map(|()| self.report(change)).map(|()| outcome)?),
            }
        }
    }

    fn report(&self, change: NotesChange) {
        self.kit.office.tell(AgentMessage::NotesChanged { change, page: self.store.page() });
    }
}
