//! Sending a request, and sending it again when that is safe.

use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use reqwest::multipart::{Form, Part};
use reqwest::{Response, StatusCode, Upgraded};
use tokio::time::{Instant, sleep};

use crate::request::Body;
use crate::{Auth, Reply, Request, limits, polls};

/// A rate limit is waited out in place, so that a series of requests need not start over, unless it asks for more than
/// this or keeps coming.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MOST_PAUSES: u32 = 5;
const UNSTATED_PAUSE: Duration = Duration::from_secs(2);

/// Enough for a dropped connection or one bad server of several. A real outage is the caller's to wait out.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
const RETRY_WITHIN: Duration = Duration::from_secs(5);

impl Request<'_> {
    /// Sends it. A rate limit makes it go again, as that request was not carried out, and so does a brief outage if it
    /// is [repeatable](Self::repeatable). An outage or a redirect is an error; a refusal is a [`Reply`], for the
    /// adapter to read.
    pub async fn send(self) -> PortResult<Reply> {
        let reply = if self.is_conditional { self.revalidate().await? } else { self.persist(None).await? };
        if reply.status.is_redirection() && reply.status != StatusCode::NOT_MODIFIED {
            return Err(PortError::NotSetUp(format!(
                "{} answered {}, and a token follows no redirect. Put its final address in the team file.",
                reply.service, reply.status
            )));
        }
        Ok(reply)
    }

    /// Asks for another protocol, such as `websocket`, and gives the connection once the server has agreed.
    pub async fn upgrade(self, protocol: &str) -> PortResult<Upgraded> {
        let service = self.service;
        let response = self.header("connection", "upgrade").header("upgrade", protocol).attempt().await?;
        match response.status() {
            StatusCode::SWITCHING_PROTOCOLS => response.upgrade().await.map_err(|error| service.failed(error)),
            status => Err(PortError::unavailable(format_args!("open a {protocol} to {}", service.name), status)),
        }
    }

    async fn revalidate(mut self) -> PortResult<Reply> {
        let accept = self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("accept"));
        let (cache, key) = (&self.service.cache, (self.url.to_string(), accept.map(|(_, form)| form.clone())));
        let known = cache.get(&key);
        if let Some(etag) = known.as_ref().and_then(|known| known.header("etag")) {
            self = self.header("if-none-match", etag);
        }
        let mut reply = self.persist(None).await?;
        if let (StatusCode::NOT_MODIFIED, Some(mut known)) = (reply.status, known) {
            known.headers.extend(reply.headers);
            known.unchanged = true;
            reply = known;
        }
        if reply.status.is_success() && reply.header("etag").is_some() {
            cache.put(key, reply.clone());
        }
        Ok(reply)
    }

    pub(crate) async fn persist(&self, keep_last: Option<usize>) -> PortResult<Reply> {
        let (embargoes, credential) = (&self.service.embargoes, || self.auth.as_ref().map(Auth::digest));
        if let Some(left) = embargoes.left(credential) {
            return Err(PortError::RateLimited { retry_after: Some(left) });
        }
        let (mut pauses, mut delays) = (0, RETRY_DELAYS.into_iter().filter(|_| self.is_repeatable));
        loop {
            let started = Instant::now();
            match self.exchange(keep_last).await {
                Err(limit @ PortError::RateLimited { retry_after }) => {
                    let pause = retry_after.unwrap_or(UNSTATED_PAUSE);
                    if pause > LONGEST_PAUSE || pauses == MOST_PAUSES {
                        embargoes.impose(credential(), pause);
                        return Err(limit);
                    }
                    pauses += 1;
                    sleep(pause).await;
                }
                Err(outage @ PortError::Unavailable(_)) if started.elapsed() < RETRY_WITHIN => {
                    sleep(delays.next().ok_or(outage)?).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn exchange(&self, keep_last: Option<usize>) -> PortResult<Reply> {
        let reply = Reply::read(self.service, self.attempt().await?, keep_last).await?;
        if reply.status.is_success() {
            return Ok(reply);
        }
        let is_outage = reply.status.is_server_error() || reply.status == StatusCode::REQUEST_TIMEOUT;
        let outage = is_outage.then(|| PortError::Unavailable(format!("{} answered {}.", reply.service, reply.status)));
        (self.service.classify)(&reply).or_else(|| limits::stated(&reply)).or(outage).map_or(Ok(reply), Err)
    }

    async fn attempt(&self) -> PortResult<Response> {
        let failed = |error| self.service.failed(error);
        let mut request = self.service.client()?.request(self.method.clone(), self.url.clone()).timeout(self.timeout);
        if let Some(auth) = &self.auth {
            request = auth.add_to(request);
        }
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        request = match self.body.clone() {
            Some(Body::Bytes(bytes)) => request.body(bytes),
            Some(Body::File { field, name, media_type, content }) => {
                let part = Part::bytes(content).file_name(name).mime_str(&media_type).map_err(failed)?;
                request.multipart(Form::new().part(field, part))
            }
            None => request,
        };
        request.send().await.inspect(|response| polls::count(response.status())).map_err(failed)
    }
}
