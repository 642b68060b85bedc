//! What a workload's controller, the scheduler and the kubelets do to its pods.
//!
//! A pod is `Stuck` until it has a node, `Starting` until its container runs, and `Draining` while it terminates.

use std::{cmp::Reverse, time::Duration};

use itertools::Itertools;

use super::{
    Cluster, Member, Phase, Resource, Time, Zone,
    cluster::QuotaRoom,
    workload::{Objects, WorkloadStatus},
};
use crate::{PodManagement, WorkloadKind};

/// A controller is not told when a quota is raised. It tries again when its wait ends, or when the workload or one of its
/// pods changes. Each refusal doubles the wait.
const FIRST_QUOTA_RETRY: Duration = Duration::from_secs(1);
const LONGEST_QUOTA_RETRY: Duration = Duration::from_secs(1000);

pub struct PodContext<'a> {
    pub now: Time,
    pub failed: Vec<Zone>,
    pub quota: Option<QuotaRoom>,
    pub cluster: &'a mut Cluster,
    pub members_made: &'a mut u32,
}

impl Member {
    /// Its container has been tried, and does not run.
    pub fn is_failing(&self) -> bool {
        self.phase == Phase::Starting && self.until.is_none()
    }

    fn is_terminating(&self) -> bool {
        self.phase == Phase::Draining
    }
}

impl Resource {
    /// A pod stays ready while it terminates, and on a dead node.
    pub fn is_ready(&self, pod: &Member) -> bool {
        match pod.phase {
            Phase::Up => true,
            Phase::Checking => !self.spec.readiness_probe,
            Phase::Draining => pod.available,
            Phase::Stuck | Phase::Starting | Phase::Hooked => false,
        }
    }

    fn ready_pods(&self) -> u32 {
        self.count(|pod| !pod.is_terminating() && self.is_ready(pod))
    }

    pub fn ready_time(&self, pod: &Member) -> Option<Time> {
        Some(pod.started? + if self.spec.readiness_probe { self.spec.health_delay.0 } else { Duration::ZERO })
    }

    pub(super) fn deadlines_of(&self, pod: &Member) -> [Option<Time>; 3] {
        let checked = pod.started.filter(|_| pod.phase == Phase::Checking).map(|at| at + self.spec.health_delay.0);
        let is_proving = pod.is_running() && self.is_ready(pod) && !pod.available;
        [pod.until, checked, self.ready_time(pod).filter(|_| is_proving).map(|at| at + self.spec.min_ready.0)]
    }

    pub(super) fn run_pods(&mut self, context: &mut PodContext) {
        self.age_pods(context.now);
        let wanted = self.objects.observed.desired + self.spec.surge;
        let present = self.count(|pod| !pod.is_terminating());
        self.terminate(present.saturating_sub(wanted), context.now);
        let refusal = self.make_pods(wanted.saturating_sub(present), context);
        self.schedule_pods(context);
        for place in 0..self.members.len() {
            let is_on_a_dead_node = self.is_on_a_dead_node(&self.members[place]);
            let pod = &mut self.members[place];
            pod.unhealthy = is_on_a_dead_node || context.failed.contains(&pod.zone);
            // A zonal shift takes its pods out of every EndpointSlice.
            pod.registered = context.cluster.shifted != Some(pod.zone) && pod.started.is_some();
        }
        self.update_status(refusal);
    }

    fn age_pods(&mut self, now: Time) {
        let is_due = |time: Option<Time>| time.is_some_and(|time| time <= now);
        let fails = self.spec.failing_starts || self.lacks_its_image();
        self.members.retain(|pod| !(pod.is_terminating() && is_due(pod.until)));
        for place in 0..self.members.len() {
            let [until, checked, proven] = self.deadlines_of(&self.members[place]);
            let pod = &mut self.members[place];
            pod.available |= is_due(proven);
            match pod.phase {
                Phase::Starting if is_due(until) && fails => pod.until = None,
                Phase::Starting if is_due(until) => {
                    (pod.phase, pod.until, pod.started) = (Phase::Checking, None, Some(now))
                }
                Phase::Starting if until.is_none() && !fails => pod.until = Some(now + self.spec.start_delay.0),
                Phase::Checking if is_due(checked) => pod.phase = Phase::Up,
                _ => {}
            }
            let is_ready = self.members[place].is_running() && self.is_ready(&self.members[place]);
            self.members[place].available |= is_ready && self.spec.min_ready.0.is_zero();
        }
    }

