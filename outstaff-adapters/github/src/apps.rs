//! Making a team's Apps from manifests, which a person confirms in a browser.

use outstaff_core::adapter::PortKind;
use outstaff_core::ids::{Handle, Login};
use outstaff_core::repository::Access;
use outstaff_core::team::{EventMode, MemoryStore, Person, System, Team};
use outstaff_http::{Method, Service};
use outstaff_issues::Project;
use outstaff_ports::{Acting, AdapterContext, PortError, PortResult, Secret};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::{
    APP_ID, APP_KEY, OFFICE_APP_ID, OFFICE_APP_KEY, OFFICE_TOKEN, TOKEN, VAULT_APP_ID, VAULT_APP_KEY, WEBHOOK_SECRET,
};
use crate::client::{HEADERS, SERVICE};
use crate::identities::APP_SUFFIX;
use crate::settings::{self, Addresses, chosen_for};

const CODE_EVENTS: &[&str] =
    &["pull_request", "pull_request_review", "pull_request_review_thread", "issue_comment", "check_run", "status"];
const TICKET_EVENTS: &[&str] = &["issues", "issue_comment"];
const CLOUD_TICKET_EVENTS: &[&str] = &["sub_issues", "issue_dependencies"];

/// An App that the team needs, and has no secrets of.
#[derive(Clone, Debug)]
pub struct WantedApp {
    /// The name that is proposed for it.
    pub name: String,
    /// The agent that acts through it, if one does.
    pub agent: Option<Handle>,
    /// The account that has the repositories which it is for.
    pub owner: String,
    /// What it must be installed on.
    pub install_on: String,
    /// The secrets that hold its id and its key.
    pub secrets: [String; 2],
    manifest: Value,
    addresses: Addresses,
}

/// An App that GitHub has just made. GitHub never shows its key again.
pub struct MadeApp {
    /// The login that it acts under.
    pub login: Login,
    /// The page that installs it.
    pub install_url: String,
    /// What to keep, by name.
    pub secrets: Vec<(String, Secret)>,
}

#[derive(Deserialize)]
struct Conversion {
    id: u64,
    slug: String,
    pem: String,
    webhook_secret: Option<String>,
}

/// The Apps that a team on GitHub still lacks. `office` is the office's context, and `public_url` is where GitHub can
/// reach it, which its App's webhook then points to.
pub fn wanted_apps(office: &AdapterContext, public_url: Option<&str>) -> PortResult<Vec<WantedApp>> {
    let team = &*office.team;
    let (has_code, has_tickets) = (uses(team, PortKind::Vcs), uses(team, PortKind::Tracker));
    if !(has_code || has_tickets) || settings::shared_login(team).is_some() {
        return Ok(Vec::new());
    }
    let home = if has_code { settings::home(team) } else { Project::of(office)?.repo };
    let (addresses, owner) = (Addresses::of(team, &home)?, settings::hosted(team, &home)?.owner);
    let vaults = settings::vault_org(team).ok().filter(|_| has_code && team.memory_store() == MemoryStore::Vault);
    let is_elsewhere = |account: &str| !account.eq_ignore_ascii_case(&owner);
    // Only a public App can be installed on an account that does not own it.
    let is_spread = has_code && team.repos.iter().filter_map(|it| it.hosted()).any(|it| is_elsewhere(&it.owner));
    let app = |name: String, secrets: [String; 2], permissions: Value| WantedApp {
        manifest: json!({
            "name": name,
            "url": format!("{}/{owner}", addresses.site),
            "description": format!("Part of the Outstaff team {}.", team.team.name),
            "public": is_spread,
            "default_permissions": permissions,
        }),
        name,
        agent: None,
        owner: owner.clone(),
        install_on: "the team's repositories".into(),
        secrets,
        addresses: addresses.clone(),
    };

    let mut wanted = Vec::new();
    if office.secrets.get(OFFICE_APP_KEY)?.or(office.secrets.get(OFFICE_TOKEN)?).is_none() {
        let reads = ["metadata", "contents", "pull_requests", "issues", "checks", "statuses", "actions"];
        let name = format!("{}-outstaff-office", team.team.name);
        let mut app =
            app(name, [OFFICE_APP_ID, OFFICE_APP_KEY].map(Into::into), Value::from_iter(reads.map(|it| (it, "read"))));
        if let Some(url) = public_url.filter(|_| team.office.events == EventMode::Webhook) {
            let port = if has_code { PortKind::Vcs } else { PortKind::Tracker };
            app.manifest["hook_attributes"] = json!({ "url": format!("{url}/webhooks/{port}") });
            app.manifest["default_events"] = events(team, &addresses).into();
        }
        wanted.push(app);
    }
    for person in &team.people {
        let agent = office.acting_as(Acting::Agent(person.handle.clone()));
        let mut account = agent.own_need(APP_KEY, System::Vcs, "");
        if vaults.is_none() {
            let token = agent.own_need(TOKEN, System::Vcs, "");
            account.instead.extend(token.instead.into_iter().chain([token.secret]));
        }
        if account.is_met(&*office.secrets)? {
            continue;
        }
        let secrets = [APP_ID, APP_KEY].map(|name| agent.own_secret_name(name, System::Vcs));
        let mut app = app(name_for(team, person), secrets, permissions(team, person, vaults.is_some()));
        if let Some(vaults) = vaults {
            app.manifest["public"] = (is_spread || is_elsewhere(vaults)).into();
            app.install_on = format!("the team's repositories, and on all repositories of {vaults}");
        }
        wanted.push(WantedApp { agent: Some(person.handle.clone()), ..app });
    }
    if let Some(vaults) = vaults
        && office.secrets.get(VAULT_APP_KEY)?.is_none()
    {
        let allowed = json!({ "metadata": "read", "administration": "write", "contents": "write", "issues": "read" });
        let name = format!("{}-outstaff-vaults", team.team.name);
        let mut app = app(name, [VAULT_APP_ID, VAULT_APP_KEY].map(Into::into), allowed);
        app.manifest["public"] = false.into();
        wanted.push(WantedApp { owner: vaults.into(), install_on: format!("all repositories of {vaults}"), ..app });
    }
    Ok(wanted)
}

