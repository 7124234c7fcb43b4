//! Finding all that a keeper's programs have started.

use std::collections::{HashMap, HashSet};
use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

/// Something to send a signal to. Groups are preferred: a signal reaches all of one at once, so no member can fork
/// away from it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Group(Pid),
    Process(Pid),
}

impl Target {
    /// Whether the signal reached anything.
    pub(super) fn signal(self, signal: Signal) -> bool {
        match self {
            Self::Group(group) => kill_process_group(group, signal).is_ok(),
            Self::Process(process) => kill_process(process, signal).is_ok(),
        }
    }
}

/// Targets that cover this process's descendants, parents first, or `None` where no `/proc` tells of them. They cover
/// nothing else: a group lies within a session, and this process or a descendant began each of their sessions.
pub(super) fn find() -> Option<Vec<Target>> {
    let keeper = getpid();
    // The `/proc` of another PID namespace would name other processes by the same numbers.
    if pid(fs::read_link("/proc/self").ok()?.to_str()?)? != keeper {
        return None;
    }
    let mut children = HashMap::<_, Vec<_>>::new();
    for process in fs::read_dir("/proc").ok()?.filter_map(|entry| pid(entry.ok()?.file_name().to_str()?)) {
        if let Some((parent, group)) = parent_and_group(process) {
            children.entry(parent).or_default().push((process, group));
        }
    }
    let (mut parents, mut targets, mut seen) = (vec![keeper], Vec::new(), HashSet::new());
    while let Some(parent) = parents.pop() {
        for (process, group) in children.remove(&parent).unwrap_or_default() {
            parents.push(process);
            let target = if group == keeper { Target::Process(process) } else { Target::Group(group) };
            targets.extend(seen.insert(target).then_some(target));
        }
    }
    Some(targets)
}

fn parent_and_group(process: Pid) -> Option<(Pid, Pid)> {
    let stat = fs::read(format!("/proc/{}/stat", process.as_raw_pid())).ok()?;
    // `pid (name) state parent group …`, where the name may hold any byte.
    let after_name = stat.rsplit(|&byte| byte == b')').next()?;
    let mut fields = str::from_utf8(after_name).ok()?.split_whitespace().skip(1).map(pid);
    Some((fields.next()??, fields.next()??))
}

fn pid(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok().filter(|&number| number > 0)?)
}
