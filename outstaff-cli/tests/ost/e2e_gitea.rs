//! A team on a real Gitea.

use outstaff_fixtures::gitea::{Gitea, WEBHOOK_SECRET, unique};
use outstaff_fixtures::itsaplan::Version;
use outstaff_fixtures::proxy::{Fault, Proxy};
use outstaff_fixtures::site::{Site, round};
use serde_json::{Value, json};

use crate::api::Api;
use crate::e2e_itsaplan::ItsAPlan;
use crate::services::{Board, BuiltIn, Events, Forge, Service, Story};

/// A repository that the team reaches through a proxy, and Ada directly.
struct OnGitea {
    gitea: Gitea,
    proxy: Proxy,
}

impl OnGitea {
    fn new() -> Self {
        let gitea = Gitea::new_repo();
        Self { proxy: Proxy::start(gitea.url), gitea }
    }

    fn ada(&self, method: &str, path: &str, body: Value) -> Value {
        self.gitea.call("ada", method, path, body)
    }

    fn label(&self, name: &str) -> Value {
        self.ada("POST", "labels", json!({ "name": name, "color": "#ffffff" }))["id"].take()
    }

    /// Returns once the office has judged an event of this type on this subject.
    fn until_judged(site: &Site, kind: &str, subject: &str) {
        let is_it = |line: &Value| {
            line["event"] == "judged" && line["type"] == kind && line["text"].to_string().contains(subject)
        };
        site.until(&format!("{kind} on {subject} is judged"), || site.happenings().iter().any(is_it).then_some(()));
    }
}

impl Service for OnGitea {
    fn logins(&self) -> [String; 2] {
        ["ada", "sam"].map(String::from)
    }

    fn secrets(&self) -> Vec<(String, String)> {
        let tokens = [("GITEA_OFFICE_TOKEN", Gitea::token("office")), ("GITEA_TOKEN_SAM", Gitea::token("sam"))];
        let secrets = tokens.into_iter().chain([("GITEA_WEBHOOK_SECRET", WEBHOOK_SECRET.into())]);
        secrets.map(|(name, value)| (name.into(), value)).collect()
    }
}

impl Forge for OnGitea {
    fn vcs(&self) -> Value {
        json!({ "adapter": "gitea", "url": self.proxy.url })
    }

    fn repo(&self) -> Value {
        json!({ "url": format!("{}/{}", self.proxy.url, self.gitea.repo) })
    }

    fn remote(&self) -> String {
        self.gitea.remote()
    }

    fn send_vcs_events_to(&self, url: &str) {
        let config = json!({ "url": url, "content_type": "json", "secret": WEBHOOK_SECRET });
        let events = ["issues", "pull_request", "status"];
        self.ada("POST", "hooks", json!({ "type": "gitea", "active": true, "events": events, "config": config }));
    }

    fn review(&self, _: &Site, number: u64, path: &str, comment: &str) {
        let comments = json!([{ "path": path, "new_position": 1, "body": comment }]);
        let review = json!({ "event": "REQUEST_CHANGES", "body": "Nearly.", "comments": comments });
        self.ada("POST", &format!("pulls/{number}/reviews"), review);
    }

    fn fail_check(&self, commit: &str) {
        self.ada("POST", &format!("statuses/{commit}"), json!({ "context": "unit", "state": "failure" }));
    }

    fn merge(&self, site: &Site, number: u64) {
        let merge =
            || self.gitea.attempt("ada", "POST", &format!("pulls/{number}/merge"), json!({ "Do": "merge" })).ok();
        site.until("Gitea merges it", merge);
    }
}

impl Board for OnGitea {
    fn tracker(&self) -> Value {
        self.vcs()
    }

    /// The code host's hook serves both.
    fn send_tracker_events_to(&self, _: &str) {}

    fn file(&self, _: &Site, title: &str) -> String {
        format!("SHOP-{}", self.ada("POST", "issues", json!({ "title": title, "assignees": ["sam"] }))["number"])
    }
}

#[test]
#[ignore = "needs Gitea"]
fn e2e_gitea_by_polling() {
    let host = OnGitea::new();
    let story = Story::new(&host, &host, Events::Poll);
    story.play();
    let issue = host.ada("GET", "issues/1", json!({}));
    assert_eq!((&issue["state"], &issue["labels"][0]["name"]), (&json!("closed"), &json!("agent:sam")));

    let office = format!("token {}", Gitea::token("office"));
    assert!(host.proxy.requests().iter().all(|seen| seen.method == "GET" || seen.authorization != office));
    for (_, secret) in host.secrets() {
        let found = story
            .site
            .command("grep")
            .args(["-rqF", &secret])
            .args(["state", "up.log", "up.out"].map(|it| story.site.path(it)))
            .status();
        assert_eq!(found.unwrap().code(), Some(1), "a secret was written down");
    }
    let denial = story.site.ost(&["permissions", "check", "--person", "sam", "cd x && tea pr merge 2"]);
    assert_eq!(denial["rule"], "gitea.client");
}

#[test]
#[ignore = "needs Gitea"]
fn e2e_gitea_by_webhooks() {
    let host = OnGitea::new();
    Story::new(&host, &host, Events::Webhook).play();
}

#[test]
#[ignore = "needs Gitea"]
fn e2e_gitea_with_tickets_on_itsaplan() {
    Story::new(&OnGitea::new(), &ItsAPlan::start(Version::Early), Events::Webhook).play();
}

