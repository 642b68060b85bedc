//! A resource in this Region: whether it can grow, turn healthy and stay raised.

use std::{rc::Rc, time::Duration};

use itertools::Itertools;
use switchyard_shared::{
    error::{Error, ErrorName, Result},
    fleet::{Capacity, Resource, Rollout, Setup, Traffic},
    ids::Scalable,
    input::Action,
    observer::{Growth, SCHEDULE_READ_TIME_LIMIT},
    plan::{PlanResource, Step},
    rules::{
        awaited::awaited,
        outlook::Outlook,
        raise::Raise,
        schedule::{self, SuspendedBy},
    },
    run::{Goal, ResourceStatus, State},
};
use tokio::time::Instant;

use super::{Judgement, Review, fail, ok, skip, unread, unusable, warn};
use crate::report::Level;

/// For the list of an account's scheduled actions.
const LISTING: Duration = Duration::from_secs(60);

impl Review<'_> {
    /// The checks that do not depend on a target. None for a resource that cannot be judged further.
    pub(super) async fn resource(&self, placed: &PlanResource) -> Option<Rc<Outlook>> {
        let outlook = self.facts.outlook(placed).await;
        let judgement = outlook.as_ref().map_or_else(unusable, |_| ok("exists and can be used"));
        self.note_scaling(placed, "resource", self.unreachable(&placed.arn).unwrap_or(judgement));
        let outlook = outlook.ok()?;
        let resource = &outlook.resource;

        let listener = (!resource.pools.is_empty()).then(|| listener(placed, &outlook.unused));
        // Targets without a listener are never healthy, and one finding says so.
        if listener.as_ref().is_none_or(|listener| listener.level != Level::Fail) {
            match self.health(placed, &outlook).await {
                Ok(judgement) => self.note_health(placed, &outlook, judgement).await,
                Err(error) => self.note_scaling(placed, "health", unread(Level::Fail, &error)),
            }
        }
        listener.into_iter().for_each(|listener| self.note_scaling(placed, "listener", listener));
        let images = async || self.advised(self.images(&placed.arn, &outlook)).await;
        match placed.arn.scalable().ok()? {
            Scalable::Service => {
                self.note_scaling(placed, "spot", spot(&resource.setup));
                self.note_scaling(placed, "images", images().await);
            }
            Scalable::Group => {
                self.note_scaling(placed, "spot", spot(&resource.setup));
                self.note_scaling(placed, "processes", processes(&resource.setup));
            }
            Scalable::Workload => {
                self.note_scaling(placed, "images", images().await);
                Box::pin(self.workload(placed, resource)).await;
            }
        }
        Some(outlook)
    }

    /// Whether today's members would pass a run's wait, which is the best sign that new ones will.
    async fn health(&self, placed: &PlanResource, outlook: &Outlook) -> Result<Judgement> {
        let (mut evidence, desired) = (outlook.evidence.clone()?, outlook.resource.desired);
        if outlook.resource.rollout == Rollout::Failed {
            return Ok(fail("its last deployment has failed, and ECS starts no task from that", "deploy it again"));
        }
        if desired == 0 {
            return Ok(skip("it runs nothing to judge by", self.how_to_prove(placed).await));
        }
        // A member in a shifted zone is no less healthy.
        evidence.shifted = None;
        evidence.targets.values_mut().flatten().for_each(|target| target.traffic = Traffic::Flows);
        let goal = Goal { target: desired, required: desired, basis: String::new(), peak: None };
        let mut row = ResourceStatus { goal: Some(goal), ..ResourceStatus::new(placed.clone()) };
        outlook.judge_by(&mut row, &evidence, self.now);
        let fix = "find out why; a run waits for healthy members until it times out";
        Ok(match row.counts.and_then(|counts| counts.healthy) {
            _ if row.state == State::Ready => ok("today's members would pass a run's wait"),
            Some(1..) => warn(row.reason, fix),
            _ => fail(row.reason, fix),
        })
    }

    /// For a resource that runs nothing. A drill proves only what it raises.
    async fn how_to_prove(&self, placed: &PlanResource) -> String {
        let here = &self.deployment.region;
        let read = async || self.facts.observer.table.plans_for(self.plan).await.unwrap_or_default();
        let plans = self.plans.get_or_init(read).await;
        let scales_it = |step: &&Step| step.resources_in(here).iter().any(|it| it.arn == placed.arn);
        let mut steps = self.plan.steps(Action::Drill, here).into_iter().filter(scales_it);
        match steps.any(|step| self.plan.why_not_drilled(step, here, plans).is_none()) {
            true => format!("prove it with {}", self.command("drill")),
            false => "a drill leaves it out; keep one running, or if it is safe to start by itself, give its step \
                      `drill: run`"
                .into(),
        }
    }

    /// Poor health is only a warning where the plan first brings what the resource may be waiting for.
    async fn note_health(&self, placed: &PlanResource, outlook: &Outlook, judgement: Judgement) {
        let may_wait = judgement.level == Level::Fail && outlook.may_lack_only_a_writer();
        let judgement = match if may_wait { self.awaited_step(placed).await } else { None } {
            Some(step) => warn(
                format!(
                    "it may be waiting for the writer, which step {step} comes first to move: {}",
                    judgement.message
                ),
                "see that the writer is all that it lacks; only a failover can prove that",
            ),
            None => judgement,
        };
        self.note_scaling(placed, "health", judgement);
    }

    /// None unless every step that scales the resource comes after such a step.
    async fn awaited_step(&self, placed: &PlanResource) -> Option<&str> {
        let (here, live) = (&self.deployment.region, self.live().await);
        let scales_it = |step: &Step| {
            step.runs_in(here) && step.resources_in(here).iter().any(|it| it.arn.identity() == placed.arn.identity())
        };
        let lists = [&self.plan.activate, &self.plan.deactivate].into_iter();
        let places = lists.flat_map(|list| list.iter().positions(&scales_it).map(move |place| (list, place)));
        let steps: Option<Vec<_>> = places.map(|(list, place)| awaited(list, place, here, live).pop()).collect();
        Some(&steps?.first()?.name)
    }

    /// Judges the raise that a row asks for, as a dry run does.
    pub(super) async fn raise(&self, placed: &PlanResource, row: &ResourceStatus, outlook: &Outlook) -> Option<Growth> {
        let run = if row.zone.base.is_some() { "a shift" } else { "a failover" };
        // `health`, `listener` and `processes` have failed already for a resource with nothing healthy.
        let has_healthy = row.counts.is_some_and(|counts| counts.healthy.is_some_and(|healthy| healthy > 0));
        if let Some(obstacle) = outlook.obstacle(row).ok().flatten().filter(|_| has_healthy) {
            let why = format!("{run} would wait in vain {obstacle}: {}", row.reason);
            self.note_health(placed, outlook, fail(why, "deal with that cause, and check again")).await;
        }
        let report = |error: &Error| self.note_scaling(placed, "maximum", unread(Level::Fail, error));
        let today = outlook.capacity.clone().inspect_err(report).ok()?;
        let raise = Raise::of(row, today);
        let maximum = match (raise.shortfall(row), today.bounds.filter(|bounds| bounds.max < raise.level)) {
            (Some(short), _) => fail(format!("{run} {}", short.cause), short.fix.unwrap_or_default()),
            // The plan lets a run lift it, so nobody has to act.
            (None, Some(bounds)) => {
                ok(&format!("{run} needs {}, and would lift its maximum of {}", raise.level, bounds.max))
            }
            (None, None) => ok("the target fits under it"),
        };
        self.note_scaling(placed, "maximum", maximum);
        let mut scheduled = row.clone();
        let schedule = self.advised(self.schedule(&mut scheduled, &outlook.resource, today)).await;
        self.note_scaling(placed, "schedule", schedule);
        Some(Growth::of(row, outlook, Raise::of(&scheduled, today).level))
    }

    async fn schedule(&self, row: &mut ResourceStatus, resource: &Resource, today: Capacity) -> Result<Judgement> {
        let asked = Instant::now();
        let actions = self.facts.observer.schedule(&row.arn, resource, LISTING).await?;
        if asked.elapsed() > SCHEDULE_READ_TIME_LIMIT {
            let (took, limit) = (asked.elapsed().as_secs_f64(), SCHEDULE_READ_TIME_LIMIT.as_secs());
            let why =
                format!("AWS took {took:.1}s to list the scheduled actions, and after {limit}s a run suspends none");
            return Ok(warn(why, "delete the account's scheduled actions that are no longer needed"));
        }
        let by = if resource.setup.schedule_suspended { SuspendedBy::Owner } else { SuspendedBy::Nobody };
        let level = Raise::of(row, today).level;
        schedule::must_suspend(row, today, &actions, by);
        Ok(match Raise::of(row, today).level {
            lifted if lifted > level => warn(
                format!("a run would suspend its scheduled actions, and so ask for their {lifted}, not for {level}"),
                "see that there is room for that, or set `maximumTarget`",
            ),
            _ => ok("a run would suspend any scheduled action that could undo its raise"),
        })
    }
}

