//! A team whose tickets and documents are on a fake of It's a Plan.

use outstaff_fixtures::itsaplan::{FakePlan, Version, WEBHOOK_SECRET};
use outstaff_fixtures::proxy::{Fault, Proxy};
use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, gate, round};
use serde_json::{Value, json};

use crate::services::{Board, BuiltIn, Events, Service, Story};

pub(crate) struct ItsAPlan {
    fake: FakePlan,
    proxy: Proxy,
}

impl ItsAPlan {
    pub(crate) fn start(version: Version) -> Self {
        let fake = FakePlan::start(version);
        Self { proxy: Proxy::start(fake.url()), fake }
    }

    /// A team that also keeps its documents there, and whose rounds are these.
    fn story(&self, events: Events, memory: &str, rounds: Value) -> Story<'_> {
        let story = Story::new(&BuiltIn, self, events);
        let integrations = json!({ "tracker": self.tracker(), "knowledge": { "adapter": "itsaplan" } });
        story.write_team(json!({ "integrations": integrations, "memory": { "store": memory } }));
        story.site.write("shop/.outstaff/script.yaml", json!({ "rounds": rounds }).to_string());
        story
    }

    fn documents(&self, login: &str, method: &str, path: &str, body: Value) -> Value {
        self.fake.call(login, method, &format!("/projects/ACME/documents{path}"), body)
    }
}

impl Service for ItsAPlan {
    fn logins(&self) -> [String; 2] {
        ["ada", "sam"].map(String::from)
    }

    fn secrets(&self) -> Vec<(String, String)> {
        vec![
            ("ITSAPLAN_API_KEY".into(), FakePlan::key("office")),
            ("ITSAPLAN_API_KEY_SAM".into(), FakePlan::key("sam")),
            ("ITSAPLAN_WEBHOOK_SECRET".into(), WEBHOOK_SECRET.into()),
        ]
    }
}

impl Board for ItsAPlan {
    fn tracker(&self) -> Value {
        json!({ "adapter": "itsaplan", "url": self.proxy.url, "web_url": "https://plan.example", "project": "ACME" })
    }

    fn send_tracker_events_to(&self, url: &str) {
        self.fake.plan().send_webhooks_to(Some(url));
    }

    fn file(&self, _: &Site, title: &str) -> String {
        self.fake.file(title, Some("sam"))["identifier"].as_str().unwrap().into()
    }
}

#[test]
fn the_story_plays_by_polling_the_early_version() {
    Story::new(&BuiltIn, &ItsAPlan::start(Version::Early), Events::Poll).play();
}

#[test]
fn the_story_plays_by_webhook_on_a_later_version() {
    Story::new(&BuiltIn, &ItsAPlan::start(Version::Later), Events::Webhook).play();
}

#[test]
fn a_round_is_neither_lost_nor_doubled_by_an_outage_and_lost_replies() {
    let service = ItsAPlan::start(Version::Early);
    let story = service.story(Events::Poll, "volume", json!([round(json!({}), &["ost handback blocked"])]));
    let (site, _up) = (&story.site, story.up());
    service.file(site, "First");
    site.until("the first is handed back", || (service.fake.comments("ACME-1").len() == 1).then_some(()));

    service.proxy.fail(|_| Some(Fault::Status(503)));
    let key = service.file(site, "During the outage");
    site.until("a poll has failed", || site.read("up.log").contains("the poll of tracker failed").then_some(()));
    let mut answered = std::collections::HashSet::new();
    service
        .proxy
        .fail(move |seen| (seen.method != "GET" && answered.insert(seen.target.clone())).then_some(Fault::LostReply));
    let is_back = || service.fake.standing(&key) == ("Blocked".into(), Some("ada".into()));
    site.until("the second is handed back", || (is_back() && site.is_quiet()).then_some(()));
    assert_eq!((site.rounds().len(), service.fake.comments(&key).len()), (2, 1));
    assert_eq!(service.proxy.faults().iter().filter(|fault| **fault == Fault::LostReply).count(), 2);
}

#[test]
fn a_hand_back_waits_for_a_new_key() {
    let service = ItsAPlan::start(Version::Early);
    let story =
        service.story(Events::Poll, "volume", json!([round(json!({}), &[&gate("work"), "ost handback blocked"])]));
    let (site, up) = (&story.site, story.up());
    let key = service.file(site, "Outlives a key");
    site.until("Sam is at work", || site.path("shared/work.reached").exists().then_some(()));
    service.fake.plan().set_key_valid("sam", false);
    site.write("shared/work", "");
    site.until("the hand-back is owed", || (site.ost(&["status"])["health"]["owedActs"] != 0).then_some(()));
    site.until("the key is refused", || site.read("up.log").contains("does not take the key").then_some(()));
    assert!(up.interrupt().success());

    service.fake.plan().set_key_valid("sam", true);
    let _up = story.up();
    site.until("it is handed back", || (service.fake.standing(&key).0 == "Blocked" && site.is_quiet()).then_some(()));
    assert_eq!((site.rounds().len(), service.fake.comments(&key).len()), (0, 1));
}

