//! Renews the samples that are older than the other Region's last failover, for a run that is sized from them.

use std::time::Duration;

use itertools::Itertools;
use switchyard_shared::{
    aws::{Aws, briefly},
    error::Result,
    rules::lock::Lock,
    run::{ResourceStatus, Run, State},
    runtime::StepContext,
};

use crate::sources;

/// Enough to sample 1,000 sources.
const SAMPLING: Duration = Duration::from_secs(30);

pub async fn after_failover(aws: &Aws, context: &StepContext<'_>, run: &mut Run, index: usize) -> Result<()> {
    renew(aws, context, run, index).await?;
    run.resampled = true;
    Ok(())
}

async fn renew(aws: &Aws, context: &StepContext<'_>, run: &mut Run, index: usize) -> Result<()> {
    let Some(other) = &run.other_region else { return Ok(()) };
    let lock = briefly(aws.table_in(other).get::<Lock>(&run.input.plan)).await;
    if let Err(error) = &lock {
        tracing::warn!(%error, "the other Region is silent");
        context.note_silence();
    }
    let Some(failover) = lock.ok().flatten().and_then(|lock| lock.last_failover()) else { return Ok(()) };

    // Those of the later steps too, which are sized from the table when their turn comes.
    let sample = async {
        let plans = [aws.table().plan(&run.input.plan).await?.plan];
        sources::sample(aws, &plans, true, Some(failover)).await
    };
    if let Ok(Err(error)) = tokio::time::timeout(SAMPLING, sample).await {
        tracing::warn!(%error, "no sample was renewed");
    }

    let step = &mut run.steps[index];
    let sized_from_a_source = step.rows.iter().filter(|row| row.state != State::Skipped && row.source.is_some());
    let outdated = sized_from_a_source.filter(|row| row.last_sample().is_none_or(|at| at < failover)).collect_vec();
    if outdated.is_empty() {
        return Ok(());
    }

    let samples = context.observer.samples().await?;
    let is_renewed = |row: &ResourceStatus| match samples.of(row.source.as_ref()) {
        Ok(Some(series)) => series.latest.is_some_and(|at| at >= failover),
        Ok(None) | Err(_) => false,
    };
    let renewed = outdated.iter().filter(|row| is_renewed(row)).count();
    let missed = outdated.len() - renewed;
    if missed > 0 {
        step.note = format!("{missed} may be too small: {other} could not be sampled since its last failover");
    }
    if renewed > 0 {
        step.size_again();
    }
    Ok(())
}
