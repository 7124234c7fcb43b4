//! Adding to a project what the team's workflow needs.

use outstaff_core::office::USAGE_FIELDS;
use outstaff_core::ticket::Status;
use outstaff_http::Method;
use outstaff_ports::PortResult;
use serde_json::json;

use super::PlanTracker;

impl PlanTracker {
    /// Says what it added. It takes an owner's key, unless nothing is missing.
    pub(crate) async fn derive(&self) -> PortResult<Vec<String>> {
        let (project, names, team) = (self.member.project().await?, self.member.statuses(), &self.member.team);
        let mut lacking = Vec::new();
        for &status in Status::ALL.iter().filter(|&&status| project.column_for(status, names).is_none()) {
            let column = |name| ("column", "columns", json!({ "name": name, "stateType": state_type(status) }));
            lacking.extend(names.name(status).map(column));
        }
        let label = team.workflow.needs_human_label.as_str();
        if project.label_called(label).is_none() {
            lacking.push(("label", "labels", json!({ "name": label })));
        }
        let fields = USAGE_FIELDS.into_iter().filter(|_| team.usage.track_cost && team.usage.tracker_fields);
        for name in fields.filter(|name| project.number_field(name).is_none()) {
            lacking.push(("field", "custom-fields", json!({ "name": name, "fieldType": "number" })));
        }
        let (api, mut added) = (&self.member.api, Vec::new());
        for (what, path, new) in lacking {
            self.member.writer().await?;
            api.write(api.in_project(Method::POST, path).json(&new)).await?;
            added.push(format!("{what} {}", new["name"].as_str().unwrap_or_default()));
        }
        Ok(added)
    }
}

fn state_type(status: Status) -> &'static str {
    match status {
        Status::Backlog => "backlog",
        Status::Ready => "unstarted",
        Status::Done => "completed",
        Status::Canceled => "canceled",
        _ => "started",
    }
}
