//! The variables that an agent's commands get.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use super::Home;
use crate::protocol::Offer;

/// A process's whole environment.
pub type Env = BTreeMap<OsString, OsString>;

/// Nobody is at a terminal to answer a prompt or leave an editor.
const UNATTENDED: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_EDITOR", "true"),
    ("GIT_PAGER", "cat"),
    ("PAGER", "cat"),
];

/// `base` as any command of an agent's gets it: in its home, with `ost` first on the path, unattended, and with no
/// proxy between it and the built-in workplace.
pub fn command_env(mut env: Env, home: &Home) -> Env {
    let joined = |first: OsString, separator: &str, rest: Option<&OsString>| match rest.filter(|rest| !rest.is_empty())
    {
        Some(rest) => [first, rest.clone()].join(separator.as_ref()),
        None => first,
    };
    let get = |name: &str| env.get(&OsString::from(name));
    let path = joined(home.bin().into(), ":", get("PATH"));
    let no_proxy = match get("no_proxy").or(get("NO_PROXY")) {
        // The wildcard works only by itself.
        Some(everything) if everything == "*" => everything.clone(),
        listed => joined("localhost,127.0.0.1,::1".into(), ",", listed),
    };
    let own = [("HOME", home.root().into()), ("PATH", path), ("no_proxy", no_proxy.clone()), ("NO_PROXY", no_proxy)];
    env.extend(own.map(|(name, value)| (name.into(), value)));
    env.extend(UNATTENDED.map(|(name, value)| (name.into(), value.into())));
    env
}

/// What a round's commands get besides: what the round is about, its `TMPDIR`, and the name and address on commits.
pub fn round_env(offer: &Offer, temp_dir: &Path, name: &str, email: &str) -> Env {
    let pr = offer.subject.pr().or(offer.pr().map(|brief| &brief.pr.id));
    let variables = [
        ("OUTSTAFF_ITEM", Some(offer.run.item.to_string())),
        ("OUTSTAFF_KIND", Some(offer.kind.to_string())),
        ("OUTSTAFF_TICKET", offer.ticket.as_ref().map(ToString::to_string)),
        ("OUTSTAFF_PR", pr.map(|id| id.number.to_string())),
        ("OUTSTAFF_QUESTION", offer.context.question.map(|id| id.to_string())),
        ("GIT_AUTHOR_NAME", Some(name.to_owned())),
        ("GIT_AUTHOR_EMAIL", Some(email.to_owned())),
        ("GIT_COMMITTER_NAME", Some(name.to_owned())),
        ("GIT_COMMITTER_EMAIL", Some(email.to_owned())),
    ];
    let given = variables.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())));
    given.chain([("TMPDIR".into(), temp_dir.into())]).collect()
}
