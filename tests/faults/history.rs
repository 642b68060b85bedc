//! What the simulator's history must show, whichever call or late write brought it about.

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use itertools::Itertools;
use switchyard_simulator::{Capacity, Point, ResourceState};

/// The point that stood at `from`, and those after it.
pub fn since(state: &ResourceState, from: DateTime<Utc>) -> &[Point] {
    &state.history[state.history.iter().rposition(|point| point.at <= from).unwrap_or(0)..]
}

pub fn capacity(point: &Point) -> Capacity {
    Capacity { min: point.min, desired: point.desired, max: point.max }
}

pub fn at_least(one: Capacity, other: Capacity) -> bool {
    one.min >= other.min && one.desired >= other.desired && one.max >= other.max
}

pub fn never_falls(state: &ResourceState, from: DateTime<Utc>) -> Result<()> {
    since(state, from).iter().tuple_windows().try_for_each(|(before, after)| {
        ensure!(
            at_least(capacity(after), capacity(before)),
            "{} fell from {} to {}",
            state.name,
            show(before),
            show(after)
        );
        Ok(())
    })
}

pub fn never_below_its_first_values(state: &ResourceState) -> Result<()> {
    let first = &state.history[0];
    state.history.iter().try_for_each(|point| {
        ensure!(
            at_least(capacity(point), capacity(first)),
            "{} was {}, below its first values",
            state.name,
            show(point)
        );
        Ok(())
    })
}

/// The desired count, and the minimum if there is one, stay at `level` or above.
pub fn stays_at(state: &ResourceState, level: u32, from: DateTime<Utc>, until: DateTime<Utc>) -> Result<()> {
    since(state, from).iter().take_while(|point| point.at <= until).try_for_each(|point| {
        let is_held = point.desired >= level && point.min.is_none_or(|min| min >= level);
        ensure!(is_held, "{} was {}, while it was held at {level}", state.name, show(point));
        Ok(())
    })
}

pub fn count_stays_at(state: &ResourceState, level: u32, from: DateTime<Utc>, until: DateTime<Utc>) -> Result<()> {
    since(state, from).iter().take_while(|point| point.at <= until).try_for_each(|point| {
        ensure!(point.desired >= level, "{} was {}, while it carried the load of {level}", state.name, show(point));
        Ok(())
    })
}

fn show(point: &Point) -> String {
    let [min, max] = [point.min, point.max].map(|bound| bound.map_or("-".into(), |bound| bound.to_string()));
    format!("{min}/{}/{max} at {}", point.desired, point.at.format("%T%.3f"))
}
