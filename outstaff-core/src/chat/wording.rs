//! What an agent says in chat with no model: first replies, reports and notices. All of it is Markdown, in which
//! titles and other people's names stay text.

use crate::ids::{Handle, QuestionId, Subject};
use crate::prompt::quoting::block;
use crate::pull_request::PullRequest;
use crate::team::Team;
use crate::text::{clip, first_line, printable};
use crate::ticket::{Status, Ticket};
use crate::work::ItemStatus;

/// What a relay says when its office does not take a message.
pub const OFFICE_AWAY: &str = "I have your message, but I cannot reach my office right now. I will answer once I can.";

/// The most items that the placement question lists of each group.
const MOST_LISTED: usize = 10;

const TITLE_CHARS: usize = 120;
const REASON_CHARS: usize = 500;

/// Something that a message names, and links if it has a page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    label: String,
    url: Option<String>,
}

impl Link {
    pub(crate) fn to_ticket(ticket: &Ticket) -> Self {
        Self { label: ticket.key.to_string(), url: ticket.url.clone() }
    }

    pub(crate) fn to_pr(team: &Team, pr: &PullRequest) -> Self {
        let is_usual = team.primary_repo().is_some_and(|repo| repo.name == pr.id.repo);
        let label = if is_usual { format!("PR #{}", pr.id.number) } else { format!("PR {}", pr.id) };
        Self { label, url: pr.url.clone() }
    }

    /// For something whose page the office does not know.
    pub(crate) fn naming(subject: &Subject) -> Self {
        let label = if let Subject::Doc(id) = subject { format!("document {id}") } else { subject.to_string() };
        Self { label, url: None }
    }

    /// For work that has only a title.
    pub(crate) fn titled(title: &str) -> Self {
        Self { label: format!("“{}”", first_line(title, TITLE_CHARS - 2)), url: None }
    }

    /// `ACME-1` is not in `ACME-12`.
    fn is_in(&self, text: &str) -> bool {
        let sought = self.url.as_ref().unwrap_or(&self.label);
        text.match_indices(sought).any(|(at, found)| !text[at + found.len()..].starts_with(char::is_alphanumeric))
    }
}

impl std::fmt::Display for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let is_plain = |url: &&String| !url.contains(|c: char| c.is_whitespace() || "<>()\\".contains(c));
        match self.url.as_ref().filter(is_plain) {
            Some(url) => write!(f, "[{}]({url})", literal(&self.label, TITLE_CHARS)),
            None => f.write_str(&literal(&self.label, TITLE_CHARS)),
        }
    }
}

/// The first line of a text, written so that Markdown shows it as it is.
fn literal(text: &str, limit: usize) -> String {
    let chars: Vec<_> = printable(&first_line(text, limit)).chars().collect();
    let is_in_word = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    // The built-in chat shows the backslashes, so there are none where Markdown needs none.
    let is_markup = |at: usize| match chars[at] {
        '_' => !(is_in_word(at.checked_sub(1)) && is_in_word(Some(at + 1))),
        '&' => chars.get(at + 1).is_some_and(|next| !next.is_whitespace()),
        other => "\\`*[]<~".contains(other),
    };
    (0..chars.len()).flat_map(|at| is_markup(at).then_some('\\').into_iter().chain([chars[at]])).collect()
}

fn joined<'a>(links: impl IntoIterator<Item = &'a Link>) -> String {
    links.into_iter().map(Link::to_string).collect::<Vec<_>>().join(" · ")
}

/// The first reply to a request that became new work.
pub(crate) fn filed(say: Option<&str>, ticket: Option<&Link>) -> String {
    match (say, ticket) {
        (Some(say), Some(ticket)) => format!("{say} {ticket}"),
        (Some(say), None) => say.to_owned(),
        (None, Some(ticket)) => format!("On it. Tracked in {ticket}"),
        (None, None) => "On it.".to_owned(),
    }
}

/// The first reply to a request that was added to this pull request, this ticket, or both.
pub(crate) fn attached(say: Option<&str>, links: &[Link], is_running: bool) -> String {
    let reply = match (say, links) {
        (Some(say), _) => format!("{say} {}", joined(links)),
        (None, [pr, ticket]) => format!("Adding this to {pr} for {ticket}"),
        (None, _) => format!("Adding this to {}", joined(links)),
    };
    let says_when = say.is_some_and(|say| {
        let say = say.to_lowercase();
        say.split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "after" | "when" | "once" | "next"))
    });
    if is_running && !says_when { reply + "\n\nI will pick it up when my current round on it ends." } else { reply }
}

