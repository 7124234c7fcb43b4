//! Landlock, with no capabilities and no way to gain any.

mod seccomp;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use rustix::fs::{Gid, Mode, OFlags, Uid};
use rustix::thread::{
    CapabilitySet, CapabilitySets, set_capabilities, set_thread_groups, set_thread_res_gid, set_thread_res_uid,
};

use super::{Rules, SandboxGap};
use crate::users::User;

pub(super) const UNAVAILABLE: &str = "this kernel does not offer Landlock. Use Linux 5.13 or later with `landlock` in \
    its `lsm=` boot parameter, and in a container a seccomp profile that allows the `landlock_*` calls.";

// The first version of Landlock that governs each.
const MOVES: i32 = 2;
const TRUNCATION: i32 = 3;
const SIGNALS: i32 = 6;
const SOCKETS: i32 = 9;

/// The latest version of Landlock, of those that we know, whose rights this kernel has.
pub(super) fn level() -> i32 {
    (1..=SOCKETS).rev().find(|&level| governing(level).is_ok()).unwrap_or(0)
}

pub(super) fn gaps(level: i32) -> Vec<SandboxGap> {
    let needs = [(MOVES, SandboxGap::Moves), (SIGNALS, SandboxGap::Signals), (SOCKETS, SandboxGap::Sockets)];
    needs.into_iter().filter(|(needed, _)| level < *needed).map(|(_, gap)| gap).collect()
}

/// A command that confines itself just before it runs the program, so that its parent stays out of its reach.
/// The calling process must have one thread.
pub(crate) fn command(program: &Path, name: OsString, rules: &Rules) -> io::Result<Command> {
    let mut ruleset = Some(ruleset(rules).map_err(io::Error::other)?);
    let filter = seccomp::filter(rules.level).map_err(io::Error::other)?;
    let confine = move || {
        enforce(ruleset.take().ok_or(io::ErrorKind::InvalidInput)?)?;
        // With no new privileges, which Landlock has just set, not even root gets them back by running a program.
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        filter.as_deref().map_or(Ok(()), seccompiler::apply_filter).map_err(io::Error::other)
    };
    let mut command = Command::new(program);
    #[expect(unsafe_code, reason = "the keeper has one thread, so its fork holds no other thread's locks")]
    unsafe {
        command.arg0(name).pre_exec(confine)
    };
    Ok(command)
}

pub(crate) fn confine_thread(rules: &Rules, user: Option<User>) -> io::Result<()> {
    let ruleset = ruleset(rules).map_err(io::Error::other)?;
    if let Some((uid, gid)) = user.map(User::ids) {
        // The real and the saved ids stay root's, so that the agent's processes can neither signal nor trace it.
        set_thread_groups(&[])?;
        set_thread_res_gid(Gid::ROOT, gid, Gid::ROOT)?;
        set_thread_res_uid(Uid::ROOT, uid, Uid::ROOT)?;
    }
    // Checkouts cannot be kept without moving them.
    if rules.level < MOVES {
        return Ok(());
    }
    enforce(ruleset)
}

fn enforce(ruleset: RulesetCreated) -> io::Result<()> {
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
        _ => Ok(()),
    }
}

fn governing(level: i32) -> Result<Ruleset, RulesetError> {
    let abi = ABI::from(level);
    let files = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let files = files.handle_access(AccessFs::from_all(abi))?;
    if level < SIGNALS { Ok(files) } else { files.scope(Scope::from_all(abi)) }
}

fn ruleset(rules: &Rules) -> Result<RulesetCreated, RulesetError> {
    let abi = ABI::from(rules.level);
    // Best effort from here on only drops the rights for directories from the rule for a file.
    let mut ruleset = governing(rules.level)?.create()?.set_compatibility(CompatLevel::BestEffort);
    let change = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);
    for (paths, rights) in [(&rules.read, AccessFs::from_read(abi)), (&rules.write, change)] {
        // A link that a round left in a directory's place must not open what it points to.
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        for found in paths.iter().filter_map(|path| rustix::fs::open(path, flags, Mode::empty()).ok()) {
            ruleset = ruleset.add_rule(PathBeneath::new(found, rights))?;
        }
    }
    Ok(ruleset)
}
