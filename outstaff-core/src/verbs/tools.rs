//! Which verbs a model is offered as tools. Each is paid for in every prompt, and all of them are there in the shell.

use super::VerbSpec;
use crate::adapter::{Capability, PortKind};
use crate::permissions::Profile;
use crate::team::{MemoryStore, Person, StockRole, Team};

impl VerbSpec {
    /// Whether this person's rounds under this profile use the verb often enough to have it as a tool.
    pub fn is_tool(&self, team: &Team, person: &Person, profile: Profile) -> bool {
        let port = match self.words.first() {
            Some(&("ticket" | "milestone")) => Some(PortKind::Tracker),
            Some(&"doc") => Some(PortKind::Knowledge),
            _ => None,
        };
        let (chats, writes) = (profile == Profile::Chat, profile.honours_write_grants());
        let role = team.roles_of(person).into_iter().find_map(StockRole::of);
        let plans = matches!(role, Some(StockRole::Pm | StockRole::Product));
        let codes = matches!(profile, Profile::Code | Profile::Infra);
        let reviews = !chats && !writes && !plans;
        let useful = match self.name {
            "handback" | "recall" | "note_add" => true,
            "artifact_publish" => team.memory_store() == MemoryStore::Vault,
            "ask" => team.people.len() > 1,
            "ticket_show" | "ticket_list" | "ticket_create" | "ticket_comment" | "ticket_move" => true,
            "pr_status" | "doc_search" | "doc_show" => true,
            "ticket_edit" | "ticket_assign" | "ticket_link" | "pr_list" => plans || chats,
            "work" | "work_move" | "work_attach" => chats,
            "work_queue" => chats && team.integrations.tracker.is_none(),
            "milestone_show" => {
                role == Some(StockRole::Pm) && team.can(PortKind::Tracker, Capability::TrackerInitiatives)
            }
            "doc_create" | "doc_update" | "doc_comments" | "doc_reply" => plans || profile == Profile::Docs,
            "pr_open" | "pr_update" => writes && !plans,
            "pr_threads" | "pr_reply" | "pr_comment" => (writes && !plans) || reviews,
            "pr_ready" => codes,
            "pr_merge" => codes && team.policies.merge.on_approval,
            "ci_log" => codes || reviews,
            "pr_diff" | "pr_conversation" | "pr_review" => reviews,
            _ => false,
        };
        useful && profile.allows_verb(self.name) && port.is_none_or(|port| team.has(port))
    }
}
