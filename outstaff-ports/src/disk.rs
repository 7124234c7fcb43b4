//! Telling a full disk from any other failure.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use crate::Clock;

/// A disk with less room than this fails the smallest piece of work.
const LEAST_ROOM: usize = 256 * 1024;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Whether this folder has next to no room left. It tries, since a count of free blocks knows nothing of quotas.
pub fn is_disk_full(folder: &Path) -> bool {
    let path = folder.join(".room");
    let fill = || -> io::Result<()> {
        let mut file = File::create(&path)?;
        fs::remove_file(&path).ok();
        file.write_all(&vec![1; LEAST_ROOM])
    };
    fill().is_err_and(|error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}

/// Returns once it has room again.
pub async fn until_disk_has_room(folder: &Path, clock: &dyn Clock) {
    while is_disk_full(folder) {
        clock.sleep(LOOK_EVERY).await;
    }
}
