//! The fleet as observed: plain values that the adapters return and the rules read.

mod evidence;
mod zonal;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

pub use evidence::{Binding, Evidence, Health, Member, Target, Traffic};
use serde::{Deserialize, Serialize};
pub use zonal::{Avoid, Managed, Origin, Shift};

use crate::{
    error::Error,
    ids::{Arn, Time, ZoneName},
    relay::{Autoscaler, Reverter},
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub min: u32,
    pub max: u32,
}

/// The values that Switchyard changes: tasks for a service, weighted units for a group, pods for a workload.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Capacity {
    pub desired: u32,
    /// None where nothing autoscales it.
    pub bounds: Option<Bounds>,
}

/// `minimum/desired/maximum`, or the desired count alone.
impl fmt::Display for Capacity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bounds {
            Some(Bounds { min, max }) => write!(f, "{min}/{}/{max}", self.desired),
            None => write!(f, "{}", self.desired),
        }
    }
}

/// One call that changes capacity. Values are absolute, so it can be sent twice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Write {
    Bounds { min: Option<u32>, max: Option<u32> },
    Desired(u32),
}

impl Capacity {
    /// AWS pulls the desired count inside the bounds whenever they are written.
    pub fn after(self, writes: &[Write]) -> Self {
        writes.iter().fold(self, |now, write| match (*write, now.bounds) {
            (Write::Desired(desired), _) => Self { desired, ..now },
            (Write::Bounds { min, max }, Some(old)) => {
                let bounds = Bounds { min: min.unwrap_or(old.min), max: max.unwrap_or(old.max) };
                Self { desired: now.desired.max(bounds.min).min(bounds.max), bounds: Some(bounds) }
            }
            (Write::Bounds { .. }, None) => now,
        })
    }
}

/// How much of a resource a read must give. A kind may give more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Extent {
    /// The desired count, and any bounds that come with it.
    Sizes,
    /// Also how many run, and its target groups.
    Counts,
    /// Also its members, if they come with it.
    Whole,
}

/// A service, a group or a workload that exists and can be scaled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resource {
    pub desired: u32,
    /// Running tasks, available pods, or the units of healthy `InService` instances.
    pub running: u32,
    /// Tasks or pods that are starting, or have no host.
    pub pending: u32,
    /// Tells it from an earlier resource of the same name.
    pub created: Option<Time>,
    /// Why its minimum and maximum could not be read.
    pub unread_bounds: Option<Error>,
    pub pools: Vec<Pool>,
    /// It has a Classic load balancer, whose health is not checked.
    pub classic: bool,
    /// What AWS says keeps it from growing.
    pub trouble: Option<String>,
    /// When ECS last gave a deployment up for the one that it has now. The time of the read, while it is still doing so.
    pub rolled_back: Option<Time>,
    pub rollout: Rollout,
    /// Its minimum and maximum, where they are read with it.
    pub bounds: Option<Bounds>,
    /// Those that will be in force again once its autoscaler is no longer paused.
    pub paused_bounds: Option<Bounds>,
    /// None where they take a read of their own.
    pub members: Option<Vec<Member>>,
    /// Where its members can run. None if only its load balancers show that.
    pub zones: Option<BTreeSet<ZoneName>>,
    /// What ARC knows it by, if it can be shifted. A group that was made again keeps its name but not its ARN.
    pub shift_arn: Option<Arn>,
    /// Zones that its cluster is shifted away from.
    pub shifted: Option<Avoid>,
    /// Why its counts may be about to change, so that it is not ready however they stand.
    pub unsettled: Option<String>,
    pub managers: Managers,
    pub setup: Setup,
}

/// Who, apart from us, last set each value. Only Kubernetes says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Managers {
    pub count: Option<String>,
    pub minimum: Option<String>,
    pub maximum: Option<String>,
}

/// The state of a service's latest deployment.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rollout {
    #[default]
    Done,
    UnderWay,
    /// ECS has not rolled it back, and starts no task from it.
    Failed,
}

