//! `ost init`.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use outstaff_core::failure::Failure;
use outstaff_core::team::{self, starter};
use serde_json::json;

use crate::args::Globals;
use crate::git::Checkout;
use crate::output::{Outcome, cannot};
use crate::project::{TEAM_FILE, TeamSource, current_dir, variable};
use crate::remote;

pub(crate) fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let checkout = Checkout::around(&current_dir()?)?;
    let named = globals.team.clone().or_else(|| variable("OUTSTAFF_TEAM_FILE"));
    let path = named.unwrap_or_else(|| checkout.top.join(TEAM_FILE));
    let created = TeamSource::named(&globals.outstaff, &path).is_err();
    if created {
        write_starter(globals, &checkout, &if path.is_dir() { path.join("team.yaml") } else { path.clone() })?;
    }
    let project = TeamSource::named(&globals.outstaff, &path)?.load()?;
    let shown = project.source.path.strip_prefix(&checkout.top).unwrap_or(&project.source.path).display();
    let mut text = if created {
        format!("Wrote {shown}: Sam, a developer on Claude Code, with the built-in forge and tracker.\n")
    } else {
        format!("Kept {shown} as it is.\n")
    };
    if let Some(day) = project.team.budgets.day.filter(|_| created) {
        let _ =
            writeln!(text, "Its budget is {day} a day, at API list prices. Work stops there: `budgets.day` sets it.");
    }
    let remote = remote::add(&checkout, &project);
    match &remote {
        Ok(_) => text += "Added the git remote `outstaff`, from which you pull merged work.\n",
        Err(failure) => text += &format!("Did not add the git remote. {}\n", failure.message),
    }
    if checkout.git(&["rev-parse", "--verify", "HEAD"]).is_err() {
        text += "This repository has no commit yet. Make one first: agents start from what is committed.\n";
    }
    let first = project.team.people.first().map_or("sam", |person| person.handle.as_str());
    let _ = write!(
        text,
        "\nNext:\n  ost up\n  ost ticket create --assignee {first} --title \"What you want done\"    # in another terminal"
    );
    Ok(Outcome::of(
        text,
        json!({ "path": project.source.path.to_string_lossy(), "created": created, "remote": remote.is_ok() }),
    ))
}

fn write_starter(globals: &Globals, checkout: &Checkout, path: &Path) -> Result<(), Failure> {
    let unwritable =
        || cannot::<std::io::Error>(format!("write {}", path.display()), "Check the folder's permissions.");
    std::fs::create_dir_all(path.parent().unwrap_or(path)).map_err(unwritable())?;
    let root = TeamSource::at(&globals.outstaff, path)?.project_root().to_owned();
    let url = match root.strip_prefix(&checkout.top).map(|below| below.iter().count()) {
        Ok(0) => ".".to_owned(),
        Ok(depth) => vec![".."; depth].join("/"),
        Err(_) => checkout.top.to_string_lossy().into_owned(),
    };
    let user_name = checkout.setting("user.name").or_else(|| std::env::var("USER").ok());
    let text = starter(&team::Project {
        folder: &checkout.top.file_name().unwrap_or_default().to_string_lossy(),
        url: Some(&url),
        user_name: user_name.as_deref(),
        user_email: checkout.setting("user.email").as_deref(),
        default_branch: None,
    });
    std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(unwritable())
}
