//! Chat on Slack: Socket Mode to listen, and the Web API for everything else.

mod api;
mod chat;
mod inbox;
mod manifest;
mod message;
mod mrkdwn;
mod socket;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::team::System;
use outstaff_messaging::{Absent, office_token, own_token};
use outstaff_ports::{Acting, Adapter, AdapterContext, Chat, Need, PortResult};

use crate::api::Api;
use crate::chat::SlackChat;
pub use crate::manifest::{agent_manifest, office_manifest};

const SERVICE: &str = "Slack";
const BOT_TOKEN: &str = "SLACK_BOT_TOKEN";
const APP_TOKEN: &str = "SLACK_APP_TOKEN";
const OFFICE_TOKEN: &str = "SLACK_OFFICE_BOT_TOKEN";

const URL: AdapterOption = AdapterOption {
    name: "url",
    about: "where the Web API is, if not at https://slack.com/api",
    required: false,
    shape: OptionShape::WEB_ADDRESS,
};

/// The adapter `slack`. Making its port asks nothing of Slack, so an outage there holds up no start.
#[derive(Clone, Copy, Debug, Default)]
pub struct SlackAdapter;

#[async_trait]
impl Adapter for SlackAdapter {
    fn descriptor(&self) -> Descriptor {
        let secrets = &[BOT_TOKEN, APP_TOKEN, OFFICE_TOKEN];
        let chat = PortDescriptor { options: &[URL], secrets, ..PortDescriptor::new(PortKind::Chat) };
        Descriptor { name: "slack".into(), ports: vec![chat] }
    }

    fn needs(&self, context: &AdapterContext, _: PortKind) -> Vec<Need> {
        let install = |whose: &str| {
            format!(
                "At https://api.slack.com/apps, create an app from what `ost slack manifest {whose}` prints. Install \
                 it, and copy its bot token, `xoxb-…`."
            )
        };
        match &context.acting {
            Acting::Agent(agent) => {
                let how = "Give that app an app-level token, `xapp-…`, with the scope `connections:write`.";
                let bot = context.own_need(BOT_TOKEN, System::Chat, install(agent.as_str()));
                vec![bot, context.own_need(APP_TOKEN, System::Chat, how)]
            }
            Acting::Office if context.team.office.channel.is_some() => {
                vec![Need::new(OFFICE_TOKEN, install("--office"))]
            }
            _ => Vec::new(),
        }
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        let url = context.text_option(PortKind::Chat, URL.name).unwrap_or("https://slack.com/api");
        let (bot, app) = match (&context.acting, office_token(context, OFFICE_TOKEN)?) {
            (Acting::Agent(agent), _) => {
                (own_token(context, agent, BOT_TOKEN)?, Some(Api::new(url, own_token(context, agent, APP_TOKEN)?)?))
            }
            (_, Some(token)) => (token, None),
            (_, None) => return Ok(Arc::new(Absent(SERVICE))),
        };
        Ok(Arc::new(SlackChat::new(Api::new(url, bot)?, app, context.login(System::Chat).cloned())))
    }
}
