//! The account of a run that the commands print. As JSON, it is what `--json` gives.

mod chart;
pub mod history;
pub mod html;
pub mod incident;
mod people;
pub mod period;
pub mod plain;
pub mod recovery;
mod risk;
pub mod text;
mod timeline;
pub mod timing;

use itertools::Itertools;
use people::{People, Signatures};
use serde::Serialize;
use switchyard_shared::{
    aws::Execution,
    clock,
    error::ErrorName,
    fleet::Capacity,
    ids::{Region, Span, Time, Zone, stamp},
    input::{Action, Input},
    run::{self, Change, Line, Peak, ResourceStatus, Run, RunStep, ShiftNote, State, Status},
};

use crate::{
    aws::execution::end_as,
    process::output::{Mark, clean},
};

#[derive(Serialize)]
pub struct Report {
    /// A run that was stopped has failed.
    pub status: Status,
    error: Option<String>,
    cause: Option<String>,
    message: String,
    /// None for an execution that opened no run: a refusal, or an answer.
    #[serde(flatten)]
    details: Option<Details>,
    resources: Vec<Resource>,
    #[serde(skip)]
    run: Option<Run>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    run: String,
    execution: String,
    region: Region,
    zone: Option<Zone>,
    input: Input,
    overrides: Vec<String>,
    plan_hash: String,
    #[serde(flatten)]
    people: People,
    resumes: Option<String>,
    /// When the trigger that started the first run began to fire.
    triggered: Option<Time>,
    started: Time,
    ended: Option<Time>,
    /// From `triggered`, or else from the start of the first run. A drill's release and trials do not count.
    seconds: u32,
    objective_seconds: Option<u32>,
    approve_with: Option<Input>,
    steps: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    name: String,
    description: Option<String>,
    state: State,
    short: bool,
    summary: String,
    began: Option<Time>,
    ended: Option<Time>,
    timeline: Vec<run::Mark>,
    /// A switch's. A resource lists its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    writes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signatures: Option<Signatures>,
}

#[derive(Serialize)]
struct Resource {
    #[serde(flatten)]
    line: Line,
    basis: Option<String>,
    peak: Option<Peak>,
    before: Option<Capacity>,
    after: Option<Capacity>,
    writes: Vec<Change>,
    shift: Option<ShiftNote>,
}

impl Report {
    /// `ended` has the last word: the table may not have heard how the run ended.
    pub fn new(mut run: Option<Run>, ended: Option<Execution>) -> Self {
        if let Some((run, ended)) = run.as_mut().zip(ended.as_ref()) {
            end_as(run, ended);
        }
        let (status, error, cause, message) = match (run.as_ref().and_then(|run| run.outcome.clone()), ended) {
            (Some(it), _) => (it.status, it.error.map(|error| error.to_string()), it.cause, it.message),
            (None, Some(it)) => (it.status, it.error, it.cause, it.message),
            (None, None) => (Status::Running, None, None, run.as_ref().map(Run::headline).unwrap_or_default()),
        };
        let status = if status == Status::Stopped { Status::Failed } else { status };
        let resources = run.iter().flat_map(Run::rows).map(|(step, row)| Resource::of(step, row)).collect();
        Self { status, error, cause, message, details: run.as_ref().map(Details::of), resources, run }
    }

    pub fn run(&self) -> Option<&Run> {
        self.run.as_ref()
    }

    /// What it says of the run as a whole, by label.
    fn facts(&self) -> Vec<(&'static str, String)> {
        self.details.iter().flat_map(|details| details.facts()).collect()
    }

    /// Its message, less the first sentence, which has the time of this run alone. A failover's or a drill's would only
    /// repeat its steps.
    fn remarks(&self) -> Option<String> {
        let run = self.run().filter(|run| run.outcome.is_some() && !run.key.dry)?;
        let repeats = run.input.action.is_failover() || run.input.action == Action::Drill;
        self.message.split_once(". ").filter(|_| !repeats).map(|(_, rest)| rest.into())
    }
}

