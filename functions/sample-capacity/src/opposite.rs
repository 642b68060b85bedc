//! Asks the other Region, before a failover moves data or traffic, whether it is failing over the other way.

use switchyard_shared::{
    aws::{Aws, briefly},
    clock,
    error::Result,
    rules::{
        lock::Lock,
        opposite::{check_not_overtaken, guard},
    },
    run::{Envelope, Run},
    table::Revision,
};

pub async fn clear(aws: &Aws, mut run: Run, revision: &Revision, retries: u32) -> Result<Envelope> {
    run.count_invocation(retries);
    // Capacity is checked first, since that can take long, and the answer must be fresh.
    if let Some(index) = run.position()
        && !run.recheck_before_acting(index, clock::now())
    {
        let seen = briefly(read_there(aws, &run)).await;
        let seen = seen.inspect_err(|error| tracing::warn!(run = run.key.id, %error, "the other Region is silent"));
        let verdict = seen.ok().flatten().map_or(Ok(()), |(lock, going)| {
            check_not_overtaken(&run, &lock)?;
            going.map_or(Ok(()), |theirs| guard(&run, &theirs, clock::now()))
        });
        match verdict {
            Ok(()) => {
                run.cleared = Some(clock::now());
                run.steps[index].is_cleared = true;
            }
            Err(refusal) => run.steps[index].fail(refusal, clock::now()),
        }
    }
    aws.table().save_run(&run, Some(revision)).await?;
    Ok(run.envelope(clock::now()))
}

/// The other Region's lock, and its failover if one is going.
async fn read_there(aws: &Aws, ours: &Run) -> Result<Option<(Lock, Option<Run>)>> {
    let Some(other) = &ours.other_region else { return Ok(None) };
    let table = aws.table_in(other);
    let Some(lock) = table.get::<Lock>(&ours.input.plan).await? else { return Ok(None) };
    if lock.released || !lock.action.is_failover() {
        return Ok(Some((lock, None)));
    }
    let (run, is_running) = futures::try_join!(table.run(&lock.holder), aws.is_running_in(other, &lock.holder))?;
    Ok(Some((lock, run.map(|(run, _)| run).filter(|run| is_running && run.outcome.is_none()))))
}
