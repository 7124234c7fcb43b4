//! A ticket, its pull request, an inline review, a failed check, a conflict, the merge, and done.

use outstaff_fixtures::site::{OPEN_A_PULL_REQUEST, Site, Up, person, round};
use serde_json::{Value, json};

use super::{Board, Forge};
use crate::dashboard::Reader;

const KEEP_THE_PROMPT: &str = r#"cp "$OUTSTAFF_PROMPT_FILE" "$SHARED/$OUTSTAFF_KIND""#;
const REPLY: &str = r#"ost pr reply --resolve --thread "$(sed -n 's/.*(thread \([^)]*\)).*/\1/p' "$OUTSTAFF_PROMPT_FILE" | head -n 1)" --body "I will.""#;
const PUSH: &str = "git push -q origin HEAD";
const REMARK: &str = "Say more than that.";

/// How the office hears of what happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Events {
    Poll,
    /// The catch-up poll is minutes away, so only deliveries move the story on.
    Webhook,
}

impl Events {
    pub(crate) const ALL: [Self; 2] = [Self::Poll, Self::Webhook];
}

/// A machine with a team on these services.
pub(crate) struct Story<'a> {
    pub(crate) site: Site,
    forge: &'a dyn Forge,
    board: &'a dyn Board,
    events: Events,
}

impl<'a> Story<'a> {
    pub(crate) fn new(forge: &'a dyn Forge, board: &'a dyn Board, events: Events) -> Self {
        let story = Self { site: crate::site(), forge, board, events };
        for (name, value) in forge.secrets().into_iter().chain(board.secrets()) {
            story.site.write(&format!("secrets/{name}"), value);
        }
        story.write_team(json!({}));
        story
    }

    /// Writes the team file, with these top-level keys in place of the story's own.
    pub(crate) fn write_team(&self, keys: Value) {
        let identities = |at: usize| json!({ "vcs": self.forge.logins()[at], "tracker": self.board.logins()[at] });
        let mut sam = person("sam", "developer");
        sam["identities"] = identities(1);
        let events = if self.events == Events::Poll { "poll" } else { "webhook" };
        let mut team = json!({
            "humans": [{ "name": "Ada", "identities": identities(0) }],
            "people": [sam],
            "repos": [self.site.repo(self.forge.repo())],
            "integrations": { "vcs": self.forge.vcs(), "tracker": self.board.tracker(), "knowledge": null, "chat": null },
            "office": { "events": events, "poll_interval_seconds": 1 },
            "policies": { "merge_checks": { "wait_for_start_minutes": 0, "settle_minutes": 0 } },
        });
        // The usual team's option must not reach another adapter.
        team["integrations"]["tracker"].as_object_mut().unwrap().entry("project").or_insert(Value::Null);
        team.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        let on = |kind: &str, steps: &[&str]| round(json!({ "kind": kind }), &[&[KEEP_THE_PROMPT], steps].concat());
        let rounds = json!([
            on("assigned", &[OPEN_A_PULL_REQUEST]),
            on("review_feedback", &[REPLY, "touch broken && git add . && git commit -q -m More", PUSH]),
            on("ci_failed", &["git rm -q broken && git commit -q -m Mend", PUSH]),
            on("rebase", &["git merge -q --no-edit -X ours origin/main", PUSH]),
        ]);
        self.site.team(team, rounds);
    }

    /// Starts the team, and points the services' webhooks at it.
    pub(crate) fn up(&self) -> Up {
        assert_eq!(self.site.ost(&["validate"])["problems"], json!([]));
        if self.forge.remote() == "outstaff" {
            self.site.ost(&["remote", "add"]);
        }
        let up = self.site.up();
        if self.events == Events::Webhook {
            self.forge.send_vcs_events_to(&format!("{}/webhooks/vcs", up.url));
            self.board.send_tracker_events_to(&format!("{}/webhooks/tracker", up.url));
        }
        up
    }

    /// Plays all of it.
    pub(crate) fn play(&self) {
        let up = self.up();
        self.play_on();
        self.look_at_the_dashboard(&Reader::of(&up));
    }

