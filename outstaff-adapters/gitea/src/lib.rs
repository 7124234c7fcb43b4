//! The code host and the tracker on Gitea, and on Forgejo, which has the same API.

mod api;
mod issues;
mod labels;
mod needs;
mod run_tokens;
mod vaults;
mod vcs;
mod webhook;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use outstaff_core::adapter::{
    AdapterOption, Capability, CommandPack, Descriptor, IdentityCheck, OptionShape, PortDescriptor, PortKind,
};
use outstaff_core::ids::{Handle, Login};
use outstaff_core::team::{Member, System, Team};
use outstaff_issues::{IssueTracker, PROJECT, Project, REPO, label_maker, labels_of};
use outstaff_ports::{
    Adapter, AdapterContext, Mailbox, Need, PortResult, Tracker, VaultAccess, VaultAdmin, VaultRemote, Vcs,
};

use crate::api::Api;
use crate::issues::GiteaIssues;
use crate::vaults::{GiteaVault, GiteaVaults, VAULT_ORG, VAULT_TOKEN, VAULT_USER};
use crate::vcs::GiteaVcs;

const NAME: &str = "gitea";
const TOKEN: &str = "GITEA_TOKEN";
const PASSWORD: &str = "GITEA_PASSWORD";
const OFFICE_TOKEN: &str = "GITEA_OFFICE_TOKEN";
const READER_TOKEN: &str = "GITEA_READER_TOKEN";
const WEBHOOK_SECRET: &str = "GITEA_WEBHOOK_SECRET";

/// Required, so that a token never goes to a host that was only guessed from a repository's address.
const URL: AdapterOption = AdapterOption {
    name: "url",
    about: "the server's web address, such as https://git.example.org",
    required: true,
    shape: OptionShape::WEB_ADDRESS,
};

const CLIENTS: CommandPack = CommandPack {
    rule: "gitea.client",
    advice: "Gitea's own clients have no token here. Use the `ost pr` and `ost ticket` verbs.",
    programs: &["tea", "fj"],
    subcommands: &[""],
};

const USER_NAME: IdentityCheck = IdentityCheck { code: "people.invalid_identity", fault: no_user_name };
const ONE_ACCOUNT: IdentityCheck = IdentityCheck { code: "people.split_identity", fault: two_accounts };

fn no_user_name(_: &Team, _: Member<'_>, login: Option<&Login>) -> Option<String> {
    let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c);
    login.filter(|login| login.as_str().contains(is_odd)).map(|_| {
        "this is no user name of Gitea, so their deeds will be taken for a stranger's; write it as in their profile's address"
            .into()
    })
}

fn two_accounts(team: &Team, member: Member<'_>, login: Option<&Login>) -> Option<String> {
    let on_vcs = member.identities().vcs.as_ref().filter(|_| team.integrations.vcs.adapter.as_str() == NAME)?;
    (login? != on_vcs).then(|| "one token serves code and tickets on Gitea; make this the same as `vcs`".into())
}

/// The adapter `gitea`. Making its ports asks nothing of the server, so an outage there holds up no start.
#[derive(Clone, Copy, Debug, Default)]
pub struct GiteaAdapter;

#[async_trait]
impl Adapter for GiteaAdapter {
    fn descriptor(&self) -> Descriptor {
        let vcs = PortDescriptor {
            options: &[URL, VAULT_USER, VAULT_ORG],
            secrets: &[TOKEN, PASSWORD, OFFICE_TOKEN, READER_TOKEN, VAULT_TOKEN, WEBHOOK_SECRET],
            identity_checks: &[USER_NAME],
            rules: &[CLIENTS],
            ..PortDescriptor::new(PortKind::Vcs)
        };
        let tracker = PortDescriptor {
            kind: PortKind::Tracker,
            options: &[URL, REPO, PROJECT],
            capabilities: &[Capability::TrackerInitiatives, Capability::TrackerOpenToStrangers],
            identity_checks: &[USER_NAME, ONE_ACCOUNT],
            ..vcs
        };
        Descriptor { name: NAME.into(), ports: vec![vcs, tracker] }
    }

    fn needs(&self, context: &AdapterContext, port: PortKind) -> Vec<Need> {
        needs::of(context, port)
    }

    async fn derive(&self, context: &AdapterContext) -> PortResult<Vec<String>> {
        let api = Api::new(&label_maker(context), System::Tracker)?.into();
        let host = GiteaIssues { api, repo: Project::of(context)?.repo };
        let (_, made) = host.provide_labels(&labels_of::<GiteaIssues>(&context.team)).await?;
        Ok(made.iter().map(|name| format!("label {name}")).collect())
    }

    async fn vcs(&self, context: &AdapterContext) -> PortResult<Arc<dyn Vcs>> {
        Ok(Arc::new(GiteaVcs::new(context)?))
    }

    async fn vault_admin(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAdmin>> {
        Ok(Arc::new(GiteaVaults::new(context)?))
    }

    async fn vault_access(&self, context: &AdapterContext) -> PortResult<Arc<dyn VaultAccess>> {
        Ok(Arc::new(GiteaVault::new(context)?))
    }

    fn vault_remote(&self, context: &AdapterContext, owner: &Handle) -> PortResult<VaultRemote> {
        vaults::remote(context, owner)
    }

    async fn mailbox(&self, context: &AdapterContext) -> PortResult<Option<Arc<dyn Mailbox>>> {
        Ok(vaults::mailbox(context)?.map(|mailbox| Arc::new(mailbox) as _))
    }

    async fn tracker(&self, context: &AdapterContext) -> PortResult<Arc<dyn Tracker>> {
        let project = Project::of(context)?;
        let host = GiteaIssues { api: Api::new(context, System::Tracker)?.into(), repo: project.repo.clone() };
        Ok(Arc::new(IssueTracker::new(host, project, context.team.clone())))
    }
}