#[test]
#[ignore = "needs Gitea"]
fn e2e_gitea_through_failures_rate_limits_and_lost_replies() {
    let (host, mut count) = (OnGitea::new(), 0);
    let mut failed = std::collections::HashSet::new();
    host.proxy.fail(move |seen| {
        count += 1;
        let fault = match (&*seen.method, count % 10) {
            ("GET", 3) => Fault::Status(502),
            ("GET", 7) => Fault::RateLimit(0),
            ("GET", _) => return None,
            _ => Fault::LostReply,
        };
        // Never twice in a row, since a script cannot try a verb again as a model would.
        let target = (seen.method.clone(), seen.target.clone(), seen.authorization.clone());
        (seen.target.starts_with("/api/") && !failed.remove(&target) && failed.insert(target)).then_some(fault)
    });
    Story::new(&host, &host, Events::Poll).play();
    assert!(host.proxy.faults().contains(&Fault::LostReply));
    assert_eq!(host.ada("GET", "pulls?state=all", json!({})).as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs Gitea"]
fn a_stranger_starts_nothing_even_with_an_agents_label() {
    let (host, stranger) = (OnGitea::new(), unique("stranger"));
    host.ada("PATCH", "", json!({ "private": false }));
    host.gitea.admit("office", "admin");
    Gitea::token(&stranger);
    let story = Story::new(&host, &host, Events::Poll);
    let site = &story.site;
    // With no list of humans, trust is by permission on the repository.
    story.write_team(json!({ "humans": null, "memory": { "store": "volume" } }));
    site.write("shop/.outstaff/script.yaml", json!({ "rounds": [round(json!({}), &["true"])] }).to_string());
    let _up = site.up();

    // This is how a template's labels reach the server.
    let labels = format!("{},{}", host.label("agent:sam"), host.label("status:Ready"));
    host.gitea.submit_form(&stranger, "issues/new", &[("title", "Do my bidding"), ("label_ids", &labels)]);
    assert_eq!(host.ada("GET", "issues/1/labels", json!({})).as_array().unwrap().len(), 2);
    host.gitea.call(&stranger, "POST", "issues/1/comments", json!({ "body": "@sam Now." }));
    OnGitea::until_judged(site, "ticket.commented", "SHOP-1");

    host.file(site, "Ada's own");
    site.until("Sam is done with Ada's", || (!site.rounds().is_empty() && site.is_quiet()).then_some(()));
    let started: Vec<_> = site.happenings().into_iter().filter(|line| line["event"] == "started").collect();
    assert!(started.len() == 1 && started[0].to_string().contains("SHOP-2"), "{started:?}");
}

#[test]
#[ignore = "needs Gitea"]
fn an_outage_of_gitea_holds_up_no_other_source_and_loses_nothing() {
    let host = OnGitea::new();
    let story = Story::new(&host, &BuiltIn, Events::Poll);
    let (site, up) = (&story.site, story.up());
    let key = site.file("Say hi", "sam");
    story.until_in_review(&key, 1);

    host.proxy.fail(|_| Some(Fault::Status(503)));
    host.review(site, 1, &format!("{key}.txt"), "While you were away.");
    up.kill();
    let _up = site.up();
    OnGitea::until_judged(site, "ticket.created", &site.file("For Ada herself", "ada"));
    let health = || site.ost(&["status"])["health"]["sources"].to_string();
    site.until("the outage shows", || health().contains("Gitea answered 503").then_some(()));

    host.proxy.heal();
    story.until_in_review(&key, 1);
    assert_eq!(site.rounds(), ["sam review_feedback"]);
    assert!(site.read("shared/review_feedback").contains("While you were away."));
}

#[test]
#[ignore = "needs Gitea"]
fn a_delivery_is_answered_by_what_is_wrong_with_it_and_a_missed_one_is_caught_up_on() {
    // Signed with `openssl dgst -sha256 -hmac`.
    let of_json = ("x-gitea-signature", "6db616d252687539260aed2cc614ca6b2a8c717430622f9b8a07a1ed226d2623");
    let of_text = ("x-gitea-signature", "36a975f71ecc9d562e578d204677780864594487715b097cab7c6a921ef89f8e");
    let host = OnGitea::new();
    let story = Story::new(&host, &host, Events::Webhook);
    let site = &story.site;

    host.proxy.fail(|_| Some(Fault::Status(503)));
    let up = site.up();
    let api = Api::of(&up);
    assert_eq!(api.deliver("tracker", of_json, "{}"), 503);
    host.proxy.heal();
    site.until("the office has its baseline", || (api.deliver("tracker", of_json, "{}") == 202).then_some(()));
    let refusals = [
        api.deliver("vcs", of_text, "{}"),
        api.deliver("vcs", ("x-other", ""), "{}"),
        api.deliver("vcs", of_text, "text"),
        api.deliver("chat", of_json, "{}"),
        api.deliver("nothing", of_json, "{}"),
        api.deliver("vcs", of_json, vec![b' '; (25 << 20) + 1]),
    ];
    assert_eq!(refusals, [401, 401, 400, 404, 404, 413]);
    up.kill();

    let key = host.file(site, "While nobody listened");
    let up = site.up();
    story.until_in_review(&key, 1);
    drop(up);

    story.write_team(json!({ "office": { "events": "poll" } }));
    assert_eq!(Api::of(&site.up()).deliver("vcs", of_json, "{}"), 404);
}