    /// The ticket's page has its whole story, and leads to the services that are not built in.
    fn look_at_the_dashboard(&self, reader: &Reader) {
        let key = self.read(&["ticket", "list"])[0]["key"].as_str().unwrap().to_owned();
        let ticket = reader.page(&format!("/tickets/{key}"));
        assert!(ticket.contains("asked for changes to"), "{ticket}");
        let link = ticket.split("href=\"pulls/").nth(1).unwrap().split('"').next().unwrap();
        let pull = reader.page(&format!("/pulls/{link}"));
        assert!(pull.contains("Merged"), "{pull}");
        for (page, service) in [(ticket, self.board.tracker()), (pull, self.forge.vcs())] {
            let name = service["adapter"].as_str().unwrap();
            assert_eq!(page.contains(&format!(" in {name}<svg")), name != "local", "{page}");
        }
    }

    /// Plays all of it on a team that is running, and has had no round yet.
    pub(crate) fn play_on(&self) {
        let (site, forge, remote) = (&self.site, self.forge, self.forge.remote());
        let key = self.board.file(site, "Say hi");
        self.until_in_review(&key, 1);
        let prs = self.read(&["pr", "list"]);
        let (pr, file) = (&prs[0], format!("{key}.txt"));
        assert_eq!((prs.as_array().unwrap().len(), &pr["ticket"]), (1, &json!(key)));
        assert_eq!(pr["author"], forge.logins()[1]);
        let number = pr["number"].as_u64().unwrap();

        forge.review(site, number, &file, REMARK);
        self.until_in_review(&key, 2);
        let prompt = site.read("shared/review_feedback");
        assert!(prompt.contains(REMARK) && prompt.contains(&format!("{file}:1")), "{prompt}");

        let head = site.git(&["ls-remote", &remote, &format!("refs/heads/feat/{key}")]);
        forge.fail_check(head.split_whitespace().next().unwrap());
        self.until_in_review(&key, 3);
        assert!(site.read("shared/ci_failed").contains("unit"));

        site.git(&["fetch", "--quiet", &remote, "main"]);
        site.git(&["switch", "--quiet", "--detach", "FETCH_HEAD"]);
        site.commit(&file, "Ada's own.\n");
        site.git(&["push", "--quiet", &remote, "HEAD:refs/heads/main"]);
        self.until_in_review(&key, 4);

        forge.merge(site, number);
        self.until_ticket(&key, "done", &self.board.logins()[1]);
        assert_eq!(site.rounds(), ["sam assigned", "sam review_feedback", "sam ci_failed", "sam rebase"]);
        site.git(&["fetch", "--quiet", &remote, "main"]);
        assert_eq!(site.git(&["show", &format!("FETCH_HEAD:{file}")]), key);
        let threads = self.read(&["pr", "threads", &number.to_string()]);
        let said: Vec<_> = threads[0]["comments"].as_array().unwrap().iter().map(|it| &it["body"]).collect();
        assert_eq!(said, [REMARK, "I will."]);
    }

    /// Waits until Sam has had so many rounds, and has handed the ticket to Ada.
    #[track_caller]
    pub(crate) fn until_in_review(&self, key: &str, rounds: usize) {
        self.site.until(&format!("round {rounds} starts"), || (self.site.rounds().len() >= rounds).then_some(()));
        self.until_ticket(key, "review", &self.board.logins()[0]);
    }

    #[track_caller]
    fn until_ticket(&self, key: &str, status: &str, assignee: &str) {
        self.site.until(&format!("all is quiet, and {key} is {status} with {assignee}"), || {
            let ticket = self.site.is_quiet().then(|| self.read(&["ticket", "show", key]))?;
            (ticket["status"] == status && ticket["assignee"] == assignee).then_some(())
        });
    }

    /// The `data` of a verb that only reads, however often a faulty service fails it.
    #[track_caller]
    pub(crate) fn read(&self, verb: &[&str]) -> Value {
        self.site.until(&format!("{verb:?} is answered"), || {
            let mut answer: Value = serde_json::from_str(&self.site.run(&[&["--json"], verb].concat()).out).unwrap();
            let is_outage = ["unavailable", "rate_limited"].iter().any(|code| answer["error"]["code"] == *code);
            assert!(is_outage || answer["error"].is_null(), "{answer}");
            (!is_outage).then(|| answer["data"].take())
        })
    }
}