    /// A StatefulSet gives up its newest pods, and the others their least ready.
    fn terminate(&mut self, count: u32, now: Time) {
        let is_ordered = self.spec.kind == WorkloadKind::StatefulSet;
        let present = self.members.iter_mut().filter(|pod| !pod.is_terminating());
        let in_turn = present.sorted_by_key(|pod| ((!is_ordered).then_some(pod.phase), Reverse(pod.number)));
        for pod in in_turn.take(count as usize) {
            let lasts = if pod.is_running() { self.spec.drain_delay.0 } else { Duration::ZERO };
            (pod.phase, pod.until) = (Phase::Draining, Some(now + lasts));
        }
    }

    /// Gives the quota's refusal, if there is one.
    fn make_pods(&mut self, missing: u32, context: &mut PodContext) -> Option<String> {
        let now = context.now;
        let asked = match (self.spec.kind, self.spec.pod_management) {
            // The next pod would have the name of one that is still there.
            (WorkloadKind::StatefulSet, _) if self.members.iter().any(Member::is_terminating) => 0,
            (WorkloadKind::StatefulSet, PodManagement::OrderedReady) => {
                missing.min(self.members.iter().all(|pod| pod.available).into())
            }
            _ => missing,
        };
        let ready = self.ready_pods();
        let Objects { status, observed, timers, .. } = &mut self.objects;
        let is_unchanged = status.observed == *observed && status.ready == ready;
        let is_backing_off = is_unchanged && timers.retry.is_some_and(|at| now < at);
        if asked > 0 && status.refusal.is_some() && is_backing_off {
            return status.refusal.clone();
        }
        let allowed = context.quota.as_ref().map_or(asked, |room| room.pods.min(asked));
        let doubled = timers.retry_wait.map_or(FIRST_QUOTA_RETRY, |wait| LONGEST_QUOTA_RETRY.min(wait * 2));
        timers.retry_wait = (allowed < asked).then_some(doubled);
        timers.retry = timers.retry_wait.map(|wait| now + wait);

        // The cluster's workloads queue for its one rate, so that none needs a step until its turn.
        let (cluster, turns) = (&mut *context.cluster, &mut self.objects.turns);
        turns.truncate(allowed as usize);
        while turns.len() < allowed as usize {
            cluster.last_turn = cluster.last_turn.max(now) + Duration::from_secs(1) / cluster.spec.pods_per_second;
            turns.push_back(cluster.last_turn);
        }
        while self.objects.turns.pop_front_if(|turn| *turn <= now).is_some() {
            self.add(self.zones[0], Phase::Stuck, now, context.members_made);
        }
        context.quota.take().filter(|_| asked > 0 && allowed == 0).map(|room| room.refusal)
    }

    fn schedule_pods(&mut self, context: &PodContext) {
        let room = self.spec.placement_cap.unwrap_or(u32::MAX).saturating_sub(self.count(Member::is_live));
        let is_open = |zone: &Zone| !context.failed.contains(zone) && context.cluster.shifted != Some(*zone);
        let mut zones = self.live_by_zone();
        zones.retain(|(_, zone)| is_open(zone));
        for pod in self.members.iter_mut().filter(|pod| pod.phase == Phase::Stuck).take(room as usize) {
            let Some((count, zone)) = zones.iter_mut().min_by_key(|(count, _)| *count) else { return };
            *count += 1;
            (pod.zone, pod.phase, pod.until) = (*zone, Phase::Starting, Some(context.now + self.spec.start_delay.0));
        }
    }

    pub(super) fn update_status(&mut self, refusal: Option<String>) {
        let status = WorkloadStatus {
            observed: self.objects.observed,
            replicas: self.count(|pod| !pod.is_terminating()),
            ready: self.ready_pods(),
            available: self.count(|pod| !pod.is_terminating() && pod.available),
            refusal,
        };
        self.objects.version += u32::from(self.objects.status != status);
        self.objects.status = status;
    }
}
