//! Instants and lengths of time, as operators write and read them.

use std::{fmt, ops::Add, str::FromStr};

use chrono::{DateTime, SecondsFormat, SubsecRound, TimeDelta, Utc};

pub type Time = DateTime<Utc>;

pub fn stamp(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Whole seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub u32);

super::as_text!(Span, "A length of time, such as 20s, 15m or 2h");

impl Span {
    pub const fn minutes(minutes: u32) -> Self {
        Self(minutes * 60)
    }

    pub const fn hours(hours: u32) -> Self {
        Self(hours * 3600)
    }

    /// Rounded up, and zero when `to` is the earlier.
    pub fn between(from: Time, to: Time) -> Self {
        let millis = u64::try_from((to - from).num_milliseconds()).unwrap_or(0);
        Self(u32::try_from(millis.div_ceil(1000)).unwrap_or(u32::MAX))
    }

    /// Between the two times as they are printed, so that a reader's own sums agree with it.
    pub fn elapsed(from: Time, to: Time) -> Self {
        Self::between(from.trunc_subsecs(0), to.trunc_subsecs(0))
    }

    /// Cut to its largest unit, for ages.
    pub fn rough(self) -> Self {
        let unit = [3600, 60].into_iter().find(|unit| self.0 >= *unit).unwrap_or(1);
        Self(self.0 / unit * unit)
    }
}

impl Add<Span> for Time {
    type Output = Time;

    fn add(self, span: Span) -> Time {
        self + TimeDelta::seconds(span.0.into())
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // In lower case, since to the library `15M` is fifteen months.
        let duration = humantime::parse_duration(&text.trim().to_lowercase()).ok();
        duration
            .filter(|duration| duration.subsec_nanos() == 0)
            .and_then(|duration| u32::try_from(duration.as_secs()).ok())
            .map(Self)
            .ok_or_else(|| {
                format!("{text:?} is not a length of time; write whole seconds with a unit, like 20s, 15m or 2h")
            })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [(self.0 / 3600, 'h'), (self.0 / 60 % 60, 'm'), (self.0 % 60, 's')];
        let text: String = parts.iter().filter(|(n, _)| *n > 0).map(|(n, unit)| format!("{n}{unit}")).collect();
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}
