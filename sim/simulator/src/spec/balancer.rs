//! Load balancers and target groups in the fleet file.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::DEFAULT_ACCOUNT;

/// A resource's place in a target group. Resources that give the same name share the group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct TargetGroupSpec {
    /// The resource's name by default, then `name-tg2` and so on.
    pub name: Option<String>,
    pub load_balancer: Option<String>,
    /// Overrides the load balancer's setting.
    pub cross_zone: Option<bool>,
    /// Holds every one of the resource's targets in this state.
    pub state: Option<TargetState>,
    /// Members beyond this many fail their health checks.
    pub healthy_cap: Option<u32>,
    /// Healthy targets that belong to someone else; in `bridge` mode, on the service's own first host.
    pub strangers: u32,
    /// Targets of members that are gone, which drain for ever.
    pub draining: u32,
    /// Every running member is also a healthy target on this port.
    pub other_port: Option<OtherPort>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OtherPort {
    pub port: u16,
}

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct LoadBalancerSpec {
    /// In place of `account`, `region`, `name` and `type`.
    pub arn: Option<String>,
    #[default(DEFAULT_ACCOUNT.into())]
    pub account: String,
    pub region: String,
    pub name: String,
    pub count: Option<u32>,
    #[default(LoadBalancerType::Application)]
    pub r#type: LoadBalancerType,
    pub zones: Vec<String>,
    /// On for an ALB and off for an NLB by default.
    pub cross_zone: Option<bool>,
    #[default(true)]
    pub zonal_shift: bool,
    pub autoshift: bool,
}

choices! {
    /// `unused` is a group that no listener uses; `unregistered` leaves the group empty.
    TargetState as "camelCase" { Initial, Healthy, Unhealthy, Draining, Unused, Unavailable, Unregistered }
    LoadBalancerType as "camelCase" { Application, Network, Gateway }
}
