//! The manifests from which a team makes its Slack apps.

use outstaff_core::team::{Person, Team};
use serde_json::{Value, json};

const NAME_CHARS: usize = 35;

const AGENT_SCOPES: &[&str] = &[
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:read",
    "reactions:write",
    "users:read",
];

/// The office reads only to see whether it has posted something already.
const OFFICE_SCOPES: &[&str] = &["channels:history", "chat:write", "groups:history"];

/// The manifest of an agent's app.
pub fn agent_manifest(person: &Person) -> Value {
    let mut app = manifest(&person.name, person.handle.as_str(), AGENT_SCOPES);
    app["features"]["app_home"] =
        json!({ "home_tab_enabled": false, "messages_tab_enabled": true, "messages_tab_read_only_enabled": false });
    app["settings"]["socket_mode_enabled"] = true.into();
    app["settings"]["event_subscriptions"] = json!({ "bot_events": ["app_mention", "message.im", "message.mpim"] });
    app
}

/// The manifest of the office's app, which writes in `office.channel` and listens to nothing.
pub fn office_manifest(team: &Team) -> Value {
    manifest(&format!("{}-outstaff-office", team.team.name), "outstaff-office", OFFICE_SCOPES)
}

fn manifest(name: &str, handle: &str, scopes: &[&str]) -> Value {
    let name: String = name.chars().take(NAME_CHARS).collect();
    json!({
        "display_information": { "name": name, "description": "Part of a team of AI teammates, run by Outstaff" },
        "features": { "bot_user": { "display_name": handle, "always_online": true } },
        "oauth_config": { "scopes": { "bot": scopes } },
        "settings": { "token_rotation_enabled": false },
    })
}
