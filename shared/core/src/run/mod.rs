//! A run: the frozen list of steps that an action compiles to, and all that has happened to them.
//!
//! The stored run is the only state. What comes next is derived from it, so a repeated invocation sees that the run has
//! moved on, and does nothing.

mod abridge;
mod branch;
mod child;
mod compile;
mod crash;
mod envelope;
mod moves;
mod outcome;
mod pace;
mod progress;
mod recheck;
mod resample;
mod resource;
mod risk;
mod shift;
mod signing;
mod step;
mod summary;
mod switch;
mod trial;

pub use branch::Order;
pub use child::{ChildMove, PlanCall, Shortfall};
use chrono::SecondsFormat;
pub use compile::{Request, SKIPPED_AS_UNGRACEFUL};
pub use envelope::{Envelope, Line, Tally};
pub use moves::{Asked, Move};
pub use outcome::{Outcome, Status};
pub use progress::{HealthProgress, RaiseProgress, ZoneProgress};
pub use resource::{Change, Counts, Goal, Peak, ResourceStatus, ShiftNote, State};
pub use risk::{NOT_SEEN_STOPPED, RecordedLag, RiskTaken, STOP_IS_OWED, WITHOUT_UNREPLICATED};
use serde::{Deserialize, Serialize};
pub use signing::{IF_NOBODY_CAN_SIGN, Signing};
pub use step::{Answer, Failure, HookCall, Mark, Phase, RunStep, Work};
pub use switch::{AnySwitch, DnsSwitch, LagAhead, SwitchWork};
pub use trial::{ControlsWatch, TrialWork};

use crate::{
    ids::{Deployment, Region, Signer, Span, Starter, Time, Zone, fingerprint},
    input::{Action, Input, Syntax},
    plan::Accounts,
};

/// Step Functions frees an execution's name after 90 days, so the name alone does not tell runs apart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunKey {
    /// The execution's name.
    pub id: String,
    pub started: Time,
    pub dry: bool,
    /// For a branch, the place of its step in the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<usize>,
}

impl RunKey {
    pub fn starter(&self) -> Starter {
        Starter::of(&self.id)
    }

    /// Sorts by time.
    pub fn text(&self) -> String {
        let branch = self.branch.map(|place| format!("#{place}")).unwrap_or_default();
        format!("{}#{}{branch}", self.started.to_rfc3339_opts(SecondsFormat::Millis, true), self.id)
    }
}

/// Where the definition goes next: a function, or one of its two ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Next {
    ComputeTarget,
    ScaleService,
    PollTargetHealth,
    StartZonalShift,
    EndZonalShift,
    RestoreCapacity,
    CallHook,
    PollApproval,
    SwitchDatabase,
    SwitchTraffic,
    SampleCapacity,
    CheckPlan,
    StartBranches,
    RunPlan,
    CloseRun,
    Succeeded,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub key: RunKey,
    /// For a `resume`, the input of the run that it took over, with the new options.
    pub input: Input,
    /// In a dry run of a plan that runs this one: the input that repeats that dry run.
    #[serde(skip)]
    pub typed_above: Option<Box<Input>>,
    pub resumes: Option<RunKey>,
    /// The first run in a chain of resumes, whose execution is the hooks' `ExecutionId`.
    pub origin: RunKey,
    /// Who says that they started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    /// Who STS says started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<Signer>,
    /// When the trigger that started `origin` began to fire.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub triggered: Option<Time>,
    #[serde(rename = "home")]
    pub deployment: Deployment,
    pub other_region: Option<Region>,
    /// The zone that a `shift` leaves, by its name in the stack's account.
    pub zone: Option<Zone>,
    pub plan_hash: String,
    pub objective: Option<Span>,
    pub accounts: Accounts,
    #[serde(rename = "operations")]
    pub steps: Vec<RunStep>,
    #[serde(default)]
    pub order: Order,
    /// Each costs history events, of which Step Functions allows only so many.
    pub invocations: u32,
    /// When a handler last stored it.
    #[serde(default)]
    pub stored: Option<Time>,
    /// Its plan has `deactivate` steps.
    #[serde(default)]
    pub is_active_active: bool,
    /// When it last asked the other Region whether it is overtaken.
    #[serde(default)]
    pub asked: Option<Asked>,
    /// The other Region has acted since, so it cannot be resumed.
    #[serde(default)]
    pub overtaken: bool,
    /// Its scale steps have had their last check, before it succeeds.
    #[serde(default)]
    pub rechecked: bool,
    /// It has asked the other Region whether a failover there is newer than the samples, or will not.
    #[serde(default)]
    pub resampled: bool,
    /// Why its release lowers no count, though nobody asked for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counts_kept: Option<String>,
    /// Says which other plans it has left behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_behind: Option<String>,
    /// What the runs that it resumes have put at risk.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_risks: Vec<String>,
    /// When the runs that it resumes moved customers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_earlier: Option<Time>,
    /// Set when the run may do nothing more: it lacks the lock, or was stopped.
    pub halted: Option<Failure>,
    pub outcome: Option<Outcome>,
}

