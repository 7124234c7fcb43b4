//! One ticket.

use axum::extract::Path;
use maud::{Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::doc::DocSummary;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{Label, Login, PrId, TicketKey};
use outstaff_core::spend::TicketUsage;
use outstaff_core::team::System;
use outstaff_core::text::counted;
use outstaff_core::ticket::{Attachment, Comment, Milestone, Status, Ticket};
use serde::Deserialize;
use serde_json::json;

use super::{not_found, timeline};
use crate::download::Download;
use crate::html::forms::{Form, assignees, field};
use crate::html::frame::{Page, Section, Shown, Trouble};
use crate::html::markdown::remark;
use crate::html::money::{budget_gauge, cost, tokens};
use crate::html::parts::{Tone, capitalised, heading, pill};
use crate::html::{links, people, work};
use crate::visit::Visit;

/// A ticket, as the verbs list it.
#[derive(Deserialize)]
pub(super) struct Card {
    pub(super) key: TicketKey,
    pub(super) title: String,
    status: Status,
    pub(super) assignee: Option<Login>,
    author: Option<Login>,
    pub(super) labels: Vec<Label>,
    pub(super) priority: Option<u8>,
    milestone: Option<Milestone>,
    parent: Option<TicketKey>,
    children: Vec<TicketKey>,
    blocked_by: Vec<TicketKey>,
    blocks: Vec<TicketKey>,
    url: Option<String>,
}

impl From<&Ticket> for Card {
    fn from(ticket: &Ticket) -> Self {
        let Ticket {
            key,
            title,
            status,
            assignee,
            author,
            labels,
            priority,
            milestone,
            parent,
            children,
            blocked_by,
            blocks,
            url,
            ..
        } = ticket.clone();
        Self {
            key,
            title,
            status,
            assignee,
            author,
            labels,
            priority,
            milestone,
            parent,
            children,
            blocked_by,
            blocks,
            url,
        }
    }
}

/// What `ticket show` adds.
#[derive(Default, Deserialize)]
struct Details {
    body: String,
    comments: Vec<Comment>,
    earlier_comments: usize,
    prs: Vec<PrId>,
    related: Vec<TicketKey>,
    docs: Vec<DocSummary>,
    attachments: Vec<Attachment>,
}

#[derive(Deserialize)]
struct Whole {
    #[serde(flatten)]
    card: Card,
    #[serde(flatten)]
    details: Details,
}

async fn read(visit: &Visit, key: &TicketKey) -> Result<Whole, Failure> {
    let Some(service) = visit.outside(PortKind::Tracker) else {
        return visit.ask("ticket_show", json!({ "key": key })).await;
    };
    let unknown = || not_found(format!("The office has not heard of {key}. Look for it in {service}."));
    let record = visit.records.known_ticket(key).await?.ok_or_else(unknown)?;
    let details = Details { prs: record.prs.keys().cloned().collect(), ..Details::default() };
    Ok(Whole { card: Card::from(&record.ticket), details })
}

pub(super) async fn page(visit: Visit, Path(key): Path<TicketKey>) -> Shown {
    let (Whole { card, details }, outside) = (read(&visit, &key).await?, visit.outside(PortKind::Tracker));
    let (team, key) = (&visit.team, &card.key);
    let usage = visit.office.ticket_usage(key.clone()).await?;
    let comments = outside.is_none().then_some(&details.comments[..]);
    let (timeline, prs) =
        tokio::try_join!(timeline::of(&visit, &usage, comments), visit.records.known_prs(&details.prs))?;
    let facts = html! {
        span.key { (key) }
        (work::status(card.status))
        @if let Some(author) = &card.author { span { "filed by " (people::who(team, System::Tracker, author)) } }
    };
    let actions = match outside {
        Some(service) => links::outwards(card.url.as_deref(), format_args!("Open in {service}")),
        None => html! { a.button href={ (links::ticket(key)) "/edit" } { "Edit" } },
    };
    let relatives = [
        ("Part of", card.parent.as_slice()),
        ("Sub-tickets", &card.children),
        ("Blocked by", &card.blocked_by),
        ("Blocks", &card.blocks),
        ("Related", &details.related),
    ];
    let body = html! {
        (heading(&card.title, facts, actions))
        div.split {
            div {
                @if !details.body.trim().is_empty() { div.card.description { (remark(team, &details.body)) } }
                @if details.earlier_comments > 0 { p.quiet { (counted(details.earlier_comments, "earlier comment")) " left out." } }
                (timeline)
                @if outside.is_none() {
                    @let prompt = "Write a comment. The agent on this ticket reads it.";
                    (Form::verb("ticket_comment", json!({ "key": key })).id("comment").composer("body", prompt, "Comment"))
                }
            }
            aside {
                @if outside.is_none() { (controls(&visit, &card)) }
                @else if let Some(login) = &card.assignee { h2 { "Assignee" } (people::who(team, System::Tracker, login)) }
                @if !details.prs.is_empty() {
                    h2 { "Pull requests" }
                    @for id in &details.prs {
                        div.facts { (links::to_pull(id)) @for pr in prs.iter().filter(|pr| pr.id == *id) { (work::pr_standing(pr)) } }
                    }
                }
                (spent(&visit, &usage))
                @if card.priority.is_some() || !card.labels.is_empty() {
                    h2 { "Labels" }
                    div.facts {
                        @if let Some(priority) = card.priority { (pill(Tone::Plain, format!("Priority {priority}"))) }
                        @for label in &card.labels { (pill(Tone::Plain, label)) }
                    }
                }
                @if let Some(milestone) = &card.milestone { h2 { "Milestone" } bdi { (milestone.title) } }
                @for (name, keys) in relatives.iter().filter(|(_, keys)| !keys.is_empty()) {
                    h2 { (name) }
                    div.facts { @for key in *keys { (links::to_ticket(key)) } }
                }
                @if !details.docs.is_empty() {
                    h2 { "Documents" }
                    ul.plain { @for doc in &details.docs { li { a href=(links::doc(&doc.id)) { bdi { (doc.title) } } } } }
                }
                @if !details.attachments.is_empty() {
                    h2 { "Files" }
                    ul.plain {
                        @for file in &details.attachments {
                            li { a href={ (links::ticket(key)) "/files/" (links::escaped(&file.id)) } { bdi { (file.name) } } }
                        }
                    }
                }
            }
        }
    };
    Ok(Page::new(Section::Board, format!("{key} {}", card.title), body))
}

fn spent(visit: &Visit, usage: &TicketUsage) -> Markup {
    html! {
        @if !usage.total.is_empty() {
            h2 { "Cost" }
            div.spread { b { (cost(&usage.total)) } span.quiet { (tokens(usage.total.tokens())) " tokens" } }
            @for budget in usage.budgets.iter().filter(|it| it.person.is_none() || it.spent.micros > 0) {
                div.usage { (budget_gauge(budget)) span.quiet { (budget.percent()) "% of " (budget.name()) } }
            }
            @if usage.people.len() + usage.sub_tickets.len() > 1 {
                @for it in &usage.people { div.spread { (people::agent(&visit.team, &it.of)) (cost(&it.used)) } }
                @for it in &usage.sub_tickets { div.spread { (links::to_ticket(&it.key)) (cost(&it.used)) } }
            }
        }
    }
}

/// Each has a button, since the arrow keys pass over other choices on the way.
fn controls(visit: &Visit, card: &Card) -> Markup {
    let statuses = Status::ALL.iter().filter(|&&status| status != Status::Unmapped || status == card.status);
    let moving = html! {
        select name="status" aria-label="Status" {
            @for status in statuses { option value=(status) selected[*status == card.status] { (capitalised(status)) } }
        }
        button { "Move" }
    };
    let assigning = html! {
        select name="who" aria-label="Assignee" { (assignees(&visit.team, card.assignee.as_ref())) }
        button { "Assign" }
    };
    html! {
        h2 { "Status" }
        (Form::verb("ticket_move", json!({ "key": card.key })).id("move").with("control", moving))
        h2 { "Assignee" }
        (Form::verb("ticket_assign", json!({ "key": card.key })).id("assign").with("control", assigning))
    }
}

pub(super) async fn editing(visit: Visit, Path(key): Path<TicketKey>) -> Shown {
    let Whole { card, details } = visit.ask("ticket_show", json!({ "key": key })).await?;
    let (title, back) = (format!("Edit {}", card.key), links::ticket(&card.key));
    let fields = html! {
        (field("Title", html! { input name="title" required autocomplete="off" value=(card.title); }))
        (field("Description", html! { textarea name="body" rows="12" autofocus data-if-changed { "\n" (details.body) } }))
        div.actions { button.primary { "Save" } a.button href=(back) { "Cancel" } }
    };
    let form = Form::verb("ticket_edit", json!({ "key": card.key })).then(&back).with("sheet", fields);
    Ok(Page::new(Section::Board, &title, html! { (heading(&title, html! {}, html! {})) (form) }).still_if(true))
}

pub(super) async fn file(visit: Visit, Path((key, id)): Path<(TicketKey, String)>) -> Result<Download, Trouble> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    let (Named { name }, content) = visit.file("ticket_attachment", json!({ "key": key, "attachment": id })).await?;
    Ok(Download { name, content })
}
