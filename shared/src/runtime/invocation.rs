//! One invocation's share of a run: load it, check the lock, do the work, store it, say what comes next.

use std::time::Duration;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};
use tracing::Instrument;

use crate::{
    aws::Aws,
    clock,
    error::{ErrorName, Result},
    ids::Arn,
    observer::Observer,
    run::{Envelope, Next, Order, Phase, Run, RunKey, Work},
    table::{Revision, Table},
    writer::Writer,
};

/// What the definition passes to a handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub run: RunKey,
    #[serde(default)]
    pub redriven: bool,
    /// How often the definition has retried this state.
    #[serde(default)]
    pub retries: u32,
}

/// How long an answer that the run is still going is reused, and how long a scale step waits for one.
const RUNNING_STANDS: Duration = Duration::from_secs(1);
/// A branch that only reads asks whether its run is going once in this many polls.
const POLLS_UNASKED: u32 = 10;

/// What a handler works with.
pub struct StepContext<'a> {
    pub observer: Observer<'a>,
    aws: &'a Aws,
    plan: String,
    run: RunKey,
    /// For a branch: the run's execution and its own.
    executions: Vec<RunKey>,
    /// A scale step that is under way may go on when Step Functions does not answer. Nothing else may.
    needs_answer: bool,
    last_seen_running: Mutex<Option<Instant>>,
}

impl<'a> StepContext<'a> {
    pub fn new(aws: &'a Aws, run: &Run) -> Self {
        let (observer, plan) = (Observer::new(aws, &run.accounts), run.input.plan.clone());
        let executions = match run.order {
            Order::Branch { created, .. } => {
                vec![run.key.whole(), RunKey { id: run.branch_name(), started: created, ..run.key.whole() }]
            }
            Order::OneByOne | Order::SideBySide { .. } => Vec::new(),
        };
        let needs_answer =
            !run.current().is_some_and(|step| matches!(step.work, Work::Scale(Phase::Raise | Phase::Watch)));
        Self {
            observer,
            aws,
            plan,
            run: run.key.clone(),
            executions,
            needs_answer,
            last_seen_running: Mutex::default(),
        }
    }

    /// Comes before every write to the fleet.
    pub async fn check_lock(&self) -> Result<()> {
        self.check_not_stopped().await?;
        self.check_holder().await
    }

    async fn check_holder(&self) -> Result<()> {
        self.observer.table.check_lock(&self.plan, &self.run.whole()).await
    }

    /// Stopping one of a run's executions does not stop the others, and the event that frees the lock may be lost.
    async fn check_not_stopped(&self) -> Result<()> {
        let mut seen = self.last_seen_running.lock().await;
        if seen.is_some_and(|at| at.elapsed() < RUNNING_STANDS) {
            return Ok(());
        }
        let ask = try_join_all(self.executions.iter().map(|execution| self.aws.is_running(execution)));
        let answers = match self.needs_answer {
            true => ask.await?,
            false => timeout(RUNNING_STANDS, ask).await.ok().and_then(Result::ok).unwrap_or_default(),
        };
        if answers.contains(&false) {
            return Err(ErrorName::Superseded.because("this run was stopped; use resume"));
        }
        *seen = Some(Instant::now());
        Ok(())
    }

    /// Writes to a resource for as long as the run holds the lock.
    pub fn writer<'w>(&'w self, arn: &'w Arn) -> Writer<'w, impl AsyncFn() -> Result<()>> {
        Writer::new(&self.observer, arn, async || self.check_lock().await)
    }
}

/// Puts the run's id on every log line.
pub fn span(run: &str) -> tracing::Span {
    tracing::info_span!("run", run)
}

impl Invocation {
    pub async fn load(&self, table: &Table) -> Result<(Run, Revision)> {
        let missing = || ErrorName::AwsError.because(format!("run {} is not in the table", self.run.id));
        table.run(&self.run).await?.ok_or_else(missing)
    }

    /// Runs `work` on the step at the index that it is given, if that step is still `handler`'s. An error from
    /// `work` is the whole step's; a resource's failure belongs in its row.
    pub async fn run_step(
        self,
        aws: &Aws,
        handler: Next,
        work: impl AsyncFnOnce(&StepContext<'_>, &mut Run, usize) -> Result<()>,
    ) -> Result<Envelope> {
        let take_step = async {
            let table = aws.table();
            let (mut run, mut revision) = self.load(&table).await?;
            if self.redriven {
                return Ok(Envelope { next: Next::CloseRun, wait_seconds: 0, ..run.envelope(clock::now()) });
            }
            if let Some(index) = run.position().filter(|_| run.next() == handler) {
                run.count_invocation(self.retries);
                if !run.recheck_before_acting(index, clock::now()) {
                    // Store the start first. The call may take minutes, and `status` must not say "not started".
                    if run.steps[index].work.moves_load() && run.steps[index].began.is_none() {
                        run.steps[index].begin(clock::now());
                        revision = table.save_run(&run, Some(&revision)).await?;
                    }
                    poll_step(aws, &mut run, index, work).await;
                }
                table.save_run(&run, Some(&revision)).await?;
            }
            let envelope = run.envelope(clock::now());
            tracing::info!(step = envelope.step, counts = ?envelope.counts, next = ?envelope.next, "{}", envelope.message);
            Ok(envelope)
        };
        take_step.instrument(span(&self.run.id)).await
    }
}

async fn poll_step(
    aws: &Aws,
    run: &mut Run,
    index: usize,
    work: impl AsyncFnOnce(&StepContext<'_>, &mut Run, usize) -> Result<()>,
) {
    let context = StepContext::new(aws, run);
    run.steps[index].begin(clock::now());
    let step = &run.steps[index];
    let asks = step.polls.is_multiple_of(POLLS_UNASKED) || step.work == Work::Scale(Phase::Size);
    let result = match if asks { context.check_lock().await } else { context.check_holder().await } {
        Ok(()) => Box::pin(work(&context, run, index)).await,
        lost => lost,
    };
    match result {
        Ok(()) => {}
        Err(error) if error.name == ErrorName::Superseded => run.halted = Some(error.into()),
        Err(error) => {
            run.steps[index].polls += 1;
            run.steps[index].record_error(error, clock::now());
        }
    }
}
