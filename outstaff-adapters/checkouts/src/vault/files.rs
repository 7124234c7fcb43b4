//! Writing the vault's files, beside a round that may be writing them too.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use outstaff_core::vault::{LARGEST_FILE, MEMORY, merge};

use crate::Result;
use crate::tree::Tree;

/// Whether what is there can be committed: a plain file that is not too large.
pub(super) fn is_fit(found: &fs::Metadata) -> bool {
    found.is_file() && found.len() <= LARGEST_FILE as u64
}

/// Makes the change from one content to another, and keeps what else was done to the file. What is no plain file stays.
pub(super) fn change(tree: &Tree, path: &[u8], from: Option<&[u8]>, to: Option<&[u8]>) -> Result<()> {
    let file = tree.file(path);
    let now = match file.symlink_metadata() {
        Ok(found) if is_fit(&found) => Some(fs::read(&file)?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        _ => return Ok(()),
    };
    // The sandbox opens `MEMORY.md` by its inode, so it is never removed or replaced.
    let merged = merge(from, to, now.as_deref()).or_else(|| (path == MEMORY.as_bytes()).then(Vec::new));
    match merged {
        merged if merged == now => Ok(()),
        None => {
            fs::remove_file(&file)?;
            let mut folders = file.ancestors().skip(1).take_while(|folder| folder.parent() != Some(&tree.files));
            let _ = folders.try_for_each(fs::remove_dir);
            Ok(())
        }
        Some(merged) => match merged.strip_prefix(now.as_deref().unwrap_or_default()) {
            Some(added) => append(&file, added),
            // Not truncated first, so that no crash leaves it empty.
            None => {
                let mut file = File::options().write(true).open(&file)?;
                file.write_all(&merged)?;
                Ok(file.set_len(merged.len() as u64)?)
            }
        },
    }
}

pub(super) fn append(file: &Path, text: &[u8]) -> Result<()> {
    if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(format!("{} is no plain file. Remove it.", file.display()).into());
    }
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(File::options().append(true).create(true).open(file)?.write_all(text)?)
}
