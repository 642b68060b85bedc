//! Every minute, compares each hold with the fleet, and raises again what has been cut. It takes no lock and gives way
//! to every run. It also starts the release of a preparation whose time is up. With no hold standing it
//! reads only the journal.

mod holder;
mod report;
mod resource;

use std::collections::BTreeMap;

use futures::future::join_all;
use itertools::Itertools;
use serde_json::Value;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::Result,
    observer::Observer,
    plan::Plan,
    rules::{
        floor::{Floor, Holder},
        journal::Entry,
        prepare,
    },
    table::Stored,
};

use crate::resource::{Held, Keeper};

/// Fails if anything could not be checked, once all the rest has been. The stack's alarm counts on that.
pub async fn handle(aws: &Aws, _schedule: Value) -> Result<()> {
    let listed = aws.table().stored_each::<Entry>().await?;
    let (mut entries, unreadable): (Vec<_>, Vec<_>) = listed.into_iter().map(|(_, entry)| entry).partition_result();
    entries.retain(|entry| entry.value.is_held());
    let names = entries.iter().flat_map(|entry| &entry.value.holds).map(|hold| &hold.plan).unique();
    let (found, unread): (Vec<_>, Vec<_>) =
        join_all(names.map(|name| holder::read(aws, name))).await.into_iter().partition_result();
    let (plans, holders): (Vec<_>, BTreeMap<_, _>) =
        found.into_iter().flatten().map(|(plan, holder)| (plan.clone(), (plan.name, holder))).unzip();

    let holds = entries.iter().flat_map(|entry| entry.value.holds.clone()).collect_vec();
    let is_busy = |plan: &String| holders.get(plan).is_some_and(|holder| holder.busy);
    entries.retain(|entry| !entry.value.holds.iter().any(|hold| is_busy(&hold.plan)));
    let kept = join_all(plans.iter().map(|plan| keep(aws, plan, &entries, &holders))).await;
    let forgotten = report::forget_unwatched(aws, &entries, &holders).await;
    let expired = plans.iter().filter(|plan| !is_busy(&plan.name));
    let expired = expired.filter_map(|plan| prepare::expiry(&plan.name, holds.iter(), clock::now()));
    let started = join_all(expired.map(async |(name, input)| aws.start(&name, &input).await.map(drop))).await;
    unreadable.into_iter().chain(unread).map(Err).chain(kept).chain([forgotten]).chain(started).collect()
}

/// Each resource is checked once, by the plan that has its highest hold.
async fn keep(aws: &Aws, plan: &Plan, entries: &[Stored<Entry>], holders: &BTreeMap<String, Holder>) -> Result<()> {
    let held = entries.iter().filter_map(|stored| {
        let floor = Floor::of(&stored.value, holders, clock::now())?;
        (floor.watched.plan == plan.name).then_some(Held { stored, floor })
    });
    let held = held.collect_vec();
    let keeper = Keeper { observer: Observer::new(aws, &plan.accounts), holders };
    let (findings, checked) = Box::pin(keeper.check(&held)).await;
    report::findings(aws, plan, &findings).await.and(checked)
}
