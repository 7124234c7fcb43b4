//! `ost schedules`.

use outstaff_adapters::host::SystemClock;
use outstaff_core::failure::Failure;
use outstaff_core::office::ScheduleView;
use outstaff_core::text::counted;
use outstaff_core::time::Timestamp;
use outstaff_ports::{Clock, OfficeQueries};
use serde_json::json;

use crate::args::Globals;
use crate::output::{Outcome, columns, roughly};
use crate::project::TeamSource;
use crate::state::StateDir;

pub(crate) async fn run(globals: &Globals) -> Result<Outcome, Failure> {
    let (running, now) = (StateDir::find(globals)?.running(), SystemClock.now());
    let schedules = match &running {
        Some(office) => office.client()?.schedules().await?,
        None => {
            let team = TeamSource::find(globals)?.load()?.team;
            team.schedules.iter().map(|schedule| ScheduleView::planned(schedule, now)).collect()
        }
    };
    let table = columns(schedules.iter().map(|view| row(view, now)));
    let text = match running {
        _ if schedules.is_empty() => "The team has no schedule. Add one under `schedules` in the team file.".to_owned(),
        Some(_) => table,
        None => format!("{table}\n\nNone fires until `ost up` runs."),
    };
    Ok(Outcome::of(text, json!({ "schedules": schedules })))
}

fn row(ScheduleView { schedule, next, last, skipped, open }: &ScheduleView, now: Timestamp) -> Vec<String> {
    let role = schedule.role.iter().map(|role| format!("role:{role}"));
    let who = schedule.person.iter().map(ToString::to_string).chain(role).collect();
    let next = next.map(|at| format!("next {}, in {}", schedule.local_time(at), roughly(at.since(now))));
    let mut when = vec![next.unwrap_or_else(|| "never: no year has such a day".to_owned())];
    when.extend(last.map(|at| format!("last {}", schedule.local_time(at))));
    when.extend(open.as_ref().map(|item| format!("{} of {} is {}", item.id, item.person, item.status)));
    when.extend((*skipped > 0).then(|| format!("skipped {} since", counted(*skipped as usize, "time"))));
    vec![schedule.id.to_string(), who, format!("{} ({})", schedule.cron, schedule.timezone), when.join("\n")]
}
