//! A workload's Kubernetes objects, and those who write to them: git's tool, KEDA and the HPA.
//!
//! The resource's spec holds the values. Whoever edits it then calls `publish`, which keeps the API server's books.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use super::{
    Resource, Time, World,
    pods::PodContext,
    scheduler::{held, on_the_grid},
};
use crate::{GitOpsTool, KedaSpec, Status};

/// The manager of what a `change` sets.
pub(super) const BY_HAND: &str = "kubectl";
const HPA_SYNC: Duration = Duration::from_secs(15);
const KEDA_POLL: Duration = Duration::from_secs(30);
/// How long KEDA takes to act on an edit of a ScaledObject, its HPA or a pinned count.
const KEDA_DELAY: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Objects {
    /// An index into the world's clusters.
    pub cluster: usize,
    /// How often it has been made. Every uid follows from this.
    pub incarnation: u32,
    pub generation: u32,
    pub version: u32,
    pub replicas: Field,
    pub status: WorkloadStatus,
    /// Of the ScaledObject if there is one, and else of the HPA.
    pub min: Field,
    pub max: Field,
    pub scaled_object_version: u32,
    pub hpa: Option<HpaBounds>,
    pub hpa_status: HpaStatus,
    pub hpa_version: u32,
    keda: Option<KedaSpec>,
    annotations: BTreeMap<String, String>,
    /// What the controller last read.
    pub(super) observed: Observed,
    /// When the cluster will make each of its next pods.
    pub(super) turns: VecDeque<Time>,
    pub(super) timers: Timers,
}

/// A value, and who last changed it.
#[derive(Clone, Default)]
pub struct Field {
    pub value: Option<u32>,
    pub manager: String,
    pub written: Time,
}

