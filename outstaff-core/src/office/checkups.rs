//! When the doctor's checks are made, and what is kept of them. The office and each agent have a timer of their own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::timers::Timer;
use super::{Effect, Level, Office, RecordKey};
use crate::doctor::{Check, CheckStatus, Scope, StoredCheck};
use crate::failure::Failure;
use crate::ids::Handle;
use crate::protocol::OfficeMessage;
use crate::recurrence;
use crate::text::{clip, first_line};
use crate::time::{TimeZone, Timestamp};

/// The first checks wait until a start is over.
const AFTER_START: Duration = Duration::from_secs(3);

const FINISH_WITHIN: Duration = Duration::from_secs(60);

/// The most checks of one scope, and the most characters of each of their texts.
const MOST_CHECKS: usize = 500;
const LONGEST_TEXT: usize = 2000;

/// The latest checks of one scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkup {
    pub(super) scope: Scope,
    checks: Vec<StoredCheck>,
}

#[derive(Debug, Default)]
pub(super) struct Checkups {
    /// Where `office.doctor.daily_at` is meant. Without one, nobody is asked for checks.
    zone: Option<TimeZone>,
    pub(super) latest: BTreeMap<Scope, Checkup>,
    under_way: BTreeSet<Scope>,
}

impl Office {
    /// Has checks made from now on: shortly, then daily by the clocks of `zone`, and sooner while one does not pass.
    pub fn plan_checkups(&mut self, zone: TimeZone) {
        self.checkups.zone = Some(zone);
        self.check_up_soon(Scope::Office);
    }

    /// Has the office and every connected agent checked now. Checks that are under way are not made twice.
    pub fn check_up(&mut self, now: Timestamp) -> Result<(), Failure> {
        self.set_time(now);
        if self.checkups.zone.is_none() {
            return Err(Failure::new("doctor.absent", "This office makes no checks. Call `doctor` on its builder."));
        }
        let scopes = self.connected.keys().cloned().map(Scope::Agent).chain([Scope::Office]);
        for scope in &scopes.collect::<BTreeSet<_>>() - &self.checkups.under_way {
            self.checkup_is_due(scope);
        }
        Ok(())
    }

    /// Whether checks are under way that can still be answered.
    pub fn is_checking_up(&self) -> bool {
        self.checkups.under_way.iter().any(|scope| self.can_answer(scope))
    }

    /// The latest result of each check, the office's first.
    pub(super) fn stored_checks(&self) -> Vec<StoredCheck> {
        self.checkups.latest.values().flat_map(|checkup| checkup.checks.clone()).collect()
    }

    fn can_answer(&self, scope: &Scope) -> bool {
        !matches!(scope, Scope::Agent(person) if !self.connected.contains_key(person))
    }

    pub(super) fn check_up_soon(&mut self, scope: Scope) {
        if self.checkups.zone.is_some() {
            self.checkups.under_way.remove(&scope);
            self.timers.set(Timer::Checkup(scope), Some(self.now + AFTER_START));
        }
    }

    pub(super) fn checkup_is_due(&mut self, scope: Scope) {
        if !self.can_answer(&scope) {
            self.checkups.under_way.remove(&scope);
        } else if self.checkups.under_way.insert(scope.clone()) {
            match &scope {
                Scope::Office => self.effects.push(Effect::Examine),
                Scope::Agent(person) => _ = self.send(person, OfficeMessage::Doctor {}),
            }
            self.timers.set(Timer::Checkup(scope), Some(self.now + FINISH_WITHIN));
        } else {
            let fix = "See the log for what hangs or has crashed, and run `ost doctor --via-office`.";
            self.take_checks(scope, vec![Check::fail("doctor", "The checks did not finish within a minute.", fix)]);
        }
    }

    pub(super) fn office_examined(&mut self, mut checks: Vec<Check>) {
        let people = self.team.people.iter().map(|person| &person.handle);
        let away: Vec<_> = people.filter(|&it| !self.connected.contains_key(it)).map(Handle::as_str).collect();
        checks.push(if away.is_empty() {
            Check::pass("agents", "Every agent is connected.")
        } else {
            let fix = "Start each of them, with the token that the office has for it. Its log says why it is away.";
            Check::warn("agents", format!("Not connected: {}.", away.join(", ")), fix)
        });
        self.take_checks(Scope::Office, checks);
    }

    /// Puts these in the place of their scope's checks.
    pub(super) fn take_checks(&mut self, scope: Scope, checks: Vec<Check>) {
        let earlier = self.checkups.latest.remove(&scope).map(|checkup| checkup.checks).unwrap_or_default();
        let (mut names, mut kept) = (BTreeSet::new(), Vec::new());
        for check in checks.into_iter().map(clipped).filter(|it| names.insert(it.name.clone())).take(MOST_CHECKS) {
            let before = earlier.iter().find(|before| before.check.name == check.name);
            if before.map_or(CheckStatus::Pass, |before| before.check.status) != check.status {
                self.log_change(&scope, &check);
            }
            let since = before.filter(|before| before.check.status == check.status).map(|before| before.first_seen);
            let stored = StoredCheck::new(scope.clone(), check, self.now);
            kept.push(StoredCheck { first_seen: since.unwrap_or(self.now), ..stored });
        }
        let all_pass = kept.iter().all(|stored| stored.check.status == CheckStatus::Pass);
        self.timers.set(Timer::Checkup(scope.clone()), self.next_checkup(all_pass));
        self.checkups.under_way.remove(&scope);
        self.memory.touch(RecordKey::Checkup(scope.clone()));
        self.checkups.latest.insert(scope.clone(), Checkup { scope, checks: kept });
    }

    fn next_checkup(&self, all_pass: bool) -> Option<Timestamp> {
        let (settings, zone) = (&self.team.office.doctor, self.checkups.zone.clone()?);
        let daily = format!("{} {} * * *", settings.daily_at.minute, settings.daily_at.hour);
        let retry = Some(settings.retry_minutes.duration()).filter(|wait| !all_pass && !wait.is_zero());
        recurrence::next_after(&daily, zone, self.now).into_iter().chain(retry.map(|wait| self.now + wait)).min()
    }

    fn log_change(&mut self, scope: &Scope, Check { name, status, message, fix }: &Check) {
        let (level, words) = match status {
            CheckStatus::Pass => (Level::Info, "passes again".to_owned()),
            CheckStatus::Warn => (Level::Warn, "warns; `ost doctor --via-office` says why".to_owned()),
            CheckStatus::Fail => (Level::Error, format!("fails: {message} {}", fix.as_deref().unwrap_or_default())),
        };
        self.log(level, first_line(&format!("doctor: {scope}'s check {name} {words}"), 600).into_owned());
    }

    pub(super) fn drop_checkups_of_leavers(&mut self) {
        let has_left = |scope: &Scope| matches!(scope, Scope::Agent(person) if self.team.person(person).is_none());
        for (scope, _) in self.checkups.latest.extract_if(.., |scope, _| has_left(scope)) {
            self.memory.touch(RecordKey::Checkup(scope));
        }
    }
}

fn clipped(Check { name, status, message, fix }: Check) -> Check {
    let short = |text: String| clip(&text, LONGEST_TEXT).into_owned();
    Check { name: short(name), status, message: short(message), fix: fix.map(short) }
}
