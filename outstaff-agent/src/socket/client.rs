//! A command's end of its round's socket.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;
use outstaff_core::limits::{REQUEST_BYTES, in_units};
use outstaff_core::verbs::Answer;
use outstaff_ports::Secret;
use serde::de::DeserializeOwned;

use super::{Request, Wish};

/// Reaches the agent from inside one of its rounds. It blocks, and needs no async runtime.
#[derive(Clone, Debug)]
pub struct RoundClient {
    socket: PathBuf,
    secret: Secret,
}

impl RoundClient {
    /// The variable that holds the path of the round's socket.
    pub const SOCKET_VARIABLE: &str = "OUTSTAFF_ROUND_SOCKET";

    /// The variable that holds the round's secret. Runtimes withhold from their shells any variable whose name looks
    /// like a credential's, so this one's does not.
    pub const SECRET_VARIABLE: &str = "OUTSTAFF_ROUND_PROOF";

    /// A client for the round that has this socket and secret.
    pub fn new(socket: impl Into<PathBuf>, secret: impl Into<Secret>) -> Self {
        Self { socket: socket.into(), secret: secret.into() }
    }

    /// Runs a verb as the agent, for a command in the directory `cwd`.
    pub fn verb(&self, name: &str, options: serde_json::Value, cwd: &Path) -> Result<Answer, Failure> {
        self.ask(Wish::Verb { name: name.to_owned(), options, cwd: cwd.to_str().map(PathBuf::from) })
    }

    /// What a credential helper should print for git's request to `get`. It is empty for any but the agent's
    /// repositories.
    pub fn git_credential(&self, request: &str) -> Result<String, Failure> {
        self.ask(Wish::GitCredential(request.to_owned()))
    }

    fn ask<T: DeserializeOwned>(&self, wish: Wish) -> Result<T, Failure> {
        let request = serde_json::json!(Request { secret: self.secret.expose().to_owned(), wish }).to_string();
        if request.len() > REQUEST_BYTES {
            let message = format!("The options are longer than {}. Shorten them.", in_units(REQUEST_BYTES));
            return Err(Failure::new("option.too_long", message));
        }
        self.exchange(&request).unwrap_or_else(|error| {
            let variable = Self::SOCKET_VARIABLE;
            let message =
                format!("The agent does not answer ({error}), so this round is over. Outside one, unset {variable}.");
            Err(Failure::new("round.over", message))
        })
    }

    fn exchange<T: DeserializeOwned>(&self, request: &str) -> io::Result<T> {
        let mut stream = UnixStream::connect(&self.socket)?;
        stream.write_all(request.as_bytes())?;
        stream.shutdown(Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer)?;
        Ok(serde_json::from_slice(&answer)?)
    }
}
