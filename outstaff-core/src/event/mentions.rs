//! Who a comment mentions.

use crate::ids::{Handle, Login};
use crate::team::{Member, System, Team};

/// The members that a comment mentions with `@`, by handle or by tracker identity, in order and each once.
///
/// Code, quoted lines and the middle of an address mention nobody.
pub fn mentioned<'a>(team: &'a Team, text: &str) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    if !text.contains('@') {
        return members;
    }
    let mut fenced = false;
    for line in text.lines().map(str::trim_start) {
        if line.starts_with("```") || line.starts_with("~~~") {
            fenced = !fenced;
        } else if !fenced && !line.starts_with('>') {
            for member in line.split('`').step_by(2).flat_map(names).filter_map(|name| member(team, name)) {
                if !members.contains(&member) {
                    members.push(member);
                }
            }
        }
    }
    members
}

fn names(prose: &str) -> impl Iterator<Item = &str> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    prose.match_indices('@').filter_map(move |(at, _)| {
        let inside_a_word = prose[..at].ends_with(|c: char| c.is_alphanumeric() || c == '/');
        let rest = &prose[at + 1..];
        let (name, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
        // `@scope/package` names a package.
        let is_a_path = after.starts_with('/') && !after.starts_with("/@");
        (!inside_a_word && !is_a_path).then(|| name.trim_end_matches(['-', '_', '.']))
    })
}

fn member<'a>(team: &'a Team, name: &str) -> Option<Member<'a>> {
    let by_handle = || team.person(&Handle::new(name.to_ascii_lowercase())).map(Member::Agent);
    team.member(System::Tracker, &Login::new(name)).or_else(by_handle)
}
