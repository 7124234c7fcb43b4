//! Moments in time. The core is always told the time and never asks for it.

use std::fmt;
use std::ops::{Add, Sub};
use std::time::Duration;

pub use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize};

use crate::failure::Failure;
use crate::text::{clip, printable};

/// Milliseconds since the Unix epoch. Arithmetic saturates, so no setting can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// Reads a date or a time, which is in `zone` unless it says otherwise, or a span before `now` such as `2h`.
    pub fn read(text: &str, now: Self, zone: jiff::tz::TimeZone) -> Result<Self, Failure> {
        let text = text.trim();
        let bare = text.strip_suffix(" UTC");
        let zone = if bare.is_some() { jiff::tz::TimeZone::UTC } else { zone };
        let civil = || bare.unwrap_or(text).parse::<jiff::civil::DateTime>()?.to_zoned_datetime(zone.clone());
        let ago = || {
            let now = jiff::Timestamp::from_millisecond(now.0)?.to_zoned_datetime(zone.clone());
            now.checked_sub(text.parse::<jiff::Span>()?.abs())
        };
        let moment = text.parse::<jiff::Timestamp>().or_else(|_| civil().or_else(|_| ago()).map(|at| at.timestamp()));
        moment.map(|moment| Self(moment.as_millisecond())).map_err(|_| {
            let text = clip(text, 80);
            let message = format!(
                "`{}` is not a time. Write it like `2027-01-31`, `2027-01-31T09:00` or `2h`.",
                printable(&text)
            );
            Failure::new("time.unreadable", message)
        })
    }

    /// How long after `earlier` this is; zero if it is not after.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    /// The day in UTC: `2027-01-02`.
    pub fn date(self) -> String {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default().strftime("%Y-%m-%d").to_string()
    }
}

/// Reads a time as services write it, for `#[serde(deserialize_with)]`.
pub fn rfc3339<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    jiff::Timestamp::deserialize(deserializer).map(|moment| Timestamp(moment.as_millisecond()))
}

fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

/// To the second, in UTC: `2027-01-02 09:58:32 UTC`.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_millisecond(self.0) {
            Ok(moment) => moment.strftime("%Y-%m-%d %H:%M:%S UTC").fmt(f),
            Err(_) => f.write_str("never"),
        }
    }
}
