//! Follows the other plan's run, through its resumes.

use itertools::Itertools;
use switchyard_shared::{
    clock,
    error::{Error, ErrorName, Result},
    input::Action,
    rules::{
        child::{covers, is_same_action},
        resume::shortfalls_for_parent,
    },
    run::{PlanCall, Run, RunStep, Status},
};

use crate::{Caller, Progress};

/// A run whose execution has died may never say so. `DescribeExecution` has a low rate, so not every poll asks.
const POLLS_UNASKED: u32 = 15;
/// The rest are shown as these are answered.
const MOST_APPROVALS: usize = 10;

impl Caller<'_> {
    pub async fn follow(&self, call: &mut PlanCall) -> Result<Progress> {
        let (table, name) = (self.aws.table(), call.execution.clone().unwrap_or_default());
        let key = match call.run.clone() {
            None => table.find_run(&name, false).await?,
            known => known,
        };
        let is_alive = match &key {
            Some(key) if self.polls % POLLS_UNASKED == POLLS_UNASKED - 1 => self.aws.is_running(key).await?,
            _ => true,
        };
        let stored = if let Some(key) = &key { table.run(key).await? } else { None };
        let Some((run, _)) = stored else { return self.unopened(call, &name).await };
        if run.resumes.is_some() && run.origin.started >= self.began {
            call.earlier = Some(run.origin.clone());
        }
        call.follow(&run);
        call.is_short = run.steps.iter().any(RunStep::is_short);
        call.shortfalls = shortfalls_for_parent(&run, clock::now());
        call.approve_with = run.approving_input();
        let own = run.waiting_approvals().into_iter().map(|(_, id)| run.answering_command(Action::Approve, &id));
        call.approve_commands = own.chain(run.followed_approvals()).take(MOST_APPROVALS).collect();

        match &run.outcome {
            None if is_alive => Ok(Progress::Waiting(going(&run))),
            Some(outcome) if outcome.status == Status::Succeeded && covers(&run, call) => {
                Ok(Progress::Done(outcome.message.clone()))
            }
            // It was someone else's, and left out what this run needs.
            Some(outcome) if outcome.status == Status::Succeeded => {
                self.begin(call, &call.input.clone(), Some(&run.key)).await
            }
            _ => self.after_failure(call, &run).await,
        }
    }

    async fn unopened(&self, call: &PlanCall, name: &str) -> Result<Progress> {
        let ended = self.aws.execution(name).await?.filter(|execution| execution.status != Status::Running);
        // It may have opened, and ended, since the table was read.
        Ok(match ended {
            Some(execution) if self.aws.table().find_run(name, false).await?.is_none() => {
                let cause = execution.cause.unwrap_or("its execution was stopped".into());
                Progress::Failed(ErrorName::PlanFailed.because(format!("plan {} did not start: {cause}", call.plan())))
            }
            _ => Progress::Waiting(format!("starting {}", call.input.words())),
        })
    }

    async fn after_failure(&self, call: &mut PlanCall, run: &Run) -> Result<Progress> {
        let has_lost_the_race =
            run.invocations == 0 && run.halted.as_ref().is_some_and(|it| it.error == ErrorName::RunInProgress);
        if has_lost_the_race {
            call.attempts += 1;
            call.stop_following();
            return self.start(call).await;
        }
        let latest = self.aws.table().latest_run(call.plan()).await?;
        match latest.filter(|it| it.key.started > run.key.started && is_same_action(&it.input, &call.input)) {
            Some(later) => {
                call.follow(&later);
                Ok(Progress::Waiting(going(&later)))
            }
            None => Ok(Progress::Failed(failure(run))),
        }
    }
}

fn going(run: &Run) -> String {
    let headline = Some(run.headline()).filter(|it| !it.is_empty()).unwrap_or("closing".into());
    format!("plan {}: {headline}", run.input.plan)
}

/// Without the other run's own way on, since a `resume` of this run resumes that one too.
fn failure(run: &Run) -> Error {
    let (plan, id, failures) = (&run.input.plan, &run.key.id, run.failures());
    // A plan that several run is named once, and not again for each.
    let failed_steps = run.steps.iter().filter(|step| step.has_failed()).exactly_one().ok();
    let passed_on = failed_steps.filter(|step| step.plan_call().is_some()).and_then(|step| step.failure.as_ref());
    if let Some(failure) = passed_on.filter(|it| run.halted.is_none() && it.cause.starts_with("plan ")) {
        return failure.error.because(failure.cause.clone());
    }
    let causes = failures.iter().take(10).map(|failure| failure.cause.trim_end_matches('.')).join(". ");
    match (run.outcome.as_ref().map(|outcome| outcome.status), failures.first().map(|failure| failure.error)) {
        (Some(Status::Stopped), _) => ErrorName::PlanFailed.because(format!("run {id} of plan {plan} was stopped")),
        (_, None) => ErrorName::PlanFailed.because(format!("run {id} of plan {plan} ended with no result")),
        (_, Some(error)) => {
            // These would say of this run what is true only of that one.
            let is_about_itself =
                matches!(error, ErrorName::InvalidInput | ErrorName::RunInProgress | ErrorName::Superseded);
            (if is_about_itself { ErrorName::PlanFailed } else { error })
                .because(format!("plan {plan} failed: {causes}"))
        }
    }
}
