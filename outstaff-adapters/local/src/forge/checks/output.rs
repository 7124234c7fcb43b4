//! The end of what a command printed, in bounded memory and with no secret in it.

use outstaff_core::round::giveaways;
use outstaff_ports::Secret;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::limits::LOG_BYTES;

/// A shorter line of a secret, such as a bracket, gives nothing away.
const SHORTEST_LINE: usize = 4;

pub(super) struct Output {
    /// Longest first, since one may hold another.
    secrets: Vec<Secret>,
    tail: Vec<u8>,
    cut: bool,
}

impl Output {
    pub(super) fn new(secrets: &[Secret]) -> Self {
        let found = giveaways(secrets.iter().map(Secret::expose), SHORTEST_LINE);
        let secrets: Vec<Secret> = found.into_iter().map(Into::into).collect();
        Self { secrets, tail: Vec::new(), cut: false }
    }

    pub(super) async fn read(&mut self, mut printed: impl AsyncRead + Unpin) {
        while matches!(printed.read_buf(&mut self.tail).await, Ok(1..)) {
            if self.tail.len() > 2 * LOG_BYTES {
                self.trim();
            }
        }
        self.trim();
    }

    pub(super) fn into_log(self) -> String {
        let printed = String::from_utf8_lossy(&self.tail).replace('\0', "");
        let masked = self.secrets.iter().fold(printed, |log, secret| log.replace(secret.expose(), "***"));
        if !self.cut {
            return masked;
        }
        // The cut may have gone through a secret, whose end is then not recognised. A broken character is longer as text.
        let doubtful = self.secrets.first().map_or(0, |secret| 3 * secret.expose().len());
        format!("[Earlier output was left out.]\n{}", &masked[masked.ceil_char_boundary(doubtful)..])
    }

    fn trim(&mut self) {
        let excess = self.tail.len().saturating_sub(LOG_BYTES);
        self.cut |= excess > 0;
        self.tail.drain(..excess);
    }
}
