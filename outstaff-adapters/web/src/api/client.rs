//! An office in another process on this machine, through its API.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use outstaff_core::doctor::StoredCheck;
use outstaff_core::failure::Failure;
use outstaff_core::ids::{EventId, Handle, ItemId, TicketKey};
use outstaff_core::office::{
    Activity, Command, Health, ItemHistory, ItemView, NeedsHuman, PersonView, ScheduleView, TraceFilter,
};
use outstaff_core::pipeline::Trace;
use outstaff_core::spend::{Period, TicketUsage, UsageReport};
use outstaff_core::verbs::Answer;
use outstaff_ports::{OfficeQueries, Secret, VerbRunner, Watcher, root_cause};
use reqwest::{Client, RequestBuilder, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::{ACTING_AS, ById, ByPerson, ByTicket, DoctorBody, ErrorBody, EventsQuery};

/// Long enough for the merge of a large repository.
const ANSWER_WITHIN: Duration = Duration::from_secs(120);

/// Calls an office's API over plain HTTP, through no proxy.
#[derive(Clone, Debug)]
pub struct ApiClient {
    client: Client,
    url: String,
    token: Secret,
}

impl ApiClient {
    /// A client for the office at a URL such as `http://127.0.0.1:7411`.
    pub fn new(url: impl Into<String>, token: Secret) -> Result<Self, Failure> {
        // Reading the system's certificates would take longer than the call itself.
        let client =
            Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none()).build();
        Ok(Self { client: client.map_err(unreachable)?, url: url.into(), token })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.bearer_auth(self.token.expose()).send().await.map_err(unreachable)?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(response.json::<ErrorBody>().await.map_or_else(unreachable, |body| body.error))
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        self.send(request.timeout(ANSWER_WITHIN)).await?.json().await.map_err(unreachable)
    }

    async fn get<T: DeserializeOwned>(&self, method: &str, query: impl Serialize) -> Result<T, Failure> {
        self.call(self.client.get(format!("{}/api/{method}", self.url)).query(&query)).await
    }

    async fn post(&self, path: &str, body: impl Serialize) -> Result<Answer, Failure> {
        self.call(self.client.post(format!("{}/api/{path}", self.url)).json(&body)).await
    }
}

fn unreachable(error: reqwest::Error) -> Failure {
    let cause = root_cause(&error);
    Failure::new(
        "office.unreachable",
        format!("The office did not answer: {cause}. See whether it is running with `ost status`."),
    )
}

#[async_trait]
impl VerbRunner for ApiClient {
    async fn run(&self, verb: &str, mut options: Value, acting_as: Option<String>) -> Result<Answer, Failure> {
        if let (Some(options), Some(identity)) = (options.as_object_mut(), acting_as) {
            options.insert(ACTING_AS.to_owned(), identity.into());
        }
        self.post(&format!("verbs/{verb}"), options).await
    }
}

#[async_trait]
impl OfficeQueries for ApiClient {
    async fn people(&self) -> Result<Vec<PersonView>, Failure> {
        self.get("people", ()).await
    }

    async fn items(&self, person: Option<Handle>) -> Result<Vec<ItemView>, Failure> {
        self.get("items", ByPerson { person }).await
    }

    async fn item(&self, id: ItemId) -> Result<ItemHistory, Failure> {
        self.get("item", ById { id }).await
    }

    async fn needs_human(&self) -> Result<NeedsHuman, Failure> {
        self.get("needs_human", ()).await
    }

    async fn health(&self) -> Result<Health, Failure> {
        self.get("health", ()).await
    }

    async fn usage(&self, period: Period) -> Result<UsageReport, Failure> {
        self.get("usage", period).await
    }

    async fn ticket_usage(&self, key: TicketKey) -> Result<TicketUsage, Failure> {
        self.get("ticket_usage", ByTicket { key }).await
    }

    async fn doctor(&self) -> Result<Vec<StoredCheck>, Failure> {
        Ok(self.call::<DoctorBody>(self.client.post(format!("{}/doctor", self.url))).await?.checks)
    }

    async fn schedules(&self) -> Result<Vec<ScheduleView>, Failure> {
        self.get("schedules", ()).await
    }

    async fn traces(&self, filter: TraceFilter) -> Result<Vec<Trace>, Failure> {
        self.get("events", EventsQuery::from(filter)).await
    }

    async fn trace(&self, id: EventId) -> Result<Option<Trace>, Failure> {
        match self.get("trace", ById { id }).await {
            Err(failure) if failure.code == "event.not_found" => Ok(None),
            answer => answer.map(Some),
        }
    }

    async fn steer(&self, command: Command) -> Result<String, Failure> {
        Ok(self.post("steer", command).await?.text)
    }

    async fn watch(&self) -> Result<Box<dyn Watcher>, Failure> {
        let bytes = self.send(self.client.get(format!("{}/api/watch", self.url))).await?.bytes_stream();
        let lines = FramedRead::new(StreamReader::new(bytes.map_err(std::io::Error::other)), LinesCodec::new());
        // A line that cannot be read is a kind of happening that a newer office has.
        let happenings = lines.filter_map(async |line| serde_json::from_str(&line.ok()?).ok());
        Ok(Box::new(Following(happenings.boxed())))
    }
}

struct Following(BoxStream<'static, Activity>);

#[async_trait]
impl Watcher for Following {
    async fn next(&mut self) -> Option<Activity> {
        self.0.next().await
    }
}
