//! A dry run: each step is judged by the rules of a real run, and its writes are logged instead of sent.

use std::{cell::RefCell, collections::BTreeMap, time::Duration};

use chrono::TimeDelta;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Error, ErrorName, Result, first},
    fleet::{Capacity, Resource, Write},
    ids::{Span, ZoneId, stamp},
    input::Action,
    observer::{Fitted, Growth, Observer, Shifts, each},
    plan::{Accounts, Plan, Plans, Settings, needs},
    rules::{
        child::{self, Course},
        fit::Fit,
        journal::{Entry, Hold},
        live::Live,
        raise::Raise,
        shift::{self, Move},
    },
    run::{Change, Envelope, Failure, PlanCall, ResourceStatus, Run, RunStep, ShiftNote, State, Work},
    runtime::{Invocation, span},
};
use tracing::Instrument;

/// The longest that a dry run waits to learn whether a step fits.
const FITTING: Duration = Duration::from_secs(120);

/// What the earlier steps would have done, by the resource's identity.
#[derive(Default)]
struct DryRunState {
    capacities: BTreeMap<String, Capacity>,
    journal: BTreeMap<String, Entry>,
    growths: Vec<Growth>,
    /// The plans whose steps have been gone through, or are being.
    plans: Vec<String>,
    /// By a plan's name: the first step that would fail in it, or in a plan that it runs.
    failed: BTreeMap<String, String>,
}

pub async fn dry_run(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    let table = aws.table();
    let (mut run, revision) = invocation.load(&table).await?;
    if run.outcome.is_none() {
        let calls = run.steps.iter().filter_map(RunStep::plan_call).flat_map(|call| &call.plans).collect_vec();
        let plans = if calls.is_empty() { Plans::default() } else { table.plans().await? };
        let mut accounts = calls
            .into_iter()
            .filter_map(|name| plans.get(name))
            .flat_map(|it| it.accounts.clone())
            .collect::<Accounts>();
        accounts.extend(run.accounts.clone());
        let (observer, mut state) = (Observer::new(aws, &accounts), DryRunState::default());
        let plan = table.plan(&run.input.plan).await?.plan;
        preview(&observer, &plan, &mut run, None, &mut state).instrument(span(&invocation.run.id)).await;
        offer_once(&mut run);
        run.left_behind = aws.left_behind(&run).await;
        run.conclude(clock::now());
        table.save_run(&run, Some(&revision)).await?;
    }
    tracing::info!(run = invocation.run.id, next = ?run.next(), "dry run");
    Ok(run.envelope(clock::now()))
}

/// Several steps may have the same way out.
fn offer_once(run: &mut Run) {
    let mut offered: Vec<(String, &str)> = Vec::new();
    for RunStep { name, failure, .. } in &mut run.steps {
        let Some(Failure { cause, .. }) = failure else { continue };
        for (command, step) in &offered {
            *cause = cause.replace(command, &format!("the command given for {step}"));
        }
        let commands = cause.split('`').filter(|part| part.starts_with("switchyard "));
        offered.extend(commands.map(|command| (format!("`{command}`"), name.as_str())));
    }
}

/// Goes through every step, past failures too, so that one dry run shows all that is wrong.
/// `behind` is a step of another plan that would fail, and that this whole run would wait for.
async fn preview(observer: &Observer<'_>, plan: &Plan, run: &mut Run, behind: Option<&str>, state: &mut DryRunState) {
    state.plans.push(plan.name.clone());
    let (action, here) = (run.input.action, &run.deployment.region);
    let needs = needs::among(plan.list(action, here), &plan.steps(action, here));
    // The steps of other plans come in between, so a place in the plan is found by its name.
    let names = run.steps.iter().map(|step| step.name.clone()).collect_vec();
    let mut failed: Vec<Option<String>> = vec![None; names.len()];
    while let Some(index) = run.steps.iter().position(|step| step.ended.is_none()) {
        run.steps[index].begin(clock::now());
        let place = names.iter().position(|name| *name == run.steps[index].name).filter(|_| action.is_failover());
        let needed = place.and_then(|place| needs.get(place)).into_iter().flatten();
        let awaited = needed.filter_map(|need| failed.get(*need)?.clone()).next().or(behind.map(String::from));
        let result = step(observer, run, index, awaited.as_deref(), state).await;
        let step = &mut run.steps[index];
        // A dry run polls once, so a transient error is final.
        for row in step.pending() {
            row.error.into_iter().for_each(|error| row.record_error(error.because(row.reason.clone())));
        }
        match (result, &awaited) {
            (Ok(note), Some(awaited)) if step.work.moves_load() => {
                step.finish(format!("{note}, but only once {awaited} passes"), clock::now());
            }
            (Ok(note), _) => step.finish(note, clock::now()),
            (Err(error), _) => step.fail(error, clock::now()),
        }
        if let Some(place) = place {
            failed[place] = match step.plan_call() {
                _ if step.has_failed() && run.typed_above.is_some() => Some(format!("{}/{}", plan.name, step.name)),
                _ if step.has_failed() => Some(step.name.clone()),
                call => call.and_then(|call| state.failed.get(call.plan())).cloned(),
            };
        }
        if step.work == Work::Guard && step.failure.is_some() {
            break;
        }
    }
    state.failed.extend(failed.into_iter().flatten().next().map(|step| (plan.name.clone(), step)));
}

