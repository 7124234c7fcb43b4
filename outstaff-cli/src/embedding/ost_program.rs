//! The program that an embedded team's rounds need beside their host.

use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;

use crate::output::cannot;
use crate::up::this_program;
use crate::{Outstaff, is_keeper};

/// What rounds run as `ost`, and what ends their processes if the host dies. Rounds can read it.
#[derive(Clone, Debug)]
pub struct OstProgram(pub(super) PathBuf);

impl OstProgram {
    /// This program. Call it before anything else in `main`: when the process was started to be `ost`, this is `ost`,
    /// and ends the process in place of returning.
    pub fn this_one() -> Result<Self, Failure> {
        let name = std::env::args_os().next().map(PathBuf::from);
        if is_keeper() || name.is_some_and(|name| name.ends_with("ost")) {
            // Under `#[tokio::main]`, this thread could not start the runtime that `ost` needs.
            let ended = std::thread::spawn(|| Outstaff::new().main()).join();
            std::process::exit(if ended.is_ok_and(|code| code == std::process::ExitCode::SUCCESS) { 0 } else { 1 });
        }
        this_program().map(Self)
    }

    /// An installed `ost`, which must be of the same release as this crate.
    pub fn at(path: impl AsRef<Path>) -> Result<Self, Failure> {
        let path = path.as_ref();
        path.canonicalize()
            .map(Self)
            .map_err(cannot(format_args!("find {}", path.display()), "Give the path of `ost`."))
    }
}
