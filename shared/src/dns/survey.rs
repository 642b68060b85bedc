//! Reads a name's setup from Route 53, and lists what it lacks. `enable-dns-switch` makes those changes, and `check`
//! reports them.

use std::collections::BTreeMap;

use futures::future::{join_all, try_join_all};
use itertools::{Itertools, iproduct};

use super::{
    Location, Network, Side, Wiring,
    flag::State,
    setup::{self, Pair, Role},
};
use crate::{
    aws::{
        Clients,
        route53::{CheckConfig, HealthCheck, HostedZone, RecordChange, RecordSet},
    },
    error::{Error, ErrorName, Result, one_line},
    ids::{Region, Span, fingerprint},
    plan::Dns,
    transport::Transport,
};

/// What a load balancer's alias answers with.
const ALIAS_TTL: u32 = 60;

#[derive(Clone, Debug)]
pub struct Survey {
    pub dns: Dns,
    pub flags: BTreeMap<Region, Location>,
    pub zone: HostedZone,
    pub pairs: Vec<Pair>,
    pub witnesses: Vec<RecordSet>,
    /// All in the zone's account.
    pub checks: Vec<HealthCheck>,
}

fn change(action: &str, record: &RecordSet) -> RecordChange {
    RecordChange { action: action.into(), resource_record_set: record.clone() }
}

impl Survey {
    /// `clients` are those of the zone's account. Records that cannot be moved give `SwitchRefused`.
    pub async fn read(clients: &Clients, dns: &Dns, flags: BTreeMap<Region, Location>) -> Result<Self> {
        let (id, name) = (&dns.hosted_zone_id, dns.record_name.to_string());
        let (zone, records, mut checks) =
            futures::try_join!(clients.hosted_zone(id), clients.records_named(id, &name), clients.health_checks())?;
        checks.sort_by(|a, b| a.id.cmp(&b.id));
        let regions = flags.keys().collect_array().ok_or("the plan needs two Regions".to_owned());
        let pairs = regions.and_then(|regions| setup::pairs(&records, dns, regions));
        let pairs = pairs.map_err(|why| ErrorName::SwitchRefused.because(why))?;
        let survey = Self { dns: dns.clone(), flags, zone, pairs, witnesses: Vec::new(), checks };
        let names = survey.witnessed().map(|region| survey.witness_name(region)).collect_vec();
        let witnesses = try_join_all(names.iter().map(|name| clients.records_named(id, name))).await?;
        Ok(Self { witnesses: witnesses.concat(), ..survey })
    }

    /// Nobody outside its VPCs can ask a private zone, so it gets no witness.
    fn witnessed(&self) -> impl Iterator<Item = &Region> {
        self.flags.keys().filter(|_| !self.zone.name_servers.is_empty())
    }

    /// Directly under the zone, where it hides no name from a wildcard.
    pub fn witness_name(&self, region: &Region) -> String {
        format!("_switchyard-{}-{region}.{}", fingerprint(&self.dns.identity()), self.zone.name)
    }

    fn children(&self) -> (&'static [Role], u32) {
        Role::children(self.pairs.first().and_then(setup::primary).is_some())
    }

    /// None until the checks that it depends on exist.
    pub fn wanted(&self, region: &Region, role: Role) -> Option<CheckConfig> {
        let (other, others) = self.flags.iter().find(|(other, _)| *other != region)?;
        Some(match role {
            Role::TakenOver => setup::watcher(other, others, Some(State::Takeover)),
            Role::StandsDown => setup::watcher(region, self.flags.get(region)?, Some(State::StandDown)),
            Role::NewlyTakenOver => setup::new_takeover_watcher(other, others),
            Role::NotTakingOver => {
                CheckConfig { inverted: Some(true), ..setup::new_takeover_watcher(region, self.flags.get(region)?) }
            }
            Role::In => {
                let (children, threshold) = self.children();
                let ids = children.iter().map(|child| self.check(region, *child)).collect::<Option<Vec<_>>>()?;
                setup::fewer_than(threshold, &ids)
            }
            Role::Readable => setup::watcher(region, self.flags.get(region)?, None),
        })
    }

