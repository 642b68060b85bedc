//! A `dns` step, which moves a Route 53 name.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Plan, Ungraceful, review::Review};
use crate::{
    error::one_line,
    ids::{AccountId, HostedZoneId, RecordName, Region, Span},
};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Dns {
    pub hosted_zone_id: HostedZoneId,
    /// It has one failover, weighted or latency record for each Region.
    pub record_name: RecordName,
    /// Each Region's set identifier, where the records do not show their Region.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub record_sets: BTreeMap<Region, String>,
    /// The zone's account, if it is not the stack's. It needs a role under `accounts`.
    pub account: Option<AccountId>,
    /// 60m unless set.
    pub timeout: Option<Span>,
    pub ungraceful: Option<Ungraceful>,
}

impl Dns {
    /// What its wiring is filed under. All steps and plans that move a name share it.
    pub fn identity(&self) -> String {
        format!("{}/{}", self.hosted_zone_id, self.record_name)
    }
}

impl Plan {
    /// The first `dns` step for each name.
    pub fn dns_names(&self) -> Vec<&Dns> {
        self.all_steps().flat_map(|step| &step.dns).unique_by(|dns| dns.identity()).collect()
    }
}

impl Review<'_> {
    pub(super) fn dns(&mut self, at: &str, dns: &Dns) {
        let (plan, field) = (self.plan, format!("{at}.recordSets"));
        for (region, id) in &dns.record_sets {
            self.region(format_args!("{field}.{region}"), region);
            self.require(
                (1..=128).contains(&id.trim().len()),
                format_args!("{field}.{region}"),
                format_args!("{:?} is not a set identifier; write 1 to 128 characters", one_line(id, 140)),
            );
        }
        self.require(
            matches!(dns.record_sets.values().map(|id| id.trim()).unique().count(), 0 | 2..),
            &field,
            "give each of the two Regions a set identifier of its own",
        );
        if let Some(account) = &dns.account {
            self.require(
                plan.accounts.contains_key(account),
                format_args!("{at}.account"),
                format_args!("add a role for {account} under `accounts`; or remove this, if it is the stack's account"),
            );
        }
        let mut same_name = plan.all_steps().flat_map(|step| &step.dns).filter(|it| it.identity() == dns.identity());
        self.require(
            same_name.next().is_none_or(|it| (&it.record_sets, &it.account) == (&dns.record_sets, &dns.account)),
            format_args!("{at}.recordName"),
            format_args!(
                "an earlier step moves {} too; give both the same `recordSets` and `account`",
                dns.record_name
            ),
        );
        self.timeout(at, dns.timeout);
    }
}