/// Settings that decide how well a run goes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Setup {
    /// Where new members run, each place with its weight. Empty for the EC2 launch type.
    pub supplies: Vec<(Supply, u32)>,
    /// The subnets in which each new member takes an address.
    pub subnets: Vec<String>,
    /// What a service starts its new tasks from.
    pub task_definition: Option<String>,
    /// AWS evens it out over its zones.
    pub rebalancing: bool,
    /// ECS Express Mode manages the service, and may not list its target groups.
    pub express: bool,
    /// The ARNs of the service's current revisions.
    pub revisions: Vec<String>,
    /// The one of them that new tasks start from.
    pub primary_revision: Option<String>,
    /// Its scheduled actions are suspended. For a service, this is read with its bounds.
    pub schedule_suspended: bool,
    /// Its scheduled actions, where they are read with it.
    pub schedule: Option<Vec<Scheduled>>,
    /// Each container and its image, where they are read with it.
    pub images: Option<Vec<(String, String)>>,
    /// A count of 0 is no fault, as it is started when it has work.
    pub starts_on_demand: bool,
    // These are a workload's.
    pub autoscaler: Option<Autoscaler>,
    pub reverters: Vec<Reverter>,
    /// What one pod takes of a quota, in thousandths.
    pub pod_size: BTreeMap<String, u64>,
    // The rest are a group's.
    pub suspended_processes: Vec<String>,
    /// It publishes its desired capacity to CloudWatch.
    pub metrics: bool,
    pub zonal_shift: bool,
    /// `ReplaceUnhealthy` or `IgnoreUnhealthy`. It can be set while zonal shift is off.
    pub impaired_zone: Option<String>,
    pub min_healthy_percentage: Option<u32>,
    pub balanced_only: bool,
    pub instance_type: Option<InstanceType>,
    /// `vcpu` or `memory-mib`, if its capacity counts those and not instances.
    pub capacity_type: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Supply {
    Fargate,
    FargateSpot,
    Ec2,
    Ec2Spot,
    /// An ECS capacity provider other than Fargate.
    Provider(String),
}

/// What a group launches.
#[derive(Clone, Debug, PartialEq)]
pub enum InstanceType {
    /// The type, and the units that one instance counts for.
    Named(String, u32),
    InTemplate {
        id: String,
        version: String,
    },
}

impl Setup {
    /// The suspended processes that keep a new instance from taking traffic.
    pub fn blocking_processes(&self) -> Vec<&str> {
        let suspended = self.suspended_processes.iter().map(String::as_str);
        suspended.filter(|name| ["Launch", "AddToLoadBalancer"].contains(name)).collect()
    }

    pub fn spot_only(&self) -> bool {
        let is_spot = |(supply, _): &(Supply, u32)| matches!(supply, Supply::FargateSpot | Supply::Ec2Spot);
        !self.supplies.is_empty() && self.supplies.iter().all(is_spot)
    }

    pub fn capacity_providers(&self) -> impl Iterator<Item = &String> {
        self.supplies
            .iter()
            .filter_map(|(supply, _)| if let Supply::Provider(name) = supply { Some(name) } else { None })
    }
}

/// A scheduled action that has yet to fire, or fires again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scheduled {
    pub name: String,
    /// Empty for a group.
    pub cluster: String,
    /// The name of the service or group.
    pub resource: String,
    pub min: Option<u32>,
    pub desired: Option<u32>,
    pub max: Option<u32>,
}

impl Scheduled {
    pub fn is_for(&self, arn: &Arn) -> bool {
        (&*self.cluster, &*self.resource) == (arn.cluster(), arn.name())
    }
}

/// What is suspended on a resource. A group's other processes are left out, as each is written by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suspensions {
    pub schedule: bool,
    /// None leaves it out of a write.
    pub scale_in: Option<bool>,
    pub scale_out: bool,
}

impl Resource {
    pub fn load_balanced(&self) -> bool {
        self.classic || self.setup.express || !self.pools.is_empty()
    }

    pub fn target_groups(&self) -> BTreeSet<&str> {
        self.pools.iter().flat_map(|pool| &pool.target_groups).map(String::as_str).collect()
    }
}

/// A place where the resource must show healthy members: a target group, or a blue/green pair.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub target_groups: Vec<String>,
    /// The container and port that a service registers.
    pub container: Option<(String, u16)>,
    /// The production listener, or its rule, that shares traffic between a pair.
    pub listener: Option<String>,
    /// Where the targets are nodes that each forward to every pod: the ids of the cluster's own.
    pub hosts: Option<BTreeSet<String>>,
}

/// The name in a target group's ARN.
pub fn target_group_name(arn: &str) -> &str {
    arn.split('/').nth(1).unwrap_or(arn)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alarm {
    /// `ALARM`, `OK` or `INSUFFICIENT_DATA`.
    pub state: String,
    pub since: Time,
    /// `Alarm`, `WaitPeriod` or `ExtensionPeriod`, for a composite alarm whose actions are held back.
    pub suppressed_by: Option<String>,
}
