//! EC2: zones, subnets, instance types and launch templates.

use serde_json::{Value, json};

use super::{AwsError, Reply, Request, elb::pick};
use crate::{
    Kind,
    model::{Resource, World, Zone, vcpus_of},
};

pub fn describe_availability_zones(_: &mut World, Request { scope, .. }: &Request) -> Reply {
    let zones = scope.zones.iter().map(|&zone| {
        json!({
            "zoneName": scope.zone_name(zone),
            "zoneId": scope.zone_id(zone),
            "zoneState": "available",
            "zoneType": "availability-zone",
            "regionName": scope.region,
            "optInStatus": "opt-in-not-required",
            "messageSet": [],
        })
    });
    Ok(json!({"availabilityZoneInfo": zones.collect::<Value>()}))
}

pub fn subnet_id(zone: Zone) -> String {
    format!("subnet-{zone:017x}")
}

pub fn subnet_not_found() -> AwsError {
    AwsError::new("InvalidSubnetID.NotFound", "The subnet ID does not exist")
}

pub fn describe_subnets(world: &mut World, request: &Request) -> Reply {
    let (scope, wanted) = (&request.scope, request.batch("SubnetId", 0..=1000)?);
    let zones = pick(scope.zones.clone(), &wanted, |zone, id| subnet_id(zone) == id).ok_or_else(subnet_not_found)?;
    let subnets = zones.into_iter().map(|zone| {
        json!({
            "subnetId": subnet_id(zone),
            "state": "available",
            "availabilityZone": scope.zone_name(zone),
            "availabilityZoneId": scope.zone_id(zone),
            "availableIpAddressCount": world.free_addresses(scope, zone),
            "ipv6Native": false,
        })
    });
    Ok(json!({"subnetSet": subnets.collect::<Value>()}))
}

pub fn describe_instance_types(_: &mut World, request: &Request) -> Reply {
    let describe = |name: &str| {
        let unknown = || AwsError::new("InvalidInstanceType", format!("The instance type {name} does not exist"));
        let vcpus = vcpus_of(name).ok_or_else(unknown)?;
        Ok(
            json!({"instanceType": name, "vCpuInfo": {"defaultVCpus": vcpus}, "memoryInfo": {"sizeInMiB": vcpus * 4096}}),
        )
    };
    let types: Reply = request.batch("InstanceType", 1..=100)?.into_iter().map(describe).collect();
    Ok(json!({"instanceTypeSet": types?}))
}

/// Each group has a template of its own, under the group's name.
pub fn launch_template_id(group: &Resource) -> String {
    format!("lt-{:017x}", group.index)
}

pub fn describe_launch_template_versions(world: &mut World, request: &Request) -> Reply {
    let wanted = request.text("LaunchTemplateId").map_or_else(|| request.required("LaunchTemplateName"), Ok)?;
    let group = world
        .existing(Kind::Group, &request.scope)
        .find(|it| launch_template_id(it) == wanted || it.spec.name == wanted);
    let group =
        group.ok_or_else(|| AwsError::new("InvalidLaunchTemplateId.NotFound", "The template does not exist"))?;
    Ok(json!({"launchTemplateVersionSet": [{
        "launchTemplateId": launch_template_id(group),
        "launchTemplateName": group.spec.name,
        "versionNumber": 1,
        "defaultVersion": true,
        "launchTemplateData": {"instanceType": group.spec.instance_type},
    }]}))
}
