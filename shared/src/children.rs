//! What a run needs to know of the plans that it runs, and of the other plans that run those.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    aws::{Aws, briefly},
    error::{Result, first},
    ids::Starter,
    input::{Action, Input},
    plan::{Plan, PlanResource, Plans, Settings},
    rules::{
        child::{Covered, Seen, is_same_action},
        lock::Lock,
        opposite::Sides,
    },
    run::{PlanCall, Request, Run, RunKey, RunStep},
    sides::OTHER_REGION_TIME_LIMIT,
    table::{AppliedPlan, Shifted, StoredZones, Table},
};

/// ELB's rate allows the health of 1,000 services to be read in this time.
pub const STANDING_TIME_LIMIT: Duration = Duration::from_secs(150);

/// What the fleet shows of failovers that have succeeded.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Standing {
    /// Why the writer, the customers or the work may not be here.
    pub elsewhere: Vec<String>,
    /// Each resource that no longer has what its failover required.
    pub short: Vec<String>,
}

impl Standing {
    pub fn is_whole(&self) -> bool {
        self.elsewhere.is_empty() && self.short.is_empty()
    }
}

impl Table {
    pub async fn latest_failover(&self, lock: Option<&Lock>) -> Result<Option<Run>> {
        let Some(key) = lock.and_then(|lock| lock.failover.as_ref()) else { return Ok(None) };
        Ok(self.run(key).await?.map(|(run, _)| run))
    }

    /// One that cannot be read is left out.
    pub async fn plans(&self) -> Result<Plans> {
        Ok(self.list_readable::<AppliedPlan>().await?.into_iter().map(|stored| stored.value.plan).collect())
    }

    /// Enough to find the plans that `plan` runs.
    pub async fn plans_for(&self, plan: &Plan) -> Result<Plans> {
        if plan.children().is_empty() { Ok(Plans::default()) } else { Ok(self.plans().await?.with(plan)) }
    }

    /// By the last copy of the other Region's.
    async fn sides(&self, plan: &str) -> Result<Sides> {
        let (ours, theirs) = futures::try_join!(self.failovers(plan), self.failovers_there(plan))?;
        Ok(Sides { ours, theirs })
    }

    /// A run, and then the latest of each plan that it waits for, at any depth.
    pub async fn with_followed(&self, run: Run) -> Result<Vec<Run>> {
        let (mut runs, mut done) = (vec![run], 0);
        while let Some(run) = runs.get(done) {
            let plans = run.active().into_iter().filter_map(|(_, step)| Some(step.plan_call()?.plan().to_owned()));
            let new = plans.filter(|plan| runs.iter().all(|known| known.input.plan != *plan)).collect_vec();
            runs.extend(try_join_all(new.iter().map(|plan| self.latest_run(plan))).await?.into_iter().flatten());
            done += 1;
        }
        Ok(runs)
    }
}

impl Aws {
    /// Reads all that a run is made from, and makes it. With `resumes`, `input` is that of the resume.
    pub async fn compile(&self, plan: &Plan, input: Input, key: RunKey, resumes: Option<&Run>) -> Result<Run> {
        let (table, deployment) = (self.table(), &self.deployment);
        let input = resumes.map_or(input.clone(), |earlier| earlier.input.resumed_by(&input));
        let zones = match input.action {
            Action::Shift => table.get::<StoredZones>(deployment.account.as_str()).await?,
            _ => None,
        };
        let shifted = if input.action == Action::Unshift { table.shifts(&plan.name).await? } else { Vec::new() };
        let placed = |shift: Shifted| PlanResource::of(&shift.name, &shift.arn, Settings::default());
        let (plans, shifted) = (&table.plans_for(plan).await?, shifted.into_iter().map(placed).collect());
        Request { key, input, plan, plans, deployment, zones: zones.as_ref().map(|it| &it.zones), shifted, resumes }
            .compile()
    }

    /// For `rules::child::decide`. The plans in `releasing` do not count as relying on the other.
    pub async fn see_child(&self, call: &PlanCall, parent: &Run, releasing: &[String]) -> Result<Seen> {
        loop {
            let before = self.table().get::<Lock>(call.plan()).await?;
            let seen = self.read_child(call, parent, releasing).await?;
            // A run that ended between those reads would look neither going nor done, and be started again.
            if seen.is_going || self.table().get::<Lock>(call.plan()).await? == before {
                return Ok(seen);
            }
        }
    }

    async fn read_child(&self, call: &PlanCall, parent: &Run, releasing: &[String]) -> Result<Seen> {
        let (table, action) = (self.table(), call.input.action);
        let covered = if action.is_failover() { self.see_covered(call, parent).await? } else { Vec::new() };
        let relying = if action.is_release() { self.relying_on(call, releasing).await? } else { Vec::new() };
        // Last, since the other Region may have been slow.
        let Some(lock) = table.get::<Lock>(call.plan()).await? else {
            return Ok(Seen { covered, relying, ..Seen::default() });
        };
        let (latest, is_going) =
            futures::try_join!(table.run(&lock.holder), self.holder_is_going(&self.deployment.region, &lock))?;
        let resumable = if call.earlier.is_some() { table.run_to_resume(&lock).await? } else { None };
        Ok(Seen { lock: Some(lock), latest: latest.map(|(run, _)| run), is_going, resumable, covered, relying })
    }

