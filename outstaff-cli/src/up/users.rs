//! Getting ready for agents that have OS users of their own.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use outstaff_adapters::host::HostLauncher;
use outstaff_core::failure::Failure;
use rustix::fs::Mode;

use crate::output::cannot;
use crate::state::StateDir;

/// Lets them through the state directory to their homes, and to nothing else in it.
pub(crate) fn make_way(state: &StateDir, ost: &Path) -> Result<(), Failure> {
    let above = state.path().parent().unwrap_or(state.path());
    HostLauncher::require_users(&[above, ost, &tempfile::env::temp_dir()])?;
    // They must be able to read what this process writes for them. What is private has a mode of its own.
    rustix::process::umask(Mode::WGRP | Mode::WOTH);
    let passable = |folder: &Path| std::fs::set_permissions(folder, PermissionsExt::from_mode(0o711));
    let opened = std::fs::create_dir_all(above).and_then(|()| state.create().map_err(std::io::Error::other));
    opened
        .and_then(|()| passable(state.path()))
        .and_then(|()| passable(&state.homes()))
        .map_err(cannot(format_args!("open {}", state.homes().display()), "Set OUTSTAFF_STATE_DIR to another folder."))
}
