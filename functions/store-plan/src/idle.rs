//! Without its plan, a run could not be resumed, nor its changes undone. So a plan in use is never removed.

use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    error::{ErrorName, Result},
    ids::Region,
    input::Action,
    rules::{journal::Entry, next},
};

pub async fn must_be_idle(aws: &Aws, region: &Region, plan: &str) -> Result<()> {
    let (table, deployment) = (aws.table_in(region), aws.deployment.in_region(region));
    aws.must_have_no_run(region, plan).await?;
    let (journal, shifts) = (table.list::<Entry>("").await?, table.current_shifts(plan).await?);
    let holds = journal.iter().flat_map(|entry| &entry.value.holds).filter(|hold| hold.plan == plan).collect_vec();
    if holds.is_empty() && shifts.is_empty() {
        return Ok(());
    }
    let left = [("holds on capacity", holds.len()), ("shifts", shifts.len())];
    let left = left.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what} ({count})"));
    let actions = shifts.iter().map(|_| Action::Shift).chain(holds.iter().map(|hold| hold.action));
    let ways = actions.filter_map(|action| next::to_release(plan, action, &deployment));
    let ways = ways.map(|way| format!(". {}, run `{}`", way.purpose, way.command)).unique().join("");
    let cause = format!("in {region} the plan still has {}{ways}", left.format(" and "));
    Err(ErrorName::PlanInUse.because(cause))
}

/// As `must_be_idle`, in the other Regions that this Region's copy names.
pub async fn in_other_regions(aws: &Aws, plan: &str) -> Result<()> {
    let named = aws.table().stored_plan(plan).await?.and_then(|stored| stored.regions).unwrap_or_default();
    for region in named.iter().filter(|region| **region != aws.deployment.region) {
        match must_be_idle(aws, region, plan).await {
            // It has no table, so no stack was ever deployed there.
            Err(error) if error.has_code("ResourceNotFoundException") => {}
            Err(error) => return Err(error.during(format_args!("plan {plan} may still be needed for {region}"))),
            Ok(()) => {}
        }
    }
    Ok(())
}

pub async fn must_have_no_parent(aws: &Aws, plan: &str) -> Result<()> {
    let plans = aws.table().plans().await?;
    let parents = plans.parents_of(plan).iter().map(|parent| &parent.name).join(" and ");
    if parents.is_empty() {
        return Ok(());
    }
    let cause = format!("plan {plan} is run by {parents}; first take that step out and apply, or remove that plan too");
    Err(ErrorName::PlanInUse.because(cause))
}
