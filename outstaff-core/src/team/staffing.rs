//! Hiring and firing: changing the team file's text, and what a change means for an office that is running.

use super::{Person, System, Team, TeamFile};
use crate::failure::Failure;
use crate::ids::{Handle, Login, ModelName, RoleId};
use crate::repository::Access;
use crate::ticket::{Expect, Status, Ticket, TicketEdit};
use crate::yaml::{self, WrittenList};

/// Someone to add to `people`.
#[derive(Clone, Debug)]
pub struct Recruit {
    /// Their handle.
    pub handle: Handle,
    /// Their role.
    pub role: RoleId,
    /// Their name; by default the handle, with a capital.
    pub name: Option<String>,
    /// Their model; by default the last person's.
    pub model: Option<ModelName>,
}

/// The text of `team`'s file with one more person, who may do to the primary repository what their role allows. The
/// result has yet to be checked.
pub fn hire(source: &str, team: &Team, recruit: &Recruit) -> Result<String, Failure> {
    let list = WrittenList::find(source, "people").ok_or_else(by_hand)?;
    let mut letters = recruit.handle.as_str().chars();
    let capitalised = || letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let name: String = recruit.name.clone().unwrap_or_else(capitalised);
    let model =
        recruit.model.as_ref().or(team.people.last().map(|last| &last.model)).map_or("sonnet", ModelName::as_str);
    let texts =
        [("handle", recruit.handle.as_str()), ("name", &name), ("role", recruit.role.as_str()), ("model", model)];
    let mut fields = Vec::from(texts.map(|(key, text)| (key, list.scalar(text))));
    let writes = team.role(&recruit.role).is_some_and(|role| role.profile.honours_write_grants());
    let access = list.scalar(if writes { Access::Write } else { Access::Read }.as_str());
    fields.extend(
        team.primary_repo().map(|repo| ("repos", format!("{{ {}: {access} }}", list.scalar(repo.name.as_str())))),
    );
    let hired = list.with(&fields);
    differ_by(&hired, source, team.people.len()).then_some(hired).ok_or_else(by_hand)
}

/// The text of `team`'s file without a person. The result has yet to be checked.
pub fn fire(source: &str, team: &Team, person: &Handle) -> Result<String, Failure> {
    let Some(index) = team.people.iter().position(|it| it.handle == *person) else { return Ok(source.to_owned()) };
    let fired = WrittenList::find(source, "people").and_then(|list| list.without(index));
    fired.filter(|fired| differ_by(source, fired, index)).ok_or_else(by_hand)
}

/// Whether two files say the same, but for the person at this index of the first.
fn differ_by(with: &str, without: &str, index: usize) -> bool {
    let (Ok(mut with), Ok(without)) = (yaml::read::<TeamFile>(with), yaml::read::<TeamFile>(without)) else {
        return false;
    };
    index < with.people.len() && {
        with.people.remove(index);
        with == without
    }
}

fn by_hand() -> Failure {
    let message = "`people` is written in a way that cannot be changed safely, such as with an anchor, or with \
                   lines that end in CR alone. Change it by hand: a running office takes that up too.";
    Failure::new("team.not_editable", message)
}

/// The key whose change a running office cannot take up, if one has changed.
pub fn needs_restart(running: &Team, changed: &Team) -> Option<&'static str> {
    let (old, new) = (&running.integrations, &changed.integrations);
    let keys = [
        ("repos", running.repos == changed.repos),
        ("sandbox", running.sandbox == changed.sandbox),
        ("integrations.vcs", old.vcs == new.vcs),
        ("integrations.tracker", old.tracker == new.tracker),
        ("integrations.knowledge", old.knowledge == new.knowledge),
        ("integrations.chat", old.chat == new.chat),
    ];
    keys.into_iter().find(|(_, is_same)| !is_same).map(|(key, _)| key)
}

/// The team with these people too, whom its file lacks for now; but not with one whose account is another's by now.
pub fn with_absent(team: &Team, absent: impl IntoIterator<Item = Person>) -> Team {
    let is_taken =
        |person: &Person, system| person.identities.on(system).is_some_and(|it| team.agent(system, it).is_some());
    let is_free =
        |person: &Person| ![System::Vcs, System::Tracker, System::Chat].into_iter().any(|it| is_taken(person, it));
    let mut file = TeamFile::clone(team);
    file.people.extend(absent.into_iter().filter(is_free));
    file.into()
}

/// What gives a ticket that a leaver has to a human.
pub fn hand_over(leaver: &Person, ticket: &Ticket, to: Option<&Login>) -> Vec<TicketEdit> {
    let holder = Expect::Still(leaver.identities.on(System::Tracker).cloned());
    let mut edits = vec![TicketEdit::Assign { to: to.cloned(), expect: holder }];
    if ticket.status == Status::Active {
        edits.push(TicketEdit::Move { to: Status::Ready, expect: Expect::Still(Status::Active) });
    }
    edits.push(TicketEdit::Note(format!("{} is no longer on the team, so this is handed back.", leaver.name)));
    edits
}
