//! Rounds: their verbs, their prompts and their rules.

mod endings;
mod holdings;
mod notes;
mod prompts;
mod rules;
mod verbs;

use outstaff_core::protocol::{Offer, PrBrief};
use outstaff_core::team::{Person, Team};
use outstaff_core::work::WorkKind;
use serde_json::{Value, json};

const TEAM: &str = "
version: 1
team: { name: acme, product: Acme Shop }
humans:
  - { name: Ada Lovelace, identities: { vcs: ada-gh, tracker: ada } }
  - { name: Bo, identities: { vcs: bo } }
repos:
  - { name: docs, url: ./docs }
  - { name: shop, url: ., kind: primary, conventions: One commit for each pull request. }
people:
  - handle: sam
    name: Sam
    pronouns: they/them
    role: developer
    model: sonnet
    charter: Prefer small changes.
    identities: { vcs: sam, tracker: sam-bot }
    repos: { shop: write, docs: read }
  - { handle: dot, name: Dot, role: product, model: opus, identities: { vcs: dot }, repos: { docs: write } }
  - { handle: pia, name: Pia, role: pm, model: haiku, repos: { '*': write } }
integrations: { vcs: local, tracker: local, runtime: script }
policies:
  merge: { on_approval: true, repos: [shop] }
";

fn team() -> Team {
    serde_yaml::from_str(TEAM).unwrap()
}

fn person<'a>(team: &'a Team, handle: &str) -> &'a Person {
    team.person(&handle.into()).unwrap()
}

fn changed<T: serde::de::DeserializeOwned>(mut usual: Value, changes: Value) -> T {
    usual.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(usual).unwrap()
}

/// Sam's open pull request for ACME-1, but for these fields.
fn pr(changes: Value) -> PrBrief {
    let usual = json!({
        "id": "shop#4", "title": "Round totals", "author": "sam", "state": "open", "draft": false,
        "headRef": "fix/ACME-1-totals", "headCommit": "c0ffee", "baseRef": "stable", "baseIsDefault": true,
        "mergeability": "clean", "updatedAt": 0, "role": "inferred", "ticket": "ACME-1", "own": true,
    });
    changed(usual, changes)
}

/// An offer about ACME-1.
fn offer(kind: WorkKind, prs: &[PrBrief]) -> Offer {
    let usual = json!({
        "run": "w7.1", "kind": kind, "trigger": "human", "title": "Totals are wrong", "subject": { "ticket": "ACME-1" },
        "ticket": "ACME-1", "interrupted": false, "context": { "journal": [], "feedback": [], "wake": { "prs": prs } },
    });
    changed(usual, json!({}))
}

/// An offer about a pull request.
fn offer_on(kind: WorkKind, brief: PrBrief) -> Offer {
    Offer { subject: outstaff_core::ids::Subject::Pr(brief.pr.id.clone()), ..offer(kind, &[brief]) }
}

fn show<T: std::fmt::Debug>(outcome: Result<T, outstaff_core::failure::Failure>) -> String {
    outcome.map_or_else(|failure| format!("{}: {failure}", failure.code), |value| format!("{value:?}"))
}

/// A line for each case, with what came of it.
fn table(cases: impl IntoIterator<Item = (impl std::fmt::Display, String)>) -> String {
    cases.into_iter().map(|(case, outcome)| format!("{case} => {outcome}\n")).collect()
}
