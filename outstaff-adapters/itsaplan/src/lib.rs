//! The tracker and the knowledge base on It's a Plan, from version 0.13.0 on.

mod api;
mod knowledge;
mod member;
mod pacer;
mod project;
mod tracker;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, Capability, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::doctor::Check;
use outstaff_core::office::USAGE_FIELDS;
use outstaff_core::team::System;
use outstaff_ports::{Acting, Adapter, AdapterContext, Knowledge, Need, PortError, PortResult, TokenDigest, Tracker};
use parking_lot::Mutex;

use crate::api::{Api, at_the_start};
use crate::knowledge::PlanKnowledge;
use crate::member::{Member, Rights};
use crate::pacer::Pacer;
use crate::tracker::PlanTracker;

const NAME: &str = "itsaplan";
const API_KEY: &str = "ITSAPLAN_API_KEY";
const WEBHOOK_SECRET: &str = "ITSAPLAN_WEBHOOK_SECRET";

const URL: AdapterOption = AdapterOption {
    name: "url",
    about: "where its API is, which is not where its web app is",
    required: true,
    shape: OptionShape::WEB_ADDRESS,
};

const PROJECT: AdapterOption = AdapterOption {
    name: "project",
    about: "the project's key",
    required: true,
    shape: OptionShape::Matching(r"([A-Za-z0-9_-]+\.)?[A-Za-z][A-Za-z0-9]*", "a key such as ACME, or team.ACME"),
};

const WEB_URL: AdapterOption = AdapterOption {
    name: "web_url",
    about: "where its web app is, for links",
    required: false,
    shape: OptionShape::WEB_ADDRESS,
};

/// The adapter `itsaplan`. Making its ports asks nothing of the service.
#[derive(Debug, Default)]
pub struct ItsAPlanAdapter {
    /// The service counts requests by key, whichever port makes them.
    pacers: Mutex<HashMap<TokenDigest, Arc<Pacer>>>,
}

impl ItsAPlanAdapter {
    fn member(&self, context: &AdapterContext, port: PortKind) -> PortResult<Member> {
        let required = |option: AdapterOption| {
            self::option(context, port, option).ok_or_else(|| {
                PortError::NotSetUp(format!("`integrations.{port}` needs `{}`: {}.", option.name, option.about))
            })
        };
        let server = |port| option(context, port, URL).map(|url| url.trim_end_matches('/'));
        if is_the_tracker(context) && server(port) != server(PortKind::Tracker) {
            return Err(PortError::NotSetUp(
                "One key serves tickets and documents on It's a Plan, so they must be on one server. Remove `url` from \
                 `integrations.knowledge`."
                    .into(),
            ));
        }
        let secret = context.own_secret_name(API_KEY, System::Tracker);
        let login = context.login(System::Tracker).cloned();
        let (key, rights) = match (context.own_secret(API_KEY, System::Tracker)?, &context.acting) {
            (key, Acting::Office) => (key, Rights::Reads("The office only reads.".into())),
            (None, Acting::Human(_)) => {
                let remedy = format!("Make that change in It's a Plan, or set the secret {secret} to your own key.");
                (context.secrets.get(API_KEY)?, Rights::Reads(remedy))
            }
            (key, Acting::Human(_)) => (key, Rights::WritesAs(login)),
            // Without that, an agent with no key and no identity would write with the office's key.
            (key, Acting::Agent(handle)) => (key, Rights::WritesAs(login.or_else(|| Some(handle.as_str().into())))),
        };
        let key =
            key.ok_or_else(|| PortError::NotSetUp(format!("It's a Plan needs a key. Set the secret {secret}.")))?;
        let pacer = self.pacers.lock().entry(TokenDigest::of(key.expose())).or_default().clone();
        let api = Api::new(required(URL)?, required(PROJECT)?, key, pacer)?;
        Ok(Member::new(api, context, rights, option(context, port, WEB_URL)))
    }

    /// Those that this process holds. An agent that runs elsewhere checks its own at its first write.
    async fn check_agents_keys(&self, context: &AdapterContext, port: PortKind) -> PortResult<()> {
        for person in &context.team.people {
            let agent = context.acting_as(Acting::Agent(person.handle.clone()));
            let secret = agent.own_secret_name(API_KEY, System::Tracker);
            if context.secrets.get(&secret)?.is_some() {
                self.member(&agent, port)?.writer().await.map_err(|error| at_the_start(error, &secret))?;
            }
        }
        Ok(())
    }
}

/// An option of a port. The knowledge base takes those that it lacks from a tracker on the same service.
fn option(context: &AdapterContext, port: PortKind, option: AdapterOption) -> Option<&str> {
    let of_tracker = || context.text_option(PortKind::Tracker, option.name).filter(|_| is_the_tracker(context));
    context.text_option(port, option.name).or_else(of_tracker)
}

