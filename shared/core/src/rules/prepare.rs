//! The end of a preparation: when it is released, and whether that lowers its counts.

use super::{journal::Hold, live::Live, lock::Lock};
use crate::{
    error::{Result, one_line},
    ids::{Region, Span, Starter, Time, fingerprint, stamp},
    input::{Action, Input},
};

/// What says whether a prepared Region has the load, or is about to get it.
pub struct Signs<'a> {
    pub here: &'a Region,
    /// When the oldest of the holds was taken.
    pub prepared: Time,
    pub lock: Option<&'a Lock>,
    /// When the other Region's latest completed failover began.
    pub left: Option<Time>,
    pub live: &'a Live,
    /// The names of the plan's trigger alarms that are in `ALARM`.
    pub firing: Result<Vec<String>>,
}

impl Signs<'_> {
    /// None if the counts may be lowered.
    pub fn why_counts_are_kept(&self) -> Option<String> {
        let Self { here, live, .. } = self;
        let is_open = self.lock.is_some_and(|lock| lock.open_failover.is_some());
        let failover = self.lock.and_then(Lock::last_failover).filter(|at| is_open || *at >= self.prepared);
        if failover > self.left {
            return Some(format!("a failover to {here} has begun"));
        }
        if live.regions.contains(*here) {
            return Some(format!("{here} is live ({})", live.evidence.join("; ")));
        }
        live.silence().or_else(|| match &self.firing {
            Ok(firing) => firing.first().map(|name| format!("the trigger alarm {} is in ALARM", one_line(name, 255))),
            Err(error) => Some(format!("the plan's trigger alarms could not be read ({})", error.cause)),
        })
    }
}

/// The name and input of the execution that releases a plan's expired holds. Step Functions starts each name once, so
/// the name changes when it is time for another try: after 1, 3, 7 and 15 minutes, and then hourly.
pub fn expiry<'a>(plan: &str, holds: impl Iterator<Item = &'a Hold>, now: Time) -> Option<(String, Input)> {
    let until = holds.filter(|hold| hold.plan == plan && hold.has_expired(now)).filter_map(|hold| hold.until).max()?;
    let minutes = Span::between(until, now).0 / 60;
    let attempt = (minutes + 1).ilog2().min(4) + minutes / 60;
    let prefix = Starter::Trigger.prefix();
    let name = format!("{prefix}{plan:.40}-expiry-{}", fingerprint(&format!("{plan} {until} {attempt}")));
    let comment = Some(format!("The preparation's time was up at {}", stamp(until)));
    Some((name, Input { expired: true, comment, ..Input::new(plan, Action::Restore) }))
}
