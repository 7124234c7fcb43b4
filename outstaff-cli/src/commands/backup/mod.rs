//! `ost backup` and `ost restore`. A backup is a folder laid out as a state directory, with its tables in SQLite.

mod files;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use outstaff_adapters::local::WorkplaceTables;
use outstaff_adapters::store::{OfficeTables, Pause};
use outstaff_core::failure::Failure;
use outstaff_core::text::counted;
use serde_json::json;
use tempfile::TempDir;

use self::files::FileCopy;
use super::store::{Snapshots, require_empty, require_filled};
use crate::args::Globals;
use crate::databases::{Databases, NO_STANDBY, signpost};
use crate::output::{Outcome, cannot};
use crate::state::StateDir;

/// The file by which a backup is known.
const LABEL: &str = "backup.json";

/// What is in a state directory and not in a copy of its files: its databases, its secrets, and what serves only one process.
fn left_out(state: &StateDir, databases: &Databases) -> Vec<PathBuf> {
    let own = Databases::own(state);
    let with_journals = |file: &Path| {
        ["", "-wal", "-shm"].map(|ending| PathBuf::from(OsString::from_iter([file.as_os_str(), ending.as_ref()])))
    };
    let passing = [LABEL, "office/lock", "workplace/checks"].map(|name| state.path().join(name));
    let more = [state.announcement(), state.log(), state.log().with_added_extension("1"), signpost(state)];
    // The key signs anyone in to the running office, and the clone's settings have its URL, which may hold a password.
    let secret = [state.own_secrets(), state.secrets(), state.dashboard_key_file(), state.team_clone()];
    let secret = secret.map(|path| std::path::absolute(&path).unwrap_or(path));
    own.files().chain(databases.files()).flat_map(with_journals).chain(passing).chain(more).chain(secret).collect()
}

/// A private folder that is removed unless it is kept.
fn draft_in(folder: &Path) -> Result<(TempDir, StateDir), Failure> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let draft = tempfile::Builder::new().prefix(".partial-").permissions(private).tempdir_in(folder);
    let draft = draft.map_err(cannot(format_args!("write in {}", folder.display()), "Check its permissions."))?;
    let state = StateDir::at(draft.path())?;
    state.create().map(|()| (draft, state))
}

/// Where a new backup goes, and the folder that it is in.
fn place(asked: &Path, state: &StateDir) -> Result<(PathBuf, PathBuf), Failure> {
    let remedy = "Name a new folder, outside the state directory, in one that exists.";
    let unusable = || cannot::<std::io::Error>(format!("back up to {}", asked.display()), remedy);
    let place = std::path::absolute(asked).map_err(unusable())?;
    let above = place.parent().unwrap_or(&place).canonicalize().map_err(unusable())?;
    if place.symlink_metadata().is_ok() || state.path().canonicalize().is_ok_and(|state| above.starts_with(state)) {
        return Err(Failure::new("backup.bad_place", format!("A backup cannot go to {}. {remedy}", asked.display())));
    }
    Ok((place, above))
}

pub(crate) async fn backup(globals: &Globals, folder: &Path) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let databases = Databases::of(&state)?;
    require_filled(&databases).await?;
    let (place, above) = place(folder, &state)?;
    let (draft, backup) = draft_in(&above)?;
    let mut files = FileCopy::new(state.path(), backup.path(), left_out(&state, &databases));

    // The tables, the forge's refs and the list of transcripts are all of one moment. The rest only grows, or is an
    // agent's, who must bear being cut short anyway.
    let office = Pause::begin::<OfficeTables>(&databases.office).await?;
    let workplace = Pause::begin::<WorkplaceTables>(&databases.workplace).await?;
    let snapshots = Snapshots::take(&databases).await?;
    files.copy_now("workplace")?;
    files.list_now("transcripts")?;
    tokio::try_join!(workplace.end(), office.end())?;

    let rows = snapshots.copy_to(&Databases::own(&backup)).await?;
    let files = files.finish()?;
    let label = json!({ "version": env!("CARGO_PKG_VERSION"), "at": jiff::Timestamp::now().to_string() });
    let finish = || {
        fs::write(backup.path().join(LABEL), format!("{label:#}\n"))?;
        flush(&above)?;
        fs::rename(draft.path(), &place)?;
        fs::File::open(&above)?.sync_all()
    };
    finish().map_err(cannot(format_args!("finish {}", place.display()), "Check the disk's free space."))?;
    let text = format!(
        "Backed up {} and {} to {}. `ost restore` brings them back.",
        counted(rows as usize, "row"),
        counted(files, "file"),
        place.display()
    );
    Ok(Outcome::of(text, json!({ "path": place.to_string_lossy(), "rows": rows, "files": files })))
}

pub(crate) async fn restore(globals: &Globals, folder: &Path) -> Result<Outcome, Failure> {
    let (state, backup) = (StateDir::find(globals)?, StateDir::at(folder)?);
    if !backup.path().join(LABEL).is_file() {
        let message = format!("{} is not a backup. Name a folder that `ost backup` made.", folder.display());
        return Err(Failure::new("backup.not_found", message));
    }
    let (databases, _claim) = (Databases::of(&state)?, state.claim()?);
    if ["workplace", "transcripts", "agents"].iter().any(|folder| state.has_entries_in(folder)) {
        let message = format!(
            "{} holds a team's state, and is left as it is. Move it away, or set OUTSTAFF_STATE_DIR to a new folder.",
            state.path().display()
        );
        return Err(Failure::new("state.not_empty", message));
    }
    require_empty(&databases).await?;

    // Opening a database may upgrade it, and the backup must stay as it is.
    let (_draft, scratch) = draft_in(state.path())?;
    let (kept, opened) = (Databases::own(&backup), Databases::own(&scratch));
    for (from, to) in kept.files().zip(opened.files()) {
        let copied = fs::File::open(from).and_then(|mut from| std::io::copy(&mut from, &mut fs::File::create(to)?));
        copied.map_err(cannot(format_args!("copy {}", from.display()), "Check the backup, and the disk's space."))?;
    }
    let snapshots = Snapshots::take(&opened).await?;
    let (databases, _lease) = databases.lease(NO_STANDBY).await?;
    let files = FileCopy::new(backup.path(), state.path(), left_out(&backup, &kept)).finish()?;
    flush(state.path()).map_err(cannot("write to the state directory", "Check the disk's free space."))?;
    let rows = snapshots.settle_in(&databases, &state).await?;
    let text = format!(
        "Restored {} to {}, and {} to {}. `ost up` goes on from there.",
        counted(files, "file"),
        state.path().display(),
        counted(rows as usize, "row"),
        databases.office
    );
    Ok(Outcome::of(text, json!({ "rows": rows, "files": files })))
}

/// Returns once all that was written to this folder's file system is on its disk.
fn flush(folder: &Path) -> std::io::Result<()> {
    let _folder = fs::File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(_folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    Ok(())
}
