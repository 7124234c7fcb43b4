//! `ost up` with its defaults: the sandbox, vaults, the ledger, durable commits and a worktree for each ticket.

use outstaff_adapters::web::ApiClient;
use outstaff_fixtures::site::{Site, Up, person, round};
use outstaff_ports::{OfficeQueries, VerbRunner};
use serde_json::json;

use crate::contender::{AGENTS, Contender};

const AGENT: &str = r#"echo "$OUTSTAFF_TICKET $EPOCHREALTIME" >> "$SHARED/starts"
exec ost ticket move "$OUTSTAFF_TICKET" done
"#;

pub(crate) struct Outstaff {
    running: Option<(Up, ApiClient)>,
    site: Site,
}

impl Outstaff {
    pub(crate) fn new() -> Self {
        let site = Site::new(env!("CARGO_BIN_EXE_ost"));
        site.write("shared/agent.sh", AGENT);
        let people = Vec::from_iter((0..AGENTS).map(|number| person(&format!("agent{number}"), "developer")));
        let rounds = [round(json!({}), &[r#"exec bash "$SHARED/agent.sh""#])];
        site.team(json!({ "people": people, "pipeline": null }), json!(rounds));
        Self { running: None, site }
    }

    fn office(&self) -> &ApiClient {
        &self.running.as_ref().unwrap().1
    }
}

impl Contender for Outstaff {
    async fn start(&mut self) {
        let up = self.site.up();
        let office = ApiClient::new(&up.url, up.token.as_str().into()).unwrap();
        self.running = Some((up, office));
    }

    async fn hire(&mut self) {
        let has_clone = |number| self.site.path(&format!("state/agents/agent{number}/repos/shop/README.md")).exists();
        self.site.until("every agent has its clone", || (0..AGENTS).all(has_clone).then_some(()));
    }

    fn stop(&mut self) {
        self.running = None;
    }

    fn pid(&self) -> u32 {
        self.running.as_ref().unwrap().0.pid()
    }

    async fn file(&self, title: String, agent: Option<usize>) -> String {
        let options = json!({ "title": title, "assignee": agent.map(|number| format!("agent{number}")) });
        self.office().run("ticket_create", options, None).await.unwrap().data["key"].as_str().unwrap().to_owned()
    }

    async fn is_quiet(&self) -> bool {
        self.office().people().await.unwrap().iter().all(|person| person.queued + person.current.len() == 0)
    }

    fn log(&self) -> String {
        self.site.read("shared/starts")
    }
}
