//! What a `plan` step does about the other plan's runs: start one, join one, or pass.

use super::{
    failovers::is_after,
    lock::{Lock, outranks},
    opposite::Sides,
};
use crate::{
    ids::{Time, stamp},
    input::{Action, Input, Mode},
    plan::Plan,
    run::{PlanCall, Run, RunKey, Status},
};

/// What was read of the other plan, in this Region.
#[derive(Default)]
pub struct Seen {
    pub lock: Option<Lock>,
    /// The run that holds the lock, or held it last.
    pub latest: Option<Run>,
    pub is_going: bool,
    /// The run that a `resume` would take over.
    pub resumable: Option<Run>,
    /// For a failover: that plan, and each plan that it runs.
    pub covered: Vec<Covered>,
    /// For a release: the other plans that still rely on it.
    pub relying: Vec<String>,
}

/// What one plan's failovers have done.
pub struct Covered {
    /// As it is applied now.
    pub plan: Plan,
    pub sides: Sides,
    /// The other Region's are from a copy, since it did not answer.
    pub is_copy: bool,
    pub lock: Option<Lock>,
    /// Its latest failover to this Region.
    pub failover: Option<Run>,
}

#[derive(Debug, PartialEq)]
pub enum Course {
    Start(Box<Input>),
    /// Follow the latest run.
    Join,
    /// An earlier run has done the work.
    Pass(String),
    /// The work is not this run's to do.
    Leave(String),
    Wait(String),
    /// The other Region has taken that plan since this recovery began.
    Overtaken(String),
}

/// Whether one run of a plan can serve for both inputs, as far as their actions go.
pub fn is_same_action(a: &Input, b: &Input) -> bool {
    (a.action, &a.away_from, a.lasts, a.keep_counts, a.expired)
        == (b.action, &b.away_from, b.lasts, b.keep_counts, b.expired)
}

/// It left out nothing that the step needs, and its signatures are for all that this run may risk.
pub fn covers(run: &Run, call: &PlanCall) -> bool {
    let (done, wanted) = (&run.input, &call.input);
    let risks_more = wanted.ungraceful() && (!done.ungraceful() || wanted.accept_lag && !done.accept_lag);
    // Whoever resumed the run that this recovery began has chosen what it leaves out.
    let is_whole = call.earlier.as_ref() == Some(&run.origin) || leaves_out_nothing(run, wanted);
    is_whole && !(call.is_signed && risks_more)
}

fn leaves_out_nothing(run: &Run, wanted: &Input) -> bool {
    let done = &run.input;
    done.skip_steps.iter().all(|step| wanted.skip_steps.contains(step))
        && done.skip_resources.iter().all(|resource| wanted.skip_resources.contains(resource))
        && (wanted.ungraceful() || !done.ungraceful() || !run.skipped_its_moves())
}

/// A `resume` with `wanted` would change the run that has `going`.
fn asks_more(wanted: &Input, going: &Input) -> bool {
    let mode = if wanted.ungraceful() { wanted.mode } else { going.mode };
    let resumed = going.resumed_by(&Input { mode, ..wanted.clone() });
    Input { comment: going.comment.clone(), ..resumed } != *going
}

/// `parent` is the run that has the step.
pub fn decide(call: &PlanCall, parent: &Run, seen: &Seen, now: Time) -> Course {
    let (wanted, plan) = (&call.input, call.plan());
    if !seen.relying.is_empty() {
        let rely = if seen.relying.len() == 1 { "relies" } else { "rely" };
        return Course::Leave(format!(
            "plan {plan} is left as it is, because {} still {rely} on it",
            seen.relying.join(" and ")
        ));
    }
    if let Some(why) = overtaken(parent, seen) {
        return Course::Overtaken(why);
    }
    if let Some(going) = seen.latest.as_ref().filter(|_| seen.is_going) {
        return beside(going, wanted, parent);
    }
    if let Some(why) = stands(call, &parent.origin, seen, now) {
        return Course::Pass(why);
    }
    let is_ours = |run: &&Run| call.earlier.as_ref() == Some(&run.origin) && !run.leaves_nothing_to_resume();
    match seen.resumable.as_ref().filter(is_ours) {
        // Without a mode, it would keep that of a run that another plan began.
        Some(_) => {
            Course::Start(Input { mode: wanted.mode.or(Some(Mode::Graceful)), ..wanted.clone() }.as_resume().into())
        }
        None => Course::Start(wanted.clone().into()),
    }
}

