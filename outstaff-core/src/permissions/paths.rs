//! Paths as text, resolved without a file system. Parts of one may be known only at run time.

use std::path::Path;

/// Stands in a word for text that is known only at run time.
pub(super) const UNKNOWN: &str = "\0";

/// Stands in a word for the value of a variable whose name marks it as a credential.
pub(super) const CREDENTIAL: char = '\u{1}';

/// Both stand-ins.
pub(super) const RUN_TIME: [char; 2] = ['\0', CREDENTIAL];

pub(super) fn is_known(text: &str) -> bool {
    !text.contains(RUN_TIME)
}

/// `path` as seen from `cwd`, without `.` and `..`. It starts with `/`, or with a stand-in when its root is unknown.
pub(super) fn resolve(cwd: &str, path: &str) -> String {
    let base = if path.starts_with('/') || path.starts_with(RUN_TIME) { "" } else { cwd };
    let mut resolved = String::with_capacity(base.len() + path.len() + 1);
    resolved.push_str(base.trim_end_matches('/'));
    for (index, part) in path.split('/').enumerate() {
        match part {
            "" | "." => {}
            ".." => {
                let last = resolved.rfind('/').unwrap_or(0);
                if is_known(&resolved[last..]) {
                    resolved.truncate(last);
                } else {
                    resolved = UNKNOWN.to_owned();
                }
            }
            _ if index == 0 && part.starts_with(RUN_TIME) => resolved.push_str(part),
            _ => resolved.extend(["/", part]),
        }
    }
    if resolved.is_empty() { "/".to_owned() } else { resolved }
}

pub(super) fn absolute(path: &Path) -> String {
    resolve("/", &path.to_string_lossy())
}

/// What follows `root` in `path`, which is empty for `root` itself.
pub(super) fn below<'a>(root: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(root.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The first component, and the rest.
pub(super) fn split_first(path: &str) -> (&str, &str) {
    path.split_once('/').unwrap_or((path, ""))
}

pub(super) fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub(super) fn extension(path: &str) -> Option<&str> {
    Path::new(path).extension()?.to_str()
}
