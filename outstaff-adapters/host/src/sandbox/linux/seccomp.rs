//! Refusing some system calls that an older Landlock does not govern.

use std::collections::BTreeMap;

use rustix::process::{Pid, getpgid, getpid, getppid};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::{SIGNALS, TRUNCATION};

/// Each takes the process as its first argument.
const SIGNALLING: [i64; 6] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_open,
];

/// The filter for a keeper's programs, if this version of Landlock needs one and the architecture has one.
pub(super) fn filter(level: i32) -> Result<Option<BpfProgram>, BackendError> {
    let Some(architecture) = std::env::consts::ARCH.try_into().ok().filter(|_| level < SIGNALS) else {
        return Ok(None);
    };
    let when = |argument, is, value: i32| {
        let value = value.cast_unsigned().into();
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, is, value)?])
    };
    // The keeper and its launcher, their groups, and "every process".
    let ours = [Some(getpid()), getppid()].into_iter().flatten();
    let ours = ours.flat_map(|pid| [pid.as_raw_pid(), -Pid::as_raw(getpgid(Some(pid)).ok().or(Some(pid)))]);
    let at_us = ours.chain([-1]).map(|target| when(0, SeccompCmpOp::Eq, target)).collect::<Result<Vec<_>, _>>()?;
    let mut refused = BTreeMap::from(SIGNALLING.map(|call| (call, at_us.clone())));
    if level < TRUNCATION {
        // The usual ways to empty a file without opening it for writing.
        let mode = SeccompCmpOp::MaskedEq((libc::O_ACCMODE | libc::O_TRUNC).cast_unsigned().into());
        refused.insert(libc::SYS_truncate, Vec::new());
        refused.insert(libc::SYS_openat, vec![when(2, mode, libc::O_RDONLY | libc::O_TRUNC)?]);
    }
    let refusal = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, architecture)?.try_into().map(Some)
}
