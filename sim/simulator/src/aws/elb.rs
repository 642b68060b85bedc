//! Elastic Load Balancing: load balancers, target groups and their attributes.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{AwsError, Reply, Request, ec2::subnet_id, object};
use crate::{
    LoadBalancerType, Network, TargetState,
    model::{Attachment, Balancer, Resource, World},
};

const PAGE: (&str, u32, u32) = ("PageSize", 400, 400);
pub const HOSTED_ZONE: &str = "Z0000000000ELB";
const ZONAL_SHIFT: &str = "zonal_shift.config.enabled";
const CROSS_ZONE: &str = "load_balancing.cross_zone.enabled";

/// A target group as one resource uses it. The first user of a shared group gives its settings.
#[derive(Clone, Copy)]
pub struct TargetGroup<'a> {
    pub arn: &'a str,
    pub resource: &'a Resource,
    pub attachment: &'a Attachment,
}

impl<'a> TargetGroup<'a> {
    pub fn all(world: &'a World, request: &Request) -> impl Iterator<Item = Self> {
        world.resources.iter().filter(|resource| resource.scope == request.scope).flat_map(|resource| {
            let attachments = resource.attachments.iter();
            attachments.flat_map(move |attachment| attachment.arns().map(move |arn| Self { arn, resource, attachment }))
        })
    }

    /// Every use of the group that the request names; at least one.
    pub fn uses(world: &'a World, request: &Request) -> Result<Vec<Self>, AwsError> {
        let arn = request.required("TargetGroupArn")?;
        let uses: Vec<_> = Self::all(world, request).filter(|group| group.arn == arn).collect();
        if uses.is_empty() { Err(group_not_found()) } else { Ok(uses) }
    }

    fn name(&self) -> &'a str {
        self.arn.split('/').nth(1).unwrap_or_default()
    }

    /// None if no listener uses it.
    fn balancer(&self, world: &'a World) -> Option<&'a Balancer> {
        (self.attachment.spec.state != Some(TargetState::Unused)).then(|| &world.balancers[self.attachment.balancer])
    }
}

pub fn group_not_found() -> AwsError {
    AwsError::new("TargetGroupNotFound", "One or more target groups not found")
}

pub fn balancer_not_found() -> AwsError {
    AwsError::new("LoadBalancerNotFound", "One or more load balancers not found")
}

pub fn balancer_index(world: &World, request: &Request) -> Result<usize, AwsError> {
    let arn = request.required("LoadBalancerArn")?;
    world.balancers.iter().position(|it| it.scope == request.scope && it.arn == arn).ok_or_else(balancer_not_found)
}

/// The items that the request names by ARN or name, or all of them. None if any is missing.
pub fn pick<T: Copy>(all: Vec<T>, wanted: &[&str], is: impl Fn(T, &str) -> bool) -> Option<Vec<T>> {
    if wanted.is_empty() {
        return Some(all);
    }
    wanted.iter().unique().map(|wanted| all.iter().copied().find(|item| is(*item, wanted))).collect()
}

pub fn describe_target_groups(world: &mut World, request: &Request) -> Reply {
    let wanted = [request.batch("TargetGroupArns", 0..=20)?, request.batch("Names", 0..=20)?].concat();
    let all = TargetGroup::all(world, request).unique_by(|group| group.arn).collect();
    let mut groups = pick(all, &wanted, |it, id| it.arn == id || it.name() == id).ok_or_else(group_not_found)?;
    if let Some(arn) = request.text("LoadBalancerArn") {
        balancer_index(world, request)?;
        groups.retain(|group| group.balancer(world).is_some_and(|balancer| balancer.arn == arn));
    }
    let (groups, next) = request.page(groups, PAGE, |group| {
        let balancer = &world.balancers[group.attachment.balancer];
        json!({
            "TargetGroupArn": group.arn,
            "TargetGroupName": group.name(),
            "Protocol": balancer.protocol(),
            "Port": balancer.target_port(),
            "HealthCheckEnabled": group.attachment.spec.state != Some(TargetState::Unavailable),
            "TargetType": if group.resource.targets_instances() { "instance" } else { "ip" },
            "IpAddressType": if group.resource.spec.network == Network::Ipv6 { "ipv6" } else { "ipv4" },
            "LoadBalancerArns": group.balancer(world).map(|balancer| &balancer.arn).as_slice(),
        })
    })?;
    Ok(object([("TargetGroups", groups), ("NextMarker", next)]))
}