/// Puts the steps of the other plan after the step at `index`, as they would go.
async fn child(
    observer: &Observer<'_>,
    run: &mut Run,
    index: usize,
    call: &PlanCall,
    behind: Option<&str>,
    state: &mut DryRunState,
) -> Result<String> {
    let (aws, name) = (observer.fleet.aws(), call.plan());
    if state.plans.iter().any(|plan| plan == name) {
        return Ok(format!("would share the run of plan {name}"));
    }
    if run.input.action.is_release() && !run.failures().is_empty() {
        return Ok("would be left out, as an earlier step would fail".into());
    }
    let seen = aws.see_child(call, run, &state.plans).await?;
    match child::decide(call, run, &seen, clock::now()) {
        Course::Start(_) | Course::Wait(_) => {}
        Course::Join => return Ok(format!("would join the run of plan {name} that is going")),
        Course::Pass(_)
            if call.input.action.is_failover()
                && !Box::pin(crate::standing::read(aws, &call.plans)).await?.is_whole() => {}
        Course::Pass(why) | Course::Leave(why) => return Ok(format!("would start nothing: {why}")),
        Course::Overtaken(why) => return Err(ErrorName::Superseded.because(why)),
    }
    let plan = observer.table.plan(name).await?.plan;
    let mut child = aws.compile(&plan, call.input.clone(), run.key.clone(), None).await?;
    let typed = if run.resumes.is_some() { run.input.clone().as_resume() } else { run.input.clone() };
    child.typed_above = run.typed_above.clone().or(Some(typed.into()));
    Box::pin(preview(observer, &plan, &mut child, behind, state)).await;
    let named = |own: &str| if own.contains('/') { own.to_owned() } else { format!("{name}/{own}") };
    for step in &mut child.steps {
        step.name = named(&step.name);
        step.rows.iter_mut().for_each(|row| row.name = named(&row.name));
    }
    // Those after a guard that failed were not reached.
    run.steps.splice(index + 1..index + 1, child.steps.into_iter().filter(|step| step.ended.is_some()));
    let kept = child.counts_kept.map(|why| format!(", and keep its desired counts, because {why}")).unwrap_or_default();
    Ok(format!("would run `{}`{kept}", call.input.words()))
}

async fn step(
    observer: &Observer<'_>,
    run: &mut Run,
    index: usize,
    behind: Option<&str>,
    state: &mut DryRunState,
) -> Result<String> {
    let (mark, timeout) = (run.shift_mark(), run.steps[index].timeout);
    match run.steps[index].work.clone() {
        Work::Hook(hook) => {
            observer.fleet.clients(&hook.function).await?.function_is_usable(hook.function.as_str()).await?;
            return Ok(format!("would call {} for up to {timeout}", hook.function));
        }
        Work::Approval(_) => return crate::judge::approval::dry_run(&run.steps[index], &run.deployment),
        Work::Switch(work) => return switchyard_shared::switch::dry_run(&work.switch, observer, run, index).await,
        Work::Plan(call) => return child(observer, run, index, &call, behind, state).await,
        Work::StartPlans => return Ok("would start the other plans' runs".into()),
        Work::Trial(_) => return Ok("would prove its permissions, with a write that changes nothing".into()),
        Work::Refresh => return Ok("would read the other Region afresh".into()),
        Work::Scale(_) => {
            scale(observer, run, index, state).await?;
            return Ok(fit(observer, &mut run.steps[index].rows, &state.growths).await);
        }
        Work::Guard => observer.guard(run, index).await?,
        Work::StartShifts(lasts) => {
            let zone = run.zone.clone().ok_or_else(|| Error::transient("a shift needs a zone"))?;
            each(run.steps[index].pending(), async |row| start_shift(observer, row, &zone.id, lasts, &mark).await)
                .await;
            shift::note_steered(run);
        }
        Work::EndShifts => each(run.steps[index].pending(), async |row| end_shift(observer, row, &mark).await).await,
        Work::Balance => {
            let would =
                "would wait for the zone's members to be healthy, and for balance if cross-zone load balancing is off";
            run.steps[index].pending().for_each(|row| row.set(State::Ready, would));
        }
        Work::Release => return release(observer, run, index, state).await,
    }
    Ok(String::new())
}

async fn scale(observer: &Observer<'_>, run: &mut Run, index: usize, state: &mut DryRunState) -> Result<()> {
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
async fn fit(observer: &Observer<'_>, rows: &mut [ResourceStatus], growths: &[Growth]) -> String {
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

async fn start_shift(
    observer: &Observer<'_>,
    row: &mut ResourceStatus,
    zone: &ZoneId,
    lasts: Span,
    mark: &str,
) -> Result<()> {
    let managed = observer.managed(&row.arn).await?.ok_or_else(shift::not_opted_in)?;
    let now = clock::now();
    let (would, ours, expires) = match managed.next_move(zone, mark, now + lasts - TimeDelta::seconds(1))? {
        Move::Rely(other) => (format!("would rely on {}", other.describe(mark)), other.is_ours(mark), other.expires),
        Move::Start | Move::Extend(_) => {
            row.log_once(Change::shift(managed.ours(mark), Some((zone, lasts)), now));
            (format!("would be shifted away from {zone} for {lasts}"), true, Some(now + lasts))
        }
    };
    row.shift = Some(ShiftNote { ours, expires, moves_traffic: None, effect_unknown: false });
    row.set(State::Ready, would);
    Ok(())
}

async fn end_shift(observer: &Observer<'_>, row: &mut ResourceStatus, mark: &str) -> Result<()> {
    let managed = observer.shifts_on(&row.arn).await?;
    row.set(State::Skipped, "not shifted");
    if let Some(ours) = managed.ours(mark) {
        row.log_once(Change::shift(Some(ours), None, clock::now()));
        row.set(State::Ready, format!("would cancel {}", ours.describe(mark)));
    }
    managed.anothers(mark).map_or(Ok(()), |other| Err(shift::still_shifted(other, mark)))
}

async fn release(observer: &Observer<'_>, run: &mut Run, index: usize, state: &DryRunState) -> Result<String> {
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
