//! Files that a runtime leaves for a round.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes a file in a directory that the round can write to, without following a link that it left in that place.
/// More can be written to the file that it returns.
pub fn write_for_round(path: &Path, text: &str) -> io::Result<File> {
    let _ = fs::remove_file(path);
    let mut file = File::create_new(path)?;
    file.write_all(text.as_bytes()).map(|()| file)
}
