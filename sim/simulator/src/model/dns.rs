//! Hosted zones, and which records Route 53 answers with.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{Balancer, Time, Timeline, World, id_for};
use crate::{Failover, HostedZoneSpec, RecordSpec};

pub const NAME_SERVERS: u32 = 4;

/// Counted from 0. No real resolver knows a name under `.invalid`.
pub fn name_server(number: u32) -> String {
    format!("ns-{number}.awsdns.invalid")
}
const ALIAS_TTL: u32 = 60;
/// Stops a loop of aliases.
const MOST_ALIASES: u32 = 8;

#[derive(Clone)]
pub struct HostedZone {
    /// Without its records.
    pub spec: HostedZoneSpec,
    /// By the time at which the first name server has them.
    pub records: Timeline<Vec<RecordSpec>>,
    pub last_change: Option<Time>,
}

pub struct DnsAnswer {
    pub r#type: String,
    pub ttl: u32,
    pub values: Vec<String>,
}

/// As Route 53 shows a name: in lower case, with a final dot, and `*` escaped.
pub fn dns_name(name: &str) -> String {
    format!("{}.", name.trim_end_matches('.').to_lowercase().replace('*', "\\052"))
}

impl HostedZone {
    pub fn contains(&self, name: &str) -> bool {
        name == self.spec.name || name.ends_with(&format!(".{}", self.spec.name))
    }

