//! The dashboard: who gets in, what its pages show, and a browser's way through it.

mod access;
mod e2e_browser;
mod pages;

use std::collections::BTreeMap;

use outstaff_fixtures::site::Up;
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};

/// Asks for pages with no browser, and follows no redirect.
pub(crate) struct Reader {
    runtime: tokio::runtime::Runtime,
    client: Client,
    url: String,
    token: String,
}

struct Reply {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Reader {
    pub(crate) fn of(up: &Up) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        Self { runtime, client: client.build().unwrap(), url: up.url.clone(), token: up.token.clone() }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{}", self.url, path.trim_start_matches(&self.url)))
    }

    fn send(&self, request: RequestBuilder) -> Reply {
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, text: response.text().await.unwrap() }
        })
    }

    fn get(&self, path: &str) -> Reply {
        self.send(self.request(Method::GET, path).bearer_auth(&self.token))
    }

    /// A page that must be there, with the API's token.
    #[track_caller]
    pub(crate) fn page(&self, path: &str) -> String {
        let reply = self.get(path);
        assert_eq!(reply.status, 200, "{path}: {}", reply.text);
        reply.text
    }

    /// Every page that links lead to from the first, by its path. None of them may be broken.
    fn every_page(&self) -> BTreeMap<String, String> {
        let (mut pages, mut left) = (BTreeMap::new(), vec!["/".to_owned()]);
        while let Some(path) = left.pop() {
            if pages.contains_key(&path) {
                continue;
            }
            let reply = self.get(&path);
            assert_eq!(reply.status, 200, "{path}: {}", reply.text);
            if !reply.header("content-type").starts_with("text/html") {
                continue;
            }
            let links =
                reply.text.split("<a ").skip(1).filter_map(|tag| tag.split("href=\"").nth(1)?.split('"').next());
            let own = links.filter(|link| !link.starts_with("http://") && !link.starts_with("https://"));
            left.extend(own.map(|link| format!("/{}", link.trim_start_matches("./").replace("&amp;", "&"))));
            pages.insert(path, reply.text);
        }
        pages
    }
}
