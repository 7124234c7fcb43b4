//! Reads the team's catalog, and keeps the rendered files in `work` up to date.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use outstaff_core::catalog::{Catalog, Files};
use outstaff_core::failure::Failure;
use outstaff_core::round::Home;
use outstaff_core::team::{Person, Team};
use outstaff_core::yaml::Severity;
use walkdir::WalkDir;

use crate::engines::Engines;

/// The most that a catalog may hold. A model reads all of it.
const MOST_FILES: usize = 1000;
const MOST_BYTES: u64 = 256 << 10;

/// The files of the catalog in a folder, with hidden ones left out. A folder that is not there has none.
pub fn read_catalog(folder: &Path) -> Result<Files, Failure> {
    let unreadable = |path: &Path, why: &dyn std::fmt::Display| {
        let message = format!("Could not read {}: {why}. Mend it, or move it out of the catalog.", path.display());
        Failure::new("catalog.unreadable", message)
    };
    let mut files = Files::new();
    if !folder.try_exists().map_err(|error| unreadable(folder, &error))? {
        return Ok(files);
    }
    let entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let entry = entry.map_err(|error| unreadable(error.path().unwrap_or(folder), &error))?;
        let path = entry.path();
        if !entry.file_type().is_file() {
            continue;
        }
        if files.len() == MOST_FILES {
            return Err(unreadable(path, &format_args!("a catalog has at most {MOST_FILES} files")));
        }
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
        files.insert(name, read_text(path).map_err(|error| unreadable(path, &error))?);
    }
    Ok(files)
}

fn read_text(path: &Path) -> io::Result<String> {
    let file = fs::File::open(path)?;
    if file.metadata()?.len() > MOST_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} KiB", MOST_BYTES >> 10)));
    }
    Ok(io::read_to_string(file.take(MOST_BYTES))?.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Renders the person's files into their home, and returns the catalog that they come from.
pub(crate) fn set_up(
    team: &Team,
    person: &Person,
    team_dir: &Path,
    home: &Home,
    engines: &Engines,
) -> Result<Catalog, Failure> {
    let catalog = Catalog::with(read_catalog(&team_dir.join(team.catalog_path()))?);
    for (path, problems) in catalog.check() {
        if let Some(problem) = problems.iter().find(|problem| problem.severity == Severity::Error) {
            let message = format!("The catalog has errors, which `ost validate` lists. The first is {path}:{problem}");
            return Err(Failure::new("catalog.invalid", message));
        }
    }
    render(&catalog, team, person, home, engines).map(|()| catalog)
}

pub(crate) fn render(
    catalog: &Catalog,
    team: &Team,
    person: &Person,
    home: &Home,
    engines: &Engines,
) -> Result<(), Failure> {
    let mut files = Files::new();
    for layout in engines.layouts() {
        files.extend(catalog.working_files(team, person, home, layout)?);
    }
    write(home, &files).map_err(|error| unwritable(&home.work(), &error))
}

pub(crate) fn unwritable(folder: &Path, error: &io::Error) -> Failure {
    Failure::new("agent.home", format!("Could not write to {}: {error}. Check its permissions.", folder.display()))
}

/// Writes only what differs. `work` may hold other things, so only files that were rendered before are removed.
fn write(home: &Home, files: &Files) -> io::Result<()> {
    let (work, record) = (home.work(), home.private().join("rendered.json"));
    let before: Vec<String> = serde_json::from_slice(&fs::read(&record).unwrap_or_default()).unwrap_or_default();
    for stale in before.iter().filter(|&path| !files.contains_key(path)).map(PathBuf::from) {
        fs::remove_file(work.join(&stale)).or_else(ignore_missing)?;
        // A skill's folder, even empty, would still be offered by name.
        let mut folders = stale.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        let _ = folders.try_for_each(|folder| fs::remove_dir(work.join(folder)));
    }
    if !before.iter().eq(files.keys()) {
        fs::write(record, serde_json::to_vec(&Vec::from_iter(files.keys()))?)?;
    }
    for (path, text) in files.iter().map(|(path, text)| (work.join(path), text)) {
        if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            fs::create_dir_all(path.parent().unwrap_or(&work))?;
            fs::remove_file(&path).or_else(ignore_missing)?;
            fs::write(path, text)?;
        }
    }
    Ok(())
}

fn ignore_missing(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}
