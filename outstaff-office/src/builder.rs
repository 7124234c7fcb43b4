//! Starting an office.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Handle;
use outstaff_core::office::{Activity, Revisions};
use outstaff_core::pipeline::Pipeline;
use outstaff_core::policies::Policy;
use outstaff_core::team::Team;
use outstaff_core::time::TimeZone;
use outstaff_ports::{
    Bell, Clock, Examiner, Notifier, Secret, Stop, Store, TokenDigest, Transcripts, VaultAdmin, Workplace,
};
use parking_lot::RwLock;
use tokio::sync::{broadcast, mpsc, watch};
use tracing::Instrument;

use crate::doctor::Doctor;
use crate::staffing::Terms;
use crate::turns::{Mail, Phase, Turns};
use crate::waiting::Outage;

/// How far a watcher may fall behind before it skips ahead.
const WATCHER_BACKLOG: usize = 1024;

/// A running office. Its clones are the same office, which runs until the signal that it was started with is raised.
///
/// It is an [`OfficeLink`](outstaff_ports::OfficeLink) for agents, answers
/// [`OfficeQueries`](outstaff_ports::OfficeQueries), and takes [`Webhooks`](outstaff_ports::Webhooks).
#[derive(Clone)]
pub struct Office(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) terms: RwLock<Arc<Terms>>,
    pub(crate) policies: Vec<Arc<dyn Policy>>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) transcripts: Option<Arc<dyn Transcripts>>,
    pub(crate) bell: Bell,
    pub(crate) outage: Outage,
    pub(crate) workplace: Workplace,
    pub(crate) clock: Arc<dyn Clock>,
    /// Held from choosing an artifact's folder until it is committed.
    pub(crate) publishing: tokio::sync::Mutex<()>,
    pub(crate) connections: AtomicU64,
    pub(crate) mailbox: mpsc::UnboundedSender<Mail>,
    /// Weak, so that watchers hear of the end.
    pub(crate) activity: broadcast::WeakSender<Activity>,
    phase: watch::Receiver<Phase>,
    revisions: watch::Receiver<Revisions>,
}

/// Gathers what an office needs.
#[must_use]
pub struct OfficeBuilder {
    team: Arc<Team>,
    store: Arc<dyn Store>,
    workplace: Workplace,
    clock: Arc<dyn Clock>,
    tokens: HashMap<Handle, TokenDigest>,
    policies: Vec<Arc<dyn Policy>>,
    transcripts: Option<Arc<dyn Transcripts>>,
    vaults: Option<Arc<dyn VaultAdmin>>,
    notifier: Option<Arc<dyn Notifier>>,
    doctor: Doctor,
}

impl Office {
    /// Begins to describe a team's office. `workplace` has the ports that it reads, under the office's own accounts.
    pub fn builder(
        team: Arc<Team>,
        store: Arc<dyn Store>,
        workplace: Workplace,
        clock: Arc<dyn Clock>,
    ) -> OfficeBuilder {
        OfficeBuilder {
            team,
            store,
            workplace,
            clock,
            tokens: HashMap::new(),
            policies: Vec::new(),
            transcripts: None,
            vaults: None,
            notifier: None,
            doctor: Doctor::default(),
        }
    }

    /// Returns once the office has ended, with all that it decided committed. It fails if the office was not asked to
    /// stop: its store refused it, or another office took the store over.
    pub async fn stopped(&self) -> Result<(), Failure> {
        self.reaches(|phase| matches!(phase, Phase::Ended(_))).await
    }

    /// Counters that go up after each commit that may have changed an answer. They close when the office ends.
    pub fn revisions(&self) -> watch::Receiver<Revisions> {
        self.0.revisions.clone()
    }

    async fn reaches(&self, awaited: impl FnMut(&Phase) -> bool) -> Result<(), Failure> {
        match self.0.phase.clone().wait_for(awaited).await.as_deref() {
            Ok(Phase::Ended(outcome)) => outcome.clone(),
            Ok(_) => Ok(()),
            Err(_) => Err(Failure::new("office.crashed", "The office crashed. Nothing is lost: start it again.")),
        }
    }
}

