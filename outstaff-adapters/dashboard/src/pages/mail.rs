//! Mail to agents.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::mail::{Mail, MailState};
use outstaff_core::team::System;
use outstaff_core::ticket::Comment;
use serde::Deserialize;
use serde_json::json;

use crate::html::forms::{Form, field};
use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{Tone, empty, heading, pill, when};
use crate::html::{links, people};
use crate::visit::Visit;

const LISTED: usize = 100;

#[derive(Deserialize)]
pub(super) struct Choice {
    #[serde(default)]
    all: bool,
}

fn shown(visit: &Visit, title: &str, body: Markup) -> Shown {
    Ok(Page::new(Section::Mail, title, body).still_if(visit.outside(PortKind::Vcs).is_some()))
}

fn facts(visit: &Visit, mail: &Mail) -> Markup {
    html! {
        @match mail.state {
            MailState::New => (pill(Tone::Plain, "New")),
            MailState::Working => (pill(Tone::Busy, "Working")),
            MailState::Replied => (pill(Tone::Good, "Replied")),
            MailState::Closed => (pill(Tone::Plain, "Closed")),
        }
        span { (people::who(&visit.team, System::Vcs, &mail.from)) " to " (people::agent(&visit.team, &mail.id.to)) }
        (when(mail.at))
    }
}

pub(super) async fn list(visit: Visit, Query(Choice { all }): Query<Choice>) -> Shown {
    let mails: Vec<Mail> = visit.ask("mail_list", json!({ "all": all, "limit": LISTED })).await?;
    let choices = html! {
        nav.segments aria-label="Which mail" {
            a href="mail" aria-current=[(!all).then_some("true")] { "Open" }
            a href="mail?all=true" aria-current=[all.then_some("true")] { "All" }
        }
    };
    let fields = html! {
        (field("To", html! { select name="to" { @for it in &visit.team.people { option value=(it.handle) { (it.name) } } } }))
        (field("Subject", html! { input name="subject" required autocomplete="off"; }))
        (field("Message", html! { textarea name="body" rows="5" required {} }))
        div.actions { button.primary { "Send" } }
    };
    let body = html! {
        (heading("Mail", html! { "Mail wakes an agent, and is kept with its vault." }, choices))
        div.split {
            div {
                @if mails.is_empty() {
                    (empty(Icon::Mail, "No mail", html! { p { "Write to an agent about something that can wait its turn." } }))
                }
                ul.rows {
                    @for mail in &mails {
                        li { div.grow {
                            a.title href=(links::mail(&mail.id)) { span.key { (mail.id) } " " bdi { (mail.subject) } }
                            div.facts { (facts(&visit, mail)) }
                        } }
                    }
                }
            }
            aside { h2 { "Write" } (Form::verb("mail_send", json!({})).id("writing").then("mail/{id}").with("sheet", fields)) }
        }
    };
    shown(&visit, "Mail", body)
}

pub(super) async fn page(visit: Visit, Path(id): Path<String>) -> Shown {
    #[derive(Deserialize)]
    struct Read {
        #[serde(flatten)]
        mail: Mail,
        messages: Vec<Comment>,
    }
    let Read { mail, messages } = visit.ask("mail_read", json!({ "id": id })).await?;
    let this = || json!({ "id": mail.id });
    let closing =
        html! { @if mail.state != MailState::Closed { (Form::verb("mail_close", this()).button("", "Close")) } };
    let body = html! {
        (heading(&mail.subject, facts(&visit, &mail), closing))
        div.sheet {
            div.timeline { @for message in &messages { (people::comment(&visit.team, System::Vcs, message)) } }
            (Form::verb("mail_reply", this()).id("reply").composer("body", "Write a reply", "Reply"))
        }
    };
    shown(&visit, &mail.subject, body)
}
