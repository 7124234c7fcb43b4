//! Answers about the team.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::answer;
use crate::adapter::PortKind;
use crate::ids::RepoName;
use crate::prompt::listed;
use crate::protocol::Presence;
use crate::repository::Access;
use crate::team::{Human, Member, Person, Team};
use crate::verbs::Answer;

/// The answer to `me`.
pub fn me(team: &Team, caller: Member<'_>) -> Answer {
    let (line, data) = match caller {
        Member::Agent(person) => agent(team, person),
        Member::Human(person) => human(person),
    };
    answer(&[line], data, [])
}

/// The answer to `team`, which needs nothing but the team file.
pub fn team(team: &Team) -> Answer {
    team_at_work(team, &[])
}

/// The answer to `team` in a round, with what each agent is at.
pub fn team_at_work(team: &Team, presence: &[Presence]) -> Answer {
    let at_work = |person: &Person| {
        let (line, mut data) = agent(team, person);
        let Some(now) = presence.iter().find(|now| now.handle == person.handle) else { return (line, data) };
        let state = match () {
            () if now.paused => "paused",
            () if now.running.is_some() || now.queued > 0 => "busy",
            () => "idle",
        };
        let on = now.subject.as_ref().map(ToString::to_string).or(now.running.map(|kind| format!("a {kind}")));
        (data["state"], data["on"], data["queued"]) = (json!(state), json!(on), json!(now.queued));
        let on = on.map(|on| format!(", on {on}")).unwrap_or_default();
        let queued = if now.queued > 0 { format!(", {} queued", now.queued) } else { String::new() };
        (format!("{line} [{state}{on}{queued}]"), data)
    };
    let (agent_lines, people): (Vec<_>, Vec<_>) = team.people.iter().map(at_work).unzip();
    let (human_lines, humans): (Vec<_>, Vec<_>) = team.humans().iter().map(human).unzip();
    let repo_lines = team.repos.iter().map(|repo| format!("{}: {}", repo.name, repo.url)).collect();
    let repos: Vec<_> = team.repos.iter().map(|repo| json!({ "name": repo.name, "url": repo.url })).collect();

    let about = &team.team;
    let product = about.product.as_ref().map(|product| format!(", building {product}")).unwrap_or_default();
    let mut lines = vec![format!("Team {}{product}", about.name)];
    for (heading, entries) in [("Agents", agent_lines), ("Humans", human_lines), ("Repositories", repo_lines)] {
        lines.extend((!entries.is_empty()).then(|| format!("{heading}:")));
        lines.extend(entries.iter().map(|entry| format!("  {entry}")));
    }
    let data =
        json!({ "name": about.name, "product": about.product, "people": people, "humans": humans, "repos": repos });
    answer(&lines, data, [])
}

fn agent(team: &Team, person: &Person) -> (String, Value) {
    let grants: BTreeMap<&RepoName, Access> =
        team.repos.iter().filter_map(|repo| Some((&repo.name, team.access(person, &repo.name)?))).collect();
    let runtime = &team.integration(PortKind::Runtime, Some(person)).unwrap_or(&team.integrations.runtime).adapter;
    let (title, summary) = (team.role_title(person), team.role_summary(person));
    let mut line = format!("{}: {}, {title}, {} on {runtime}", person.handle, person.name, person.model);
    if !grants.is_empty() {
        line += &format!("; {}", listed(grants.iter().map(|(repo, access)| format!("{repo} ({access})"))));
    }
    line.extend(summary.map(|summary| format!(". {summary}")));
    let data = json!({
        "handle": person.handle,
        "name": person.name,
        "role": person.role,
        "title": title,
        "summary": summary,
        "model": person.model,
        "runtime": runtime,
        "profile": team.profile(person),
        "repos": grants,
        "identities": person.identities,
    });
    (line, data)
}

fn human(human: &Human) -> (String, Value) {
    let account = human.identities.tracker.as_ref().or(human.identities.vcs.as_ref());
    let line = account.map_or_else(|| human.name.clone(), |login| format!("{login}: {}", human.name));
    (line, json!({ "name": human.name, "identities": human.identities }))
}
