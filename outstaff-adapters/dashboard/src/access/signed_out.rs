//! The one page that anyone may see. It says nothing about the team.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, WWW_AUTHENTICATE};
use axum::response::{Html, IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{DOCTYPE, PreEscaped, html};
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../../assets/signed-out.css");
const SCRIPT: &str = include_str!("../../assets/signed-out.js");

pub(super) fn signed_out(why: &str) -> Response {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'"
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Sign in · Outstaff" }
                style { (PreEscaped(STYLE)) }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
            body { main {
                h1 { (why) }
                p { "In your project's folder, run" }
                pre { "ost open" }
                p { "On another machine, " code { "ost open --print" } " gives the link." }
            } }
        }
    };
    let headers = [(CONTENT_SECURITY_POLICY, policy), (WWW_AUTHENTICATE, "Bearer".to_owned())];
    (StatusCode::UNAUTHORIZED, headers, Html(page.0)).into_response()
}
