//! The project's columns, people, labels and fields, in our words.

use outstaff_core::event::Account;
use outstaff_core::ids::{Login, TicketKey};
use outstaff_core::team::StatusNames;
use outstaff_core::ticket::Status;
use serde::Deserialize;

/// Stands for an account that was deleted or has left. The ending keeps it from being trusted as a member.
const NOBODY: &str = "unknown[bot]";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Project {
    #[serde(rename = "project")]
    pub(crate) about: About,
    pub(crate) columns: Vec<Column>,
    pub(crate) labels: Vec<Named>,
    assignees: Vec<Person>,
    custom_fields: Vec<Field>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct About {
    pub(crate) id: u64,
    pub(crate) key: String,
    /// Only where projects belong to teams.
    pub(crate) team_ref: Option<String>,
    pub(crate) initiatives_enabled: bool,
    /// Only in versions that have documents.
    pub(crate) documents_enabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Column {
    pub(crate) id: u64,
    pub(crate) name: String,
    state_type: String,
}

#[derive(Deserialize)]
pub(crate) struct Named {
    pub(crate) id: u64,
    pub(crate) name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Person {
    pub(crate) user_id: String,
    name: String,
    email: String,
    username: Option<String>,
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Field {
    id: u64,
    name: String,
    field_type: String,
}

impl Person {
    /// The service's own AI agents are programs, and get the ending that says so.
    pub(crate) fn login(&self) -> Login {
        let name = self.username.as_ref().unwrap_or(&self.email);
        if self.kind == "member" { name.as_str().into() } else { format!("{name}[bot]").into() }
    }
}

impl Column {
    fn kind(&self) -> Status {
        match self.state_type.as_str() {
            "backlog" => Status::Backlog,
            "unstarted" => Status::Ready,
            "started" => Status::Active,
            "completed" => Status::Done,
            "canceled" => Status::Canceled,
            _ => Status::Unmapped,
        }
    }
}

impl Project {
    pub(crate) fn key_of(&self, number: u64) -> TicketKey {
        format!("{}-{number}", self.about.key).into()
    }

    pub(crate) fn column(&self, id: u64) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
    }

    /// The column with a status's name, or else the first of its kind that has no other status's name.
    pub(crate) fn column_for(&self, status: Status, names: &StatusNames) -> Option<&Column> {
        let name = names.name(status)?;
        let is_spare = |column: &&Column| column.kind() == status && names.status(&column.name) == Status::Unmapped;
        let named = self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name));
        named.or_else(|| self.columns.iter().find(is_spare))
    }

    /// A further column for work that is open is unmapped, so that a move there starts no agent.
    pub(crate) fn status(&self, column: &Column, names: &StatusNames) -> Status {
        let is_chosen = |kind| self.column_for(kind, names).is_some_and(|chosen| chosen.id == column.id);
        match (names.status(&column.name), column.kind()) {
            (Status::Unmapped, kind @ (Status::Ready | Status::Active)) if !is_chosen(kind) => Status::Unmapped,
            (Status::Unmapped, kind) => kind,
            (named, _) => named,
        }
    }

    pub(crate) fn person(&self, user: &str) -> Option<&Person> {
        self.assignees.iter().find(|person| person.user_id == user)
    }

    pub(crate) fn knows(&self, user: &Option<String>) -> bool {
        user.as_ref().is_none_or(|user| self.person(user).is_some())
    }

    pub(crate) fn person_called(&self, login: &Login) -> Option<&Person> {
        self.assignees.iter().find(|person| person.login() == *login)
    }

    /// The one person with a display name, if there is exactly one.
    pub(crate) fn person_shown_as(&self, name: &str) -> Option<&Person> {
        let mut namesakes = self.assignees.iter().filter(|person| person.name == name);
        namesakes.next().filter(|_| namesakes.next().is_none())
    }

    pub(crate) fn login(&self, user: Option<&str>) -> Login {
        user.and_then(|user| self.person(user)).map_or_else(|| NOBODY.into(), Person::login)
    }

    /// Who acted; `None` for the service itself, and for someone who is no longer a member.
    pub(crate) fn account(&self, user: Option<&str>) -> Option<Account> {
        self.person(user?).map(|person| Account { login: person.login(), bot: person.kind != "member" })
    }

    pub(crate) fn label(&self, id: u64) -> Option<&Named> {
        self.labels.iter().find(|label| label.id == id)
    }

    pub(crate) fn label_called(&self, name: &str) -> Option<u64> {
        let exact = self.labels.iter().find(|label| label.name == name);
        exact.or_else(|| self.labels.iter().find(|label| label.name.eq_ignore_ascii_case(name))).map(|label| label.id)
    }

    pub(crate) fn number_field(&self, name: &str) -> Option<u64> {
        let is_it = |field: &&Field| field.field_type == "number" && field.name.eq_ignore_ascii_case(name);
        self.custom_fields.iter().find(is_it).map(|field| field.id)
    }
}
