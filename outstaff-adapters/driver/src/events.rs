//! Server-sent events.

use outstaff_core::limits::PROGRAM_MESSAGE_BYTES;

/// Finds the data of each event in a stream that arrives in pieces.
#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    data: Vec<u8>,
}

impl Events {
    /// The data of the events that end in this piece. One of more than `PROGRAM_MESSAGE_BYTES` is cut short.
    pub fn take(&mut self, piece: &[u8]) -> Vec<Vec<u8>> {
        let mut events = Vec::new();
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            let room = PROGRAM_MESSAGE_BYTES.saturating_sub(self.line.len() + self.data.len());
            // The start of a line is always kept, so that none is taken for a blank one.
            self.line.extend_from_slice(&part[..part.len().min(if self.line.is_empty() { room.max(2) } else { room })]);
            if !part.ends_with(b"\n") {
                continue;
            }
            if let Some(data) = self.line.strip_prefix(b"data:") {
                self.data.extend_from_slice(data);
            } else if self.line.trim_ascii().is_empty() && !self.data.is_empty() {
                events.push(std::mem::take(&mut self.data));
            }
            self.line.clear();
        }
        events
    }
}
