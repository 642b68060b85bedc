//! Takes any switch through one poll, or through a dry run. Only `Done`, `DoneAfter` and `Settling` end a step well.

use itertools::Itertools;

use super::{Decision, Intent, Reply, Situation, Switch, intent::Intents};
use crate::{
    clock,
    error::{Error, ErrorName, Result, one_line},
    ids::{Span, stamp},
    observer::Observer,
    rules::live::Shown,
    run::{Change, Run, RunStep, SwitchWork, Work},
    runtime::StepContext,
    table::Revision,
};

/// Reads once, decides, and sends at most one write.
pub async fn poll<S: Switch>(switch: &S, context: &StepContext<'_>, run: &mut Run, index: usize) -> Result<()> {
    let at = Situation::of(run, index, clock::now())?;
    let step = &mut run.steps[index];
    // The intents come first: a write that ends in between then shows in them or in the read.
    let mut driver = Driver::load(switch, &context.observer, &at).await?;
    let progress = driver.advance(context, step).await;

    let sent = || driver.intents.0.iter().filter(|intent| !intent.is_refused());
    work(step)?.changes = sent().filter(|intent| intent.run == at.run).flat_map(Intent::lines).collect();
    let latest = sent().rfind(|intent| intent.is_ours(&at)).and_then(|intent| intent.lines().next());
    // A reminder to stop the other Region's work is only stored, and not sent.
    let latest = latest.filter(|change| change.after != crate::run::STOP_IS_OWED);
    let latest = latest.map(|it| format!("sent {} at {}", it.call, stamp(it.at)));
    let with_latest = |text: &str| [text].into_iter().chain(latest.as_deref()).join("; ");
    match progress {
        Ok(Progress::Done(state)) => step.finish(with_latest(&state), clock::now()),
        Ok(Progress::Waiting(why)) if step.time_left(clock::now()) > Span(0) => {
            step.note = one_line(&with_latest(&why), 1000);
        }
        Ok(Progress::Waiting(why)) => {
            let cause = format!("timed out after {}: {}", step.timeout, with_latest(&why));
            return Err(ErrorName::StepTimedOut.because(cause));
        }
        Err(error) => return Err(Error { cause: with_latest(&error.cause), ..error }),
    }
    step.polls += 1;
    Ok(())
}

pub(super) async fn dry_run<S: Switch>(
    switch: &S,
    observer: &Observer<'_>,
    run: &mut Run,
    index: usize,
) -> Result<String> {
    let at = Situation::of(run, index, clock::now())?;
    let step = &mut run.steps[index];
    match Driver::load(switch, observer, &at).await?.decide().await? {
        Decision::Done(state) | Decision::DoneAfter(_, state) | Decision::Settling { state, .. } => {
            Ok(format!("would write nothing: {state}"))
        }
        Decision::Wait(why) | Decision::UnderWay(why) => Ok(format!("would wait up to {}: {why}", step.timeout)),
        Decision::Refuse(why) => Err(ErrorName::SwitchRefused.because(why)),
        Decision::Write(_, changes) => {
            let note = format!("would send {}", calls(&changes));
            work(step)?.changes = changes;
            Ok(note)
        }
    }
}

/// Fails with `SwitchRefused` if the step would, unless a hook comes first that may change that.
pub(super) async fn try_out<S: Switch>(
    switch: &S,
    observer: &Observer<'_>,
    at: &Situation,
    after_hook: bool,
) -> Result<()> {
    let sent = Driver::load(switch, observer, at).await?.intents.0;
    let seen = switch.read(observer, &sent, at).await?;
    match switch.decide(&seen, &sent, at) {
        Decision::Refuse(why) if !(after_hook && switch.hook_may_help(&seen)) => {
            Err(ErrorName::SwitchRefused.because(why))
        }
        _ => Ok(()),
    }
}

pub(super) async fn shown<S: Switch>(switch: &S, observer: &Observer<'_>, at: &Situation) -> Result<Option<Shown>> {
    let sent = Driver::load(switch, observer, at).await?.intents.0;
    let latest = sent.iter().rfind(|intent| !intent.is_trial());
    let pending_write = latest.filter(|intent| intent.may_yet_show(at.now)).map(|intent| intent.at);
    Ok(switch.shown(observer, &sent, at).await?.map(|shown| Shown { pending_write, ..shown }))
}

enum Progress {
    Done(String),
    Waiting(String),
}

struct Driver<'a, S: Switch> {
    switch: &'a S,
    observer: &'a Observer<'a>,
    at: &'a Situation,
    intents: Intents<S::Write>,
    revision: Option<Revision>,
}

impl<'a, S: Switch> Driver<'a, S> {
    async fn load(switch: &'a S, observer: &'a Observer<'a>, at: &'a Situation) -> Result<Self> {
        let stored = observer.table.stored(&switch.subject()).await?;
        let (intents, revision) = stored.map_or((Intents(Vec::new()), None), |it| (it.value, Some(it.revision)));
        Ok(Self { switch, observer, at, intents, revision })
    }

    /// Fails if another invocation has stored since `load`, so that two never act on the same read.
    async fn store(&mut self) -> Result<()> {
        let key = self.switch.subject();
        self.revision = Some(self.observer.table.put(&key, &self.intents, self.revision.as_ref()).await?);
        Ok(())
    }

    async fn decide(&self) -> Result<Decision<S::Write>> {
        let seen = self.switch.read(self.observer, &self.intents.0, self.at).await?;
        Ok(self.switch.decide(&seen, &self.intents.0, self.at))
    }

