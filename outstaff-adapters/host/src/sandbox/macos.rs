//! Seatbelt, by way of `sandbox-exec`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use outstaff_core::sandbox::seatbelt_profile;

use super::{Rules, SandboxGap, real};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

pub(super) const UNAVAILABLE: &str = "this system has no /usr/bin/sandbox-exec. Use Linux or macOS.";

pub(super) fn level() -> i32 {
    Path::new(SANDBOX_EXEC).is_file().into()
}

pub(super) fn gaps(_level: i32) -> Vec<SandboxGap> {
    Vec::new()
}

/// A command that runs the program in the sandbox.
pub(crate) fn command(program: &Path, _name: OsString, rules: &Rules) -> io::Result<Command> {
    // A link that a round left in a directory's place must not open what it points to.
    let place = |path: &Path| path.parent().zip(path.file_name()).map(|(parent, name)| real(parent).join(name));
    let places =
        |paths: &[OsString]| -> Vec<PathBuf> { paths.iter().filter_map(|path| place(path.as_ref())).collect() };
    let mut command = Command::new(SANDBOX_EXEC);
    command.arg("-p").arg(seatbelt_profile(&places(&rules.read), &places(&rules.write))).arg(program);
    Ok(command)
}

/// Seatbelt confines only whole processes.
pub(crate) fn confine_thread(_rules: &Rules, _user: Option<crate::users::User>) -> io::Result<()> {
    Ok(())
}
