//! What an adapter says about itself, so that a team file can be checked with no vendor's name in the core.

use crate::ids::{AdapterName, Login};
use crate::team::{Member, Team};

words! {
    /// A key of `integrations` in the team file: one kind of outside system.
    pub enum PortKind {
        /// The code host.
        Vcs = "vcs",
        /// The ticket tracker.
        Tracker = "tracker",
        /// The knowledge base.
        Knowledge = "knowledge",
        /// Chat.
        Chat = "chat",
        /// The coding runtime.
        Runtime = "runtime",
    }
}

words! {
    /// Something that not every adapter of a port can do.
    pub enum Capability {
        /// The port is part of the built-in workplace: identities default to handles, its feed nudges the office and
        /// needs no polling, and it knows at once which checks a commit will have.
        BuiltIn = "built_in",
        /// Pull requests can be shown on tickets.
        TrackerDevelopment = "tracker.development",
        /// Tickets have number fields.
        TrackerFields = "tracker.fields",
        /// Tickets can be in milestones.
        TrackerInitiatives = "tracker.initiatives",
        /// Anyone may write to the tracker, so being a member earns no trust.
        TrackerOpenToStrangers = "tracker.open_to_strangers",
        /// Documents can be shown on tickets.
        KnowledgeIssueLinks = "knowledge.issueLinks",
        /// The knowledge base can hold agents' notes.
        KnowledgeNotes = "knowledge.notes",
        /// Every tool call is put to the permission policy first.
        RuntimePermissions = "runtime.permissions",
        /// The runtime reports how much of a subscription is used.
        RuntimeUsage = "runtime.usage",
        /// The runtime has a design canvas.
        DesignCanvas = "design.canvas",
    }
}

/// An adapter's name, and what it offers and needs for each port.
#[derive(Clone, Debug)]
pub struct Descriptor {
    /// The name that a team file chooses it by.
    pub name: AdapterName,
    /// The ports that it implements.
    pub ports: Vec<PortDescriptor>,
}

impl Descriptor {
    /// What it says about one port, if it implements it.
    pub fn port(&self, kind: PortKind) -> Option<&PortDescriptor> {
        self.ports.iter().find(|port| port.kind == kind)
    }
}

/// What an adapter offers and needs for one port.
#[derive(Clone, Copy, Debug)]
pub struct PortDescriptor {
    /// The port.
    pub kind: PortKind,
    /// The keys that may stand beside `adapter` in the team file.
    pub options: &'static [AdapterOption],
    /// The names of the secrets that it reads.
    pub secrets: &'static [&'static str],
    /// What it can do.
    pub capabilities: &'static [Capability],
    /// What it requires of the accounts that the team file names.
    pub identity_checks: &'static [IdentityCheck],
    /// What agents may not run while it is chosen.
    pub rules: &'static [CommandPack],
}

impl PortDescriptor {
    /// A port that offers and needs nothing special.
    pub const fn new(kind: PortKind) -> Self {
        Self { kind, options: &[], secrets: &[], capabilities: &[], identity_checks: &[], rules: &[] }
    }
}

/// A warning about someone's account in an adapter's system.
#[derive(Clone, Copy, Debug)]
pub struct IdentityCheck {
    /// The problem's code, such as `people.invalid_identity`.
    pub code: &'static str,
    /// What is wrong with a member's login, or with their having none, and what to do about it.
    pub fault: fn(&Team, Member<'_>, Option<&Login>) -> Option<String>,
}

/// Commands that the permission policy denies, such as those of a service's own client.
#[derive(Clone, Copy, Debug)]
pub struct CommandPack {
    /// The rule's name, such as `forge.client`.
    pub rule: &'static str,
    /// Why, and what to do instead. It follows the command and a colon.
    pub advice: &'static str,
    /// The programs.
    pub programs: &'static [&'static str],
    /// Each is words with spaces between them; the empty one is every use.
    pub subcommands: &'static [&'static str],
}

/// A key that may stand beside `adapter` in the team file.
#[derive(Clone, Copy, Debug)]
pub struct AdapterOption {
    /// The key.
    pub name: &'static str,
    /// What it is for.
    pub about: &'static str,
    /// Whether it must be given.
    pub required: bool,
    /// What its value must be.
    pub shape: OptionShape,
}

/// What the value of an adapter's option must be.
#[derive(Clone, Copy, Debug)]
pub enum OptionShape {
    /// Any text.
    Text,
    /// Text that matches a regular expression, and how to say so: "capital letters and digits".
    Matching(&'static str, &'static str),
    /// A whole number.
    Count,
    /// `true` or `false`.
    Switch,
}

impl OptionShape {
    /// Where a service is.
    pub const WEB_ADDRESS: Self = Self::Matching(r"https?://\S+", "an address that starts with https://");
}
