//! Stores old samples, so that a scenario can have a peak "30 hours ago".

use anyhow::{Result, anyhow};
use itertools::Itertools;
use switchyard_shared::{
    clock,
    group::Group,
    ids::Arn,
    rules::peak::{self, Holds, Series},
};
use switchyard_simulator::Kind;

use crate::{
    scenario::{Sample, expect::select},
    world::World,
};

/// Replaces what `region`'s table knows of each resource in `samples`.
pub async fn seed(world: &World, region: &str, samples: &[Sample]) -> Result<()> {
    let table = world.table(region)?;

    let (fleet, now) = (world.simulator()?.snapshot(), clock::now());
    for (name, samples) in samples.iter().grouped_by(|sample| &sample.of) {
        for resource in select(&fleet, region, name)? {
            let key = resource.arn.parse::<Arn>().map_err(|why| anyhow!(why))?.identity();
            let sampled = table.get::<Series>(&key).await?;
            let load_balanced = sampled.as_ref().is_none_or(|series| series.load_balanced);
            let mut series = Series { maximum: sampled.and_then(|series| series.maximum), ..Series::default() };
            for sample in samples.iter().sorted_by_key(|sample| sample.ago.0).rev() {
                let (running, desired) = (sample.running, sample.desired.unwrap_or(sample.running));
                let count = if resource.kind == Kind::Group { desired } else { running };
                let sample = peak::Sample { at: now - sample.ago.0, count, running, desired, load_balanced };
                series.record(sample, Holds::Known(None));
            }
            table.set(&key, &series).await?;
        }
    }
    Ok(())
}