    async fn see_covered(&self, call: &PlanCall, parent: &Run) -> Result<Vec<Covered>> {
        let (table, plans) = (self.table(), self.table().plans().await?);
        let other = parent.other_region.as_ref().filter(|_| call.moves_load && !parent.other_was_silent());
        let other = other.map(|other| self.other_region(other, OTHER_REGION_TIME_LIMIT));
        let each = call.plans.iter().filter_map(|name| plans.get(name)).map(async |plan| {
            let (sides, is_copy) = match other {
                Some(other) => other.ask(&plan.name).await.map(|heard| (heard.sides, heard.lock.is_err()))?,
                None => (table.sides(&plan.name).await?, true),
            };
            let lock = table.get::<Lock>(&plan.name).await?;
            let failover = table.latest_failover(lock.as_ref()).await?;
            Ok(Covered { plan: plan.clone(), sides, is_copy, lock, failover })
        });
        try_join_all(each).await
    }

    /// Asks `check-plan` what the fleet shows of these plans' failovers. None if it does not answer.
    pub async fn ask_standing(&self, plans: &[String]) -> Option<Standing> {
        let (function, request) = (self.deployment.function("check-plan"), json!({"standing": plans}));
        let reply = self.here().invoke(&function, &request, STANDING_TIME_LIMIT + Duration::from_secs(5)).await;
        serde_json::from_value(reply.inspect_err(|error| tracing::warn!(%error, "no answer")).ok()?).ok()
    }

    async fn relying_on(&self, call: &PlanCall, releasing: &[String]) -> Result<Vec<String>> {
        let (table, plans) = (self.table(), self.table().plans().await?);
        let others = plans.parents_of(call.plan()).into_iter().filter(|plan| !releasing.contains(&plan.name));
        let each = others.map(async |plan| {
            let lock = table.get::<Lock>(&plan.name).await?;
            Result::<_>::Ok(lock.filter(|lock| lock.is_unreleased(call.input.action)).map(|_| plan.name.clone()))
        });
        Ok(try_join_all(each).await?.into_iter().flatten().collect())
    }

    /// Names the other plans that need what this failover moves, and that have not failed over here themselves.
    /// A recovery does not wait long for this, or fail for it.
    pub async fn left_behind(&self, run: &Run) -> Option<String> {
        let table = self.table();
        let read = async {
            let plans = table.plans().await?;
            let others = plans.get(&run.input.plan).map(|root| plans.left_behind_by(root)).unwrap_or_default();
            let behind = try_join_all(others.into_iter().map(async |(other, moved)| {
                let has_come = table.sides(&other.name).await?.has_come_here();
                Result::<_>::Ok((!has_come).then(|| format!("{} (which runs {moved})", other.name)))
            }));
            Ok(behind.await?.into_iter().flatten().unique().collect_vec())
        };
        // A dry run says what it would do once its faults are mended.
        let has_moved = run.has_moves() && (!run.moved_nothing() || run.key.dry && !run.failures().is_empty());
        // A run that a step started leaves this to the run that a person follows.
        let applies = run.input.action.is_failover() && has_moved && run.key.starter() != Starter::Plan;
        let behind = if applies { briefly(read).await.ok()? } else { Vec::new() };
        (!behind.is_empty()).then(|| {
            let (plans, here) = (first(10, &behind).join(", "), &self.deployment.region);
            format!("Left behind: {plans}. Unless {here} serves them already, they are apart until they fail over too.")
        })
    }

    /// For a run that was stopped. Stops the runs of its `plan` steps, and says what became of each.
    pub async fn stop_children(&self, stopped: &Run) -> Result<Vec<String>> {
        let (mut lines, mut parents) = (Vec::new(), vec![stopped.clone()]);
        while !parents.is_empty() {
            let is_open = |step: &&RunStep| step.ended.is_none();
            let calls = parents.iter().flat_map(|run| &run.steps).filter(is_open).filter_map(RunStep::plan_call);
            let calls = calls.unique_by(|call| call.plan()).cloned().collect_vec();
            parents.clear();
            for fate in join_all(calls.iter().map(|call| self.stop_child(call))).await {
                match fate? {
                    Fate::Idle => {}
                    Fate::Left(line) => lines.push(line),
                    Fate::Stopped(run) => {
                        lines.push(format!("Stopped {} ({}).", run.key.id, run.input.words()));
                        parents.push(*run);
                    }
                }
            }
        }
        Ok(lines.into_iter().unique().collect())
    }

    async fn stop_child(&self, call: &PlanCall) -> Result<Fate> {
        let here = &self.deployment.region;
        let going = self.run_going(here, call.plan()).await?;
        let Some(run) = going.filter(|run| is_same_action(&run.input, &call.input)) else { return Ok(Fate::Idle) };
        let left =
            |why: &str| Fate::Left(format!("Run {} ({}) goes on, because {why}.", run.key.id, run.input.words()));
        if run.origin.starter() != Starter::Plan {
            return Ok(left("it was started by itself"));
        }
        for parent in self.table().plans().await?.parents_of(call.plan()) {
            let needs_it = |step: &RunStep| {
                let theirs = step.plan_call().filter(|_| step.ended.is_none());
                theirs.is_some_and(|it| it.plan() == call.plan() && is_same_action(&it.input, &run.input))
            };
            if self.run_going(here, &parent.name).await?.is_some_and(|it| it.steps.iter().any(needs_it)) {
                return Ok(left(&format!("plan {} still relies on it", parent.name)));
            }
        }
        self.stop(&run.key.id).await?;
        Ok(Fate::Stopped(run.into()))
    }
}

enum Fate {
    Idle,
    Left(String),
    Stopped(Box<Run>),
}
