//! A human's verbs, through HTTP and through the command line.

use outstaff_adapters::web::ApiClient;
use outstaff_core::verbs::ALL;
use outstaff_fixtures::site::{Site, Up};
use outstaff_ports::VerbRunner;
use serde_json::{Value, json};

use crate::sheet::Sheet;
use crate::{past, settle};

/// What the verbs have made, for other steps to read.
#[derive(Default)]
pub(crate) struct Samples {
    pub(crate) ticket: String,
    pub(crate) attachment: String,
    pub(crate) doc: String,
    pub(crate) mail: String,
    /// An open one.
    pub(crate) pr: String,
}

struct Human<'a> {
    sheet: &'a mut Sheet,
    site: &'a Site,
    up: &'a Up,
    /// Without it, the command line is used.
    client: Option<ApiClient>,
}

pub(crate) async fn time(sheet: &mut Sheet, site: &Site, up: &Up) -> Samples {
    let mut samples = Samples::default();
    site.write("shared/notes.txt", "Notes.");
    for over_http in [true, false].repeat(3) {
        let mut human = Human { sheet, site, up, client: over_http.then(|| past::client(up)) };
        human.tickets(&mut samples).await;
        human.words(&mut samples).await;
        human.pull_requests(&mut samples).await;
    }
    samples
}

/// A value as it is written on a command line or in a path.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

impl Human<'_> {
    async fn call(&mut self, name: &str, options: Value) -> Value {
        self.call_as("ada", name, options).await
    }

    async fn call_as(&mut self, who: &str, name: &str, options: Value) -> Value {
        if let Some(client) = &self.client {
            let call = client.run(name, options, Some(who.into()));
            return self.sheet.time_async(&format!("POST {name}"), call).await.expect(name).data;
        }
        let verb = ALL.iter().find(|verb| verb.name == name).unwrap();
        let mut words = Vec::from_iter(verb.words.iter().chain(&["--as", who]).map(|&word| word.to_owned()));
        for option in verb.options.iter().filter(|option| !options[option.name].is_null()) {
            words.extend((!option.positional).then(|| format!("--{}", option.name.replace('_', "-"))));
            words.extend(Some(&options[option.name]).filter(|value| !value.is_boolean()).map(plain));
        }
        let words = Vec::from_iter(words.iter().map(String::as_str));
        self.sheet.time(&format!("ost {}", verb.words.join(" ")), || self.site.ost(&words))
    }

    async fn tickets(&mut self, samples: &mut Samples) {
        let key = self.call("ticket_create", json!({ "title": "Round the prices" })).await["key"].take();
        let other = self.call("ticket_create", json!({ "title": "Show the tax" })).await["key"].take();
        let milestone = format!("Release {}", plain(&key));
        let file = if self.client.is_some() { json!("Tm90ZXMu") } else { json!(self.site.path("shared/notes.txt")) };
        let calls = [
            ("ticket_comment", json!({ "key": key, "body": "Thanks." })),
            ("milestone_create", json!({ "title": milestone })),
            ("ticket_edit", json!({ "key": key, "priority": 2, "milestone": milestone })),
            ("ticket_assign", json!({ "key": key, "who": "bo" })),
            ("ticket_parent", json!({ "key": other, "parent": key })),
            ("ticket_link", json!({ "key": key, "kind": "relates", "other": other })),
            ("ticket_attach", json!({ "key": key, "file": file, "name": "notes.txt" })),
            ("ticket_attachment", json!({ "key": key, "attachment": "notes.txt" })),
            ("ticket_list", json!({ "status": "open", "limit": 50 })),
            ("ticket_move", json!({ "key": other, "status": "done" })),
            ("milestone_list", json!({})),
            ("milestone_show", json!({ "milestone": milestone })),
            ("milestone_close", json!({ "milestone": milestone })),
            ("artifact_list", json!({})),
            ("me", json!({})),
            ("team", json!({})),
            ("work", json!({})),
        ];
        for (name, options) in calls {
            self.call(name, options).await;
        }
        samples.attachment = plain(&self.call("ticket_show", json!({ "key": key })).await["attachments"][0]["id"]);
        samples.ticket = plain(&key);
    }

    /// Documents, mail and chat.
    async fn words(&mut self, samples: &mut Samples) {
        let title = format!("Prices {}", samples.ticket);
        let id = plain(&self.call("doc_create", json!({ "title": title, "body": "Whole cents." })).await["id"]);
        self.call("doc_update", json!({ "id": id, "body": "Whole cents, always." })).await;
        let comment = self.call("doc_comment", json!({ "id": id, "body": "Why?" })).await["id"].take();
        self.call("doc_comments", json!({ "id": id })).await;
        self.call("doc_reply", json!({ "id": id, "to": comment, "body": "Floats drift." })).await;
        self.call("doc_search", json!({ "query": "cents" })).await;
        self.call("doc_show", json!({ "id": id })).await;

        let mail = self.call("mail_send", json!({ "to": "agent1", "subject": "Hi", "body": "Hi." })).await["id"].take();
        settle(self.up);
        self.call("mail_read", json!({ "id": mail })).await;
        self.call("mail_list", json!({})).await;
        self.call("mail_reply", json!({ "id": mail, "body": "Thanks." })).await;
        settle(self.up);
        self.call("mail_close", json!({ "id": mail })).await;
        self.call("chat", json!({ "handle": "agent1", "message": "Hello." })).await;
        settle(self.up);
        (samples.doc, samples.mail) = (id, plain(&mail));
    }

    async fn open(&mut self, branch: &str) -> Value {
        let site = self.site;
        self.sheet.time("git pull", || site.git(&["pull", "--quiet", "--ff-only", "outstaff", "main"]));
        site.git(&["switch", "--quiet", "--create", branch]);
        site.commit(branch, "Whole cents.\n");
        self.sheet.time("git push", || site.git(&["push", "--quiet", "outstaff", branch]));
        site.git(&["switch", "--quiet", "main"]);
        let opened = self.call("pr_open", json!({ "title": branch, "head": branch, "draft": true })).await;
        settle(self.up);
        opened["number"].clone()
    }

    async fn pull_requests(&mut self, samples: &mut Samples) {
        let [merged, closed, open] = ["merged", "closed", "open"].map(|it| format!("{it}-{}", samples.ticket));
        let number = self.open(&merged).await;
        for name in ["pr_ready", "pr_status", "pr_checks", "pr_diff", "pr_conversation"] {
            self.call(name, json!({ "number": number })).await;
        }
        self.call("ci_log", json!({ "number": number, "check": "tests" })).await;
        self.call("pr_list", json!({})).await;
        self.call("pr_update", json!({ "number": number, "body": "Rounds." })).await;
        self.call("pr_comment", json!({ "number": number, "body": "Ready." })).await;
        let remark = format!("{merged}:1:Why?");
        let remark = if self.client.is_some() { json!([remark]) } else { json!(remark) };
        self.call_as("bo", "pr_review", json!({ "number": number, "approve": true, "comment": remark })).await;
        let thread = plain(&self.call("pr_threads", json!({ "number": number })).await[0]["id"]);
        self.call("pr_reply", json!({ "number": number, "thread": thread, "body": "Floats drift." })).await;
        self.call("pr_resolve", json!({ "number": number, "thread": thread })).await;
        self.call("pr_merge", json!({ "number": number })).await;

        let number = self.open(&closed).await;
        self.call("pr_close", json!({ "number": number })).await;
        samples.pr = plain(&self.open(&open).await);
    }
}
