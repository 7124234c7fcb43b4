//! Documents and their revisions.

use std::cmp::Reverse;
use std::collections::HashSet;

use outstaff_core::doc::{Doc, DocEdit, DocSummary, NewDoc};
use outstaff_core::ids::{DocId, OnceKey};
use outstaff_core::time::{Timestamp, rfc3339};
use outstaff_http::{Method, once};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::PlanKnowledge;

/// The service looks for one piece of text at a time, so each word of a query costs a request.
const MOST_WORDS: usize = 8;
const LONGEST_WORD: usize = 100;

/// The key in a document's `metadata` for the marker of its creation.
const MARKER: &str = "outstaff";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page {
    pub(super) id: u64,
    parent_id: Option<u64>,
    title: String,
    pub(super) version: u32,
    pub(super) created_by_user_id: Option<String>,
    pub(super) updated_by_user_id: Option<String>,
    #[serde(deserialize_with = "rfc3339")]
    pub(super) updated_at: Timestamp,
    #[serde(default)]
    metadata: Value,
    /// Lists leave these two out.
    #[serde(default)]
    content: String,
    #[serde(default)]
    pub(super) content_json: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Revision {
    id: u64,
    version: u32,
    title: String,
    created_by_user_id: Option<String>,
    #[serde(deserialize_with = "rfc3339")]
    created_at: Timestamp,
    #[serde(default)]
    content: String,
}

impl Page {
    fn as_of(&self, revision: Revision) -> Self {
        Self {
            title: revision.title,
            version: revision.version,
            updated_by_user_id: revision.created_by_user_id,
            updated_at: revision.created_at,
            content: revision.content,
            created_by_user_id: self.created_by_user_id.clone(),
            metadata: Value::Null,
            content_json: Value::Null,
            ..*self
        }
    }
}

impl PlanKnowledge {
    /// The documents that are not archived, or those with a word in their title or text.
    pub(super) async fn pages(&self, word: Option<&str>) -> PortResult<Vec<Page>> {
        self.project().await?;
        self.member.api.fetch(self.member.api.in_project(Method::GET, "documents").query_if("q", word)).await
    }

    pub(super) async fn summaries(&self, pages: &[Page]) -> PortResult<Vec<DocSummary>> {
        let users = || pages.iter().flat_map(|page| [&page.created_by_user_id, &page.updated_by_user_id]);
        let project = self.member.project_where(|project| users().all(|user| project.knows(user))).await?;
        let (section, key) = (project.about.team_ref.as_deref().unwrap_or("project"), &project.about.key);
        let summary = |page: &Page| DocSummary {
            id: page.id.to_string().into(),
            title: page.title.clone(),
            url: self.member.web_url.as_ref().map(|web| format!("{web}/{section}/{key}/docs/{}", page.id)),
            parent: page.parent_id.map(|parent| parent.to_string().into()),
            author: project.login(page.created_by_user_id.as_deref()),
            version: page.version,
            updated_by: project.login(page.updated_by_user_id.as_deref()),
            updated_at: page.updated_at,
        };
        Ok(pages.iter().map(summary).collect())
    }

    async fn summary(&self, page: &Page) -> PortResult<DocSummary> {
        Ok(self.summaries(std::slice::from_ref(page)).await?.remove(0))
    }

    /// Those with every word. The more of the words a title has, the better.
    pub(super) async fn find_pages(&self, query: &str, limit: usize) -> PortResult<Vec<DocSummary>> {
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(MOST_WORDS);
        let words: Vec<String> = words.map(|word| word.chars().take(LONGEST_WORD).collect()).collect();
        let mut pages = self.pages(words.first().map(String::as_str)).await?;
        for word in words.iter().skip(1) {
            if !pages.is_empty() {
                let found: HashSet<_> = self.pages(Some(word)).await?.iter().map(|page| page.id).collect();
                pages.retain(|page| found.contains(&page.id));
            }
        }
        pages.sort_by_cached_key(|page| {
            let title = page.title.to_lowercase();
            Reverse((
                words.iter().filter(|word| title.contains(&word.to_lowercase())).count(),
                page.updated_at,
                page.id,
            ))
        });
        self.summaries(&pages[..limit.min(pages.len())]).await
    }

    pub(super) async fn read_page(&self, id: &DocId, version: Option<u32>) -> PortResult<Doc> {
        let mut page: Page = self.read(id, "").await?;
        if let Some(version) = version.filter(|&version| version != page.version) {
            let revisions: Vec<Revision> = self.read(id, "revisions").await?;
            let revision = revisions.iter().find(|revision| revision.version == version).ok_or_else(|| {
                PortError::NotFound(format!(
                    "Document {id} has no version {version}. Of one person's changes in a row, only the last is kept."
                ))
            })?;
            page = page.as_of(self.read(id, &format!("revisions/{}", revision.id)).await?);
        }
        Ok(Doc { summary: self.summary(&page).await?, body: page.content })
    }

    pub(super) async fn read_revisions(&self, id: &DocId, limit: usize) -> PortResult<Vec<DocSummary>> {
        let (page, revisions): (Page, Vec<Revision>) = tokio::try_join!(self.read(id, ""), self.read(id, "revisions"))?;
        self.summaries(&Vec::from_iter(revisions.into_iter().take(limit).map(|revision| page.as_of(revision)))).await
    }

    /// Only the Markdown is written. The service makes its editor's form from that when someone opens the page.
    pub(super) async fn create_page(&self, doc: &NewDoc, key: Option<&OnceKey>) -> PortResult<DocSummary> {
        let (me, api) = (self.member.writer().await?, &self.member.api);
        self.project().await?;
        let find = |key| async move {
            let bears = |page: &Page| page.metadata[MARKER].as_str().is_some_and(|marker| once::bears(marker, &key));
            let own = self.pages(None).await?.into_iter().filter(|page| page.created_by_user_id.as_deref() == Some(me));
            Ok(own.filter(bears).min_by_key(|page| page.id))
        };
        let write = async {
            let mut new = json!({ "title": doc.title, "content": doc.body });
            if let Some(parent) = &doc.parent {
                new["parentId"] = self.read::<Page>(parent, "").await?.id.into();
            }
            if key.is_some() {
                new["metadata"] = json!({ MARKER: once::marked("", key).trim() });
            }
            api.fetch(api.in_project(Method::POST, "documents").json(&new)).await
        };
        self.summary(&once::write(key, find, write).await?).await
    }

    pub(super) async fn update_page(&self, id: &DocId, edit: &DocEdit) -> PortResult<DocSummary> {
        self.member.writer().await?;
        let page: Page = self.read(id, "").await?;
        let title = edit.title.as_ref().filter(|title| **title != page.title);
        let body = edit.body.as_ref().filter(|body| **body != page.content);
        if title.is_none() && body.is_none() {
            return self.summary(&page).await;
        }
        if page.version != edit.based_on {
            return Err(PortError::Refused(format!(
                "Document {id} is at version {}, not {}. Read it again, and make the change there.",
                page.version, edit.based_on
            )));
        }
        let mut patch = json!({ "version": page.version, "title": title.unwrap_or(&page.title) });
        if let Some(body) = body {
            // The editor would go on showing its old form.
            (patch["content"], patch["contentJson"]) = (body.as_str().into(), Value::Null);
        }
        self.summary(&self.member.api.fetch(self.about(Method::PATCH, id, "").await?.json(&patch)).await?).await
    }
}
