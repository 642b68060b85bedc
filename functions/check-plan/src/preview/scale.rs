//! What a scale step would raise, and whether that would fit.

use std::{cell::RefCell, time::Duration};

use itertools::Itertools;
use switchyard_shared::{
    clock,
    error::{Error, ErrorName, Result, first},
    fleet::{Capacity, Resource, Write},
    ids::{Span, stamp},
    observer::{Fitted, Growth, Observer, each},
    rules::{
        fit::Fit,
        journal::{Entry, Hold},
        raise::Raise,
    },
    run::{Change, ResourceStatus, Run, State},
};

use super::DryRunState;

/// The longest that a dry run waits to learn whether a step fits.
const FITTING: Duration = Duration::from_secs(120);

pub async fn step(observer: &Observer<'_>, run: &mut Run, index: usize, state: &mut DryRunState) -> Result<()> {
    observer.size(run, index).await?;
    let journal = observer.journal().await?;
    let arns = run.steps[index].pending().map(|row| row.arn.clone()).collect_vec();
    let seen = observer.fleet.capacities(&arns).await;
    observer.expect_of(seen.iter().filter_map(|(arn, seen)| Some((arn, &seen.as_ref().ok()?.0))));
    let state = RefCell::new(state);
    let awaited = crate::awaited::awaited_step(observer, run, index).await;
    each(run.steps[index].pending(), async |row| {
        let outlook = observer.outlook(row, seen[&row.arn].clone()?).await;
        let key = row.arn.identity();
        let entry = journal.of(Some(&row.arn))?;
        outlook.judge(row, clock::now())?;
        let resource = &outlook.resource;
        let today = outlook.capacity.clone()?;
        let mut obstacle = outlook.obstacle(row)?;
        if let Some(step) = awaited.as_ref().filter(|_| obstacle.is_some() && outlook.may_lack_only_a_writer()) {
            obstacle = None;
            row.health.cause = Some(format!("too few are healthy, perhaps until step {step} has moved the writer"));
        }
        let before = state.borrow().capacities.get(&key).copied().unwrap_or(today);
        let stored =
            state.borrow().journal.get(&key).or(entry).filter(|entry| entry.is_about(resource.created)).cloned();
        let suspends = observer.must_suspend(row, resource, before, stored.as_ref()).await;
        let mut state = state.borrow_mut();
        let Raise { level, writes } = raise(row, resource, before, obstacle);
        state.growths.push(Growth::of(row, &outlook, level));
        state.capacities.insert(key.clone(), before.after(&writes));
        let hold = Hold::new(&run.input, &run.key, index, row, level, clock::now());
        if let Some(entry) = Entry::with_hold(stored.as_ref(), &row.arn, hold, run.origin.started, before, &writes) {
            row.changes.extend(suspends.then(|| Change::schedule(row.arn.kind(), true, clock::now())));
            state.journal.insert(key, Entry { suspended: entry.suspended || suspends, ..entry });
        }
        Ok(())
    })
    .await;
    Ok(())
}

/// Fails the rows that need more than is free, counting what the earlier steps add. Returns what is in doubt.
pub async fn fit(observer: &Observer<'_>, rows: &mut [ResourceStatus], growths: &[Growth]) -> String {
    let verdicts = tokio::time::timeout(FITTING, Box::pin(observer.fit(growths))).await;
    let verdicts = match verdicts.unwrap_or_else(|_| Err(Error::too_slow())) {
        Ok(verdicts) => verdicts,
        Err(error) => return format!("whether it fits is unknown: {}", error.cause),
    };
    let mut doubts = Vec::new();
    for Fitted { subject, names, fit, fix } in verdicts {
        match fit {
            Fit::Fits => {}
            Fit::Tight(figures) => doubts.push(format!("the run {figures}")),
            Fit::Unknown(error) => doubts.push(format!("the room for {subject} is unknown: {}", error.cause)),
            Fit::Short(figures) => {
                let error = ErrorName::StepTimedOut.because(format!("would wait in vain as the run {figures}"));
                let asking = rows.iter_mut().filter(|row| row.is_live() && names.contains(&row.name));
                asking.for_each(|row| row.record_error(error.clone().fixed_by(fix)));
            }
        }
    }
    doubts.sort();
    first(3, &doubts).join("; ")
}

fn raise(row: &mut ResourceStatus, resource: &Resource, before: Capacity, obstacle: Option<String>) -> Raise {
    let now = clock::now();
    let raise = Raise::of(row, before);
    row.log(before, &raise.writes, now);
    // A real run reads the count again after it has written a higher minimum, which ECS follows in its own time.
    if let ([Write::Bounds { .. }, Write::Desired(_)], Some(last)) = (&raise.writes[..], row.changes.last_mut()) {
        last.after += ", unless the minimum has lifted it by then";
    }
    raise.grant(row);
    if let Some(obstacle) = obstacle.filter(|_| row.is_pending()) {
        row.record_error(ErrorName::StepTimedOut.because(format!("would wait in vain {obstacle}")));
    }
    let samples = row.goal.as_ref().and_then(|goal| goal.peak).map(|peak| {
        let (span, age) = (Span::between(peak.first_sample, peak.last_sample), Span::between(peak.last_sample, now));
        format!(
            "peak {} at {}, from samples that span {} and are {} old",
            peak.count,
            stamp(peak.at),
            span.rough(),
            age.rough()
        )
    });
    let would = match raise.writes[..] {
        _ if !row.is_pending() => row.reason.clone(),
        [] => "would not be written to".into(),
        _ => format!("would be raised to {}", raise.level),
    };
    let trouble = [&row.health.cause, &resource.trouble, &row.health.clue].into_iter().flatten().join("; ");
    let trouble = (!trouble.is_empty()).then(|| format!("today, {trouble}"));
    let reason = [Some(would), samples, trouble].into_iter().flatten().join("; ");
    match row.error {
        Some(error) => row.record_error(error.because(reason)),
        None => row.set(State::Ready, reason),
    }
    raise
}
