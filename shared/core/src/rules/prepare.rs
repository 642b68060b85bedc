//! The end of a preparation, whose time is up.

use super::journal::Hold;
use crate::{
    ids::{Span, Starter, Time, fingerprint, stamp},
    input::{Action, Input},
};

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
