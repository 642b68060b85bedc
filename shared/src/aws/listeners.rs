//! Which of a load balancer's targets get a resource's traffic: the listener's weights, and the target group's port.

use std::collections::BTreeMap;

use aws_sdk_elasticloadbalancingv2::types::Action;

use super::{Clients, count, port};
use crate::error::{Error, Result};

impl Clients {
    /// By ARN, the weight of each target group that an ALB's rule, or a listener, forwards to.
    pub async fn weights(&self, listener: &str) -> Result<BTreeMap<String, u32>> {
        let (action, actions) = if listener.contains(":listener-rule/") {
            let (action, request) = ("elasticloadbalancing:DescribeRules", self.elb().describe_rules());
            let reply = self.call(action, || request.clone().rule_arns(listener).send()).await?;
            (action, reply.rules.into_iter().flatten().find_map(|rule| rule.actions))
        } else {
            let (action, request) = ("elasticloadbalancing:DescribeListeners", self.elb().describe_listeners());
            let reply = self.call(action, || request.clone().listener_arns(listener).send()).await?;
            (action, reply.listeners.into_iter().flatten().find_map(|listener| listener.default_actions))
        };
        Ok(actions.ok_or_else(|| Error::unlisted(action, listener))?.into_iter().flat_map(forwards).collect())
    }

    /// The port on which Auto Scaling registers an instance.
    pub async fn target_group_port(&self, target_group: &str) -> Result<u16> {
        let action = "elasticloadbalancing:DescribeTargetGroups";
        let request = self.elb().describe_target_groups().target_group_arns(target_group);
        let reply = self.call(action, || request.clone().send()).await?;
        reply.target_groups().iter().find_map(|group| port(group.port)).ok_or(Error::unlisted(action, target_group))
    }
}

fn forwards(action: Action) -> Vec<(String, u32)> {
    let weighted = action.forward_config.and_then(|forward| forward.target_groups).filter(|all| !all.is_empty());
    match weighted {
        Some(all) => {
            all.into_iter().filter_map(|it| Some((it.target_group_arn?, it.weight.map_or(1, count)))).collect()
        }
        None => action.target_group_arn.map(|arn| (arn, 1)).into_iter().collect(),
    }
}
