//! Making the agent's home, and making it again if it is deleted under a running agent.

use std::io;
use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;
use outstaff_core::round::Home;

use crate::desk::Desk;
use crate::working_files::{self, unwritable};

fn folders(home: &Home) -> [PathBuf; 4] {
    [home.work(), home.bin(), home.scratches(), crate::round::records(home)]
}

pub(crate) fn furnish(root: &Path, ost_program: &Path) -> io::Result<Home> {
    std::fs::create_dir_all(root)?;
    // Commands report their directory without symbolic links, and it must be recognised.
    let home = Home::new(root.canonicalize()?);
    std::env::join_paths([home.bin()]).map_err(io::Error::other)?;
    folders(&home).iter().try_for_each(std::fs::create_dir_all)?;
    let _ = std::fs::remove_file(home.ost());
    std::os::unix::fs::symlink(std::path::absolute(ost_program)?, home.ost())?;
    Ok(home)
}

impl Desk {
    /// Makes again what a round needs of the home, if that is gone. Clones come back when they are needed.
    pub(crate) fn mend_home(&self) -> Result<(), Failure> {
        // A chat round and a work round may start together.
        let (_mending, kit, home) = (self.mending.lock(), &self.kit, &self.kit.home);
        if home.ost().is_symlink() && folders(home).iter().all(|folder| folder.is_dir()) {
            return Ok(());
        }
        tracing::warn!(home = %home.root().display(), "the home is gone, or part of it, and is made again");
        furnish(home.root(), &kit.ost_program).map_err(|error| unwritable(home.root(), &error))?;
        working_files::render(&self.catalog, &self.team, &self.person, home, &self.engines)?;
        self.vault.iter().try_for_each(|vault| vault.furnish())
    }
}
