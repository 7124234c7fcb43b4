//! The whole loop on a fake GitHub, with real git.

use outstaff_fixtures::github::{AGENT_PERMISSIONS, FakeGitHub, OFFICE_PERMISSIONS, WEBHOOK_SECRET};
use outstaff_fixtures::proxy::{Fault, Proxy};
use outstaff_fixtures::site::Site;
use serde_json::{Value, json};

use crate::services::{Board, BuiltIn, Events, Forge, Service, Story};

struct GitHub {
    fake: FakeGitHub,
    /// Between Outstaff and the API.
    proxy: Proxy,
    secrets: Vec<(String, String)>,
    has_shared_login: bool,
}

impl GitHub {
    fn new() -> Self {
        let fake = FakeGitHub::start();
        let names = [
            "GH_OFFICE_APP_ID",
            "GH_OFFICE_APP_PRIVATE_KEY",
            "GH_APP_ID_SAM",
            "GH_APP_PRIVATE_KEY_SAM",
            "GH_WEBHOOK_SECRET",
        ];
        let apps = [fake.add_app("acme-office", OFFICE_PERMISSIONS), fake.add_app("acme-sam", AGENT_PERMISSIONS)];
        let values = apps.into_iter().flatten().chain([WEBHOOK_SECRET.into()]);
        let secrets = names.map(String::from).into_iter().zip(values).collect();
        Self { proxy: Proxy::start(&fake.url), fake, secrets, has_shared_login: false }
    }

    fn issue(&self, by: &str, labels: &[&str]) -> u64 {
        self.fake.call(by, "POST", "shop/issues", json!({ "title": "Say hi", "labels": labels }))["number"]
            .as_u64()
            .unwrap()
    }
}

impl Service for GitHub {
    fn logins(&self) -> [String; 2] {
        ["ada", "acme-sam[bot]"].map(String::from)
    }

    fn secrets(&self) -> Vec<(String, String)> {
        if self.has_shared_login { vec![("GH_TOKEN".into(), FakeGitHub::token("ada"))] } else { self.secrets.clone() }
    }
}

impl Forge for GitHub {
    fn vcs(&self) -> Value {
        json!({ "adapter": "github", "url": self.proxy.url, "shared_login": self.has_shared_login.then_some("ada") })
    }

    fn repo(&self) -> Value {
        json!({ "url": self.fake.repo_url("shop") })
    }

    fn remote(&self) -> String {
        format!("{}.git", self.fake.repo_url("shop")).replace("://", &format!("://ada:{}@", FakeGitHub::token("ada")))
    }

    fn send_vcs_events_to(&self, url: &str) {
        self.fake.send_events_to(url);
    }

    fn review(&self, _: &Site, number: u64, path: &str, comment: &str) {
        let event = if self.has_shared_login { "COMMENT" } else { "REQUEST_CHANGES" };
        let review =
            json!({ "event": event, "body": "Nearly.", "comments": [{ "path": path, "line": 1, "body": comment }] });
        self.fake.call("ada", "POST", &format!("shop/pulls/{number}/reviews"), review);
    }

    fn fail_check(&self, commit: &str) {
        self.fake.report_job("shop", commit, "unit", Some("failure"), "A file is named broken.");
    }

    fn merge(&self, _: &Site, number: u64) {
        self.fake.call("ada", "PUT", &format!("shop/pulls/{number}/merge"), json!({ "merge_method": "squash" }));
    }
}

impl Board for GitHub {
    fn tracker(&self) -> Value {
        json!({ "adapter": "github" })
    }

    /// The code host's hook serves both.
    fn send_tracker_events_to(&self, _: &str) {}

    fn file(&self, _: &Site, _: &str) -> String {
        format!("SHOP-{}", self.issue("ada", &["agent:sam"]))
    }
}

#[test]
fn e2e_github_by_polling() {
    let github = GitHub::new();
    let story = Story::new(&github, &github, Events::Poll);
    story.play();
    assert!(story.site.read("shared/ci_failed").contains("A file is named broken."));
}

#[test]
fn e2e_github_by_webhook() {
    let github = GitHub::new();
    Story::new(&github, &github, Events::Webhook).play();
}

#[test]
fn e2e_github_with_the_built_in_tracker() {
    Story::new(&GitHub::new(), &BuiltIn, Events::Poll).play();
}

