//! Reads the team's catalog, and keeps the rendered files in `work` up to date.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use outstaff_core::catalog::{Catalog, Files};
use outstaff_core::failure::Failure;
use outstaff_core::limits::{CATALOG_FILE_BYTES, CATALOG_FILES};
use outstaff_core::round::Home;
use outstaff_core::team::{Person, Team};
use outstaff_core::text::as_typed;
use outstaff_core::yaml::Severity;
use outstaff_ports::{Unreadable, read_text};
use walkdir::WalkDir;

use crate::engines::Engines;

/// The files of the catalog in a folder, with hidden ones left out. A folder that is not there has none.
pub fn read_catalog(folder: &Path) -> Result<Files, Failure> {
    let unreadable = |path: &Path, why: &dyn std::fmt::Display| {
        let message = format!("Could not read {}: {why} Or move it out of the catalog.", path.display());
        Failure::new("catalog.unreadable", message)
    };
    let mut files = Files::new();
    if !folder.try_exists().map_err(|error| unreadable(folder, &Unreadable::from(error)))? {
        return Ok(files);
    }
    let entries = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        let entry =
            entry.map_err(|error| unreadable(error.path().unwrap_or(folder), &format_args!("{error}. Mend it.")))?;
        let path = entry.path();
        if !entry.file_type().is_file() {
            continue;
        }
        if files.len() == CATALOG_FILES {
            return Err(unreadable(path, &format_args!("a catalog has at most {CATALOG_FILES} files. Remove some.")));
        }
        let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned();
        let text = fs::File::open(path).map_err(Unreadable::from).and_then(|file| read_text(file, CATALOG_FILE_BYTES));
        files.insert(name, as_typed(&text.map_err(|why| unreadable(path, &why))?));
    }
    Ok(files)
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
