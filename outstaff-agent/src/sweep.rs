//! Keeping the agent's home in order: clones that are ready, and nothing left of items that are over.

use std::collections::BTreeSet;
use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::ids::ItemId;
use outstaff_core::protocol::{AgentMessage, OfficeMessage, WorkState};
use outstaff_core::round::Site;
use outstaff_core::sandbox::Confinement;
use outstaff_ports::{SavedWork, Stop};
use tokio::sync::watch;

use crate::desk::{Claim, Desk};
use crate::round;

const SWEEP_EVERY: Duration = Duration::from_secs(24 * 60 * 60);

/// Clones, moves notes, and sweeps after each connection and daily.
pub(crate) async fn keep_house(desk: &Desk, mut connected: watch::Receiver<()>) {
    let sweeps = async {
        loop {
            tokio::select! {
                biased;
                Ok(()) = connected.changed() => {}
                () = desk.kit.clock.sleep(SWEEP_EVERY) => {}
            }
            if let Err(error) = sweep(desk).await {
                tracing::warn!(%error, "could not sweep");
            }
        }
    };
    let notes = async {
        if let Some(vault) = &desk.vault {
            vault.catch_up().await;
        }
        if let Err(error) = desk.notebook.open().await {
            tracing::warn!(%error, "could not open the notes");
        }
    };
    let (rota, clock) = (&desk.kit.rota.chores, &*desk.kit.clock);
    let memory = async {
        rota.in_turn(clock, notes).await;
        if let Some(vault) = &desk.vault {
            vault.keep_syncing().await;
        }
    };
    tokio::join!(rota.in_turn(clock, prepare_clones(desk)), memory, sweeps);
}

/// Only the repository where new work usually starts is worth a spare worktree's room on the disk.
async fn prepare_clones(desk: &Desk) {
    let usual = Site::usual_repo(&desk.team, &desk.person).map(|repo| &repo.name);
    for (repo, access) in desk.grants() {
        let checkouts = &desk.kit.checkouts;
        let prepared = async {
            let origin = desk.origin(repo, access).await?;
            if Some(repo) == usual { checkouts.prepare(&origin).await } else { checkouts.follow(&origin).await }
        };
        if let Err(error) = prepared.await {
            tracing::warn!(%repo, %error, "could not update a clone");
        }
    }
}

async fn sweep(desk: &Desk) -> Result<(), Failure> {
    let scratches = std::fs::read_dir(desk.kit.home.scratches()).into_iter().flatten().flatten();
    let mut items: BTreeSet<ItemId> = scratches.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    items.extend(desk.kit.checkouts.items().await?);
    let mut idle: Vec<(ItemId, Claim)> =
        items.into_iter().filter_map(|item| Some((item, desk.claim(item).try_lock_owned().ok()?))).collect();
    let over = over(desk, idle.iter().map(|(item, _)| *item).collect()).await?;
    idle.retain(|(item, _)| over.contains(item));
    for (item, _claim) in idle {
        // What a killed agent's round started may not be gone yet.
        round::processes(&desk.kit, item, Confinement::default()).await?.end().await;
        clear(desk, item, &Stop::new()).await;
    }
    Ok(())
}

/// Clears away an item that its round has ended. The office decides that: late input keeps even a done one open.
pub(crate) async fn after_round(desk: &Desk, item: ItemId, claim: Claim, closing: &Stop) {
    let Some(Ok(over)) = closing.unless_raised(over(desk, vec![item])).await else { return };
    if over.contains(&item) {
        clear(desk, item, closing).await;
    } else {
        drop(claim);
        // The item keeps its worktree, which was the spare one.
        closing.unless_raised(prepare_clones(desk)).await;
    }
}

/// Those of the items that need nothing on disk any more.
async fn over(desk: &Desk, items: Vec<ItemId>) -> Result<Vec<ItemId>, Failure> {
    if items.is_empty() {
        return Ok(items);
    }
    Ok(match desk.kit.office.ask(AgentMessage::WorkStatus { items }).await? {
        OfficeMessage::WorkStates { states } => {
            states.into_iter().filter(|(_, state)| *state != WorkState::Open).map(|(item, _)| item).collect()
        }
        _ => Vec::new(),
    })
}

/// The scratch directory goes only once the journal says where work was saved, so a sweep after a crash says it again.
async fn clear(desk: &Desk, item: ItemId, closing: &Stop) {
    let (home, checkouts) = (&desk.kit.home, &desk.kit.checkouts);
    let stays = checkouts.remove(item).await.err().map(|error| {
        tracing::warn!(%item, %error, "a worktree stays");
        format!("The worktree stays. {error}")
    });
    round::remove_temp_dir(&desk.kit, item).await;
    let saved = checkouts.saved(item).await;
    let Ok(saved) = saved.inspect_err(|error| tracing::warn!(%item, %error, "could not look for saved work")) else {
        return;
    };
    let saved = saved.iter().map(|SavedWork { repo, reference }| {
        tracing::info!(%item, %repo, reference, "saved unfinished work");
        format!("Unfinished work was saved as {reference} in {}.", home.repo(repo).display())
    });
    let text = saved.chain(stays).collect::<Vec<_>>().join("\n");
    if !text.is_empty() {
        let noted = closing.unless_raised(desk.kit.office.ask(AgentMessage::Journal { item, text })).await;
        if !matches!(noted, Some(Ok(_))) {
            return;
        }
    }
    let _ = std::fs::remove_file(round::setup_record(home, item));
    round::remove_tree(&desk.kit, &home.scratch(item)).await;
    tracing::info!(%item, "cleared away");
}
