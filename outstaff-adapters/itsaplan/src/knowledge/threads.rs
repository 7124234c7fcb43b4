//! Comments on documents.

use outstaff_core::doc::DocThread;
use outstaff_core::ids::{CommentId, DocId, OnceKey};
use outstaff_core::ticket::Comment;
use outstaff_core::time::{Timestamp, rfc3339};
use outstaff_http::{Method, StatusCode, once};
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::{Value, json};

use super::PlanKnowledge;
use super::anchor::{self, START};
use super::pages::Page;
use crate::project::Project;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Remark {
    pub(super) id: String,
    /// The first of its thread, for a reply.
    parent_id: Option<String>,
    pub(super) author_id: Option<String>,
    pub(super) body: String,
    quote: String,
    from: Option<usize>,
    #[serde(deserialize_with = "rfc3339")]
    pub(super) created_at: Timestamp,
}

impl Remark {
    fn thread(&self) -> &str {
        self.parent_id.as_ref().unwrap_or(&self.id)
    }

    /// The passage that its thread is about, given all the document's comments.
    pub(super) fn anchor_text(&self, all: &[Self]) -> Option<String> {
        let first = all.iter().find(|remark| remark.id == self.thread())?;
        (first.from != Some(START) && !first.quote.is_empty()).then(|| first.quote.clone())
    }

    fn comment(&self, project: &Project) -> Comment {
        Comment {
            id: self.id.as_str().into(),
            author: project.login(self.author_id.as_deref()),
            body: once::unmarked(&self.body),
            at: self.created_at,
        }
    }
}

impl PlanKnowledge {
    /// Oldest first.
    pub(super) async fn remarks(&self, id: &DocId) -> PortResult<Vec<Remark>> {
        self.read(id, "comments").await
    }

    pub(super) async fn read_threads(&self, id: &DocId) -> PortResult<Vec<DocThread>> {
        let all = self.remarks(id).await?;
        let project = self.member.project_where(|it| all.iter().all(|remark| it.knows(&remark.author_id))).await?;
        let thread = |first: &Remark| DocThread {
            anchor_text: first.anchor_text(&all),
            comments: all.iter().filter(|it| it.thread() == first.id).map(|it| it.comment(&project)).collect(),
        };
        Ok(all.iter().filter(|remark| remark.parent_id.is_none()).map(thread).collect())
    }

    pub(super) async fn say(
        &self,
        id: &DocId,
        place: impl Future<Output = PortResult<Value>>,
        body: &str,
        key: Option<&OnceKey>,
    ) -> PortResult<Comment> {
        let me = self.member.writer().await?;
        let find = |key| async move {
            let is_it = |remark: &Remark| remark.author_id.as_deref() == Some(me) && once::bears(&remark.body, &key);
            Ok(self.remarks(id).await?.into_iter().find(is_it))
        };
        let write = async {
            let mut new = place.await?;
            new["body"] = once::marked(body, key).into();
            let made: Value = self.member.api.fetch(self.about(Method::POST, id, "comments").await?.json(&new)).await?;
            let remark = self.remarks(id).await?.into_iter().find(|remark| made["id"] == remark.id);
            remark.ok_or_else(|| PortError::Unavailable("It's a Plan took the comment, but does not show it.".into()))
        };
        let remark = once::write(key, find, write).await?;
        Ok(remark.comment(&*self.project().await?))
    }

    pub(super) async fn place_of_reply(&self, id: &DocId, to: &CommentId) -> PortResult<Value> {
        let answered = self.remarks(id).await?.into_iter().find(|remark| remark.id == to.as_str());
        let answered = answered.ok_or_else(|| PortError::NotFound(format!("Document {id} has no comment {to}.")))?;
        Ok(json!({ "parentId": answered.thread() }))
    }

    pub(super) async fn place_of_thread(&self, id: &DocId, passage: Option<&str>) -> PortResult<Value> {
        let mut page: Page = self.read(id, "").await?;
        if page.content_json.is_null() {
            // Opening it in the editor gives it the editor's form, and is no change to it.
            let opened = self.member.api.send(self.about(Method::POST, id, "session").await?).await?;
            if opened.status == StatusCode::BAD_REQUEST {
                return Err(PortError::Refused(format!(
                    "Document {id} takes comments only once someone has opened it in It's a Plan. Comment on its ticket."
                )));
            }
            opened.accepted()?;
            page = self.read(id, "").await?;
        }
        let selection = anchor::select(&page.content_json, passage).ok_or_else(|| {
            PortError::Refused(match passage {
                Some(_) => format!("Document {id} has no such passage. Quote it as it reads, with no Markdown marks."),
                None => format!("Document {id} has no text, and It's a Plan takes comments only on text."),
            })
        })?;
        Ok(json!({ "version": page.version, "from": selection.from, "to": selection.to, "quote": selection.quote }))
    }
}
