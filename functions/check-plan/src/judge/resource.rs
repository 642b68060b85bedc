//! A service or a group in this Region: whether it can grow, turn healthy and stay raised.

use std::{rc::Rc, time::Duration};

use itertools::Itertools;
use switchyard_shared::{
    error::{Error, ErrorName, Result},
    fleet::{Capacity, Group, Resource, Traffic},
    observer::Growth,
    plan::PlanResource,
    rules::{
        outlook::Outlook,
        raise::Raise,
        schedule::{self, SuspendedBy},
    },
    run::{Goal, ResourceStatus, State},
};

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
            self.note_scaling(placed, "health", self.needed(async { self.health(placed, &outlook) }).await);
        }
        listener.into_iter().for_each(|listener| self.note_scaling(placed, "listener", listener));
        let spot = match resource.setup.spot_only() {
            true => warn("grows on Spot alone, which is scarce when everyone fails over", "give On-Demand a share"),
            false => ok("does not grow on Spot alone"),
        };
        self.note_scaling(placed, "spot", spot);
        match &resource.group {
            Some(group) => self.note_scaling(placed, "processes", processes(group)),
            None => self.note_scaling(placed, "images", self.advised(self.images(&placed.arn, &outlook)).await),
        }
        Some(outlook)
    }

    /// Whether today's members would pass a run's wait, which is the best sign that new ones will.
    fn health(&self, placed: &PlanResource, outlook: &Outlook) -> Result<Judgement> {
        let (mut evidence, desired) = (outlook.evidence.clone()?, outlook.resource.desired);
        if desired == 0 {
            return Ok(skip("it runs nothing to judge by", format!("prove it with {}", self.command("drill"))));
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

    /// Judges the raise that a row asks for, as a dry run does.
    pub(super) async fn raise(&self, placed: &PlanResource, row: &ResourceStatus, outlook: &Outlook) -> Option<Growth> {
        let run = if row.zone.base.is_some() { "a shift" } else { "a failover" };
        // `health`, `listener` and `processes` have failed already for a resource with nothing healthy.
        let has_healthy = row.counts.is_some_and(|counts| counts.healthy.is_some_and(|healthy| healthy > 0));
        if let Some(obstacle) = outlook.obstacle(row).ok().flatten().filter(|_| has_healthy) {
            let why = format!("{run} would wait in vain {obstacle}: {}", row.reason);
            self.note_scaling(placed, "health", fail(why, "deal with that cause, and check again"));
        }
        let report = |error: &Error| self.note_scaling(placed, "maximum", unread(Level::Fail, error));
        let today = outlook.capacity.clone().inspect_err(report).ok()?;
        let raise = Raise::of(row, today);
        let maximum = match (raise.shortfall(row), today.bounds.filter(|bounds| bounds.max < raise.level)) {
            (Some(short), _) => fail(format!("{run} {}", short.cause), short.fix.unwrap_or_default()),
            (None, Some(bounds)) => warn(
                format!("{run} needs {}, and would lift its maximum of {}", raise.level, bounds.max),
                "raise the maximum now, and see that databases have room for it",
            ),
            (None, None) => ok("the target fits under it"),
        };
        self.note_scaling(placed, "maximum", maximum);
        let mut scheduled = row.clone();
        let schedule = self.advised(self.schedule(&mut scheduled, &outlook.resource, today)).await;
        self.note_scaling(placed, "schedule", schedule);
        Some(Growth::of(row, outlook, Raise::of(&scheduled, today).level))
    }

    async fn schedule(&self, row: &mut ResourceStatus, resource: &Resource, today: Capacity) -> Result<Judgement> {
        let actions = self.facts.observer.schedule(&row.arn, LISTING).await?;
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

fn processes(group: &Group) -> Judgement {
    const HINDERING: [&str; 4] = ["AZRebalance", "Terminate", "HealthCheck", "ReplaceUnhealthy"];
    let blocking = group.blocking_processes().join(", ");
    let hindering = group.suspended.iter().filter(|name| HINDERING.contains(&name.as_str())).join(", ");
    let fix = "run `aws autoscaling resume-processes`";
    if !blocking.is_empty() {
        fail(format!("suspended: {blocking}; no new instance can take traffic"), fix)
    } else if !hindering.is_empty() {
        warn(format!("suspended: {hindering}; it may not heal, or even out after a shift"), fix)
    } else {
        ok("none that a run needs is suspended")
    }
}
