//! Answers about documents.

use serde_json::json;

use super::{answer, or_else};
use crate::doc::{Doc, DocSummary, DocThread};
use crate::prompt::describe::said;
use crate::prompt::quoting::{block, phrase, word};
use crate::ticket::Comment;
use crate::verbs::Answer;

fn line(doc: &DocSummary) -> String {
    format!("{} {} (version {}, by {})", word(&doc.id), phrase(&doc.title), doc.version, word(&doc.updated_by))
}

/// The answer to a verb that wrote a document. `what` says what it did: "Created".
pub fn doc_changed(what: &str, doc: &DocSummary) -> Answer {
    answer(&[format!("{what} document {}", line(doc))], json!(doc), &doc.url)
}

/// The answer to `doc comment` and `doc reply`.
pub fn doc_commented(doc: &DocSummary, comment: &Comment) -> Answer {
    answer(&[format!("Wrote comment {} on document {}", word(&comment.id), line(doc))], json!(comment), &doc.url)
}

/// The answer to `doc search`.
pub fn doc_list(docs: &[DocSummary]) -> Answer {
    answer(&or_else(docs.iter().map(line).collect(), "No documents."), json!(docs), [])
}

/// The answer to `doc show`.
pub fn doc_show(doc: &Doc) -> Answer {
    answer(&[line(&doc.summary), block(&doc.body)], json!(doc), &doc.summary.url)
}

/// The answer to `doc comments`.
pub fn doc_threads(threads: &[DocThread]) -> Answer {
    let lines = threads.iter().flat_map(|thread| {
        thread.comments.iter().enumerate().map(|(at, comment)| {
            let did = match (at, &thread.anchor_text) {
                (0, Some(passage)) => format!("wrote on {}", phrase(passage)),
                (0, None) => "wrote".to_owned(),
                _ => "replied".to_owned(),
            };
            said(format!("Comment {}: {}", word(&comment.id), word(&comment.author)), &did, &comment.body)
        })
    });
    answer(&or_else(lines.collect(), "No comments."), json!(threads), [])
}
