//! `ost transcript`. It reads the state directory, so it needs no running office.

use std::fmt::Write;

use clap::Args;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{ItemId, RunId};
use outstaff_core::office::ItemHistory;
use outstaff_core::scheduler::Run;
use outstaff_core::text::{clip, counted, printable};
use outstaff_core::transcript::Line;
use outstaff_core::work::TranscriptEntry;
use outstaff_ports::Store;
use serde_json::json;

use super::work::what_it_is;
use crate::args::Globals;
use crate::output::{BOLD, DIM, Outcome, answer, roughly, time_of_day};
use crate::state::StateDir;

/// As wide as a time of day and the space after it.
const MARGIN: &str = "          ";

#[derive(Args)]
pub(crate) struct TranscriptOptions {
    /// A run such as w12.1, or a work item such as w12 for its latest run
    run: String,
    /// Show the prompts in full
    #[arg(long)]
    prompts: bool,
}

pub(crate) async fn run(globals: &Globals, options: TranscriptOptions) -> Result<Outcome, Failure> {
    let unknown = || {
        let message = format!("There is no run `{}`. `ost ledger show` lists the latest.", clip(&options.run, 40));
        Failure::new("run.not_found", message)
    };
    let named = options.run.parse::<RunId>().ok();
    let item: ItemId = named.map(|run| run.item).or_else(|| options.run.parse().ok()).ok_or_else(unknown)?;
    let state = StateDir::find(globals)?;
    let store = state.open_store().await?;
    let mut found = store.look_up(&ItemHistory::lookup(item)).await?;
    found.records.extend(store.look_up(&ItemHistory::lookup_runs(&found)).await?.records);
    store.close().await;
    let history = ItemHistory::assemble(item, found).map_err(|_| unknown())?;
    let run = history.runs.iter().rfind(|run| named.is_none_or(|id| id == run.id)).ok_or_else(unknown)?;

    let parts = outstaff_office::read_transcript(&state.transcripts(), run).await?;
    let styled = story(&history, run, &parts, options.prompts);
    let data = json!({ "run": run, "person": history.item.person, "steps": parts.concat() });
    let answer = answer(anstream::adapter::strip_str(&styled).to_string(), data);
    Ok(Outcome::Verdict { answer, styled: Some(styled), fault: None })
}

fn story(ItemHistory { item, .. }: &ItemHistory, run: &Run, parts: &[Vec<Line>], prompts: bool) -> String {
    let took = run.ended_at.map(|end| format!(" after {}", roughly(end.since(run.started_at)))).unwrap_or_default();
    let title = format!("Run {} of {}: {}", run.id, item.person, what_it_is(item));
    let facts = format!("{}, {} on {}: {}{took}", run.started_at, run.model, run.runtime, run.state);
    let mut text = format!("{BOLD}{}{BOLD:#}\n{}\n\n", printable(&title), printable(&facts));
    let told: Vec<String> = parts.iter().map(|lines| lines.iter().map(|line| step(line, prompts)).collect()).collect();
    text += &told.join(&format!("\n{DIM}It was cut short here, and went on.{DIM:#}\n\n"));
    if parts.is_empty() {
        text += "No step of it was recorded.";
    }
    text
}

fn step(Line { at, step, .. }: &Line, prompts: bool) -> String {
    let plain = anstyle::Style::new();
    let (timed, style, words) = match step {
        TranscriptEntry::Asked { text } if prompts => (true, DIM, text.clone()),
        TranscriptEntry::Asked { text } => {
            (true, DIM, format!("A prompt of {}; `--prompts` shows it.", counted(text.lines().count(), "line")))
        }
        TranscriptEntry::Told { by, text } => (true, BOLD, format!("A message from {by}: {text}")),
        TranscriptEntry::Said { text } => (true, plain, text.clone()),
        TranscriptEntry::Called { tool, input } => (true, BOLD, format!("[{tool}] {input}")),
        TranscriptEntry::Returned { ok, output } => (false, DIM, format!("{} {output}", if *ok { "✓" } else { "✗" })),
        TranscriptEntry::Denied { rule, reason } => (false, plain, format!("✗ Denied by {rule}: {reason}")),
    };
    let mut text = String::new();
    for (index, line) in printable(words.trim_end()).lines().enumerate() {
        let margin = if timed && index == 0 { format!("{DIM}{}{DIM:#}  ", time_of_day(*at)) } else { MARGIN.into() };
        let _ = writeln!(text, "{margin}{style}{line}{style:#}");
    }
    text
}
