//! What is going on with a plan that has holds.

use std::time::Duration;

use switchyard_shared::{
    aws::Aws,
    error::Result,
    ids::Time,
    plan::Plan,
    rules::{floor::Holder, lock::Lock},
    table::{AppliedPlan, Table},
};
use tokio::time::timeout;

/// The other Region may be down. The sampler's last copy of its lock then stands.
const OTHER_LOCK_TIME_LIMIT: Duration = Duration::from_secs(2);

/// None for a plan that is no longer applied.
pub async fn read(aws: &Aws, name: &str) -> Result<Option<(Plan, Holder)>> {
    let (table, here) = (aws.table(), &aws.deployment.region);
    let (applied, copied) = futures::try_join!(table.get::<AppliedPlan>(name), table.failover_there(name))?;
    let Some(AppliedPlan { plan, .. }) = applied else { return Ok(None) };
    let there = match plan.other_region(here) {
        Some(other) => {
            timeout(OTHER_LOCK_TIME_LIMIT, fail_back(&aws.table_in(other), name)).await.ok().and_then(Result::ok)
        }
        None => None,
    };
    let (completed, moving) = there.unwrap_or_default();
    let lock = table.get::<Lock>(name).await?;
    let is_running = match lock.as_ref().filter(|lock| !lock.released) {
        Some(lock) => aws.is_running(&lock.holder).await?,
        None => false,
    };
    let is_leaving = moving > lock.as_ref().and_then(Lock::last_failover);
    let mut holder = Holder::new(&plan, here, lock, copied.max(completed));
    holder.busy = is_running || is_leaving;
    Ok(Some((plan, holder)))
}

/// When the latest completed failover `there` began, and when one began that is moving the load now. Until a fail-back
/// reaches its first hook or switch, the load is still here.
async fn fail_back(there: &Table, plan: &str) -> Result<(Option<Time>, Option<Time>)> {
    let Some(lock) = there.get::<Lock>(plan).await? else { return Ok((None, None)) };
    let run = if lock.action.is_failover() && !lock.released { there.run(&lock.holder).await? } else { None };
    let mut steps = run.iter().flat_map(|(run, _)| &run.steps);
    let is_moving = steps.any(|step| step.work.moves_load() && step.began.is_some());
    Ok((lock.completed_failover, is_moving.then_some(lock.holder.started)))
}
