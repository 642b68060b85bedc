//! One account in one Region, with its ARNs and zone names.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::DEFAULT_ACCOUNT;

/// A physical zone: the number that ends its id.
pub type Zone = u8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    pub region: String,
    pub account: String,
    /// Zones a, b, c and so on.
    pub zones: Vec<Zone>,
}

impl Scope {
    pub fn new(account: &str, region: &str, order: Option<&Vec<Zone>>) -> Self {
        // The first three are the same physical zones in both orders, under other names.
        let usual = if account == DEFAULT_ACCOUNT { [4, 1, 2, 3] } else { [1, 2, 4, 3] };
        Self { region: region.into(), account: account.into(), zones: order.cloned().unwrap_or(usual.into()) }
    }

    pub fn check(&self) -> Result<()> {
        let Self { account, region, .. } = self;
        ensure!(region.split('-').count() >= 3, "needs an `arn`, or a `region` such as us-west-2 (not `{region}`)");
        ensure!(account.len() == 12 && account.bytes().all(|b| b.is_ascii_digit()), "`{account}` is not an account id");
        Ok(())
    }

    pub fn partition(&self) -> &'static str {
        match &self.region {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        }
    }

    pub fn arn(&self, service: &str, resource: &str) -> String {
        format!("arn:{}:{service}:{}:{}:{resource}", self.partition(), self.region, self.account)
    }

    /// `id` ends the group's UUID.
    pub fn group_arn(&self, id: u32, name: &str) -> String {
        let path = format!("autoScalingGroup:00000000-0000-0000-0000-{id:012}:autoScalingGroupName/{name}");
        self.arn("autoscaling", &path)
    }

    /// `ap-southeast-2` has `apse2-az1`.
    pub fn zone_id(&self, zone: Zone) -> String {
        let (area, rest) = self.region.split_once('-').unwrap_or_default();
        let words = ["north", "south", "east", "west", "central", "gov"];
        let initials = words.iter().fold(rest.replace('-', ""), |text, word| text.replace(word, &word[..1]));
        format!("{area}{initials}-az{zone}")
    }

    pub fn zone_name(&self, zone: Zone) -> String {
        let letter = ('a'..='z').zip(&self.zones).find(|(_, it)| **it == zone).map_or('?', |(letter, _)| letter);
        format!("{}{letter}", self.region)
    }

    pub fn zone(&self, name_or_id: &str) -> Result<Zone> {
        let mut zones = self.zones.iter().copied();
        zones.find(|&zone| self.zone_name(zone) == name_or_id || self.zone_id(zone) == name_or_id).with_context(|| {
            let known = self.zones.iter().map(|&zone| format!("{} ({})", self.zone_name(zone), self.zone_id(zone)));
            format!("unknown zone `{name_or_id}`; there are {}", known.format(", "))
        })
    }

    pub fn zones_or_default(&self, names_or_ids: &[String]) -> Result<Vec<Zone>> {
        if names_or_ids.is_empty() {
            return Ok(self.zones.iter().copied().take(3).collect());
        }
        let zones: Vec<Zone> = names_or_ids.iter().map(|text| self.zone(text)).try_collect()?;
        ensure!(zones.iter().all_unique(), "`zones` lists a zone twice");
        Ok(zones)
    }
}