impl OfficeBuilder {
    /// Lets this person's agent connect with this token. A person without one cannot.
    pub fn agent_token(mut self, person: Handle, token: &Secret) -> Self {
        self.tokens.insert(person, TokenDigest::of(token.expose()));
        self
    }

    /// Adds a policy, which is evaluated after the built-in ones and the team's own.
    pub fn policy(self, policy: impl Policy + 'static) -> Self {
        self.policies([Arc::new(policy) as Arc<dyn Policy>])
    }

    /// Adds several policies, in this order.
    pub fn policies(mut self, policies: impl IntoIterator<Item = Arc<dyn Policy>>) -> Self {
        self.policies.extend(policies);
        self
    }

    /// Keeps every run's transcript here. Without this, steps are only told to those who watch.
    pub fn transcripts(mut self, transcripts: Arc<dyn Transcripts>) -> Self {
        self.transcripts = Some(transcripts);
        self
    }

    /// Has the office provide and protect each person's vault through this port, if there is one.
    pub fn vaults(mut self, vaults: Option<Arc<dyn VaultAdmin>>) -> Self {
        self.vaults = vaults;
        self
    }

    /// Has `notify.webhooks` called through this port. Without it, those calls fail.
    pub fn notifier(mut self, notifier: Arc<dyn Notifier>) -> Self {
        self.notifier = Some(notifier);
        self
    }

    /// Has the office make the doctor's checks with this, and ask its agents for theirs. `office.doctor.daily_at` is
    /// meant in `zone`.
    pub fn doctor(mut self, examiner: Arc<dyn Examiner>, zone: TimeZone) -> Self {
        self.doctor = Doctor::new(examiner, zone);
        self
    }

    /// Starts the office on the current tokio runtime. Once this returns, whatever happens is news to it, on each
    /// service that it could reach.
    pub async fn start(self, stop: Stop) -> Result<Office, Failure> {
        let Self { team, store, workplace, clock, tokens, policies, transcripts, vaults, notifier, doctor } = self;
        let pipeline = policies.iter().cloned().try_fold(Pipeline::new(team.clone()), Pipeline::with)?;
        let (epoch, live) = store.load().await?;
        let (mailbox, mail) = mpsc::unbounded_channel();
        let (activity, _) = broadcast::channel(WATCHER_BACKLOG);
        let (phase_out, phase) = watch::channel(Phase::Starting);
        let (revisions_out, revisions) = watch::channel(Revisions::default());
        let shared = Shared {
            terms: RwLock::new(Arc::new(Terms { team: team.clone(), tokens, vaults })),
            policies,
            store: store.clone(),
            transcripts: transcripts.clone(),
            bell: Bell::default(),
            outage: Outage::default(),
            workplace: workplace.clone(),
            clock: clock.clone(),
            publishing: tokio::sync::Mutex::default(),
            connections: AtomicU64::new(0),
            mailbox,
            activity: activity.downgrade(),
            phase,
            revisions,
        };
        let mind = outstaff_core::office::Office::new(pipeline, live, clock.now());
        let mut turns = Turns::new(mind, workplace, store, epoch, clock, activity, stop);
        (turns.transcripts, turns.bell) = (transcripts, shared.bell.clone());
        (turns.calls.notifier, turns.outage) = (notifier, shared.outage.clone());
        (turns.doctor, turns.published) = (doctor, revisions_out);
        tokio::spawn(turns.run(mail, phase_out).instrument(tracing::info_span!("office", team = %team.team.name)));
        let office = Office(Arc::new(shared));
        office.reaches(|phase| *phase != Phase::Starting).await?;
        tokio::spawn(office.0.clone().tend_vaults_soon());
        Ok(office)
    }
}