    /// The id of the check that does this job.
    pub fn check(&self, region: &Region, role: Role) -> Option<&str> {
        let wanted = self.wanted(region, role)?;
        self.checks.iter().find(|it| setup::acts_like(&it.health_check_config, &wanted)).map(|it| it.id.as_str())
    }

    /// In an order in which they can be created.
    pub fn missing_checks(&self) -> Vec<(Region, Role)> {
        let all = iproduct!(self.flags.keys().cloned(), [self.children().0, &[Role::In, Role::Readable]].concat());
        all.filter(|(region, role)| self.check(region, *role).is_none()).collect()
    }

    pub fn missing_witnesses(&self) -> Vec<&Region> {
        let has = |region| self.witness(region).is_some_and(|it| it.iter().all(|it| self.witnesses.contains(it)));
        self.witnessed().filter(|region| !has(region)).collect()
    }

    fn witness(&self, region: &Region) -> Option<[RecordSet; 2]> {
        Some(setup::witness(&self.witness_name(region), self.check(region, Role::In)?))
    }

    pub fn witness_changes(&self) -> Vec<RecordChange> {
        let records = self.missing_witnesses().into_iter().filter_map(|region| self.witness(region)).flatten();
        records.map(|record| change("UPSERT", &record)).collect()
    }

    /// The records that do not have their Region's health check.
    pub fn unattached(&self) -> Vec<(&Region, &RecordSet)> {
        let has = |region, record: &RecordSet| {
            record.health_check_id.as_deref().is_some_and(|id| self.check(region, Role::In) == Some(id))
        };
        self.pairs.iter().flatten().filter(|(region, record)| !has(region, record)).collect()
    }

    /// A `DELETE` must match, so the batch fails rather than undo someone else's change.
    pub fn attachments(&self) -> Vec<RecordChange> {
        let attach = |(region, record): (&Region, &RecordSet)| {
            let health_check_id = Some(self.check(region, Role::In)?.into());
            Some([change("DELETE", record), change("CREATE", &RecordSet { health_check_id, ..record.clone() })])
        };
        self.unattached().into_iter().filter_map(attach).flatten().collect()
    }

    /// Why the health checkers cannot read a flag, if most of them cannot.
    pub async fn why_unreadable(&self, clients: &Clients) -> Result<Option<String>> {
        for (region, flag) in &self.flags {
            let Some(check) = self.check(region, Role::Readable) else { continue };
            let reports = clients.checker_reports(check).await?;
            let failures = reports.iter().filter(|report| !report.starts_with("Success")).collect_vec();
            if failures.len() * 2 >= reports.len() {
                let why = failures.first().map_or("none has reported".into(), |it| one_line(it, 200));
                return Ok(Some(format!("the health checkers cannot read {flag} in {region} ({why})")));
            }
        }
        Ok(None)
    }

    /// What a run needs to know. A Region whose health check is missing has an empty id.
    pub async fn wiring(&self, transport: &dyn Transport, network: Network) -> Result<Wiring> {
        let addresses = join_all(self.zone.name_servers.iter().map(async |name| {
            network
                .address_of(transport, name)
                .await
                .ok_or_else(|| Error::transient(format!("cannot resolve name server {name}")))
        }));
        let side = |(region, flag): (&Region, &Location)| {
            let records = self.pairs.iter().filter_map(|pair| pair.get(region));
            let side = Side {
                flag: flag.clone(),
                health_check: self.check(region, Role::In).unwrap_or_default().into(),
                witness: self.witness_name(region),
                targets: records.map(|record| (record.r#type.clone(), setup::target(record))).collect(),
            };
            (region.clone(), side)
        };
        Ok(Wiring {
            name: self.dns.record_name.to_string(),
            primary: self.pairs.first().and_then(setup::primary).cloned(),
            ttl: Span(self.pairs.iter().flatten().map(|(_, it)| it.ttl.unwrap_or(ALIAS_TTL)).max().unwrap_or(0)),
            name_servers: addresses.await.into_iter().collect::<Result<Vec<_>>>()?.into_iter().sorted().collect(),
            network,
            sides: self.flags.iter().map(side).collect(),
        })
    }
}
