//! One story, played on each service and on mixes of them.

mod built_in;
mod story;

use outstaff_fixtures::site::Site;
use serde_json::Value;

pub(crate) use built_in::BuiltIn;
pub(crate) use story::{Events, Story};

/// A service with accounts for the office, the human Ada and the agent Sam.
pub(crate) trait Service {
    /// The `identities` of Ada and of Sam there.
    fn logins(&self) -> [String; 2];

    /// The names and values of the secrets of the office, of Sam and of the webhook.
    fn secrets(&self) -> Vec<(String, String)>;
}

/// A code host with a repository whose `main` has a commit. Whatever is done here, Ada does.
pub(crate) trait Forge: Service {
    /// The value of `integrations.vcs`.
    fn vcs(&self) -> Value;

    /// The `url` of the repository, and whatever else its entry in `repos` needs.
    fn repo(&self) -> Value;

    /// Where Ada's git fetches and pushes, with her credentials.
    fn remote(&self) -> String;

    /// Has the service deliver its events to this URL.
    fn send_vcs_events_to(&self, url: &str);

    /// Asks for changes, with a comment on the first line of a file.
    fn review(&self, site: &Site, number: u64, path: &str, comment: &str);

    /// Reports that the check `unit` failed on this commit, which has a file named `broken`.
    fn fail_check(&self, commit: &str);

    /// Merges a pull request, once the service lets her.
    fn merge(&self, site: &Site, number: u64);
}

/// A tracker.
pub(crate) trait Board: Service {
    /// The value of `integrations.tracker`.
    fn tracker(&self) -> Value;

    /// Has the service deliver its events to this URL.
    fn send_tracker_events_to(&self, url: &str);

    /// Files a ready ticket for Sam as Ada would, and gives its key.
    fn file(&self, site: &Site, title: &str) -> String;
}

#[test]
fn the_story_plays_on_the_built_in_workplace() {
    Events::ALL.into_iter().for_each(|events| Story::new(&BuiltIn, &BuiltIn, events).play());
}
