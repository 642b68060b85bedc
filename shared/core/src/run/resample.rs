//! Samples are up to a minute old, so a prompt fail-back could be sized from the standby as it was before the failover.
//!
//! A failover therefore asks the other Region once. It asks after its first raise, so that the wait for a silent Region
//! passes while tasks start. An ungraceful one that only scales calls nothing there.

use super::{Phase, ResourceStatus, Run, RunStep, State, Work};
use crate::{error::ErrorName, ids::Time};

impl Run {
    pub fn must_resample(&self) -> bool {
        let is_due = self.current().is_some_and(|step| step.work == Work::Scale(Phase::Watch));
        is_due && !self.resampled && self.input.action.is_failover()
    }
}

impl ResourceStatus {
    /// The latest of the samples that it was sized from.
    pub fn last_sample(&self) -> Option<Time> {
        Some(self.goal.as_ref()?.peak.as_ref()?.last_sample)
    }
}

impl RunStep {
    pub fn size_again(&mut self) {
        self.work = Work::Scale(Phase::Size);
        for row in &mut self.rows {
            // Otherwise a raise that fails once would pass for the earlier one, and never be sent again.
            row.raise.granted = None;
            if row.error == Some(ErrorName::NoCapacityEvidence) {
                row.set(State::Pending, "to be sized again");
            }
        }
    }
}
