//! Conditions over named facts, as `when:` writes them.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ids::{Branch, Label, Login, RepoName, RoleId};
use crate::pull_request::{CheckState, PrState, ReviewState};
use crate::ticket::Status;
use crate::work::{HandBackStatus, WorkKind};
use crate::yaml::one_or_many;

words! {
    /// What kind of party did something.
    pub enum ActorKind {
        /// A human.
        Human = "human",
        /// One of the team's agents.
        Agent = "agent",
        /// A program that is not on the team.
        Automation = "automation",
        /// The office.
        Office = "office",
    }
}

words! {
    /// What kind of party has a ticket.
    pub enum AssigneeKind {
        /// A human.
        Human = "human",
        /// One of the team's agents.
        Agent = "agent",
        /// Nobody.
        None = "none",
    }
}

/// When a policy holds. A map with several keys is read as `All` of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Every one holds.
    All(Vec<Condition>),
    /// At least one holds.
    Any(Vec<Condition>),
    /// It does not hold.
    Not(Box<Condition>),
    /// A fact has one of the listed values.
    Fact(Fact),
}

#[derive(Deserialize)]
#[serde(transparent, bound = "T: serde::de::DeserializeOwned")]
struct Listed<T>(#[serde(deserialize_with = "one_or_many")] Vec<T>);

macro_rules! facts {
    ($($(#[$doc:meta])* $variant:ident($value:ty) = $key:literal,)+) => {
        /// A named fact about an event, and the values for which it holds: any one of them.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        pub enum Fact {
            $($(#[$doc])* #[serde(rename = $key)] $variant(Vec<$value>),)+
        }

        impl Fact {
            /// Its key in the team file.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $key,)+
                }
            }

            /// The values for which it holds, as text.
            pub fn values(&self) -> Vec<String> {
                match self {
                    $(Self::$variant(values) => values.iter().map(ToString::to_string).collect(),)+
                }
            }
        }

        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Key {
            All,
            Any,
            Not,
            $(#[serde(rename = $key)] $variant,)+
        }

        impl Key {
            fn condition<'de, A: MapAccess<'de>>(self, map: &mut A) -> Result<Condition, A::Error> {
                Ok(match self {
                    Self::All => Condition::All(map.next_value()?),
                    Self::Any => Condition::Any(map.next_value()?),
                    Self::Not => Condition::Not(map.next_value()?),
                    $(Self::$variant => Condition::Fact(Fact::$variant(map.next_value::<Listed<_>>()?.0)),)+
                })
            }
        }
    };
}

facts! {
    /// Who caused the event, by login, handle or name.
    Actor(Login) = "actor",
    /// What kind of party caused it.
    ActorKind(ActorKind) = "actor_kind",
    /// Who has the ticket, by login, handle or name.
    Assignee(Login) = "assignee",
    /// What kind of party has it.
    AssigneeKind(AssigneeKind) = "assignee_kind",
    /// The role of the agent who has it.
    AssigneeRole(RoleId) = "assignee_role",
    /// The ticket's status.
    TicketStatus(Status) = "ticket_status",
    /// A label on the ticket.
    HasLabel(Label) = "has_label",
    /// The ticket's priority; 1 is the most urgent.
    Priority(u8) = "priority",
    /// The status that a move left.
    MovedFrom(Status) = "moved_from",
    /// The status that a move reached.
    MovedTo(Status) = "moved_to",
    /// Whether the ticket is a sub-ticket.
    HasParent(bool) = "has_parent",
    /// The pull request's repository.
    Repo(RepoName) = "repo",
    /// Whether the pull request is a draft.
    PrDraft(bool) = "pr_draft",
    /// Where the pull request stands.
    PrState(PrState) = "pr_state",
    /// What kind of party opened it.
    PrAuthorKind(ActorKind) = "pr_author_kind",
    /// The branch that it merges into.
    BaseBranch(Branch) = "base_branch",
    /// Its checks, taken together.
    Checks(CheckState) = "checks",
    /// The verdict of the review that was submitted.
    ReviewState(ReviewState) = "review_state",
    /// The kind of the round that started or was handed back.
    WorkKind(WorkKind) = "work_kind",
    /// How the round was handed back.
    HandBackStatus(HandBackStatus) = "hand_back_status",
    /// Text in the title of the ticket or pull request.
    TitleContains(String) = "title_contains",
    /// Text in the comment, review or message.
    BodyContains(String) = "body_contains",
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Keys;

        impl<'de> Visitor<'de> for Keys {
            type Value = Condition;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a condition, such as `{ has_label: hotfix }`")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Condition, A::Error> {
                let mut parts = Vec::new();
                while let Some(key) = map.next_key::<Key>()? {
                    parts.push(key.condition(&mut map)?);
                }
                Ok(<[Condition; 1]>::try_from(parts).map_or_else(Condition::All, |[only]| only))
            }
        }

        deserializer.deserialize_map(Keys)
    }
}

impl Serialize for Condition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn entry<S: Serializer>(serializer: S, key: &str, value: &impl Serialize) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(Some(1))?;
            map.serialize_entry(key, value)?;
            map.end()
        }

        match self {
            Self::All(parts) => entry(serializer, "all", parts),
            Self::Any(parts) => entry(serializer, "any", parts),
            Self::Not(inner) => entry(serializer, "not", inner),
            Self::Fact(fact) => fact.serialize(serializer),
        }
    }
}

/// `ticket_status is ready or active`, `has_label hotfix`, `title_contains "WIP"`.
impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, values) = (self.name(), self.values());
        match self {
            Self::TitleContains(_) | Self::BodyContains(_) => write!(f, "{name} \"{}\"", values.join("\" or \"")),
            Self::HasLabel(_) | Self::MovedFrom(_) | Self::MovedTo(_) => write!(f, "{name} {}", values.join(" or ")),
            _ => write!(f, "{name} is {}", values.join(" or ")),
        }
    }
}

/// `assignee_kind is agent and not (has_label hotfix)`.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parts, joint, empty) = match self {
            Self::Fact(fact) => return fact.fmt(f),
            Self::Not(inner) => return write!(f, "not ({inner})"),
            Self::All(parts) => (parts, " and ", "always"),
            Self::Any(parts) => (parts, " or ", "never"),
        };
        let grouped = |part: &Self| match part {
            Self::Not(_) => part.to_string(),
            Self::Fact(fact) if fact.values().len() == 1 => part.to_string(),
            _ => format!("({part})"),
        };
        match parts.as_slice() {
            [] => f.write_str(empty),
            [only] => only.fmt(f),
            _ => f.write_str(&parts.iter().map(grouped).collect::<Vec<_>>().join(joint)),
        }
    }
}