    async fn advance(&mut self, context: &StepContext<'_>, step: &mut RunStep) -> Result<Progress> {
        let steady_since = work(step)?.steady_since.take().unwrap_or(self.at.now);
        let decision = self.decide().await?;
        if matches!(
            decision,
            Decision::Done(_) | Decision::DoneAfter(..) | Decision::Settling { .. } | Decision::UnderWay(_)
        ) {
            self.mark_taken().await?;
        }
        if matches!(decision, Decision::Done(_)) && self.intents.note_shown(self.at) {
            self.store_if_possible().await;
        }
        let has_time = step.time_left(clock::now()) > Span(0);
        Ok(match decision {
            Decision::DoneAfter(span, state) if self.at.now < steady_since + span => {
                work(step)?.steady_since = Some(steady_since);
                Progress::Waiting(format!("{state}; waiting for that to hold for {span}"))
            }
            Decision::Settling { least, most, state }
                if self.at.now < steady_since + least || (has_time && self.at.now < steady_since + most) =>
            {
                work(step)?.steady_since = Some(steady_since);
                Progress::Waiting(format!("{state}; waiting up to {most} for that to change"))
            }
            Decision::Done(state) | Decision::DoneAfter(_, state) | Decision::Settling { state, .. } => {
                work(step)?.steady_since = Some(steady_since);
                let unready = self.switch.unready(self.observer, self.at).await?;
                unready.map_or(Progress::Done(state), Progress::Waiting)
            }
            Decision::Wait(why) | Decision::UnderWay(why) => Progress::Waiting(why),
            Decision::Refuse(why) => return Err(ErrorName::SwitchRefused.because(why)),
            Decision::Write(_, changes) if !has_time => {
                let refusal =
                    self.intents.0.last().filter(|intent| intent.run == self.at.run).and_then(Intent::refusal);
                Progress::Waiting(refusal.unwrap_or_else(|| format!("no time was left to send {}", calls(&changes))))
            }
            Decision::Write(write, changes) => Progress::Waiting(self.send(context, step, write, changes).await?),
        })
    }

    async fn mark_taken(&mut self) -> Result<()> {
        let latest = self.intents.0.last_mut().filter(|it| it.is_ours(self.at) && it.reply == Reply::Unanswered);
        let Some(intent) = latest else { return Ok(()) };
        intent.reply = Reply::Taken;
        self.store().await
    }

    /// Returns what the step now waits for.
    async fn send(
        &mut self,
        context: &StepContext<'_>,
        step: &mut RunStep,
        write: S::Write,
        changes: Vec<Change>,
    ) -> Result<String> {
        let (before, calls) = (self.intents.0.clone(), calls(&changes));
        self.intents.add(write.clone(), changes, self.at, clock::now());
        if let Err(error) = self.store().await {
            self.intents.0 = before;
            return Err(error);
        }
        if let Err(error) = context.check_may_move().await {
            self.intents.0 = before;
            self.store_if_possible().await;
            return Err(error);
        }

        let (reply, result) = match self.switch.write(self.observer, &write, self.at).await {
            Ok(()) => (Reply::Taken, Ok("waiting for the change to show".into())),
            Err(error) if error.transient && !error.is_throttling() => {
                (Reply::Unanswered, Ok(format!("AWS may or may not have taken {calls}: {error}")))
            }
            Err(error) => {
                let passes = error.transient
                    || S::PASSING_REFUSALS.iter().any(|code| error.has_code(code))
                    || self.may_retry(step, &error)?;
                let why = format!("AWS refused {calls}: {error}");
                (Reply::Refused(error.cause), if passes { Ok(why) } else { Err(ErrorName::SwitchRefused.because(why)) })
            }
        };
        if let Some(intent) = self.intents.0.last_mut() {
            (intent.reply, intent.at) = (reply, clock::now());
        }
        self.store_if_possible().await;
        result
    }

    fn may_retry(&self, step: &mut RunStep, refusal: &Error) -> Result<bool> {
        // The step is to end with the refusal, and not with its time-out.
        let lasts = self.switch.retries_for(refusal).min(Span(step.timeout.0 / 2));
        Ok(self.at.now < *work(step)?.refused_since.get_or_insert(self.at.now) + lasts)
    }

    /// If this fails the intent stays unanswered, which is the safe reading.
    async fn store_if_possible(&mut self) {
        if let Err(error) = self.store().await {
            tracing::warn!(%error, "the write stays on record as unanswered");
        }
    }
}

impl<W> Intent<W> {
    fn lines(&self) -> impl Iterator<Item = Change> {
        let doubt = if self.reply == Reply::Unanswered { " (unanswered)" } else { "" };
        self.changes.iter().map(move |change| Change { call: format!("{}{doubt}", change.call), ..change.clone() })
    }

    /// Such as `AWS refused rds:PromoteReadReplica: ...`.
    pub fn refusal(&self) -> Option<String> {
        let Reply::Refused(why) = &self.reply else { return None };
        Some(format!("AWS refused {}: {why}", calls(&self.changes)))
    }
}

fn calls(changes: &[Change]) -> String {
    changes.iter().map(|change| &change.call).unique().join(" and ")
}

fn work(step: &mut RunStep) -> Result<&mut SwitchWork> {
    match &mut step.work {
        Work::Switch(work) => Ok(work),
        _ => Err(ErrorName::InvalidInput.because(format!("step {} is not a switch", step.name))),
    }
}
