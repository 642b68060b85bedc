//! From a plan and an input to a flat list of steps. The order of a recovery is decided here and nowhere else.

use std::mem::discriminant;

use itertools::Itertools;

use super::{
    AnySwitch, HookCall, Order, Phase, ResourceStatus, Run, RunKey, RunStep, Signing, State, Work, child::Children,
    moves::hold_back_databases, switch::list_lags_ahead,
};
use crate::{
    error::{ErrorName, Result, closest, first, one_line, suggest},
    ids::{Deployment, Region, Span, Starter, Zone, Zones},
    input::{Action, Input, Syntax},
    kinds::InShift,
    plan::{Approval, DEFAULT_TIMEOUT, Plan, PlanResource, Plans, Step, StepKind, Zonal, needs},
};

pub const SKIPPED_AS_UNGRACEFUL: &str = "skipped in ungraceful mode";

/// All that a run is made from.
pub struct Request<'a> {
    pub key: RunKey,
    pub input: Input,
    pub plan: &'a Plan,
    /// The plans that it runs are among these.
    pub plans: &'a Plans,
    pub deployment: &'a Deployment,
    /// The zones of the stack's account, for a `shift`.
    pub zones: Option<&'a Zones>,
    /// What the table says is shifted, for an `unshift`: the plan may no longer name it.
    pub shifted: Vec<PlanResource>,
    pub resumes: Option<&'a Run>,
}

/// What an input's options may name.
pub(super) struct Names {
    pub skippable: Vec<String>,
    pub resources: Vec<String>,
    pub scaled: Vec<String>,
}

