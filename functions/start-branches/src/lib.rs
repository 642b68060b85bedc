//! Starts each branch whose needs have passed. A branch calls this as it ends, so that the next starts at once. The
//! run's own execution polls it too, to make up for a start that failed and to notice a branch that has died.

use futures::future::join_all;
use serde_json::json;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{ErrorName, Result},
    ids::Span,
    run::{Envelope, Failure, Next, Order, Run, RunKey, Status},
    runtime::{Invocation, Notice, StepContext, span},
    table::Stored,
};
use tracing::Instrument;

/// Step Functions may not show an execution that is younger than this.
const JUST_STARTED: Span = Span(2);

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    let table = aws.table();
    let key = invocation.run.whole();
    let (text, missing) = (key.text(), || ErrorName::AwsError.because(format!("run {} is not in the table", key.id)));
    let (stored, branches) = futures::try_join!(table.stored::<Run>(&text), table.branches(&key))?;
    let Stored { value: mut whole, revision, .. } = stored.ok_or_else(missing)?;
    whole.merge(&branches);
    let (mut run, revision) = match invocation.run.branch {
        Some(_) => invocation.load(&table).await?,
        None => (whole.clone(), revision),
    };
    if invocation.redriven {
        return Ok(Envelope { next: Next::CloseRun, wait_seconds: 0, ..run.envelope(clock::now()) });
    }
    if run.next() == Next::StartBranches {
        run.count_invocation(invocation.retries);
        let context = StepContext::new(aws, &run);
        let advanced = advance(aws, &context, &run, &whole, &branches).instrument(span(&run.key.id)).await;
        run.asked = context.asked();
        match advanced {
            Err(error) if run.key.branch.is_none() && !error.transient => run.halt(error),
            Err(error) => tracing::warn!(run = run.key.id, %error, "the run's next poll tries again"),
            Ok(()) => {}
        }
        if run.key.branch.is_some() {
            run.conclude(clock::now());
        }
        table.save_run(&run, Some(&revision)).await?;
    }
    Ok(run.envelope(clock::now()))
}

/// `caller` is the whole run, or a branch that has ended.
async fn advance(aws: &Aws, context: &StepContext<'_>, caller: &Run, whole: &Run, branches: &[Run]) -> Result<()> {
    context.check_lock().await?;
    let stored = |index: &usize| branches.iter().find(|branch| branch.key.branch == Some(*index));
    let due = whole.going().iter().filter(|index| stored(index).is_none());
    let started = join_all(due.map(|index| create(aws, whole.branch(*index, clock::now())))).await;

    // One branch a poll, since DescribeExecution has a low rate.
    let running: Vec<_> = whole.going().iter().filter_map(stored).collect();
    if caller.key.branch.is_none()
        && !running.is_empty()
        && let Err(error) = check_alive(aws, running[caller.invocations as usize % running.len()]).await
    {
        tracing::warn!(%error, "a branch's execution was not read");
    }
    if let Some(notice) = Notice::branch_failed(whole, caller).filter(|_| caller.key.branch.is_some()) {
        notice.send(aws).await;
    }
    context.check_now_and_then().await?;
    started.into_iter().collect()
}

async fn create(aws: &Aws, branch: Run) -> Result<()> {
    match aws.table().save_run(&branch, None).await {
        // Another caller is starting it.
        Err(error) if error.is_conflict() => Ok(()),
        Err(error) => Err(error),
        Ok(_) => start(aws, &branch).await,
    }
}

async fn start(aws: &Aws, branch: &Run) -> Result<()> {
    let has_time = branch.current().is_some_and(|step| age(branch) < step.timeout);
    match aws.start(&branch.branch_name(), &json!({"branch": branch.key})).await {
        Err(error) if error.transient && has_time => Err(error),
        Err(error) => fail(aws, &branch.key, error.during("its execution was not started").into()).await,
        Ok(_) => Ok(()),
    }
}

async fn check_alive(aws: &Aws, branch: &Run) -> Result<()> {
    if age(branch) < JUST_STARTED {
        return Ok(());
    }
    let name = branch.branch_name();
    let failure = match aws.execution(&name).await? {
        None => return start(aws, branch).await,
        Some(it) if it.status == Status::Running => return Ok(()),
        Some(it) if it.status == Status::Stopped => {
            Failure::from(ErrorName::Superseded.because(format!("its execution, {name}, was stopped; use resume")))
        }
        Some(it) => Failure::of_execution(it.error.as_deref(), it.cause.as_deref()),
    };
    fail(aws, &branch.key, failure).await
}

/// A stop ends the whole run, and any other failure only this step. Does nothing to a branch that has just ended.
async fn fail(aws: &Aws, key: &RunKey, failure: Failure) -> Result<()> {
    let table = aws.table();
    let Some((mut branch, revision)) = table.run(key).await?.filter(|(it, _)| it.position().is_some()) else {
        return Ok(());
    };
    match failure.error {
        ErrorName::Superseded => branch.halted = Some(failure),
        _ => branch.fail_current(failure, clock::now()),
    }
    table.save_run(&branch, Some(&revision)).await.map(drop)
}

fn age(branch: &Run) -> Span {
    match branch.order {
        Order::Branch { created, .. } => Span::between(created, clock::now()),
        Order::OneByOne | Order::SideBySide { .. } => Span(0),
    }
}
