//! `ost catalog` and `ost role`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Subcommand;
use outstaff_core::catalog::{self, Catalog, Change, Files, role_file, stock_files};
use outstaff_core::failure::Failure;
use outstaff_core::ids::RoleId;
use outstaff_core::text::counted;
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, answer, cannot, columns};
use crate::project::{TeamSource, shown};

/// Holds the stock files as they were ejected, which an upgrade merges from.
const BASE_FILE: &str = ".base.json";

#[derive(Subcommand)]
pub(crate) enum CatalogAction {
    /// Copy the stock files beside the team file, to edit them. It overwrites nothing
    Eject {
        /// Only these files or folders, such as roles/developer.md [default: all]
        paths: Vec<String>,
    },
    /// Show how the team's files differ from the stock text that they came from
    Diff {
        /// Show instead what the stock catalog has changed since
        #[arg(long)]
        stock: bool,
    },
    /// Merge this version's stock catalog into the team's files, keeping the team's edits
    Upgrade,
}

#[derive(Subcommand)]
pub(crate) enum RoleAction {
    /// Start a role of the team's own, in its catalog
    New {
        /// Its name, such as tech-writer
        name: String,
        /// A role whose skill, duties and permission profile it starts with
        #[arg(long, value_name = "ROLE")]
        extends: Option<String>,
    },
}

/// The team's catalog as it is on disk. It need not be valid, since these commands help to mend it.
struct Folder {
    path: PathBuf,
    files: Files,
}

impl Folder {
    fn open(globals: &Globals) -> Result<Self, Failure> {
        let examined = TeamSource::find(globals)?.check()?;
        let path = examined.catalog_folder.clone().ok_or_else(|| examined.refusal())?;
        Ok(Self { files: outstaff_agent::read_catalog(&path)?, path })
    }

    fn base(&self) -> Result<Option<Files>, Failure> {
        let path = self.path.join(BASE_FILE);
        let base = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        base.map(Some).map_err(cannot(format_args!("read {}", shown(&path)), "Restore it from version control."))
    }

    /// A file is replaced whole, so that an interruption leaves the team's text or the new one.
    fn write(&self, name: &str, text: Option<&String>) -> Result<(), Failure> {
        let path = self.path.join(name);
        let replace = |text: &String| {
            let target = path.canonicalize().unwrap_or_else(|_| path.clone());
            let folder = target.parent().unwrap_or(&self.path);
            fs::create_dir_all(folder)?;
            let mut draft = tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
            draft.write_all(text.as_bytes())?;
            draft.persist(&target).map(drop).map_err(io::Error::from)
        };
        let written = text.map_or_else(|| fs::remove_file(&path), replace);
        written.map_err(cannot(format_args!("write {}", shown(&path)), "Check its permissions."))
    }

    fn write_base(&self, base: &Files) -> Result<(), Failure> {
        self.write(BASE_FILE, Some(&format!("{:#}\n", json!(base))))
    }
}

pub(crate) fn catalog(globals: &Globals, action: CatalogAction) -> Result<Outcome, Failure> {
    let folder = Folder::open(globals)?;
    match action {
        CatalogAction::Eject { paths } => eject(&folder, &paths),
        CatalogAction::Diff { stock } => diff(&folder, stock),
        CatalogAction::Upgrade => upgrade(&folder),
    }
}

