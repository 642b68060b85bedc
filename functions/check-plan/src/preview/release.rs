//! What a release would give back, of the stored holds and of those that the earlier steps would have made.

use std::collections::BTreeMap;

use itertools::Itertools;
use switchyard_shared::{
    clock,
    error::{ErrorName, Result},
    fleet::{Capacity, Resource},
    input::Action,
    observer::{Observer, Shifts},
    plan::Settings,
    rules::{journal::Entry, live::Live},
    run::{Change, ResourceStatus, Run, State},
};

use super::DryRunState;

pub async fn step(observer: &Observer<'_>, run: &mut Run, index: usize, state: &DryRunState) -> Result<String> {
    let unshifts = run.input.action == Action::Unshift;
    if unshifts && !run.failures().is_empty() {
        return Ok("would keep the holds".into());
    }
    let read = async |name: &str| Observer::live(observer.fleet.aws(), &observer.table.plan(name).await?.plan).await;
    let live = async |name: &str| read(name).await.unwrap_or_else(|error| Live::unasked(error.cause));
    let stored = observer.holds(run, index, live).await?.into_iter().map(|(key, entry)| (key, entry.value));
    let mut entries: BTreeMap<_, _> = stored.collect();
    for (key, entry) in state.journal.iter().sorted_by_key(|(key, _)| *key) {
        let Some(hold) = entry.holds.iter().find(|hold| hold.is_released_by(run)) else { continue };
        let stored = entries.insert(key.clone(), entry.clone());
        if stored.is_none() {
            run.steps[index].rows.push(ResourceStatus::of(&hold.name, &entry.arn, Settings::default()));
        }
    }

    let shifts = if unshifts && !entries.is_empty() { Some(Shifts::read(observer, run).await?) } else { None };
    let arns = run.steps[index].pending().map(|row| row.arn.clone()).collect_vec();
    let capacities = observer.fleet.capacities(&arns).await;
    let mut rows = std::mem::take(&mut run.steps[index].rows);
    for row in rows.iter_mut().filter(|row| row.is_pending()) {
        let seen = capacities[&row.arn].clone();
        if let (Some(shifts), Ok((resource, _))) = (&shifts, &seen)
            && let Err(refusal) = shifts.none_around(&row.arn, resource).await
        {
            row.record_error(refusal);
            continue;
        }
        let key = row.arn.identity();
        match seen {
            Ok((resource, _)) if !entries[&key].is_about(resource.created) && !state.capacities.contains_key(&key) => {
                row.set(State::Ready, "would be released; it was deleted, and the new resource would be left as it is");
            }
            Ok((Resource { unread_bounds: Some(error), .. }, _)) if entries[&key].wrote_bounds() => {
                row.record_error(error)
            }
            Ok((resource, today)) => {
                let today = entries[&key].to_release(&resource, today);
                let raised = state.capacities.get(&key).copied();
                let is_suspended = resource.setup.schedule_suspended || raised.is_some();
                lower(run, row, entries[&key].clone(), raised.unwrap_or(today), is_suspended)
            }
            Err(gone) if gone.name == ErrorName::ResourceUnusable => {
                row.set(State::Ready, "would be released; it no longer exists");
            }
            Err(error) => row.record_error(error),
        }
    }
    run.steps[index].rows = rows;
    Ok(if entries.is_empty() { "no capacity is held".into() } else { String::new() })
}

/// Every round of a release, as if each poll showed the writes before it.
fn lower(run: &Run, row: &mut ResourceStatus, mut entry: Entry, mut capacity: Capacity, is_suspended: bool) {
    loop {
        let (remaining, step) = entry.released_by(run, capacity, clock::now());
        entry.note(capacity, &step.writes);
        row.log(capacity, &step.writes, clock::now());
        if step.writes.is_empty() {
            let resumes = is_suspended && remaining.resumes_schedule();
            row.changes.extend(resumes.then(|| Change::schedule(row.arn.kind(), false, clock::now())));
            return row.set(State::Ready, format!("would be {}", remaining.verdict(capacity, &step)));
        }
        capacity = capacity.after(&step.writes);
    }
}
