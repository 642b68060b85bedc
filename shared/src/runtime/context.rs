//! What a handler works with, and the checks that a run may still write.

use std::{cell::Cell, time::Duration};

use futures::future::try_join_all;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep, timeout},
};

use crate::{
    aws::Aws,
    clock,
    error::{Error, ErrorName, Result},
    ids::{Arn, Span},
    observer::Observer,
    run::{Asked, Order, Phase, Run, RunKey, Work},
    sides::{Heard, OTHER_REGION_TIME_LIMIT, OtherRegion},
    writer::Writer,
};

/// How long the other Region's answer, or its silence, is reused before a write.
pub const ANSWER_STANDS: Span = Span(2);
/// How often a run that waits asks the other Region.
const ASK_EVERY: Span = Span(20);
/// A Region that was silent this recently gets less time, so that a dead one costs each step little.
const SILENCE_STANDS: Span = Span::minutes(2);
const AFTER_SILENCE_TIME_LIMIT: Duration = Duration::from_millis(750);

/// How long an answer that the run is still going is reused, and how long a scale step waits for one.
const RUNNING_STANDS: Duration = Duration::from_secs(1);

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
    /// For a failover with moves, which the other Region can overtake: the run without its steps.
    failover: Option<Run>,
    asked: Cell<Option<Asked>>,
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
            failover: (run.input.action.is_failover() && run.has_moves()).then(|| run.without_steps()),
            asked: Cell::new(run.asked),
        }
    }

    /// Comes before every write to the fleet.
    pub async fn check_lock(&self) -> Result<()> {
        self.check_not_stopped().await?;
        self.check_holder().await
    }

    pub(super) async fn check_holder(&self) -> Result<()> {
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

    /// Comes before every call of a hook, and every write to a database or to traffic.
    pub async fn check_may_move(&self) -> Result<()> {
        self.ask_unless_within(ANSWER_STANDS).await?;
        self.check_lock().await?;
        // The lock's own check may have been slow.
        self.ask_unless_within(ANSWER_STANDS).await
    }

    /// For a run that waits. It asks the other Region now and then, so that it ends soon after it is overtaken.
    pub async fn check_now_and_then(&self) -> Result<()> {
        match &self.failover {
            // A whole run asks for its branches.
            Some(run) if run.key.branch.is_none() && run.key.started + ASK_EVERY <= clock::now() => {
                self.ask_unless_within(ASK_EVERY).await
            }
            _ => Ok(()),
        }
    }

    /// Returns once the run is overtaken. For a call that can take minutes.
    pub async fn overtaken(&self) -> Error {
        loop {
            sleep(Duration::from_secs(5)).await;
            match self.check_now_and_then().await {
                Err(error) if error.is_overtaken() => return error,
                _ => {}
            }
        }
    }

    pub async fn ask_unless_within(&self, stands: Span) -> Result<()> {
        if self.asked.get().is_some_and(|asked| clock::now() < asked.at + stands) {
            return Ok(());
        }
        self.ask().await.map(drop)
    }

    /// Fails if the run is overtaken. Otherwise gives what was heard, with the means to ask more in the time left.
    pub async fn ask(&self) -> Result<Option<(Heard, OtherRegion<'_>)>> {
        let Some((run, region)) = self.failover.as_ref().and_then(|run| Some((run, run.other_region.as_ref()?))) else {
            return Ok(None);
        };
        let was_silent =
            self.asked.get().is_some_and(|asked| !asked.answered && clock::now() < asked.at + SILENCE_STANDS);
        let other =
            self.aws.other_region(region, if was_silent { AFTER_SILENCE_TIME_LIMIT } else { OTHER_REGION_TIME_LIMIT });
        let heard = other.ask(&self.plan).await?;
        self.asked.set(Some(Asked { at: clock::now(), answered: heard.lock.is_ok() }));
        heard.sides.check_not_overtaken(run)?;
        Ok(Some((heard, other)))
    }

    /// The other Region left some other question of the run's unanswered.
    pub fn note_silence(&self) {
        self.asked.set(Some(Asked { at: clock::now(), answered: false }));
    }

    /// For the run to store.
    pub fn asked(&self) -> Option<Asked> {
        self.asked.get()
    }

    /// Writes to a resource for as long as the run holds the lock.
    pub fn writer<'w>(&'w self, arn: &'w Arn) -> Writer<'w, impl AsyncFn() -> Result<()>> {
        Writer::new(&self.observer, arn, async || self.check_lock().await)
    }
}
