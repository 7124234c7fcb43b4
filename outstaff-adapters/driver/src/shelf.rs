//! Bounding what a CLI keeps of its sessions, for one that never removes any.
//!
//! Each week's new sessions get a folder of their own, so that old ones go whole, databases and all.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use outstaff_core::ids::SessionId;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Launch, PortError, PortResult, ProcessGroup, SessionSpec};

const WEEK_MILLIS: i64 = 7 * 24 * 60 * 60 * 1000;

/// For how many weeks after its own a session is resumed. Its folder stays for one more, as a round may still use it.
const RESUMED_FOR_WEEKS: i64 = 4;

/// Makes the folder `$0`, and removes the other arguments.
const TIDY: &str = r#"mkdir -p -- "$0"; rm -rf -- "$@""#;

/// Where a CLI is to keep one session.
#[derive(Debug)]
pub struct Shelf {
    week: i64,
    folder: PathBuf,
}

impl Shelf {
    /// Readies the folder for a round's session below `place` in the agent's home, and removes those that are too old.
    /// It leaves the CLI's own id in `spec.resume`. `NotFound` means that the session is no longer kept.
    pub async fn open(
        place: &str,
        now: Timestamp,
        spec: &mut SessionSpec,
        group: &dyn ProcessGroup,
    ) -> PortResult<Self> {
        let all = spec.env.get(OsStr::new("HOME")).map_or(&*spec.temp_dir, Path::new).join(place);
        let of_week = |week: i64| Self { week, folder: all.join(week.to_string()) };
        let this_week = now.0 / WEEK_MILLIS;
        let (mut shelf, oldest) = (of_week(this_week), this_week - RESUMED_FOR_WEEKS);
        if let Some(id) = spec.resume.take() {
            let found = id.as_str().split_once('.').and_then(|(week, own)| Some((of_week(week.parse().ok()?), own)));
            let Some((kept, own)) = found.filter(|(it, _)| it.week >= oldest && it.folder.is_dir()) else {
                return Err(PortError::NotFound(format!("The session `{id}` is no longer kept.")));
            };
            shelf = kept;
            spec.resume = Some(own.into());
        }
        let expired = folders_before(oldest - 1, &all);
        if !expired.is_empty() || !shelf.folder.is_dir() {
            // Inside the sandbox, since a round may have left links there.
            let mut args: Vec<OsString> = vec!["-c".into(), TIDY.into(), shelf.folder.clone().into()];
            args.extend(expired);
            let (cwd, env) = (spec.work_dir.clone(), spec.env.clone());
            group.launch(Launch { program: "sh".into(), args, cwd, env, merge_output: false }).await?.exit.await?;
        }
        if !shelf.folder.is_dir() {
            let why = format!("Could not make {}. Remove what is in its way.", shelf.folder.display());
            return Err(PortError::NotSetUp(why));
        }
        Ok(shelf)
    }

    /// The folder, which exists.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The id by which a later round finds the session that the CLI calls `own`.
    pub fn session_id(&self, own: &str) -> SessionId {
        format!("{}.{own}", self.week).into()
    }
}

fn folders_before(week: i64, all: &Path) -> Vec<OsString> {
    let is_earlier = |name: OsString| name.to_string_lossy().parse().is_ok_and(|other: i64| other < week);
    let entries = std::fs::read_dir(all).into_iter().flatten().flatten();
    entries.filter(|entry| is_earlier(entry.file_name())).map(|entry| entry.path().into_os_string()).collect()
}
