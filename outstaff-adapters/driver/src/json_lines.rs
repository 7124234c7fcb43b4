//! A program that exchanges a JSON object per line over its standard streams.

use std::pin::Pin;
use std::process::ExitStatus;

use outstaff_core::limits::{PROGRAM_MESSAGE_BYTES, in_units};
use outstaff_ports::{PortResult, Process};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::read_tail;

/// Both directions carry requests, so sending never waits, and standard error is drained all the while.
pub struct JsonLines {
    input: Option<mpsc::UnboundedSender<String>>,
    output: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    line: Vec<u8>,
    skipping: bool,
    exit: Pin<Box<dyn Future<Output = PortResult<ExitStatus>> + Send>>,
    errors: AbortOnDropHandle<String>,
    _writer: AbortOnDropHandle<()>,
}

impl JsonLines {
    /// Takes over a program's streams.
    pub fn new(Process { mut stdin, stdout, stderr, exit }: Process) -> Self {
        let (input, mut lines) = mpsc::unbounded_channel::<String>();
        let writer = tokio::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        Self {
            input: Some(input),
            output: BufReader::new(stdout),
            line: Vec::new(),
            skipping: false,
            exit,
            errors: AbortOnDropHandle::new(tokio::spawn(read_tail(stderr))),
            _writer: AbortOnDropHandle::new(writer),
        }
    }

    /// Queues a frame. If the program has gone, [`next`](Self::next) tells of that.
    pub fn send(&self, frame: &Value) {
        if let Some(input) = &self.input {
            let _ = input.send(format!("{frame}\n"));
        }
    }

    /// The next line of at most [`PROGRAM_MESSAGE_BYTES`], or `None` once the program's output has ended. Safe to cancel.
    pub async fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            let room = (PROGRAM_MESSAGE_BYTES - self.line.len()) as u64;
            (&mut self.output).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.ends_with(b"\n") {
                if !std::mem::take(&mut self.skipping) {
                    return Some(line);
                }
                tracing::warn!("skipped a line of more than {} from a runtime", in_units(PROGRAM_MESSAGE_BYTES));
            } else if line.len() == PROGRAM_MESSAGE_BYTES {
                self.skipping = true;
            } else {
                return None;
            }
        }
    }

    /// Closes the program's input, waits for it to end, and says how it did: its status and the end of its errors.
    pub async fn finish(mut self) -> String {
        self.input = None;
        while self.next().await.is_some() {}
        let status = self.exit.await.map_or_else(|error| error.to_string(), |status| status.to_string());
        match self.errors.await {
            Ok(errors) if !errors.is_empty() => format!("{status}\n{errors}"),
            _ => status,
        }
    }
}
