//! The lock that a keeper holds for as long as anything of its group is left.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Takes the lock, waiting for the keeper that has it.
pub(crate) async fn acquire(path: &Path) -> io::Result<File> {
    loop {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).open(path)?;
        let file = match file.try_lock() {
            Ok(()) => file,
            Err(TryLockError::WouldBlock) => wait_for(file).await?,
            Err(TryLockError::Error(error)) => return Err(error),
        };
        // The keeper before us removes its file, and a lock on a removed file would keep nobody out.
        if is_at(&file, path) {
            return Ok(file);
        }
    }
}

/// Removes the file of a lock that we hold.
pub(super) fn remove(file: &File, path: &Path) {
    if is_at(file, path) {
        let _ = fs::remove_file(path);
    }
}

/// Waits on a thread of its own: one of tokio's would hold up the runtime's shutdown after the caller has given up.
async fn wait_for(file: File) -> io::Result<File> {
    let (locked, wait) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || locked.send(file.lock().map(|()| file)))?;
    wait.await.map_err(io::Error::other)?
}

fn is_at(file: &File, path: &Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(held), Ok(named)) if (held.dev(), held.ino()) == (named.dev(), named.ino()))
}
