//! Asks `check-plan` about a plan that need not be applied.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use check_plan::Ask;
use serde::de::DeserializeOwned;
use serde_json::json;
use switchyard_shared::{aws::Aws, plan::Plan, runtime::UNKNOWN_EVENT};

/// The function's own time-out.
pub const CHECKING: Duration = Duration::from_secs(900);

pub async fn ask<T: DeserializeOwned>(aws: &Aws, plan: &Plan, ask: Ask) -> Result<T> {
    let (function, region) = (aws.deployment.function("check-plan"), &aws.deployment.region);
    let upgrade = "deploy this version of Switchyard there first";
    let too_old = || format!("the stack in {region} is of another version than this command; {upgrade}");
    let reply = match aws.here().invoke(&function, &json!({"plan": plan, "ask": ask}), CHECKING).await {
        Err(error) if error.cause.contains(UNKNOWN_EVENT) => bail!(too_old()),
        reply => reply?,
    };
    if let Some(why) = reply["unreadable"].as_str() {
        bail!("the stack in {region} cannot read this plan ({why}); {upgrade}");
    }
    serde_json::from_value(reply).ok().with_context(too_old)
}
