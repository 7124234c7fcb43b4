//! Chat on Matrix, through a homeserver's client API.

mod api;
mod chat;
mod event;
mod html;
mod inbox;
mod rooms;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{AdapterOption, Descriptor, OptionShape, PortDescriptor, PortKind};
use outstaff_core::team::System;
use outstaff_http::Service;
use outstaff_messaging::{Absent, office_token, own_token};
use outstaff_ports::{Acting, Adapter, AdapterContext, Chat, Need, PortResult};

use crate::api::Api;
use crate::chat::MatrixChat;

const SERVICE: &str = "Matrix";
const TOKEN: &str = "MATRIX_ACCESS_TOKEN";
const OFFICE_TOKEN: &str = "MATRIX_OFFICE_ACCESS_TOKEN";

const URL: AdapterOption = AdapterOption {
    name: "url",
    about: "the homeserver's address for clients, such as https://matrix.example.org",
    required: true,
    shape: OptionShape::WEB_ADDRESS,
};

/// The adapter `matrix`. Making its port asks nothing of the homeserver, so an outage there holds up no start.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatrixAdapter;

#[async_trait]
impl Adapter for MatrixAdapter {
    fn descriptor(&self) -> Descriptor {
        let chat =
            PortDescriptor { options: &[URL], secrets: &[TOKEN, OFFICE_TOKEN], ..PortDescriptor::new(PortKind::Chat) };
        Descriptor { name: "matrix".into(), ports: vec![chat] }
    }

    fn needs(&self, context: &AdapterContext, _: PortKind) -> Vec<Need> {
        let how = |whom: &str| format!("Register a Matrix user for {whom}, log in once, and copy the access token.");
        match &context.acting {
            Acting::Agent(agent) => vec![context.own_need(TOKEN, System::Chat, how(agent.as_str()))],
            Acting::Office if context.team.office.channel.is_some() => vec![Need::new(OFFICE_TOKEN, how("the office"))],
            _ => Vec::new(),
        }
    }

    async fn chat(&self, context: &AdapterContext) -> PortResult<Arc<dyn Chat>> {
        let token = match (&context.acting, office_token(context, OFFICE_TOKEN)?) {
            (Acting::Agent(agent), _) => own_token(context, agent, TOKEN)?,
            (_, Some(token)) => token,
            (_, None) => return Ok(Arc::new(Absent(SERVICE))),
        };
        let url = context.text_option(PortKind::Chat, URL.name).unwrap_or_default();
        let api = Api(Service::new(SERVICE, url, Some(token))?);
        Ok(Arc::new(MatrixChat::new(api, context.team.clone(), context.login(System::Chat).cloned())))
    }
}
