//! Filing an issue, and turning our words into the ids that writes take.

use outstaff_core::ids::{Label, Login, MilestoneId, OnceKey, TicketKey};
use outstaff_core::ticket::{NewTicket, Status};
use outstaff_http::{Method, once};
use outstaff_ports::{PortError, PortResult};
use serde_json::{Value, json};

use super::issues::{PRIORITIES, Relative};
use super::{PlanTracker, milestones};
use crate::member::Row;
use crate::project::Project;

impl PlanTracker {
    pub(super) async fn file(&self, ticket: &NewTicket, key: Option<&OnceKey>) -> PortResult<TicketKey> {
        let (me, api) = (self.member.writer().await?, &self.member.api);
        let find = |key: OnceKey| async move {
            let search = api.in_project(Method::GET, "issues/search").query("q", once::marked("", Some(&key)).trim());
            let hits: Vec<Relative> = api.fetch(search).await?;
            let authors = self.authors(&Vec::from_iter(hits.iter().map(|hit| hit.id))).await?;
            let own = hits.into_iter().filter(|hit| authors.get(&hit.id).is_none_or(|author| author == me));
            Ok(own.min_by_key(|hit| hit.id))
        };
        let write = async {
            let mut issue = json!({
                "title": ticket.title,
                "description": once::marked(&ticket.body, key),
                "columnId": self.column_id(ticket.status).await?,
                "assigneeUserId": self.user_id(ticket.assignee.as_ref()).await?,
                "parentId": self.parent_id(ticket.parent.as_ref()).await?,
                "initiativeId": self.initiative_id(ticket.milestone.as_ref()).await?,
                "priority": priority_name(ticket.priority)?,
            });
            let mut labels = Vec::new();
            for label in &ticket.labels {
                labels.push(self.label_id(label).await?);
            }
            issue["labelIds"] = labels.into();
            api.fetch(api.in_project(Method::POST, "issues").json(&issue)).await
        };
        let filed = once::write(key, find, write).await?;
        Ok(self.member.project().await?.key_of(filed.sequence_number))
    }

    pub(super) async fn column_id(&self, status: Status) -> PortResult<u64> {
        let names = self.member.statuses();
        let missing = || match names.name(status) {
            Some(name) => format!("The board has no column `{name}`. Add it, or correct `workflow.statuses.{status}`."),
            None => format!("A ticket cannot be put in `{status}`. Choose a status that `workflow.statuses` names."),
        };
        self.member.look_up(|project| Some(project.column_for(status, names)?.id), missing).await
    }

    pub(super) async fn user_id(&self, login: Option<&Login>) -> PortResult<Option<String>> {
        let Some(login) = login else { return Ok(None) };
        let missing = || format!("The project has no member {login}. Invite them, or correct `identities.tracker`.");
        self.member.look_up(|project| Some(project.person_called(login)?.user_id.clone()), missing).await.map(Some)
    }

    pub(super) async fn parent_id(&self, parent: Option<&TicketKey>) -> PortResult<Option<u64>> {
        let Some(parent) = parent else { return Ok(None) };
        self.member.issue_id(parent).await.map(Some)
    }

    pub(super) async fn initiative_id(&self, milestone: Option<&MilestoneId>) -> PortResult<Option<u64>> {
        let Some(milestone) = milestone else { return Ok(None) };
        Ok(Some(milestones::read(&self.member, milestone).await?.id))
    }

    pub(super) async fn label_id(&self, label: &Label) -> PortResult<u64> {
        let (name, find) = (label.as_str(), |project: &Project| project.label_called(label.as_str()));
        self.found_or_added(find, "labels", json!({ "name": name }), &format!("label `{name}`")).await
    }

    pub(super) async fn field_id(&self, name: &str) -> PortResult<u64> {
        let (new, find) = (json!({ "name": name, "fieldType": "number" }), |it: &Project| it.number_field(name));
        self.found_or_added(find, "custom-fields", new, &format!("number field `{name}`")).await
    }

    /// The default role may add neither labels nor fields.
    async fn found_or_added(
        &self,
        find: impl Fn(&Project) -> Option<u64>,
        path: &str,
        new: Value,
        what: &str,
    ) -> PortResult<u64> {
        let api = &self.member.api;
        if let Some(id) = find(&*self.member.project_where(|project| find(project).is_some()).await?) {
            return Ok(id);
        }
        match api.fetch::<Row>(api.in_project(Method::POST, path).json(&new)).await {
            Err(PortError::Forbidden(_)) => {
                Err(PortError::Refused(format!("The project has no {what}. Ask one of its owners to add it.")))
            }
            added => Ok(added?.id),
        }
    }
}

/// The service would store any text.
pub(super) fn priority_name(priority: Option<u8>) -> PortResult<Option<&'static str>> {
    let name = |priority: u8| {
        let name = usize::from(priority).checked_sub(1).and_then(|at| PRIORITIES.get(at).copied());
        name.ok_or_else(|| {
            PortError::Refused(format!("There is no priority {priority}. Choose 1 (urgent) to 4 (low)."))
        })
    };
    priority.map(name).transpose()
}