impl Run {
    /// The place of the step that this run's own execution is to work on.
    pub fn position(&self) -> Option<usize> {
        if self.outcome.is_some() || self.halted.is_some() || !self.going().is_empty() {
            return None;
        }
        let stopped = self.steps.iter().any(RunStep::stops_run);
        // After a failure, a drill still releases its raises, and shows what else is wrong.
        let goes_on =
            |step: &RunStep| self.input.action == Action::Drill && matches!(step.work, Work::Release | Work::Trial(_));
        self.steps.iter().position(|step| step.ended.is_none() && (!stopped || goes_on(step)))
    }

    pub fn current(&self) -> Option<&RunStep> {
        self.position().map(|index| &self.steps[index])
    }

    /// The steps that are under way or due, in any branch, with their places.
    pub fn active(&self) -> Vec<(usize, &RunStep)> {
        let (position, going) = (self.position(), self.going());
        let is_active = |(index, step): &(usize, &RunStep)| match going {
            [] => position == Some(*index),
            _ => step.ended.is_none() && (step.began.is_some() || going.contains(index)),
        };
        self.steps.iter().enumerate().filter(is_active).collect()
    }

    pub fn next(&self) -> Next {
        match (&self.outcome, self.current()) {
            (Some(outcome), _) if outcome.status == Status::Succeeded => Next::Succeeded,
            (Some(_), _) => Next::Failed,
            (None, _) if self.key.dry => Next::CheckPlan,
            (None, Some(_)) if self.must_resample() => Next::SampleCapacity,
            (None, Some(step)) => step.work.handler(),
            (None, None) if self.key.branch.is_some() || !self.going().is_empty() => Next::StartBranches,
            (None, None) => Next::CloseRun,
        }
    }

    /// How to start `input` here, in the terms of whoever started this run. It follows the word "run".
    pub fn offer(&self, input: &Input) -> String {
        Syntax::of(&self.key.id).offer(&input.lifted_to(self.typed_above.as_deref()), &self.deployment)
    }

    /// The approvals that wait now, each with its id.
    pub fn waiting_approvals(&self) -> Vec<(&RunStep, String)> {
        let waits = |step: &&RunStep| matches!(step.work, Work::Approval(_)) && step.began.is_some();
        // Signatures are bound to the id, so it is too long for anyone to give another run the same.
        let digits = |step: &RunStep| if step.signing.is_some() { 16 } else { 8 };
        let id = |step: &RunStep| format!("{}-{}", step.name, &fingerprint(&self.key.whole().text())[..digits(step)]);
        self.active().into_iter().map(|(_, step)| step).filter(waits).map(|step| (step, id(step))).collect()
    }

    /// The input that answers one approval, and no other.
    pub fn answering_input(&self, answer: Action, id: &str) -> Input {
        Input { approval: Some(id.into()), ..Input::new(&self.input.plan, answer) }
    }

    pub fn answering_command(&self, answer: Action, id: &str) -> String {
        self.deployment.command(&format!("{answer} {} --approval {id}", self.input.plan))
    }

    /// The input that approves the first approval that waits and needs no signature, here or in a run that it follows.
    pub fn approving_input(&self) -> Option<Input> {
        let own = self.waiting_approvals().into_iter().find(|(step, _)| step.signing.is_none());
        let own = own.map(|(_, id)| self.answering_input(Action::Approve, &id));
        own.or_else(|| self.active().into_iter().find_map(|(_, step)| step.plan_call()?.approve_with.clone()))
    }

    /// The actions whose holds this run's release lets go of.
    pub fn releases(&self) -> &'static [Action] {
        match self.input.action {
            Action::Unshift => &[Action::Shift],
            Action::Drill => &[Action::Drill],
            Action::Restore if self.input.expired => &[Action::Prepare],
            Action::Restore => &[Action::Activate, Action::Deactivate, Action::Drill, Action::Prepare],
            _ => &[],
        }
    }

    pub fn keeps_counts(&self) -> bool {
        self.input.keep_counts || self.counts_kept.is_some()
    }

    pub fn shift_mark(&self) -> String {
        shift_mark(&self.deployment, &self.input.plan)
    }
}

/// Shifts have no tags, so a plan's own begin their comment with this.
pub fn shift_mark(deployment: &Deployment, plan: &str) -> String {
    format!("switchyard:{}:{plan}:", deployment.stack)
}
