//! Notes on a page of the knowledge base, which others can edit too.

use crate::doc::DocSummary;
use crate::event::{Account, Actor};
use crate::ids::Login;
use crate::team::{Person, System, Team};

/// The title of a person's page.
pub fn page_title(person: &Person) -> String {
    format!("Agent notes/{}", person.name)
}

fn is_own(person: &Person, login: &Login) -> bool {
    *login == person.identities.tracker.clone().unwrap_or_else(|| person.handle.as_str().into())
}

/// Whether a document is the person's page. Anyone can choose the title, so it must also be of their own making.
pub fn is_own_page(person: &Person, doc: &DocSummary) -> bool {
    doc.title == page_title(person) && is_own(person, &doc.author)
}

/// Whether a version by this author may guide the person: only their own or a trusted human's.
pub fn trusts_author(team: &Team, person: &Person, author: &Login) -> bool {
    let account = Account { login: author.clone(), bot: false };
    // A teammate with no tracker identity goes by their handle.
    let listed = team.member(System::Tracker, author).is_some();
    let teammate = !listed && team.person(&author.as_str().to_lowercase().into()).is_some();
    is_own(person, author) || (!teammate && Actor::identify(team, System::Tracker, Some(&account)).is_trusted_human())
}
