//! Copying a folder that is in use, so that the git repositories in it come out whole.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;
use rustix::fs::OFlags;

use crate::output::cannot;

/// How often a repository's objects are gone through, if git keeps repacking them meanwhile.
const MOST_PASSES: usize = 10;

pub(super) struct FileCopy {
    from: PathBuf,
    to: PathBuf,
    /// What is left out, or has been seen to.
    skipped: HashSet<PathBuf>,
    /// What is copied last. That includes git's objects, so that no ref in the copy is newer than they are.
    later: Vec<PathBuf>,
    copied: usize,
}

impl FileCopy {
    pub(super) fn new(from: &Path, to: &Path, left_out: Vec<PathBuf>) -> Self {
        let skipped = left_out.into_iter().collect();
        Self { from: from.to_owned(), to: to.to_owned(), skipped, later: Vec::new(), copied: 0 }
    }

    /// Copies one of its folders as it is now, but for git's objects.
    pub(super) fn copy_now(&mut self, name: &str) -> Result<(), Failure> {
        let folder = self.from.join(name);
        self.copy(&folder)?;
        self.skipped.insert(folder);
        Ok(())
    }

    /// Has the copy of one of its folders hold only the files that are there now.
    pub(super) fn list_now(&mut self, name: &str) -> Result<(), Failure> {
        let folder = self.from.join(name);
        if self.copy_entry(&folder)? {
            self.later.extend(entries(&folder)?);
        }
        self.skipped.insert(folder);
        Ok(())
    }

    /// Copies the rest, and says how many files that makes.
    pub(super) fn finish(mut self) -> Result<usize, Failure> {
        entries(&self.from)?.iter().try_for_each(|entry| self.copy(entry))?;
        while let Some(path) = self.later.pop() {
            if self.copy_entry(&path)? {
                self.copy_objects(&path)?;
            }
        }
        Ok(self.copied)
    }

    fn copy(&mut self, path: &Path) -> Result<(), Failure> {
        if self.skipped.contains(path) || leads_to_a_rounds_temp_dir(path) {
            return Ok(());
        }
        if path.ends_with("objects") && path.is_dir() {
            self.later.push(path.to_owned());
        } else if self.copy_entry(path)? {
            entries(path)?.iter().try_for_each(|entry| self.copy(entry))?;
        }
        Ok(())
    }

    /// An object goes only once it is in a new pack, so a pass during which the packs stay the same has missed none.
    fn copy_objects(&mut self, folder: &Path) -> Result<(), Failure> {
        let packs = || entries(&folder.join("pack")).unwrap_or_default();
        for _ in 0..MOST_PASSES {
            let before = packs();
            entries(folder)?.iter().try_for_each(|entry| self.copy(entry))?;
            if packs() == before {
                return Ok(());
            }
        }
        Err(Failure::new("backup.busy", format!("Git keeps repacking {}. Try again later.", folder.display())))
    }

    /// Copies a file, a link or an empty folder, unless it has gone or is there already. Says whether it is a folder.
    fn copy_entry(&mut self, path: &Path) -> Result<bool, Failure> {
        let to = self.to.join(path.strip_prefix(&self.from).expect("it was found in that folder"));
        let failed = cannot(format!("copy {}", path.display()), "Check its permissions, and the disk's free space.");
        let about = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(failed(error)),
            Ok(about) => about,
        };
        match duplicate(path, &about, &to) {
            Ok(()) => self.copied += usize::from(about.is_file()),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
            Err(error) => return Err(failed(error)),
        }
        Ok(about.is_dir())
    }
}

/// An agent removes what that link leads to. In a copy that is tried out beside the original, it is a live round's.
fn leads_to_a_rounds_temp_dir(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "temp") && path.parent().is_some_and(|it| it.ends_with(".outstaff/rounds"))
}

/// A folder's entries, last name first: git moves a ref from `refs` to `packed-refs`, and never the other way.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let listed = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = match listed {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(cannot(format_args!("read {}", folder.display()), "Check its permissions."))?,
    };
    paths.sort_by(|one, other| other.cmp(one));
    Ok(paths)
}

/// Links are not followed, sockets and the like are left out, and nothing is made set-user-id.
fn duplicate(from: &Path, about: &Metadata, to: &Path) -> io::Result<()> {
    let mode = about.mode() & 0o777;
    if about.is_dir() {
        DirBuilder::new().mode(mode | 0o700).create(to)?;
    } else if about.is_symlink() {
        symlink(fs::read_link(from)?, to)?;
    } else if about.is_file() {
        let as_it_was_seen = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        let mut original = File::options().read(true).custom_flags(as_it_was_seen).open(from)?;
        let mut copy = File::create_new(to)?;
        copy.set_permissions(Permissions::from_mode(mode))?;
        io::copy(&mut original, &mut copy)?;
        copy.set_modified(about.modified()?)?;
    } else {
        return Ok(());
    }
    // Only root can keep an owner, and only under root is there more than one.
    lchown(to, Some(about.uid()), Some(about.gid())).ok();
    Ok(())
}
