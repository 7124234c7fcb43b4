//! Answers about artifacts.

use serde_json::json;

use super::tickets::with_content;
use super::{answer, or_else};
use crate::prompt::quoting::{phrase, word};
use crate::vault::{Artifact, Published};
use crate::verbs::Answer;

fn line(Published { id, artifact, .. }: &Published) -> String {
    let Artifact { title, run, ticket, file, size, .. } = artifact;
    let ticket = ticket.as_ref().map(|key| format!(", {}", word(key))).unwrap_or_default();
    format!("{} {}: {}, {size} bytes (run {run}{ticket})", word(id), phrase(title), word(file))
}

/// The answer to `artifact publish`.
pub fn artifact_published(published: &Published) -> Answer {
    let lines = Vec::from_iter([format!("Published {}", line(published))].into_iter().chain(published.link.clone()));
    answer(&lines, json!(published), &published.link)
}

/// The answer to `artifact list`.
pub fn artifact_list(artifacts: &[Published]) -> Answer {
    answer(&or_else(artifacts.iter().map(line).collect(), "No artifacts."), json!(artifacts), [])
}

/// The answer to `artifact show`. Its data has the whole content, in Base64.
pub fn artifact_show(published: &Published, content: &[u8]) -> Answer {
    Answer {
        links: published.link.iter().cloned().collect(),
        ..with_content(line(published), json!(published), content)
    }
}
