//! What every handler returns: enough to steer the definition and to show progress in the console, and never large.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Failure, Next, ResourceStatus, Run, RunKey, RunStep, State, Status};
use crate::{
    error::{Error, ErrorName, first, one_line},
    ids::{Arn, Span, Time},
    input::Input,
};

pub(super) const WORST: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub status: Status,
    /// What it waits for, or how it ended.
    pub message: String,
    /// The input that approves the approval that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approve_with: Option<Input>,
    pub step: Option<String>,
    pub time_left: Option<Span>,
    pub counts: Tally,
    /// The ten worst.
    pub resources: Vec<Line>,
    pub error: Option<ErrorName>,
    pub cause: Option<String>,
    pub next: Next,
    pub wait_seconds: u32,
    /// None for an execution that opened no run: a refusal, or an answer.
    pub run: Option<RunKey>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub failed: usize,
    pub pending: usize,
    pub ready: usize,
    /// Of those that are ready.
    #[serde(default)]
    pub short: usize,
    pub skipped: usize,
}

/// A resource at a glance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub name: String,
    pub arn: Arn,
    pub step: String,
    pub state: State,
    /// Ready, with fewer healthy than the target.
    #[serde(default)]
    pub short: bool,
    pub reason: String,
    pub optional: bool,
    pub target: Option<u32>,
    pub required: Option<u32>,
    pub desired: Option<u32>,
    pub running: Option<u32>,
    pub healthy: Option<u32>,
}

impl Line {
    pub fn of(step: &RunStep, row: &ResourceStatus) -> Self {
        Self {
            name: row.name.clone(),
            arn: row.arn.clone(),
            step: step.name.clone(),
            state: row.state,
            short: row.is_short(),
            reason: row.reason.clone(),
            optional: row.settings.optional,
            target: row.goal.as_ref().map(|goal| goal.target),
            required: row.goal.as_ref().map(|goal| goal.required),
            desired: row.counts.map(|counts| counts.desired),
            running: row.counts.map(|counts| counts.running),
            healthy: row.counts.and_then(|counts| counts.healthy),
        }
    }
}

impl ResourceStatus {
    /// The healthy count and the target of a resource that passed below its target, by ungraceful mode or `accept`.
    pub fn shortfall(&self) -> Option<(u32, u32)> {
        let goal = self.goal.as_ref().filter(|_| self.state == State::Ready)?;
        let healthy = self.counts.and_then(|counts| counts.healthy).unwrap_or(0);
        // In a dry run, one with fewer than are required is ready too: it would be raised.
        (goal.required..goal.target).contains(&healthy).then_some((healthy, goal.target))
    }

    pub fn is_short(&self) -> bool {
        self.shortfall().is_some()
    }

    /// Sorts the worst first: by state, then by how much of its target it has.
    pub fn rank(&self) -> (State, bool, u64) {
        let healthy = self.counts.and_then(|counts| counts.healthy).unwrap_or(0);
        let wanted =
            self.goal.as_ref().map_or(0, |goal| if self.state == State::Ready { goal.target } else { goal.required });
        let share = (u64::from(healthy) * 1000).checked_div(wanted.into());
        (self.state, self.settings.optional, share.unwrap_or(if self.state == State::Ready { 1000 } else { 0 }))
    }
}

impl Envelope {
    /// The end of an execution that opened no run.
    pub fn without_run(result: Result<String, Error>) -> Self {
        let (status, next, message, error) = match result {
            Ok(message) => (Status::Succeeded, Next::Succeeded, message, None),
            Err(error) => (Status::Failed, Next::Failed, Failure::from(error.clone()).cause, Some(error.name)),
        };
        Self {
            status,
            cause: error.map(|_| message.clone()),
            message,
            approve_with: None,
            step: None,
            time_left: None,
            counts: Tally::default(),
            resources: Vec::new(),
            error,
            next,
            wait_seconds: 0,
            run: None,
        }
    }
}

impl Run {
    /// Every resource of every step, reached or not.
    pub fn rows(&self) -> impl Iterator<Item = (&RunStep, &ResourceStatus)> {
        self.steps.iter().flat_map(|step| step.notable_rows().map(move |row| (step, row)))
    }

    /// Where each active step stands.
    pub fn headline(&self) -> String {
        let lines = self.active().into_iter().map(|(_, step)| one_line(&step.headline(), 500)).collect_vec();
        first(WORST, &lines).join("; ")
    }

    pub fn envelope(&self, now: Time) -> Envelope {
        let active = self.active().into_iter().map(|(_, step)| step).collect_vec();
        let rows = match active[..] {
            [] => self.rows().collect_vec(),
            _ => active.iter().flat_map(|step| step.rows.iter().map(move |row| (*step, row))).collect(),
        };
        let count = |state| rows.iter().filter(|(_, row)| row.state == state).count();
        let counts = Tally {
            failed: count(State::Failed),
            pending: count(State::Pending),
            ready: count(State::Ready),
            short: rows.iter().filter(|(_, row)| row.is_short()).count(),
            skipped: count(State::Skipped),
        };
        let worst = rows.into_iter().sorted_by_key(|(step, row)| (!step.is_reached(), row.rank())).take(WORST);
        let outcome = self.outcome.as_ref();
        let message = match (outcome, &active[..]) {
            (Some(outcome), _) => outcome.message.clone(),
            (None, []) => "closing".into(),
            (None, _) => {
                let now = if let [only] = active[..] { only.summary() } else { self.headline() };
                // An approver should know what passed below its target.
                let asks = !self.waiting_approvals().is_empty();
                let short = self.steps.iter().filter(|step| asks && step.is_short()).take(WORST);
                [now].into_iter().chain(short.map(|step| one_line(&step.headline(), 300))).join("; ")
            }
        };
        let names = active.iter().map(|step| &step.name).collect_vec();
        Envelope {
            status: outcome.map_or(Status::Running, |outcome| outcome.status),
            message,
            approve_with: self.approving_input(),
            step: (!names.is_empty()).then(|| first(WORST, &names).join(", ")),
            time_left: active.iter().map(|step| step.time_left(now)).max(),
            counts,
            resources: worst.map(|(step, row)| Line::of(step, row)).collect(),
            error: outcome.and_then(|outcome| outcome.error),
            cause: outcome.and_then(|outcome| outcome.cause.clone()),
            next: self.next(),
            wait_seconds: self.wait(now).0,
            run: Some(self.key.clone()),
        }
    }
}