fn eject(folder: &Folder, only: &[String]) -> Result<Outcome, Failure> {
    let stock = stock_files();
    let covers = |asked: &String, path: &String| std::path::Path::new(path).starts_with(asked);
    if let Some(unknown) = only.iter().find(|asked| !stock.keys().any(|path| covers(asked, path))) {
        let message = format!(
            "The stock catalog has no `{unknown}`. Name `roles`, `process`, `parts` or `templates`, or a file in one, \
             such as `roles/developer.md`."
        );
        return Err(Failure::new("catalog.unknown_file", message));
    }
    let mut base = folder.base()?.unwrap_or_else(|| stock.clone());
    let mut new = stock;
    new.retain(|path, _| only.is_empty() || only.iter().any(|asked| covers(asked, path)));
    let asked_for = new.len();
    new.retain(|path, _| !folder.files.contains_key(path));
    base.extend(new.clone());
    folder.write_base(&base)?;
    new.iter().try_for_each(|(path, text)| folder.write(path, Some(text)))?;

    let mut text = format!("Wrote {} to {}.", counted(new.len(), "file"), shown(&folder.path));
    text.extend((asked_for > new.len()).then(|| format!(" Left {} as found.", counted(asked_for - new.len(), "file"))));
    text += &format!("\nCommit the folder, {BASE_FILE} included. Agents take up your edits at the next `ost up`.");
    Ok(Outcome::of(text, json!({ "path": folder.path.to_string_lossy(), "written": Vec::from_iter(new.keys()) })))
}

fn diff(folder: &Folder, of_stock: bool) -> Result<Outcome, Failure> {
    let stock = stock_files();
    let base = folder.base()?.unwrap_or_else(|| stock.clone());
    let patches = catalog::diff(&base, if of_stock { &stock } else { &folder.files });
    let mut text: String = patches.values().map(String::as_str).collect();
    if text.is_empty() {
        text += if of_stock { "The stock catalog has no new text.\n" } else { "The team has changed nothing.\n" };
    }
    if !of_stock && base != stock {
        text += "The stock catalog has changed: see `ost catalog diff --stock`, and run `ost catalog upgrade`.";
    }
    Ok(Outcome::of(text, json!({ "files": patches, "outdated": base != stock })))
}

fn upgrade(folder: &Folder) -> Result<Outcome, Failure> {
    let Some(base) = folder.base()? else {
        let text = format!(
            "Nothing to upgrade: there is no {}, so nothing was ejected, and the stock catalog is this version's.",
            shown(&folder.path.join(BASE_FILE))
        );
        return Ok(Outcome::of(text, json!({ "changes": [] })));
    };
    let upgraded = catalog::upgrade(&base, &folder.files, &stock_files());
    for (path, _) in upgraded.changes.iter().filter(|(path, _)| upgraded.files.get(path) != folder.files.get(path)) {
        folder.write(path, upgraded.files.get(path))?;
    }
    // Last, so that an upgrade that was cut short is finished by the next one.
    if upgraded.base != base {
        folder.write_base(&upgraded.base)?;
    }

    let changes = &upgraded.changes;
    let conflicts = changes.iter().filter(|(_, change)| *change == Change::Conflict).count();
    let summary = match conflicts {
        0 => "The catalog is up to date.".to_owned(),
        _ => format!(
            "Conflicts are marked in {}: `ours` is your text, `theirs` the stock one. The team cannot start until you \
             have chosen; then run `ost catalog upgrade` again.",
            counted(conflicts, "file")
        ),
    };
    let rows = columns(changes.iter().map(|(path, change)| vec![change.to_string(), shown(&folder.path.join(path))]));
    let changes: Vec<_> = changes.iter().map(|(path, change)| json!({ "file": path, "change": change })).collect();
    Ok(Outcome::Verdict {
        answer: answer(format!("{rows}\n{summary}").trim_start(), json!({ "changes": changes })),
        styled: None,
        fault: (conflicts > 0).then(|| Failure::new("catalog.conflict", summary)),
    })
}

pub(crate) fn role(globals: &Globals, RoleAction::New { name, extends }: RoleAction) -> Result<Outcome, Failure> {
    let (folder, id) = (Folder::open(globals)?, RoleId::from(name));
    let text = catalog::new_role(&Catalog::with(folder.files.clone()), &id, extends.map(RoleId::from).as_ref())?;
    folder.write(&role_file(&id), Some(&text))?;
    let path = folder.path.join(role_file(&id));
    let text = format!("Wrote {}. Describe the role there, then give someone `role: {id}`.", shown(&path));
    Ok(Outcome::of(text, json!({ "role": id, "path": path.to_string_lossy() })))
}
