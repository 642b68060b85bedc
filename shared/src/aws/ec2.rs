//! EC2: zones, subnets and the sizes of instances.

use serde::{Deserialize, de::DeserializeOwned};

use super::{Clients, answered, signed::Service};
use crate::{
    error::{Error, Result},
    ids::{Zone, ZoneName, Zones},
    rules::fit::{Size, VCPU},
};

const EC2: Service = Service { id: "EC2", name: "ec2" };

/// The reply to any of EC2's calls here.
#[derive(Deserialize)]
struct Described<T> {
    #[serde(rename = "subnetSet", alias = "instanceTypeSet", alias = "launchTemplateVersionSet")]
    #[serde(alias = "availabilityZoneInfo")]
    set: Items<T>,
}

#[derive(Deserialize)]
struct Items<T> {
    #[serde(default = "Vec::new")]
    item: Vec<T>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    availability_zone: String,
    available_ip_address_count: u64,
    #[serde(default)]
    ipv6_native: bool,
}

impl Subnet {
    pub fn zone(&self) -> ZoneName {
        self.availability_zone.as_str().into()
    }

    pub fn free_addresses(&self) -> u64 {
        // The count is of IPv4 addresses. A subnet with none has more IPv6 addresses than any fleet can use.
        if self.ipv6_native { u32::MAX.into() } else { self.available_ip_address_count }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Type {
    v_cpu_info: Vcpus,
    memory_info: Memory,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Vcpus {
    default_v_cpus: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Memory {
    size_in_mi_b: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TemplateVersion {
    launch_template_data: Template,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Template {
    instance_type: Option<String>,
    instance_market_options: Option<Market>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Market {
    market_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AvailabilityZone {
    zone_name: String,
    zone_id: String,
    zone_type: Option<String>,
}

impl Clients {
    /// This account's names for the Region's zones.
    pub async fn describe_zones(&self) -> Result<Zones> {
        let action = "ec2:DescribeAvailabilityZones";
        let listed =
            async || Ok(Some(self.describe::<AvailabilityZone>(action, &[]).await?).filter(|all| !all.is_empty()));
        let all = answered(action, listed).await?.into_iter();
        let regular = all.filter(|it| it.zone_type.as_deref().is_none_or(|kind| kind == "availability-zone"));
        let zones = regular.map(|it| Zone { name: it.zone_name.as_str().into(), id: it.zone_id.as_str().into() });
        Ok(Zones(zones.collect()))
    }

    pub async fn subnet(&self, id: &str) -> Result<Subnet> {
        self.describe_one("ec2:DescribeSubnets", &[("SubnetId.1", id)]).await
    }

    pub async fn instance_size(&self, name: &str) -> Result<Size> {
        let found: Type = self.describe_one("ec2:DescribeInstanceTypes", &[("InstanceType.1", name)]).await?;
        Ok(Size { cpu: found.v_cpu_info.default_v_cpus * VCPU, memory: found.memory_info.size_in_mi_b })
    }

    /// A launch template's instance type, and whether it asks for Spot.
    pub async fn template_instance(&self, id: &str, version: &str) -> Result<(String, bool)> {
        let action = "ec2:DescribeLaunchTemplateVersions";
        let parameters = [("LaunchTemplateId", id), ("LaunchTemplateVersion.1", version)];
        let data = self.describe_one::<TemplateVersion>(action, &parameters).await?.launch_template_data;
        let is_spot = data.instance_market_options.is_some_and(|market| market.market_type.as_deref() == Some("spot"));
        Ok((data.instance_type.ok_or_else(|| Error::unlisted(action, "an instance type"))?, is_spot))
    }

    async fn describe_one<T: DeserializeOwned>(&self, action: &'static str, parameters: &[(&str, &str)]) -> Result<T> {
        let found = self.describe(action, parameters).await?.into_iter().next();
        found.ok_or_else(|| Error::unlisted(action, parameters[0].1))
    }

    async fn describe<T: DeserializeOwned>(&self, action: &'static str, parameters: &[(&str, &str)]) -> Result<Vec<T>> {
        let request = EC2.query(action.trim_start_matches("ec2:"), "2016-11-15", parameters);
        let reply: Described<T> = self.call(action, || async { self.send(&request).await?.xml() }).await?;
        Ok(reply.set.item)
    }
}
