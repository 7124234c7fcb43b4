//! Leaving the office running, and stopping it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use outstaff_core::failure::Failure;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::this_program;
use crate::args::{Globals, UpOptions};
use crate::output::{Outcome, answer, cannot, json_line, write_out};
use crate::project::TeamSource;
use crate::state::{STATE_VARIABLE, StateDir};

/// How long `ost down` waits for running rounds to be handed back.
const STOP_WITHIN: Duration = Duration::from_secs(60);

/// Starts `ost up` as a process of its own, and returns once that is ready or has said why not.
pub(crate) fn detach(globals: &Globals, options: &UpOptions) -> Result<Outcome, Failure> {
    let project = TeamSource::find(globals)?.load()?;
    let state = StateDir::find(globals)?;
    // A running office keeps its log.
    drop(state.claim()?);
    let log = state.log();
    std::fs::rename(&log, log.with_added_extension("1")).ok();
    let start = || {
        let mut up = Command::new(this_program().map_err(std::io::Error::other)?);
        up.args(["up", "--detached", "--json", "--team"]).arg(&project.source.path);
        up.args(options.port.map(|port| format!("--port={port}"))).env(STATE_VARIABLE, state.path());
        // Appending lets someone empty the log while the office runs.
        let log = File::options().create(true).append(true).open(&log)?;
        let mut child = up.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log).spawn()?;
        let first_line = child.stdout.take().and_then(|out| BufReader::new(out).lines().next()).transpose()?;
        std::io::Result::Ok(first_line.and_then(|line| serde_json::from_str::<Value>(&line).ok()))
    };
    let said = start().map_err(cannot("start the office", "Try `ost up` without `--detach`."))?.unwrap_or_default();
    if said["event"] != "ready" {
        let silent =
            Failure::new("office.crashed", format!("The office ended before it was ready. See {}.", log.display()));
        return Err(serde_json::from_value(said["error"].clone()).unwrap_or(silent));
    }
    let text = format!(
        "{}\nIt runs in the background, and writes to {}. `ost down` stops it.",
        said["text"].as_str().unwrap_or_default(),
        log.display()
    );
    let answer = answer(
        text,
        json!({ "url": said["url"], "token": said["token"], "dashboard": said["dashboard"], "pid": said["pid"] }),
    );
    if !globals.json {
        return Ok(Outcome::Answer(answer));
    }
    // It is the line of `ost up --json`, and an answer like any other command's.
    let mut line = said;
    (line["text"], line["data"], line["links"]) = (answer.text.into(), answer.data, json!([]));
    write_out(&json_line(&line));
    Ok(Outcome::Nothing)
}

pub(crate) fn down(globals: &Globals) -> Result<Outcome, Failure> {
    let state = StateDir::find(globals)?;
    let Some((running, held)) = state.holder() else {
        let stopped = Outcome::of("The office is not running.", json!({ "stopped": false }));
        return state.unannounced().map_or(Ok(stopped), Err);
    };
    if running.embedded {
        let message = format!("This team is part of another program, the process {}. Stop it there.", running.pid);
        return Err(Failure::new("office.embedded", message));
    }
    let pid = Pid::from_raw(running.pid.cast_signed()).ok_or(rustix::io::Errno::SRCH);
    pid.and_then(|pid| kill_process(pid, Signal::TERM))
        .map_err(cannot(format_args!("signal process {}", running.pid), "Run this as the user who started it."))?;
    let (ended, has_ended) = mpsc::channel();
    std::thread::spawn(move || ended.send(held.lock_shared()));
    has_ended
        .recv_timeout(STOP_WITHIN)
        .map_err(|_| {
            let message =
                format!("The office is still stopping. `kill -9 {}` ends it at once, and loses nothing.", running.pid);
            Failure::new("office.still_running", message)
        })?
        .map_err(cannot("wait for the office", "See whether it has stopped with `ost status`."))?;
    Ok(Outcome::of("The office has stopped.", json!({ "stopped": true })))
}
