//! The tokens that someone must make on Gitea.

use outstaff_core::adapter::PortKind;
use outstaff_core::team::{MemoryStore, System};
use outstaff_ports::{Acting, AdapterContext, Need};

use crate::vaults::{VAULT_TOKEN, VAULT_USER};
use crate::{OFFICE_TOKEN, TOKEN, URL, WEBHOOK_SECRET};

pub(crate) fn of(context: &AdapterContext, port: PortKind) -> Vec<Need> {
    let site = context.text_option(port, URL.name).unwrap_or_default().trim_end_matches('/');
    let how = |user: &str, scopes: &str| {
        format!("As {user}, make a token at {site}/user/settings/applications with the scopes {scopes}.")
    };
    match &context.acting {
        Acting::Human(_) => Vec::new(),
        Acting::Agent(handle) => {
            let user = format!("a user of {handle}'s own, who has the access of {handle}'s grants");
            vec![context.own_need(TOKEN, System::Vcs, how(&user, "write:repository, write:issue and read:user"))]
        }
        Acting::Office => {
            let user = "a user for the office, who may only read the team's repositories";
            let mut needs = vec![Need::new(OFFICE_TOKEN, how(user, "read:repository, read:issue and read:user"))];
            let keeper = context.text_option(port, VAULT_USER.name);
            let scopes = "write:repository, write:organization, write:user and read:issue";
            let keeper = keeper.filter(|_| context.team.memory_store() == MemoryStore::Vault);
            needs.extend(keeper.map(|keeper| Need::new(VAULT_TOKEN, how(keeper, scopes))));
            needs.extend(context.webhook_need(WEBHOOK_SECRET, port, "Gitea"));
            needs
        }
    }
}
