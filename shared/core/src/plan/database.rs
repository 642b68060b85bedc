//! A `database` step, which makes the run's Region the writer.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ungraceful, review::Review};
use crate::ids::{Arn, Kind, Region, Span};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Database {
    /// The name of an Aurora, DocumentDB or Neptune global cluster. Leave it out for an RDS read replica.
    pub global_cluster: Option<String>,
    /// Two clusters or two instances, one in each Region.
    pub arns: Vec<Arn>,
    /// Whether an ungraceful run may lose the writes that have not been replicated.
    pub allow_data_loss: bool,
    /// A lag that is above this, or unknown, refuses a failover or a promotion.
    pub maximum_lag: Option<Span>,
    /// 60m unless set.
    pub timeout: Option<Span>,
    pub ungraceful: Option<Ungraceful>,
}

impl Database {
    /// The database in `region`, and then its partner.
    pub fn pair(&self, region: &Region) -> Option<(&Arn, &Arn)> {
        self.arns.iter().find(|arn| arn.is_in(region)).zip(self.arns.iter().find(|arn| !arn.is_in(region)))
    }

    /// None for a read replica.
    pub fn global_arn(&self) -> Option<Arn> {
        let (name, member) = (self.global_cluster.as_ref()?.trim(), self.arns.first()?);
        format!("arn:{}:rds::{}:global-cluster:{name}", member.partition(), member.account()).parse().ok()
    }

    /// What IAM asks about when a run in `region` writes. To cancel a switchover is to name the old writer.
    pub(super) fn touched_from(&self, region: &Region) -> Vec<Arn> {
        match self.global_arn() {
            Some(global) => self.arns.iter().cloned().chain([global]).collect(),
            None => self.arns.iter().filter(|arn| arn.is_in(region)).cloned().collect(),
        }
    }

    /// Names the database, the same in both Regions and in any plan.
    pub fn identity(&self) -> String {
        self.global_arn().map_or_else(|| self.arns.iter().sorted().join(" and "), |global| global.identity())
    }
}

impl Review<'_> {
    pub(super) fn database(&mut self, at: &str, database: &Database) {
        let (field, arns) = (format!("{at}.arns"), &database.arns);
        self.within(format_args!("{at}.maximumLag"), database.maximum_lag, Span(1)..=Span::hours(24));
        self.timeout(at, database.timeout);
        let earlier = self.problems.len();
        self.arns(&field, arns, &[Kind::DbCluster, Kind::DbInstance]);
        self.one_a_region(&field, arns);
        if self.problems.len() > earlier {
            return;
        }
        let [first, second] = &arns[..] else { return self.report(field, "give two ARNs, one in each Region") };
        let global = format!("{at}.globalCluster");
        match (&database.global_cluster, first.kind()) {
            _ if first.kind() != second.kind() => {
                self.report(field, "one is a cluster and one an instance; give two `cluster:` ARNs or two `db:` ARNs");
            }
            (None, Kind::DbCluster) => self.report(field, "these are clusters; add `globalCluster`, with its name"),
            (None, _) => {}
            (Some(_), Kind::DbInstance) => {
                self.report(
                    global,
                    "the ARNs are instances; give the clusters' ARNs, or remove this for a read replica",
                );
            }
            (Some(_), _) => {
                let fix = "write the global cluster's name, not its ARN: letters, digits and `-`";
                self.require(database.global_arn().is_some(), global, fix);
                let one_account = first.account() == second.account();
                self.require(one_account, field, "a global cluster's members are in one account; correct the ARNs");
            }
        }
    }
}
