//! An OS user for each agent. It is only a number, so the machine's own users and groups stay as they are.

use std::ffi::CStr;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use outstaff_core::sandbox::{Confinement, TOOL_DIRS};
use outstaff_ports::{PortError, PortResult};
use rustix::fs::{AtFlags, CWD, Dir, FileType, Gid, Mode, OFlags, Uid, chownat, fchown, openat, statat};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::sandbox::real;

/// Above what `useradd`, `/etc/subuid` and systemd hand out, and below 2³¹, which some programs take for negative.
const IDS: Range<u32> = 0x7000_0000..0x7ff0_0000;

/// A user, and the group with the same number.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct User(pub(crate) u32);

impl User {
    const ROOT: Self = Self(0);

    /// It follows from the path, so it needs no record and differs between the teams on one machine.
    fn of(home: &Path) -> Self {
        let digest = Sha256::digest(real(home).as_os_str().as_encoded_bytes());
        Self(IDS.start + u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]) % (IDS.end - IDS.start))
    }

    pub(crate) fn ids(self) -> (Uid, Gid) {
        (Uid::from_raw(self.0), Gid::from_raw(self.0))
    }

    pub(crate) fn give_open(self, file: impl AsFd) -> io::Result<()> {
        Ok(fchown(file, Some(self.ids().0), Some(self.ids().1))?)
    }

    /// Makes it the owner of a path with all that is below it, and follows no link. A folder is given last, so one that
    /// it has already needs no looking into.
    fn give(self, folder: BorrowedFd<'_>, name: impl rustix::path::Arg + Copy) -> io::Result<()> {
        let found = match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(found) if found.st_uid != self.0 => found,
            Ok(_) | Err(Errno::NOENT) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        if FileType::from_raw_mode(found.st_mode) != FileType::Directory {
            return match chownat(folder, name, Some(self.ids().0), Some(self.ids().1), AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => Ok(()),
                given => Ok(given?),
            };
        }
        let inside = match openat(folder, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(()),
            opened => opened?,
        };
        for entry in Dir::read_from(&inside)?.flatten().filter(|entry| ![c".", c".."].contains(&entry.file_name())) {
            let name: &CStr = entry.file_name();
            self.give(inside.as_fd(), name)?;
        }
        self.give_open(inside)
    }
}

/// The first folder on the way to a path that an agent's user cannot pass through.
pub(crate) fn barrier(path: &Path) -> Option<PathBuf> {
    let is_closed = |it: std::fs::Metadata| it.is_dir() && it.mode() & 0o001 == 0 && !IDS.contains(&it.uid());
    real(path).ancestors().filter(|folder| folder.metadata().is_ok_and(is_closed)).last().map(Into::into)
}

/// Fails unless this process can give agents their users, and those can get to these paths.
pub(crate) fn require(paths: &[&Path]) -> PortResult<()> {
    if !cfg!(target_os = "linux") || !rustix::process::geteuid().is_root() {
        return Err(PortError::NotSetUp(
            "`sandbox.users` gives each agent an OS user of its own, which only root can do, on Linux. Start the team \
             as root, or take `users` out of the team file."
                .into(),
        ));
    }
    let Some((path, folder)) = paths.iter().find_map(|path| Some((path, barrier(path)?))) else { return Ok(()) };
    Err(PortError::NotSetUp(format!(
        "With `sandbox.users`, agents must be able to get to {}, but {} is closed to other users. Use another place, \
         or open that folder with `chmod o+x`.",
        path.display(),
        folder.display()
    )))
}

/// The user that confined processes run as, if it is not ours, once it owns what they may reach. What it lacks is only
/// what this process has made since the last time.
pub(crate) fn seat(has_users: bool, confinement: &Confinement) -> PortResult<Option<User>> {
    let Some(home) = confinement.agent.as_ref().map(|home| home.root()) else { return Ok(None) };
    let failed = |error: io::Error| {
        let hint = "A container must let root change owners, and map the ids from 1879048192 on.";
        PortError::NotSetUp(format!("Could not change the owner of {}: {error}. {hint}", home.display()))
    };
    if !has_users {
        // The team has had users, and in the sandbox root cannot use another's files.
        if rustix::process::geteuid().is_root() && home.metadata().is_ok_and(|it| IDS.contains(&it.uid())) {
            User::ROOT.give(CWD, &real(home)).map_err(failed)?;
        }
        return Ok(None);
    }
    let (home, user) = (real(home), User::of(home));
    require(&Vec::from_iter(home.parent()))?;
    if home.metadata().is_ok_and(|it| it.mode() & 0o077 != 0) {
        std::fs::set_permissions(&home, PermissionsExt::from_mode(0o700)).map_err(failed)?;
    }
    let tools = TOOL_DIRS.iter().filter_map(|name| Some(confinement.home.as_ref()?.join(name)));
    let mut own = [home].into_iter().chain(tools).chain(confinement.read.iter().chain(&confinement.write).cloned());
    own.try_for_each(|path| user.give(CWD, &path)).map_err(failed)?;
    Ok(Some(user))
}
