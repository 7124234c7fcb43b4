//! Keeps what an agent publishes from notifying anyone outside the team.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::{Captures, Regex};

use super::{Verb, VerbSpec};
use crate::team::{Member, System, Team};

/// Shows as nothing, and ends a mention before its name.
const BREAK: char = '\u{200b}';

/// A link, which is passed over, or a mention: an `@` however Markdown spells it, and an account or `group/team`.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let link = r"https?://[A-Za-z0-9.:-]+/[A-Za-z0-9@/._~%?&=#+-]*";
    let mention = r"(?<at>@|&#0*64;|&#[xX]0*40;|&commat;)(?<name>[A-Za-z0-9_./-]*[A-Za-z0-9](?:\[bot\])?|&)";
    Regex::new(&format!("{link}|{mention}")).expect("the pattern is valid")
});

impl Verb {
    /// Makes the texts of an agent's call to the verb `spec` fit to publish, as [`within_team`] does.
    pub fn keep_within(&mut self, team: &Team, spec: &VerbSpec) {
        let system = if spec.words.first() == Some(&"pr") { System::Vcs } else { System::Tracker };
        self.published().into_iter().for_each(|text| *text = within_team(team, system, text));
    }
}

/// The Markdown text, with each mention outside code either naming a member's account on `system` or broken so that it
/// notifies nobody. A handle becomes its agent's account, since a stranger may have the account of that name.
pub fn within_team(team: &Team, system: System, text: &str) -> String {
    if !text.contains(['@', '&']) {
        return text.to_owned();
    }
    let is_code = |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let code: Vec<_> =
        Parser::new(text).into_offset_iter().filter(|(event, _)| is_code(event)).map(|it| it.1).collect();
    let rewritten = MENTION.replace_all(text, |found: &Captures<'_>| {
        let Some((at, name)) = found.name("at").zip(found.name("name")) else { return found[0].to_owned() };
        let in_code =
            code.get(code.partition_point(|it| it.end <= at.start())).is_some_and(|it| it.start <= at.start());
        let in_address = text[..at.start()].ends_with(|c: char| c.is_ascii_alphanumeric());
        let name = name.as_str();
        if in_code || in_address || team.member(system, &name.into()).is_some() {
            return found[0].to_owned();
        }
        let by_account = || System::ALL.iter().find_map(|&other| team.member(other, &name.into()));
        let member = team.person(&name.to_ascii_lowercase().into()).map(Member::Agent).or_else(by_account);
        match member.and_then(|member| member.identities().on(system)) {
            Some(account) => format!("@{account}"),
            None => format!("@{BREAK}{name}"),
        }
    });
    rewritten.into_owned()
}
