//! Forms. Each names a verb or an order, and the script sends its fields with its fixed options as one JSON object.

use maud::{Markup, Render, html};
use outstaff_core::ids::Login;
use outstaff_core::office::Command;
use outstaff_core::team::Team;
use serde_json::{Value, json};

pub(crate) struct Form {
    path: String,
    options: Value,
    id: Option<String>,
    then: Option<String>,
    question: Option<String>,
}

impl Form {
    pub(crate) fn action(path: &str) -> Self {
        Self { path: path.into(), options: json!({}), id: None, then: None, question: None }
    }

    pub(crate) fn verb(name: &str, options: Value) -> Self {
        Self { options, ..Self::action(&format!("verbs/{name}")) }
    }

    pub(crate) fn order(command: &Command) -> Self {
        Self { options: json!(command), ..Self::action("steer") }
    }

    /// A form that is typed in needs one, so that it is still the same form when the page around it has changed.
    pub(crate) fn id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    /// The page to go to afterwards, with `{field}` from the answer's data.
    pub(crate) fn then(self, page: impl Into<String>) -> Self {
        Self { then: Some(page.into()), ..self }
    }

    pub(crate) fn asking(self, question: impl Into<String>) -> Self {
        Self { question: Some(question.into()), ..self }
    }

    pub(crate) fn with(self, class: &str, fields: Markup) -> Markup {
        html! {
            form class=(class) id=[self.id] data-do=(self.path) data-options=(self.options) data-then=[self.then]
                data-confirm=[self.question] { (fields) }
        }
    }

    pub(crate) fn button(self, class: &str, label: impl Render) -> Markup {
        self.with("inline", html! { button class=(class) { (label) } })
    }

    /// A box to write in, and a button that sends it as the option `name`.
    pub(crate) fn composer(self, name: &str, prompt: &str, label: &str) -> Markup {
        let fields = html! {
            textarea name=(name) rows="2" required placeholder=(prompt) aria-label=(prompt) {}
            button.primary { (label) }
        };
        self.with("composer", fields)
    }
}

pub(crate) fn field(label: &str, control: Markup) -> Markup {
    html! { label.field { span { (label) } (control) } }
}

/// The options for who gets a ticket.
pub(crate) fn assignees(team: &Team, chosen: Option<&Login>) -> Markup {
    let agents = team.people.iter().map(|person| (&person.name, &person.identities));
    let humans = team.humans().iter().map(|human| (&human.name, &human.identities));
    let groups = [("Agents", Vec::from_iter(agents)), ("Humans", Vec::from_iter(humans))];
    html! {
        option value="none" { "Nobody" }
        @for (label, members) in groups {
            optgroup label=(label) {
                @for (name, identities) in members {
                    @if let Some(login) = &identities.tracker {
                        option value=(login) selected[chosen == Some(login)] { (name) }
                    }
                }
            }
        }
    }
}