fn is_the_tracker(context: &AdapterContext) -> bool {
    context.integration(PortKind::Tracker).is_some_and(|chosen| chosen.adapter.as_str() == NAME)
}

/// Whether the documents are in the project that has the tickets, as only then can they be linked.
fn shares_a_project(context: &AdapterContext) -> bool {
    is_the_tracker(context)
        && option(context, PortKind::Knowledge, PROJECT) == option(context, PortKind::Tracker, PROJECT)
}

#[async_trait]
impl Adapter for ItsAPlanAdapter {
    fn descriptor(&self) -> Descriptor {
        use Capability::*;
        let tracker = PortDescriptor {
            options: &[URL, PROJECT, WEB_URL],
            secrets: &[API_KEY, WEBHOOK_SECRET],
            capabilities: &[TrackerDevelopment, TrackerFields, TrackerInitiatives],
            identity_checks: &[member::USERNAME_CHECK],
            ..PortDescriptor::new(PortKind::Tracker)
        };
        let knowledge = PortDescriptor {
            options: &[AdapterOption { required: false, ..URL }, AdapterOption { required: false, ..PROJECT }, WEB_URL],
            secrets: &[API_KEY],
            capabilities: &[KnowledgeIssueLinks, KnowledgeNotes],
            ..PortDescriptor::new(PortKind::Knowledge)
        };
        Descriptor { name: NAME.into(), ports: vec![tracker, knowledge] }
    }

    async fn capabilities(&self, context: &AdapterContext, port: PortKind) -> PortResult<Vec<Capability>> {
        let member = self.member(context, port)?;
        let offered = match port {
            PortKind::Knowledge => PlanKnowledge::new(member, shares_a_project(context)).capabilities().await,
            _ => PlanTracker::new(member, None).capabilities().await,
        };
        let offered = offered.map_err(|error| at_the_start(error, API_KEY))?;
        if port == PortKind::Tracker || !is_the_tracker(context) {
            self.check_agents_keys(context, port).await?;
        }
        Ok(offered)
    }

    async fn checks(&self, context: &AdapterContext, port: PortKind) -> Vec<Check> {
        let usage = &context.team.usage;
        if port != PortKind::Tracker || context.acting != Acting::Office || !(usage.track_cost && usage.tracker_fields)
        {
            return Vec::new();
        }
        let lacking = async {
            let project = self.member(context, port)?.project().await?;
            PortResult::Ok(Vec::from_iter(USAGE_FIELDS.into_iter().filter(|name| project.number_field(name).is_none())))
        };
        let (name, fix) = ("tracker.fields", "Add them with `ost setup --derive`, or turn `usage.tracker_fields` off.");
        vec![match lacking.await {
            Ok(lacking) if lacking.is_empty() => Check::pass(name, "Tickets have the fields for tokens and cost."),
            Ok(lacking) => Check::warn(name, format!("The project has no field `{}`.", lacking.join("` or `")), fix),
            Err(error) => Check::warn(name, error.to_string(), "Run `ost doctor` again once the service answers."),
        }]
    }

    fn needs(&self, context: &AdapterContext, port: PortKind) -> Vec<Need> {
        let how = match &context.acting {
            Acting::Office => "Invite a member for the office to the project, and make an API key as it.".into(),
            Acting::Agent(handle) => format!("Invite a member for {handle} to the project, and make an API key as it."),
            Acting::Human(_) if port != PortKind::Tracker => return Vec::new(),
            Acting::Human(_) => "Only an owner of the project can add columns. Make an API key as yourself.".into(),
        };
        let webhook = context.webhook_need(WEBHOOK_SECRET, port, "").filter(|_| port == PortKind::Tracker);
        // This service makes the secret itself.
        let webhook = webhook.map(|need| {
            Need::new(need.secret, "Add a webhook for every event to `<office>/webhooks/tracker`, and copy its secret.")
        });
        [Need::new(context.own_secret_name(API_KEY, System::Tracker), how)].into_iter().chain(webhook).collect()
    }

    async fn derive(&self, context: &AdapterContext) -> PortResult<Vec<String>> {
        PlanTracker::new(self.member(context, PortKind::Tracker)?, None).derive().await
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        let member = self.member(context, PortKind::Tracker)?;
        Ok(Arc::new(PlanTracker::new(member, context.webhook_secret(WEBHOOK_SECRET)?)))
    }

    async fn knowledge(&self, context: &AdapterContext) -> PortResult<Arc<dyn Knowledge>> {
        Ok(Arc::new(PlanKnowledge::new(self.member(context, PortKind::Knowledge)?, shares_a_project(context))))
    }
}