#[derive(Clone, Default, PartialEq)]
pub struct WorkloadStatus {
    pub observed: Observed,
    /// Terminating pods are in none of these.
    pub replicas: u32,
    pub ready: u32,
    pub available: u32,
    /// Why no more pods can be made.
    pub refusal: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Observed {
    pub generation: u32,
    pub desired: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct HpaBounds {
    pub min: u32,
    pub max: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct HpaStatus {
    pub current: u32,
    pub desired: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Timers {
    git: Option<Time>,
    keda: Option<Time>,
    keda_poll: Option<Time>,
    hpa: Option<Time>,
    observe: Option<Time>,
    pub(super) retry: Option<Time>,
    /// How long its controller last waited after a quota's refusal.
    pub(super) retry_wait: Option<Duration>,
}

impl Field {
    /// Whether it changed. Writing the same value takes no field over.
    fn set(&mut self, value: Option<u32>, manager: &str, now: Time) -> bool {
        let changes = self.value != value;
        if changes {
            *self = Self { value, manager: manager.into(), written: now };
        }
        changes
    }
}

impl Objects {
    pub fn set_hpa(&mut self, bounds: Option<HpaBounds>) {
        self.hpa_version += u32::from(self.hpa != bounds);
        self.hpa = bounds;
    }
}

impl World {
    pub(super) fn step_workload(&mut self, index: usize) {
        if self.has_real_clusters() {
            self.resources[index].wake = None;
            return;
        }
        let quota = self.quota_room(&self.resources[index]);
        let failed = self.failed_zones(&self.resources[index].scope.region);
        let workload = &mut self.resources[index];
        let cluster = &mut self.clusters[workload.objects.cluster];
        let members_made = &mut self.members_made;
        workload.step_workload(&mut PodContext { now: self.now, failed, quota, cluster, members_made });
    }
}

impl Resource {
    /// Makes its objects anew, with a status that is up to date.
    pub(super) fn create_objects(&mut self) {
        let Objects { cluster, incarnation, version, scaled_object_version, hpa_version, .. } = self.objects;
        let incarnation = incarnation + 1;
        self.objects = Objects { cluster, incarnation, version, scaled_object_version, hpa_version, ..<_>::default() };
        self.publish("kubectl-create", self.created);
        let (objects, desired) = (&mut self.objects, self.spec.desired);
        if let Some(git) = &self.spec.git_ops {
            let fields =
                [(&mut objects.replicas, git.desired), (&mut objects.min, git.min), (&mut objects.max, git.max)];
            for (field, _) in fields.into_iter().filter(|(field, in_git)| in_git.is_some() && field.value == *in_git) {
                field.manager = git.by.manager().into();
            }
        }
        objects.observed = Observed { generation: objects.generation, desired };
        objects.hpa_status = HpaStatus { current: desired, desired };
        self.objects.set_hpa(self.wanted_hpa());
        self.update_status(None);
    }

    /// Gives each object that differs from the spec a new version, and each changed field to `manager`.
    pub fn publish(&mut self, manager: &str, now: Time) {
        let (objects, spec) = (&mut self.objects, &self.spec);
        if objects.replicas.set(Some(spec.desired), manager, now) {
            objects.generation += 1;
            objects.version += 1;
        }
        if objects.annotations != spec.annotations {
            objects.annotations.clone_from(&spec.annotations);
            objects.version += 1;
            objects.timers.retry = None;
        }
        let changed = [objects.min.set(spec.min, manager, now), objects.max.set(spec.max, manager, now)];
        if changed.contains(&true) || objects.keda != spec.keda {
            objects.keda.clone_from(&spec.keda);
            objects.scaled_object_version += 1;
        }
        if spec.keda.is_none() {
            self.objects.set_hpa(self.wanted_hpa());
        }
    }

    /// KEDA deletes its HPA during a pause.
    fn wanted_hpa(&self) -> Option<HpaBounds> {
        let is_paused = self.spec.keda.as_ref().is_some_and(KedaSpec::is_paused);
        self.bounds().filter(|_| !is_paused).map(|(min, max)| HpaBounds { min: min.max(1), max: max.max(1) })
    }

    fn step_workload(&mut self, context: &mut PodContext) {
        let now = context.now;
        self.record(now);
        self.wake = None;
        if self.spec.status != Status::Active {
            return;
        }
        self.revert(now);
        self.publish(BY_HAND, now);
        self.put_back(now);
        self.run_keda(now);
        self.sync_hpa(now);
        self.observe(now);
        self.run_pods(context);
        self.record(now);

        let Timers { git, keda, keda_poll, hpa, observe, retry, retry_wait: _ } = self.objects.timers;
        let timers =
            [git, keda, keda_poll, hpa, observe, retry, self.timers.revert, self.objects.turns.front().copied()];
        let pods = self.members.iter().flat_map(|pod| self.deadlines_of(pod));
        self.wake = timers.into_iter().chain(pods).flatten().min().map(|deadline| on_the_grid(deadline, now));
    }

    fn put_back(&mut self, now: Time) {
        let spec = &mut self.spec;
        let Some(git) = &mut spec.git_ops else {
            self.objects.timers.git = None;
            return;
        };
        let (desired, max) = (git.desired.unwrap_or(spec.desired), git.max.or(spec.max));
        let min = git.min.or(spec.min);
        // The API server refuses a minimum above the maximum, whoever sends it.
        let (min, max) = if min <= max { (min, max) } else { (spec.min, spec.max) };
        let differs = (min, desired, max) != (spec.min, spec.desired, spec.max) && git.times != Some(0);
        let usual = Duration::from_secs(if git.by == GitOpsTool::ArgoCd { 5 } else { 600 });
        if held(&mut self.objects.timers.git, differs, git.after.map_or(usual, |after| after.0), now) {
            git.times = git.times.map(|times| times - 1);
            (spec.min, spec.desired, spec.max) = (min, desired, max);
            let manager = git.by.manager();
            self.publish(manager, now);
        }
    }

    fn run_keda(&mut self, now: Time) {
        let (hpa, min) = (self.wanted_hpa(), self.spec.min.unwrap_or(0));
        let (objects, desired) = (&mut self.objects, &mut self.spec.desired);
        let Some(keda) = &self.spec.keda else {
            (objects.timers.keda, objects.timers.keda_poll) = (None, None);
            return;
        };
        let pinned = keda.paused_replicas.unwrap_or(*desired);
        if held(&mut objects.timers.keda, objects.hpa != hpa || pinned != *desired, KEDA_DELAY, now) {
            objects.set_hpa(hpa);
            *desired = pinned;
        }
        // KEDA itself moves the count only to and from rest. Its HPA does the rest.
        let wanted = match keda.idle_replica_count.or((min == 0).then_some(0)) {
            _ if keda.is_paused() => *desired,
            Some(at_rest) if keda.idle => at_rest,
            _ if *desired == 0 => min.max(1),
            _ => *desired,
        };
        if held(&mut objects.timers.keda_poll, wanted != *desired, until_next(KEDA_POLL, now), now) {
            *desired = wanted;
        }
        self.publish("keda", now);
    }

    fn sync_hpa(&mut self, now: Time) {
        let (objects, current) = (&mut self.objects, self.spec.desired);
        let desired = match objects.hpa {
            Some(HpaBounds { min, max }) if current > 0 => self.spec.policy_wants.unwrap_or(current).clamp(min, max),
            _ => current,
        };
        let status = HpaStatus { current, desired };
        let has_work = objects.hpa.is_some() && (desired != current || status != objects.hpa_status);
        if held(&mut objects.timers.hpa, has_work, until_next(HPA_SYNC, now), now) {
            objects.hpa_status = status;
            objects.hpa_version += 1;
            self.spec.desired = desired;
            self.publish("kube-controller-manager", now);
        }
    }

    fn observe(&mut self, now: Time) {
        let objects = &mut self.objects;
        let latest = Observed { generation: objects.generation, desired: self.spec.desired };
        if held(&mut objects.timers.observe, objects.observed != latest, self.spec.status_delay.0, now) {
            objects.observed = latest;
        }
    }
}

/// A loop with this period does not wait a whole one after each write.
fn until_next(period: Duration, now: Time) -> Duration {
    period - Duration::from_millis(now.timestamp_millis().unsigned_abs() % period.as_millis() as u64)
}
