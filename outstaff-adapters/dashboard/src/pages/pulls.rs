//! The open pull requests, and the log of a check.

use axum::extract::{Path, Query};
use maud::html;
use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{PrId, RepoName};
use outstaff_core::pull_request::Check;
use outstaff_core::team::System;
use serde::Deserialize;
use serde_json::json;

use crate::html::frame::{Page, Section, Shown};
use crate::html::icons::Icon;
use crate::html::parts::{capitalised, empty, heading, pill, verbatim, when};
use crate::html::{links, people, work};
use crate::visit::Visit;

const LISTED: usize = 200;
const LINES_OF_A_LOG: usize = 2000;

pub(super) async fn page(visit: Visit) -> Shown {
    let prs = visit.records.open_prs(LISTED).await?;
    let facts = html! {
        span { (prs.len()) @if prs.len() == LISTED { "+" } " open" }
        @if let Some(service) = visit.outside(PortKind::Vcs) { span { "as the office last read them in " (service) } }
    };
    let body = html! {
        (heading("Pull requests", facts, html! {}))
        @if prs.is_empty() {
            (empty(Icon::Pull, "No open pull requests", html! {
                p { "An agent opens one when it has finished a ticket. Merged ones are on their tickets." }
                (super::board::new_ticket(&visit))
            }))
        }
        ul.rows {
            @for pr in &prs {
                li {
                    div.grow {
                        a.title href=(links::pull(&pr.id)) { span.key { (pr.id) } " " bdi { (pr.title) } }
                        div.facts {
                            (people::who(&visit.team, System::Vcs, &pr.author))
                            @if let Some(key) = &pr.ticket { (links::to_ticket(key)) }
                            (when(pr.updated_at))
                        }
                    }
                    div.facts { (work::pr_standing(pr)) }
                }
            }
        }
    };
    Ok(Page::new(Section::Pulls, "Pull requests", body))
}

/// What `ci log` answers.
#[derive(Deserialize)]
pub(super) struct Log {
    check: Check,
    pub(super) log: String,
    cut: bool,
}

#[derive(Deserialize)]
pub(super) struct Named {
    check: String,
}

pub(super) async fn log(
    visit: Visit,
    Path((repo, number)): Path<(RepoName, u64)>,
    Query(named): Query<Named>,
) -> Shown {
    let options = json!({ "repo": repo, "number": number, "check": named.check, "lines": LINES_OF_A_LOG });
    let Log { check, log, cut } = visit.ask("ci_log", options).await?;
    let facts = html! {
        (pill(work::check_tone(check.state), capitalised(check.state)))
        (links::to_pull(&PrId { repo, number }))
        span { (check.summary) }
        @if cut { span { "the last " (LINES_OF_A_LOG) " lines" } }
    };
    let body = html! {
        (heading(&check.name, facts, links::outwards(check.url.as_deref(), "Open")))
        @if log.is_empty() { p.quiet { "Its log is empty." } } @else { (verbatim(&log)) }
    };
    Ok(Page::new(Section::Pulls, &check.name, body).still_if(visit.outside(PortKind::Vcs).is_some()))
}
