//! Scheduled actions that would undo a raise. AWS can only suspend all of a resource's actions, those that raise it too.

use super::raise::Raise;
use crate::{
    fleet::{Capacity, Scheduled},
    run::ResourceStatus,
};

/// Who has suspended a resource's scheduled actions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SuspendedBy {
    Nobody,
    Owner,
    /// The journal says so, even if someone has resumed them since.
    Switchyard,
}

/// The first action that would set a value below a hold's `level`, or the maximum below its `headroom`.
pub fn undercutting(actions: &[Scheduled], level: u32, headroom: u32) -> Option<&Scheduled> {
    let is_below = |value: Option<u32>, least: u32| value.is_some_and(|value| value < least);
    let undercuts = |action: &&Scheduled| {
        is_below(action.min, level) || is_below(action.desired, level) || is_below(action.max, level.max(headroom))
    };
    actions.iter().find(undercuts).filter(|_| level > 0)
}

/// Whether the row's raise needs the `actions` suspended. If so, its request grows to stand in for those that raise.
pub fn must_suspend(row: &mut ResourceStatus, now: Capacity, actions: &[Scheduled], by: SuspendedBy) -> bool {
    row.raise.scheduled = 0;
    let raise = Raise::of(row, now);
    let headroom = if row.settings.raise_maximum { row.raise.headroom } else { 0 };
    let is_needed = match by {
        SuspendedBy::Nobody => undercutting(actions, raise.level, headroom).is_some(),
        SuspendedBy::Owner => false,
        SuspendedBy::Switchyard => true,
    };
    // The call that suspends would pull a desired count that is above the maximum down to it.
    let after = now.after(&raise.writes);
    if !is_needed || after.bounds.is_none_or(|bounds| after.desired > bounds.max) {
        return false;
    }
    row.raise.scheduled = actions.iter().filter_map(|action| action.min.max(action.desired)).max().unwrap_or(0);
    true
}
