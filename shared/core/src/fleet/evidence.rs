//! A resource's members and targets, from which a poll judges its health.

use std::{collections::BTreeMap, net::IpAddr};

use super::Avoid;
use crate::ids::{Time, ZoneName};

/// A task, an instance or a pod that counts toward the desired capacity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub zone: Option<ZoneName>,
    pub weight: u32,
    /// Running or `InService`, and not known to be unhealthy.
    pub serving: bool,
    pub health: Health,
    /// When it began to run. Auto Scaling does not say.
    pub since: Option<Time>,
    /// A task's ARN, or an instance's id.
    pub id: String,
    /// Only pods and `awsvpc` tasks have any.
    pub addresses: Vec<IpAddr>,
    pub instance: Option<String>,
    pub bindings: Vec<Binding>,
    /// Each image that a task has pulled, and its digest.
    pub digests: Vec<(String, String)>,
}

/// What is known of a member apart from its target groups.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Health {
    /// Nothing checks it.
    #[default]
    Unchecked,
    Healthy,
    /// It does not count. The text follows a number, as in `4 UNHEALTHY`.
    Unfit(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub container: String,
    pub container_port: u16,
    pub host_port: u16,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    /// An address or an instance id.
    pub id: String,
    pub port: Option<u16>,
    /// AWS gives none for an instance.
    pub zone: Option<ZoneName>,
    pub state: String,
    pub reason: Option<String>,
    pub traffic: Traffic,
}

impl Target {
    pub fn is_healthy(&self) -> bool {
        self.state == "healthy"
    }

    pub fn gets_traffic(&self) -> bool {
        self.is_healthy() && self.traffic != Traffic::ShiftedAway
    }
}

/// A target in a shifted zone still reads `healthy`; this says whether it gets traffic.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Traffic {
    #[default]
    Flows,
    ShiftedAway,
    /// Only ARC can tell.
    Unknown,
}

/// What one poll learned beyond a resource's counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// By target group ARN; a group that is absent was not read.
    pub targets: BTreeMap<String, Vec<Target>>,
    /// By listener, the weight that it gives each target group.
    pub weights: BTreeMap<String, BTreeMap<String, u32>>,
    /// None when they were not read.
    pub members: Option<Vec<Member>>,
    /// Zones that the resource's load balancers or its cluster are shifted away from.
    pub shifted: Option<Avoid>,
}
