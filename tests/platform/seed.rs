//! What a seed decides.

use anyhow::Result;
use serde_json::json;
use switchyard_runner::{Audience, Rehearsal, Scenario};

use crate::staging::IN_PROCESS;

/// The built-in recovery with every schedule on: each call's time, caller, parameters and outcome.
fn call_log(seed: u64) -> Result<Vec<String>> {
    let scenario = Scenario { schedules: true, ..Scenario::built_in("recovery")? };
    IN_PROCESS.run(seed, async || {
        let mut rehearsal = Rehearsal::start(&IN_PROCESS, &scenario, Audience::Absent).await?;
        rehearsal.play_through().await?;
        Ok(rehearsal.world().simulator()?.calls().iter().map(|call| json!(call).to_string()).collect())
    })
}

#[test]
fn a_seed_repeats_its_call_log_exactly_and_another_seed_does_not() -> Result<()> {
    let (first, again, other) = (call_log(7)?, call_log(7)?, call_log(8)?);
    assert!(first.len() > 500, "only {} calls", first.len());
    first.iter().zip(&again).for_each(|(first, again)| assert_eq!(first, again));
    assert_eq!(first.len(), again.len());
    assert!(first != other);
    Ok(())
}
