//! Making the office's own checks, beside the loop.

use std::sync::Arc;

use outstaff_core::doctor::StoredCheck;
use outstaff_core::failure::Failure;
use outstaff_core::office::{Input, Office as Mind};
use outstaff_core::team::Team;
use outstaff_core::time::TimeZone;
use outstaff_ports::Examiner;
use tokio::task::JoinSet;

use crate::Office;
use crate::queries::stopped;

/// Dropping it ends the checks that are under way.
#[derive(Default)]
pub(crate) struct Doctor {
    examiner: Option<(Arc<dyn Examiner>, TimeZone)>,
    examining: JoinSet<Input>,
}

impl Doctor {
    pub(crate) fn new(examiner: Arc<dyn Examiner>, zone: TimeZone) -> Self {
        Self { examiner: Some((examiner, zone)), examining: JoinSet::new() }
    }

    /// Has a new core ask for checks.
    pub(crate) fn attend(&mut self, mind: &mut Mind) {
        self.examining = JoinSet::new();
        if let Some((_, zone)) = &self.examiner {
            mind.plan_checkups(zone.clone());
        }
    }

    pub(crate) fn examine(&mut self, team: Arc<Team>) {
        self.examining = JoinSet::new();
        if let Some((examiner, _)) = self.examiner.clone() {
            self.examining.spawn(async move { Input::Examined { checks: examiner.examine(team).await } });
        }
    }

    /// The next results. The core notices checks that crashed by their silence. Safe to cancel.
    pub(crate) async fn next(&mut self) -> Input {
        match self.examining.join_next().await {
            Some(Ok(examined)) => examined,
            _ => std::future::pending().await,
        }
    }
}

impl Office {
    pub(crate) async fn check_up(&self) -> Result<Vec<StoredCheck>, Failure> {
        let mut revisions = self.revisions();
        self.visit(|mind, now| mind.check_up(now)).await??;
        loop {
            if let Some(checks) = self.visit(|mind, _| (!mind.is_checking_up()).then(|| mind.health().doctor)).await? {
                return Ok(checks);
            }
            revisions.changed().await.map_err(|_| stopped())?;
        }
    }
}
