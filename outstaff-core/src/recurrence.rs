//! Times that come again, by the clock of some place.

use croner::Cron;
use croner::errors::CronError;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::{TimeZone, TimeZoneDatabase};

use crate::team::Schedule;
use crate::time::Timestamp;

/// Reads a cron line of five fields.
pub(crate) fn parse(cron: &str) -> Result<Cron, CronError> {
    CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).build().parse(cron)
}

/// The first time after `moment` that a cron line names, if there is one. A time of day that a change of the clocks
/// repeats comes once, and one that it skips comes as the gap ends.
pub(crate) fn next_after(cron: &str, zone: TimeZone, moment: Timestamp) -> Option<Timestamp> {
    let from = jiff::Timestamp::from_second(moment.0.div_euclid(1000)).ok()?.to_zoned_datetime(zone);
    let next = parse(cron).ok()?.find_next_occurrence(&from, false).ok()?;
    Some(Timestamp(next.timestamp().as_millisecond())).filter(|&next| next > moment)
}

impl Schedule {
    /// When it next comes due after `moment`; `None` for a day that no year has.
    pub fn next_after(&self, moment: Timestamp) -> Option<Timestamp> {
        next_after(&self.cron, self.zone()?, moment)
    }

    /// A moment as the clocks of its time zone show it: `Mon 2027-01-04 09:00 CET`.
    pub fn local_time(&self, moment: Timestamp) -> String {
        let local = jiff::Timestamp::from_millisecond(moment.0).ok().zip(self.zone());
        let shown =
            |(at, zone): (jiff::Timestamp, _)| at.to_zoned_datetime(zone).strftime("%a %Y-%m-%d %H:%M %Z").to_string();
        local.map_or_else(|| moment.to_string(), shown)
    }

    fn zone(&self) -> Option<TimeZone> {
        TimeZoneDatabase::bundled().get(&self.timezone).ok()
    }
}
