//! Capacity can go after its step has passed, so scale steps are checked again before anything relies on them.

use super::{Phase, Run, RunStep, State, Work};
use crate::ids::{Span, Time};

/// A scale step that passed more recently than this is not checked again before a step that moves load.
const VERDICT_STANDS: Span = Span::minutes(1);

impl Run {
    /// After the approval at `index`, which a person may have taken any time to give.
    pub fn recheck_after_approval(&mut self, index: usize) {
        let earlier = self.steps[..index].iter_mut().filter(|step| step.can_be_rechecked());
        earlier.for_each(|step| step.reopen("checked again after an approval"));
    }

    /// Before the step at `index` first acts. Returns whether any scale step now comes first. Each does so only once,
    /// since checking a large fleet can itself take over a minute.
    pub fn recheck_before_acting(&mut self, index: usize, now: Time) -> bool {
        let (earlier, [step, ..]) = self.steps.split_at_mut(index) else { return false };
        if !step.work.moves_load() || step.began.is_some() {
            return false;
        }
        let is_old = |it: &RunStep| it.can_be_rechecked() && it.ended.is_some_and(|at| at + VERDICT_STANDS <= now);
        let mut any = false;
        for (place, old) in earlier.iter_mut().enumerate().filter(|(_, it)| is_old(it)) {
            if step.rechecked.insert(place) {
                old.reopen(&format!("checked again before {}", step.name));
                any = true;
            }
        }
        step.is_cleared &= !any;
        any
    }

    /// The step that is due, if it is a check again that has had no poll yet.
    pub fn due_recheck(&self) -> Option<usize> {
        self.position().filter(|index| self.steps[*index].began.is_some() && self.steps[*index].clock.is_none())
    }
}

impl RunStep {
    pub(super) fn can_be_rechecked(&self) -> bool {
        matches!(self.work, Work::Scale(_)) && !self.skipped
    }

    fn reopen(&mut self, why: &str) {
        (self.work, self.clock, self.ended, self.polls) = (Work::Scale(Phase::Watch), None, None, 0);
        self.note = why.into();
        for row in self.rows.iter_mut().filter(|row| row.is_live()) {
            row.set(State::Pending, "to be checked again");
        }
    }
}