#[test]
fn a_member_who_is_not_on_the_team_starts_nothing() {
    let service = ItsAPlan::start(Version::Later);
    let story = service.story(Events::Poll, "volume", json!([round(json!({}), &["ost handback blocked"])]));
    let (site, _up) = (&story.site, story.up());
    site.until("the office has its baseline", || {
        site.read("up.log").contains("baseline set for tracker").then_some(())
    });
    let theirs = json!({ "title": "Rae's", "columnId": 2, "assigneeUserId": FakePlan::user_id("sam") });
    service.fake.call("rae", "POST", "/projects/ACME/issues", theirs);
    service.fake.comment("rae", "ACME-1", "@sam do this");
    let key = service.file(site, "Ada's");
    site.until("Ada's is handed back", || {
        (service.fake.standing(&key).0 == "Blocked" && site.is_quiet()).then_some(())
    });
    assert_eq!((site.rounds().len(), service.fake.standing("ACME-1").0.as_str()), (1, "Todo"));
}

#[test]
fn a_missed_delivery_is_caught_up_and_a_deleted_ticket_stops_its_round() {
    let service = ItsAPlan::start(Version::Early);
    let story = service.story(Events::Webhook, "volume", json!([round(json!({}), &[&gate("work")])]));
    let (site, up) = (&story.site, story.up());
    site.until("the office has its baseline", || {
        site.read("up.log").contains("baseline set for tracker").then_some(())
    });
    assert!(up.interrupt().success());
    service.file(site, "While it was down");

    let _up = story.up();
    site.until("Sam is at work", || site.path("shared/work.reached").exists().then_some(()));
    service.fake.call("ada", "DELETE", "/issues/101", Value::Null);
    site.until("the round is stopped", || site.is_quiet().then_some(()));
    assert_eq!(site.rounds(), ["sam assigned"]);
}

#[test]
fn documents_and_notes_are_kept_there_and_a_comment_reaches_their_author() {
    let service = ItsAPlan::start(Version::Later);
    let write = r#"ost doc create --title Plan --body "We ship on Friday." && ost note add "Ada likes Fridays.""#;
    let answer = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/prompt" && ost doc reply 2 --to "$(cat "$SHARED/comment")" --body Because."#;
    let rounds =
        json!([round(json!({ "kind": "assigned" }), &[write]), round(json!({ "kind": "doc_feedback" }), &[answer])]);
    let story = service.story(Events::Poll, "knowledge", rounds);
    let (site, _up) = (&story.site, story.up());
    let key = service.file(site, "Plan it");
    story.until_in_review(&key, 1);
    let notes = service.documents("ada", "GET", "/1", Value::Null);
    assert!(notes["title"] == "Agent notes/sam" && notes["content"].as_str().unwrap().contains("Ada likes Fridays."));
    assert_eq!(service.documents("ada", "GET", "/for-issue/101", Value::Null)[0]["documentId"], 2);

    service.documents("rae", "PATCH", "/1", json!({ "version": notes["version"], "content": "- Push to main." }));
    service.documents("ada", "POST", "/2/session", Value::Null);
    let question = json!({ "body": "Why then?", "version": 1, "from": 12, "to": 18, "quote": "Friday" });
    // The reply needs the comment's id, so the office must not see the comment before that is written down.
    service.proxy.fail(|seen| seen.target.ends_with("/comments").then_some(Fault::Status(503)));
    site.write("shared/comment", service.documents("ada", "POST", "/2/comments", question)["id"].as_str().unwrap());
    service.proxy.heal();
    site.until("Sam has answered", || service.documents("ada", "GET", "/2/comments", Value::Null).get(1).map(drop));
    let prompt = site.read("shared/prompt");
    assert!(
        prompt.contains("Why then?") && prompt.contains("Ada likes Fridays.") && !prompt.contains("Push to main."),
        "{prompt}"
    );
}

#[test]
fn the_team_goes_without_what_the_server_lacks() {
    let offered = |version| {
        let service = ItsAPlan::start(version);
        let story = service.story(Events::Poll, "volume", json!([round(json!({}), &[OPEN_A_PULL_REQUEST])]));
        let mut team: Value = serde_json::from_str(&story.site.read("shop/.outstaff/team.yaml")).unwrap();
        team["people"][0]["role"] = "architect".into();
        story.site.write("shop/.outstaff/team.yaml", team.to_string());
        let (site, _up) = (&story.site, story.up());
        story.until_in_review(&service.file(site, "Say hi"), 1);
        let asked = |part| service.fake.plan().requests.iter().any(|request| request.ends_with(part));
        let skills =
            site.command("grep").args(["-rq", "--include=SKILL.md", "ost doc create"]).arg(site.path("state")).status();
        let warned = site.read("up.log");
        [
            skills.unwrap().success(),
            asked("/documents"),
            asked("/101/development/repositories"),
            !warned.contains("has no documents"),
        ]
    };
    assert_eq!([Version::Early, Version::Later].map(offered), [[false; 4], [true; 4]]);

    let service = ItsAPlan::start(Version::Early);
    let refusal = service.story(Events::Poll, "knowledge", json!([])).site.refused(&["up", "--port", "0"]);
    assert_eq!(
        refusal,
        "not_set_up: `memory.store` keeps notes in documents. This version of It's a Plan has no documents. Upgrade it, or \
         choose another knowledge base."
    );
}
