//! Comparing the decisions with a scenario's `expect`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::cast::Cast;
use crate::pipeline::Decision;
use crate::policies::Proposal;
use crate::team::Member;
use crate::text::{clip, printable};
use crate::yaml::{Spot, quoted, suggest};

/// Each type of decision, with the keys that its outline has beside `type` and `policy`.
const TYPES: [(&str, &[&str]); 5] = [
    ("wake", &["person", "kind", "subject", "instruction"]),
    ("act", &["as", "ops"]),
    ("notify", &["by", "human", "tickets", "pr"]),
    ("stop", &["ticket", "except"]),
    ("drop", &["reason"]),
];

/// Sentences, of which a part is enough.
const PROSE: [&str; 3] = ["instruction", "reason", "comment"];

/// The changes that only show something on a ticket.
const LINKS: [&str; 2] = ["link_pr", "link_doc"];

/// An entry of `expect`.
pub(super) struct Expected {
    line: usize,
    fields: Value,
}

pub(super) fn read(cast: &Cast<'_>, mut entries: Vec<BTreeMap<String, Value>>, at: Spot<'_>) -> Vec<Expected> {
    let read = |(fields, at): (&mut BTreeMap<String, Value>, Spot<'_>)| {
        let mut fields: Value = std::mem::take(fields).into_iter().collect();
        check_keys(&fields, at);
        name_as_decisions_do(cast, &mut fields);
        Expected { line: at.line(), fields }
    };
    at.each_mut(&mut entries).map(read).collect()
}

