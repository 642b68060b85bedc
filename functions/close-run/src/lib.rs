//! Writes a run's outcome, frees the lock and sends the notice. No Catch covers a stopped execution, so EventBridge
//! also calls this function when one is stopped or fails.

use serde::Deserialize;
use switchyard_shared::{
    acting,
    aws::{Aws, briefly},
    clock,
    error::{Error, ErrorName, Result},
    ids::{Starter, Time},
    input::Input,
    rules::{lock::Lock, problem::Matter},
    run::{Envelope, Failure, Run, Status},
    runtime::{Event, Invocation, Labels, Notice, Tagged, span},
    table::Revision,
};
use tracing::Instrument;

#[derive(Deserialize)]
#[serde(try_from = "Tagged")]
pub enum Request {
    Invocation {
        invocation: Invocation,
        /// What a handler threw, after the definition's retries.
        crash: Option<String>,
    },
    Ended {
        detail: Execution,
    },
}

impl TryFrom<Tagged> for Request {
    type Error = String;

    fn try_from(event: Tagged) -> Result<Self, String> {
        if event.has("run") {
            Ok(Self::Invocation { invocation: event.whole()?, crash: event.field("crash")? })
        } else if event.has("detail") {
            Ok(Self::Ended { detail: event.field("detail")? })
        } else {
            Err("it has neither the state machine's `run` nor EventBridge's `detail`".into())
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    name: String,
    start_date: i64,
    input: Option<String>,
    status: Option<String>,
    error: Option<String>,
    cause: Option<String>,
}

impl Execution {
    /// None if it was stopped.
    fn failure(&self) -> Option<Failure> {
        let failed = self.status.as_deref().is_some_and(|status| status != "ABORTED");
        failed.then(|| Failure::of_execution(self.error.as_deref(), self.cause.as_deref()))
    }
}

pub async fn handle(aws: &Aws, request: Request) -> Result<Option<Envelope>> {
    match request {
        Request::Invocation { invocation, crash } => {
            finish(aws, &invocation, crash).instrument(span(&invocation.run.id)).await.map(Some)
        }
        Request::Ended { detail } => tidy(aws, &detail).instrument(span(&detail.name)).await.map(|()| None),
    }
}

async fn finish(aws: &Aws, invocation: &Invocation, crash: Option<String>) -> Result<Envelope> {
    let (stored, revision) = invocation.load(&aws.table()).await?;
    let (mut run, now) = (stored.clone(), clock::now());
    match crash.as_deref().map(Failure::of_crash) {
        // The whole run must see a failed step, or it would take the branch for one that passed.
        _ if invocation.redriven && run.key.branch.is_some() => {
            run.fail_current(Failure::of_execution(None, Some("its execution was redriven")), now);
        }
        _ if invocation.redriven => run.stop(now),
        Some(failure) if !run.going().is_empty() => run.halted = Some(failure),
        Some(failure) => run.fail_current(failure, now),
        None if was_stopped_in_a_branch(aws, &run).await? => run.stop(now),
        None if is_about_to_succeed(&run) => confirm(aws, &mut run).await?,
        None => {}
    }
    if run.outcome.is_none()
        && run.key.branch.is_none()
        && run.steps.iter().any(|it| it.work.moves_load() && it.began.is_some())
    {
        run.left_behind = aws.left_behind(&run).await;
    }
    let now = clock::now();
    // After a crash, a drill still has its release to do.
    if run.active().is_empty() {
        run.conclude(now);
    }
    store(aws, &run, &stored, &revision).await?;
    Ok(run.envelope(now))
}

fn is_about_to_succeed(run: &Run) -> bool {
    let has_passed = run.outcome.is_none() && run.active().is_empty() && run.failures().is_empty();
    has_passed && run.input.action.is_failover() && run.key.branch.is_none()
}

/// What the run's steps found may be old by now.
async fn confirm(aws: &Aws, run: &mut Run) -> Result<()> {
    if run.recheck_before_succeeding(clock::now()) {
        return Ok(());
    }
    match Box::pin(acting::before_succeeding(aws, run)).await {
        Err(error) if error.transient => return Err(error),
        Err(error) => run.halt(error),
        Ok(()) => {}
    }
    Ok(())
}

/// A run that is `Superseded`, yet still holds the lock, has had one of its branches stopped.
async fn was_stopped_in_a_branch(aws: &Aws, run: &Run) -> Result<bool> {
    if run.overtaken || run.halted.as_ref().is_none_or(|failure| failure.error != ErrorName::Superseded) {
        return Ok(false);
    }
    Ok(aws.table().get::<Lock>(&run.input.plan).await?.is_some_and(|lock| lock.holder == run.key))
}

async fn tidy(aws: &Aws, execution: &Execution) -> Result<()> {
    let table = aws.table();
    let started = Time::from_timestamp_millis(execution.start_date).unwrap_or_default();
    let key = table.find_run(&execution.name, false).await?.filter(|key| (key.started - started).num_minutes() == 0);
    let Some(key) = key else {
        // No run was opened. A person sees that refusal at once; for a trigger, send a notice.
        if Starter::of(&execution.name) == Starter::Trigger {
            let subject = format!("a triggered run was refused in {}", aws.deployment.region);
            let cause = execution.failure().map_or("It was stopped.".into(), |failure| failure.cause);
            let what = format!(
                "Execution {} did nothing. Unless a notice says that a run has started, start it by hand:",
                execution.name
            );
            let input = execution.input.as_ref().and_then(|it| Input::parse_text(it, &aws.deployment.region).ok());
            let (plan, action) = input.map(|input| (input.plan, input.action)).unzip();
            let matter = action.map(|action| Matter::NotStarted { action, since: started });
            let labels = Labels { event: Event::NotStarted, plan, action, matter };
            send_or_fail(aws, &Notice { labels, subject, body: vec![what, cause] }).await?;
        }
        return Ok(());
    };
    // A function of the stopped run may still be storing its last poll.
    let mut tries = 0..5;
    loop {
        let Some((stored, revision)) = table.run(&key).await? else { return Ok(()) };
        let mut run = stored.clone();
        match execution.failure() {
            Some(failure) => run.abandon(failure, clock::now()),
            None => run.stop(clock::now()),
        }
        match store(aws, &run, &stored, &revision).await {
            Err(error) if error.is_conflict() && tries.next().is_some() => {}
            Err(error) => return Err(error),
            Ok(()) => return tell_again_if_lost(aws, &run).await,
        }
    }
}

/// A run's last notice may not have been sent, or its problem not stored. Its page would then never open, or never close.
async fn tell_again_if_lost(aws: &Aws, run: &Run) -> Result<()> {
    let Some(notice) = Notice::ended(run).filter(|_| run.key.branch.is_none()) else { return Ok(()) };
    // A run that never had the lock is no problem, and one that a later run has followed may have been cleared.
    let is_latest = aws.table().get::<Lock>(&run.input.plan).await?.is_some_and(|lock| lock.holder == run.key);
    if is_latest && notice.lacks_its_record(aws).await? {
        send_or_fail(aws, &notice).await?;
    }
    Ok(())
}

/// Lambda tries a failed event twice more, and then its dead letter sets off an alarm.
async fn send_or_fail(aws: &Aws, notice: &Notice) -> Result<()> {
    match notice.send(aws).await {
        true => Ok(()),
        false => Err(Error::transient(format!("the notice \"{}\" was not sent, or not stored", notice.subject))),
    }
}

async fn store(aws: &Aws, run: &Run, stored: &Run, revision: &Revision) -> Result<()> {
    let table = aws.table();
    if run != stored {
        table.save_run(run, Some(revision)).await?;
    }
    if run.key.branch.is_some() {
        return Ok(());
    }
    let release = async |lock: Option<&Lock>| Ok(lock.and_then(|lock| lock.released_by(run)));
    let released = table.update(&run.input.plan, release).await?.is_some();
    tracing::info!(outcome = ?run.outcome, released, "closed");
    // Whoever started a second run by hand has seen it refused, and a notice would read as if the first had failed.
    let duplicate = run.halted.as_ref().is_some_and(|it| it.error == ErrorName::RunInProgress);
    let is_news = (released || stored.outcome.is_none()) && (!duplicate || run.key.starter() == Starter::Trigger);
    if let Some(notice) = Notice::ended(run).filter(|_| is_news) {
        notice.send(aws).await;
    }
    if run.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Stopped) {
        aws.stop_children(run).await?.iter().for_each(|line| tracing::info!("{line}"));
    }
    if released && let Err(error) = briefly(table.note_startups(run)).await {
        tracing::warn!(%error, "the start-up times were not stored");
    }
    Ok(())
}
