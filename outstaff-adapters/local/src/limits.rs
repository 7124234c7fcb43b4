//! How much the workplace takes.

pub(crate) use outstaff_core::limits::{
    ATTACHMENT_BYTES, FETCH_REQUEST_BYTES, MOST_IN_A_LIST, PUSH_BYTES, REF_NAME_BYTES, REFS_IN_A_PUSH,
};
use outstaff_core::limits::{BODY_BYTES, NAME_CHARS, TITLE_CHARS};

use crate::fault::{Outcome, refused};

pub(crate) const MIB: usize = 1024 * 1024;

pub(crate) const DIFF_BYTES: usize = 16 * MIB;
pub(crate) const LOG_BYTES: usize = 256 * 1024;

pub(crate) fn title(text: &str) -> Outcome<()> {
    line("title", text, TITLE_CHARS)
}

/// The name of a label, field or file.
pub(crate) fn name(what: &str, text: &str) -> Outcome<()> {
    line(what, text, NAME_CHARS)
}

/// A text that may be empty.
pub(crate) fn body(text: &str) -> Outcome<()> {
    if text.len() > BODY_BYTES {
        return Err(refused(format!(
            "The text is {} bytes long, and the limit is {} MiB. Shorten it, or attach it to a ticket as a file.",
            text.len(),
            BODY_BYTES / MIB
        )));
    }
    Ok(())
}

/// A comment or a message.
pub(crate) fn remark(text: &str) -> Outcome<()> {
    not_blank("text", text)?;
    body(text)
}

pub(crate) fn list(what: &str, length: usize) -> Outcome<()> {
    if length > MOST_IN_A_LIST {
        return Err(refused(format!("That makes {length} {what}, and the limit is {MOST_IN_A_LIST}. Use fewer.")));
    }
    Ok(())
}

/// A caller's limit on a listing, as SQL takes it.
pub(crate) fn rows(limit: usize) -> u64 {
    limit.min(i32::MAX as usize) as u64
}

fn line(what: &str, text: &str, most: usize) -> Outcome<()> {
    not_blank(what, text)?;
    if text.chars().nth(most).is_some() {
        return Err(refused(format!("The {what} is longer than {most} characters. Shorten it.")));
    }
    Ok(())
}

fn not_blank(what: &str, text: &str) -> Outcome<()> {
    if text.trim().is_empty() {
        return Err(refused(format!("The {what} is blank. Give it some words.")));
    }
    Ok(())
}