/// A work item in the placement question.
pub(crate) struct WorkLine {
    pub(crate) status: ItemStatus,
    pub(crate) link: Option<Link>,
    pub(crate) title: String,
    pub(crate) is_this_request: bool,
}

/// Asks where a request goes among the other work, which comes in the order in which it runs.
pub(crate) fn placement(work: &[WorkLine]) -> String {
    let line = |item: &WorkLine| {
        let link = item.link.as_ref().map(|link| format!("{link} ")).unwrap_or_default();
        let mark = if item.is_this_request { " (this request)" } else { "" };
        format!("- {link}{}{mark}", literal(&item.title, TITLE_CHARS))
    };
    let group = |heading: &str, status| {
        let all: Vec<_> = work.iter().filter(|item| item.status == status).collect();
        let mut lines: Vec<_> = all.iter().take(MOST_LISTED).map(|item| line(item)).collect();
        lines.extend((all.len() > MOST_LISTED).then(|| format!("- and {} more", all.len() - MOST_LISTED)));
        (!lines.is_empty()).then(|| format!("{heading}:\n{}", lines.join("\n")))
    };
    let question = "Where should this go: next, after one of these, or last?".to_owned();
    let groups = [group("Working on", ItemStatus::Active), group("Queued", ItemStatus::Queued), Some(question)];
    groups.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// The agent's own words, and after them the links that they lack.
pub(crate) fn with_links(words: &str, links: &[Link]) -> String {
    let missing = joined(links.iter().filter(|link| !link.is_in(words)));
    format!("{}\n\n{missing}", words.trim()).trim().to_owned()
}

pub(crate) fn finished(words: &str, links: &[Link]) -> String {
    with_links(if words.trim().is_empty() { "Done." } else { words }, links)
}

pub(crate) fn blocked(words: &str, links: &[Link]) -> String {
    with_links(&format!("I am blocked.\n\n{words}"), links)
}

/// `reason` may hold what a command printed.
pub(crate) fn given_up(reason: &str, links: &[Link]) -> String {
    with_links(&format!("I am blocked: {}", literal(reason, REASON_CHARS)), links)
}

pub(crate) fn failed(links: &[Link]) -> String {
    with_links("I could not finish this, and will try again.", links)
}

pub(crate) fn called_off(reason: &str, links: &[Link]) -> String {
    with_links(&format!("I have stopped working on this: {}", literal(reason, REASON_CHARS)), links)
}

pub(crate) fn left_the_team(agent: &Handle, links: &[Link]) -> String {
    with_links(&format!("{agent} is no longer on the team, so what you asked {agent} for will not be finished."), links)
}

/// A ticket that has landed on a human, with the first two lines of what the agent said about it.
pub(crate) fn notice(ticket: &Ticket, prs: &[Link], words: &str, is_theirs: bool) -> String {
    let state = match ticket.status {
        Status::Blocked if is_theirs => "is blocked, and needs you",
        Status::Review if is_theirs => "is ready for your review",
        _ => "has a pull request for your review",
    };
    let prs = if prs.is_empty() { ".".to_owned() } else { format!(": {}", joined(prs)) };
    let words = gist(words);
    let (link, title) = (Link::to_ticket(ticket), literal(&ticket.title, TITLE_CHARS));
    let words = if words.is_empty() { words } else { format!("\n{}", block(&words)) };
    format!("{link} “{title}” {state}{prs}{words}")
}

/// The first two lines that are not blank.
pub(crate) fn gist(words: &str) -> String {
    let lines = words.lines().map(str::trim).filter(|line| !line.is_empty()).take(2);
    lines.map(|line| clip(line, REASON_CHARS)).collect::<Vec<_>>().join("\n")
}

/// A question or its answer, for the humans who follow the team.
pub(crate) fn exchange(from: &Handle, did: &str, to: &Handle, id: QuestionId, on: Option<&Link>, text: &str) -> String {
    let on = on.map(|link| format!(" on {link}")).unwrap_or_default();
    format!("{from} {did} {to}{on} ({id}):\n{}", block(text))
}
