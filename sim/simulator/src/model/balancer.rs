//! Load balancers, and the target groups that tie resources to them.

use super::{CONTAINER_PORT, Member, Phase, Scope, Zone, id_for};
use crate::{LoadBalancerSpec, LoadBalancerType, TargetGroupSpec, TargetState};

const GENEVE_PORT: u32 = 6081;

pub struct Balancer {
    pub arn: String,
    pub scope: Scope,
    pub zones: Vec<Zone>,
    pub spec: LoadBalancerSpec,
    /// In the spec's `load_balancers`, rather than made because a resource named it.
    pub listed: bool,
}

impl Balancer {
    pub fn dns_name(&self) -> String {
        format!("{}-{}.{}.elb.amazonaws.com", self.spec.name.to_lowercase(), self.scope.account, self.scope.region)
    }

    pub fn cross_zone(&self) -> bool {
        self.spec.cross_zone.unwrap_or(self.spec.r#type == LoadBalancerType::Application)
    }

    /// The ARNs of the listener and the rule that forward to a target group.
    pub fn route_to(&self, target_group: &str) -> (String, Option<String>) {
        let under = |kind| self.arn.replacen(":loadbalancer/", &format!(":{kind}/"), 1);
        let (own, shared) = (id_for(target_group), id_for(&self.arn));
        match self.spec.r#type {
            LoadBalancerType::Application => {
                (format!("{}/{shared}", under("listener")), Some(format!("{}/{shared}/{own}", under("listener-rule"))))
            }
            LoadBalancerType::Network | LoadBalancerType::Gateway => (format!("{}/{own}", under("listener")), None),
        }
    }

    pub fn protocol(&self) -> &'static str {
        match self.spec.r#type {
            LoadBalancerType::Application => "HTTP",
            LoadBalancerType::Network => "TCP",
            LoadBalancerType::Gateway => "GENEVE",
        }
    }

    /// The port of its target groups.
    pub fn target_port(&self) -> u32 {
        if self.spec.r#type == LoadBalancerType::Gateway { GENEVE_PORT } else { CONTAINER_PORT }
    }

    pub fn cross_zone_for(&self, attachment: &Attachment) -> bool {
        attachment.spec.cross_zone.unwrap_or(self.cross_zone())
    }
}

/// One resource's place in one target group, or in a blue/green pair of them.
#[derive(Clone)]
pub struct Attachment {
    pub spec: TargetGroupSpec,
    pub first_arn: String,
    pub alternate_arn: Option<String>,
    /// Whichever of the two holds the members.
    pub live_arn: String,
    /// An index into the world's balancers.
    pub balancer: usize,
    pub balancer_zones: Vec<Zone>,
    pub listener_arn: String,
    /// Only an ALB has rules. The other types give each target group a listener of its own.
    pub rule_arn: Option<String>,
}

impl Attachment {
    pub fn arns(&self) -> impl Iterator<Item = &String> {
        [&self.first_arn].into_iter().chain(&self.alternate_arn)
    }

    /// What ECS calls the production listener rule.
    pub fn route_arn(&self) -> &str {
        self.rule_arn.as_ref().unwrap_or(&self.listener_arn)
    }

    /// The member's state before `healthy_cap` is applied.
    pub fn state_of(&self, member: &Member) -> TargetState {
        match (member.phase, self.spec.state) {
            _ if !member.registered => TargetState::Unregistered,
            (Phase::Stuck | Phase::Starting | Phase::Hooked, _) | (_, Some(TargetState::Unregistered)) => {
                TargetState::Unregistered
            }
            (Phase::Draining, _) => TargetState::Draining,
            (_, Some(state)) => state,
            _ if !self.balancer_zones.contains(&member.zone) => TargetState::Unused,
            (Phase::Checking, _) => TargetState::Initial,
            _ if member.unhealthy => TargetState::Unhealthy,
            _ => TargetState::Healthy,
        }
    }
}
