//! A run's transcript as the office keeps it: a JSON line for each step.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ids::RunId;
use crate::time::Timestamp;
use crate::work::TranscriptEntry;

/// One stretch of a run. A run that was cut short and goes on begins another, so that a sealed one never changes.
/// `Display` gives its file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part {
    /// The run.
    pub run: RunId,
    /// Which of its stretches this is, from 1.
    pub part: u32,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            1 => write!(f, "{}.jsonl", self.run),
            part => write!(f, "{}-{part}.jsonl", self.run),
        }
    }
}

impl Part {
    /// The part whose file has this name.
    pub fn named(file: &str) -> Option<Self> {
        let stem = file.strip_suffix(".jsonl")?;
        let (run, part) = stem.split_once('-').unwrap_or((stem, "1"));
        Some(Self { run: run.parse().ok()?, part: part.parse().ok()? }).filter(|it| it.to_string() == file)
    }
}

/// What a part held when it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    /// The part.
    #[serde(flatten)]
    pub of: Part,
    /// The SHA-256 of its file, in hexadecimal.
    pub sha256: String,
}

/// A step, as it is kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// Its place among the steps that the agent's process sent of this run, from 1; 0 if it did not say.
    pub n: u64,
    /// When the office got it.
    pub at: Timestamp,
    /// The step.
    #[serde(flatten)]
    pub step: TranscriptEntry,
}

/// The text that is added to a part for these lines.
pub fn write(lines: impl IntoIterator<Item = Line>) -> String {
    lines.into_iter().map(|line| serde_json::to_string(&line).expect("a step is plain data") + "\n").collect()
}

/// The steps in a part's text, without those that an agent sent twice or that a crash tore.
pub fn read(text: &str) -> impl Iterator<Item = Line> {
    let mut latest = 0;
    let lines = text.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok());
    lines.filter(move |line| {
        let is_new = line.n == 0 || line.n > latest;
        latest = latest.max(line.n);
        is_new
    })
}

/// The same, with each long prompt, which travels in pieces, in one.
pub fn read_whole(text: &str) -> Vec<Line> {
    let mut whole: Vec<Line> = Vec::new();
    for line in read(text) {
        match (whole.last_mut().map(|last| &mut last.step), &line.step) {
            (Some(TranscriptEntry::Asked { text }), TranscriptEntry::Asked { text: more, .. }) => *text += more,
            _ => whole.push(line),
        }
    }
    whole
}
