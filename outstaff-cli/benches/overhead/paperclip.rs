//! Paperclip with its embedded PostgreSQL and `process` agents, in a home of its own.

use std::env::var_os;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use outstaff_fixtures::footprint::family;
use outstaff_fixtures::processes::is_running;
use reqwest::{Client, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::contender::{AGENTS, Contender, until};

/// Nothing else listens in the benchmark's network.
const API: &str = "http://127.0.0.1:3100/api";

const SETTINGS: [(&str, &str); 8] = [
    ("PORT", "3100"),
    ("NODE_ENV", "production"),
    ("PAPERCLIP_LOG_LEVEL", "warn"),
    ("DO_NOT_TRACK", "1"),
    ("PAPERCLIP_TELEMETRY_DISABLED", "1"),
    ("PAPERCLIP_UPDATE_CHECK", "0"),
    ("PAPERCLIP_ANNOUNCEMENTS_ENABLED", "false"),
    ("PAPERCLIP_NO_BROWSER", "1"),
];

/// The run's folder is named after its ticket, which spares Paperclip a call to ask for that.
const AGENT: &str = r#"now=$EPOCHREALTIME
[[ $PAPERCLIP_RUN_SCRATCH_DIR =~ paperclip-run-([a-z]+-[0-9]+)- ]] && ticket=${BASH_REMATCH[1]^^}
echo "$ticket $now" >> "$1"
exec curl -fsS -o /dev/null -X PATCH "$PAPERCLIP_API_URL/api/issues/$ticket" \
  -H "Authorization: Bearer $PAPERCLIP_API_KEY" -H "X-Paperclip-Run-Id: $PAPERCLIP_RUN_ID" \
  -H 'Content-Type: application/json' -d '{"status":"done"}'
"#;

pub(crate) struct Paperclip {
    node: PathBuf,
    modules: PathBuf,
    client: Client,
    server: Option<Child>,
    company: String,
    agents: Vec<Value>,
    home: TempDir,
}

impl Paperclip {
    /// The copy that `.ci/run` has installed, if it has.
    pub(crate) fn installed() -> Option<Self> {
        Some(Self {
            node: var_os("OUTSTAFF_TEST_PAPERCLIP_NODE")?.into(),
            modules: var_os("OUTSTAFF_TEST_PAPERCLIP")?.into(),
            client: Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            server: None,
            company: String::new(),
            agents: Vec::new(),
            home: TempDir::with_prefix("paperclip-").unwrap(),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        answer(self.client.post(format!("{API}{path}")).json(&body)).await.unwrap()
    }

    async fn get(&self, path: &str) -> reqwest::Result<Value> {
        answer(self.client.get(format!("{API}{path}"))).await
    }
}

async fn answer(request: RequestBuilder) -> reqwest::Result<Value> {
    request.send().await?.error_for_status()?.json().await
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).ok();
}

impl Contender for Paperclip {
    async fn start(&mut self) {
        let is_first = !self.path(".paperclip").exists();
        let log = File::options().create(true).append(true).open(self.path("server.log")).unwrap();
        let mut command = Command::new(&self.node);
        command.arg(self.modules.join("paperclipai/dist/index.js"));
        command.args(if is_first { &["onboard", "--yes", "--no-install-service"][..] } else { &["run"] });
        command.env_clear().envs(SETTINGS).envs(["HOME", "TMPDIR"].map(|name| (name, self.home.path())));
        command.env("PATH", format!("{}:/usr/bin:/bin", self.node.parent().unwrap().display()));
        command.current_dir(&self.home).stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log);
        self.server = Some(command.spawn().unwrap());
        until(async || {
            assert!(is_running(&self.pid().to_string()), "{}", fs::read_to_string(self.path("server.log")).unwrap());
            self.get("/health").await.is_ok_and(|health| health["status"] == "ok")
        })
        .await;
    }

    async fn hire(&mut self) {
        let company = self.post("/companies", json!({ "name": "Acme" })).await;
        self.company = format!("/companies/{}", company["id"].as_str().unwrap());
        fs::write(self.path("agent.sh"), AGENT).unwrap();
        for number in 0..AGENTS {
            let args = ["agent.sh", "starts"].map(|name| self.path(name));
            // With its default of 20 runs for each agent, a burst exhausts its connections and stalls.
            let heartbeat = json!({ "enabled": false, "wakeOnDemand": true, "cooldownSec": 0, "maxConcurrentRuns": 1 });
            let agent = json!({
                "name": format!("agent{number}"),
                "role": "engineer",
                "adapterType": "process",
                "adapterConfig": { "command": "bash", "args": args, "cwd": self.home.path() },
                "runtimeConfig": { "heartbeat": heartbeat },
            });
            let id = self.post(&format!("{}/agents", self.company), agent).await["id"].take();
            self.agents.push(id);
        }
    }

    /// Its database gets to shut down, so that the next start has nothing to recover.
    fn stop(&mut self) {
        let Some(mut server) = self.server.take() else { return };
        let family = family(server.id());
        signal(server.id(), Signal::TERM);
        server.wait().unwrap();
        let is_left = |pid: &&u32| is_running(&pid.to_string());
        family.iter().filter(is_left).for_each(|&pid| signal(pid, Signal::INT));
        while family.iter().any(|pid| is_left(&pid)) {
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn pid(&self) -> u32 {
        self.server.as_ref().unwrap().id()
    }

    async fn file(&self, title: String, agent: Option<usize>) -> String {
        let mut ticket = json!({ "title": title, "status": "todo", "allowDuplicate": true });
        if let Some(number) = agent {
            ticket["assigneeAgentId"] = self.agents[number].clone();
        }
        self.post(&format!("{}/issues", self.company), ticket).await["identifier"].as_str().unwrap().to_owned()
    }

    async fn is_quiet(&self) -> bool {
        self.get(&format!("{}/live-runs?limit=1", self.company)).await.unwrap() == json!([])
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("starts")).unwrap_or_default()
    }
}

impl Drop for Paperclip {
    fn drop(&mut self) {
        self.stop();
    }
}
