//! Whether a resource is ready, and if not, why. Evidence that is missing never counts in its favour.

use chrono::TimeDelta;
use itertools::Itertools;

pub use super::health::checks_targets;
use super::{
    health::{Tally, tally},
    members::units,
};
use crate::{
    fleet::{Avoid, Evidence, Member, Resource, Rollout, Target},
    ids::Time,
    run::{Counts, ResourceStatus, State},
};

/// How long a health verdict stands while the counts behind it do not change.
pub const VERDICT_LIFE: TimeDelta = TimeDelta::minutes(1);

fn required(row: &ResourceStatus) -> u32 {
    row.goal.as_ref().map_or(u32::MAX, |goal| goal.required)
}

pub(super) fn counts_met(row: &ResourceStatus, resource: &Resource) -> bool {
    resource.desired.min(resource.running) >= required(row)
}

/// Its counts were short when it was last read, and are met now.
pub fn has_just_met_counts(row: &ResourceStatus, resource: &Resource) -> bool {
    let was_short = row.counts.is_none_or(|was| was.desired.min(was.running) < required(row));
    was_short && counts_met(row, resource)
}

/// Whether this poll should read more than the counts.
pub fn wants_evidence(row: &ResourceStatus, resource: &Resource, now: Time) -> bool {
    let unchanged = row.counts.is_some_and(|was| (was.desired, was.running) == (resource.desired, resource.running));
    if row.state == State::Ready {
        return !unchanged;
    }
    // While the counts are short, an occasional read still shows targets that will never turn healthy.
    counts_met(row, resource)
        || row.zone.avoid.is_some()
        || row.health.examined.is_none_or(|at| now - at >= VERDICT_LIFE)
}

/// A required count of zero needs no answer from the load balancer.
pub fn wants_targets(row: &ResourceStatus, resource: &Resource) -> bool {
    checks_targets(&row.settings, resource) && (required(row) > 0 || row.zone.avoid.is_some())
}

/// Whether to list the members, the most costly read. True if they could change the verdict or the count.
pub fn wants_members(row: &ResourceStatus, resource: &Resource, evidence: &Evidence) -> bool {
    if row.zone.avoid.is_some() || evidence.shifted.is_some() {
        return true;
    }
    if !checks_targets(&row.settings, resource) {
        return required(row) > 0 && resource.running > 0;
    }
    let healthy =
        |group: &String| evidence.targets.get(group).map_or(0, |all| all.iter().filter(|t| t.is_healthy()).count());
    let at_most =
        resource.pools.iter().map(|pool| pool.target_groups.iter().map(healthy).sum::<usize>()).min().unwrap_or(0);
    // With more targets than members, some targets belong to something else and must not count.
    let crowded = |all: &Vec<Target>| {
        all.iter().filter(|t| t.state != "draining").count() > resource.desired.max(resource.running) as usize
    };
    let has_strangers = at_most > resource.running as usize || (at_most > 0 && evidence.targets.values().any(crowded));
    has_strangers || (at_most >= required(row) as usize && counts_met(row, resource))
}

/// Gives a live row its verdict. `evidence` is None when the poll read only the counts.
pub fn judge(row: &mut ResourceStatus, resource: &Resource, evidence: Option<&Evidence>, now: Time) {
    let (desired, running) = (resource.desired, resource.running);
    let Some(evidence) = evidence else {
        if row.state != State::Ready {
            let healthy = row.counts.and_then(|was| was.healthy).map(|healthy| healthy.min(running));
            row.counts = Some(Counts { desired, running, healthy });
            let reason = short_of_counts(row, resource);
            row.set(State::Pending, reason);
        }
        return;
    };

    let avoid = Avoid::both(row.zone.avoid.clone(), evidence.shifted.as_ref());
    let Tally { healthy, young, checked, place, trouble } = tally(row, resource, evidence, avoid.as_ref(), now);
    row.counts = Some(Counts { desired, running, healthy: Some(healthy) });
    row.health.examined = Some(now);
    row.health.clue = trouble.as_ref().map(|trouble| place.iter().chain([trouble]).join(": "));
    if let Some(avoid) = &avoid {
        let members = evidence.members.as_deref().unwrap_or_default();
        grow(row, avoid, members, (healthy + young).saturating_sub(surplus(resource, members)));
    }

    let required = required(row);
    let target = row.goal.as_ref().map_or(0, |goal| goal.target);
    let outside = avoid.map(|avoid| format!(" outside {}", avoid.zones.iter().join(", "))).unwrap_or_default();
    let measure = if checked { "healthy" } else { "running" };
    let figure = match healthy > target {
        true => format!("{healthy} {measure}{outside}, {required} required"),
        false => format!("{healthy} of {target} {measure}{outside}{}", lowered(row)),
    };
    let proven = required == 0 || evidence.members.is_some();
    if !counts_met(row, resource) {
        let reason = short_of_counts(row, resource);
        row.set(State::Pending, reason);
    } else if healthy < required || !proven {
        let place = place.map(|place| format!(" in {place}")).unwrap_or_default();
        let trouble = trouble.map(|trouble| format!(" ({trouble})")).unwrap_or_default();
        let also = resource.trouble.iter().chain(&row.health.cause).map(|trouble| format!("; {trouble}")).join("");
        row.set(State::Pending, format!("{figure}{place}{trouble}{also}"));
    } else if needs_raise(row) {
        row.set(State::Pending, format!("{figure}, but the raise to {} is not written yet", row.raise.request));
    } else if let Some(why) = &resource.unsettled {
        row.set(State::Pending, format!("{figure}, but {why}"));
    } else if desired < row.raise.needed {
        let needed = row.raise.needed;
        row.set(State::Pending, format!("{figure}, but desired is {desired}, below the {needed} that keeps it so"));
    } else {
        let short = (healthy < target).then(|| "short of the target".into());
        let unpinned = row.raise.unpinned.as_ref().map(|(why, _)| {
            format!("its minimum and maximum could not be set, so a scaling policy may lower the count: {why}")
        });
        let unsuspended = row
            .raise
            .unsuspended
            .as_ref()
            .map(|why| format!("{} may lower the count: {why}", row.arn.traits().calls.unsuspended));
        let older = match resource.rollout {
            Rollout::Failed => Some("its last deployment has failed, so it may run an older version".into()),
            _ if row.health.rolled_back => Some("its deployment was rolled back, so it runs an older version".into()),
            _ => None,
        };
        let unchecked = unchecked(row, resource).map(Into::into);
        let parts = [Some(figure), short, older, reverted(row), unchecked, unpinned.or(unsuspended)];
        row.set(State::Ready, parts.into_iter().flatten().join("; "));
    }
}

