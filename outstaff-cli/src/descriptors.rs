//! The limit on open files.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const MOST_FILES: u64 = 65_536;

/// The usual soft limit, 1,024 or even 256, is less than a large team's agents need.
pub(crate) fn allow_many() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(MOST_FILES, |maximum| maximum.min(MOST_FILES));
    setrlimit(Resource::Nofile, Rlimit { current: limit.current.map(|current| current.max(wanted)), ..limit }).ok();
}
