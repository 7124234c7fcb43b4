//! The folder that new secrets go to.

use std::fs::DirBuilder;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;
use outstaff_ports::Secret;
use tempfile::NamedTempFile;

use crate::output::cannot;
use crate::project::variable;
use crate::state::{SECRETS_VARIABLE, StateDir};

const REMEDY: &str = "Set OUTSTAFF_SECRETS_DIR to a folder that you can write to.";

pub(super) struct Drawer {
    folder: PathBuf,
    /// The names of what has been put in it.
    pub(super) saved: Vec<String>,
}

impl Drawer {
    /// The folder that secrets are read from, or else a new one in the state directory.
    pub(super) fn open(state: &StateDir) -> Result<Self, Failure> {
        let mut folder = state.secrets();
        if variable(SECRETS_VARIABLE).is_none() && !folder.is_dir() {
            state.create()?;
            folder = state.own_secrets();
        }
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        created.map_err(cannot(format_args!("create {}", folder.display()), REMEDY))?;
        Ok(Self { folder, saved: Vec::new() })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file appears whole, and for this user alone.
    pub(super) fn put(&mut self, name: &str, value: &Secret) -> Result<(), Failure> {
        let write = || {
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(value.expose().as_bytes())?;
            draft.as_file().sync_data()?;
            io::Result::Ok(draft.persist(self.folder.join(name))?)
        };
        write().map_err(cannot(format_args!("save {name} in {}", self.folder.display()), REMEDY))?;
        self.saved.push(name.to_owned());
        Ok(())
    }
}
