//! One round: from the offer to the office's taking in of its end.

mod conversation;
mod host;
mod messages;
mod meter;
mod servers;
mod setup;
mod stage;
mod temp_dir;
mod tokens;
mod tool_files;
mod transcript;
mod turns;
mod workspace;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use host::Host;
pub(crate) use messages::Messages;
use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::mail::{MailId, MailState};
use outstaff_core::protocol::{AgentMessage, Offer, OfficeMessage};
use outstaff_core::round::{Home, RoundEnd, last_message};
use outstaff_core::sandbox::Confinement;
use outstaff_core::work::{FeedbackKind, WorkKind};
use outstaff_ports::{PortResult, ProcessGroup, Stop, is_disk_full, until_disk_has_room, within};
pub(crate) use setup::{Setting, setup_record};
use stage::Stage;
pub(crate) use temp_dir::{remove_temp_dir, remove_tree};
pub(crate) use workspace::convention_files;

use crate::agent::Kit;
use crate::crashes::caught;
use crate::desk::{Claim, Desk};
use crate::vault::Vault;

/// Where the agent notes what rounds have outside its home, so that it is found after a crash.
pub(crate) fn records(home: &Home) -> PathBuf {
    home.private().join("rounds")
}

/// A new group for an item's processes, once nothing is left of its last one.
pub(crate) async fn processes(kit: &Kit, item: ItemId, confinement: Confinement) -> PortResult<Box<dyn ProcessGroup>> {
    kit.launcher.group(records(&kit.home).join(item.to_string()), confinement).await
}

pub(crate) fn no_room(error: std::io::Error) -> Failure {
    Failure::new("round.files", format!("Could not make the round's files: {error}."))
}

/// What became of an offer.
pub(crate) struct Outcome {
    /// Whether the office let the agent have it.
    pub(crate) accepted: bool,
    /// The item's claim, if anything was prepared for it.
    pub(crate) claim: Option<Claim>,
}

/// Runs an offer when its turn comes, unless `closing` is raised first.
pub(crate) async fn run(desk: &Arc<Desk>, offer: Offer, stop: &Stop, closing: &Stop) -> Outcome {
    let item = offer.run.item;
    let its_turn = async {
        let slot = if offer.kind == WorkKind::Chat { None } else { Some(desk.work_slot.lock().await) };
        (slot, desk.claim(item).lock_owned().await)
    };
    let turn = closing.unless_raised(stop.unless_raised(its_turn)).await.flatten();
    let Some((slot, claim)) = turn.filter(|_| !closing.is_raised()) else {
        return Outcome { accepted: false, claim: None };
    };
    let offer = Arc::new(offer);
    let end = Vault::around(desk.vault.as_ref(), &offer, play(desk, &offer, stop)).await;
    desk.release_usage();
    let accepted = end.is_some();
    if let Some(end) = end
        && let Err(error) = desk.kit.office.ask(end).await
    {
        tracing::warn!(%error, "the office did not take in the round's end");
    }
    drop(slot);
    remove_temp_dir(&desk.kit, item).await;
    Outcome { accepted, claim: Some(claim) }
}

/// The message that ends the round, once its processes are gone; `None` if the offer was withdrawn.
async fn play(desk: &Arc<Desk>, offer: &Arc<Offer>, stop: &Stop) -> Option<AgentMessage> {
    let cut = stop.child();
    let mut usage = Vec::new();
    let work = async {
        let (accepted, stage) =
            tokio::join!(accept(desk, offer, &cut), cut.unless_raised(caught(Stage::set(desk, offer))));
        let ending = match stage {
            Some(Ok(stage)) => {
                let turns =
                    async { if cut.is_raised() { Ok(RoundEnd::interrupted("")) } else { stage.play(&cut).await } };
                let ending = caught(turns).await;
                usage = stage.host.meter.lock().total();
                stage.strike().await;
                ending
            }
            Some(Err(failure)) => Err(failure),
            None => Ok(RoundEnd::interrupted("")),
        };
        accepted.then_some(ending)
    };
    let limit = desk.team.policies.run.timeout_minutes.duration();
    let time_limit = async {
        desk.kit.clock.sleep(limit).await;
        cut.raise();
        std::future::pending().await
    };
    let ending = tokio::select! { biased; ending = work => ending, never = time_limit => never }?;

    let is_out_of_time = cut.is_raised() && !stop.is_raised();
    let ending = if is_out_of_time { ending.and_then(RoundEnd::at_time_limit) } else { ending };
    let ending = match ending {
        Err(_) if is_for_want_of_room(desk, offer, stop).await => Ok(RoundEnd::for_want_of_room()),
        ending => ending,
    };
    Some(last_message(offer, ending, usage))
}

/// Whether a round failed on a full disk. If so, this returns once there is room. A disk that stays full for a round's
/// whole time limit may be full of the item's own files, so then a human must hear of it.
async fn is_for_want_of_room(desk: &Desk, offer: &Offer, stop: &Stop) -> bool {
    let (folder, clock) = (desk.kit.home.private(), &*desk.kit.clock);
    remove_temp_dir(&desk.kit, offer.run.item).await;
    if !is_disk_full(&folder) {
        return false;
    }
    tracing::warn!("the disk is full: the round runs again once there is room");
    let limit = desk.team.policies.run.timeout_minutes.duration();
    within(clock, limit, stop.unless_raised(until_disk_has_room(&folder, clock))).await.is_some()
}

/// Takes the offer, and returns once the round may start. If it was withdrawn, `cut` is raised.
async fn accept(desk: &Desk, offer: &Offer, cut: &Stop) -> bool {
    let engine = desk.engines.of(offer);
    let (runtime, model) = (engine.name.clone(), engine.person.model_for(offer.kind).clone());
    match desk.kit.office.ask(AgentMessage::Accept { run: offer.run, runtime, model }).await {
        Ok(OfficeMessage::Accepted { acts }) => {
            cut.unless_raised(async { tokio::join!(desk.acts.made(&acts), show_eyes(desk, offer)) }).await;
            true
        }
        _ => {
            cut.raise();
            false
        }
    }
}

/// Shows the reviewers that their comments were seen, and a sender that their mail was.
async fn show_eyes(desk: &Desk, offer: &Offer) {
    if let (Some(mailbox), Some(mail)) = (&desk.mailbox, MailId::of(&offer.subject))
        && let Err(error) = mailbox.mark(&mail, Some(MailState::New), MailState::Working).await
    {
        tracing::warn!(%mail, %error, "could not mark a mail");
    }
    if !matches!(offer.kind, WorkKind::ReviewFeedback | WorkKind::MergedFeedback) {
        return;
    }
    for feedback in offer.context.feedback.iter().filter(|said| said.kind != FeedbackKind::Message) {
        if let (Some(pr), Some(comment)) = (feedback.on.pr(), &feedback.comment)
            && let Err(error) = desk.workplace.vcs.acknowledge(pr, comment).await
        {
            tracing::warn!(%pr, %comment, %error, "could not react to a comment");
        }
    }
}
