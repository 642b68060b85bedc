//! Scheduled actions: when they are due, and what they do.

use std::time::Duration;

use super::{Resource, Time};
use crate::{Process, ScheduledAction};

impl ScheduledAction {
    pub fn fires_once(&self) -> bool {
        self.after.is_some() && self.every.is_none()
    }

    /// The first time after `since` that it is due, in a simulator that began at `started`.
    pub fn next_due(&self, started: Time, since: Time) -> Option<Time> {
        let first = started + self.after.or(self.every)?.0;
        let Ok(elapsed) = (since - first).to_std() else { return Some(first) };
        let every = self.every?.0.as_millis();
        Some(first + Duration::from_millis(((elapsed.as_millis() / every + 1) * every) as u64))
    }
}

impl Resource {
    /// A run that is due during a suspension is dropped, and never made up.
    pub(super) fn fire(&mut self, action: &ScheduledAction) {
        let Some((min, max)) = self.bounds().filter(|_| self.allows(Process::ScheduledActions)) else {
            self.schedules_missed += 1;
            return;
        };
        self.schedules_fired += 1;
        let min = action.min.unwrap_or(min.min(action.max.unwrap_or(min)));
        self.spec.desired = action.desired.unwrap_or(self.spec.desired);
        self.set_bounds(min, action.max.unwrap_or(max).max(min));
    }
}
