//! The demo's story. It plays only Ada's part, and waits for the real system to do the rest.

use std::time::Duration;

use outstaff_core::failure::Failure;
use outstaff_core::office::{Activity, Doing};
use outstaff_core::text::printable;
use outstaff_core::work::HandBackStatus;
use outstaff_ports::{OfficeQueries, VerbRunner, Watcher};
use serde_json::{Value, json};

use super::shop::Shop;
use crate::outlet::Outlet;
use crate::output::{BOLD, indented};
use crate::up::{Assembly, Voice};

const TITLE: &str = "Discounts take off cents, not a percentage";
const BODY: &str = "25% off 2000 should be 1500, and `sh test.sh` shows that it is not. Please fix price.sh.";
const REVIEW: &str = "Good. But 150% off now gives a negative price. Stop at 100%, and add a test for that.";

pub(super) struct Story<'a> {
    pub(super) shop: &'a Shop,
    pub(super) team: &'a Assembly,
    pub(super) watcher: &'a mut dyn Watcher,
    /// Where it is told; nowhere, under `--json`.
    pub(super) out: Option<&'a Outlet>,
    /// How long nothing may happen before the story has gone wrong.
    pub(super) patience: Duration,
}

fn went_wrong(what: impl std::fmt::Display) -> Failure {
    Failure::new("demo.failed", format!("The demo did not go as it should: {what}"))
}

pub(super) fn is_shown(activity: &Activity) -> bool {
    activity.what.is_headline() || matches!(activity.what, Doing::Step { .. })
}

impl Story<'_> {
    /// Returns the ticket, the pull request and the commits that came home.
    pub(super) async fn play(&mut self) -> Result<Value, Failure> {
        self.chapter("1. Ada's shop has a failing test.");
        self.typed("sh test.sh", &self.shop.test()?.1);

        self.chapter("2. She files a ticket for Sam, who fixes it in a worktree of its own and opens a pull request.");
        let command = format!("ost ticket create --assignee sam --title \"{TITLE}\"");
        let filed =
            self.ada(&command, "ticket_create", json!({ "title": TITLE, "body": BODY, "assignee": "sam" })).await?;
        let key = &filed["key"];
        self.until_reviewable(key).await?;
        let open = self.look("pr_list", json!({})).await?;
        let number = open[0]["number"].as_u64().ok_or_else(|| went_wrong("Sam opened no pull request."))?;

        self.chapter("3. The ticket is back with Ada. She asks for a change, which wakes Sam again.");
        let command = format!("ost pr review {number} --request-changes --body \"{REVIEW}\"");
        self.ada(&command, "pr_review", json!({ "number": number, "request_changes": true, "body": REVIEW })).await?;
        self.until_reviewable(key).await?;

        self.chapter(
            "4. She reads the change, approves it and merges it. Once the checks pass on main, the ticket closes.",
        );
        let diff = self.team.verbs.run("pr_diff", json!({ "number": number }), None).await?.text;
        let changed = diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        self.typed(&format!("ost pr diff {number}"), &changed.collect::<Vec<_>>().join("\n"));
        self.ada(
            &format!("ost pr review {number} --approve"),
            "pr_review",
            json!({ "number": number, "approve": true }),
        )
        .await?;
        self.ada(&format!("ost pr merge {number}"), "pr_merge", json!({ "number": number })).await?;
        self.until(|what| matches!(what, Doing::Judged { r#type, .. } if r#type.as_str() == "ticket.closed")).await?;

        self.chapter("5. The work comes home.");
        self.shop.git(&["pull", "--quiet", "--ff-only", "outstaff", "main"])?;
        let log = self.shop.git(&["log", "--topo-order", "--format=%h %<(4)%an %s"])?;
        self.typed("git pull outstaff main", &log);
        let (passes, said) = self.shop.test()?;
        self.typed("sh test.sh", &said);
        let status = self.look("ticket_show", json!({ "key": key })).await?["status"].take();
        if !passes || status != "done" {
            return Err(went_wrong(format_args!("the ticket is {status}, and the tests say: {said}")));
        }
        Ok(json!({ "ticket": key, "status": status, "pr": number, "commits": log.lines().collect::<Vec<_>>() }))
    }

    /// Waits until Sam has ended a round, has no other, and the ticket is with Ada for review.
    async fn until_reviewable(&mut self, key: &Value) -> Result<(), Failure> {
        self.until(|what| matches!(what, Doing::HandedBack { .. })).await?;
        loop {
            let ticket = self.look("ticket_show", json!({ "key": key })).await?;
            let at_rest =
                self.team.office.items(None).await?.is_empty() && self.team.office.health().await?.owed_acts == 0;
            if at_rest && ticket["status"] == "review" && ticket["assignee"] == "ada" {
                // All that led here has been announced, so show what has not been shown.
                while let Ok(Some(activity)) = tokio::time::timeout(Duration::ZERO, self.watcher.next()).await {
                    self.show(&activity);
                }
                return Ok(());
            }
            self.until(|_| true).await?;
        }
    }

    /// Shows what happens up to the awaited thing.
    async fn until(&mut self, awaited: impl Fn(&Doing) -> bool) -> Result<(), Failure> {
        loop {
            let next = tokio::time::timeout(self.patience, self.watcher.next()).await;
            let activity = next.ok().flatten().ok_or_else(|| went_wrong("nothing has happened for too long."))?;
            self.show(&activity);
            match &activity.what {
                Doing::Failed { error, .. } | Doing::SetBack { words: error, .. } => return Err(went_wrong(error)),
                Doing::HandedBack { status: HandBackStatus::Blocked, .. } | Doing::SetAside { .. } => {
                    return Err(went_wrong(activity));
                }
                what if awaited(what) => return Ok(()),
                _ => {}
            }
        }
    }

    async fn look(&self, verb: &str, options: Value) -> Result<Value, Failure> {
        Ok(self.team.verbs.run(verb, options, None).await?.data)
    }

    /// Runs a verb, showing the command that does the same.
    async fn ada(&self, command: &str, verb: &str, options: Value) -> Result<Value, Failure> {
        self.typed(command, "");
        self.look(verb, options).await
    }

    fn chapter(&self, title: &str) {
        self.line(format!("\n{BOLD}{title}{BOLD:#}\n"));
    }

    fn typed(&self, command: &str, output: &str) {
        self.line(format!("  $ {command}\n{}", indented(&printable(output))).trim_end().to_owned());
    }

    fn show(&self, activity: &Activity) {
        if is_shown(activity) {
            self.line(format!("  {}", Voice::Words.tell(activity)));
        }
    }

    fn line(&self, text: String) {
        self.out.into_iter().for_each(|out| out.line(&*text));
    }
}
