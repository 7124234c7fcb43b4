//! Describing a request.

use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use reqwest::{Method, Url};
use serde::de::DeserializeOwned;

use crate::{Auth, Service};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) enum Body {
    Bytes(Vec<u8>),
    File { field: &'static str, name: String, media_type: String, content: Vec<u8> },
}

/// A request that is not sent yet.
#[derive(Clone)]
#[must_use]
pub struct Request<'a> {
    pub(crate) service: &'a Service,
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) auth: Option<Auth>,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: Option<Body>,
    pub(crate) timeout: Duration,
    pub(crate) is_repeatable: bool,
    pub(crate) is_conditional: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(service: &'a Service, method: Method, url: Url) -> Self {
        Self {
            service,
            is_repeatable: method.is_safe(),
            method,
            url,
            auth: service.auth.clone(),
            headers: service.headers.iter().map(|&(name, value)| (name, value.to_owned())).collect(),
            body: None,
            timeout: TIMEOUT,
            is_conditional: false,
        }
    }

    /// Adds a parameter to the query.
    pub fn query(mut self, name: &str, value: impl ToString) -> Self {
        self.url.query_pairs_mut().append_pair(name, &value.to_string());
        self
    }

    /// Adds a parameter to the query, if it has a value.
    pub fn query_if(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |request, value| request.query(name, value))
    }

    /// Sets a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.retain(|(set, _)| !set.eq_ignore_ascii_case(name));
        self.headers.push((name, value.into()));
        self
    }

    /// Sends this credential in place of the service's.
    pub fn auth(self, auth: Auth) -> Self {
        Self { auth: Some(auth), ..self }
    }

    /// Sends bytes of a media type.
    pub fn bytes(self, media_type: &str, body: Vec<u8>) -> Self {
        Self { body: Some(Body::Bytes(body)), ..self }.header("content-type", media_type)
    }

    /// Sends JSON.
    pub fn json(self, body: &serde_json::Value) -> Self {
        self.bytes("application/json", body.to_string().into())
    }

    /// Sends a form.
    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let body = serde_urlencoded::to_string(fields).expect("pairs of text are a form");
        self.bytes("application/x-www-form-urlencoded", body.into())
    }

    /// Uploads a file as the one field of a multipart form.
    pub fn file(self, field: &'static str, name: &str, media_type: &str, content: Vec<u8>) -> Self {
        Self { body: Some(Body::File { field, name: name.into(), media_type: media_type.into(), content }), ..self }
    }

    /// Allows for a server that holds the request this long before it answers.
    pub fn held_for(self, wait: Duration) -> Self {
        Self { timeout: TIMEOUT + wait, ..self }
    }

    /// Says that making it twice does no harm, as is taken for granted of a `GET`.
    pub fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    /// Asks with the ETag of the last answer for the same URL, which is given again if it still holds.
    pub fn conditional(self) -> Self {
        Self { is_conditional: true, ..self }
    }

    /// Sends it, and reads the JSON of a success.
    pub async fn fetch<T: DeserializeOwned>(self) -> PortResult<T> {
        self.send().await?.accepted()?.json()
    }

    /// As [`fetch`](Self::fetch), with `None` for what does not exist.
    pub async fn fetch_if_there<T: DeserializeOwned>(self) -> PortResult<Option<T>> {
        match self.fetch().await {
            Err(PortError::NotFound(_)) => Ok(None),
            fetched => fetched.map(Some),
        }
    }
}
