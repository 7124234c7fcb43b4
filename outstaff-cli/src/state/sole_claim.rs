//! Keeping two teams of one process off one state directory.
//!
//! The directory's lock cannot: it belongs to the process, and ends when either of them closes the file.

use std::collections::BTreeSet;
use std::path::PathBuf;

use parking_lot::Mutex;

static CLAIMED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(super) struct SoleClaim(PathBuf);

impl SoleClaim {
    /// `None` if this process has a claim on that folder, which is named without links.
    pub(super) fn on(folder: PathBuf) -> Option<Self> {
        let is_free = CLAIMED.lock().insert(folder.clone());
        is_free.then(|| Self(folder))
    }
}

impl Drop for SoleClaim {
    fn drop(&mut self) {
        CLAIMED.lock().remove(&self.0);
    }
}
