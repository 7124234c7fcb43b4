//! One agent: its queue, its vault and what it has published.

use axum::extract::Path;
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{CommitId, Handle};
use outstaff_core::team::MemoryStore;
use outstaff_core::text::{clip, counted};
use outstaff_core::vault::{MEMORY, Published, Revision};
use serde_json::json;

use super::{not_found, team};
use crate::download::Download;
use crate::html::diff::Diff;
use crate::html::frame::{Page, Section, Shown, Trouble};
use crate::html::markdown::document;
use crate::html::parts::{heading, sentence, verbatim, when};
use crate::html::{links, people, work};
use crate::visit::Visit;

const COMMITS: usize = 30;
const QUEUED: usize = 200;

/// The most characters of a file that a page shows.
const SHOWN_OF_A_FILE: usize = 200_000;

pub(super) async fn page(visit: Visit, Path(handle): Path<Handle>) -> Shown {
    let (agents, items) = tokio::try_join!(visit.office.people(), visit.office.items(Some(handle.clone())))?;
    let agent = agents.iter().find(|it| it.handle == handle).ok_or_else(|| not_found("That agent has left."))?;
    let has_vault = visit.team.memory_store() == MemoryStore::Vault;
    let actions = html! {
        (work::presence(agent))
        @if visit.team.is_built_in(PortKind::Chat) { a.button href=(links::chat(&handle)) { "Chat" } }
        (team::pause(agent))
    };
    let body = html! {
        (heading(html! { (people::avatar(&agent.name, true)) (agent.name) }, team::introduction(agent), actions))
        div.split.even {
            div {
                h2 { "Work" }
                div.card { (team::desk(agent, &Vec::from_iter(&items), QUEUED)) }
                @if has_vault {
                    h2 { "Artifacts" }
                    (or_why_not(visit.ask("artifact_list", json!({ "person": handle })).await.map(artifacts)))
                }
            }
            @if has_vault {
                div {
                    h2 { "Memory" }
                    (or_why_not(visit.records.vault_file(&handle, MEMORY).await.map(|file| memory(&visit, file))))
                    h2 { "Vault history" }
                    (or_why_not(visit.records.vault_history(&handle, COMMITS).await.map(|it| history(&handle, &it))))
                }
            }
        }
    };
    Ok(Page::new(Section::Team, &agent.name, body).still_if(has_vault && visit.outside(PortKind::Vcs).is_some()))
}

/// A vault that cannot be read leaves the rest of the page.
fn or_why_not(part: Result<Markup, Failure>) -> Markup {
    part.unwrap_or_else(|failure| html! { p.quiet { (sentence(&failure.message)) } })
}

fn memory(visit: &Visit, file: Option<Vec<u8>>) -> Markup {
    let file = file.unwrap_or_default();
    let text = String::from_utf8_lossy(&file);
    // The page has that heading already.
    match text.strip_prefix("# Memory\n").unwrap_or(&text).trim() {
        "" => html! { p.quiet { "Nothing yet. Tell it in chat or in a review what to remember." } },
        notes => html! { div.card { (document(&visit.team, &clip(notes, SHOWN_OF_A_FILE))) } },
    }
}

fn history(handle: &Handle, revisions: &[Revision]) -> Markup {
    html! {
        ul.rows.tight {
            @for Revision { commit, at, author, subject } in revisions {
                li {
                    a.title.grow href={ (links::agent(handle)) "/vault/" (commit) } { bdi { (clip(subject, 120)) } }
                    bdi.quiet { (clip(author, 40)) }
                    (when(*at))
                }
            }
        }
    }
}

fn artifact_page(published: &Published) -> String {
    let segments = Vec::from_iter(published.id.splitn(2, '/').map(links::escaped));
    format!("artifacts/{}", segments.join("/"))
}

fn artifacts(published: Vec<Published>) -> Markup {
    html! {
        @if published.is_empty() { p.quiet { "None yet. Ask for a report or a file, and it is published here." } }
        ul.rows.tight {
            @for it in &published {
                li {
                    a.title.grow href=(artifact_page(it)) { bdi { (it.artifact.title) } }
                    @if let Some(key) = &it.artifact.ticket { (links::to_ticket(key)) }
                    (when(it.artifact.published_at))
                }
            }
        }
    }
}

pub(super) async fn change(visit: Visit, Path((handle, commit)): Path<(Handle, CommitId)>) -> Shown {
    let patch = visit.records.vault_patch(&handle, &commit).await?;
    let (latest, short) = (visit.records.vault_history(&handle, COMMITS).await?, format!("{:.10}", commit.as_str()));
    let revision = latest.iter().find(|revision| revision.commit == commit);
    let facts = html! {
        span { "In the vault of " (people::agent(&visit.team, &handle)) }
        @if let Some(revision) = revision { bdi { "by " (revision.author) } (when(revision.at)) }
        span { "Undo it with " code { "ost vault revert " (handle) " " (short) } }
    };
    let title = revision.map_or(short.as_str(), |revision| &revision.subject);
    let body = html! { (heading(title, facts, html! {})) (Diff::read(&patch).render(None)) };
    Ok(Page::new(Section::Team, title, body).still_if(true))
}

async fn read(visit: &Visit, (owner, folder): (String, String)) -> Result<(Published, Vec<u8>), Failure> {
    visit.file("artifact_show", json!({ "id": format!("{owner}/{folder}") })).await
}

pub(super) async fn artifact(visit: Visit, Path(id): Path<(String, String)>) -> Shown {
    let (published, content) = read(&visit, id).await?;
    let (artifact, text) = (&published.artifact, str::from_utf8(&content).map(|text| clip(text, SHOWN_OF_A_FILE)));
    let facts = html! {
        (people::agent(&visit.team, &artifact.author))
        bdi { (artifact.file) ", " (counted(content.len(), "byte")) }
        @if let Some(key) = &artifact.ticket { (links::to_ticket(key)) }
        a.key href={ (links::round(artifact.run.item)) "?run=" (artifact.run.number) } { (artifact.run) }
        (when(artifact.published_at))
    };
    let body = html! {
        (heading(&artifact.title, facts, html! { a.button href={ (artifact_page(&published)) "/file" } { "Download" } }))
        @match text {
            Ok(text) if artifact.file.ends_with(".md") => div.card.sheet { (document(&visit.team, &text)) },
            Ok(text) => (verbatim(&text)),
            Err(_) => p.quiet { "It is not text. Download it to open it." },
        }
    };
    Ok(Page::new(Section::Team, &artifact.title, body).still_if(true))
}

pub(super) async fn download(visit: Visit, Path(id): Path<(String, String)>) -> Result<Download, Trouble> {
    let (published, content) = read(&visit, id).await?;
    Ok(Download { name: published.artifact.file, content })
}