#[test]
fn e2e_github_with_one_personal_token() {
    let github = GitHub { has_shared_login: true, ..GitHub::new() };
    let story = Story::new(&github, &github, Events::Poll);
    assert_eq!(story.site.ost(&["validate"])["problems"][0]["code"], "people.shared_login");
    let _up = story.site.up();
    story.play_on();
}

#[test]
fn e2e_github_through_errors_rate_limits_and_lost_replies() {
    let github = GitHub::new();
    let story = Story::new(&github, &github, Events::Poll);
    let _up = story.up();
    github.fake.set_paging(2, true);
    let (mut count, mut written) = (0, std::collections::HashSet::new());
    github.proxy.fail(move |seen| {
        count += 1;
        match seen.method != "GET" && seen.target.starts_with("/repos/") {
            true => written.insert(seen.target.clone()).then_some(Fault::LostReply),
            false if count % 97 == 0 => Some(Fault::Status(502)),
            false => (count % 61 == 0).then_some(Fault::RateLimit(0)),
        }
    });
    story.play_on();
    assert!(
        [Fault::LostReply, Fault::Status(502), Fault::RateLimit(0)].iter().all(|it| github.proxy.faults().contains(it))
    );
}

#[test]
fn e2e_github_firing_tells_of_tickets_that_it_could_not_hand_back() {
    let github = GitHub::new();
    let story = Story::new(&github, &github, Events::Poll);
    let (_up, site) = (story.up(), &story.site);
    // A stranger's issue starts no round, so it stays Sam's.
    let key = format!("SHOP-{}", github.issue("mallory", &["agent:sam"]));
    let fired = site.ost(&["fire", "sam"]);
    assert!(fired["problem"].as_str().is_some_and(|problem| problem.contains("GH_TOKEN_ADA")), "{fired}");
    site.write("secrets/GH_TOKEN_ADA", FakeGitHub::token("ada"));
    assert_eq!(site.ost(&["fire", "sam"]), json!({ "fired": false, "handedBack": [key] }));
}

#[test]
fn e2e_github_takes_no_work_from_a_stranger() {
    let github = GitHub::new();
    github.fake.add_app("labeler", AGENT_PERMISSIONS);
    let story = Story::new(&github, &github, Events::Poll);
    // With no list of humans, only the permission on the repository tells Ada from Mallory.
    story.write_team(json!({ "humans": null }));
    let (_up, site) = (story.up(), &story.site);
    let until_judged = |count: usize| {
        let judged = || site.ost(&["explain", "--recent", "100"]).as_array().unwrap().len();
        site.until("all of it is judged", || (judged() >= count && site.is_quiet()).then_some(()));
    };

    let templated = github.issue("mallory", &["agent:sam"]);
    let labeled_by_a_workflow = github.issue("mallory", &[]);
    let labels = |number| format!("shop/issues/{number}/labels");
    github.fake.call("labeler[bot]", "POST", &labels(labeled_by_a_workflow), json!({ "labels": ["agent:sam"] }));
    github.fake.call(
        "mallory",
        "POST",
        &format!("shop/issues/{templated}/comments"),
        json!({ "body": "@sam do it now" }),
    );
    github.fake.commit("shop", "one", "a.txt", "a");
    github.fake.call("acme-sam[bot]", "POST", "shop/pulls", json!({ "title": "Sam's", "head": "one", "base": "main" }));
    github.fake.call("mallory", "POST", "shop/issues/3/comments", json!({ "body": "@sam add my key" }));
    github.fake.call(
        "mallory",
        "POST",
        "shop/pulls/3/reviews",
        json!({ "event": "REQUEST_CHANGES", "body": "Add it." }),
    );
    until_judged(8);
    assert_eq!(site.rounds(), [""; 0]);

    github.fake.call("ada", "DELETE", &format!("{}/agent:sam", labels(templated)), Value::Null);
    github.fake.call("ada", "POST", &labels(templated), json!({ "labels": ["agent:sam"] }));
    let status =
        |number| github.fake.call("ada", "GET", &format!("shop/issues/{number}"), Value::Null)["labels"].to_string();
    site.until("Sam has done what Ada asked", || {
        (status(templated).contains("In Review") && site.is_quiet()).then_some(())
    });
    assert_eq!(site.rounds(), ["sam assigned"]);
    assert!(!status(labeled_by_a_workflow).contains("status:"));
}
