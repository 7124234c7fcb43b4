//! Files and logs, which services often keep on another host behind a signed link.

use std::time::Duration;

use outstaff_ports::{PortError, PortResult};
use reqwest::{Method, Url};

use crate::{Request, Service};

const MOST_REDIRECTS: usize = 4;
const EXTRA_TIME: Duration = Duration::from_secs(90);

impl Request<'_> {
    /// The bytes of a success, or only the last so many. Redirects are followed, but the credential and the headers go
    /// to the service's own origin alone.
    pub async fn download(self, keep_last: Option<usize>) -> PortResult<Vec<u8>> {
        let (name, home) = (self.service.name, self.service.base.origin());
        let mut url = self.url.clone();
        for _ in 0..=MOST_REDIRECTS {
            let elsewhere = Service::new(name, url.as_str(), None)?;
            let request = match url.origin() == home {
                true => Request { url: url.clone(), ..self.clone() },
                false => elsewhere.request(Method::GET, &[]),
            };
            let reply = request.held_for(EXTRA_TIME).persist(keep_last).await?;
            let Some(location) = reply.header("location").filter(|_| reply.status.is_redirection()) else {
                return Ok(reply.accepted()?.bytes().to_vec());
            };
            let is_as_safe = |next: &Url| next.scheme() == "https" || next.scheme() == url.scheme();
            url = url.join(location).ok().filter(is_as_safe).ok_or_else(|| {
                PortError::Refused(format!("{name} keeps the file at an address that is not https://."))
            })?;
        }
        Err(PortError::Refused(format!("{name} redirected the download more than {MOST_REDIRECTS} times.")))
    }
}
