//! A busy team, and a human who remembers all that the office has acknowledged.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, person, round};
use serde_json::{Value, json};

use crate::api::Api;

const AGENTS: [&str; 3] = ["sam", "kim", "lee"];

/// The human files tickets until this many are open.
const BACKLOG: usize = 6;

const REMARK: &str = "Looked at it.";

/// Each round writes to the tracker, the vault and the forge, and notes in `shared/steps` how far it has got.
pub(super) fn hire(site: &Site, policies: Value) {
    let work = [
        "true",
        &format!(r#"ost ticket comment "$OUTSTAFF_TICKET" "{REMARK}""#),
        r#"echo "$OUTSTAFF_TICKET" > "$HOME/work/notes/$OUTSTAFF_TICKET.md""#,
        OPEN_A_PULL_REQUEST,
    ];
    let steps = work.map(|line| format!(r#"{line} && echo >> "$SHARED/steps""#));
    site.team(
        json!({ "people": AGENTS.map(|handle| person(handle, "developer")), "policies": policies }),
        json!([round(json!({ "kind": "assigned" }), &steps.each_ref().map(String::as_str))]),
    );
}

pub(super) fn steps_taken(site: &Site) -> usize {
    site.read("shared/steps").len()
}

#[derive(Default)]
pub(super) struct Human {
    attempts: usize,
    /// Each key with its title.
    filed: Vec<(Value, String)>,
    /// Each ticket's key with the comment's text.
    commented: Vec<(Value, String)>,
    merged: Vec<Value>,
}

impl Human {
    /// Merges what is handed in, and tops the backlog up. `None` if the office failed to answer something.
    pub(super) fn work(&mut self, api: &Api) -> Option<()> {
        for _ in self.merge(api)?..BACKLOG {
            self.attempts += 1;
            let (title, assignee) = (format!("Task {}", self.attempts), AGENTS[self.attempts % AGENTS.len()]);
            let key = api.try_verb("ticket_create", json!({ "title": title, "assignee": assignee }))?["key"].take();
            self.filed.push((key, title));
        }
        Some(())
    }

    /// Gives the number of tickets that were open.
    fn merge(&mut self, api: &Api) -> Option<usize> {
        let open = list(api.try_verb("ticket_list", json!({ "status": "open" }))?);
        let is_handed_in = |key: &Value| open.iter().any(|it| it["key"] == *key && it["assignee"] == "ada");
        for pr in list(api.try_verb("pr_list", json!({}))?).iter().filter(|pr| is_handed_in(&pr["ticket"])) {
            self.attempts += 1;
            let (key, body) = (&pr["ticket"], format!("Thanks {}", self.attempts));
            api.try_verb("ticket_comment", json!({ "key": key, "body": body }))?;
            self.commented.push((key.clone(), body));
            api.try_verb("pr_merge", json!({ "number": pr["number"] }))?;
            self.merged.push(pr["number"].clone());
        }
        Some(open.len())
    }

    /// Sees the backlog through, and then looks for all that was acknowledged, and for anything that shows twice.
    pub(super) fn assert_nothing_is_lost_or_doubled(mut self, site: &Site, up: &Up) {
        let api = Api::of(up);
        site.until("every ticket is closed", || (self.merge(&api)? == 0 && site.is_quiet()).then_some(()));
        let tickets = list(api.verb("ticket_list", json!({})));
        for (key, title) in &self.filed {
            let keys = Vec::from_iter(tickets.iter().filter(|it| it["title"] == *title).map(|it| &it["key"]));
            assert_eq!(keys, [key], "{title}");
        }
        site.ost(&["remote", "add"]);
        site.git(&["pull", "--quiet", "outstaff", "main"]);
        for key in tickets.iter().map(|it| &it["key"]) {
            let ticket = api.verb("ticket_show", json!({ "key": key }));
            let bodies = Vec::from_iter(list(ticket["comments"].clone()).into_iter().map(|mut it| it["body"].take()));
            let count = |body: &str| bodies.iter().filter(|&it| it == body).count();
            let owed = self.commented.iter().filter(|(on, _)| on == key).map(|(_, body)| body.as_str());
            let there = bodies.iter().map(|body| body.as_str().unwrap());
            assert!(owed.chain(there).chain([REMARK]).all(|body| count(body) == 1), "{ticket:#}");
            assert_eq!(ticket["status"], "done");
            let key = key.as_str().unwrap();
            assert_eq!(site.read(&format!("shop/{key}.txt")), format!("{key}\n"));
        }
        for number in &self.merged {
            assert_eq!(api.verb("pr_status", json!({ "number": number }))["state"], "merged");
        }
        let one_more = api.try_verb("pr_status", json!({ "number": tickets.len() + 1 }));
        assert_eq!(one_more, None, "each ticket has one pull request");

        let vaults = AGENTS.map(|handle| site.ost(&["vault", "path", handle])["path"].as_str().unwrap().to_owned());
        site.until("each round's note is in a vault", || {
            let notes = vaults.iter().map(|vault| site.git(&["-C", vault, "ls-tree", "main", "notes/"]));
            (notes.map(|listed| listed.matches("ACME-").count()).sum::<usize>() == tickets.len()).then_some(())
        });
        for repository in vaults.iter().map(String::as_str).chain(["../state/workplace/repos/shop.git"]) {
            site.git(&["-C", repository, "fsck", "--strict"]);
        }
        site.ost(&["ledger", "verify"]);
        let acknowledged = [self.filed.len(), self.commented.len(), self.merged.len()];
        eprintln!("Tickets, comments and merges that were acknowledged, each there once: {acknowledged:?}");
    }
}

fn list(array: Value) -> Vec<Value> {
    serde_json::from_value(array).unwrap()
}
