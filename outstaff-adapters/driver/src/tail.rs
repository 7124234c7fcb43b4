//! The end of what a program printed, which is where it says what went wrong.

use tokio::io::{AsyncRead, AsyncReadExt};

const TAIL_BYTES: usize = 2_000;
const CHUNK_BYTES: usize = 16 << 10;

/// About the last 2,000 bytes of the text, after `…` where some were left out, without the space that ends it.
pub fn tail(text: &str) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES));
    format!("{}{}", if start > 0 { "…" } else { "" }, text[start..].trim_end())
}

/// Reads a stream to its end, in bounded memory, and gives its [`tail`].
pub async fn read_tail(mut stream: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::with_capacity(CHUNK_BYTES);
    while stream.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
        // More than the tail, so that a character that is cut here lies before it.
        kept.drain(..kept.len().saturating_sub(2 * TAIL_BYTES));
    }
    tail(&String::from_utf8_lossy(&kept))
}
