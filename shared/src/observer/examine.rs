//! The evidence for one resource's verdict, cheapest first.

use std::{collections::BTreeMap, time::Duration};

use futures::future::try_join_all;
use itertools::Itertools;
use tokio::time::timeout;

use super::Observer;
use crate::{
    aws::Clients,
    clock,
    error::Result,
    fleet::{Avoid, Capacity, Evidence, Pool, Resource, Target, Traffic},
    ids::Arn,
    rules::{outlook::Outlook, poll::Depth, ready, shift},
    run::ResourceStatus,
};

/// A reason is only for people to read, so no verdict waits longer than this for one.
const EXPLAINING: Duration = Duration::from_secs(2);

impl Observer<'_> {
    /// Gives a row its verdict.
    pub async fn examine(&self, row: &mut ResourceStatus, resource: &mut Resource, depth: Depth) -> Result<()> {
        let now = clock::now();
        if depth == Depth::Explained {
            row.health.explained = Some(now);
            // If AWS does not answer, what it said last stands.
            row.health.cause = self.explain(&row.arn, resource).await.unwrap_or(row.health.cause.take());
        }
        if depth == Depth::Counts || (depth == Depth::Needed && !ready::wants_evidence(row, resource, now)) {
            ready::judge(row, resource, None, now);
            return Ok(());
        }
        let evidence = self.evidence(row, resource, false).await?;
        ready::judge(row, resource, Some(&evidence), now);
        shift::has_way_out(row, evidence.members.as_deref().unwrap_or_default())
    }

    /// Reads all that any poll of a run could ask about a row's resource.
    pub async fn outlook(&self, row: &ResourceStatus, (mut resource, capacity): (Resource, Capacity)) -> Outlook {
        let unused = self.unused_target_groups(&row.arn, &resource).await;
        let evidence = self.evidence(row, &mut resource, true).await;
        let is_short = resource.running < resource.desired;
        let cause = if is_short { self.explain(&row.arn, &resource).await.flatten() } else { None };
        let capacity = match resource.unread_bounds.clone() {
            Some(error) => Err(error.during("its minimum and maximum could not be set, as they cannot be read")),
            None => Ok(capacity),
        };
        Outlook { resource, capacity, evidence, unused, cause }
    }

    /// Unless `whole`, it leaves out what cannot change the row's verdict.
    async fn evidence(&self, row: &ResourceStatus, resource: &mut Resource, whole: bool) -> Result<Evidence> {
        let clients = self.fleet.clients(&row.arn).await?;
        resource.pools = self.pools(&row.arn, resource).await?;
        let by_targets = ready::checks_targets(&row.settings, resource);
        let mut evidence = Evidence { members: resource.members.clone(), ..Evidence::default() };
        if (whole && by_targets) || ready::wants_targets(row, resource) {
            let list = async |group: &String| match whole {
                true => self.targets_once(&clients, group).await,
                // Many workloads may be behind one target group, and a poll reads them all at once.
                false if row.arn.traits().is_listed => {
                    let key = (group.clone(), clock::now().timestamp());
                    self.recent_targets.one(&key, async || clients.targets(group).await).await
                }
                false => clients.targets(group).await,
            };
            (evidence.targets, evidence.weights) =
                futures::try_join!(targets(&clients, resource, list), weights(&clients, resource))?;
        }
        if evidence.targets.values().flatten().any(|target| target.traffic != Traffic::Flows) {
            evidence.shifted = self.shifted(&row.arn, resource).await?;
        } else if !by_targets && !resource.pools.is_empty() {
            // No target was read that could show a shift. The plan says not to wait for ELB, so silence is no error.
            evidence.shifted = self.briefly(self.shifted(&row.arn, resource)).await.unwrap_or(None);
        }
        evidence.shifted = Avoid::both(resource.shifted.clone(), evidence.shifted.as_ref());
        if evidence.members.is_none() && (whole || ready::wants_members(row, resource, &evidence)) {
            evidence.members = Some(clients.members(&row.arn, resource, !by_targets).await?);
        }
        Ok(evidence)
    }

    /// Every target and every member, whatever the plan says about waiting for targets.
    pub async fn placement(&self, arn: &Arn, resource: &Resource) -> Result<Evidence> {
        let clients = self.fleet.clients(arn).await?;
        let members = clients.members(arn, resource, false).await?;
        let targets = targets(&clients, resource, async |group| clients.targets(group).await).await?;
        Ok(Evidence { members: Some(members), targets, ..Evidence::default() })
    }

    /// Asks why a resource is short. None if AWS does not answer, and `Some(None)` if it knows no reason.
    async fn explain(&self, arn: &Arn, resource: &Resource) -> Option<Option<String>> {
        let ask = async { self.fleet.clients(arn).await?.explain(arn, resource).await };
        match timeout(EXPLAINING, ask).await {
            Ok(Ok(cause)) => Some(cause),
            unread => {
                tracing::warn!(%arn, ?unread, "no reason was read");
                None
            }
        }
    }
}

async fn targets(
    clients: &Clients,
    resource: &Resource,
    list: impl AsyncFn(&String) -> Result<Vec<Target>>,
) -> Result<BTreeMap<String, Vec<Target>>> {
    let entries = async |(pool, group): (&Pool, &String)| {
        let mut targets = list(group).await?;
        // With no container to name the port, the resource's own entries are those on the target group's.
        if pool.container.is_none() && pool.hosts.is_none() && !targets.iter().map(|target| target.port).all_equal() {
            let own = clients.target_group_port(group).await?;
            targets.retain(|target| target.port == Some(own));
        }
        Result::<_>::Ok((group.clone(), targets))
    };
    let groups = resource.pools.iter().flat_map(|pool| pool.target_groups.iter().map(move |group| (pool, group)));
    Ok(try_join_all(groups.unique_by(|(_, group)| *group).map(entries)).await?.into_iter().collect())
}

async fn weights(clients: &Clients, resource: &Resource) -> Result<BTreeMap<String, BTreeMap<String, u32>>> {
    let listeners = resource.pools.iter().filter_map(|pool| pool.listener.as_ref()).unique();
    let read = async |listener: &String| Result::<_>::Ok((listener.clone(), clients.weights(listener).await?));
    Ok(try_join_all(listeners.map(read)).await?.into_iter().collect())
}
