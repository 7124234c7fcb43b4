//! `ost up` and `ost down`.

pub(crate) mod agents;
pub(crate) mod assembly;
mod background;
mod front_desk;
mod history;
mod link;
mod office_store;
mod reload;
pub(crate) mod serving;
mod staff;
pub(crate) mod users;
mod verify;
mod voice;
mod watch;

use std::fmt::Write;

use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::office::Activity;
use outstaff_core::team::Person;
use outstaff_core::text::printable;
use outstaff_ports::{Stop, Watcher};
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;

pub(crate) use self::assembly::{Assembly, this_program};
pub(crate) use self::background::{detach, down};
pub(crate) use self::front_desk::{RELOAD, VERIFY};
pub(crate) use self::voice::Voice;
use crate::args::{Globals, UpOptions};
use crate::databases::{Databases, STANDING_BY};
use crate::outlet::{Outlet, start_logging};
use crate::output::{Outcome, cannot, json_line, write_out};
use crate::project::{Project, TeamSource};
use crate::state::StateDir;

/// The most agents that the greeting names.
const MOST_NAMED: usize = 6;

pub(crate) async fn run(globals: &Globals, options: UpOptions) -> Result<Outcome, Failure> {
    if options.detached {
        rustix::process::setsid().map_err(cannot("leave the terminal", "Run `ost up` without `--detach`."))?;
    }
    let project = TeamSource::find(globals)?.load()?;
    let (state, log, interrupted) = (StateDir::find(globals)?, start_logging(Level::INFO)?, on_interrupt()?);
    if !project.warnings.is_empty() {
        log.line(&project.warnings);
    }
    let outcome = async {
        if project.team.sandbox.users {
            users::make_way(&state, &this_program()?)?;
        }
        let voice = Voice::for_output(globals.json && !options.detached);
        let mut has_waited = false;
        let standing_by = || {
            has_waited = true;
            write_out(&(voice.say("standby", STANDING_BY) + "\n"));
        };
        let claim = Databases::of(&state)?.claim(&state, (!options.detached).then_some(standing_by));
        let Some(claim) = interrupted.unless_raised(claim).await.transpose()? else { return Ok(()) };
        let project = if has_waited { project.source.load()? } else { project };
        let Some(started) = interrupted.unless_raised(Assembly::start(&project, &state, claim, options.port)).await
        else {
            return Ok(());
        };
        let (assembly, watcher) = started?;
        let greeting = greeting(&project, &state, &assembly);
        write_out(&if globals.json {
            json_line(&ready(&assembly, &greeting))
        } else {
            format!("{greeting}\nCtrl-C stops it.\n\n")
        });
        // Whoever started a detached office reads that one line, and leaves.
        let out = if options.detached { Outlet::to(anstream::stderr()) } else { Outlet::to(anstream::stdout()) };
        stay_up(assembly, watcher, &interrupted, &out, voice, |activity| activity.what.is_headline()).await
    };
    let outcome = outcome.await;
    log.drain();
    outcome.map(|()| Outcome::Nothing)
}

/// The line that says that every agent is connected.
pub(crate) fn ready(assembly: &Assembly, text: &str) -> Value {
    json!({ "event": "ready", "url": assembly.url, "token": assembly.token.expose(), "dashboard": assembly.dashboard, "pid": std::process::id(), "text": text })
}

/// Tells what happens until the user interrupts or something breaks, and then stops everything.
pub(crate) async fn stay_up(
    mut assembly: Assembly,
    mut watcher: Box<dyn Watcher>,
    interrupted: &Stop,
    out: &Outlet,
    voice: Voice,
    shown: fn(&Activity) -> bool,
) -> Result<(), Failure> {
    let lines = out.clone();
    let telling = tokio::spawn(async move {
        while let Some(activity) = watcher.next().await {
            if shown(&activity) {
                lines.line(voice.tell(&activity));
            }
        }
    });
    let broken = interrupted.unless_raised(assembly.keep_up()).await;
    if assembly.claim.is_lost() {
        // The office may be waiting for an answer that will never come.
        telling.abort();
    }
    let stopped = assembly.stop().await;
    telling.await.ok();
    let outcome = broken.map_or(stopped, Err);
    if outcome.is_ok() {
        out.line(voice.say("stopped", "Stopped."));
    }
    out.drain();
    outcome
}

/// Raised by Ctrl-C or SIGTERM. A second one ends the process at once, which loses nothing either.
pub(crate) fn on_interrupt() -> Result<Stop, Failure> {
    let listen = |kind| signal(kind).map_err(cannot("listen for signals", "Check this user's limits."));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    // A parent that ignores this signal passes that on, and then no child's status can be read.
    drop(listen(SignalKind::child())?);
    let stop = Stop::new();
    let raised = stop.clone();
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        raised.raise();
        interrupt.recv().await;
        std::process::exit(130);
    });
    Ok(stop)
}

fn greeting(Project { team, .. }: &Project, state: &StateDir, assembly: &Assembly) -> String {
    let introduce = |person: &Person| {
        let runtime = team.integration(PortKind::Runtime, Some(person)).map_or("", |chosen| chosen.adapter.as_str());
        let runs_on = if runtime == "script" {
            "a script, not a model".to_owned()
        } else {
            format!("{} on {runtime}", person.model)
        };
        format!("{} ({}; {runs_on})", person.handle, person.role)
    };
    let mut people: Vec<_> = team.people.iter().take(MOST_NAMED).map(introduce).collect();
    people.extend(team.people.len().checked_sub(MOST_NAMED + 1).map(|more| format!("and {} more", more + 1)));
    let mut text = format!("{} is up at {}, with {}.\n", team.team.name, assembly.url, people.join(", "));
    let _ = writeln!(text, "Its state is in {}.\n", state.path().display());
    let _ = writeln!(text, "The dashboard, which `ost open` opens too:\n  {}\n", assembly.dashboard);
    if let Some(first) = team.people.first().filter(|_| team.integrations.tracker.is_some()) {
        let _ = writeln!(text, "  ost ticket create --assignee {} --title \"…\"", first.handle);
    }
    let _ = writeln!(text, "  ost status");
    if let Some(repo) = &assembly.primary_repo {
        let _ = writeln!(text, "  git pull outstaff {}", repo.default_branch);
    }
    printable(&text).into_owned()
}