pub fn describe_target_group_attributes(world: &mut World, request: &Request) -> Reply {
    let attachment = TargetGroup::uses(world, request)?[0].attachment;
    // The spec may switch cross-zone load balancing off for a whole ALB, which AWS can only show on its groups.
    let balancer = &world.balancers[attachment.balancer].spec;
    let inherited = balancer.cross_zone.filter(|_| balancer.r#type == LoadBalancerType::Application);
    let cross_zone = attachment.spec.cross_zone.or(inherited);
    Ok(attributes([
        (CROSS_ZONE, cross_zone.map_or("use_load_balancer_configuration".into(), |on| on.to_string())),
        ("target_group_health.dns_failover.minimum_healthy_targets.count", "1".into()),
        ("target_group_health.unhealthy_state_routing.minimum_healthy_targets.count", "1".into()),
    ]))
}

pub fn describe_load_balancers(world: &mut World, request: &Request) -> Reply {
    let wanted = [request.batch("LoadBalancerArns", 0..=20)?, request.batch("Names", 0..=20)?].concat();
    let all = world.balancers.iter().filter(|balancer| balancer.scope == request.scope).collect();
    let balancers = pick(all, &wanted, |it, id| it.arn == id || it.spec.name == id).ok_or_else(balancer_not_found)?;
    let (balancers, next) =
        request.page(balancers, PAGE, |balancer @ Balancer { arn, scope, zones, spec, .. }| {
            let zone = |&zone| json!({"ZoneName": scope.zone_name(zone), "SubnetId": subnet_id(zone)});
            json!({
                "LoadBalancerArn": arn,
                "LoadBalancerName": spec.name,
                "DNSName": balancer.dns_name(),
                "CanonicalHostedZoneId": HOSTED_ZONE,
                "Type": spec.r#type,
                "State": {"Code": "active"},
                "CreatedTime": world.started,
                "AvailabilityZones": zones.iter().map(zone).collect::<Value>(),
            })
        })?;
    Ok(object([("LoadBalancers", balancers), ("NextMarker", next)]))
}

pub fn describe_load_balancer_attributes(world: &mut World, request: &Request) -> Reply {
    let balancer = &world.balancers[balancer_index(world, request)?];
    // An ALB always says true: only its target groups can switch cross-zone load balancing off.
    let cross_zone = balancer.spec.r#type == LoadBalancerType::Application || balancer.cross_zone();
    Ok(attributes([(CROSS_ZONE, cross_zone.to_string()), (ZONAL_SHIFT, balancer.spec.zonal_shift.to_string())]))
}

pub fn modify_load_balancer_attributes(world: &mut World, request: &Request) -> Reply {
    let index = balancer_index(world, request)?;
    let mut spec = world.balancers[index].spec.clone();
    for attribute in request.items("Attributes") {
        match (attribute["Key"].as_str(), attribute["Value"].as_str().and_then(|value| value.parse().ok())) {
            (Some(ZONAL_SHIFT), Some(on)) if spec.r#type != LoadBalancerType::Gateway => spec.zonal_shift = on,
            (Some(CROSS_ZONE), Some(on)) if spec.r#type != LoadBalancerType::Application => spec.cross_zone = Some(on),
            _ => return Err(request.invalid(format!("The attribute {attribute} is not valid here"))),
        }
    }
    world.balancers[index].spec = spec;
    describe_load_balancer_attributes(world, request)
}

fn attributes<const N: usize>(pairs: [(&str, String); N]) -> Value {
    json!({"Attributes": pairs.map(|(key, value)| json!({"Key": key, "Value": value})).as_slice()})
}