    /// Why Route 53 would not accept these records together.
    pub fn check(&self, records: &[RecordSpec]) -> Result<()> {
        for record @ RecordSpec { name, r#type, set_identifier, .. } in records {
            ensure!(self.contains(name), "RRSet with DNS name {name} is not permitted in zone {}", self.spec.name);
            let policy = record.policy();
            ensure!(policy.iter().filter(|it| **it).count() <= 1, "{name} has more than one routing policy");
            ensure!(
                policy.contains(&true) == set_identifier.is_some(),
                "{name}: a set identifier and a routing policy go together"
            );
            ensure!(
                record.alias.is_some() == record.values.is_empty(),
                "{name} needs either an alias target or values"
            );
            ensure!(record.alias.is_some() == record.ttl.is_none(), "{name} needs either an alias target or a TTL");
            ensure!(record.weight.is_none_or(|weight| weight <= 255), "the weight of {name} is above 255");
            let named = records.iter().filter(|it| it.name == *name);
            ensure!(named.clone().map(|it| it.r#type == "CNAME").all_equal(), "{name} has a CNAME and other records");
            let group = named.filter(|it| it.r#type == *r#type).collect_vec();
            ensure!(
                group.iter().map(|it| it.policy()).all_equal(),
                "the {type} records of {name} mix routing policies"
            );
            ensure!(group.iter().map(|it| &it.set_identifier).all_unique(), "{name} has the same {type} record twice");
            let roles = group.iter().filter(|it| it.failover.is_some() && it.failover == record.failover);
            ensure!(roles.count() <= 1, "{name} has two {type} records with the same failover role");
        }
        Ok(())
    }

    fn group(&self, name: &str, r#type: &str, at: Time) -> Vec<&RecordSpec> {
        self.records.at(at).iter().filter(|it| it.name == name && it.r#type == r#type).collect()
    }

    /// The records that an alias within the zone points at.
    fn alias_targets(&self, record: &RecordSpec, at: Time) -> Vec<&RecordSpec> {
        record.alias.as_ref().map_or(Vec::new(), |alias| self.group(alias, &record.r#type, at))
    }
}

impl RecordSpec {
    fn policy(&self) -> [bool; 4] {
        let other = ["GeoLocation", "GeoProximityLocation", "MultiValueAnswer", "CidrRoutingConfig"];
        [
            self.failover.is_some(),
            self.weight.is_some(),
            self.latency,
            other.iter().any(|it| self.other.contains_key(*it)),
        ]
    }

    pub fn effective_ttl(&self) -> u32 {
        self.ttl.unwrap_or(ALIAS_TTL)
    }
}

impl World {
    pub(super) fn add_zone(&mut self, mut spec: HostedZoneSpec) -> Result<()> {
        spec.name = dns_name(&spec.name);
        let mut records = std::mem::take(&mut spec.records);
        for (place, record) in records.iter_mut().enumerate() {
            self.complete_record(&spec.account, place + 1, record).with_context(|| format!("records[{place}]"))?;
        }
        spec.nearest = spec.nearest.or(records.iter().rev().find_map(|it| it.region.clone()));
        let zone = HostedZone { spec, records: Timeline::new(records), last_change: None };
        zone.check(zone.records.latest())?;
        ensure!(
            self.traffic.zones.iter().all(|it| it.spec.id != zone.spec.id),
            "the id {} is used twice",
            zone.spec.id
        );
        self.traffic.zones.push(zone);
        Ok(())
    }

    /// Fills in the defaults. `number` makes its address differ from those of the others.
    pub(super) fn complete_record(&mut self, account: &str, number: usize, record: &mut RecordSpec) -> Result<()> {
        record.name = dns_name(&record.name);
        if record.r#type.is_empty() {
            record.r#type = "A".into();
        }
        if record.policy().contains(&true) {
            record.set_identifier = record.set_identifier.take().or(record.region.clone());
        }
        let region = record.region.as_deref();
        ensure!(region.is_some() || !record.latency, "a latency record needs a `region`");
        if let Some(id) = &record.health_check {
            ensure!(self.traffic.check(id).is_some(), "no health check has the id {id}");
        }
        match &record.alias {
            Some(name) if name.contains('.') => record.alias = Some(dns_name(name)),
            Some(name) => {
                let scope = self.scope(account, region.context("an alias to a load balancer needs a `region`")?);
                let balancer = self.balancer(&scope, Some(name))?;
                record.alias = Some(format!("dualstack.{}.", self.balancers[balancer].dns_name()));
            }
            None => record.ttl = record.ttl.or(Some(60)),
        }
        if record.alias.is_none() && record.values.is_empty() {
            let region = region.context("needs `values`, an `alias` or a `region`")?;
            record.values.push(match &*record.r#type {
                "A" => format!("192.0.2.{}", number % 256),
                "AAAA" => format!("2001:db8::{number:x}"),
                "TXT" => format!("\"{region}\""),
                _ => format!("app.{region}.example.net"),
            });
        }
        Ok(())
    }

    pub fn balancer_named(&self, name: &str) -> Option<(usize, &Balancer)> {
        let name = name.trim_start_matches("dualstack.").trim_end_matches('.');
        self.balancers.iter().find_position(|it| it.dns_name() == name)
    }

    fn record_is_healthy(&self, zone: &HostedZone, record: &RecordSpec, at: Time, depth: u32) -> bool {
        let check = record.health_check.as_ref().and_then(|id| self.traffic.check(id));
        let target_is_healthy = || match record.alias.as_ref().and_then(|alias| self.balancer_named(alias)) {
            Some((index, balancer)) => {
                let mut behind =
                    self.resources.iter().filter(|it| it.attachments.iter().any(|it| it.balancer == index));
                !self.region_is_down(&balancer.scope.region) && behind.all(|it| it.last_point().healthy > 0)
            }
            None => {
                let targets = zone.alias_targets(record, at);
                targets.is_empty() || targets.iter().any(|it| self.record_is_healthy(zone, it, at, depth + 1))
            }
        };
        check.is_none_or(|check| *check.healthy.at(at))
            && (!record.evaluate_target_health || depth > MOST_ALIASES || target_is_healthy())
    }

    /// Those of a name's records that some client may get.
    fn eligible<'a>(&self, zone: &HostedZone, group: Vec<&'a RecordSpec>, at: Time) -> Vec<&'a RecordSpec> {
        let healthy = group.iter().copied().filter(|it| self.record_is_healthy(zone, it, at, 0)).collect_vec();
        // With none healthy, Route 53 answers as if all were.
        let candidates = if healthy.is_empty() { group } else { healthy };
        let is_standby = |it: &&RecordSpec| it.failover == Some(Failover::Secondary) || it.weight == Some(0);
        let (standby, active): (Vec<_>, Vec<_>) = candidates.into_iter().partition(is_standby);
        if active.is_empty() { standby } else { active }
    }

    /// The records that clients get now, after following aliases within the zone.
    pub(super) fn served_records<'a>(&self, zone: &'a HostedZone, name: &str, r#type: &str) -> Vec<&'a RecordSpec> {
        let mut records = self.eligible(zone, zone.group(name, r#type, self.now), self.now);
        for _ in 0..MOST_ALIASES {
            let follow = |record| match zone.alias_targets(record, self.now) {
                targets if targets.is_empty() => vec![record],
                targets => self.eligible(zone, targets, self.now),
            };
            records = records.into_iter().flat_map(follow).collect();
        }
        records
    }

    /// The public zone that holds the name.
    pub fn zone_of(&self, name: &str) -> Option<&HostedZone> {
        let holding = self.traffic.zones.iter().filter(|zone| !zone.spec.private && zone.contains(name));
        holding.max_by_key(|zone| zone.spec.name.len())
    }

    /// What name server number `server`, from 0, says. None if the name does not exist.
    pub fn dns_answer(&self, zone: &HostedZone, server: u32, name: &str, r#type: &str) -> Option<DnsAnswer> {
        let at = self.now - zone.spec.name_server_lag.0 * server / (NAME_SERVERS - 1);
        let wildcards = name.match_indices('.').map(|(dot, _)| format!("\\052{}", &name[dot..]));
        let exists = |name: &String| zone.records.at(at).iter().any(|it| it.name == *name);
        let name = [name.to_owned()].into_iter().chain(wildcards).find(exists)?;
        let mut group = [r#type, "CNAME"].into_iter().flat_map(|it| zone.group(&name, it, at)).collect_vec();
        for _ in 0..MOST_ALIASES {
            let Some(record) = self.choose(zone, self.eligible(zone, group, at)) else { break };
            group = zone.alias_targets(record, at);
            if group.is_empty() {
                let values = record.alias.as_ref().map_or(record.values.clone(), |it| self.addresses_of(it, r#type));
                return Some(DnsAnswer { r#type: record.r#type.clone(), ttl: record.effective_ttl(), values });
            }
        }
        Some(DnsAnswer { r#type: r#type.into(), ttl: 0, values: Vec::new() })
    }

    /// The nearest, or else one at random by weight. The choice depends only on how many queries came before.
    fn choose<'a>(&self, zone: &HostedZone, records: Vec<&'a RecordSpec>) -> Option<&'a RecordSpec> {
        let nearest = records.iter().copied().find(|it| it.latency && it.region == zone.spec.nearest);
        let shares = records.iter().flat_map(|it| std::iter::repeat_n(*it, it.weight.unwrap_or(1).max(1) as usize));
        let shares = shares.collect_vec();
        let draw = u64::from_str_radix(&id_for(&self.dns_queries.to_string()), 16).unwrap_or_default() as usize;
        nearest.or_else(|| Some(shares[draw.checked_rem(shares.len())?]))
    }

    /// A load balancer has two addresses, and replaces one every ten seconds.
    pub fn addresses_of(&self, name: &str, r#type: &str) -> Vec<String> {
        let network = self.balancer_named(name).map_or(255, |(index, _)| index % 255);
        let hosts = [0, 1].into_iter().map(|next| (self.now.timestamp() / 10 + next) % 200 + 1);
        match r#type {
            "A" => hosts.map(|host| format!("198.18.{network}.{host}")).collect(),
            "AAAA" => hosts.map(|host| format!("2001:db8:1:{network:x}::{host:x}")).collect(),
            _ => Vec::new(),
        }
    }
}