fn uses(team: &Team, port: PortKind) -> bool {
    chosen_for(team, port).is_some()
}

fn events(team: &Team, addresses: &Addresses) -> Vec<&'static str> {
    let has_tickets = uses(team, PortKind::Tracker);
    let groups = [
        (CODE_EVENTS, uses(team, PortKind::Vcs)),
        (TICKET_EVENTS, has_tickets),
        (CLOUD_TICKET_EVENTS, has_tickets && !addresses.is_enterprise_server()),
    ];
    let mut events: Vec<_> = groups.iter().filter(|(_, is_used)| *is_used).flat_map(|it| it.0).copied().collect();
    events.sort_unstable();
    events.dedup();
    events
}

/// The name that gives it the login which the team file expects.
fn name_for(team: &Team, person: &Person) -> String {
    let system = if uses(team, PortKind::Vcs) { System::Vcs } else { System::Tracker };
    let expected = person.identities.on(system).and_then(|login| login.as_str().strip_suffix(APP_SUFFIX));
    expected.map_or_else(|| format!("{}-{}", team.team.name, person.handle), str::to_owned)
}

fn permissions(team: &Team, person: &Person, has_vault: bool) -> Value {
    let has_code = uses(team, PortKind::Vcs);
    let pushes = has_code && team.repos.iter().any(|repo| team.access(person, &repo.name) == Some(Access::Write));
    let level = |writes: bool| if writes { "write" } else { "read" };
    json!({
        "metadata": "read",
        "contents": level(pushes || has_vault),
        "pull_requests": level(has_code),
        "issues": level(uses(team, PortKind::Tracker) || has_vault),
    })
}

impl WantedApp {
    /// The form's field `manifest`. GitHub sends the browser on to `redirect_url`, with the `code` for [`Self::fetch`].
    pub fn manifest(&self, redirect_url: &str) -> String {
        let mut manifest = self.manifest.clone();
        manifest["redirect_url"] = redirect_url.into();
        manifest.to_string()
    }

    /// Where the form is posted: for an [owner](Self::owner) that is an organization, or for the user who is signed in.
    pub fn form_url(&self, is_organization: bool) -> String {
        let account = if is_organization { format!("/organizations/{}", self.owner) } else { String::new() };
        format!("{}{account}/settings/apps/new", self.addresses.site)
    }

    /// Trades the code for the App's secrets, which works once.
    pub async fn fetch(&self, code: &str) -> PortResult<MadeApp> {
        if code.is_empty() || !code.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(PortError::Refused("GitHub sent no code for the App. Create it again.".into()));
        }
        let rest = Service::new(SERVICE, &self.addresses.rest, None)?.headers(HEADERS);
        let made: Conversion = rest.request(Method::POST, &["app-manifests", code, "conversions"]).fetch().await?;
        let [id, key] = self.secrets.clone();
        let signing = made.webhook_secret.filter(|_| self.manifest.get("hook_attributes").is_some());
        let mut secrets = Vec::from_iter(signing.map(|secret| (WEBHOOK_SECRET.to_owned(), secret.into())));
        // The key is what shows that the App is there, so it comes last.
        secrets.extend([(id, made.id.to_string().into()), (key, made.pem.into())]);
        let apps = if self.addresses.is_enterprise_server() { "github-apps" } else { "apps" };
        let install_url = format!("{}/{apps}/{}/installations/new", self.addresses.site, made.slug);
        Ok(MadeApp { login: format!("{}{APP_SUFFIX}", made.slug).into(), install_url, secrets })
    }
}
