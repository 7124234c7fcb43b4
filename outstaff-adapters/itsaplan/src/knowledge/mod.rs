//! The project's documents, which later versions have.

mod anchor;
mod feed;
mod pages;
mod threads;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::Capability;
use outstaff_core::doc::{Doc, DocEdit, DocSummary, DocThread, NewDoc};
use outstaff_core::event::Page;
use outstaff_core::ids::{CommentId, Cursor, DocId, OnceKey, TicketKey};
use outstaff_core::ticket::Comment;
use outstaff_http::{Method, Request, StatusCode};
use outstaff_ports::{Knowledge, PortError, PortResult};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::api::serial;
use crate::member::Member;
use crate::project::Project;

pub(crate) struct PlanKnowledge {
    member: Member,
    /// Whether the team's tickets are this project's issues.
    has_tickets: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Linked {
    document_id: u64,
}

fn no_doc(id: &DocId) -> PortError {
    PortError::NotFound(format!("There is no document {id}."))
}

impl PlanKnowledge {
    pub(crate) fn new(member: Member, has_tickets: bool) -> Self {
        Self { member, has_tickets }
    }

    pub(crate) async fn capabilities(&self) -> PortResult<Vec<Capability>> {
        self.project().await?;
        let links = self.has_tickets.then_some(Capability::KnowledgeIssueLinks);
        Ok(links.into_iter().chain([Capability::KnowledgeNotes]).collect())
    }

    /// The project, if it has documents.
    async fn project(&self) -> PortResult<Arc<Project>> {
        let project = self.member.project().await?;
        let why = match project.about.documents_enabled {
            Some(true) => return Ok(project),
            Some(false) => {
                "The project on It's a Plan has Docs switched off. An owner can switch them on in its settings."
            }
            None => "This version of It's a Plan has no documents. Upgrade it, or choose another knowledge base.",
        };
        Err(PortError::Unsupported(why.into()))
    }

    /// A request for a document, or for what is below it.
    async fn about(&self, method: Method, id: &DocId, below: &str) -> PortResult<Request<'_>> {
        self.project().await?;
        let number = serial(id.as_str()).ok_or_else(|| no_doc(id))?;
        Ok(self.member.api.in_project(method, &format!("documents/{number}/{below}")))
    }

    async fn read<T: DeserializeOwned>(&self, id: &DocId, below: &str) -> PortResult<T> {
        self.member.api.fetch_if_there(self.about(Method::GET, id, below).await?).await?.ok_or_else(|| no_doc(id))
    }
}

#[async_trait]
impl Knowledge for PlanKnowledge {
    async fn feed(&self, cursor: Option<Cursor>) -> PortResult<Page> {
        outstaff_http::counted("knowledge", self.read_feed(cursor)).await
    }

    async fn link_ticket(&self, doc: &DocId, ticket: &TicketKey) -> PortResult<()> {
        self.member.writer().await?;
        if !self.has_tickets {
            let why = "A document on It's a Plan is shown only on its own project's issues. Name it in a comment.";
            return Err(PortError::Unsupported(why.into()));
        }
        let request = self.about(Method::POST, doc, "issues").await?;
        let link = json!({ "issueId": self.member.issue_id(ticket).await? });
        let reply = self.member.api.send(request.json(&link).repeatable()).await?;
        if reply.status == StatusCode::CONFLICT && self.linked(ticket).await?.iter().any(|linked| linked.id == *doc) {
            return Ok(());
        }
        reply.accepted().map(drop)
    }

    async fn linked(&self, ticket: &TicketKey) -> PortResult<Vec<DocSummary>> {
        if !self.has_tickets {
            return Ok(Vec::new());
        }
        self.project().await?;
        let (api, issue) = (&self.member.api, self.member.issue_id(ticket).await?);
        let linked: Vec<Linked> =
            api.fetch(api.in_project(Method::GET, &format!("documents/for-issue/{issue}"))).await?;
        let mut pages = if linked.is_empty() { Vec::new() } else { self.pages(None).await? };
        pages.retain(|page| linked.iter().any(|link| link.document_id == page.id));
        pages.sort_by_key(|page| page.id);
        self.summaries(&pages).await
    }

    async fn search(&self, query: &str, limit: usize) -> PortResult<Vec<DocSummary>> {
        self.find_pages(query, limit).await
    }

    async fn doc(&self, id: &DocId, version: Option<u32>) -> PortResult<Doc> {
        self.read_page(id, version).await
    }

    async fn revisions(&self, id: &DocId, limit: usize) -> PortResult<Vec<DocSummary>> {
        self.read_revisions(id, limit).await
    }

    async fn create(&self, doc: &NewDoc, once: Option<OnceKey>) -> PortResult<DocSummary> {
        self.create_page(doc, once.as_ref()).await
    }

    async fn update(&self, id: &DocId, edit: &DocEdit) -> PortResult<DocSummary> {
        self.update_page(id, edit).await
    }

    async fn threads(&self, id: &DocId) -> PortResult<Vec<DocThread>> {
        self.read_threads(id).await
    }

    async fn comment(
        &self,
        id: &DocId,
        anchor_text: Option<String>,
        body: &str,
        once: Option<OnceKey>,
    ) -> PortResult<Comment> {
        self.say(id, self.place_of_thread(id, anchor_text.as_deref()), body, once.as_ref()).await
    }

    async fn reply(&self, id: &DocId, to: &CommentId, body: &str, once: Option<OnceKey>) -> PortResult<Comment> {
        self.say(id, self.place_of_reply(id, to), body, once.as_ref()).await
    }
}
