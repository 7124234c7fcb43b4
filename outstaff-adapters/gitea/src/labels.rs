//! Labels, which the server takes by id, and drops without a word when it does not know them.

use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde_json::json;

use crate::issues::GiteaIssues;
use crate::wire::Label;

const COLOUR: &str = "#ededed";

impl GiteaIssues {
    pub(crate) async fn label_ids(&self, names: &[impl AsRef<str>]) -> PortResult<Vec<u64>> {
        Ok(self.provide_labels(names).await?.0)
    }

    /// The ids of these labels, and the names of those that were made as neither the repository nor its organization
    /// had them.
    pub(crate) async fn provide_labels(&self, names: &[impl AsRef<str>]) -> PortResult<(Vec<u64>, Vec<String>)> {
        let find =
            |known: &[Label], name: &str| known.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.id);
        let (api, mut ids, mut made) = (&self.api, Vec::new(), Vec::new());
        let mut known = api.all(api.get(&self.repo, &["labels"])?).await?;
        if names.iter().any(|name| find(&known, name.as_ref()).is_none()) {
            match api.all(api.at(&["orgs", &api.place(&self.repo)?.owner, "labels"])).await {
                // The scope for that is optional.
                Err(PortError::NotFound(_) | PortError::Forbidden(_) | PortError::NotSetUp(_)) => {}
                shared => known.extend(shared?),
            }
        }
        for name in names.iter().map(AsRef::as_ref) {
            if find(&known, name).is_none() {
                let request = api.write(Method::POST, &self.repo, &["labels"]).await?;
                known.push(request.json(&json!({ "name": name, "color": COLOUR })).fetch().await?);
                made.push(name.to_owned());
            }
            ids.extend(find(&known, name));
        }
        Ok((ids, made))
    }

    pub(crate) async fn add_label(&self, number: &str, name: &str) -> PortResult<()> {
        let labels = json!({ "labels": self.label_ids(&[name]).await? });
        let request = self.api.write(Method::POST, &self.repo, &["issues", number, "labels"]).await?;
        request.json(&labels).repeatable().send().await?.accepted().map(drop)
    }

    /// Several labels can have one name.
    pub(crate) async fn remove_label(&self, number: &str, name: &str) -> PortResult<()> {
        let worn: Option<Vec<Label>> = self.api.get(&self.repo, &["issues", number, "labels"])?.fetch().await?;
        for label in worn.into_iter().flatten().filter(|label| label.name.eq_ignore_ascii_case(name)) {
            let path = ["issues", number, "labels", &label.id.to_string()];
            self.api.write(Method::DELETE, &self.repo, &path).await?.repeatable().send().await?.accepted()?;
        }
        Ok(())
    }
}
