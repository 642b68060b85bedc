//! All that a rule may ask about a kind of resource. No rule asks which kind it is.

use crate::ids::{Arn, Kind, Scalable};

/// ECS's fixed limit for one service.
const MOST_TASKS: u32 = 5000;

pub struct Traits {
    /// Its members, in the plural.
    pub members: &'static str,
    /// The state in which a member counts, as in `4 of 6 running`.
    pub counted_as: &'static str,
    pub limit: Option<CountLimit>,
    pub count: CountWrite,
    /// Its minimum and maximum have calls of their own, so a read or write of them can fail alone.
    pub has_bounds_apart: bool,
    /// No autoscaler lifts a count of 0 to its minimum.
    pub stays_at_zero: bool,
    /// What a raise suspends would cut it within seconds, and not at some set time.
    pub is_cut_unless_suspended: bool,
    /// A write is refused if the resource has changed, so it needs no read just before it.
    pub compares_and_sets: bool,
    /// It is read by listing its neighbours, so a read of many costs little more than a read of one.
    pub is_listed: bool,
    pub peak: PeakOf,
    pub metric: Option<Metric>,
    /// Other resources' members may run on it, so it is lowered after them.
    pub hosts_others: bool,
    /// Its `trouble` is a failure, and not a wait that ends by itself.
    pub trouble_lasts: bool,
    /// An `exclusive` step can stop and start it.
    pub can_be_exclusive: bool,
    pub calls: Calls,
}

pub struct CountLimit {
    pub most: u32,
    /// As in `6000 passes ...`.
    pub name: &'static str,
    /// As in `can have 5000: ...`.
    pub why: &'static str,
}

/// How a raise reaches the desired count.
#[derive(Clone, Copy, PartialEq)]
pub enum CountWrite {
    /// A higher minimum lifts it at once, with no race against a scale-out.
    ByMinimum,
    /// By `UpdateService`, whose rate is so low that resources take turns.
    InTurn,
    /// By a call of its own.
    Directly,
}

/// The count that samples keep.
#[derive(Clone, Copy, PartialEq)]
pub enum PeakOf {
    Running,
    Desired,
}

/// Where CloudWatch has the count.
#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    ContainerInsights,
    AutoScaling,
}

/// The names of its writes, for dry runs and reports. A scale step's leave out any `SERVICE:` before them.
pub struct Calls {
    pub count: &'static str,
    pub bounds: &'static str,
    pub suspend: &'static str,
    pub resume: &'static str,
    /// What those two suspend and resume.
    pub schedule: &'static str,
    /// As in `... may lower the count`.
    pub unsuspended: &'static str,
    pub resumed: &'static str,
}

const SERVICE: Traits = Traits {
    members: "tasks",
    counted_as: "running",
    limit: Some(CountLimit {
        most: MOST_TASKS,
        name: "ECS's limit of 5,000 tasks for service",
        why: "ECS allows a service no more",
    }),
    count: CountWrite::InTurn,
    has_bounds_apart: true,
    stays_at_zero: false,
    is_cut_unless_suspended: false,
    compares_and_sets: false,
    is_listed: false,
    peak: PeakOf::Running,
    metric: Some(Metric::ContainerInsights),
    hosts_others: false,
    trouble_lasts: true,
    can_be_exclusive: true,
    calls: Calls {
        count: "ecs:UpdateService",
        bounds: "application-autoscaling:RegisterScalableTarget",
        suspend: "RegisterScalableTarget",
        resume: "RegisterScalableTarget",
        schedule: "scheduled actions",
        unsuspended: "a scheduled action",
        resumed: "its scheduled actions run again",
    },
};

const GROUP: Traits = Traits {
    members: "instances",
    counted_as: "in service",
    limit: None,
    count: CountWrite::ByMinimum,
    has_bounds_apart: false,
    stays_at_zero: false,
    is_cut_unless_suspended: false,
    compares_and_sets: false,
    is_listed: false,
    peak: PeakOf::Desired,
    metric: Some(Metric::AutoScaling),
    hosts_others: true,
    // It is a lifecycle hook.
    trouble_lasts: false,
    can_be_exclusive: false,
    calls: Calls {
        count: "UpdateAutoScalingGroup",
        bounds: "UpdateAutoScalingGroup",
        suspend: "SuspendProcesses",
        resume: "ResumeProcesses",
        schedule: "scheduled actions",
        unsuspended: "a scheduled action",
        resumed: "its scheduled actions run again",
    },
};

const WORKLOAD: Traits = Traits {
    members: "pods",
    counted_as: "available",
    limit: None,
    count: CountWrite::Directly,
    has_bounds_apart: true,
    stays_at_zero: true,
    is_cut_unless_suspended: true,
    compares_and_sets: true,
    is_listed: true,
    peak: PeakOf::Running,
    metric: None,
    hosts_others: false,
    trouble_lasts: true,
    can_be_exclusive: true,
    calls: Calls {
        count: "scale",
        bounds: "patch autoscaler",
        suspend: "patch autoscaler",
        resume: "patch autoscaler",
        schedule: "idleReplicaCount",
        unsuspended: "its idleReplicaCount",
        resumed: "its idleReplicaCount applies again",
    },
};

/// For a row that has no capacity, such as a load balancer's.
const UNSCALED: Traits = Traits {
    members: "members",
    counted_as: "running",
    limit: None,
    count: CountWrite::ByMinimum,
    has_bounds_apart: false,
    stays_at_zero: false,
    is_cut_unless_suspended: false,
    compares_and_sets: false,
    is_listed: false,
    peak: PeakOf::Running,
    metric: None,
    hosts_others: false,
    trouble_lasts: true,
    can_be_exclusive: false,
    calls: Calls { count: "", bounds: "", suspend: "", resume: "", schedule: "", unsuspended: "", resumed: "" },
};

/// What a `shift` does with a resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InShift {
    /// ARC keeps its traffic out of the zone.
    Traffic,
    /// It is raised, and ARC keeps its new members out of the zone.
    Steered,
    /// It is only raised.
    Raised,
}

impl Kind {
    pub fn traits(self) -> &'static Traits {
        match self.scalable() {
            Some(Scalable::Service) => &SERVICE,
            Some(Scalable::Group) => &GROUP,
            Some(Scalable::Workload) => &WORKLOAD,
            None => &UNSCALED,
        }
    }

    /// None if `zonal` refuses it.
    pub fn in_shift(self) -> Option<InShift> {
        match self.scalable() {
            Some(Scalable::Service) => Some(InShift::Raised),
            Some(Scalable::Group) => Some(InShift::Steered),
            Some(Scalable::Workload) => None,
            None => (self == Self::LoadBalancer).then_some(InShift::Traffic),
        }
    }
}

impl Arn {
    pub fn traits(&self) -> &'static Traits {
        self.kind().traits()
    }

    pub fn has_capacity(&self) -> bool {
        self.kind().scalable().is_some()
    }

    pub fn is_steered(&self) -> bool {
        self.kind().in_shift() == Some(InShift::Steered)
    }

    /// Whether ARC can have a shift on it.
    pub fn can_be_shifted(&self) -> bool {
        matches!(self.kind().in_shift(), Some(InShift::Traffic | InShift::Steered))
    }
}

impl Traits {
    pub fn most(&self) -> Option<u32> {
        self.limit.as_ref().map(|limit| limit.most)
    }
}
