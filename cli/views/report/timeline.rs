//! All that happened in a recovery, in one order: every run, every plan and both Regions.

use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    error::{first, one_line},
    ids::{Region, Span, Starter, Time},
    run::{Run, RunStep, State, Work},
};

use super::{
    TAKEN_OVER, ending_word,
    incident::Incident,
    overrides, people,
    risk::Loss,
    run_mark, step_mark,
    timing::{Origin, Stage, Timing},
    was_taken_over,
};
use crate::process::output::{Mark, clean};

/// The failed resources that a step's line names.
const NAMED: usize = 3;
const LONGEST_REASON: usize = 160;

#[derive(Serialize)]
pub struct Event {
    pub at: Time,
    pub region: Region,
    pub text: String,
    /// None for what is neither good nor bad, such as a start.
    #[serde(skip)]
    pub mark: Option<Mark>,
    /// The time that is held against the objective begins or ends here.
    #[serde(skip)]
    pub is_milestone: bool,
}

impl Event {
    fn new(run: &Run, at: Time, mark: Option<Mark>, text: String) -> Self {
        Self { at, region: run.deployment.region.clone(), text: clean(text), mark, is_milestone: false }
    }

    /// Such as `+2m35s`.
    pub fn offset(&self, from: Time) -> String {
        let (sign, span) =
            if self.at < from { ('-', Span::elapsed(self.at, from)) } else { ('+', Span::elapsed(from, self.at)) };
        // From an hour on, seconds only make the column wide.
        format!("{sign}{}", if span < Span::hours(1) { span } else { Span::minutes(span.0 / 60) })
    }
}

/// Empty for a dry run.
pub fn events(incident: &Incident, timing: &Timing, losses: &[Loss], related: &[&Run]) -> Vec<Event> {
    let last = &incident.last;
    if last.key.dry {
        return Vec::new();
    }
    let milestone = |at, mark, text| Event { is_milestone: true, ..Event::new(last, at, mark, text) };
    let mut events = Vec::new();
    if timing.origin != Origin::Start {
        events.push(milestone(timing.from, None, trigger(incident)));
    }
    let runs = incident.all_runs();
    for (index, run) in runs.iter().enumerate() {
        let earlier = runs[..index].iter().copied().filter(|it| it.input.plan == run.input.plan).collect_vec();
        events.extend(start(incident, run, &earlier));
        for step in run.steps.iter().filter(|step| !only_repeats(step, &earlier)) {
            events.extend(of_step(incident, run, step));
        }
    }
    let lost = |loss: &Loss| format!("{}: failover sent, with {} at risk", loss.step, loss.amount());
    events.extend(losses.iter().map(|loss| Event::new(last, loss.at, Some(Mark::Warn), lost(loss))));
    if timing.stage == Stage::Moved {
        let moved = format!("Customers were moved to {}", last.deployment.region);
        events.push(milestone(timing.until, Some(Mark::Ok), moved));
    }
    // The resume's own line tells of a run that it took over.
    let own = incident.runs().map(|(_, run)| run).filter(|run| !incident.was_taken_over(run));
    events.extend(own.filter_map(end));
    events.extend(related.iter().map(|run| of_related(run, related)));
    // Stable, so what happened at one moment stays in the order above.
    events.sort_by_key(|event| event.at);
    events
}

fn trigger(incident: &Incident) -> String {
    let comments = incident.runs().filter(|(_, run)| run.key.starter() == Starter::Trigger);
    let mut causes = comments.filter_map(|(_, run)| Some(run.input.comment.as_ref()?.rsplit_once(" at ")?.0));
    causes.next().unwrap_or("The alarm fired").into()
}

/// None for a run that a `plan` step of this recovery started.
fn start(incident: &Incident, run: &Run, earlier: &[&Run]) -> Option<Event> {
    let is_own = run.input.plan == incident.last.input.plan;
    let how = match (&run.resumes, earlier) {
        (Some(_), _) => "Resumed",
        (None, []) => "Started",
        (None, _) => "Started again",
    };
    let plan = if is_own { String::new() } else { format!(" plan {}", run.input.plan) };
    let inherited = earlier.last().filter(|_| run.resumes.is_some()).map(|it| overrides(&it.input)).unwrap_or_default();
    let options = overrides(&run.input).into_iter().filter(|it| !inherited.contains(it)).map(|it| format!("; {it}"));
    let is_new = |comment: &&String| {
        !matches!(run.key.starter(), Starter::Trigger | Starter::Plan)
            && earlier.iter().all(|it| it.input.comment.as_ref() != Some(*comment))
    };
    let comment = run.input.comment.iter().filter(is_new).map(|it| format!("; \"{}\"", one_line(it, LONGEST_REASON)));
    let text = format!("{how}{plan} by {}{}", people::starter(run), options.chain(comment).join(""));
    (is_own || run.key.starter() != Starter::Plan).then(|| Event::new(run, run.key.started, None, text))
}

