//! How long a recovery took: from the alarm, or else its first start, until customers were moved.

use std::collections::BTreeMap;

use itertools::Itertools;
use switchyard_shared::{
    clock,
    error::first,
    ids::{Span, Time},
    input::Action,
    run::{AnySwitch, RunStep, State, Work},
};

use super::incident::Incident;

/// How the comment of a run begins, if an autoshift started it.
const BY_AUTOSHIFT: &str = "Triggered by AWS's zonal autoshift";

pub struct Timing {
    pub from: Time,
    pub origin: Origin,
    /// When it reached `stage`.
    pub until: Time,
    pub stage: Stage,
    pub objective: Option<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Alarm,
    Autoshift,
    Start,
}

/// How far it came.
#[derive(PartialEq)]
pub enum Stage {
    /// Every traffic and database step has passed.
    Moved,
    /// A drill has passed. Its release and trials do not count.
    Scaled,
    /// It succeeded, and has no traffic step.
    Ended,
    /// It succeeded without these traffic steps.
    Skipped(Vec<String>),
    Unfinished,
    Going,
}

impl Origin {
    /// It follows "after".
    pub fn words(self) -> &'static str {
        match self {
            Self::Alarm => "the alarm",
            Self::Autoshift => "the autoshift began",
            Self::Start => "the start",
        }
    }
}

impl Timing {
    pub fn of(incident: &Incident) -> Self {
        let (first, last) = (incident.first(), &incident.last);
        let fired = incident.runs().filter_map(|(_, run)| run.triggered).min();
        let is_autoshift = first.input.comment.as_ref().is_some_and(|it| it.starts_with(BY_AUTOSHIFT));
        let (from, origin) = match fired.filter(|at| first.triggered.is_some() || *at < first.origin.started) {
            Some(at) if is_autoshift => (at, Origin::Autoshift),
            Some(at) => (at, Origin::Alarm),
            None => (first.origin.started, Origin::Start),
        };
        let moves = Moves::of(incident);
        let finished = incident.finished_by_its_plans();
        let (stage, until) = match (moves.done(), &last.outcome) {
            // Another plan's steps may have passed before this recovery began.
            (Some(at), _) if at > first.origin.started => (Stage::Moved, at),
            (_, None) => (Stage::Going, clock::now()),
            (_, Some(outcome)) if incident.is_unfinished() => (Stage::Unfinished, outcome.ended),
            (_, Some(outcome)) if last.input.action == Action::Drill => {
                let release = last.steps.iter().find(|step| step.work == Work::Release);
                (Stage::Scaled, release.and_then(|step| step.began).unwrap_or(outcome.ended))
            }
            (_, Some(outcome)) if moves.skipped.is_empty() => (Stage::Ended, finished.unwrap_or(outcome.ended)),
            (_, Some(outcome)) => (Stage::Skipped(moves.skipped), finished.unwrap_or(outcome.ended)),
        };
        Self { from, origin, until, stage, objective: first.objective }
    }

    pub fn took(&self) -> Span {
        Span::elapsed(self.from, self.until)
    }

    /// None without an objective, or without a time to hold against it.
    pub fn is_within_objective(&self) -> Option<bool> {
        let is_within = self.took() <= self.objective?;
        match self.stage {
            Stage::Moved | Stage::Scaled | Stage::Ended => Some(is_within),
            Stage::Going => (!is_within).then_some(false),
            Stage::Skipped(_) | Stage::Unfinished => None,
        }
    }

    /// Such as `2m35s after the alarm`.
    pub fn after(&self, time: Time) -> String {
        format!("{} after {}", Span::elapsed(self.from, time), self.origin.words())
    }

    /// The answer, in a sentence or two.
    pub fn words(&self, incident: &Incident) -> String {
        let last = &incident.last;
        let (after, took) = (self.after(self.until), self.took());
        let what = match last.input.action {
            Action::Activate | Action::Deactivate => "recovery".into(),
            Action::Prepare => "preparation".into(),
            action => action.to_string(),
        };
        let against = match (self.objective, self.is_within_objective()) {
            (Some(objective), Some(true)) => format!(", within the objective of {objective}."),
            (Some(objective), Some(false)) => {
                format!(", {} over the objective of {objective}.", Span(took.0 - objective.0))
            }
            (Some(objective), None) if self.stage == Stage::Going => format!(". The objective is {objective}."),
            (Some(objective), None) => format!(". There is no time to hold against the objective of {objective}."),
            (None, _) if last.input.action.is_failover() => ". The plan sets no objective.".into(),
            (None, _) => ".".into(),
        };
        match &self.stage {
            Stage::Moved => format!("Customers were moved {after}{against}{}", sequel(incident)),
            Stage::Scaled => format!("The drill took {took} for scaling alone{against}"),
            Stage::Ended => format!("The {what} was complete {after}{against}{}", sequel(incident)),
            Stage::Skipped(steps) => {
                let steps = steps.join(", ");
                format!("Customers may not have been moved: it skipped {steps}, and ended {after}{against}")
            }
            Stage::Unfinished => format!("The {what} did not finish: it ended {after}{against}"),
            Stage::Going => format!("The {what} is still going, {after}{against}"),
        }
    }
}

