//! The files that people write.

use std::io::{self, Read};
use std::path::PathBuf;

use outstaff_core::limits::in_units;
use outstaff_core::yaml::Problem;

/// Why a file gave no text, and what to do about it. It follows `Could not read <file>:`.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// The system refused.
    #[error("{0}. Check the path and its permissions.")]
    Refused(#[from] io::Error),
    /// It has more than this many bytes.
    #[error("it is larger than the limit of {}. Make it smaller.", in_units(*.0))]
    TooLarge(usize),
    /// This line is in another encoding, or is no text at all.
    #[error("line {0} is not UTF-8 text. Save it as UTF-8.")]
    NotText(usize),
}

/// The content of a file. No more than `most_bytes` and one are read, however much there is.
pub fn read_bytes(file: impl Read, most_bytes: usize) -> Result<Vec<u8>, Unreadable> {
    let mut bytes = Vec::new();
    if file.take(most_bytes as u64 + 1).read_to_end(&mut bytes)? > most_bytes {
        return Err(Unreadable::TooLarge(most_bytes));
    }
    Ok(bytes)
}

/// The text of a file, just as it was saved, within the same limit as [`read_bytes`].
pub fn read_text(file: impl Read, most_bytes: usize) -> Result<String, Unreadable> {
    let bytes = read_bytes(file, most_bytes)?;
    let after = |good: &[u8]| Unreadable::NotText(good.split(|&byte| byte == b'\n').count());
    let text = String::from_utf8(bytes).map_err(|bad| after(&bad.as_bytes()[..bad.utf8_error().valid_up_to()]))?;
    // No variable, header or database column can hold a NUL.
    match text.split_once('\0') {
        Some((good, _)) => Err(after(good.as_bytes())),
        None => Ok(text),
    }
}

/// A file that an adapter's options name, and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckedFile {
    /// Where it is.
    pub path: PathBuf,
    /// What it says; nothing if it could not be read.
    pub text: String,
    /// Its problems, in the order of its lines.
    pub problems: Vec<Problem>,
}
