//! A round's conversation with its runtime: the work, perhaps one reminder, and the journal entry.

use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::Subject;
use outstaff_core::prompt;
use outstaff_core::protocol::AgentMessage;
use outstaff_core::round::{Conclusion, FailedSetup, Journal, RoundEnd};
use outstaff_core::work::{HandBackStatus, WorkKind};
use outstaff_ports::{
    PortError, RoundHost, RuntimeEvent, Session, SessionSpec, Stop, Turn, TurnEnd, TurnPurpose, within,
};

use super::stage::Stage;

/// How long a runtime may take to stop or to close before it is left to the end of its process group.
const GRACE: Duration = Duration::from_secs(5);

const SESSION_RESTARTED: &str = "The stored session could not be resumed, so a new one was started from the journal.";

pub(super) async fn converse(stage: &Stage, failed_setups: Vec<FailedSetup>, stop: &Stop) -> Result<RoundEnd, Failure> {
    let Some(opened) = stop.unless_raised(open(stage)).await else { return Ok(RoundEnd::interrupted("")) };
    let (session, restarted) = opened?;
    let mut talk = Talk { stage, session, stop, message: String::new() };
    let prompt = stop.unless_raised(stage.prompt(failed_setups, restarted)).await;
    let ending = talk.work(prompt.unwrap_or_default()).await;
    within(&*stage.host.desk.kit.clock, GRACE, talk.session.close()).await;
    ending.map(|RoundEnd { summary, journal, status, to_review, setback }| RoundEnd {
        summary: stage.host.mask(&summary),
        journal: stage.host.mask(&journal),
        status,
        to_review,
        setback: setback.map(|(setback, reason)| (setback, stage.host.mask(&reason))),
    })
}

/// The session, and whether it stands in for one that was lost.
async fn open(stage: &Stage) -> Result<(Box<dyn Session>, bool), PortError> {
    let Stage { host, spec, .. } = stage;
    let runtime = &host.desk.engines.of(&host.offer).runtime;
    match runtime.open(spec.clone(), host.clone()).await {
        Err(PortError::NotFound(_)) if spec.resume.is_some() => {
            host.desk
                .kit
                .office
                .tell(AgentMessage::Journal { item: host.offer.run.item, text: SESSION_RESTARTED.into() });
            Ok((runtime.open(SessionSpec { resume: None, ..spec.clone() }, host.clone()).await?, true))
        }
        opened => Ok((opened?, spec.resume.is_none() && host.offer.session_id.is_some())),
    }
}

struct Talk<'a> {
    stage: &'a Stage,
    session: Box<dyn Session>,
    stop: &'a Stop,
    /// The last thing that the runtime said.
    message: String,
}

impl Talk<'_> {
    async fn work(&mut self, prompt: String) -> Result<RoundEnd, Failure> {
        let host = &self.stage.host;
        host.transcribe_offered_messages();
        let mut turn = Turn { purpose: TurnPurpose::Work, prompt };
        let (status, to_review) = loop {
            let purpose = turn.purpose;
            match self.turn(turn).await {
                TurnEnd::Finished => {}
                TurnEnd::Interrupted => return Ok(RoundEnd::interrupted(&self.message)),
                TurnEnd::Failed(reason) => return Err(Failure::new("round.failed", reason)),
                TurnEnd::SetBack(setback, reason) => {
                    let ending = RoundEnd { setback: Some((setback, reason)), ..RoundEnd::interrupted(&self.message) };
                    // Whatever takes over has only the journal and the worktree to go by.
                    if !self.message.is_empty() {
                        let (item, text) = (host.offer.run.item, host.mask(&ending.journal));
                        host.desk.kit.office.tell(AgentMessage::Journal { item, text });
                    }
                    return Ok(ending);
                }
            }
            match self.conclude().await {
                Conclusion::HandBack(status, to_review) => break (status, to_review),
                Conclusion::NothingToReview => host.deeds.lock().stated = None,
            }
            if purpose == TurnPurpose::Reminder {
                break (HandBackStatus::Blocked, Vec::new());
            }
            turn = Turn { purpose: TurnPurpose::Reminder, prompt: prompt::REMINDER.to_owned() };
        };

        let stated = host.deeds.lock().stated.take();
        let summary = stated.as_ref().and_then(|stated| stated.summary.clone()).unwrap_or_else(|| self.message.clone());
        let journal = match stated.and_then(|stated| Journal::stated(&stated, &summary)) {
            Some(journal) => journal,
            // Someone is waiting for the reply, which says all that happened.
            None if host.offer.kind == WorkKind::Chat => Journal::from_message(&summary),
            None => self.ask_for_journal().await.unwrap_or_else(|| Journal::from_message(&summary)),
        };
        Ok(RoundEnd { status, summary, to_review, journal: journal.to_string(), setback: None })
    }

    async fn conclude(&mut self) -> Conclusion {
        let host = &self.stage.host;
        // A pull request in review counts as it stands, so only a draft needs looking at.
        if let Some(brief) = host.offer.pr().filter(|brief| brief.pr.draft)
            && self.stage.pushed().await
        {
            host.deeds.lock().results.push(Subject::Pr(brief.pr.id.clone()));
        }
        host.deeds.lock().conclude(&host.offer)
    }

    async fn ask_for_journal(&mut self) -> Option<Journal> {
        self.stage.host.put_tools_away();
        let end = self.turn(Turn { purpose: TurnPurpose::Journal, prompt: prompt::JOURNAL.to_owned() }).await;
        Journal::parse(&self.message).filter(|_| end == TurnEnd::Finished)
    }

    async fn turn(&mut self, turn: Turn) -> TurnEnd {
        let (stop, clock) = (self.stop, &*self.stage.host.desk.kit.clock);
        if stop.is_raised() {
            return TurnEnd::Interrupted;
        }
        self.stage.host.transcript.add_prompt(&self.stage.host, &turn.prompt);
        let out_of_grace = async {
            stop.raised().await;
            clock.sleep(GRACE).await;
        };
        let result = tokio::select! {
            biased;
            result = self.session.turn(turn, stop.clone()) => result,
            () = out_of_grace => return TurnEnd::Interrupted,
        };
        self.stage.host.report(RuntimeEvent::Spent(result.usage));
        self.stage.host.meter.lock().end_turn();
        if !result.message.trim().is_empty() {
            self.message = result.message;
        }
        match result.end {
            // Being stopped makes some runtimes report a failure, which must not count against the item.
            TurnEnd::Failed(_) if stop.is_raised() => TurnEnd::Interrupted,
            end => end,
        }
    }
}
