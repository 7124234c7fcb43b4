//! Making the labels that people choose from.

use outstaff_http::Method;
use outstaff_issues::labels_of;
use outstaff_ports::PortResult;
use serde_json::json;

use super::GitHubIssues;
use crate::wire::Label;

impl GitHubIssues {
    /// Gives the names of those that the repository lacked.
    pub(crate) async fn make_labels(&self) -> PortResult<Vec<String>> {
        let repo = self.repo()?;
        let known: Vec<Label> = repo.get(&[&"labels"]).all().await?;
        let mut lacking = labels_of::<Self>(&self.client.context.team);
        lacking.retain(|name| !known.iter().any(|label| label.name.eq_ignore_ascii_case(name)));
        for name in &lacking {
            repo.write(Method::POST, &[&"labels"]).json(json!({ "name": name, "color": "ededed" })).send().await?;
        }
        Ok(lacking)
    }
}
