//! Finding what the user has installed.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use outstaff_core::round::Env;

use crate::environment;

/// Their links lead elsewhere in the system, and there are thousands.
const SYSTEM_PROGRAMS: &[&str] = &["/usr/bin", "/usr/sbin"];

/// The directories on the `PATH` with what their programs need, and what the other variables point to. None of the
/// `homes` is taken for an installation.
pub(super) fn find(env: &Env, homes: &[PathBuf]) -> Vec<PathBuf> {
    let existing = |path: PathBuf| path.is_absolute().then(|| path.canonicalize().ok())?;
    let mut found: Vec<_> = environment::places(env).filter_map(existing).collect();
    for dir in env.get(OsStr::new("PATH")).into_iter().flat_map(std::env::split_paths).filter_map(existing) {
        if SYSTEM_PROGRAMS.iter().any(|system| dir == Path::new(system)) || homes.contains(&dir) {
            continue;
        }
        let entries = dir.read_dir().into_iter().flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        found.extend(links.flat_map(|link| installation(&link.path(), homes)));
        found.extend(beside(&dir, homes));
        found.push(dir);
    }
    found.sort();
    found.dedup();
    found
}

/// A program, with the package or the prefix that it was installed in.
pub(super) fn installation(program: &Path, homes: &[PathBuf]) -> Vec<PathBuf> {
    let runs = |file: &PathBuf| file.metadata().is_ok_and(|about| about.is_file() && about.mode() & 0o111 != 0);
    let Some(file) = program.canonicalize().ok().filter(runs) else { return Vec::new() };
    let packages = file.ancestors().filter(|dir| dir.ends_with("node_modules")).last().map(Path::to_owned);
    let around = packages.or_else(|| beside(file.parent()?, homes));
    around.into_iter().chain([file]).collect()
}

/// What the programs in a `bin` directory load: its whole prefix, where that is one toolchain's.
fn beside(bin: &Path, homes: &[PathBuf]) -> Option<PathBuf> {
    let prefix = bin.parent().filter(|_| bin.ends_with("bin"))?;
    if homes.iter().any(|home| home.starts_with(prefix)) || prefix.join(".git").exists() {
        return None;
    }
    // Its `share` and `state` hold the user's own data, key rings included.
    if prefix.ends_with(".local") {
        return prefix.join("lib").canonicalize().ok();
    }
    ["lib", "libexec", "pkg/tool"].iter().any(|dir| prefix.join(dir).is_dir()).then(|| prefix.to_owned())
}
