//! The style sheet, the scripts and the icon, from the binary.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

macro_rules! assets {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../assets/", $name))),+) };
}

pub(crate) async fn serve(Path(name): Path<String>) -> Response {
    let script = "text/javascript; charset=utf-8";
    let (kind, content) = match name.as_str() {
        "style.css" => ("text/css; charset=utf-8", assets!("base.css", "parts.css", "pages.css", "diff.css")),
        "icon.svg" => ("image/svg+xml", assets!("icon.svg")),
        "main.js" => (script, assets!("main.js")),
        "actions.js" => (script, assets!("actions.js")),
        "gestures.js" => (script, assets!("gestures.js")),
        "live.js" => (script, assets!("live.js")),
        "morph.js" => (script, assets!("morph.js")),
        "toast.js" => (script, assets!("toast.js")),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    ([(CONTENT_TYPE, kind)], content).into_response()
}