fn beside(going: &Run, wanted: &Input, parent: &Run) -> Course {
    let its = format!("run {} ({})", going.key.id, going.input.words());
    if is_same_action(wanted, &going.input) {
        if parent.resumes.is_some() && going.outcome.is_none() && asks_more(wanted, &going.input) {
            let mode = wanted.mode.filter(|_| wanted.ungraceful());
            return Course::Start(Input { mode, ..wanted.clone() }.as_resume().into());
        }
        return Course::Join;
    }
    match (wanted.action, going.input.action) {
        (ours, theirs) if outranks(ours, theirs) => Course::Start(wanted.clone().into()),
        (Action::Prepare | Action::Restore, Action::Activate | Action::Deactivate)
        | (Action::Restore, Action::Prepare)
        | (Action::Unshift, Action::Shift) => Course::Leave(format!("plan {} is left to {its}", wanted.plan)),
        _ => Course::Wait(format!("waiting for {its} to end")),
    }
}

pub fn overtaken(parent: &Run, seen: &Seen) -> Option<String> {
    seen.covered.iter().find_map(|Covered { plan: Plan { name: plan, .. }, sides, .. }| {
        let at = sides.overtaken(parent)?;
        let afresh = parent.offer(&Input { comment: None, force: false, ..parent.input.clone() });
        Some(format!(
            "the other Region took plan {plan} at {}, after this recovery began. To take it back, run {afresh}",
            stamp(at)
        ))
    })
}

/// Why the plan's latest run of the action does for this one too, as far as the records show.
fn stands(call: &PlanCall, origin: &RunKey, seen: &Seen, now: Time) -> Option<String> {
    let wanted = &call.input;
    let run = if wanted.action.is_failover() { seen.covered.first()?.failover.as_ref() } else { seen.latest.as_ref() };
    let run = run.filter(|run| is_same_action(wanted, &run.input) && covers(run, call))?;
    let ended = succeeded(run)?;
    let does = match wanted.action.is_failover() {
        true => seen.covered.iter().all(|it| it.stands(wanted.action, origin, now)),
        false => ended >= origin.started,
    };
    does.then(|| format!("{} succeeded at {}, and still stands", wanted.words(), stamp(ended)))
}

fn succeeded(run: &Run) -> Option<Time> {
    run.outcome.as_ref().filter(|outcome| outcome.status == Status::Succeeded).map(|outcome| outcome.ended)
}

impl Covered {
    fn stands(&self, action: Action, origin: &RunKey, now: Time) -> bool {
        let Some((run, lock)) = self.failover.as_ref().zip(self.lock.as_ref()) else { return false };
        let Some(ended) = succeeded(run).filter(|_| run.input.action == action) else { return false };
        let is_restored = lock.latest.get(&Action::Restore).is_some_and(|tenure| tenure.won > ended);
        // Once its floor is no longer kept, its capacity may have gone.
        let is_recent = ended >= origin.started || now < ended + self.plan.keep_floor_for();
        // A copy may lack a fail-back, which would count as the later one when its Region returns. A Region that was
        // silent then and is silent now has most likely made none.
        let may_have_left = self.is_copy && !run.other_was_silent() && ended < origin.started;
        self.sides.has_come_here() && run.plan_hash == self.plan.hash() && is_recent && !is_restored && !may_have_left
    }
}

impl Lock {
    /// Whether its plan has raised or shifted what `release` would undo, and has not released that since.
    pub fn is_unreleased(&self, release: Action) -> bool {
        let raises =
            |action: &Action| !action.is_release() && *action != Action::Drill && action.undone_by() == release;
        let raised = self.latest.iter().filter(|(action, _)| raises(action)).map(|(_, tenure)| tenure.won).max();
        let released = self.latest.get(&release).filter(|tenure| tenure.succeeded || tenure.ended.is_none());
        raised.is_some_and(|at| !is_after(released.map(|tenure| tenure.won), at))
    }
}

impl Sides {
    /// The plan's latest failover, finished or not, is to this Region.
    pub fn has_come_here(&self) -> bool {
        self.ours.latest() > self.theirs.latest()
    }
}