fn check_keys(fields: &Value, at: Spot<'_>) {
    let Some((r#type, keys)) = TYPES.into_iter().find(|(name, _)| fields["type"] == *name) else {
        return at.key("type").error("schema.invalid_value", || {
            let typed = fields["type"].as_str().unwrap_or_default();
            format!("an entry of `expect` needs a `type` of decision; {}", suggest(typed, TYPES.map(|(name, _)| name)))
        });
    };
    let known = || keys.iter().copied().chain(["policy"]);
    for (key, at, _) in at.entries().filter(|&(key, ..)| key != "type" && known().all(|known| known != key)) {
        at.error("schema.unknown_key", || format!("`{type}` has no key {}; {}", quoted(key), suggest(key, known())));
    }
    if fields.get("ops").is_some_and(|ops| !ops.as_array().is_some_and(|ops| ops.iter().all(Value::is_object))) {
        at.key("ops").error("schema.wrong_type", || {
            "`ops` must be a list of changes, such as `[{ ticket: ACME-1, move: review }]`".into()
        });
    }
}

/// A scenario may call someone by any of their names; a decision has their handle or their tracker account.
fn name_as_decisions_do(cast: &Cast<'_>, fields: &mut Value) {
    for (key, value) in fields.as_object_mut().into_iter().flatten() {
        let member = || cast.member(&value.as_str()?.into());
        let name = match key.as_str() {
            "assign" | "human" => member().and_then(|it| it.identities().tracker.as_ref()).map(ToString::to_string),
            "person" | "as" | "by" | "except" => match member() {
                Some(Member::Agent(person)) => Some(person.handle.to_string()),
                _ => None,
            },
            _ => None,
        };
        if let Some(name) = name {
            *value = name.into();
        }
        value.as_array_mut().into_iter().flatten().for_each(|op| name_as_decisions_do(cast, op));
    }
}

/// The entries that no decision answers, and the decisions that had to be expected and were not.
pub(super) fn differences(expected: &[Expected], decisions: &[Decision]) -> Vec<String> {
    let outlines: Vec<Value> = decisions.iter().map(Decision::outline).collect();
    // Notices and links go along with many events, so they count only once a scenario speaks of them.
    let spoken_of = |sort: fn(&Value) -> bool| expected.is_empty() || expected.iter().any(|entry| sort(&entry.fields));
    let must_be_expected = |at: usize| match decisions[at].what {
        Proposal::Drop { .. } => false,
        Proposal::Notify { .. } => spoken_of(|fields| fields["type"] == "notify"),
        _ => !only_links(&outlines[at]) || spoken_of(only_links),
    };
    let fits = |outline| (0..expected.len()).filter(|&at| matches(&expected[at].fields, outline)).collect();
    let fits: Vec<Vec<usize>> = outlines.iter().map(fits).collect();

    let (required, optional): (Vec<usize>, Vec<usize>) = (0..decisions.len()).partition(|&at| must_be_expected(at));
    let mut answers = vec![None; expected.len()];
    let mut pair = |decision| pair(decision, &fits, &mut answers, &mut vec![false; expected.len()]);
    let surplus: Vec<_> = required.into_iter().filter(|&at| !pair(at)).map(|at| &decisions[at]).collect();
    optional.into_iter().for_each(|at| _ = pair(at));

    let missing = expected.iter().zip(answers).filter(|(_, answer)| answer.is_none());
    let missing =
        missing.map(|(entry, _)| format!("expected on line {}, but not decided: {}", entry.line, flow(&entry.fields)));
    let surplus = surplus.into_iter().map(|decision| {
        let by = decision.policy.as_ref().map(|policy| format!(" by {policy}")).unwrap_or_default();
        format!("decided{by}, but not expected: {}", decision.what)
    });
    missing.chain(surplus).map(|line| printable(&clip(&line, 1000)).replace('\n', " ")).collect()
}

/// Gives a decision an entry of its own, moving earlier decisions to other entries that fit them if need be.
fn pair(decision: usize, fits: &[Vec<usize>], answers: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    fits[decision].iter().any(|&entry| {
        let free = !std::mem::replace(&mut tried[entry], true)
            && answers[entry].is_none_or(|earlier| pair(earlier, fits, answers, tried));
        if free {
            answers[entry] = Some(decision);
        }
        free
    })
}

fn only_links(act: &Value) -> bool {
    let is_a_link = |op: &Value| LINKS.iter().any(|key| op.get(key).is_some());
    act["ops"].as_array().is_some_and(|ops| !ops.is_empty() && ops.iter().all(is_a_link))
}

fn matches(expected: &Value, outline: &Value) -> bool {
    fields(expected).all(|(key, wanted)| match key.as_str() {
        "ops" => items(wanted).iter().all(|op| is_among(op, items(&outline["ops"]))),
        _ => agrees(key, wanted, &outline[key]),
    })
}

/// An outline has an op for each change, where an expected op may name several changes to its ticket.
fn is_among(op: &Value, made: &[Value]) -> bool {
    let on_its_ticket =
        made.iter().filter(|made| op.get("ticket").is_none_or(|it| agrees("ticket", it, &made["ticket"])));
    fields(op)
        .all(|(key, wanted)| on_its_ticket.clone().any(|made| made.get(key).is_some_and(|it| agrees(key, wanted, it))))
}

fn agrees(key: &str, wanted: &Value, found: &Value) -> bool {
    match found {
        Value::Array(found) => {
            let among = |one: &Value, others: &[Value]| others.iter().any(|other| flow(one) == flow(other));
            items(wanted).iter().all(|one| among(one, found)) && found.iter().all(|one| among(one, items(wanted)))
        }
        Value::String(_) if wanted.is_null() => false,
        Value::String(found) if PROSE.contains(&key) => found.contains(&flow(wanted)),
        Value::String(found) => *found == flow(wanted),
        _ => wanted == found,
    }
}

fn fields(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A value much as a scenario writes it.
fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(map) => {
            let (first, rest): (Vec<_>, Vec<_>) = map.iter().partition(|(key, _)| *key == "type" || *key == "ticket");
            let pairs = first.into_iter().chain(rest).map(|(key, value)| format!("{key}: {}", flow(value)));
            format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