fn end(run: &Run) -> Option<Event> {
    let why = run.halted.as_ref().map(|failure| format!(": {}", gist(&failure.cause))).unwrap_or_default();
    let short = if run_mark(run) == Mark::Warn { ", short of its target" } else { "" };
    let text = format!("The run {}{short}{why}", ending_word(run));
    Some(Event::new(run, run.outcome.as_ref()?.ended, Some(run_mark(run)), text))
}

/// A resume looks again at a step that has passed, and most often finds nothing to do.
fn only_repeats(step: &RunStep, earlier: &[&Run]) -> bool {
    let mut tries = earlier.iter().flat_map(|run| &run.steps).filter(|it| it.name == step.name && it.is_reached());
    let has_passed = tries.next_back().is_some_and(|it| it.state() == State::Ready && it.is_short() == step.is_short());
    let wrote = !step.changes().is_empty() || step.rows.iter().any(|row| !row.changes.is_empty());
    has_passed && step.state() == State::Ready && !wrote && step.answers().is_empty()
}

fn of_step(incident: &Incident, run: &Run, step: &RunStep) -> Vec<Event> {
    let name = incident.name_in(run, &step.name);
    let event = |at, mark, text: String| Event::new(run, at, mark, format!("{name}: {text}"));
    // A resume has copies of the hooks and approvals that were done.
    let Some(began) = step.began.filter(|began| *began >= run.key.started) else { return Vec::new() };
    let mut events = Vec::new();
    if matches!(step.work, Work::Approval(_)) {
        events.push(event(began, None, "asked for approval".into()));
    }
    for answer in step.answers().iter().filter(|answer| answer.at >= run.key.started) {
        let (mark, verb) = if answer.approved { (Mark::Ok, "approved") } else { (Mark::Fail, "declined") };
        let comment = answer.comment.iter().map(|it| format!("; \"{}\"", one_line(it, LONGEST_REASON))).join("");
        events.push(event(answer.at, Some(mark), format!("{verb} by {}{comment}", people::answerer(answer))));
    }
    let is_told_already = match &step.work {
        Work::Approval(_) => step.state() != State::Failed || step.answers().iter().any(|answer| !answer.approved),
        Work::Plan(call) => call.run.is_some() && step.state() != State::Failed,
        Work::StartPlans => step.state() != State::Failed,
        _ => false,
    };
    match became_ready(step).or(step.ended) {
        _ if is_told_already => {}
        Some(ended) => {
            let text = format!("{} ({})", result(step), Span::elapsed(began, ended));
            events.push(event(ended, Some(step_mark(step)), text));
        }
        None if incident.was_taken_over(run) => {
            events.push(event(began, None, format!("began, and {TAKEN_OVER}: {}", result(step))))
        }
        None if run.outcome.is_some() => {
            events.push(event(began, None, format!("began, and was cut off: {}", result(step))))
        }
        None => events.push(event(began, Some(Mark::Wait), format!("began, and goes on: {}", result(step)))),
    }
    events
}

/// A scale step that is checked again ends again, which may be after the traffic moved. Its chart has the first time.
fn became_ready(step: &RunStep) -> Option<Time> {
    let was_checked_again = step.state() == State::Ready && step.clock > step.began;
    step.timeline.last().filter(|mark| was_checked_again && mark.healthy >= mark.required).map(|mark| mark.at)
}

fn result(step: &RunStep) -> String {
    let failed = step.failed_rows().map(|row| format!("{} {}", row.name, gist(&row.reason))).collect_vec();
    match step.plan_call() {
        // That plan's own lines say why.
        Some(call) if call.run.is_some() => format!("plan {} did not pass", call.plan()),
        _ if step.failure.is_none() && !failed.is_empty() => first(NAMED, &failed).join("; "),
        _ => gist(&step.summary()),
    }
}

/// The first clause. What follows it is detail, or advice that no longer holds.
fn gist(text: &str) -> String {
    let mut depth = 0_u32;
    let end = text.char_indices().find(|(place, letter)| {
        match letter {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && [". ", "; "].iter().any(|stop| text[*place..].starts_with(stop))
    });
    one_line(end.map_or(text, |(place, _)| &text[..place]), LONGEST_REASON)
}

fn of_related(run: &Run, related: &[&Run]) -> Event {
    let resume = if run.resumes.is_some() { "resume of " } else { "" };
    let what = format!("In {}, {resume}{} by {}", run.deployment.region, run.input.words(), people::starter(run));
    if was_taken_over(run, related.iter().copied()) {
        return Event::new(run, run.key.started, None, format!("{what}; it {TAKEN_OVER}"));
    }
    let why = run.failures().first().map(|failure| format!(": {}", gist(&failure.cause))).unwrap_or_default();
    Event::new(run, run.key.started, Some(run_mark(run)), format!("{what}; it {}{why}", ending_word(run)))
}
