//! The agent's loop, from one setting-up to the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::RunId;
use outstaff_core::protocol::{AgentMessage, Frame, Offer, OfficeMessage, SILENT_BEATS, Welcome};
use outstaff_ports::{FrameReceiver, Stop};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tracing::Instrument;

use crate::desk::Desk;
use crate::office::Connection;
use crate::{relay, round, sweep};

/// How long a stopping agent waits for its hand-backs to be taken in.
const LAST_WORDS: Duration = Duration::from_secs(15);

#[derive(PartialEq, Eq)]
pub(crate) enum ShiftEnd {
    Stopped,
    TeamChanged,
}

enum Hangup {
    Lost,
    Replaced,
    /// The shift is closing, and its rounds are over.
    Finished,
}

/// A run that the agent has in hand.
struct Held {
    stop: Stop,
    /// A repeat of its offer. That is ignored, unless the first turns out to have been withdrawn.
    offered_again: Option<Offer>,
}

pub(crate) struct Shift {
    desk: Arc<Desk>,
    /// Interrupts every round.
    halt: Stop,
    /// Lets the rounds that run finish, and starts no other.
    closing: Stop,
    /// The runs that were offered and whose end the office has not taken in.
    runs: Arc<Mutex<BTreeMap<RunId, Held>>>,
    rounds: TaskTracker,
    connected: watch::Sender<()>,
}

impl Shift {
    pub(crate) fn new(desk: Arc<Desk>, stop: &Stop) -> Self {
        let halt = stop.child();
        let closing = halt.child();
        Self {
            desk,
            halt,
            closing,
            runs: Arc::default(),
            rounds: TaskTracker::new(),
            connected: watch::Sender::default(),
        }
    }

    pub(crate) async fn run(self, connection: Connection) -> Result<ShiftEnd, Failure> {
        let (desk, connected, runs) = (self.desk.clone(), self.connected.subscribe(), self.runs.clone());
        let cursor = connection.welcome.chat_cursor.clone();
        let chores = async move {
            let probes = desk.keep_probing(connected.clone(), || runs.lock().is_empty());
            let relay = relay::keep_listening(&desk, cursor);
            tokio::join!(
                desk.acts.keep_making(&desk),
                relay,
                sweep::keep_house(&desk, connected),
                probes,
                desk.keep_checking_up()
            )
        };
        let _chores = AbortOnDropHandle::new(tokio::spawn(chores.in_current_span()));
        self.rounds.close();

        let served = self.serve(connection).await;
        if served.is_ok() && !self.halt.is_raised() {
            return Ok(ShiftEnd::TeamChanged);
        }
        self.halt.raise();
        self.desk.kit.office.close();
        self.rounds.wait().await;
        served.map(|()| ShiftEnd::Stopped)
    }

    async fn serve(&self, mut connection: Connection) -> Result<(), Failure> {
        let office = &self.desk.kit.office;
        loop {
            let Connection { welcome, sender, receiver } = connection;
            let beat = Duration::from_secs(welcome.heartbeat_seconds.max(1));
            office.resume(sender);
            self.welcomed(welcome);
            let hangup = self.listen(receiver, beat).await;
            office.hang_up();
            match hangup {
                Hangup::Lost if !self.halt.is_raised() => tracing::warn!("lost the office"),
                Hangup::Lost | Hangup::Finished => return Ok(()),
                Hangup::Replaced => {
                    return Err(Failure::new("agent.replaced", "Another took its place. Run one of each person."));
                }
            }
            let Some(reconnected) = self.halt.unless_raised(office.reconnect()).await else { return Ok(()) };
            connection = reconnected?;
        }
    }

    fn welcomed(&self, Welcome { team, resume, acts, .. }: Welcome) {
        if team != self.desk.team {
            tracing::info!("the team has changed: setting up again once idle");
            self.closing.raise();
        }
        for run in resume.into_iter().filter(|run| !self.runs.lock().contains_key(run)) {
            self.desk.kit.office.tell(AgentMessage::Decline { run });
        }
        acts.into_iter().for_each(|act| self.desk.acts.add(act));
        self.connected.send_replace(());
    }

