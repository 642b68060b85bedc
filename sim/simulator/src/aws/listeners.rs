//! Elastic Load Balancing: listeners and rules, and how they weigh a blue/green pair of target groups.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    AwsError, Reply, Request,
    elb::{TargetGroup, balancer_index, pick},
    object,
};
use crate::model::World;

const PAGE: (&str, u32, u32) = ("PageSize", 400, 400);

pub fn rule_not_found() -> AwsError {
    AwsError::new("RuleNotFound", "One or more rules not found")
}

pub fn listener_not_found() -> AwsError {
    AwsError::new("ListenerNotFound", "One or more listeners not found")
}

pub fn describe_listeners(world: &mut World, request: &Request) -> Reply {
    let wanted = request.batch("ListenerArns", 0..=20)?;
    let all = TargetGroup::all(world, request).unique_by(|group| &group.attachment.listener_arn).collect();
    let mut found = pick(all, &wanted, |it, arn| it.attachment.listener_arn == arn).ok_or_else(listener_not_found)?;
    if wanted.is_empty() {
        let balancer = balancer_index(world, request)?;
        found.retain(|group| group.attachment.balancer == balancer);
    }
    let (listeners, next) = request.page(found, PAGE, |group| {
        let balancer = &world.balancers[group.attachment.balancer];
        let no_rule_fits = json!({"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}});
        json!({
            "ListenerArn": group.attachment.listener_arn,
            "LoadBalancerArn": balancer.arn,
            "Protocol": balancer.protocol(),
            "DefaultActions": [if group.attachment.rule_arn.is_some() { no_rule_fits } else { forward(&group) }],
        })
    })?;
    Ok(object([("Listeners", listeners), ("NextMarker", next)]))
}

pub fn describe_rules(world: &mut World, request: &Request) -> Reply {
    let wanted = request.batch("RuleArns", 0..=20)?;
    let ruled = TargetGroup::all(world, request).filter(|group| group.attachment.rule_arn.is_some());
    let all = ruled.unique_by(|group| group.attachment.route_arn()).collect();
    let mut found = pick(all, &wanted, |it, arn| it.attachment.route_arn() == arn).ok_or_else(rule_not_found)?;
    if wanted.is_empty() {
        let listener = request.required("ListenerArn")?;
        found.retain(|group| group.attachment.listener_arn == listener);
        found.first().ok_or_else(listener_not_found)?;
    }
    let (rules, next) = request.page(found, PAGE, |group| {
        json!({
            "RuleArn": group.attachment.rule_arn,
            "Priority": (group.resource.index + 1).to_string(),
            "IsDefault": false,
            "Conditions": [{"Field": "path-pattern", "Values": [format!("/{}/*", group.resource.spec.name)]}],
            "Actions": [forward(&group)],
        })
    })?;
    Ok(object([("Rules", rules), ("NextMarker", next)]))
}

fn forward(&TargetGroup { resource, attachment, .. }: &TargetGroup) -> Value {
    let usual = if attachment.live_arn == attachment.first_arn { [100, 0] } else { [0, 100] };
    let groups = attachment.arns().zip(resource.spec.listener_weights.unwrap_or(usual));
    let groups: Value = groups.map(|(arn, weight)| json!({"TargetGroupArn": arn, "Weight": weight})).collect();
    json!({
        "Type": "forward",
        "TargetGroupArn": attachment.alternate_arn.is_none().then_some(&attachment.first_arn),
        "ForwardConfig": {"TargetGroups": groups},
    })
}
