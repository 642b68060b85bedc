//! Cancels our shifts: the groups' first, and the load balancers' once the zone has its share of capacity again.

mod balance;

use switchyard_shared::{
    aws::Aws,
    clock,
    error::Result,
    observer::each,
    rules::{shift::still_shifted, unanswered::Sent},
    run::{Change, Envelope, Next, ResourceStatus, State, Work},
    runtime::{Invocation, StepContext},
    table::Shifted,
};

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::EndZonalShift, async |context, run, index| {
            if run.steps[index].work == Work::Balance {
                balance::poll(context, run, index).await?;
            } else {
                let (plan, mark) = (run.input.plan.clone(), run.shift_mark());
                each(run.steps[index].pending(), async |row| cancel(context, &plan, &mark, row).await).await;
            }
            run.steps[index].end_poll(clock::now());
            Ok(())
        })
        .await
}

async fn cancel(context: &StepContext<'_>, plan: &str, mark: &str, row: &mut ResourceStatus) -> Result<()> {
    let (observer, key) = (&context.observer, Shifted::key(plan, &row.arn));
    let late = context.writer(&row.arn).late_shift(|sent| matches!(sent, Sent::StartShift(_))).await?;
    let mut managed = observer.shifts_on(&row.arn).await?;
    if let Some(ours) = managed.ours(mark) {
        context.writer(&row.arn).cancel_shift(ours).await?;
        row.log_once(Change::shift(Some(ours), None, clock::now()));
        managed = observer.shifts_on(&row.arn).await?;
    }
    if let Some(why) = late {
        row.set(State::Pending, why);
        return Ok(());
    }
    let record = observer.table.get::<Shifted>(&key).await?;
    let expected = record.as_ref().is_some_and(|record| record.expires > clock::now());
    // If the table has a shift that ARC does not show, ARC's answer may be stale. Ask once more.
    let doubtful = expected && row.changes.is_empty() && row.confirmations == 0;
    row.confirmations += 1;
    if managed.ours(mark).is_some() || doubtful {
        row.set(State::Pending, "confirming that the shift has ended");
        return Ok(());
    }
    if record.is_some() {
        observer.table.delete::<Shifted>(&key).await?;
    }
    match managed.anothers(mark) {
        Some(other) => row.record_error(still_shifted(other, mark)),
        None if expected || !row.changes.is_empty() => row.set(State::Ready, "our shift has ended"),
        None => row.set(State::Skipped, "not shifted"),
    }
    Ok(())
}
