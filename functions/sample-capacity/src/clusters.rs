//! Stores the endpoints of each routing control's cluster, which only us-west-2 can tell.

use chrono::TimeDelta;
use futures::future::join_all;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::Result,
    ids::{Arn, Kind},
    plan::Plan,
    table::StoredCluster,
};

/// Returns what was not stored, and why.
pub async fn copy(aws: &Aws, plans: &[Plan], forced: bool) -> Vec<String> {
    let arns = plans.iter().flat_map(|plan| plan.arns().map(move |arn| (plan, arn)));
    let panels = arns.filter(|(_, arn)| arn.kind() == Kind::RoutingControl).unique_by(|(_, arn)| arn.control_panel());
    let missed = join_all(panels.map(async |(plan, control)| {
        let error = copy_one(aws, plan, control, forced).await.err()?;
        tracing::warn!(panel = control.control_panel(), %error, "cluster endpoints not stored");
        Some(format!("the cluster endpoints of {}: {error}", control.control_panel()))
    }));
    missed.await.into_iter().flatten().collect()
}

async fn copy_one(aws: &Aws, plan: &Plan, control: &Arn, forced: bool) -> Result<()> {
    let (table, panel) = (aws.table(), control.control_panel());
    let stored = table.get::<StoredCluster>(panel).await?;
    if !forced && stored.is_some_and(|stored| clock::now() - stored.read < TimeDelta::days(1)) {
        return Ok(());
    }
    let endpoints = aws.fleet(&plan.accounts).clients(control).await?.cluster_endpoints(panel).await?;
    table.set(panel, &StoredCluster { endpoints, read: clock::now() }).await
}
