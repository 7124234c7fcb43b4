//! What the agent does for a running round, whether the runtime asks or a command in its shell.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use outstaff_core::failure::Failure;
use outstaff_core::permissions::{PermissionPolicy, Places, Profile, ToolCall, Verdict};
use outstaff_core::protocol::{AgentMessage, Offer};
use outstaff_core::round::{self, Deeds, Env, OnceKeys};
use outstaff_core::verbs::{self, Answer, Verb, VerbSpec};
use outstaff_ports::{ProcessGroup, RoundHost, RuntimeEvent, Secret};
use parking_lot::Mutex;
use serde_json::Value;

use super::meter::Meter;
use super::servers::Server;
use super::transcript::Transcript;
use crate::desk::Desk;
use crate::verbs::Caller;

const TOOLS_AWAY: &str = "The work is over, and this turn is only for the journal entry. Answer in words.";

pub(crate) struct Host {
    pub(crate) desk: Arc<Desk>,
    pub(crate) offer: Arc<Offer>,
    pub(crate) deeds: Mutex<Deeds>,
    pub(crate) once: Mutex<OnceKeys>,
    /// Held while a verb makes a checkout and sets it up.
    pub(crate) checking_out: tokio::sync::Mutex<()>,
    /// The variables that are the round's own, whatever repository a command works on.
    pub(super) own_env: OnceLock<Env>,
    pub(super) transcript: Transcript,
    pub(super) meter: Mutex<Meter>,
    pub(super) tokens: Mutex<Vec<super::tokens::Token>>,
    pub(super) servers: OnceLock<Vec<Server>>,
    pub(super) profile: Profile,
    policy: PermissionPolicy,
    group: Box<dyn ProcessGroup>,
    secrets: Mutex<Vec<Secret>>,
    tools_away: AtomicBool,
}

impl Host {
    pub(super) fn new(desk: Arc<Desk>, offer: Arc<Offer>, group: Box<dyn ProcessGroup>, temp_dir: PathBuf) -> Self {
        let profile = round::profile(&desk.team, &desk.person, offer.kind);
        let places = Places {
            home: desk.kit.home.root().to_owned(),
            temp_dir,
            secrets_dir: desk.kit.secrets_dir.clone(),
            default_branches: desk.repositories().into_iter().map(|repo| (repo.name, repo.default_branch)).collect(),
        };
        let mut policy = PermissionPolicy::new(&desk.team, &desk.person, profile, places)
            .with_adapters(&desk.team, desk.kit.registry.descriptors());
        if let Some(user_home) = desk.kit.launcher.user_home() {
            policy = policy.with_user_home(&user_home);
        }
        Self {
            policy,
            once: Mutex::new(OnceKeys::new(&desk.kit.handle, &offer)),
            desk,
            offer,
            deeds: Mutex::default(),
            checking_out: tokio::sync::Mutex::default(),
            own_env: OnceLock::new(),
            transcript: Transcript::default(),
            meter: Mutex::default(),
            tokens: Mutex::default(),
            servers: OnceLock::new(),
            profile,
            group,
            secrets: Mutex::default(),
            tools_away: AtomicBool::new(false),
        }
    }

    /// Whether the model has the verb as a tool, and not only in its shell.
    pub(super) fn offers(&self, verb: &VerbSpec) -> bool {
        verb.is_tool(&self.desk.team, &self.desk.person, self.profile) && self.may_call(verb).is_ok()
    }

    pub(super) fn may_call(&self, verb: &VerbSpec) -> Result<(), Failure> {
        if self.tools_away.load(Ordering::Relaxed) {
            return Err(Failure::new("verb.denied", TOOLS_AWAY));
        }
        round::may_call(self.profile, &self.offer, verb)
    }

    /// Runs a verb for a caller in the directory `cwd`.
    pub(crate) async fn verb(&self, name: &str, mut options: Value, cwd: Option<&Path>) -> Result<Answer, Failure> {
        let spec = verbs::find(name)?;
        self.may_call(spec)?;
        self.mask_all(&mut options);
        let mut verb = Verb::parse(name, options)?;
        verb.keep_within(&self.desk.team, spec);
        Caller::in_round(self, cwd).run(verb).await
    }

    /// Keeps a secret that the round was given out of what is reported about it.
    pub(crate) fn keep_secret(&self, secret: &Secret) {
        let mut secrets = self.secrets.lock();
        let text = secret.expose();
        if text.len() >= round::SHORTEST_SECRET && secrets.iter().all(|known| known.expose() != text) {
            secrets.push(secret.clone());
        }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let secrets = self.secrets.lock();
        round::mask(text, secrets.iter().map(Secret::expose))
    }

    /// A verb publishes its options, so no secret may be among them.
    pub(super) fn mask_all(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.mask(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.mask_all(value)),
            Value::Object(values) => values.values_mut().for_each(|value| self.mask_all(value)),
            _ => {}
        }
    }

    /// Denies every tool call from now on.
    pub(super) fn put_tools_away(&self) {
        self.tools_away.store(true, Ordering::Relaxed);
    }
}

#[async_trait]
impl RoundHost for Host {
    fn judge(&self, call: &ToolCall) -> Verdict {
        if self.tools_away.load(Ordering::Relaxed) {
            return Verdict::Deny { rule: "round.journal_turn", reason: TOOLS_AWAY.to_owned() };
        }
        self.policy.judge(call)
    }

    async fn run_verb(&self, name: &str, mut options: Value) -> Result<Answer, Failure> {
        if let Some((server, tool)) = self.served(name) {
            return self.call_served(server, tool, options).await;
        }
        self.read_named_file(verbs::find(name)?, &mut options).await?;
        self.verb(name, options, None).await
    }

    fn report(&self, event: RuntimeEvent) {
        let office = &self.desk.kit.office;
        match event {
            RuntimeEvent::Session(session_id, model) => {
                office.tell(AgentMessage::Session {
                    run: self.offer.run,
                    session_id: self.offer.storable(session_id),
                    model,
                });
            }
            RuntimeEvent::Step(entry) => self.transcript.add(self, entry),
            // The office goes by those of the usual subscription.
            RuntimeEvent::Windows(_) if self.offer.on_fallback => {}
            RuntimeEvent::Windows(windows) => self.desk.report_usage(windows),
            RuntimeEvent::Spent(so_far) => {
                self.meter.lock().read(self.offer.run, so_far).into_iter().for_each(|report| office.tell(report));
            }
        }
    }

    async fn next_message(&self) -> String {
        // A turn that has no tools could not act on it.
        if self.tools_away.load(Ordering::Relaxed) { std::future::pending().await } else { self.hear().await }
    }

    fn processes(&self) -> &dyn ProcessGroup {
        &*self.group
    }
}
