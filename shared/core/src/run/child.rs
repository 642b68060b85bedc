//! A `plan` step as a run stores it, and how it is compiled. The other plan runs by itself, as an ordinary run.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{AnySwitch, Request, Run, RunKey, RunStep, Work, compile::Names};
use crate::{
    error::Result,
    ids::Span,
    input::{Action, Input},
    plan::{Accounts, LONGEST_RUN, Plan, Step, needs},
};

/// For the other run to open and close, and to check its scale steps again.
const SPARE_TIME: Span = Span::minutes(10);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanCall {
    pub input: Input,
    /// That plan's name, and those of the plans that it runs.
    pub plans: Vec<String>,
    /// Their database and traffic steps, less those that this run skips.
    pub moves: Vec<ChildMove>,
    /// Any of them has a hook, database or traffic step in this run.
    pub moves_load: bool,
    pub has_hook: bool,
    /// Any of them has an approval that needs signatures.
    pub is_signed: bool,
    pub skips_moves: bool,
    /// The run that it follows has ended, and moved nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved_nothing: bool,
    /// The origin of the run that the step followed before either of them was resumed.
    pub earlier: Option<RunKey>,
    /// How many names for an execution have turned out to be used.
    pub attempts: u32,
    /// The name of the execution that it follows.
    pub execution: Option<String>,
    /// The run of that execution, once it is stored.
    pub run: Option<RunKey>,
    /// The first in that run's chain of resumes.
    pub origin: Option<RunKey>,
    /// What that run shows.
    pub approve_with: Option<Input>,
    /// The commands that approve what that run waits for, at any depth. They are not in the step's note, which is still
    /// shown when they no longer work.
    #[serde(default)]
    pub approve_commands: Vec<String>,
    /// The resources that hold that run back, at any depth, once it has stalled or failed.
    #[serde(default)]
    pub shortfalls: Vec<Shortfall>,
    /// What the runs that it has followed put at risk, by such names as `core/orders-db`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub risks_taken: Vec<String>,
    pub is_short: bool,
    /// It has passed, and is being checked again.
    pub is_recheck: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shortfall {
    /// Such as `billing/invoices`.
    pub name: String,
    /// Zero if the run can only go on without it.
    pub healthy: u32,
    pub required: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChildMove {
    /// Such as `core/orders-db`.
    pub step: String,
    pub switch: AnySwitch,
    pub accounts: Accounts,
    pub after_hook: bool,
}

impl PlanCall {
    pub fn plan(&self) -> &str {
        &self.input.plan
    }

    pub fn follow(&mut self, run: &Run) {
        (self.execution, self.run, self.origin) =
            (Some(run.key.id.clone()), Some(run.key.clone()), Some(run.origin.clone()));
        self.moved_nothing = run.outcome.is_some() && run.moved_nothing();
        let named = |risk: String| {
            let is_of_another_plan = risk.split(' ').next().is_some_and(|step| step.contains('/'));
            if is_of_another_plan { risk } else { format!("{}/{risk}", run.input.plan) }
        };
        let earlier = std::mem::take(&mut self.risks_taken);
        self.risks_taken = earlier.into_iter().chain(run.risks_taken().into_iter().map(named)).unique().collect();
    }

    pub fn stop_following(&mut self) {
        (self.execution, self.run, self.origin, self.approve_with) = (None, None, None, None);
        self.moved_nothing = false;
        self.approve_commands.clear();
        self.shortfalls.clear();
    }
}

impl Run {
    /// The commands that approve what the runs of its `plan` steps wait for. None once it has ended.
    pub fn followed_approvals(&self) -> Vec<String> {
        let calls = self.active().into_iter().filter(|_| self.outcome.is_none()).filter_map(|(_, it)| it.plan_call());
        calls.flat_map(|call| &call.approve_commands).unique().cloned().collect()
    }
}

impl RunStep {
    pub(super) fn needs_signatures(&self) -> bool {
        self.signing.is_some() || self.plan_call().is_some_and(|call| call.is_signed)
    }

    pub fn plan_call(&self) -> Option<&PlanCall> {
        if let Work::Plan(call) = &self.work { Some(call) } else { None }
    }
}

/// What each plan that a run covers would do in it, by name.
#[derive(Default)]
pub(super) struct Children(BTreeMap<String, Child>);

struct Child {
    call: PlanCall,
    timeout: Span,
    has_work: bool,
    names: Names,
}

impl Children {
    /// With each plan's name and a slash before them.
    pub(super) fn names(&self) -> Names {
        let of = |part: fn(&Names) -> &Vec<String>| {
            let each =
                self.0.iter().flat_map(|(plan, child)| part(&child.names).iter().map(move |it| format!("{plan}/{it}")));
            each.collect()
        };
        Names { skippable: of(|it| &it.skippable), resources: of(|it| &it.resources), scaled: of(|it| &it.scaled) }
    }
}

impl Request<'_> {
    pub(super) fn children(&self) -> Result<Children> {
        let mut children = Children::default();
        for plan in self.plans.under(self.plan) {
            let child = self.child(plan, &children)?;
            children.0.insert(plan.name.clone(), child);
        }
        Ok(children)
    }

    /// Compiles it as its own execution will, to learn what it would do.
    fn child(&self, plan: &Plan, compiled: &Children) -> Result<Child> {
        let plans = self.plans.covered_by(plan).into_iter().map(|it| it.name.clone()).collect_vec();
        let input = self.input.passed_to(&plan.name, &plans);
        let request =
            Request { key: self.key.clone(), input: input.clone(), plan, shifted: Vec::new(), resumes: None, ..*self };
        let mut steps = request.steps(compiled)?;
        let names = request.names(&steps);
        request.check_signed_steps_run(&steps)?;
        request.apply_skips(&mut steps);

        let (action, here) = (input.action, &self.deployment.region);
        let needs = needs::among(plan.list(action, here), &plan.steps(action, here));
        let seconds = |place: usize| if steps[place].skipped { 0 } else { steps[place].timeout.0 };
        let longest =
            (needs.len()..steps.len()).map(seconds).fold(needs::longest_path(&needs, seconds), u32::saturating_add);
        let moves = steps.iter().enumerate().flat_map(|(place, step)| {
            let after_hook =
                needs.get(place).is_some_and(|needs| needs.iter().any(|need| steps[*need].has_hook_to_come()));
            step.moves().into_iter().map(move |it| ChildMove {
                step: if it.accounts.is_some() { it.step.into() } else { format!("{}/{}", plan.name, it.step) },
                switch: it.switch.clone(),
                accounts: it.accounts.unwrap_or(&plan.accounts).clone(),
                after_hook: after_hook || it.after_hook,
            })
        });
        let call = PlanCall {
            moves: moves.unique_by(|it| it.step.clone()).collect(),
            moves_load: steps.iter().any(|step| step.work.moves_load()),
            has_hook: steps.iter().any(RunStep::has_hook_to_come),
            is_signed: steps.iter().any(RunStep::needs_signatures),
            skips_moves: super::moves::are_skipped(&steps, &input),
            moved_nothing: false,
            input,
            plans,
            earlier: None,
            attempts: 0,
            execution: None,
            run: None,
            origin: None,
            approve_with: None,
            approve_commands: Vec::new(),
            shortfalls: Vec::new(),
            risks_taken: Vec::new(),
            is_short: false,
            is_recheck: false,
        };
        let timeout = Span(longest.saturating_add(SPARE_TIME.0)).min(LONGEST_RUN);
        Ok(Child { call, timeout, has_work: steps.iter().any(|step| !step.skipped), names })
    }

    pub(super) fn plan_step(&self, step: &Step, children: &Children) -> Option<RunStep> {
        let Child { call, timeout, has_work, .. } = children.0.get(step.child()?)?;
        let before = self.resumes.iter().flat_map(|run| &run.steps).filter_map(RunStep::plan_call);
        let earlier =
            before.filter(|it| it.plan() == call.plan()).find_map(|it| it.origin.clone().or(it.earlier.clone()));
        let work = Work::Plan(Box::new(PlanCall { earlier, ..call.clone() }));
        let mut compiled = RunStep::new(&step.name, work, *timeout, Vec::new());
        if !has_work {
            let (plan, action) = (call.plan(), self.input.action);
            compiled.skip(&format!("plan {plan} has nothing for `{action}` to do here"), self.key.started);
        }
        Some(compiled)
    }

    /// Adds the plan's `plan` steps to those of an action that takes no others from its lists.
    pub(super) fn with_plan_steps(&self, own: Vec<RunStep>, children: &Children) -> Result<Vec<RunStep>> {
        // Each plan's preparation expires by itself.
        let listed = self
            .plan
            .all_steps()
            .filter(|it| it.child().is_some() && it.runs_in(&self.deployment.region) && !self.input.expired);
        let mut plans: Vec<_> = listed.unique_by(|it| it.child()).map(|it| self.step(it, children)).try_collect()?;
        if self.input.action.is_release() {
            plans.reverse();
        }
        // No plan's shift waits for another's.
        let is_side_by_side = self.input.action == Action::Shift && plans.iter().any(|step| step.ended.is_none());
        let start =
            is_side_by_side.then(|| RunStep::new("start-plans", Work::StartPlans, Span::minutes(1), Vec::new()));
        Ok(start.into_iter().chain(own).chain(plans).collect())
    }
}
