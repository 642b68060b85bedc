//! Kubernetes workloads, as their cluster's relay sees them.

use itertools::Itertools;

use super::{Clients, Detail, relay::workload_of};
use crate::{
    error::{Error, Result},
    fleet::{Avoid, Capacity, Extent, Resource, Scheduled, Setup, Suspensions},
    ids::{Arn, Namespace, Workload},
    relay::{Autoscaler, Pod, PodState, Reading, Request, Seen},
    rules::exclusive::{Activity, Side, Size, workload_bounds},
};

impl Clients {
    /// For workloads of one cluster, in the order given.
    pub(super) async fn workloads(&self, arns: &[&Arn], extent: Extent) -> Vec<Result<Resource>> {
        let Reading { workloads, zones, shifted } = match self.read_workloads(arns, extent).await {
            Ok(reading) => reading,
            // It concerns the whole cluster, so asking about each by itself would not help.
            Err(error) => return vec![Err(error); arns.len()],
        };
        // The zone's nodes are cordoned, so new pods start elsewhere.
        let shifted = Avoid::among(&zones, &shifted, true);
        let zones = Some(zones).filter(|zones| !zones.is_empty());
        let in_cluster = |seen| Resource { zones: zones.clone(), shifted: shifted.clone(), ..resource(seen) };
        workloads.into_iter().map(|seen| Ok(in_cluster(seen?))).collect()
    }

    /// Every workload of a namespace, with its counts and its target groups.
    pub async fn workloads_in(&self, cluster: &Arn, namespace: &Namespace) -> Result<Vec<(Arn, Resource)>> {
        let listed: Vec<Workload> = self.ask_relay(cluster, &Request::List(namespace.clone())).await?;
        let arns = listed.iter().map(|workload| cluster.with_workload(workload)).collect_vec();
        if arns.is_empty() {
            return Ok(Vec::new());
        }
        let resources = self.workloads(&arns.iter().collect_vec(), Extent::Counts).await;
        arns.into_iter().zip(resources).map(|(arn, resource)| Ok((arn, resource?))).collect()
    }

    pub(super) async fn workload_side(&self, arn: &Arn, detail: Detail) -> Result<Side> {
        let extent = if detail == Detail::Proof { Extent::Whole } else { Extent::Sizes };
        side(self.read_workloads(&[arn], extent).await?.workloads.remove(0)?)
    }

    async fn read_workloads(&self, arns: &[&Arn], extent: Extent) -> Result<Reading> {
        let workloads = arns.iter().map(|arn| workload_of(arn)).try_collect()?;
        let reading: Reading = self.ask_relay(arns[0], &Request::Read { workloads, extent }).await?;
        let is_whole = reading.workloads.len() == arns.len();
        is_whole.then_some(reading).ok_or_else(|| Error::unlisted("the relay", "each workload"))
    }
}

fn resource(seen: Seen) -> Resource {
    let (autoscaler, unread_bounds) = match seen.autoscaler {
        Ok(autoscaler) => (autoscaler, None),
        Err(fault) => (None, Some(fault.into())),
    };
    let keda = match autoscaler {
        Some(Autoscaler::Keda(keda)) => Some(keda),
        Some(Autoscaler::Hpa(_)) | None => None,
    };
    // It can undo a raise as a scheduled action can, and is suspended and resumed as those are.
    let idling = keda.and_then(|keda| keda.idle).map(|idle| Scheduled {
        name: "idleReplicaCount".into(),
        desired: Some(idle),
        ..Scheduled::default()
    });
    let pending = seen.pods.iter().flatten().filter(|pod| pod.state == PodState::Pending).count();
    Resource {
        desired: seen.desired,
        running: seen.available,
        pending: u32::try_from(pending).unwrap_or(u32::MAX),
        created: seen.created,
        bounds: autoscaler.and_then(Autoscaler::bounds),
        paused_bounds: keda.filter(|keda| keda.pinned.is_some()).map(|keda| keda.bounds),
        unread_bounds,
        members: seen.pods.map(|pods| pods.into_iter().filter_map(Pod::member).collect()),
        pools: seen.pools,
        trouble: seen.trouble,
        unsettled: seen.unsettled,
        managers: seen.managers,
        setup: Setup {
            schedule: Some(idling.into_iter().collect()),
            schedule_suspended: keda.is_some_and(|keda| keda.is_idling_suspended),
            starts_on_demand: keda.is_some_and(|keda| !keda.is_paused()),
            images: Some(seen.images),
            pod_size: seen.pod_size,
            autoscaler,
            reverters: seen.reverters,
            ..Setup::default()
        },
        ..Resource::default()
    }
}

fn side(seen: Seen) -> Result<Side> {
    let bounds = workload_bounds(seen.autoscaler?, seen.desired)?;
    let pods = seen.pods.map_or(seen.available as usize, |pods| pods.len());
    let (activity, state) = match (seen.desired, seen.available) {
        (0, _) if bounds.is_some_and(|bounds| bounds.max > 0) => (Activity::On, "idle, and KEDA may start it".into()),
        (0, _) if pods == 0 => (Activity::Off, "at 0 pods".into()),
        (0, _) => (Activity::Stopping, format!("waiting for pods to end ({pods})")),
        (desired, 0) => (Activity::Starting, format!("at 0 of {desired} pods")),
        (desired, available) => (Activity::On, format!("at {available} of {desired} pods")),
    };
    let size = Size { capacity: Capacity { desired: seen.desired, bounds }, suspensions: Suspensions::default() };
    Ok(Side { activity, state, size: Some(size), changed: None, cannot_start: None })
}
