//! What a run can do without when the whole of it is too large to store.

use super::{Run, envelope::WORST};
use crate::error::one_line;

/// Room for a reason's figures, which come first.
const SHORT_REASON: usize = 48;

impl Run {
    /// Keeps every state, count and capacity. Only each step's ten worst resources keep their whole reason and writes.
    pub fn abridged(&self) -> Self {
        let mut run = self.clone();
        for step in &mut run.steps {
            if step.ended.is_some() {
                step.rows.iter_mut().for_each(|row| row.health.first_seen.clear());
            }
            let mut rows: Vec<_> = step.rows.iter_mut().collect();
            rows.sort_by_key(|row| row.rank());
            for row in rows.into_iter().skip(WORST) {
                (row.reason, row.health.clue, row.health.cause) = (one_line(&row.reason, SHORT_REASON), None, None);
                row.goal.iter_mut().for_each(|goal| goal.peak = None);
                // The handlers go by the last write.
                row.changes = row.changes.pop().into_iter().collect();
            }
        }
        run
    }
}
