//! Which run a `resume` takes over.

use switchyard_shared::{
    aws::Aws,
    error::{ErrorName, Result},
    input::Input,
    rules::lock::Lock,
    run::{Run, RunKey, Status},
    sides::OTHER_REGION_TIME_LIMIT,
};

/// `key` is the resume's own.
pub async fn unfinished(aws: &Aws, resume: &Input, key: &RunKey) -> Result<Run> {
    let (table, here, plan) = (aws.table(), &aws.deployment.region, &resume.plan);
    let nothing = |why: String| {
        ErrorName::InvalidInput.because(format!(
            "plan {plan} has nothing to resume in {here}: {why}. Resume in the Region of the run, or start the action itself"
        ))
    };
    let never = || nothing("it has had no run".into());
    let lock = table.get::<Lock>(plan).await?.ok_or_else(never)?;
    let run = table.run_to_resume(&lock).await?.ok_or_else(never)?;
    if run.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Succeeded) {
        return Err(nothing(format!("its latest run, {} ({}), succeeded", run.key.id, run.input.words())));
    }

    // The other Region has undone this run's finished hooks, and a resume would not call them again.
    if let Some(failure) = run.halted.as_ref().filter(|_| run.overtaken) {
        return Err(failure.error.because(failure.cause.clone()));
    }
    if let Some(other) = run.other_region.as_ref().filter(|_| run.input.action.is_failover()) {
        let heard = aws.other_region(other, OTHER_REGION_TIME_LIMIT).ask(plan).await?;
        let resumed = Run { key: key.clone(), input: run.input.resumed_by(resume), ..run.without_steps() };
        heard.sides.check_not_overtaken(&resumed)?;
    }
    Ok(run)
}
