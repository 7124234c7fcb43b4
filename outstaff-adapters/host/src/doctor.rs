//! The doctor's checks of this machine.

use std::ffi::OsStr;
use std::path::Path;

use outstaff_core::doctor::Check;
use outstaff_ports::Launcher;

use crate::HostLauncher;

const OLDEST_GIT: (u32, u32) = (2, 31);

const MIB: u64 = 1 << 20;

/// With less than the first, a commit or a checkout may fail at any time; with less than the second, a build may.
const LITTLE_SPACE: (u64, u64) = (100 * MIB, 1024 * MIB);

/// Whether the git that rounds find is new enough.
pub async fn check_git(launcher: &dyn Launcher) -> Check {
    let fix = format!("Install git {}.{} or later, and put it on the PATH.", OLDEST_GIT.0, OLDEST_GIT.1);
    let env = launcher.base_env();
    // Left to search another `PATH` than ours, `Command` would copy this whole process, once for each agent.
    let Ok(program) = which::which_in("git", env.get(OsStr::new("PATH")), "/") else {
        return Check::fail("git", "There is no git on the PATH.", fix);
    };
    let mut git = tokio::process::Command::new(program);
    let said = match git.arg("--version").env_clear().envs(env).kill_on_drop(true).output().await {
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Err(error) => return Check::fail("git", format!("Could not run git: {error}."), fix),
    };
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some(version) if version >= OLDEST_GIT => Check::pass("git", format!("It is {said}.")),
        Some(_) => Check::fail("git", format!("It is {said}, which is too old."), fix),
        None => Check::fail("git", "`git --version` names no version.", fix),
    }
}

/// Whether a folder can be written, or else made, and has room.
pub fn check_space(folder: &Path) -> Check {
    let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let shown = existing.display();
    let disk = rustix::fs::access(existing, rustix::fs::Access::WRITE_OK).and_then(|()| rustix::fs::statvfs(existing));
    let free = match disk {
        Ok(disk) => disk.f_bavail.saturating_mul(disk.f_frsize),
        Err(error) => {
            let fix = "Give this user the folder, or choose another with OUTSTAFF_STATE_DIR.";
            return Check::fail("space", format!("{shown} cannot be written: {error}."), fix);
        }
    };
    let (message, fix) =
        (format!("{shown} has {} MiB free.", free / MIB), "Free some space there, or enlarge its volume.");
    match free {
        _ if free < LITTLE_SPACE.0 => Check::fail("space", message, fix),
        _ if free < LITTLE_SPACE.1 => Check::warn("space", message, fix),
        _ => Check::pass("space", message),
    }
}

/// Whether the sandbox can be had here, and what it lacks.
pub fn check_sandbox(launcher: &HostLauncher) -> Check {
    match launcher.sandbox_gaps() {
        Ok(gaps) if gaps.is_empty() => Check::pass("sandbox", "Rounds and checks are confined in full."),
        Ok(gaps) => {
            let (lacks, remedies): (Vec<_>, Vec<_>) = gaps.iter().map(|gap| (gap.lack(), gap.remedy())).unzip();
            Check::warn("sandbox", lacks.join(" "), remedies.join(" "))
        }
        Err(error) => {
            let fix = "Run the team on a system that has a sandbox, or accept the risk with `sandbox: off`.";
            Check::fail("sandbox", error.to_string(), fix)
        }
    }
}