impl Request<'_> {
    pub fn compile(self) -> Result<Run> {
        if let Some(fault) = self.input.fault(self.syntax()) {
            return self.refuse_with(&fault, self.input.corrected(), self.deployment);
        }
        self.check_region()?;
        self.plans.fault(self.plan).map_or(Ok(()), |fault| self.refuse(fault))?;
        let zone = self.zone()?;
        let children = self.children()?;
        let mut steps = self.steps(&children)?;
        self.check_has_work(&steps)?;
        self.check_names(&steps, &children)?;
        self.check_signed_steps_run(&steps)?;
        self.apply_skips(&mut steps);
        self.keep_signatures(&mut steps);
        list_lags_ahead(&mut steps);
        let (action, here) = (self.input.action, &self.deployment.region);
        let mut needs = needs::among(self.plan.list(action, here), &self.plan.steps(action, here));
        if action.is_failover() && !self.input.ungraceful() {
            hold_back_databases(&mut needs, &steps);
        }
        let mut run = Run {
            resumes: self.resumes.map(|earlier| earlier.key.clone()),
            origin: self.resumes.map_or(&self.key, |earlier| &earlier.origin).clone(),
            typed_above: None,
            caller: self.input.caller.clone(),
            signer: None,
            triggered: match self.resumes {
                Some(earlier) => earlier.triggered,
                None => self.input.triggered_at().filter(|_| self.key.starter() == Starter::Trigger),
            },
            deployment: self.deployment.clone(),
            other_region: self.plan.other_region(&self.deployment.region).cloned(),
            zone,
            plan_hash: self.plan.hash(),
            // A plan that is changed during an incident does not change what the incident is judged by.
            objective: (self.resumes.map_or(self.plan.recovery_time_objective, |earlier| earlier.objective))
                .filter(|_| !action.is_release() && action != Action::Prepare && !self.key.dry),
            accounts: self.plan.accounts.clone(),
            steps,
            order: Order::OneByOne,
            invocations: 0,
            stored: None,
            counts_kept: None,
            is_active_active: !self.plan.deactivate.is_empty(),
            asked: None,
            overtaken: false,
            rechecked: false,
            resampled: false,
            left_behind: None,
            earlier_risks: self.resumes.filter(|_| !self.key.dry).map(Run::risks_taken).unwrap_or_default(),
            moved_earlier: self.resumes.and_then(Run::recovered),
            halted: None,
            outcome: None,
            key: self.key,
            input: Input { caller: None, signature: None, ..self.input },
        };
        run.resampled = run.input.ungraceful() && !run.has_moves();
        // A dry run goes down the list.
        if !run.key.dry {
            run.order_by(needs);
        }
        Ok(run)
    }

    fn syntax(&self) -> Syntax {
        Syntax::of(&self.key.id)
    }

    fn refuse<T>(&self, fault: String) -> Result<T> {
        Err(ErrorName::InvalidInput.because(fault))
    }

    /// Offers `right`, the user's own input corrected, to be run in `deployment`.
    fn refuse_with<T>(&self, fault: &str, right: Option<Input>, deployment: &Deployment) -> Result<T> {
        let Some(right) = right else { return self.refuse(fault.into()) };
        let right = if self.resumes.is_some() { right.as_resume() } else { right };
        let stop = if fault.ends_with('?') { "" } else { "." };
        self.refuse(format!("{fault}{stop} Run {}", self.syntax().offer(&right, deployment)))
    }

    fn check_region(&self) -> Result<()> {
        let (input, regions, here) = (&self.input, &self.plan.regions, &self.deployment.region);
        let named = match input.action {
            Action::Activate | Action::Prepare => input.to.clone(),
            Action::Deactivate => input.away_from.as_ref().and_then(|region| region.parse().ok()),
            _ => None,
        };
        let Some(named) = named else { return Ok(()) };
        if !regions.contains(&named) {
            return self.refuse(format!("{named} is not one of the plan's Regions ({})", regions.iter().join(", ")));
        }
        let right = if input.action.takes_to() { Some(&named) } else { self.plan.other_region(&named) };
        match right.filter(|right| *right != here) {
            None => Ok(()),
            Some(right) => self.refuse_with(
                &format!("This run belongs in {right}, which takes the load, not in {here}"),
                Some(input.clone()),
                &self.deployment.in_region(right),
            ),
        }
    }

    fn zone(&self) -> Result<Option<Zone>> {
        let Some(typed) = self.input.away_from.as_ref().filter(|_| self.input.action == Action::Shift) else {
            return Ok(None);
        };
        let here = &self.deployment.region;
        if let Some(other) = Region::of_zone(typed).filter(|it| it != here && self.plan.regions.contains(it)) {
            let fault = format!("{} is a zone of {other}, not of {here}", one_line(typed, 64));
            return self.refuse_with(&fault, Some(self.input.clone()), &self.deployment.in_region(&other));
        }
        if self.plans.covered_by(self.plan).iter().all(|plan| plan.zonal_in(here).is_empty()) {
            return self.refuse(format!("the plan has no `zonal` resources in {here}; add some"));
        }
        let Some(zones) = self.zones else {
            return Err(ErrorName::ZonalShiftRefused.because(
                "this Region's zones have not been stored yet; `switchyard apply` the plan again, which says why",
            ));
        };
        if let Some(zone) = zones.find(typed) {
            return Ok(Some(zone.clone()));
        }
        self.refuse(format!("{:?} is not a zone of {here}; use one of {zones}", one_line(typed, 64)))
    }

    pub(super) fn zonal(&self) -> (Zonal, Vec<PlanResource>) {
        (self.plan.zonal.clone().unwrap_or_default(), self.plan.zonal_in(&self.deployment.region))
    }

    pub(super) fn steps(&self, children: &Children) -> Result<Vec<RunStep>> {
        let (action, here) = (self.input.action, &self.deployment.region);
        let release = |timeout| RunStep::new("release", Work::Release, timeout, Vec::new());
        let own = match action {
            Action::Shift => self.shift(),
            Action::Unshift => {
                let (zonal, named) = self.zonal();
                let mut all =
                    named.into_iter().chain(self.shifted.clone()).unique_by(|p| p.arn.identity()).collect_vec();
                all.iter_mut().for_each(|placed| placed.settings.timeout = zonal.timeout);
                let over = |name, work, roles: &[InShift]| RunStep::new(name, work, zonal.timeout, rows(&all, roles));
                vec![
                    over("unshift-groups", Work::EndShifts, &[InShift::Steered]),
                    over("balance", Work::Balance, &[InShift::Steered, InShift::Raised]),
                    over("unshift-load-balancers", Work::EndShifts, &[InShift::Traffic]),
                    release(zonal.timeout),
                ]
            }
            Action::Restore if self.input.force || self.input.keep_counts => vec![release(DEFAULT_TIMEOUT)],
            Action::Restore => {
                vec![RunStep::new("refresh", Work::Refresh, Span::minutes(1), Vec::new()), release(DEFAULT_TIMEOUT)]
            }
            _ => {
                let listed = self.plan.steps(action, here).into_iter();
                let mut steps: Vec<_> = listed.map(|step| self.step(step, children)).try_collect()?;
                let trials = if action == Action::Drill { self.trials() } else { Vec::new() };
                // The trials need no capacity, so none is paid for while they wait.
                if action == Action::Drill && steps.iter().chain(&trials).any(|step| !step.skipped) {
                    steps.push(release(DEFAULT_TIMEOUT));
                }
                return Ok([steps, trials].concat());
            }
        };
        self.with_plan_steps(own, children)
    }

    pub(super) fn step(&self, step: &Step, children: &Children) -> Result<RunStep> {
        let here = &self.deployment.region;
        let unfit = || {
            ErrorName::InvalidInput
                .because(format!("step {} cannot run in {here}; `switchyard validate` says why", step.name))
        };
        let of = |work| {
            let rows = step.resources_in(here).into_iter().map(ResourceStatus::new).collect();
            RunStep::new(&step.name, work, step.timeout(), rows)
        };
        let mut compiled = match step.kind().ok_or_else(unfit)? {
            StepKind::Scale(_) => of(Work::Scale(Phase::Size)),
            StepKind::Approval(_) => of(Work::Approval(None)),
            StepKind::Plan(_) => self.plan_step(step, children).ok_or_else(unfit)?,
            StepKind::Hook(hook) => of(Work::Hook(HookCall {
                function: hook.function_for(here).ok_or_else(unfit)?.clone(),
                payload: hook.payload.clone(),
                retry_interval: hook.retry_interval.unwrap_or(Span(30)),
            })),
            StepKind::Alarms(alarms) => {
                let follows_traffic = self.plan.follows_traffic(step, self.input.action, here);
                of(AnySwitch::Alarms(alarms.with_default_wait(follows_traffic)).into())
            }
            StepKind::Exclusive(work) => of(AnySwitch::Exclusive(work.without(&self.input.skip_resources)).into()),
            switch => of(AnySwitch::of(switch, self.plan).ok_or_else(unfit)?.into()),
        };
        compiled.description = step.description.as_ref().map(|text| one_line(text, 1000));
        let quorum = step.approval.as_ref().and_then(Approval::quorum);
        compiled.signing = quorum.map(|quorum| Signing::new(quorum, &self.deployment.account));
        if let Some(done) = self.finished_earlier(&compiled).filter(|_| compiled.signing.is_none()) {
            return Ok(RunStep { signing: None, ..done.clone() });
        }
        if self.input.ungraceful() && step.kind().and_then(StepKind::ungraceful).is_some() {
            compiled.skip(SKIPPED_AS_UNGRACEFUL, self.key.started);
        }
        if step.alarms.as_ref().is_some_and(|alarms| alarms.in_region(here).is_empty()) {
            compiled.skip(&format!("it has no alarm in {here}"), self.key.started);
        }
        if step.exclusive.as_ref().is_some_and(|work| work.without(&self.input.skip_resources).resources.is_empty()) {
            compiled.skip("skipped by skipResources", self.key.started);
        }
        if let Some(why) = self.why_not_drilled(step) {
            compiled.skip(&why, self.key.started);
        }
        Ok(compiled)
    }

    /// A resumed drill goes on with the steps that it has begun.
    fn why_not_drilled(&self, step: &Step) -> Option<String> {
        let mut earlier = self.resumes.iter().flat_map(|run| &run.steps);
        let begun = earlier.any(|it| it.name == step.name && it.began.is_some()) && step.drill.is_none();
        (self.input.action.only_scales() && !begun)
            .then(|| self.plan.why_not_drilled(step, &self.deployment.region, self.plans))?
    }

    fn check_has_work(&self, steps: &[RunStep]) -> Result<()> {
        let (action, here) = (self.input.action, &self.deployment.region);
        if steps.is_empty() {
            return self.refuse(format!("the plan has no steps for `{action}` in {here}; add some"));
        }
        if !action.only_scales() || steps.iter().any(|step| !step.skipped) {
            return Ok(());
        }
        let reasons = steps.iter().map(|step| format!("{} ({})", step.name, step.note)).collect_vec();
        self.refuse(format!(
            "the {} has no step to run. Left out: {}. Put `drill: run` on a scale step that is safe to start by \
             itself, and apply the plan",
            if self.input.action == Action::Drill { "drill" } else { "preparation" },
            first(5, &reasons).join(", ")
        ))
    }

    /// A `resume` repeats scale steps and reads switches again, but repeats no hook or approval that is done.
    pub(super) fn finished_earlier(&self, step: &RunStep) -> Option<&RunStep> {
        self.resumes?.steps.iter().find(|earlier| {
            let same = match &step.work {
                Work::Hook(_) | Work::Approval(_) => discriminant(&earlier.work) == discriminant(&step.work),
                // A failover's step looks again whether that plan's failover still stands.
                Work::Plan(call) => {
                    !call.input.action.is_failover() && earlier.plan_call().is_some_and(|it| it.plan() == call.plan())
                }
                Work::Scale(_)
                | Work::Switch(_)
                | Work::Trial(_)
                | Work::StartPlans
                | Work::Refresh
                | Work::Release => false,
                Work::Guard | Work::StartShifts(_) | Work::EndShifts | Work::Balance => false,
            };
            same && earlier.name == step.name && earlier.state() == State::Ready
        })
    }

    pub(super) fn names(&self, steps: &[RunStep]) -> Names {
        let here = &self.deployment.region;
        let skippable = steps.iter().filter(|it| it.work != Work::Guard).map(|it| it.name.clone()).collect_vec();
        let named = self.plan.scaled_in(here).into_iter().chain(self.plan.zonal_in(here)).chain(self.shifted.clone());
        let work = self.plan.work_from(here).into_iter().map(|pair| pair.name);
        let resources = named.map(|placed| placed.name).chain(work).unique().collect_vec();
        let scaled = steps.iter().filter(|it| matches!(it.work, Work::Scale(_))).flat_map(|o| &o.rows);
        let scaled = scaled.map(|row| row.name.clone()).unique().collect_vec();
        Names { skippable, resources, scaled }
    }

    /// Refuses a step or a resource that the input names and the run does not have.
    fn check_names(&self, steps: &[RunStep], children: &Children) -> Result<()> {
        let (own, theirs) = (self.names(steps), children.names());
        let skippable = [own.skippable, theirs.skippable].concat();
        let resources = [own.resources, theirs.resources].concat();
        let scaled = [own.scaled, theirs.scaled].concat();

        if let Some(earlier) = self.resumes {
            let inherited = &earlier.input;
            let lost = (inherited.skip_steps.iter().find(|name| !skippable.contains(name)))
                .or_else(|| inherited.skip_resources.iter().find(|name| !resources.contains(name)))
                .or_else(|| inherited.accept.keys().find(|name| !scaled.contains(name)));
            lost.map_or(Ok(()), |name| self.refuse_resume(earlier, name))?;
        }

        let (mut faults, mut certain) = (Vec::new(), true);
        let mut correct = |key: &str, fault: &str, name: &String, known: &[String]| {
            if known.contains(name) {
                return name.clone();
            }
            let (option, fault) =
                (self.syntax().option(key), fault.replace("{}", &format!("{:?}", one_line(name, 64))));
            faults.push(format!("{option}: {fault}; {}", suggest(name, known)));
            let meant = closest(name, known);
            certain &= meant.is_some();
            meant.unwrap_or(name).into()
        };
        let mut right = self.input.clone();
        for name in &mut right.skip_steps {
            *name = correct("skipSteps", "no step {} can be skipped", name, &skippable);
        }
        for name in &mut right.skip_resources {
            *name = correct("skipResources", "no resource is named {}", name, &resources);
        }
        right.accept = (self.input.accept.iter())
            .map(|(name, count)| (correct("accept", "this run scales no resource named {}", name, &scaled), *count))
            .collect();
        faults.first().map_or(Ok(()), |fault| self.refuse_with(fault, certain.then_some(right), self.deployment))
    }

    /// What was skipped or accepted as `name` may be in the plan under another name, and would now be run in full.
    fn refuse_resume(&self, earlier: &Run, name: &str) -> Result<()> {
        self.refuse(format!(
            "run {} skips or accepts {name}, which the plan no longer has. Apply the plan that has it, and resume; or \
             start `{}` afresh, with the options that you need under today's names",
            earlier.key.id,
            earlier.input.words()
        ))
    }

    pub(super) fn apply_skips(&self, steps: &mut [RunStep]) {
        for step in steps.iter_mut().filter(|step| step.ended.is_none()) {
            step.rows.iter_mut().for_each(|row| self.input.apply_skip(row));
            if self.input.skip_steps.contains(&step.name) {
                step.skip("skipped by skipSteps", self.key.started);
            }
        }
    }
}

impl Input {
    pub fn apply_skip(&self, row: &mut ResourceStatus) {
        if self.skip_resources.contains(&row.name) {
            row.set(State::Skipped, "skipped by skipResources");
        }
    }
}

/// Being optional excuses a resource from the wait for capacity, not from a shift's guard or its order.
pub(super) fn rows(resources: &[PlanResource], roles: &[InShift]) -> Vec<ResourceStatus> {
    let mut rows = resources
        .iter()
        .filter(|placed| placed.arn.kind().in_shift().is_some_and(|role| roles.contains(&role)))
        .cloned()
        .map(ResourceStatus::new)
        .collect_vec();
    rows.iter_mut().for_each(|row| row.settings.optional = false);
    rows
}
