//! `ost setup`: from a team file to the secrets, accounts and labels that it needs.

mod browser;
mod dialog;
mod drawer;

use std::collections::HashSet;

use clap::Args;
use outstaff_adapters::github::{WantedApp, wanted_apps};
use outstaff_core::failure::Failure;
use outstaff_core::team::System;
use outstaff_core::text::counted;
use outstaff_core::verbs::lookup;
use outstaff_ports::{Acting, AdapterContext, Need, Registry, random_token};
use serde_json::json;

use self::dialog::Dialog;
use self::drawer::Drawer;
use crate::apart::office::public_url;
use crate::apart::{AGENT_TOKEN, API_TOKEN, token_name};
use crate::args::Globals;
use crate::commands::doctor;
use crate::machine::Machine;
use crate::output::{Outcome, answer, indented};
use crate::project::TeamSource;
use crate::state::StateDir;

#[derive(Args)]
pub(crate) struct SetupOptions {
    /// Also create the statuses, labels and fields that the tracker lacks
    #[arg(long)]
    derive: bool,
}

pub(crate) async fn run(globals: &Globals, options: SetupOptions) -> Result<Outcome, Failure> {
    let (project, state) = (TeamSource::find(globals)?.load()?, StateDir::find(globals)?);
    let (mut drawer, dialog) = (Drawer::open(&state)?, Dialog::new(!globals.json));
    let machine = Machine::of(&state)?;
    let office = machine.context(&project, machine.launcher(&project));
    let has_human = options.derive && !project.team.humans().is_empty();
    let human = has_human.then(|| lookup::human(&project.team, globals.acting_as.as_deref())).transpose()?;
    let human = human.map(|index| office.acting_as(Acting::Human(index)));

    let mut paragraphs = make_apps(&office, &mut drawer, &dialog).await?;
    let needs = needs(project.registry(), &office, human.as_ref())?;
    for need in &needs {
        if need.is_met(&*office.secrets)? {
            continue;
        }
        let value = if need.is_random { Some(random_token()) } else { dialog.secret(need)? };
        if let Some(value) = value {
            drawer.put(&need.secret, &value)?;
            paragraphs.extend(need.is_random.then(|| format!("Made {}. {}", need.secret, need.how)));
        }
    }
    let folder = drawer.folder().display();
    paragraphs.push(format!("Saved {} in {folder}, a file each.", counted(drawer.saved.len(), "new secret")));

    let (mut derived, mut fault) = (Vec::new(), None);
    if options.derive {
        match project.registry().derive(human.as_ref().unwrap_or(&office)).await {
            Ok(added) if added.is_empty() => paragraphs.push("The tracker lacks nothing.".into()),
            Ok(added) => {
                paragraphs.push(format!("Added to the tracker: {}.", added.join(", ")));
                derived = added;
            }
            Err(error) => {
                let message = format!("Could not complete the tracker. {error}");
                paragraphs.push(message.clone());
                fault = Some(Failure::new("setup.not_derived", message));
            }
        }
    }

    let (missing, mut checks) = (missing(&office, needs)?, Vec::new());
    if missing.is_empty() {
        checks = doctor::examine_here(globals, state).await?;
        let (report, failure) = doctor::report(&checks);
        fault = fault.or(failure);
        paragraphs.push(format!("\n{report}"));
        paragraphs.extend(fault.is_none().then(|| "`ost up` starts the team.".into()));
    } else {
        let verdict = "Some secrets are missing. Run `ost setup` again once you have them.";
        paragraphs.extend(missing.iter().map(|it| format!("\nMISSING  {}\n{}", it.secret, indented(&it.how))));
        paragraphs.push(verdict.into());
        fault = fault.or(Some(Failure::new("setup.incomplete", verdict)));
    }
    let missing = Vec::from_iter(missing.iter().map(|need| json!({ "secret": need.secret, "how": need.how })));
    let data = json!({
        "folder": folder.to_string(), "saved": drawer.saved, "missing": missing, "derived": derived, "checks": checks,
    });
    Ok(Outcome::Verdict { answer: answer(paragraphs.join("\n"), data), styled: None, fault })
}

/// Everyone's, each once.
fn needs(registry: &Registry, office: &AdapterContext, human: Option<&AdapterContext>) -> Result<Vec<Need>, Failure> {
    let people = &office.team.people;
    let mut needs = vec![Need::random(API_TOKEN, "It opens the API of `ost office`.")];
    needs.extend(
        people
            .iter()
            .map(|person| Need::random(token_name(&person.handle), format!("`ost agent` takes it as {AGENT_TOKEN}."))),
    );
    let agents = people.iter().map(|person| office.acting_as(Acting::Agent(person.handle.clone())));
    for account in [office.clone()].into_iter().chain(agents).chain(human.cloned()) {
        needs.extend(registry.needs(&account)?);
    }
    let mut seen = HashSet::new();
    needs.retain(|need| seen.insert(need.secret.clone()));
    Ok(needs)
}

fn missing(office: &AdapterContext, needs: Vec<Need>) -> Result<Vec<Need>, Failure> {
    let app = |WantedApp { name, secrets: [id, key], .. }| {
        Need::new(key, format!("Let `ost setup` create the GitHub App {name}. Or make it yourself, and set {id} too."))
    };
    let mut missing: Vec<_> = wanted_apps(office, None)?.into_iter().map(app).collect();
    for need in needs {
        if !need.is_met(&*office.secrets)? {
            missing.push(need);
        }
    }
    Ok(missing)
}

/// Gives what the team file must be told afterwards.
async fn make_apps(office: &AdapterContext, drawer: &mut Drawer, dialog: &Dialog) -> Result<Vec<String>, Failure> {
    let wanted = wanted_apps(office, public_url()?.as_deref())?;
    let names = Vec::from_iter(wanted.iter().map(|app| app.name.as_str())).join(", ");
    if wanted.is_empty() || !dialog.agrees(&format!("The team needs these GitHub Apps: {names}.\nCreate them now?"))? {
        return Ok(Vec::new());
    }
    let made = browser::create(&wanted, drawer, dialog).await?;
    let mut corrections = Vec::new();
    for (app, made) in wanted.iter().zip(&made) {
        dialog.say(&format!("Install {} on {}:\n  {}", made.login, app.install_on, made.install_url));
        let person = app.agent.as_ref().and_then(|handle| office.team.person(handle));
        let is_named = |system| person.is_none_or(|person| person.identities.on(system) == Some(&made.login));
        if let Some(person) = person.filter(|_| !is_named(System::Vcs) && !is_named(System::Tracker)) {
            let (handle, login) = (&person.handle, &made.login);
            corrections
                .push(format!("In the team file, make \"{login}\" the GitHub login in {handle}'s `identities`."));
        }
    }
    dialog.agrees("Are they installed?")?;
    Ok(corrections)
}
