//! What the agent itself keeps in the vault's checkout. No round can change these in the sandbox.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use outstaff_core::ids::RepoName;
use outstaff_core::vault::{
    self, ARTIFACTS, IGNORED, JOURNAL, LARGEST_FILE, LINKS, MEMORY, NOTES, PROTECTED, VaultFiles,
};
use outstaff_ports::remove_tree;
use walkdir::WalkDir;

const FOLDERS: [&str; 5] = [NOTES, JOURNAL, ARTIFACTS, LINKS, ".git"];

pub(super) fn is_furnished(work: &Path) -> bool {
    FOLDERS.iter().chain(&[MEMORY]).all(|name| work.join(name).exists())
}

/// Makes what the sandbox is to open, which it can only if that exists, and the links to the clones.
pub(super) fn furnish(work: &Path, repos: &[RepoName]) -> io::Result<()> {
    let links = work.join(LINKS);
    for folder in FOLDERS {
        fs::create_dir_all(work.join(folder))?;
    }
    File::options().append(true).create(true).open(work.join(MEMORY))?;
    if !fs::read(work.join(".gitignore")).is_ok_and(|found| found == IGNORED.as_bytes()) {
        fs::write(work.join(".gitignore"), IGNORED)?;
    }
    for link in fs::read_dir(&links)?.flatten().filter(|entry| entry.path().is_symlink()) {
        if repos.iter().all(|repo| link.file_name() != repo.as_str()) {
            fs::remove_file(link.path())?;
        }
    }
    for repo in repos.iter().map(RepoName::as_str).filter(|repo| links.join(repo).symlink_metadata().is_err()) {
        symlink(Path::new("../../repos").join(repo), links.join(repo))?;
    }
    Ok(())
}

fn entries(work: &Path, tops: &[&str]) -> impl Iterator<Item = walkdir::DirEntry> {
    tops.iter().flat_map(|top| WalkDir::new(work.join(top)).follow_root_links(false).sort_by_file_name()).flatten()
}

/// Makes the protected files the wanted ones, and names those that were not.
pub(super) fn restore(work: &Path, wanted: &VaultFiles) -> io::Result<Vec<String>> {
    let mut found = VaultFiles::new();
    for entry in entries(work, &PROTECTED).filter(|entry| !entry.file_type().is_dir()) {
        let name = entry.path().strip_prefix(work).unwrap_or(entry.path()).to_string_lossy();
        let content = found.entry(name.into_owned()).or_default();
        if entry.file_type().is_file() {
            let _ = File::open(entry.path()).and_then(|file| file.take(LARGEST_FILE as u64).read_to_end(content));
        }
    }
    let wrong = Vec::from_iter(vault::corrections(&found, wanted).into_keys());
    if !wrong.is_empty() {
        PROTECTED.iter().try_for_each(|top| remove_tree(&work.join(top)))?;
        for (path, content) in wanted.iter().map(|(path, content)| (work.join(path), content)) {
            fs::create_dir_all(path.parent().unwrap_or(work))?;
            fs::write(path, content)?;
        }
    }
    Ok(wrong)
}

/// Differs once the memory or a note was written, and reads neither.
pub(super) fn fingerprint(work: &Path) -> u64 {
    let mut hasher = DefaultHasher::new();
    for entry in entries(work, &[MEMORY, NOTES]) {
        (entry.path(), entry.metadata().map(|it| (it.len(), it.ctime(), it.ctime_nsec())).ok()).hash(&mut hasher);
    }
    hasher.finish()
}
