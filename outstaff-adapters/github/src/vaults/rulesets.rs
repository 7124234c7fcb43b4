//! A vault's protection. GitHub has rulesets for private repositories only on its paid plans.

use outstaff_core::vault::{BRANCH, PROTECTED};
use outstaff_http::Method;
use outstaff_ports::{PortError, PortResult};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::Purpose;
use crate::client::Repo;

#[derive(Deserialize)]
struct Listed {
    id: u64,
    name: String,
}

fn rulesets(administering_app: u64) -> [Value; 2] {
    let paths = Vec::from_iter(PROTECTED.iter().flat_map(|top| [(*top).to_owned(), format!("{top}/**/*")]));
    let history = json!({
        "name": "Outstaff: history", "target": "branch", "enforcement": "active", "bypass_actors": [],
        "conditions": { "ref_name": { "include": [format!("refs/heads/{BRANCH}")], "exclude": [] } },
        "rules": [{ "type": "deletion" }, { "type": "non_fast_forward" }],
    });
    let files = json!({
        "name": "Outstaff: protected files", "target": "push", "enforcement": "active",
        "bypass_actors": [{ "actor_type": "Integration", "actor_id": administering_app, "bypass_mode": "always" }],
        "rules": [{ "type": "file_path_restriction", "parameters": { "restricted_file_paths": paths } }],
    });
    [history, files]
}

impl Repo<'_> {
    /// Makes the rulesets, or puts them right. Where GitHub will not have them, the vault goes without.
    pub(super) async fn protect(&self, administering_app: u64) -> PortResult<()> {
        let set = async {
            let list = self.call(Purpose::Administer, Method::GET, &[&"rulesets"]).query("includes_parents", false);
            let listed: Vec<Listed> = list.all().await?;
            for ruleset in rulesets(administering_app) {
                let call = match listed.iter().find(|it| ruleset["name"] == it.name) {
                    Some(it) => self.call(Purpose::Administer, Method::PUT, &[&"rulesets", &it.id]),
                    None => self.call(Purpose::Administer, Method::POST, &[&"rulesets"]),
                };
                call.json(ruleset).send().await?;
            }
            Ok(())
        };
        match set.await {
            Err(PortError::Forbidden(why) | PortError::Refused(why)) => {
                let name = self.name;
                tracing::warn!(
                    "No ruleset protects {name}: its protected files are only checked before each round. {why}"
                );
                Ok(())
            }
            outcome => outcome,
        }
    }
}
