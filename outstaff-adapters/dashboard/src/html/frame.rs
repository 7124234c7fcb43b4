//! A page, and the frame that every page has.

use axum::Extension;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use outstaff_core::adapter::PortKind;
use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::team::{MemoryStore, Team};

use super::icons::Icon;
use super::parts::{empty, sentence};
use super::people::avatar;
use crate::pages::{is_well, waiting_for};
use crate::visit::Visit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Inbox,
    Team,
    Board,
    Pulls,
    Chat,
    Docs,
    Mail,
    Why,
    Spend,
    Health,
}

/// Each section with its name, its address, its icon and the key that follows `g` to reach it.
const SECTIONS: [(Section, &str, &str, Icon, char); 10] = [
    (Section::Inbox, "Needs you", "./", Icon::Inbox, 'n'),
    (Section::Team, "Team", "team", Icon::Team, 't'),
    (Section::Board, "Board", "board", Icon::Board, 'b'),
    (Section::Pulls, "Pull requests", "pulls", Icon::Pull, 'p'),
    (Section::Chat, "Chat", "chat", Icon::Chat, 'c'),
    (Section::Docs, "Documents", "docs", Icon::Doc, 'd'),
    (Section::Mail, "Mail", "mail", Icon::Mail, 'm'),
    (Section::Why, "Why", "why", Icon::Why, 'w'),
    (Section::Spend, "Spend", "spend", Icon::Spend, 's'),
    (Section::Health, "Health", "health", Icon::Health, 'h'),
];

impl Section {
    fn is_of(self, team: &Team) -> bool {
        match self {
            Self::Board => team.has(PortKind::Tracker),
            Self::Chat => team.has(PortKind::Chat),
            Self::Docs => team.has(PortKind::Knowledge),
            Self::Mail => team.memory_store() == MemoryStore::Vault,
            _ => true,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Page {
    section: Option<Section>,
    title: String,
    body: Markup,
    is_live: bool,
    steps_of: Option<ItemId>,
}

/// A page, or why there is none.
pub(crate) type Shown = Result<Page, Trouble>;

impl Page {
    pub(crate) fn new(section: Section, title: impl Into<String>, body: Markup) -> Self {
        Self { section: Some(section), title: title.into(), body, is_live: true, steps_of: None }
    }

    /// The same page, not fetched again on each change: it is being edited, or costs an outside service's quota.
    pub(crate) fn still_if(self, is_still: bool) -> Self {
        Self { is_live: !is_still, ..self }
    }

    /// The same page, fetched again on each step of an item too.
    pub(crate) fn following(self, item: ItemId) -> Self {
        Self { steps_of: Some(item), ..self }
    }
}

/// It travels as an extension to whoever knows the visit, and so the frame.
impl IntoResponse for Page {
    fn into_response(self) -> Response {
        Extension(self).into_response()
    }
}

pub(crate) struct Trouble(Failure);

impl<E: Into<Failure>> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let (status, title) = match self.0.code.rsplit('.').next() {
            Some("not_found" | "unknown") => (StatusCode::NOT_FOUND, "Not found"),
            Some("unavailable" | "stopped") => (StatusCode::SERVICE_UNAVAILABLE, "Not there just now"),
            _ => (StatusCode::BAD_REQUEST, "That cannot be shown"),
        };
        let advice = html! { p { (sentence(&self.0.message)) } a.button href="./" { "See what needs you" } };
        let body = empty(Icon::Alert, title, advice);
        (status, Page { section: None, title: title.into(), body, is_live: false, steps_of: None }).into_response()
    }
}

pub(crate) async fn framed(visit: &Visit, page: Page) -> Html<String> {
    let (needs, health) = tokio::join!(visit.office.needs_human(), visit.office.health());
    let (waiting, is_well) = (needs.map_or(0, |needs| waiting_for(visit, &needs)), health.is_ok_and(|it| is_well(&it)));
    let team = &visit.team.team;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                base href=(visit.base);
                title { @if waiting > 0 { "(" (waiting) ") " } (page.title) " · " (team.name) }
                link rel="icon" href="assets/icon.svg";
                link rel="stylesheet" href="assets/style.css";
                script type="module" src="assets/main.js" blocking="render" {}
            }
            body data-live[page.is_live] data-steps-of=[page.steps_of] {
                button.skip type="button" data-skip { "Skip to the page" }
                header #side {
                    a.brand href="./" { img src="assets/icon.svg" alt="" width="20" height="20"; b { (team.name) } }
                    form.find action="find" role="search" {
                        input #find type="search" name="q" placeholder="Go to…" required autocomplete="off"
                            aria-label="Go to a ticket, pull request, round or agent";
                        kbd aria-hidden="true" { "/" }
                    }
                    nav aria-label="Sections" {
                        @for (section, name, href, icon, key) in SECTIONS {
                            @if section.is_of(&visit.team) {
                                a href=(href) data-key=(key) title={ "g, then " (key) }
                                    aria-current=[(page.section == Some(section)).then_some("page")] {
                                    (icon) (name)
                                    @if section == Section::Inbox && waiting > 0 { span.count { (waiting) } }
                                    @if section == Section::Health && !is_well { span.count.bad { "!" } }
                                }
                            }
                        }
                    }
                    @if let Some(human) = visit.human() { p.me { (avatar(&human.name, false)) (human.name) } }
                }
                main #main tabindex="-1" { (page.body) }
                p #away role="status" hidden { "The office is not answering. This page catches up when it is back." }
                p #toast role="status" {}
            }
        }
    };
    Html(page.0)
}
