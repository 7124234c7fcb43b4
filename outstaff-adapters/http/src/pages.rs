//! Lists that come in pages.

use std::marker::PhantomData;
use std::time::SystemTime;

use outstaff_ports::{PortError, PortResult};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Reply, Request};

/// A list that goes on longer than this is taken for a service that repeats itself.
const MOST_PAGES: usize = 2000;

/// A list that is read a page at a time.
#[must_use]
pub struct Pages<'a, T> {
    /// `None` after the last page.
    request: Option<Request<'a>>,
    /// The size that was asked for, when pages go by number.
    size: Option<usize>,
    field: Option<&'static str>,
    pages_read: usize,
    items_read: usize,
    unchanged: bool,
    date: Option<SystemTime>,
    items: PhantomData<fn() -> T>,
}

impl<'a> Request<'a> {
    /// The list whose pages name the next in a `Link` header. Only that link's query is used, so that a reply cannot
    /// send the credential elsewhere.
    pub fn linked<T>(self) -> Pages<'a, T> {
        let request = Some(self);
        Pages {
            request,
            size: None,
            field: None,
            pages_read: 0,
            items_read: 0,
            unchanged: true,
            date: None,
            items: PhantomData,
        }
    }

    /// The list whose pages are asked for as `page=1` and so on, with their size in the parameter `size_name`. It ends
    /// where `X-Total-Count` says, or else with a page that is not full.
    pub fn numbered<T>(self, size_name: &str, size: usize) -> Pages<'a, T> {
        Pages { size: Some(size), ..self.query(size_name, size).linked() }
    }
}

impl<T: DeserializeOwned> Pages<'_, T> {
    /// For pages that hold their list in a field.
    pub fn within(self, field: &'static str) -> Self {
        Self { field: Some(field), ..self }
    }

    /// Whether the list is conditional, and every page so far is as it was the last time.
    pub fn unchanged(&self) -> bool {
        self.unchanged
    }

    /// When the first page was sent, by the service's clock.
    pub fn date(&self) -> Option<SystemTime> {
        self.date
    }

    /// The next page, which may be empty and still not the last.
    pub async fn next(&mut self) -> PortResult<Option<Vec<T>>> {
        let Some(mut request) = self.request.take() else { return Ok(None) };
        if self.pages_read == MOST_PAGES {
            return Err(PortError::Refused(format!("A list of {} has over {MOST_PAGES} pages.", request.service.name)));
        }
        self.pages_read += 1;
        let reply = request.clone().query_if("page", self.size.map(|_| self.pages_read)).send().await?.accepted()?;
        let items = self.items_of(&reply)?;
        self.items_read += items.len();
        self.unchanged &= reply.unchanged;
        self.date = self.date.or(reply.date());
        let goes_on = match (self.size, reply.header("x-total-count").and_then(|total| total.parse().ok())) {
            // A server may have a lower cap on the size, or hide some of what it counts.
            (Some(size), Some(total)) => {
                self.items_read < total && (!items.is_empty() || self.pages_read * size < total)
            }
            (Some(size), None) => items.len() >= size,
            (None, _) => next_query(&reply).map(|query| request.url.set_query(Some(query))).is_some(),
        };
        self.request = goes_on.then_some(request);
        Ok(Some(items))
    }

    /// The items of every page.
    pub async fn all(self) -> PortResult<Vec<T>> {
        self.until(|_| false).await
    }

    /// The items of whole pages, until there are enough or no more.
    pub async fn until(mut self, is_enough: impl Fn(&[T]) -> bool) -> PortResult<Vec<T>> {
        let mut items = Vec::new();
        while let Some(page) = self.next().await? {
            items.extend(page);
            if is_enough(&items) {
                break;
            }
        }
        Ok(items)
    }

    fn items_of(&self, reply: &Reply) -> PortResult<Vec<T>> {
        let items: Option<Vec<T>> = match self.field {
            None => reply.json()?,
            Some(field) => serde::Deserialize::deserialize(&reply.json::<Value>()?[field])
                .map_err(|error| PortError::unavailable(format_args!("read the answer of {}", reply.service), error))?,
        };
        Ok(items.unwrap_or_default())
    }
}

fn next_query(reply: &Reply) -> Option<&str> {
    let mut links = reply.header("link")?.split('<').filter_map(|link| link.split_once('>'));
    let (url, _) = links.find(|(_, parameters)| parameters.contains(r#"rel="next""#))?;
    Some(url.split_once('?')?.1)
}
