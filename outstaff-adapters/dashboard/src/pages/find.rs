//! The box that leads anywhere.

use axum::extract::Query;
use axum::response::Redirect;
use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{RunId, Subject};
use outstaff_core::team::Member;
use outstaff_core::verbs::lookup;
use serde::Deserialize;

use crate::html::links;
use crate::visit::Visit;

#[derive(Deserialize)]
pub(super) struct Wanted {
    q: String,
}

pub(super) async fn page(visit: Visit, Query(Wanted { q }): Query<Wanted>) -> Redirect {
    let (team, wanted) = (&visit.team, q.trim());
    let item = wanted.parse().ok().or_else(|| Some(wanted.parse::<RunId>().ok()?.item));
    let page = match (item, lookup::member(team, wanted), lookup::subject(team, wanted)) {
        (Some(item), ..) => links::round(item),
        (_, Ok(Member::Agent(person)), _) => links::agent(&person.handle),
        (.., Ok(Subject::Ticket(key))) => links::ticket(&key.as_str().to_ascii_uppercase().into()),
        (.., Ok(Subject::Pr(id))) => links::pull(&id),
        _ if team.has(PortKind::Knowledge) && !wanted.contains(':') => format!("docs?q={}", links::escaped(wanted)),
        _ => links::why(&wanted.into()),
    };
    Redirect::to(&format!("{}{page}", visit.base))
}
