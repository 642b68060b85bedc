//! A dry run: each step is judged by the rules of a real run, and its writes are logged instead of sent.

mod release;
mod scale;
mod shifts;

use std::collections::BTreeMap;

use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Error, ErrorName, Result},
    fleet::Capacity,
    observer::{Growth, Observer, each},
    plan::{Accounts, Plan, Plans, needs},
    rules::{
        child::{self, Course},
        journal::Entry,
        shift,
    },
    run::{Envelope, Failure, PlanCall, Run, RunStep, State, Work},
    runtime::{Invocation, span},
};
use tracing::Instrument;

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
            scale::step(observer, run, index, state).await?;
            return Ok(scale::fit(observer, &mut run.steps[index].rows, &state.growths).await);
        }
        Work::Guard => observer.guard(run, index).await?,
        Work::StartShifts(lasts) => {
            let zone = run.zone.clone().ok_or_else(|| Error::transient("a shift needs a zone"))?;
            each(run.steps[index].pending(), async |row| shifts::start(observer, row, &zone.id, lasts, &mark).await)
                .await;
            shift::note_steered(run);
        }
        Work::EndShifts => each(run.steps[index].pending(), async |row| shifts::end(observer, row, &mark).await).await,
        Work::Balance => {
            let would =
                "would wait for the zone's members to be healthy, and for balance if cross-zone load balancing is off";
            run.steps[index].pending().for_each(|row| row.set(State::Ready, would));
        }
        Work::Release => return release::step(observer, run, index, state).await,
    }
    Ok(String::new())
}
