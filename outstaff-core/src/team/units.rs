//! Time and money as a team file writes them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::yaml::TextOr;

/// Ten years. Adding a longer time to a clock's reading could overflow it.
const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

macro_rules! time_unit {
    ($(#[$doc:meta])* $name:ident = $seconds:literal, $unit:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(try_from = "f64")]
        pub struct $name(f64);

        impl $name {
            /// A whole number of them.
            pub const fn new(whole: u16) -> Self {
                Self(whole as f64)
            }

            /// How long it is.
            pub fn duration(self) -> Duration {
                Duration::from_secs_f64(self.0 * $seconds)
            }
        }

        impl TryFrom<f64> for $name {
            type Error = &'static str;

            fn try_from(amount: f64) -> Result<Self, Self::Error> {
                match Duration::try_from_secs_f64(amount * $seconds) {
                    Ok(duration) if duration <= LONGEST => Ok(Self(amount)),
                    _ => Err(concat!("expected a number of ", $unit, ", from 0 up to ten years")),
                }
            }
        }

        /// The number alone.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

time_unit! {
    /// A number of seconds, perhaps with a fraction, and never negative.
    Seconds = 1.0, "seconds"
}

time_unit! {
    /// A number of minutes, perhaps with a fraction, and never negative.
    Minutes = 60.0, "minutes"
}

/// How often something happens: `90s`, `2h`, `1h 30m`, `1d` or `off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Every(Option<Duration>);

serde_as_text!(Every);

impl Every {
    pub(super) const fn hours(hours: u64) -> Self {
        Self(Some(Duration::from_secs(hours * 3600)))
    }

    /// The time between two occurrences, which is never zero; `None` when it is off.
    pub fn duration(self) -> Option<Duration> {
        self.0
    }
}

impl FromStr for Every {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if crate::yaml::switch(text) == Some(false) {
            return Ok(Self(None));
        }
        text.parse::<jiff::Span>()
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .ok()
            .and_then(|signed| Duration::try_from(signed).ok())
            .filter(|duration| (Duration::from_millis(1)..=LONGEST).contains(duration))
            .map(|duration| Self(Some(duration)))
            .ok_or_else(|| "expected a time with its unit, such as `30m`, `2h` or `1d`, or `off`".to_owned())
    }
}

impl fmt::Display for Every {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.and_then(|duration| jiff::SignedDuration::try_from(duration).ok()) {
            Some(duration) => write!(f, "{duration:#}"),
            None => f.write_str("off"),
        }
    }
}

/// A time on a 24-hour clock: `06:30`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeOfDay {
    /// From 0 to 23.
    pub hour: u8,
    /// From 0 to 59.
    pub minute: u8,
}

serde_as_text!(TimeOfDay);

impl FromStr for TimeOfDay {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once(':')
            .filter(|(_, minute)| minute.len() == 2)
            .and_then(|(hour, minute)| Some(Self { hour: hour.parse().ok()?, minute: minute.parse().ok()? }))
            .filter(|time| time.hour < 24 && time.minute < 60)
            .ok_or("expected a time on the 24-hour clock, such as `06:30`")
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.hour, self.minute)
    }
}

/// An amount of US dollars, exact to a millionth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "TextOr<u64>", into = "String")]
pub struct Usd {
    /// The amount in millionths of a dollar.
    pub micros: u64,
}

impl Usd {
    /// In dollars, for a system that takes only floating point.
    pub fn approximately(self) -> f64 {
        self.micros as f64 / 1e6
    }

    /// To the nearest cent, unless it is less than one.
    pub fn rounded(self) -> Self {
        const CENT: u64 = 10_000;
        if self.micros < CENT { self } else { Self { micros: self.micros.saturating_add(CENT / 2) / CENT * CENT } }
    }
}

impl FromStr for Usd {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let amount = text.strip_prefix('$').unwrap_or(text);
        let (dollars, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        let digits = format!("{dollars}{fraction:0<6}");
        let exact = !dollars.is_empty() && fraction.len() <= 6 && digits.bytes().all(|byte| byte.is_ascii_digit());
        let micros = digits.parse().ok().filter(|_| exact);
        micros.map(|micros| Self { micros }).ok_or("expected US dollars, such as `20` or `0.50`")
    }
}

impl TryFrom<TextOr<u64>> for Usd {
    type Error = &'static str;

    fn try_from(written: TextOr<u64>) -> Result<Self, Self::Error> {
        match written {
            TextOr::Text(text) => text.parse(),
            TextOr::Full(dollars) => dollars.to_string().parse(),
        }
    }
}

impl From<Usd> for String {
    fn from(amount: Usd) -> Self {
        amount.to_string()
    }
}

/// With cents, and with further digits only where there are any: `$20.00`, `$0.0015`.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!("{:06}", self.micros % 1_000_000);
        write!(f, "${}.{:0<2}", self.micros / 1_000_000, fraction.trim_end_matches('0'))
    }
}
