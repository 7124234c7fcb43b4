//! The agent's side of a round, for testing a runtime.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::permissions::{ToolCall, Verdict};
use outstaff_core::sandbox::Confinement;
use outstaff_core::verbs::Answer;
use outstaff_core::work::{TranscriptEntry, WorkKind};
use serde_json::{Value, json};

use crate::{
    Launcher, ProcessGroup, RoundHost, RuntimeEvent, Session, SessionSpec, Stop, Tool, Turn, TurnPurpose, TurnResult,
};

/// A host that records what it is asked and told. Its policy denies a call that mentions `forbidden`, and panics at
/// one that mentions `unjudgeable`. Its verb `shout` answers its option `text` in capitals, and its verb
/// `forbidden` must never be run.
pub struct TestRound {
    spec: SessionSpec,
    processes: Box<dyn ProcessGroup>,
    judged: Mutex<Vec<ToolCall>>,
    events: Mutex<Vec<RuntimeEvent>>,
    messages: Mutex<VecDeque<String>>,
    told: tokio::sync::Notify,
}

impl TestRound {
    /// A round of Sam's in the home `home`, whose directories it makes. An earlier round there must have ended.
    pub async fn start(home: &Path, launcher: &dyn Launcher) -> Arc<Self> {
        let [work_dir, item_dir, temp_dir] = ["work", "worktree", "tmp"].map(|name| home.join(name));
        for dir in [&work_dir, &item_dir, &temp_dir] {
            std::fs::create_dir_all(dir).expect("the home is writable");
        }
        let mut env = launcher.base_env();
        env.extend([("HOME".into(), home.into()), ("OUTSTAFF_ITEM".into(), "w1".into())]);
        let schema = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
        let tool = |name: &str| Tool {
            name: name.into(),
            about: "Repeats the text in capitals.".into(),
            schema: schema.clone(),
            call: ToolCall::Verb(name.into()),
        };
        let spec = SessionSpec {
            person: "sam".into(),
            kind: WorkKind::Assigned,
            title: "Fix the total".into(),
            model: "sonnet".into(),
            resume: None,
            identity: "You are Sam.".into(),
            tools: vec![tool("shout"), tool("forbidden")],
            work_dir,
            item_dir,
            other_dirs: Vec::new(),
            temp_dir,
            env,
        };
        let confinement = Confinement { home: Some(home.into()), write: vec![home.into()], ..Confinement::default() };
        let processes = launcher.group(home.join("processes"), confinement).await.expect("the launcher works");
        Arc::new(Self {
            spec,
            processes,
            judged: Mutex::default(),
            events: Mutex::default(),
            messages: Mutex::default(),
            told: Default::default(),
        })
    }

    /// What to open the round's session with.
    pub fn spec(&self) -> SessionSpec {
        self.spec.clone()
    }

    /// A path in the home.
    pub fn path(&self, name: &str) -> PathBuf {
        self.spec.work_dir.with_file_name(name)
    }

    /// The text of a file in the home, or nothing if there is none.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Sends the round a message.
    pub fn tell(&self, message: &str) {
        self.messages.lock().unwrap().push_back(message.to_owned());
        self.told.notify_one();
    }

    /// The calls that were put to the policy.
    pub fn judged(&self) -> Vec<ToolCall> {
        self.judged.lock().unwrap().clone()
    }

    /// All that the runtime reported.
    pub fn events(&self) -> Vec<RuntimeEvent> {
        self.events.lock().unwrap().clone()
    }

    /// The steps that the runtime reported.
    pub fn transcript(&self) -> Vec<TranscriptEntry> {
        let step = |event| if let RuntimeEvent::Step(entry) = event { Some(entry) } else { None };
        self.events().into_iter().filter_map(step).collect()
    }
}

#[async_trait]
impl RoundHost for TestRound {
    fn judge(&self, call: &ToolCall) -> Verdict {
        self.judged.lock().unwrap().push(call.clone());
        let call = format!("{call:?}");
        assert!(!call.contains("unjudgeable"), "the test's policy fails on purpose");
        if call.contains("forbidden") {
            return Verdict::Deny { rule: "test.forbidden", reason: "Do something else.".into() };
        }
        Verdict::Allow
    }

    async fn run_verb(&self, name: &str, options: Value) -> Result<Answer, Failure> {
        assert_eq!(name, "shout");
        let text = options["text"].as_str().ok_or_else(|| Failure::new("verb.usage", "Give me a text."))?;
        Ok(Answer { text: text.to_uppercase(), ..Answer::default() })
    }

    fn report(&self, event: RuntimeEvent) {
        self.events.lock().unwrap().push(event);
    }

    async fn next_message(&self) -> String {
        loop {
            if let Some(message) = self.messages.lock().unwrap().pop_front() {
                return message;
            }
            self.told.notified().await;
        }
    }

    fn processes(&self) -> &dyn ProcessGroup {
        &*self.processes
    }
}

/// A turn of work with this prompt.
pub fn work(prompt: &str) -> Turn {
    Turn { purpose: TurnPurpose::Work, prompt: prompt.into() }
}

/// Takes a turn of work, and stops it once `ready` holds.
pub async fn interrupt_when(session: &mut dyn Session, ready: impl Fn() -> bool) -> TurnResult {
    let stop = Stop::new();
    let stopping = async {
        eventually(ready).await;
        stop.raise();
    };
    tokio::join!(session.turn(work("Go."), stop.clone()), stopping).0
}

/// Returns once the condition holds, and panics if a minute does not bring that about.
pub async fn eventually(holds: impl Fn() -> bool) {
    let waiting = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), waiting).await.expect("the condition never held");
}
