//! The part of a check's log that a round is shown.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::clip;

const LINES: usize = 60;
const LINE_CHARS: usize = 400;

/// What looks like a credential. A named group is the harmless part in front of one.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z))",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_live_|[sr]k_test_|AIza|pypi-|itp_|npm_)[A-Za-z0-9_-]{16,}",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+",
        r"(?<url>://[^/\s:@]*:)[^/\s@]+@",
        r"(?<header>(?i:authorization)[\x22']?\s*[:=]\s*[\x22']?(?:(?i:bearer|basic|token) )?)[^\s\x22']+",
        r"(?<name>(?i:token|secret|(?:api|private|access|secret)[_-]?key(?:_base)?)[\x22']?[ \t]*[:=][ \t]*[\x22']?)[^\s\x22':=][^\s\x22']{7,}",
        r"(?<short>(?i:password|passwd|passphrase)[\x22']?[ \t]*[:=][ \t]*[\x22']?)[^\s\x22':=][^\s\x22']*",
    ];
    Regex::new(&shapes.join("|")).expect("the pattern is valid")
});

static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid"));

/// The last lines of a log, each cut short, with no colours and with what looks like a secret masked.
pub(super) fn excerpt(log: &str) -> String {
    tail(log, LINES)
}

/// The same, with at most this many lines.
pub(crate) fn tail(log: &str, lines: usize) -> String {
    // Masking comes before cutting, so that a secret cut in two is not left half shown.
    let plain = COLOUR.replace_all(log, "");
    let masked = SECRET.replace_all(&plain, |found: &regex::Captures<'_>| match found.name("url") {
        Some(before) => format!("{}***@", before.as_str()),
        None => {
            let before = ["header", "name", "short"].iter().find_map(|group| found.name(group));
            format!("{}***", before.map_or("", |before| before.as_str()))
        }
    });
    let mut lines: Vec<_> = masked.trim_end().lines().rev().take(lines).map(|line| clip(line, LINE_CHARS)).collect();
    lines.reverse();
    lines.join("\n")
}