    async fn listen(&self, mut receiver: FrameReceiver<OfficeMessage>, beat: Duration) -> Hangup {
        let clock = &*self.desk.kit.clock;
        let mut finished = Box::pin(async {
            self.closing.raised().await;
            let out_of_time = async {
                self.halt.raised().await;
                clock.sleep(LAST_WORDS).await;
            };
            tokio::select! { biased; () = self.rounds.wait() => {}, () = out_of_time => {} }
        });
        let (mut next_beat, mut silent_beats) = (clock.sleep(beat), 0);
        loop {
            tokio::select! {
                biased;
                frame = receiver.next() => {
                    silent_beats = 0;
                    match frame {
                        None => return Hangup::Lost,
                        Some(Frame { message: OfficeMessage::Replaced {}, .. }) => return Hangup::Replaced,
                        Some(frame) => self.take_in(frame),
                    }
                }
                () = &mut next_beat => {
                    if silent_beats == SILENT_BEATS {
                        return Hangup::Lost;
                    }
                    let runs = self.runs.lock().keys().copied().collect();
                    self.desk.kit.office.mention(AgentMessage::Heartbeat { runs });
                    (next_beat, silent_beats) = (clock.sleep(beat), silent_beats + 1);
                }
                () = &mut finished => return Hangup::Finished,
            }
        }
    }

    fn take_in(&self, Frame { reply_to, message, .. }: Frame<OfficeMessage>) {
        match (message, reply_to) {
            (OfficeMessage::Offer(offer), _) => self.offered(*offer),
            (OfficeMessage::Act(act), _) => self.desk.acts.add(act),
            (OfficeMessage::Reports { reports }, _) => reports.into_iter().for_each(|act| self.desk.acts.add(act)),
            (OfficeMessage::Stop { run, .. }, _) => match self.runs.lock().get(&run) {
                Some(held) => held.stop.raise(),
                None => tracing::debug!(%run, "asked to stop a run that is over"),
            },
            (OfficeMessage::Tell { run, message }, _) => {
                let held = self.runs.lock();
                if held.contains_key(&run) {
                    self.desk.messages.add(run, message);
                }
            }
            (OfficeMessage::Doctor {}, _) => self.desk.checkup_wanted.notify_one(),
            (answer, Some(id)) => self.desk.kit.office.answered(&id, answer),
            (_, None) => tracing::warn!("the office sent an answer to nothing"),
        }
    }

    fn offered(&self, offer: Offer) {
        let (run, mut stop) = (offer.run, self.halt.child());
        let mut held = self.runs.lock();
        if let Some(known) = held.get_mut(&run) {
            known.offered_again = Some(offer);
            return;
        }
        // The office has given up on any earlier run of the item.
        let superseded = held.iter().filter(|(other, _)| other.item == run.item && other.number < run.number);
        superseded.for_each(|(_, earlier)| earlier.stop.raise());
        held.insert(run, Held { stop: stop.clone(), offered_again: None });

        let (desk, halt, closing, runs) =
            (self.desk.clone(), self.halt.clone(), self.closing.clone(), self.runs.clone());
        let round = async move {
            let mut offer = offer;
            let claim = loop {
                let outcome = round::run(&desk, offer, &stop, &closing).await;
                let mut held = runs.lock();
                desk.messages.forget(run);
                let again = held.remove(&run).and_then(|known| known.offered_again);
                let Some(again) = again.filter(|_| !outcome.accepted) else { break outcome.claim };
                (offer, stop) = (again, halt.child());
                held.insert(run, Held { stop: stop.clone(), offered_again: None });
            };
            if let Some(claim) = claim {
                sweep::after_round(&desk, run.item, claim, &closing).await;
            }
        };
        self.rounds.spawn(round.instrument(tracing::info_span!("round", %run)));
    }
}
