//! Initiatives as milestones.

use std::collections::BTreeMap;

use outstaff_core::ids::MilestoneId;
use outstaff_core::ticket::{Milestone, MilestoneDetail};
use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::json;

use crate::api::serial;
use crate::member::Member;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Initiative {
    pub(super) id: u64,
    project_id: u64,
    title: String,
    description: String,
    status: String,
    progress: Progress,
}

#[derive(Deserialize)]
struct Progress {
    completed: u64,
    canceled: u64,
    total: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct InitiativePage {
    items: Vec<Initiative>,
    total: usize,
    page_size: usize,
}

impl Initiative {
    fn is_closed(&self) -> bool {
        matches!(self.status.as_str(), "completed" | "canceled")
    }
}

impl From<Initiative> for MilestoneDetail {
    fn from(initiative: Initiative) -> Self {
        let closed_tickets = initiative.progress.completed + initiative.progress.canceled;
        Self {
            closed: initiative.is_closed(),
            milestone: Milestone { id: initiative.id.to_string().into(), title: initiative.title },
            body: initiative.description,
            open_tickets: initiative.progress.total.saturating_sub(closed_tickets),
            closed_tickets,
        }
    }
}

/// The project's id, if it has initiatives.
async fn project_id(member: &Member) -> PortResult<u64> {
    let project = member.project_where(|project| project.about.initiatives_enabled).await?;
    project.about.initiatives_enabled.then_some(project.about.id).ok_or_else(|| {
        PortError::Unsupported(
            "The project has no milestones. An owner can switch Initiatives on in its settings.".into(),
        )
    })
}

pub(super) async fn list(member: &Member, with_closed: bool) -> PortResult<Vec<MilestoneDetail>> {
    project_id(member).await?;
    let (api, mut by_id) = (&member.api, BTreeMap::new());
    for number in 1.. {
        let request = api.in_project(Method::GET, "initiatives").query("page", number).query("pageSize", 100);
        let page: InitiativePage =
            api.fetch(request.query_if("status", (!with_closed).then_some("proposed,planned,active"))).await?;
        by_id.extend(page.items.into_iter().map(|initiative| (initiative.id, initiative.into())));
        if number * page.page_size.max(1) >= page.total {
            break;
        }
    }
    Ok(by_id.into_values().collect())
}

pub(super) async fn read(member: &Member, id: &MilestoneId) -> PortResult<Initiative> {
    let (api, project) = (&member.api, project_id(member).await?);
    let initiative: Option<Initiative> = match serial(id.as_str()) {
        Some(id) => api.fetch_if_there(api.at(Method::GET, &format!("initiatives/{id}"))).await?,
        None => None,
    };
    let initiative = initiative.filter(|initiative| initiative.project_id == project);
    initiative.ok_or_else(|| PortError::NotFound(format!("There is no milestone {id}.")))
}

pub(super) async fn create(member: &Member, title: &str, body: &str) -> PortResult<MilestoneDetail> {
    member.writer().await?;
    if let Some(open) = list(member, false).await?.into_iter().find(|open| open.milestone.title == title) {
        return Ok(open);
    }
    let (api, new) = (&member.api, json!({ "title": title, "description": body }));
    api.fetch::<Initiative>(api.in_project(Method::POST, "initiatives").json(&new)).await.map(Into::into)
}

pub(super) async fn close(member: &Member, id: &MilestoneId) -> PortResult<MilestoneDetail> {
    member.writer().await?;
    let (api, mut initiative) = (&member.api, read(member, id).await?);
    if !initiative.is_closed() {
        let request = api.at(Method::PATCH, &format!("initiatives/{}", initiative.id));
        initiative = api.fetch(request.json(&json!({ "status": "completed" }))).await?;
    }
    Ok(initiative.into())
}
