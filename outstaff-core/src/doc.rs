//! Documents, as any knowledge base has them.

use serde::{Deserialize, Serialize};

use crate::ids::{DocId, Login};
use crate::ticket::Comment;
use crate::time::Timestamp;

/// A document, without its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocSummary {
    /// Its id.
    pub id: DocId,
    /// Its title.
    pub title: String,
    /// Where a person reads it, if it has a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The document that it is filed under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<DocId>,
    /// Who created it.
    pub author: Login,
    /// Its version, which every change raises.
    pub version: u32,
    /// Who wrote this version.
    pub updated_by: Login,
    /// When.
    pub updated_at: Timestamp,
}

/// A document at one of its versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doc {
    /// What is known about it.
    #[serde(flatten)]
    pub summary: DocSummary,
    /// Its text, in Markdown.
    pub body: String,
}

/// A document to be created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewDoc {
    /// Its title.
    pub title: String,
    /// Its text, in Markdown.
    pub body: String,
    /// The document to file it under.
    pub parent: Option<DocId>,
}

/// A change to a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocEdit {
    /// The version that the writer read. The change is refused if there is a later one.
    pub based_on: u32,
    /// A new title.
    pub title: Option<String>,
    /// A new text.
    pub body: Option<String>,
}

/// A discussion about a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocThread {
    /// The passage that it is about, as it read then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub anchor_text: Option<String>,
    /// The comment that started it, then the replies.
    pub comments: Vec<Comment>,
}
