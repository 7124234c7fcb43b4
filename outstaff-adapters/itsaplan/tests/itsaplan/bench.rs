//! A fake, a proxy in front of it, and ports for its members.

use std::collections::HashMap;
use std::sync::Arc;

use outstaff_core::event::{FeedEntry, Happening, Page};
use outstaff_core::ids::Cursor;
use outstaff_core::team::Team;
use outstaff_fixtures::itsaplan::{FakePlan, Version};
use outstaff_fixtures::proxy::Proxy;
use outstaff_host::SystemClock;
use outstaff_itsaplan::ItsAPlanAdapter;
use outstaff_ports::contract::workplace::Seat;
use outstaff_ports::{Acting, Adapter, AdapterContext, Knowledge, Secret, Tracker};
use serde_json::{Value, json};

pub(crate) const VERSIONS: [Version; 2] = [Version::Early, Version::Later];

pub(crate) struct Bench {
    pub(crate) fake: FakePlan,
    pub(crate) proxy: Proxy,
    pub(crate) adapter: ItsAPlanAdapter,
    pub(crate) team: Value,
    pub(crate) secrets: HashMap<String, Secret>,
}

impl Bench {
    pub(crate) fn new(version: Version) -> Self {
        Self::on(FakePlan::start(version))
    }

    pub(crate) fn on(fake: FakePlan) -> Self {
        let proxy = Proxy::start(fake.url());
        let person = |it| json!({ "handle": it, "name": it, "role": "developer", "model": "m", "identities": { "tracker": it } });
        let team = json!({
            "team": { "name": "acme" },
            "humans": [{ "name": "Ada", "identities": { "tracker": "ada" } }],
            "repos": [{ "name": "shop", "url": "git@git.example.test:acme/shop.git", "kind": "primary" }],
            "people": [person("sam"), person("rae")],
            "integrations": {
                "vcs": "other", "runtime": "other", "knowledge": "itsaplan",
                "tracker": { "adapter": "itsaplan", "url": proxy.url, "project": "ACME" },
            },
        });
        let owners = [("", "office"), ("_ADA", "ada"), ("_SAM", "sam"), ("_RAE", "rae")];
        let secrets = owners.map(|(ending, login)| (format!("ITSAPLAN_API_KEY{ending}"), FakePlan::key(login).into()));
        Self { fake, proxy, adapter: ItsAPlanAdapter::default(), team, secrets: secrets.into() }
    }

    pub(crate) fn context(&self, seat: Seat) -> AdapterContext {
        let file = serde_json::from_value(self.team.clone()).unwrap();
        AdapterContext {
            team: Arc::new(Team::resolve(file, &[self.adapter.descriptor()])),
            acting: match seat {
                Seat::Office => Acting::Office,
                Seat::Human => Acting::Human(0),
                Seat::Developer => Acting::Agent("sam".into()),
                Seat::Reviewer => Acting::Agent("rae".into()),
            },
            team_dir: ".".into(),
            secrets: Arc::new(self.secrets.clone()),
            clock: Arc::new(SystemClock),
            launcher: Arc::new(outstaff_fixtures::processes::launcher()),
        }
    }

    pub(crate) async fn tracker(&self, seat: Seat) -> Arc<dyn Tracker> {
        self.adapter.tracker(&self.context(seat)).await.unwrap()
    }

    pub(crate) async fn knowledge(&self, seat: Seat) -> Arc<dyn Knowledge> {
        self.adapter.knowledge(&self.context(seat)).await.unwrap()
    }

    /// Changes an issue as Ada.
    pub(crate) fn change(&self, key: &str, patch: Value) {
        self.fake.call("ada", "PATCH", &format!("/issues/{}", self.fake.issue(key)["id"]), patch);
    }

    /// How many requests have reached the fake since this was last asked.
    pub(crate) fn cost(&self) -> usize {
        std::mem::take(&mut self.fake.plan().requests).len()
    }
}

/// Moves the cursor past a page, and puts each of its entries in a few words.
pub(crate) fn told(cursor: &mut Option<Cursor>, page: Page) -> Vec<String> {
    *cursor = Some(page.cursor);
    let words = |FeedEntry { by, what, .. }| {
        let by = by.map_or("nobody".into(), |account| account.login.to_string());
        match what {
            Happening::TicketCreated { ticket } => format!("{by} filed {ticket}"),
            Happening::TicketAssigned { ticket, to } => {
                format!("{by} gave {ticket} to {}", to.unwrap_or("nobody".into()))
            }
            Happening::TicketMoved { ticket, from, to, from_name, to_name } => {
                let (from, to) = (from_name.unwrap_or(from.to_string()), to_name.unwrap_or(to.to_string()));
                format!("{by} moved {ticket} from {from} to {to}")
            }
            Happening::TicketEdited { ticket } => format!("{by} edited {ticket}"),
            Happening::TicketCommented { body, .. } | Happening::DocCommented { body, .. } => format!("{by}: {body}"),
            other => panic!("{other:?}"),
        }
    };
    page.entries.into_iter().map(words).collect()
}

/// The office's view of the tickets' feed.
pub(crate) struct Reader {
    pub(crate) office: Arc<dyn Tracker>,
    pub(crate) cursor: Option<Cursor>,
}

impl Reader {
    pub(crate) async fn from_now(bench: &Bench) -> Self {
        let mut reader = Self { office: bench.tracker(Seat::Office).await, cursor: None };
        assert_eq!(reader.news().await, NOTHING);
        reader
    }

    pub(crate) async fn news(&mut self) -> Vec<String> {
        let page = self.office.feed(self.cursor.clone()).await.unwrap();
        told(&mut self.cursor, page)
    }
}

pub(crate) const NOTHING: [&str; 0] = [];
