//! Chat with an agent, on the built-in chat.

use axum::extract::Path;
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{Handle, Login, MessageId};
use outstaff_core::team::System;
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::lookup;
use outstaff_core::work::WorkKind;
use serde::Deserialize;
use serde_json::json;

use super::not_found;
use crate::html::forms::Form;
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{empty, heading};
use crate::html::{links, people};
use crate::visit::Visit;

const MESSAGES: usize = 120;

/// What `chat --history` answers.
#[derive(Deserialize)]
struct Message {
    id: MessageId,
    thread: Option<MessageId>,
    author: Login,
    body: String,
    at: Timestamp,
    seen: Option<bool>,
}

impl Message {
    fn root(&self) -> &MessageId {
        self.thread.as_ref().unwrap_or(&self.id)
    }
}

pub(super) async fn first(visit: Visit) -> Shown {
    let first =
        visit.team.people.first().ok_or_else(|| not_found("There is nobody to write to. `ost hire` adds an agent."))?;
    page(visit.clone(), Path(first.handle.clone())).await
}

pub(super) async fn page(visit: Visit, Path(handle): Path<Handle>) -> Shown {
    if let Some(service) = visit.outside(PortKind::Chat) {
        let advice = html! { p { "Send an agent a direct message there, or mention it in a channel." } };
        return Ok(Page::new(
            Section::Chat,
            "Chat",
            empty(Icon::Chat, &format!("The team chats in {service}"), advice),
        ));
    }
    let name = &lookup::agent(&visit.team, handle.as_str())?.name;
    let history = visit.ask::<Vec<Message>>("chat", json!({ "handle": handle, "history": true, "limit": MESSAGES }));
    let (messages, agents) = tokio::try_join!(history, visit.office.people())?;
    let mut running = agents.iter().filter(|agent| agent.handle == handle).flat_map(|agent| &agent.current);
    let answering = running.find(|item| item.kind == WorkKind::Chat);
    // A thread stands where its latest message is, so that a late report is not missed.
    let mut threads: Vec<Vec<&Message>> = Vec::new();
    for message in &messages {
        let earlier = threads.iter().position(|thread| thread[0].root() == message.root());
        let thread = earlier.map(|at| threads.remove(at)).unwrap_or_default();
        threads.push([thread, vec![message]].concat());
    }
    let partners = html! {
        nav.segments aria-label="Whom to chat with" {
            @for agent in agents.iter().take(50) {
                a href=(links::chat(&agent.handle)) aria-current=[(agent.handle == handle).then_some("true")] { (agent.name) }
            }
        }
    };
    let body = html! {
        (heading(format!("Chat with {name}"), html! {}, partners))
        div.conversation {
            div {
                @if threads.is_empty() {
                    (empty(Icon::Chat, "Nothing has been said yet", html! {
                        p { "Ask " (name) " a question, or for a piece of work. The result is reported in the same thread." }
                    }))
                }
                @for messages in &threads { (thread(&visit, &handle, messages)) }
                @if let Some(item) = answering {
                    p #answering { span.pulse {} a.quiet href=(links::round(item.id)) { (name) " is answering" } }
                }
            }
        }
        (Form::verb("chat", json!({ "handle": handle })).id("message").composer("message", &format!("Write to {name}"), "Send"))
    };
    Ok(Page::new(Section::Chat, format!("Chat with {name}"), body))
}

fn thread(visit: &Visit, handle: &Handle, messages: &[&Message]) -> Markup {
    let (team, root) = (&visit.team, messages[0].root());
    let reply = Form::verb("chat", json!({ "handle": handle, "thread": root })).id(format!("reply-{root}"));
    html! {
        section.card.exchange id={ "thread-" (root) } {
            @for message in messages {
                @let note = html! { @if message.seen == Some(false) { span.quiet { "not seen yet" } } };
                (people::said(team, people::who(team, System::Chat, &message.author), note, message.at, &message.body))
            }
            (reply.composer("message", "Reply in this thread", "Reply"))
        }
    }
}
