//! One name as it stands, and the changes that would set it up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use switchyard_shared::{
    aws::Clients,
    dns::{
        Answers, Location, Survey, Wiring,
        flag::{Flag, State, at_rest, served_by},
        setup::{self, Role},
    },
    ids::{Region, fingerprint},
    plan::Dns,
};

use super::Setting;

pub(super) struct Name<'a> {
    pub setting: &'a Setting,
    /// Of the zone's account.
    pub clients: &'a Clients,
    pub survey: Survey,
    pub wiring: Wiring,
    pub flags: [Flag; 2],
    /// The Regions whose table does not have `wiring`.
    pub unstored: Vec<&'a Region>,
    /// The Regions that clients are sent to now.
    pub served: BTreeSet<Region>,
}

impl<'a> Name<'a> {
    pub async fn read(setting: &'a Setting, dns: &Dns) -> Result<Self> {
        let clients = setting.zone_accounts.get(&dns.account).with_context(|| {
            format!(
                "its zone is in account {}; add --zone-profile with a profile for it",
                dns.account.iter().format("")
            )
        })?;
        let locations = setting.stacks.iter().map(|(region, (aws, bucket))| {
            let key = format!("{}/{}", aws.deployment.stack, fingerprint(&dns.identity()));
            (region.clone(), Location { bucket: bucket.clone(), key })
        });
        let survey = Survey::read(clients, dns, locations.collect()).await?;
        let wiring = survey.wiring(clients.transport(), setting.network).await?;
        let (mut flags, mut unstored) = (Vec::new(), Vec::new());
        for (region, (aws, _)) in &setting.stacks {
            flags.push(wiring.flag(aws, region).await?);
            if aws.table().get::<Wiring>(&dns.identity()).await?.as_ref() != Some(&wiring) {
                unstored.push(region);
            }
        }
        let flags = flags.into_iter().collect_array().context("the plan needs two Regions")?;
        let mut name = Self { setting, clients, survey, wiring, flags, unstored, served: BTreeSet::new() };
        name.served = name.find_served().await?;
        Ok(name)
    }

    /// Each flag, with the other.
    pub fn each_flag(&self) -> [(&Flag, &Flag); 2] {
        let [a, b] = &self.flags;
        [(a, b), (b, a)]
    }

    /// By the records' health checks; or else by the name servers, or the operator.
    async fn find_served(&self) -> Result<BTreeSet<Region>> {
        let Self { survey, wiring, setting, .. } = self;
        let mut healthy = BTreeMap::new();
        for (own, other) in self.each_flag() {
            healthy.extend(survey.check(&own.region, Role::In).map(|id| (id, own.is_in(other))));
        }
        let is_attached =
            |id: &String| survey.pairs.iter().flatten().any(|(_, it)| it.health_check_id.as_ref() == Some(id));
        for check in survey.checks.iter().filter(|check| is_attached(&check.id)) {
            let config = &check.health_check_config;
            if config.r#type.starts_with("HTTP") || config.r#type == "TCP" {
                let reports = self.clients.checker_reports(&check.id).await?;
                healthy.extend(setup::is_healthy(config, &reports).map(|it| (check.id.as_str(), it)));
            }
        }
        let found = match setup::served_by_checks(&survey.pairs, |id| healthy.get(id).copied()) {
            Some(each) => Some(each.into_iter().all_equal_value().ok().context(
                "its types of record lead to different Regions now, so setting it up would move traffic; first give each \
                 Region's records the same health check",
            )?),
            // The witnesses follow our checks, which are not the ones in question.
            None => Answers { witnesses: BTreeMap::new(), ..wiring.ask(self.clients.transport()).await }.served(wiring).filter(|it| it.len() == 1),
        };
        let given: BTreeSet<_> = setting.serving.iter().cloned().collect();
        match found {
            Some(found) => Ok(found),
            None if given.is_empty() => bail!(
                "its records' health checks cannot be read, so it is not known where clients are sent now; say so with \
                 --serving {}, or with both Regions",
                self.flags[0].region
            ),
            None => {
                ensure!(
                    given.len() == 1 || wiring.primary.is_none(),
                    "--serving: its records serve one Region at a time"
                );
                Ok(given)
            }
        }
    }

    /// The flags that must be written, for the new health checks to keep traffic where it is.
    pub fn flag_changes(&self) -> Vec<(&Flag, State)> {
        let primary = self.wiring.primary.as_ref();
        let are_right = served_by(self.flags.each_ref(), primary) == self.served;
        let wanted = self.flags.iter().map(|flag| (flag, at_rest(&flag.region, &self.served, primary)));
        wanted.filter(|(flag, to)| flag.object.is_none() || !are_right && flag.state() != *to).collect()
    }

    pub fn traffic(&self) -> String {
        format!("traffic stays with {}", self.served.iter().join(" and "))
    }

    /// Each follows the word "would".
    pub fn changes(&self) -> Vec<String> {
        let survey = &self.survey;
        let flags = self.flag_changes().into_iter();
        let flags = flags.map(|(flag, to)| format!("write \"{to}\" to {}", survey.flags[&flag.region]));
        let checks = survey
            .missing_checks()
            .into_iter()
            .map(|(region, role)| format!("create the health check \"{region} {}\"", role.label()));
        let witnesses = survey
            .missing_witnesses()
            .into_iter()
            .map(|it| format!("write the TXT record {}", survey.witness_name(it)));
        let records = survey.unattached().into_iter().map(|(region, record)| {
            let old =
                record.health_check_id.as_ref().map(|id| format!(", in place of {id}, which then moves no traffic"));
            let id = record.set_identifier.as_deref().unwrap_or_default();
            format!("attach \"{region} is in\" to the {} record {id:?}{}", record.r#type, old.unwrap_or_default())
        });
        let stores = self.unstored.iter().map(|region| format!("store the setup and the name servers in {region}"));
        flags.chain(checks).chain(witnesses).chain(records).chain(stores).collect()
    }
}
