//! What a Region's failovers have done, and the questions that compare two Regions by it.

use serde::{Deserialize, Serialize};

use crate::ids::Time;

/// A summary of a Region's lock. The other Region reads it, and keeps a copy for when this one is silent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Failovers {
    /// Of `activate` and `deactivate` alike.
    #[serde(flatten)]
    pub any: Moves,
    pub deactivations: Moves,
    /// When the latest took the lock.
    pub begun: Option<Time>,
    /// When the last hook, database or traffic step ended. A hook may do its work at any time before that.
    pub moving_until: Option<Time>,
    /// When the latest that a trigger started took the lock.
    pub triggered: Option<Time>,
    /// When a `restore` last lowered what an unfinished one had raised.
    pub given_up: Option<Time>,
    /// The one that last acted failed, and is known to have written nothing. Earlier acts are in `moving_until`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub moved_nothing: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Moves {
    /// When one last started a hook, database or traffic step. One with no such step acts by succeeding.
    #[serde(rename = "movedLoad")]
    pub acted: Option<Time>,
    /// When the latest recovery began that succeeded, and skipped none of its moves.
    #[serde(rename = "completedFailover")]
    pub completed: Option<Time>,
}

impl Failovers {
    /// When one last began or acted.
    pub fn latest(&self) -> Option<Time> {
        [self.begun, self.any.acted, self.any.completed].into_iter().flatten().max()
    }

    /// Those that take the load from the other Region. In an active/active plan, an `activate` only shares it.
    pub fn taking(&self, is_active_active: bool) -> Moves {
        if is_active_active { self.deactivations } else { self.any }
    }

    pub fn was_given_up_after(&self, time: Time) -> bool {
        is_after(self.given_up, time)
    }
}

/// Whether `event` has happened, and later than `time`.
pub fn is_after(event: Option<Time>, time: Time) -> bool {
    event.is_some_and(|at| at > time)
}
