//! Git's pkt-line framing: four hexadecimal digits of length, themselves included, and then the data.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

pub(super) const FLUSH: &[u8] = b"0000";

/// The most data in one packet, less a side band's byte.
const LONGEST: usize = 65515;

/// The side band that carries a report.
pub(super) const REPORT: u8 = 1;
/// The side band whose text git shows to its user.
pub(super) const MESSAGES: u8 = 2;
/// The side band whose text git shows, and then gives up.
pub(super) const FATAL: u8 = 3;

pub(super) fn write(out: &mut Vec<u8>, data: &[u8]) {
    out.extend(format!("{:04x}", data.len() + 4).bytes());
    out.extend(data);
}

pub(super) fn write_on_band(out: &mut Vec<u8>, band: u8, data: &[u8]) {
    for part in data.chunks(LONGEST) {
        write(out, &[&[band], part].concat());
    }
}

/// The next line without its end, or `None` at a flush.
pub(super) async fn read(input: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<String>> {
    let mut digits = [0; 4];
    input.read_exact(&mut digits).await?;
    if digits == FLUSH {
        return Ok(None);
    }
    let length = str::from_utf8(&digits).ok().and_then(|digits| usize::from_str_radix(digits, 16).ok()?.checked_sub(4));
    let mut data = vec![0; length.ok_or_else(|| io::Error::other("a packet has no length"))?];
    input.read_exact(&mut data).await?;
    data.pop_if(|last| *last == b'\n');
    String::from_utf8(data).map(Some).map_err(|_| io::Error::other("a name is not UTF-8"))
}
