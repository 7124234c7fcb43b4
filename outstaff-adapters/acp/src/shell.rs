//! Our shell as a tool, for an agent whose own cannot be made to ask.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use outstaff_core::permissions::ToolCall;
use outstaff_core::round::Env;
use outstaff_driver::{permit, report_call, report_return};
use outstaff_ports::{Launch, Process, RoundHost, Tool};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};

pub(crate) const NAME: &str = "shell";

const USUAL_SECONDS: u64 = 600;
const MOST_SECONDS: u64 = 3600;

/// What the model gets of a long output: errors are at its start or at its end.
const HEAD_BYTES: usize = 10_000;
const TAIL_BYTES: usize = 20_000;

/// Runs the line `$1`, and kills all that it started if our end of the input is closed before it ends.
const LEASHED: &str = r#"exec 3<&0 </dev/null
(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &
leash=$!
if command -v bash >/dev/null; then bash -c "$1" 3<&-; else sh -c "$1" 3<&-; fi
status=$?
exec 2>/dev/null
kill -s KILL $leash
exit $status"#;

pub(crate) struct Shell {
    pub(crate) item_dir: PathBuf,
    pub(crate) env: Env,
}

pub(crate) fn tool() -> Tool {
    let about = "Runs a line in bash, with no input, and gives its output. Use it to search, build, test and run git. \
                 Each call is a new shell, which starts in your worktree, or in your scratch directory if you have none.";
    let properties = json!({
        "command": { "type": "string" },
        "cwd": { "type": "string", "description": "Another directory to start in." },
        "timeout_seconds": { "type": "integer", "description": format!("{USUAL_SECONDS}, or up to {MOST_SECONDS}.") },
    });
    let schema = json!({ "type": "object", "properties": properties, "required": ["command"] });
    Tool { name: NAME.into(), about: about.into(), schema, call: ToolCall::Other(NAME.into()) }
}

impl Shell {
    pub(crate) async fn call(&self, host: &dyn RoundHost, options: &Value) -> Result<String, String> {
        let line = options["command"].as_str().ok_or("Give the line as `command`.")?;
        let cwd = options["cwd"].as_str().map_or_else(|| self.item_dir.clone(), |cwd| self.item_dir.join(cwd));
        let seconds = options["timeout_seconds"].as_u64().unwrap_or(USUAL_SECONDS).clamp(1, MOST_SECONDS);
        report_call(host, NAME, line);
        permit(host, &ToolCall::Shell { line: line.into(), cwd: cwd.clone() })?;
        let ran = self.run(host, line, cwd, seconds).await;
        report_return(host, ran.is_ok(), ran.as_ref().unwrap_or_else(|output| output));
        ran
    }

    async fn run(&self, host: &dyn RoundHost, line: &str, cwd: PathBuf, seconds: u64) -> Result<String, String> {
        let args = ["-c", LEASHED, "sh", line].map(Into::into).into();
        let launch = Launch { program: "/bin/sh".into(), args, cwd, env: self.env.clone(), merge_output: true };
        let Process { stdin: leash, stdout, exit, .. } =
            host.processes().launch(launch).await.map_err(|error| error.to_string())?;
        let mut reading = Box::pin(read_ends(stdout));
        let Ok(output) = tokio::time::timeout(Duration::from_secs(seconds), &mut reading).await else {
            drop(leash);
            return Err(format!("{}\nIt was ended after {seconds} s.", reading.await));
        };
        match exit.await.map_err(|error| error.to_string())? {
            status if status.success() => Ok(output),
            status => Err(format!("{output}\nIt failed ({status}).")),
        }
    }
}

async fn read_ends(mut stream: impl AsyncRead + Unpin) -> String {
    let (mut head, mut tail, mut left_out) = (Vec::new(), VecDeque::<u8>::new(), 0);
    let _ = (&mut stream).take(HEAD_BYTES as u64).read_to_end(&mut head).await;
    let mut piece = vec![0; 64 << 10];
    while let Ok(count @ 1..) = stream.read(&mut piece).await {
        tail.extend(&piece[..count]);
        left_out += tail.drain(..tail.len().saturating_sub(TAIL_BYTES)).len();
    }
    if left_out > 0 {
        head.extend(format!("\n[{left_out} bytes left out]\n").bytes());
    }
    head.extend(tail);
    String::from_utf8_lossy(&head).trim_end().to_owned()
}
