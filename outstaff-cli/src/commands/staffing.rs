//! `ost hire` and `ost fire`.

use std::io::Write;

use clap::Args;
use outstaff_adapters::local::OpenTables;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Handle, TicketKey};
use outstaff_core::team::staffing::{self, Recruit};
use outstaff_core::text::clip;
use outstaff_office::{let_go, tend_vault};
use outstaff_ports::{AdapterContext, Registry, VerbRunner};
use serde_json::{Value, json};

use crate::args::Globals;
use crate::databases::{Databases, NO_STANDBY};
use crate::machine::Machine;
use crate::output::{Outcome, cannot};
use crate::project::{Document, Project, TeamSource, shown};
use crate::state::StateDir;
use crate::up::RELOAD;
use crate::up::assembly::open_workplace;

#[derive(Args)]
pub(crate) struct HireOptions {
    /// The agent's short name
    handle: String,
    /// Its role, such as developer or reviewer
    #[arg(long)]
    role: String,
    /// Its name [default: the handle, with a capital]
    #[arg(long)]
    name: Option<String>,
    /// Its model [default: that of the last of `people`]
    #[arg(long)]
    model: Option<String>,
}

pub(crate) async fn hire(globals: &Globals, options: HireOptions) -> Result<Outcome, Failure> {
    let HireOptions { handle, role, name, model } = options;
    let recruit = Recruit { handle: handle.into(), role: role.into(), name, model: model.map(Into::into) };
    let (state, source, handle) = (StateDir::find(globals)?, TeamSource::find(globals)?, &recruit.handle);
    let _held = source.hold()?;
    let before = source.clone().load()?;
    let (project, mut text) = match before.team.person(handle) {
        Some(person) if person.role != recruit.role => {
            let message =
                format!("{handle} is on the team already, as {}. Change the role in the team file.", person.role);
            return Err(Failure::new("person.exists", message));
        }
        Some(_) => (before, format!("{handle} is on the team already.")),
        None => {
            let hired = staffing::hire(&Document::read(&source.path)?.text, &before.team, &recruit)?;
            let project = source.clone().load_text(hired.clone()).map_err(unwritten)?;
            save(&source, &hired)?;
            (project, format!("{handle} is hired as {}, in {}.", recruit.role, shown(&source.path)))
        }
    };
    if reload(&state, handle, true).await?.is_some() {
        text += " The office has started the agent.";
    } else {
        let provide = async |registry: &Registry, context: &AdapterContext| match (
            registry.vault_admin(context).await?,
            context.team.person(handle),
        ) {
            (Some(admin), Some(person)) => Ok(tend_vault(&*admin, &context.team, person).await.map(drop)?),
            _ => Ok(()),
        };
        with_no_office(&project, &state, provide).await?;
        text += " `ost up` starts the agent.";
    }
    Ok(Outcome::of(format!("{text}\n{}", project.warnings), json!({ "person": project.team.person(handle) })))
}

pub(crate) async fn fire(globals: &Globals, handle: Handle) -> Result<Outcome, Failure> {
    let (state, source) = (StateDir::find(globals)?, TeamSource::find(globals)?);
    let _held = source.hold()?;
    let (project, mut tickets) = (source.clone().load()?, Vec::new());
    let leaver = project.team.person(&handle);
    if let Some(leaver) = leaver {
        let fired = staffing::fire(&Document::read(&source.path)?.text, &project.team, &handle)?;
        source.clone().load_text(fired.clone()).map_err(unwritten)?;
        if state.holder().is_none() {
            tickets =
                with_no_office(
                    &project,
                    &state,
                    async |registry, context| Ok(let_go(registry, context, leaver).await?),
                )
                .await?;
        }
        save(&source, &fired)?;
    }
    let mut problem = None;
    if let Some(mut reloaded) = reload(&state, &handle, false).await? {
        problem = reloaded["problem"].as_str().map(str::to_owned);
        tickets = serde_json::from_value(reloaded["handedBack"].take()).unwrap_or_default();
    }
    let mut text = match leaver {
        Some(_) => format!("{handle} is no longer on the team. The agent's vault, home and pull requests are kept."),
        None => format!("{} is not on the team. `ost team` lists who is.", clip(handle.as_str(), 80)),
    };
    if !tickets.is_empty() {
        text += &format!("\nHanded back: {}.", Vec::from_iter(tickets.iter().map(TicketKey::as_str)).join(", "));
    }
    let mut data = json!({ "fired": leaver.is_some(), "handedBack": tickets });
    if let Some(problem) = problem {
        text += &format!(
            "\nThe agent may still have its tickets, or access to its vault. {problem}\nRun `ost fire {handle}` again \
             once that is mended, before the office restarts."
        );
        data["problem"] = problem.into();
    }
    Ok(Outcome::of(text, data))
}

/// The problems are those of a text that the user does not have, so there is no file for them to correct.
fn unwritten(failure: Failure) -> Failure {
    let Some((_, problems)) = failure.message.split_once("\n\n") else { return failure };
    let message = format!("Nothing was changed, since the team file would then have these errors.\n\n{problems}");
    Failure { message, ..failure }
}

/// Has a running office read its team file, after which the person must be on its team or not. `None` if none runs.
async fn reload(state: &StateDir, person: &Handle, on_team: bool) -> Result<Option<Value>, Failure> {
    if state.holder().is_none() {
        return Ok(None);
    }
    let reloaded = async {
        let data = state.office()?.run(RELOAD, json!({ "fired": (!on_team).then_some(person) }), None).await?.data;
        if data["people"].as_array().is_some_and(|people| people.contains(&json!(person))) != on_team {
            return Err(Failure::new(
                "team.other",
                "It was started with another team file. Name that one with `--team`.",
            ));
        }
        Ok(Some(data))
    };
    reloaded.await.map_err(|failure| Failure {
        message: format!("The team file is written, but the running office has not taken it up. {}", failure.message),
        ..failure
    })
}

/// Does something with the office's own access, in its place.
async fn with_no_office<T>(
    project: &Project,
    state: &StateDir,
    work: impl AsyncFnOnce(&Registry, &AdapterContext) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (claim, context) =
        (Databases::of(state)?.claim(state, NO_STANDBY).await?, Machine::of(state)?.usable_context(project)?);
    let tables = OpenTables::at(&claim.databases.workplace, context.clock.clone()).await?;
    let workplace = open_workplace(project, state, tables, &context, "http://127.0.0.1").await?;
    let done = work(&project.registry().clone().with(workplace.adapter()), &context).await;
    workplace.close().await;
    done
}

/// Replaces the file whole or not at all, with its permissions, and where it really is if it is a link.
fn save(source: &TeamSource, text: &str) -> Result<(), Failure> {
    let save = || {
        let path = source.path.canonicalize()?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        draft.as_file().set_permissions(path.metadata()?.permissions())?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_data()?;
        std::io::Result::Ok(draft.persist(path).map(drop)?)
    };
    save().map_err(cannot(format_args!("write {}", shown(&source.path)), "Check its folder's permissions."))
}
