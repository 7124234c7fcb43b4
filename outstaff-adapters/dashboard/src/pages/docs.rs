//! Documents: finding, reading, writing and discussing them.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::doc::{Doc, DocSummary, DocThread};
use outstaff_core::ids::DocId;
use outstaff_core::team::System;
use serde::Deserialize;
use serde_json::json;

use crate::html::forms::{Form, field};
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::markdown::document;
use crate::html::parts::{empty, heading, when};
use crate::html::{links, people};
use crate::visit::Visit;

const LISTED: usize = 100;

#[derive(Deserialize)]
pub(super) struct Choice {
    #[serde(default)]
    q: String,
    version: Option<u32>,
}

fn shown(visit: &Visit, title: &str, body: Markup) -> Shown {
    Ok(Page::new(Section::Docs, title, body).still_if(visit.outside(PortKind::Knowledge).is_some()))
}

pub(super) async fn list(visit: Visit, Query(Choice { q, .. }): Query<Choice>) -> Shown {
    let docs: Vec<DocSummary> = visit.ask("doc_search", json!({ "query": q, "limit": LISTED })).await?;
    let writing = html! { a.button.primary href="docs/new" { (Icon::Plus) "New document" } };
    let actions = html! {
        form #searching action="docs" role="search" {
            input type="search" name="q" value=(q) placeholder="Search" aria-label="Search the documents";
        }
        (writing)
    };
    let body = html! {
        (heading("Documents", html! {}, actions))
        @if docs.is_empty() && q.trim().is_empty() {
            (empty(Icon::Doc, "No documents yet", html! { p { "Write down a plan or a convention, and every agent can find it." } (writing) }))
        } @else if docs.is_empty() {
            (empty(Icon::Doc, "No document has those words", html! { p { "Try fewer of them." } }))
        }
        ul.rows.tight {
            @for doc in &docs {
                li {
                    a.title.grow href=(links::doc(&doc.id)) { bdi { (doc.title) } }
                    (people::who(&visit.team, System::Tracker, &doc.updated_by))
                    (when(doc.updated_at))
                }
            }
        }
    };
    shown(&visit, "Documents", body)
}

pub(super) async fn page(visit: Visit, Path(id): Path<DocId>, Query(Choice { version, .. }): Query<Choice>) -> Shown {
    let (Doc { summary: doc, body }, threads): (Doc, Vec<DocThread>) = tokio::try_join!(
        visit.ask("doc_show", json!({ "id": id, "revision": version })),
        visit.ask("doc_comments", json!({ "id": id }))
    )?;
    let here = links::doc(&id);
    let facts = html! {
        span { "Version " (doc.version) }
        (people::who(&visit.team, System::Tracker, &doc.updated_by))
        (when(doc.updated_at))
        @if doc.version > 1 { a href={ (here) "?version=" (doc.version - 1) } { "The one before" } }
        @if version.is_some() { a href=(here) { "The latest" } }
    };
    let actions = html! { (links::outwards(doc.url.as_deref(), "Open")) a.button href={ (here) "/edit" } { "Edit" } };
    let body = html! {
        (heading(&doc.title, facts, actions))
        div.split {
            div.card.sheet { (document(&visit.team, &body)) }
            aside {
                h2 { "Comments" }
                @for it in &threads { (thread(&visit, &id, it)) }
                (Form::verb("doc_comment", json!({ "id": id })).id("comment").composer("body", "Write a comment", "Comment"))
            }
        }
    };
    shown(&visit, &doc.title, body)
}

fn thread(visit: &Visit, id: &DocId, thread: &DocThread) -> Markup {
    let Some(first) = thread.comments.first() else { return html! {} };
    let reply = Form::verb("doc_reply", json!({ "id": id, "to": first.id })).id(format!("reply-{}", first.id));
    html! {
        section.card.exchange id={ "thread-" (first.id) } {
            @if let Some(passage) = &thread.anchor_text { blockquote { (passage) } }
            @for comment in &thread.comments { (people::comment(&visit.team, System::Tracker, comment)) }
            (reply.composer("body", "Reply", "Reply"))
        }
    }
}

pub(super) async fn writing() -> Page {
    editor("New document", Form::verb("doc_create", json!({})), ("", ""), "docs")
}

pub(super) async fn editing(visit: Visit, Path(id): Path<DocId>) -> Shown {
    let Doc { summary, body } = visit.ask("doc_show", json!({ "id": id })).await?;
    let form = Form::verb("doc_update", json!({ "id": id, "based_on": summary.version }));
    Ok(editor("Edit the document", form, (&summary.title, &body), &links::doc(&id)))
}

/// It stays as it was opened, so that saving over a later version is refused.
fn editor(name: &str, form: Form, (title, text): (&str, &str), back: &str) -> Page {
    let fields = html! {
        (field("Title", html! { input name="title" required autofocus autocomplete="off" value=(title); }))
        (field("Text, in Markdown", html! { textarea.source name="body" rows="20" required { "\n" (text) } }))
        div.actions { button.primary { "Save" } a.button href=(back) { "Cancel" } }
    };
    let body = html! { (heading(name, html! {}, html! {})) (form.then("docs/{id}").with("sheet", fields)) };
    Page::new(Section::Docs, name, body).still_if(true)
}
