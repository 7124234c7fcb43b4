//! The rules of a round: where it works, what it may do, and how it ends.

mod chat;
mod credentials;
mod ending;
mod environment;
mod holdings;
mod home;
mod journal;
mod last_message;
mod limits;
mod masking;
mod once;
mod opening;
mod site;
mod usage;
mod worktrees;

pub use chat::{MESSAGES_SHOWN, first_reply, is_own_work, since_last_request};
pub use credentials::asks_for;
pub use ending::{Conclusion, Deeds};
pub use environment::{Env, command_env, round_env};
pub use holdings::{CloneState, FailedSetup, Holdings};
pub use home::Home;
pub use journal::{Journal, links_in};
pub use last_message::{RoundEnd, last_message};
pub use limits::{may_call, may_change, may_merge, may_open};
pub(crate) use masking::SHORTEST_LINE;
pub use masking::{SHORTEST_SECRET, giveaways, mask};
pub use once::OnceKeys;
pub use opening::{Proposal, check_pushed, keep_ticket};
pub use site::{CONVENTION_FILES, Site, profile};
pub use usage::UsageReports;
pub use worktrees::{check_branch, inspected, may_add_worktree, may_continue, taken_branch, vouched_for};
