//! What `ost validate` says about the GitHub accounts in a team file.

use outstaff_core::adapter::IdentityCheck;
use outstaff_core::ids::Login;
use outstaff_core::team::{Member, Team};

use crate::settings::shared_login;

pub(crate) const CHECKS: &[IdentityCheck] = &[
    IdentityCheck { code: "people.invalid_identity", fault: malformed },
    IdentityCheck { code: "people.shared_login", fault: hidden },
];

pub(crate) const APP_SUFFIX: &str = "[bot]";

fn malformed(_: &Team, member: Member<'_>, login: Option<&Login>) -> Option<String> {
    let login = login?.as_str();
    let (name, example) = match member {
        Member::Agent(_) => (login.strip_suffix(APP_SUFFIX).unwrap_or(login), "its App's, such as `acme-sam[bot]`"),
        Member::Human(_) => (login, "the user's, with no `@`, such as `octocat`"),
    };
    let is_login = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    (!is_login).then(|| format!("`{login}` cannot be the GitHub login of {}; write {example}", member.name()))
}

fn hidden(team: &Team, member: Member<'_>, login: Option<&Login>) -> Option<String> {
    let Member::Agent(person) = member else { return None };
    let handle = &person.handle;
    match (shared_login(team), login) {
        (Some(shared), Some(login)) if !login.as_str().ends_with(APP_SUFFIX) => Some(format!(
            "with `shared_login`, whatever the user {login} does passes for the work of {handle}, and {handle} shows as \
             {shared}; write `{handle}{APP_SUFFIX}`"
        )),
        (Some(shared), _) => Some(format!(
            "GitHub shows {shared} for all that {handle} does, lets neither approve the other's pull requests, and does \
             not hold the token to {handle}'s grants; give {handle} an App, and remove `shared_login`"
        )),
        (None, Some(login)) if !login.as_str().ends_with(APP_SUFFIX) => Some(format!(
            "`{login}` is a user and no App: if anyone else uses that account, nobody can tell who acted, and its token \
             is not held to {handle}'s grants; give {handle} an App, whose login is `<slug>{APP_SUFFIX}`"
        )),
        (None, _) => None,
    }
}
