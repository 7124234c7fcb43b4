//! Teams for the test bed.

use std::sync::Arc;

use outstaff_core::adapter::{Capability, Descriptor, PortDescriptor, PortKind};
use outstaff_core::team::{self, Checked, Team};
use serde_json::{Value, json};

/// Where a team keeps its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavour {
    /// Feeds nudge the office, and tell of every change.
    BuiltIn,
    /// Feeds are polled, repeat their last five minutes, and say nothing of checks, pushes or links.
    Outside,
}

/// A team with the humans `ada` and `bob`, the repository `shop`, and `people` such as `"sam kim pia:pm"`. Each
/// top-level key of `yaml` replaces the team file's, and `~` removes it.
pub(crate) fn team(flavour: Flavour, people: &str, yaml: &str) -> Arc<Team> {
    let identities = |login: &str| json!({ "vcs": login, "tracker": login, "chat": login });
    let person = |entry: &str| {
        let (handle, role) = entry.split_once(':').unwrap_or((entry, "developer"));
        let access = if role == "developer" { "write" } else { "read" };
        json!({
            "handle": handle, "name": handle, "role": role, "model": "sonnet",
            "identities": identities(handle), "repos": { "shop": access },
        })
    };
    let (adapter, url) = if flavour == Flavour::BuiltIn { ("local", ".") } else { ("outside", "forge.test/acme/shop") };
    let mut file = json!({
        "version": 1,
        "team": { "name": "acme", "product": "Acme Shop" },
        "humans": (["ada", "bob"].map(|name| json!({ "name": name, "identities": identities(name) }))),
        "repos": [{ "name": "shop", "url": url, "kind": "primary" }],
        "people": people.split(' ').map(person).collect::<Vec<_>>(),
        "integrations": {
            "vcs": { "adapter": adapter },
            "tracker": { "adapter": adapter },
            "knowledge": { "adapter": adapter },
            "runtime": { "adapter": "scripted" },
        },
    });
    let keys = file.as_object_mut().unwrap();
    keys.extend(serde_yaml::from_str::<Option<serde_json::Map<String, Value>>>(yaml).unwrap().unwrap_or_default());
    keys.retain(|_, value| !value.is_null());
    let Checked { team, problems } = team::check(&serde_yaml::to_string(&file).unwrap(), &adapters());
    Arc::new(team.unwrap_or_else(|| panic!("{problems:#?}")))
}

fn adapters() -> Vec<Descriptor> {
    use Capability::*;

    let port = |kind, capabilities| PortDescriptor { capabilities, ..PortDescriptor::new(kind) };
    let local = vec![
        port(PortKind::Vcs, &[BuiltIn]),
        port(PortKind::Tracker, &[BuiltIn, TrackerDevelopment, TrackerFields]),
        port(PortKind::Knowledge, &[BuiltIn, KnowledgeIssueLinks]),
    ];
    let outside = vec![
        port(PortKind::Vcs, &[]),
        port(PortKind::Tracker, &[]),
        port(PortKind::Knowledge, &[]),
        port(PortKind::Chat, &[]),
    ];
    let scripted = vec![port(PortKind::Runtime, &[RuntimePermissions, RuntimeUsage])];
    [("local", local), ("outside", outside), ("scripted", scripted)]
        .map(|(name, ports)| Descriptor { name: name.into(), ports })
        .into()
}
