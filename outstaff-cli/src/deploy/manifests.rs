//! The Compose file and the Kustomize base.

use std::path::{Path, PathBuf};

use outstaff_core::failure::Failure;
use outstaff_core::team::{EventMode, Person, Team};
use serde_json::json;

use super::{Written, fill, project_name, workload};
use crate::project::Project;

/// The most characters in the name of a namespace, and in the value of a label.
const LONGEST_NAME: usize = 63;

fn if_webhooks(team: &Team, text: &'static str) -> &'static str {
    if team.office.events == EventMode::Webhook { text } else { "" }
}

pub(super) fn compose(project: &Project, folder: &Path) -> Vec<Written> {
    let (team, root) = (&project.team, project.source.project_root());
    let name = project_name(team);
    let agent = |(index, person): (usize, &Person)| {
        // They share an image, which two builds at once would fight over.
        let build = if index == 0 { "    build: { <<: *build, target: agent }\n" } else { "    pull_policy: never\n" };
        let handle = person.handle.as_str();
        let values = [("team", &*name), ("name", &workload(&person.handle)), ("handle", handle), ("build", build)];
        fill(include_str!("templates/compose-agent.yaml"), &values)
    };
    let volumes: String = team.people.iter().map(|person| format!("  {}:\n", workload(&person.handle))).collect();
    // Inside the project both are relative, so that the file can be committed.
    let (context, dockerfile) = match folder.strip_prefix(root) {
        Ok(below) => {
            (PathBuf::from_iter(["."].into_iter().chain(below.iter().map(|_| ".."))), below.join("Dockerfile"))
        }
        Err(_) => (root.to_owned(), folder.join("Dockerfile")),
    };
    let text = |path: PathBuf| json!(path.to_string_lossy().replace('$', "$$")).to_string();
    let text = fill(
        include_str!("templates/compose.yaml"),
        &[
            ("team", &name),
            ("root", &text(context)),
            ("dockerfile", &text(dockerfile)),
            ("ports", &format!(r#""127.0.0.1:8080:8080"{}"#, if_webhooks(team, r#", "127.0.0.1:8082:8082""#))),
            ("agents", &team.people.iter().enumerate().map(agent).collect::<String>()),
            ("volumes", &volumes),
        ],
    );
    vec![("compose.yaml".into(), text)]
}

pub(super) fn kubernetes(team: &Team) -> Result<Vec<Written>, Failure> {
    let name = project_name(team);
    let mut names = team.people.iter().map(|person| workload(&person.handle)).chain([name.clone()]);
    if let Some(name) = names.find(|name| name.len() > LONGEST_NAME || name.ends_with('-')) {
        let message = format!(
            "Kubernetes takes no name such as `{name}`: the most is {LONGEST_NAME} characters, and the last cannot be \
             a dash. Change it in the team file."
        );
        return Err(Failure::new("deploy.name", message));
    }
    let of_team = [("team", &*name)];
    let pod = |half: &str, own: &str| {
        fill(include_str!("templates/workload.yaml"), &[of_team[0], ("half", half), ("name", own)])
    };
    let agent = |person: &Person| {
        let container = fill(include_str!("templates/agent-container.yaml"), &[("handle", person.handle.as_str())]);
        pod("agent", &workload(&person.handle)) + &container
    };
    let webhooks = [
        ("webhook_port", if_webhooks(team, "    - { name: webhooks, port: 8082 }\n")),
        ("webhook_rule", if_webhooks(team, "    - ports: [{ port: 8082 }]\n")),
    ];
    let files = [
        ("kustomization", fill(include_str!("templates/kustomization.yaml"), &of_team)),
        ("namespace", fill(include_str!("templates/namespace.yaml"), &of_team)),
        ("network", fill(include_str!("templates/network.yaml"), &webhooks)),
        ("office", pod("office", "office") + include_str!("templates/office-container.yaml")),
        ("agents", team.people.iter().map(agent).collect()),
    ];
    Ok(files.into_iter().map(|(name, text)| (format!("kubernetes/{name}.yaml"), text)).collect())
}
