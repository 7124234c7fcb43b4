//! `ost open`, and the links that sign in to the dashboard.

use std::process::{Command, Stdio};
use std::time::Duration;

use clap::Args;
use outstaff_adapters::dashboard::Invitation;
use outstaff_adapters::host::SystemClock;
use outstaff_core::failure::Failure;
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::{Answer, lookup};
use outstaff_ports::Clock;
use serde_json::json;

use crate::args::Globals;
use crate::output::Outcome;
use crate::project::TeamSource;
use crate::state::StateDir;

/// For a link that is printed, and so may be clicked later.
const PRINTED_LINK_LASTS: Duration = Duration::from_secs(24 * 60 * 60);

/// For one that a browser is started with, on a command line that other users can read.
const OPENED_LINK_LASTS: Duration = Duration::from_secs(2 * 60);

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Args)]
pub(crate) struct OpenOptions {
    /// A ticket, a pull request, a work item or an agent [default: what needs you]
    what: Option<String>,
    /// Only print a link that signs in
    #[arg(long)]
    print: bool,
}

/// What a printed link allows this human, or else the first.
pub(crate) fn printed(human: String, now: Timestamp) -> Invitation {
    Invitation { human, until: now + PRINTED_LINK_LASTS, once: false }
}

pub(crate) fn run(globals: &Globals, options: OpenOptions) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let url = crate::apart::office::public_url()?.unwrap_or(state.require_running()?.url);
    let key = state.dashboard_key()?;
    let human = match globals.acting_as.as_deref() {
        None => String::new(),
        identity => {
            let team = TeamSource::find(globals)?.load()?.team;
            team.humans()[lookup::human(&team, identity)?].name.clone()
        }
    };
    let link = |invitation: &Invitation| key.link(&url, invitation, options.what.as_deref());
    let brief = Invitation { human: human.clone(), until: SystemClock.now() + OPENED_LINK_LASTS, once: true };
    let opened = !options.print && !globals.json && start_browser(&link(&brief));
    let link = link(&printed(human, SystemClock.now()));
    let text = if opened {
        format!("Opening the dashboard. If no browser comes up, use this link:\n{link}")
    } else {
        link.clone()
    };
    Ok(Outcome::Answer(Answer { text, data: json!({ "url": link }), links: vec![link] }))
}

/// It is not waited for: a browser that was not running yet lasts as long as its window.
pub(crate) fn start_browser(link: &str) -> bool {
    let mut opener = Command::new(std::env::var_os("BROWSER").unwrap_or_else(|| OPENER.into()));
    opener.arg(link).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().is_ok()
}
