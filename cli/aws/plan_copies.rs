//! A plan's copies, one in each of its Regions. Each Region's `store-plan` function writes its own, and its
//! `check-plan` answers a dry run.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use store_plan::{Request, StoreReply};
use switchyard_shared::{aws::Aws, error::ErrorName, ids::Region, runtime::UNKNOWN_EVENT};

use crate::aws::session::Options;

/// The function's own time-out.
const STORING: Duration = Duration::from_secs(360);

/// The deployment in `region`, if its copy of the plan names one of `partners`. A copy that names none of them is
/// another plan of the same name.
pub async fn paired(options: &Options, plan: &str, region: &Region, partners: &[Region]) -> Result<Option<Aws>> {
    let Some(aws) = options.find(options.config(Some(region)).await?.0, region).await? else { return Ok(None) };
    let is_paired = |regions: Vec<Region>| regions.iter().any(|region| partners.contains(region));
    let copy = aws.table().stored_plan(plan).await?;
    Ok(copy.is_some_and(|copy| copy.regions.is_none_or(is_paired)).then_some(aws))
}

/// A stack that is too old refuses everything, with `InvalidInput`.
pub async fn ask(aws: &Aws, request: &Request, dry_run: bool) -> Result<StoreReply> {
    let (region, function) = (&aws.deployment.region, if dry_run { "check-plan" } else { "store-plan" });
    match aws.here().invoke(&aws.deployment.function(function), &json!(request), STORING).await {
        Err(error) if error.has_code("ResourceNotFoundException") || error.cause.contains(UNKNOWN_EVENT) => {
            let cause = format!("the stack in {region} is too old; deploy this version of Switchyard there first");
            Err(ErrorName::InvalidInput.because(cause).into())
        }
        Err(error) if error.has_code("AccessDeniedException") && !dry_run => {
            Err(error.fixed_by("this needs the Policy of this version's operator-policy.yaml").into())
        }
        reply => serde_json::from_value(reply?).with_context(|| {
            format!("the stack in {region} gave an unknown answer; deploy this version of Switchyard there")
        }),
    }
}

/// Fails while the plan has a run, a hold or a shift there.
pub async fn remove(aws: &Aws, plan: &str, dry_run: bool) -> Result<()> {
    ask(aws, &Request { name: plan.into(), remove: true, ..Request::default() }, dry_run).await.map(drop)
}
