//! What a command prints, and the status that it ends with.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use comfy_table::{Table, presets};
use outstaff_core::failure::Failure;
use outstaff_core::text::printable;
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::Answer;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();

/// How a command that ran to its end came out.
pub(crate) enum Outcome {
    /// It has an answer, whose text may hold anything that people wrote.
    Answer(Answer),
    /// It judged something. `styled` is the answer's text for a terminal, already safe to print.
    Verdict { answer: Answer, styled: Option<String>, fault: Option<Failure> },
    /// It has printed what it had to.
    Nothing,
}

pub(crate) fn answer(text: impl Into<String>, data: impl Serialize) -> Answer {
    Answer { text: text.into(), data: json!(data), links: Vec::new() }
}

impl Outcome {
    pub(crate) fn of(text: impl Into<String>, data: impl Serialize) -> Self {
        Self::Answer(answer(text, data))
    }
}

pub(crate) fn finish(outcome: Result<Outcome, Failure>, as_json: bool) -> ExitCode {
    let (answer, styled, fault) = match outcome {
        Ok(Outcome::Answer(answer)) => (Some(answer), None, None),
        Ok(Outcome::Verdict { answer, styled, fault }) => (Some(answer), styled, fault),
        Ok(Outcome::Nothing) => return ExitCode::SUCCESS,
        Err(failure) => (None, None, Some(failure)),
    };
    if as_json {
        let mut printed = answer.map_or_else(|| json!({}), |answer| json!(answer));
        if let Some(fault) = &fault {
            printed["error"] = json!(fault);
        }
        write_out(&json_line(&printed));
    } else if let Some(answer) = answer {
        let text = styled.unwrap_or_else(|| printable(&answer.text).into_owned());
        if !text.trim().is_empty() {
            writeln!(anstream::stdout(), "{}", text.trim_end()).ok();
        }
    } else if let Some(fault) = &fault {
        writeln!(anstream::stderr(), "{RED}error{RED:#}: {}", printable(fault.message.trim_end())).ok();
    }
    if fault.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub(crate) fn json_line(value: &Value) -> String {
    format!("{value}\n")
}

/// Writes to standard output, and says whether anyone still reads it.
pub(crate) fn write_out(text: &str) -> bool {
    let mut out = anstream::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).is_ok()
}

/// For `map_err`: a failure of the machine's, from what was being done and the remedy.
pub(crate) fn cannot<E: Display>(doing: impl Display, remedy: &str) -> impl FnOnce(E) -> Failure {
    move |error| Failure::new("system", format!("Could not {doing}: {error}. {remedy}"))
}

/// Rows in aligned columns, with no rules.
pub(crate) fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub(crate) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect()
}

/// The time of day on this machine.
pub(crate) fn time_of_day(at: Timestamp) -> String {
    let moment = jiff::Timestamp::from_millisecond(at.0).unwrap_or_default();
    moment.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%H:%M:%S").to_string()
}

/// A length of time, in its largest unit.
pub(crate) fn roughly(length: Duration) -> String {
    match length.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}