impl Details {
    fn of(run: &Run) -> Self {
        let ended = run.outcome.as_ref().map(|outcome| outcome.ended);
        let release = run.steps.iter().find(|step| step.work == run::Work::Release);
        let drilled = release.filter(|_| run.input.action == Action::Drill).and_then(|it| it.began);
        let step = |step: &RunStep| Step {
            name: step.name.clone(),
            description: step.description.clone(),
            state: step.state(),
            short: step.is_short(),
            summary: step.summary(),
            began: step.began,
            ended: step.ended,
            timeline: step.timeline.clone(),
            writes: step.changes().into(),
            signatures: step.signing.as_ref().map(Signatures::of),
        };
        Self {
            run: run.key.id.clone(),
            execution: run.deployment.execution(&run.key.id),
            region: run.deployment.region.clone(),
            zone: run.zone.clone(),
            input: run.input.clone(),
            overrides: overrides(&run.input),
            plan_hash: run.plan_hash.clone(),
            people: People::of(run),
            triggered: run.triggered,
            resumes: run.resumes.as_ref().map(|key| key.id.clone()),
            started: run.key.started,
            ended,
            seconds: Span::between(run.recovery_began(), drilled.or(ended).unwrap_or_else(clock::now)).0,
            objective_seconds: run.objective.map(|objective| objective.0),
            approve_with: run.approving_input(),
            steps: run.steps.iter().map(step).collect(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let facts = [
            ("Run", Some(self.execution.clone())),
            ("Action", Some(self.input.words())),
            ("Zone", self.zone.as_ref().map(Zone::to_string)),
            ("Started", Some(stamp(self.started))),
            ("Resumes", self.resumes.clone()),
            ("Ended", self.ended.map(stamp)),
            ("Overrides", Some(if self.overrides.is_empty() { "none".into() } else { self.overrides.join("; ") })),
            ("Comment", self.input.comment.clone()),
            ("Plan hash", Some(self.plan_hash.clone())),
        ];
        let facts = facts.into_iter().filter_map(|(label, fact)| Some((label, fact?))).chain(self.people.facts());
        facts.map(|(label, fact)| (label, clean(fact))).collect()
    }
}

impl Resource {
    fn of(step: &RunStep, row: &ResourceStatus) -> Self {
        Self {
            line: Line::of(step, row),
            basis: row.goal.as_ref().map(|goal| goal.basis.clone()),
            peak: row.goal.as_ref().and_then(|goal| goal.peak),
            before: row.before,
            after: row.after,
            writes: row.changes.clone(),
            shift: row.shift.clone(),
        }
    }
}

fn overrides(input: &Input) -> Vec<String> {
    let skipped =
        |what: &str, names: &[String]| (!names.is_empty()).then(|| format!("skipped {what} {}", names.join(", ")));
    let overrides = [
        input.dry_run.then(|| "dry run".into()),
        input.ungraceful().then(|| "ungraceful".into()),
        input.minimum_success_percentage.map(|percent| format!("minimumSuccessPercentage {percent}")),
        (!input.accept.is_empty()).then(|| {
            format!("accepted {}", input.accept.iter().map(|(name, count)| format!("{name}={count}")).join(", "))
        }),
        input.accept_lag.then(|| "accepted any database lag".into()),
        skipped("resources", &input.skip_resources),
        skipped("steps", &input.skip_steps),
        input.force.then(|| "forced".into()),
        input.keep_counts.then(|| "counts kept".into()),
    ];
    overrides.into_iter().flatten().collect()
}

/// Every write of a run, in order of time, with the name of its resource or its step.
fn writes(run: &Run) -> Vec<(&str, &Change)> {
    let of_rows = run.rows().map(|(_, row)| (row.name.as_str(), &row.changes[..]));
    let of_steps = run.steps.iter().map(|step| (step.name.as_str(), step.changes()));
    let all = of_rows.chain(of_steps).flat_map(|(name, changes)| changes.iter().map(move |change| (name, change)));
    all.sorted_by_key(|(_, change)| change.at).collect()
}

/// A step in a few words. A failure of the whole step is in the run's cause, and nothing is "ready" in a dry run.
fn gist(run: &Run, step: &RunStep) -> String {
    match &step.failure {
        Some(failure) => failure.error.to_string(),
        None if !step.is_reached() => step.summary(),
        None if run.key.dry && step.note.is_empty() => {
            if step.has_failed() { "would fail" } else { "would run" }.into()
        }
        None if run.key.dry => step.note.clone(),
        None => step.summary(),
    }
}

/// Such as `2/2/10 -> 24/24/24`; empty for a row that writes no capacity.
fn capacity(row: &ResourceStatus) -> String {
    match row.before.zip(row.after) {
        Some((before, after)) if before != after => format!("{before} -> {after}"),
        Some((before, _)) => format!("{before} unchanged"),
        None => String::new(),
    }
}

fn mark(state: State) -> Mark {
    match state {
        State::Failed => Mark::Fail,
        State::Pending => Mark::Wait,
        State::Ready => Mark::Ok,
        State::Skipped => Mark::Skip,
    }
}

pub fn reason(row: &ResourceStatus) -> String {
    clean(if row.is_short() { format!("short: {}", row.reason) } else { row.reason.clone() })
}

pub fn row_mark(row: &ResourceStatus) -> Mark {
    if row.is_short() || (row.settings.optional && row.state < State::Ready) { Mark::Warn } else { mark(row.state) }
}

/// As `row_mark`, for a row whose step may not have started.
fn mark_in(step: &RunStep, row: &ResourceStatus) -> Mark {
    if !step.is_reached() && row.is_pending() { Mark::Todo } else { row_mark(row) }
}

pub fn step_mark(step: &RunStep) -> Mark {
    match step.state() {
        State::Pending if !step.is_reached() => Mark::Todo,
        State::Ready if step.is_short() => Mark::Warn,
        state => mark(state),
    }
}

pub fn run_mark(run: &Run) -> Mark {
    match &run.outcome {
        None => Mark::Wait,
        Some(outcome) if outcome.error.is_some() => Mark::Fail,
        Some(_) if run.steps.iter().any(RunStep::is_short) => Mark::Warn,
        Some(_) => Mark::Ok,
    }
}

/// What a report says in place of `ending_word`, of a run that `was_taken_over`.
const TAKEN_OVER: &str = "was taken over by a resume";

/// One of `others` resumed it while it went. Its execution then ends as `Superseded`, though nothing went wrong.
fn was_taken_over<'a>(run: &Run, others: impl IntoIterator<Item = &'a Run>) -> bool {
    let lost_the_lock = |it: &run::Outcome| it.status == Status::Failed && it.error == Some(ErrorName::Superseded);
    run.outcome.as_ref().is_some_and(lost_the_lock)
        && others.into_iter().any(|it| it.resumes.as_ref() == Some(&run.key))
}

/// Such as `failed (StepTimedOut)`. It has no time, since one run's is not its recovery's.
pub fn ending_word(run: &Run) -> String {
    match &run.outcome {
        None => "is running".into(),
        Some(outcome) if outcome.status == Status::Stopped => "was stopped".into(),
        Some(outcome) => outcome.error.map_or("succeeded".into(), |error| format!("failed ({error})")),
    }
}

/// Such as `failed (StepTimedOut) after 15m`.
pub fn verdict(run: &Run) -> String {
    let Some(outcome) = &run.outcome else {
        return format!("running for {}", Span::between(run.key.started, clock::now()));
    };
    let took = Span::elapsed(run.key.started, outcome.ended);
    match outcome.error {
        _ if outcome.status == Status::Stopped => format!("stopped after {took}"),
        Some(error) => format!("failed ({error}) after {took}"),
        None if run_mark(run) == Mark::Warn => format!("succeeded in {took}, short of its target"),
        None => format!("succeeded in {took}"),
    }
}
