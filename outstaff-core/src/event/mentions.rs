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
        if (line.starts_with("```") && !line.trim_start_matches('`').contains('`')) || line.starts_with("~~~") {
            fenced = !fenced;
        } else if !fenced && !line.starts_with('>') {
            for member in outside_code(line).flat_map(names).filter_map(|name| member(team, name)) {
                if !members.contains(&member) {
                    members.push(member);
                }
            }
        }
    }
    members
}

/// The parts of a line around its code spans. A backtick that is never closed starts none.
fn outside_code(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(line);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (prose, code) = text.split_at(text.find('`').unwrap_or(text.len()));
        let (ticks, inside) = code.split_at(code.len() - code.trim_start_matches('`').len());
        rest = inside.split_once(ticks).filter(|_| !ticks.is_empty()).map(|(_, after)| after);
        Some(if rest.is_some() { prose } else { text })
    })
}

fn names(prose: &str) -> impl Iterator<Item = &str> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    prose.match_indices('@').filter_map(move |(at, _)| {
        // `@sam/@kim` names two, where `example.com/@kim` is an address.
        let listed = |before: &str| before.trim_end_matches(in_name).ends_with('@');
        let before = &prose[..at];
        let inside_a_word =
            before.ends_with(char::is_alphanumeric) || before.strip_suffix('/').is_some_and(|it| !listed(it));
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
