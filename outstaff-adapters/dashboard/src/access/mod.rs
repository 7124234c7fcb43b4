//! Who is let in, and what a browser is told never to do with an answer.

mod key;
mod signed_out;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, Request, State};
use axum::http::header::{self, AUTHORIZATION, COOKIE, HeaderName, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
pub use key::{DashboardKey, Invitation};
use outstaff_core::time::Timestamp;
use outstaff_core::verbs::lookup;
use parking_lot::Mutex;
use serde::Deserialize;

use self::signed_out::signed_out;
use crate::Dashboard;
use crate::html::frame::{Page, framed};
use crate::html::links;
use crate::visit::Visit;

const COOKIE_NAME: &str = "outstaff";
const COOKIE_SECONDS: u64 = 30 * 24 * 60 * 60;

/// The page's script sends it with every action. No other origin can, as nothing here answers a preflight.
const ACTION_HEADER: &str = "outstaff-action";

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'self'; form-action 'self'; frame-ancestors 'none'";

/// One way in: the root for bearer tokens, or the browsers' place.
#[derive(Clone)]
pub(crate) struct Door {
    pub(crate) dashboard: Arc<Dashboard>,
    pub(crate) base: Arc<str>,
}

/// The links that worked once, until they would have run out anyway.
#[derive(Clone, Default)]
pub(crate) struct UsedLinks(Arc<Mutex<BTreeSet<(Timestamp, String)>>>);

impl UsedLinks {
    fn is_first_use(&self, Invitation { human, until, .. }: &Invitation, now: Timestamp) -> bool {
        let mut used = self.0.lock();
        used.retain(|(until, _)| *until >= now);
        used.insert((*until, human.clone()))
    }
}

fn texts(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
}

/// Lets a request through as a [`Visit`], and puts the page that comes back in its frame.
pub(crate) async fn admit(State(Door { dashboard, base }): State<Door>, mut request: Request, next: Next) -> Response {
    let (headers, team) = (request.headers(), dashboard.records.team());
    let has_token = texts(headers, AUTHORIZATION)
        .filter_map(|value| value.split_once(' '))
        .any(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && dashboard.token.matches(token.trim()));
    let cookies = texts(headers, COOKIE).flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
    let now = dashboard.clock.now();
    let holder =
        cookies.filter(|(name, _)| *name == COOKIE_NAME).find_map(|(_, cookie)| dashboard.key.holder(cookie, now));
    let human = match holder.as_deref() {
        _ if has_token => lookup::human(&team, None).ok(),
        Some(_) if request.method() != Method::GET && !headers.contains_key(ACTION_HEADER) => {
            return (StatusCode::FORBIDDEN, "Only the dashboard's own pages can act through it.\n").into_response();
        }
        Some("") => lookup::human(&team, None).ok(),
        Some(name) => match lookup::human(&team, Some(name)) {
            Ok(human) => Some(human),
            Err(_) => return signed_out("The team file no longer lists you."),
        },
        None => return signed_out("This browser is not signed in."),
    };
    let visit = Visit::new(dashboard, team, base, human, headers);
    request.extensions_mut().insert(visit.clone());
    let mut response = next.run(request).await;
    match response.extensions_mut().remove::<Page>() {
        Some(page) => (response.status(), framed(&visit, page).await).into_response(),
        None => response,
    }
}

#[derive(Deserialize)]
struct Proof {
    proof: String,
    q: Option<String>,
}

/// Trades a link for a cookie, and leaves the link out of the address bar.
pub(crate) async fn sign_in(State((door, used)): State<(Door, UsedLinks)>, uri: Uri) -> Response {
    let Door { dashboard, base: place } = door;
    let (key, now) = (&dashboard.key, dashboard.clock.now());
    let link = Query::<Invitation>::try_from_uri(&uri).ok().zip(Query::<Proof>::try_from_uri(&uri).ok());
    let Some((invitation, asked)) = link.filter(|(invitation, asked)| key.signed(invitation, &asked.proof)) else {
        return signed_out("That link is not whole, or is for another office.");
    };
    if invitation.until < now || (invitation.once && !used.is_first_use(&invitation, now)) {
        return signed_out("That link no longer works.");
    }
    let cookie = key.cookie(&invitation.human, now + Duration::from_secs(COOKIE_SECONDS));
    let cookie = format!("{COOKIE_NAME}={cookie}; Path={place}; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Lax");
    let page = asked.q.as_deref().map(links::find).unwrap_or_default();
    ([(SET_COOKIE, cookie)], Redirect::to(&format!("{place}{page}"))).into_response()
}

pub(crate) async fn with_precautions(mut response: Response) -> Response {
    let precautions = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ];
    for (name, value) in precautions {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
