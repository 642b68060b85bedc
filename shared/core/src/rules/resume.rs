//! The ways to go on with a run by `resume`: as it is, with consent to lose data, with less, or past a hook.

use itertools::Itertools;

use super::consent::{self, TO_LOSE_DATA};
use crate::{
    error::ErrorName,
    ids::{Span, Time},
    input::{Action, Input},
    run::{ResourceStatus, Run, RunStep, Shortfall, State, Work},
};

/// A scale step that has gained no healthy member for this long may gain no more.
const STALLED_AFTER: Span = Span::minutes(2);
/// The same, once each resource has gained some, and so is not waiting for its first to start.
const STALLED_AFTER_A_GAIN: Span = Span::minutes(1);
/// With more resources in trouble than this, going on without them is no advice.
const MOST_SHORT: usize = 10;

/// A `resume`, and what it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct WayOn {
    pub purpose: String,
    pub input: Input,
}

/// For a run that has failed or was stopped, the likeliest first.
pub fn after_failure(run: &Run) -> Vec<WayOn> {
    let causes = run.failures().into_iter().map(|failure| failure.cause).join(". ");
    // A step that needs more consent says so itself, and trying again is then no way past it.
    let purpose = match run.input.action {
        _ if causes.contains("`switchyard resume ") => "If the cause has passed, to try again",
        Action::Drill => "To drill again",
        _ => "To go on",
    };
    let again = Some(WayOn { purpose: purpose.into(), input: resume(run) });
    let losing =
        consent::asked_for(&causes, &run.input.plan).map(|input| WayOn { purpose: TO_LOSE_DATA.into(), input });
    let first = if run.other_was_silent() { [losing, again] } else { [again, losing] };

    let failed = run.steps.iter().filter(|step| step.has_failed()).collect_vec();
    let hooks = failed.iter().filter(|step| matches!(step.work, Work::Hook(_)));
    let skip_steps = hooks.map(|step| step.name.clone()).collect_vec();
    let by_hand = (!skip_steps.is_empty()).then(|| WayOn {
        purpose: format!("Once you have done {} by hand", skip_steps.join(" and ")),
        input: Input { skip_steps, ..resume(run) },
    });
    let less = if run.input.action.is_release() { leaving_out(run, &failed) } else { with_less(run, &failed) };
    first.into_iter().chain([less, by_hand]).flatten().collect()
}

/// For a run that waits for approval of a move that would then be refused.
pub fn before_approval(run: &Run) -> Option<WayOn> {
    let lags = run.waiting_approvals().into_iter().flat_map(|(step, _)| step.lag_lines()).join(". ");
    let input = consent::asked_for(&lags, &run.input.plan)?;
    Some(WayOn { purpose: format!("{TO_LOSE_DATA}, run this, and approve when it asks again"), input })
}

/// For a run that is going.
pub fn when_stalled(run: &Run, now: Time) -> Option<WayOn> {
    with_less(run, &stalled(run, now)).filter(|_| !run.input.action.is_release())
}

/// What holds a run back, by the names that a plan which runs this one gives its resources.
pub fn shortfalls_for_parent(run: &Run, now: Time) -> Vec<Shortfall> {
    let failed = run.steps.iter().filter(|step| step.has_failed()).collect();
    let steps = if run.outcome.is_some() { failed } else { stalled(run, now) };
    shortfalls(&steps, &format!("{}/", run.input.plan)).unwrap_or_default()
}

fn resume(run: &Run) -> Input {
    Input::new(&run.input.plan, Action::Resume)
}

fn stalled(run: &Run, now: Time) -> Vec<&RunStep> {
    let has_stalled = |step: &&RunStep| {
        let has_gained = |row: &&ResourceStatus| row.before.is_some_and(|before| healthy(row) > before.desired);
        let after = if unready(&[step]).iter().all(has_gained) { STALLED_AFTER_A_GAIN } else { STALLED_AFTER };
        let changed = step.timeline.last().map(|mark| mark.at).max(step.clock);
        // The other plan's run has judged its own steps.
        step.plan_call().is_some() || changed.is_some_and(|at| at + after <= now)
    };
    run.active().into_iter().map(|(_, step)| step).filter(has_stalled).collect()
}

fn unready<'a>(steps: &[&'a RunStep]) -> Vec<&'a ResourceStatus> {
    let rows = steps.iter().flat_map(|step| &step.rows);
    rows.filter(|row| row.state < State::Ready && !row.settings.optional).unique_by(|row| &row.name).collect()
}

fn leaving_out(run: &Run, steps: &[&RunStep]) -> Option<WayOn> {
    let skip_resources = unready(steps).iter().map(|row| row.name.clone()).collect_vec();
    (1..=MOST_SHORT).contains(&skip_resources.len()).then(|| WayOn {
        purpose: format!("To go on, and leave out {}", skip_resources.join(", ")),
        input: Input { skip_resources, ..resume(run) },
    })
}

/// Goes on with what the resources that hold these steps back have now.
fn with_less(run: &Run, steps: &[&RunStep]) -> Option<WayOn> {
    let shortfalls = shortfalls(steps, "").filter(|_| !run.input.action.only_scales())?;
    let (mut input, mut costs) = (resume(run), Vec::new());
    for Shortfall { name, healthy, required } in shortfalls {
        if healthy == 0 {
            costs.push(format!("without {name}"));
            input.skip_resources.push(name);
        } else {
            costs.push(format!("with {name} at {healthy} of {required}"));
            input.accept.insert(name, healthy);
        }
    }
    Some(WayOn { purpose: format!("If customers can do {}", costs.join(" and ")), input })
}

/// None unless going on with less gets past every resource that these steps wait for.
fn shortfalls(steps: &[&RunStep], prefix: &str) -> Option<Vec<Shortfall>> {
    let scaling = steps.iter().copied().filter(|step| matches!(step.work, Work::Scale(_))).collect_vec();
    let own: Vec<_> = unready(&scaling).into_iter().map(|row| shortfall(row, prefix)).collect::<Option<_>>()?;
    let followed = steps.iter().filter_map(|step| step.plan_call()).flat_map(|call| call.shortfalls.clone());
    let all = own.into_iter().chain(followed).unique_by(|it| it.name.clone()).collect_vec();
    (1..=MOST_SHORT).contains(&all.len()).then_some(all)
}

fn shortfall(row: &ResourceStatus, prefix: &str) -> Option<Shortfall> {
    use ErrorName::{AwsError, ResourceUnusable, StepTimedOut};
    let required = row.goal.as_ref().map_or(0, |goal| goal.required);
    let healthy = match (row.error, healthy(row)) {
        (None | Some(StepTimedOut), count @ 1..) if count < required => count,
        (Some(StepTimedOut), 0) | (Some(ResourceUnusable | AwsError), _) if row.state == State::Failed => 0,
        // Its own error has the way out, or it may yet start.
        _ => return None,
    };
    Some(Shortfall { name: format!("{prefix}{}", row.name), healthy, required })
}

fn healthy(row: &ResourceStatus) -> u32 {
    row.counts.and_then(|counts| counts.healthy).unwrap_or(0)
}
