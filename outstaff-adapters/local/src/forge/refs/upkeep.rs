//! Packing a repository as it grows, so that a push costs no more in its second year.

use super::Turn;
use crate::forge::git::output;

const MOVEMENTS_BETWEEN: u64 = 50;

/// Early, so that a forge that is often restarted is packed too.
const FIRST_AFTER: u64 = 5;

impl Turn {
    pub(super) fn keep_tidy(&mut self) {
        self.state.movements += 1;
        if self.state.movements % MOVEMENTS_BETWEEN != FIRST_AFTER {
            return;
        }
        let repo = self.repo.clone();
        self.forge.in_background(async move {
            let packed_refs = {
                let _turn = repo.turn.lock().await;
                tokio::fs::remove_file(repo.path.join("packed-refs.lock")).await.ok();
                output(repo.git().args(["-c", "core.fsync=reference", "pack-refs", "--all"])).await
            };
            let gc = ["-c", "gc.autoDetach=false", "-c", "gc.packRefs=false", "gc", "--auto", "--quiet"];
            if let Err(error) = packed_refs.and(output(repo.git().args(gc)).await) {
                tracing::warn!(repo = %repo.name(), error, "The built-in forge could not pack a repository");
            }
        });
    }
}
