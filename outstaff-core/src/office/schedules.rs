//! Raising `schedule.due`. How far each schedule has got is committed with its event, so none is lost or repeated.

use serde::{Deserialize, Serialize};

use super::timers::Timer;
use super::{ItemView, Level, Office, RecordKey};
use crate::event::Happening;
use crate::ids::{ScheduleId, Subject};
use crate::team::Schedule;
use crate::time::Timestamp;
use crate::work::ItemStatus;

/// How far a schedule has got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScheduleMark {
    pub(super) id: ScheduleId,
    /// Its cron line and time zone. Times that an edit adds to the past were not missed.
    timing: (String, String),
    /// Every time up to this one has been dealt with.
    until: Timestamp,
    last: Option<Timestamp>,
    skipped: u32,
}

/// A schedule, and where it stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScheduleView {
    /// As the team file has it.
    #[serde(flatten)]
    pub schedule: Schedule,
    /// When it next comes due.
    pub next: Option<Timestamp>,
    /// When it last fired.
    pub last: Option<Timestamp>,
    /// How often it has come due since, and was skipped because that work was still open.
    pub skipped: u32,
    /// Its work item, while that is open.
    pub open: Option<ItemView>,
}

impl ScheduleView {
    /// A schedule that no office has run.
    pub fn planned(schedule: &Schedule, now: Timestamp) -> Self {
        Self { schedule: schedule.clone(), next: schedule.next_after(now), last: None, skipped: 0, open: None }
    }
}

impl Office {
    /// Every schedule, in the team file's order.
    pub fn schedules(&self, now: Timestamp) -> Vec<ScheduleView> {
        let view = |schedule: &Schedule| {
            let mark = self.schedules.get(&schedule.id);
            let open = self.scheduler.about(&Subject::Schedule(schedule.id.clone())).last();
            ScheduleView {
                last: mark.and_then(|mark| mark.last),
                skipped: mark.map_or(0, |mark| mark.skipped),
                open: open.map(|item| self.view(item, now)),
                ..ScheduleView::planned(schedule, mark.map_or(now, |mark| mark.until.max(now)))
            }
        };
        self.team.schedules.iter().map(view).collect()
    }

    /// A schedule that is new, or has new times, starts from now. Any other goes on from where it was.
    pub(super) fn plan_schedules(&mut self) {
        let mut stored = std::mem::take(&mut self.schedules);
        for schedule in &self.team.clone().schedules {
            let (id, timing) = (schedule.id.clone(), (schedule.cron.clone(), schedule.timezone.clone()));
            let mark = match stored.remove(&id) {
                Some(mark) if mark.timing == timing => mark,
                earlier => {
                    self.memory.touch(RecordKey::Schedule(id.clone()));
                    ScheduleMark { id, timing, until: self.now, last: earlier.and_then(|it| it.last), skipped: 0 }
                }
            };
            self.keep_mark(schedule, mark);
        }
        stored.into_keys().for_each(|id| self.memory.touch(RecordKey::Schedule(id)));
    }

    fn keep_mark(&mut self, schedule: &Schedule, mark: ScheduleMark) {
        self.timers.set(Timer::Schedule(mark.id.clone()), schedule.next_after(mark.until));
        self.schedules.insert(mark.id.clone(), mark);
    }

    /// Fires once, however many times have passed since `due`.
    pub(super) fn fire_schedule(&mut self, id: ScheduleId, due: Timestamp) {
        let team = self.team.clone();
        let schedule = team.schedules.iter().find(|schedule| schedule.id == id);
        let Some((schedule, mut mark)) = schedule.zip(self.schedules.remove(&id)) else { return };
        let subject = Subject::Schedule(id.clone());
        let under_way = self.scheduler.about(&subject).find(|item| item.status != ItemStatus::Blocked);
        if let Some(item) = under_way.map(|item| item.id) {
            self.log(Level::Info, format!("scheduler: skipped the schedule {id}, since {item} is still open"));
            mark.skipped = mark.skipped.saturating_add(1);
        } else {
            // One bad day must not end a schedule, and its blocked items must not pile up.
            for blocked in self.scheduler.about(&subject).map(|item| item.id).collect::<Vec<_>>() {
                self.cancel(blocked, "The schedule has come due again, and its new round takes over.".to_owned());
            }
            self.raise(Happening::ScheduleDue { schedule: id.clone() }, due.0);
            (mark.last, mark.skipped) = (Some(self.now), 0);
        }
        mark.until = self.now;
        self.memory.touch(RecordKey::Schedule(id));
        self.keep_mark(schedule, mark);
    }
}
