//! Having a state directory to oneself, and saying so to other commands.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;

use outstaff_adapters::store::Lease;
use outstaff_core::failure::Failure;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use super::holder::{Holder, Running};
use super::sole_claim::SoleClaim;
use super::{REMEDY, StateDir, WRITE_REMEDY};
use crate::databases::Databases;
use crate::output::cannot;

/// The one office's hold on a state directory. It ends with the process, however that ends.
pub(crate) struct Claim {
    state: StateDir,
    pub(crate) databases: Databases,
    // In this order: whoever waits for an announcement to go may start the next office at once.
    lock: File,
    _sole: SoleClaim,
    lease: Option<Lease>,
    announcements: Vec<File>,
    embedded: bool,
}

impl StateDir {
    /// Takes it, with its own databases.
    pub(crate) fn claim(&self) -> Result<Claim, Failure> {
        self.claim_with(Databases::own(self), None)
    }

    /// Offices with a lease share the lock: the lease keeps them apart, also when the earlier one hangs.
    pub(crate) fn claim_with(&self, databases: Databases, lease: Option<Lease>) -> Result<Claim, Failure> {
        self.create()?;
        let unusable = || cannot::<io::Error>(format!("lock the state directory {}", self.0.display()), REMEDY);
        let _sole = SoleClaim::on(self.0.canonicalize().map_err(unusable())?).ok_or_else(|| self.taken())?;
        let lock = File::options().read(true).append(true).create(true).open(self.lock_file());
        let lock = lock.map_err(unusable())?;
        let (shared, exclusive) = (FlockOperation::NonBlockingLockShared, FlockOperation::NonBlockingLockExclusive);
        // Unlike `File::lock`, no child inherits this, not even between its fork and its exec, which can outlast us.
        // It ends when this process closes any descriptor of the file, so nothing else here may open that.
        match fcntl_lock(&lock, if lease.is_some() { shared } else { exclusive }) {
            Ok(()) => {
                let mut claim = Claim {
                    state: self.clone(),
                    databases,
                    lock,
                    _sole,
                    lease,
                    announcements: Vec::new(),
                    embedded: false,
                };
                claim.announce(None).map(|()| claim)
            }
            Err(Errno::AGAIN | Errno::ACCESS) => Err(match self.unannounced_holder_of(&lock) {
                Some(message) => Failure::new("office.already_running", message),
                None => self.taken(),
            }),
            Err(error) => Err(unusable()(error.into())),
        }
    }

    fn taken(&self) -> Failure {
        let at = self.running().map(|office| format!(" at {}", office.url));
        let message = format!(
            "Another `ost up` is already running{} on the state in {}. Use that one, or stop it with `ost down`.",
            at.unwrap_or_default(),
            self.0.display()
        );
        Failure::new("office.already_running", message)
    }
}

impl Claim {
    /// Returns once another office has taken the database over.
    pub(crate) async fn lost(&self) -> Failure {
        let Some(lease) = &self.lease else { return std::future::pending().await };
        lease.lost().raised().await;
        let message = format!(
            "Another office has taken over {}, so this one has ended. Start it again to have it stand by.",
            self.databases.office
        );
        Failure::new("office.replaced", message)
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.lost().is_raised()) || self.check_place().is_err()
    }

    /// Fails once the state directory is deleted or moved. What is stored from then on would be lost, and nothing
    /// keeps a second office off the same paths.
    pub(crate) fn check_place(&self) -> Result<(), Failure> {
        let is_gone = match self.state.lock_file().metadata() {
            Ok(there) => self.lock.metadata().is_ok_and(|held| held.ino() != there.ino()),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        let path = self.state.path().display();
        let message = format!("The state in {path} was deleted or moved, so the office has ended. Start it again.");
        if is_gone { Err(Failure::new("state.gone", message)) } else { Ok(()) }
    }

    /// Keeps `ost down` from ending this process.
    pub(crate) fn mark_embedded(&mut self) -> Result<(), Failure> {
        self.embedded = true;
        self.announce(None)
    }

    /// Tells other commands of this user where the office is.
    pub(crate) fn announce(&mut self, office: Option<Running>) -> Result<(), Failure> {
        let holder = Holder { pid: std::process::id(), embedded: self.embedded, office };
        let write = || {
            let draft = tempfile::NamedTempFile::new_in(self.state.path())?;
            draft.as_file().lock()?;
            std::fs::write(draft.path(), serde_json::to_vec_pretty(&holder)?)?;
            io::Result::Ok(draft.persist(self.state.announcement())?)
        };
        let file = write().map_err(cannot("write to the state directory", WRITE_REMEDY))?;
        self.announcements.push(file);
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // An office that took over has put its own there.
        let (path, ours) = (self.state.announcement(), self.announcements.last().and_then(|file| file.metadata().ok()));
        if path.metadata().ok().zip(ours).is_some_and(|(there, ours)| there.ino() == ours.ino()) {
            std::fs::remove_file(path).ok();
        }
    }
}
