//! A round's private temporary directory. It lies outside the agent's home, since a socket's path must be short.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use outstaff_core::ids::ItemId;
use outstaff_core::round::Home;

use crate::agent::Kit;

const PREFIX: &str = "ost-";

/// Leaves room under the 104 bytes of a socket's path, for our socket and for those that a round's programs make.
const LONGEST_PARENT: usize = 60;

fn record(home: &Home, item: ItemId) -> PathBuf {
    super::records(home).join(format!("{item}.temp"))
}

/// A new, empty directory in place of the item's last one.
pub(super) async fn make_temp_dir(kit: &Kit, item: ItemId) -> io::Result<PathBuf> {
    remove_temp_dir(kit, item).await;
    let usual = tempfile::env::temp_dir();
    let is_usable = usual.is_absolute() && usual.as_os_str().len() <= LONGEST_PARENT && usual.is_dir();
    let parent = if is_usable { usual } else { "/tmp".into() };
    let dir = tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    symlink(dir.path(), record(&kit.home, item))?;
    Ok(dir.keep())
}

pub(crate) async fn remove_temp_dir(kit: &Kit, item: ItemId) {
    let record = record(&kit.home, item);
    let Ok(dir) = std::fs::read_link(&record) else { return };
    if dir.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        remove_tree(kit, &dir).await;
    }
    let _ = std::fs::remove_file(record);
}

pub(crate) async fn remove_tree(kit: &Kit, dir: &Path) {
    if let Err(error) = kit.launcher.remove_tree(dir).await {
        tracing::warn!(dir = %dir.display(), %error, "could not remove a directory");
    }
}