fn listener(placed: &PlanResource, unused: &Result<Vec<String>>) -> Judgement {
    let fix = "forward a listener rule to it, or detach it";
    match unused.as_ref().map(|names| names.join(", ")) {
        Ok(names) if names.is_empty() => ok("every target group has one"),
        Ok(names) if placed.settings.check_targets => {
            fail(format!("no listener uses target group {names}, so it can never turn healthy"), fix)
        }
        Ok(names) => warn(format!("no listener uses target group {names}"), fix),
        Err(gone) if gone.name == ErrorName::ResourceUnusable => {
            fail(format!("a target group is gone: {gone}"), "detach it, or attach another")
        }
        Err(error) => unread(Level::Skip, error),
    }
}

fn spot(setup: &Setup) -> Judgement {
    match setup.spot_only() {
        true => warn("grows on Spot alone, which is scarce when everyone fails over", "give On-Demand a share"),
        false => ok("does not grow on Spot alone"),
    }
}

fn processes(group: &Setup) -> Judgement {
    const HINDERING: [&str; 4] = ["AZRebalance", "Terminate", "HealthCheck", "ReplaceUnhealthy"];
    let blocking = group.blocking_processes().join(", ");
    let hindering = group.suspended_processes.iter().filter(|name| HINDERING.contains(&name.as_str())).join(", ");
    let fix = "run `aws autoscaling resume-processes`";
    if !blocking.is_empty() {
        fail(format!("suspended: {blocking}; no new instance can take traffic"), fix)
    } else if !hindering.is_empty() {
        warn(format!("suspended: {hindering}; it may not heal, or even out after a shift"), fix)
    } else {
        ok("none that a run needs is suspended")
    }
}