/// Why a recovery that came so far has a last run that did not succeed. Empty if it did.
fn sequel(incident: &Incident) -> String {
    if incident.is_unfinished() {
        let left = incident.last.steps.iter().filter(|step| step.state() < State::Ready).map(|step| &step.name);
        return match first(3, &left.collect_vec()).join(", ") {
            steps if steps.is_empty() => " But the recovery did not finish.".into(),
            steps => format!(" But the recovery did not finish: {steps} did not pass."),
        };
    }
    let finishers = incident.finishers();
    let plans = finishers.iter().map(|run| &run.input.plan).unique().collect_vec();
    match plans[..] {
        [] => String::new(),
        [plan] => format!(" Plan {plan} failed at first, and was resumed separately."),
        _ => format!(" Plans {} failed at first, and were resumed separately.", plans.iter().join(" and ")),
    }
}

/// The steps that customers wait for, by their names in the recovery.
#[derive(Default)]
struct Moves {
    /// When each passed. None if it has not.
    passed: BTreeMap<String, Option<Time>>,
    /// Traffic steps that were skipped, and had not passed before.
    skipped: Vec<String>,
    has_traffic: bool,
}

impl Moves {
    fn of(incident: &Incident) -> Self {
        let mut moves = Self::default();
        if !incident.last.input.action.is_failover() || incident.last.key.dry {
            return moves;
        }
        let passed = passing_times(incident);
        // The last run of each plan says which steps there are.
        let plans = incident.family().sorted_by_key(|it| it.last.key.started).rev().unique_by(|it| &it.last.input.plan);
        for run in plans.map(|it| &it.last) {
            // Where no step moves traffic, a hook may.
            let hooks_count = !run.steps.iter().flat_map(switches).any(|(_, switch)| is_traffic(switch));
            for step in &run.steps {
                let own_name = incident.name_in(run, &step.name);
                if hooks_count && matches!(step.work, Work::Hook(_)) && !step.skipped {
                    moves.passed.insert(own_name.clone(), passed.get(&own_name).copied());
                }
                for (name, switch) in switches(step) {
                    let name = name.map_or_else(|| own_name.clone(), String::from);
                    let at = passed.get(&name).copied();
                    moves.has_traffic |= is_traffic(switch);
                    match switch {
                        AnySwitch::Exclusive(_) | AnySwitch::Alarms(_) => {}
                        _ if at.is_some() || !step.skipped => _ = moves.passed.insert(name, at),
                        AnySwitch::Dns(_) | AnySwitch::RoutingControls(_) => moves.skipped.push(name),
                        AnySwitch::Database(_) => {}
                    }
                }
            }
        }
        moves
    }

    /// When the last of them passed, if all have.
    fn done(&self) -> Option<Time> {
        let all: Option<Vec<Time>> = self.passed.values().copied().collect();
        all?.into_iter().max().filter(|_| self.has_traffic && self.skipped.is_empty())
    }
}

/// A resume reads each switch again. That moves nobody, so the earlier time stands unless the step wrote or failed.
fn passing_times(incident: &Incident) -> BTreeMap<String, Time> {
    let mut passed = BTreeMap::new();
    for (_, run) in incident.family().flat_map(Incident::runs).sorted_by_key(|(_, run)| run.key.started) {
        for step in &run.steps {
            let name = incident.name_in(run, &step.name);
            // Each run writes a `dns` step's flag afresh, even if the name has moved.
            let is_dns = step.switch().is_some_and(|work| matches!(work.switch, AnySwitch::Dns(_)));
            if step.state() == State::Failed || (!is_dns && !step.changes().is_empty()) {
                passed.remove(&name);
            }
            if let Some(ended) = step.ended.filter(|_| step.state() == State::Ready) {
                passed.entry(name).or_insert(ended);
            }
        }
    }
    passed
}

/// A step's own switch, which has no name here, or those of the plan that it runs. Skipped or not.
fn switches(step: &RunStep) -> Vec<(Option<&str>, &AnySwitch)> {
    match &step.work {
        Work::Switch(work) => vec![(None, &work.switch)],
        Work::Plan(call) => call.moves.iter().map(|it| (Some(it.step.as_str()), &it.switch)).collect(),
        _ => Vec::new(),
    }
}

fn is_traffic(switch: &AnySwitch) -> bool {
    matches!(switch, AnySwitch::Dns(_) | AnySwitch::RoutingControls(_))
}
