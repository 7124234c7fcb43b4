//! A file that someone else wrote. The browser is told to save it, and never shows it.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};

use crate::html::links::escaped;

pub(crate) struct Download {
    pub(crate) name: String,
    pub(crate) content: Vec<u8>,
}

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let saving = format!("attachment; filename*=UTF-8''{}", escaped(&self.name));
        ([(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, &saving)], self.content).into_response()
    }
}