/// The request is not in force: it is new, has grown, was reverted, or its write failed.
pub fn needs_raise(row: &ResourceStatus) -> bool {
    row.is_live() && row.raise.request > 0 && row.raise.granted.is_none()
}

/// What follows a figure out of the target, when less than the target will do.
fn lowered(row: &ResourceStatus) -> String {
    let lowered = row.goal.as_ref().filter(|goal| goal.required < goal.target);
    lowered.map(|goal| format!(" ({} required)", goal.required)).unwrap_or_default()
}

fn reverted(row: &ResourceStatus) -> Option<String> {
    row.raise.reverted_by.as_ref().map(|manager| format!("raised again after {manager} put it back"))
}

fn unchecked(row: &ResourceStatus, resource: &Resource) -> Option<&'static str> {
    match (resource.pools.is_empty(), resource.classic) {
        (true, false) => Some("target health skipped: no load balancer"),
        (true, true) => Some("target health skipped: Classic load balancer"),
        _ => (!row.settings.check_targets).then_some("target health skipped: waitELBTargetGroupHealthy is disabled"),
    }
}

fn short_of_counts(row: &ResourceStatus, resource: &Resource) -> String {
    let (required, running) = (required(row), resource.running);
    let state = row.arn.traits().counted_as;
    let figure = match resource.desired {
        desired if desired < required => format!("desired is {desired}, below {required}; {running} {state}"),
        _ => format!("{running} of {} {state}{}", row.goal.as_ref().map_or(required, |it| it.target), lowered(row)),
    };
    let pending = (resource.pending > 0).then(|| format!("{} pending", resource.pending));
    [
        &Some(figure),
        &pending,
        &reverted(row),
        &row.health.cause,
        &resource.trouble,
        &resource.unsettled,
        &row.health.clue,
    ]
    .into_iter()
    .flatten()
    .join("; ")
}

/// Units beyond the desired count, any of which may be about to stop. A group keeps an overshoot of under one instance.
fn surplus(resource: &Resource, members: &[Member]) -> u32 {
    let surplus = resource.running.saturating_sub(resource.desired);
    if members.iter().any(|member| member.weight <= surplus) { surplus } else { 0 }
}

/// Asks for enough that the target fits outside the avoided zones. A shift whose other zones suffice asks for nothing.
fn grow(row: &mut ResourceStatus, avoid: &Avoid, members: &[Member], lasting: u32) {
    let Some(goal) = row.goal.as_ref().filter(|goal| row.raise.request > 0 || lasting < goal.target) else { return };
    let is_avoided = |member: &Member| member.zone.as_ref().map(|zone| avoid.zones.contains(zone));
    let inside = units(members.iter().filter(|member| is_avoided(member) == Some(true)));
    let outside = units(members.iter().filter(|member| is_avoided(member) == Some(false)));
    // A service may use fewer zones than it seemed to have. Once the request is placed, its real spread shows that.
    let is_placed = row.raise.granted.is_some_and(|granted| inside + outside >= granted);
    let skewed = !avoid.steered && is_placed && (1..goal.target).contains(&outside);
    // Twice the target is enough for two zones. The cap also stops growth when only the avoided zone has room.
    let most = goal.target.max(row.zone.base.unwrap_or(0)).saturating_mul(2);
    let capacity = |wanted: u32| {
        let as_placed = if skewed { wanted.saturating_mul(inside + outside).div_ceil(outside).min(most) } else { 0 };
        with_zones_left_out(wanted, avoid, inside).max(as_placed)
    };
    let request = capacity(goal.target);
    let needed = capacity(goal.required);
    if request > row.raise.request {
        row.raise.request = request;
        row.raise.needed = needed;
        row.raise.granted = None;
    }
}

/// The capacity that puts `wanted` outside the avoided zones, given the units that are `inside` them.
pub fn with_zones_left_out(wanted: u32, avoid: &Avoid, inside: u32) -> u32 {
    if avoid.steered {
        return wanted.saturating_add(inside);
    }
    let others = u64::from(avoid.of).saturating_sub(avoid.zones.len() as u64).max(1);
    u32::try_from((u64::from(wanted) * u64::from(avoid.of)).div_ceil(others)).unwrap_or(u32::MAX)
}
