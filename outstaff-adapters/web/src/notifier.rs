//! Calling `notify.webhooks`, signed as Standard Webhooks has it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use outstaff_core::team::Webhook;
use outstaff_ports::{Clock, Notifier, PortError, PortResult, Secrets, root_cause};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use sha2::Sha256;

const ANSWER_WITHIN: Duration = Duration::from_secs(15);

/// What starts a secret whose key is written in Base64.
const ENCODED_KEY: &str = "whsec_";

/// Posts to a webhook's address. It follows no redirect.
pub struct HttpNotifier {
    secrets: Arc<dyn Secrets>,
    clock: Arc<dyn Clock>,
}

impl HttpNotifier {
    /// One that looks each webhook's secret up here, at every call.
    pub fn new(secrets: Arc<dyn Secrets>, clock: Arc<dyn Clock>) -> Self {
        Self { secrets, clock }
    }

    fn signature(&self, secret: &str, signed: &str) -> PortResult<String> {
        let unusable = |why| PortError::NotSetUp(format!("The secret {secret}, which signs the call, {why}."));
        let text = self.secrets.get(secret)?.ok_or_else(|| unusable("is not set"))?;
        let key = match text.expose().strip_prefix(ENCODED_KEY) {
            Some(key) => BASE64_STANDARD.decode(key).map_err(|_| unusable("must be Base64 after `whsec_`"))?,
            None => text.expose().as_bytes().to_vec(),
        };
        let mac = Hmac::<Sha256>::new_from_slice(&key).expect("a key may have any length").chain_update(signed);
        Ok(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
    }
}

#[async_trait]
impl Notifier for HttpNotifier {
    async fn call(&self, webhook: &Webhook, id: &str, body: String) -> PortResult<()> {
        let url = Url::parse(&webhook.url)
            .map_err(|error| PortError::NotSetUp(format!("A `url` under `notify.webhooks` is no address: {error}.")))?;
        let (host, seconds) = (url.host_str().unwrap_or_default().to_owned(), self.clock.now().0 / 1000);
        let signed = format!("{id}.{seconds}.{body}");
        let signature = webhook.secret.as_deref().map(|secret| self.signature(secret, &signed)).transpose()?;
        let failed = |error: reqwest::Error| {
            PortError::unavailable(format_args!("call {host}"), root_cause(&error.without_url()) + ".")
        };
        let mut request = client_for(&url).await.map_err(failed)?.post(url).header(CONTENT_TYPE, "application/json");
        if let Some(signature) = signature {
            request = request.header("webhook-signature", signature);
        }
        let request = request.header("webhook-id", id).header("webhook-timestamp", seconds).body(body);
        match request.send().await.map_err(failed)?.status() {
            status if status.is_success() => Ok(()),
            status => Err(PortError::Unavailable(format!("{host} answered {status}."))),
        }
    }
}

/// Calls are rare, so no client is kept.
async fn client_for(url: &Url) -> reqwest::Result<Client> {
    let agent = concat!("outstaff/", env!("CARGO_PKG_VERSION"));
    let mut client = Client::builder().user_agent(agent).timeout(ANSWER_WITHIN).redirect(Policy::none());
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        client = client.no_proxy();
    }
    // It reads the system's certificates.
    tokio::task::spawn_blocking(|| client.build()).await.expect("building a client does not panic")
}
