//! Which tools of the team's `mcp_servers` a round may call.

use globset::Glob;

use super::rules::{self, Judged};
use super::{PermissionPolicy, Profile};

impl PermissionPolicy {
    pub(super) fn judge_served(&self, server: &str, tool: &str, only_reads: bool) -> Judged {
        let Some(granted) = self.servers.get(server) else { return rules::SERVER_NOT_GRANTED.deny(server) };
        let names = |pattern: &String| Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(tool));
        if granted.deny.iter().any(names) || !(granted.allow.is_empty() || granted.allow.iter().any(names)) {
            return rules::SERVER_TOOL.deny(tool);
        }
        if self.profile == Profile::Chat && !only_reads { rules::SERVER_IN_CHAT.deny(tool) } else { Ok(()) }
    }
}
