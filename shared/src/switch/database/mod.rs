//! The `database` step: makes this Region the writer of a global cluster, or promotes its read replica.
//!
//! Two rules hold throughout. A write that can lose data needs `Case::may_lose_data`. A write that AWS took is never
//! sent again in the same recovery, and one that AWS may have taken only after reads have shown that it did not.

mod check;
mod cluster;
mod lag;
mod replica;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use lag::Lag;
use serde::{Deserialize, Serialize};

use super::{Decision, Intent, Situation, Switch, Verdict};
use crate::{
    error::{Error, ErrorName, Result},
    ids::{Arn, Region},
    input::{Input, Mode},
    observer::Observer,
    plan::Database,
    run::Change,
};

/// How long the other Region has to answer a run that needs it, and one that does not.
const NEEDED_READ_TIME_LIMIT: Duration = Duration::from_secs(12);
const OPTIONAL_READ_TIME_LIMIT: Duration = Duration::from_secs(3);

const AVAILABLE: &str = "available";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Write {
    /// Sent to the Region of `writer`.
    Switchover {
        writer: Arn,
    },
    Failover,
    /// Ends a switchover, by aiming another at the cluster that is still the writer.
    Cancel {
        writer: Arn,
    },
    /// `resource_id` tells the replica from a later instance with its ARN.
    Promote {
        resource_id: String,
        backup_retention: u32,
    },
}

impl Write {
    fn action(&self) -> &'static str {
        match self {
            Self::Switchover { .. } => "SwitchoverGlobalCluster",
            Self::Failover | Self::Cancel { .. } => "FailoverGlobalCluster",
            Self::Promote { .. } => "PromoteReadReplica",
        }
    }
}

pub enum SeenDatabase {
    Cluster(Box<cluster::SeenCluster>),
    Replica(Box<replica::SeenReplica>),
}

/// What every decision is given, besides what was read.
struct Case<'a> {
    step: &'a Database,
    /// The database in this Region, and its partner.
    ours: &'a Arn,
    theirs: &'a Arn,
    sent: &'a [Intent<Write>],
    at: &'a Situation,
}

impl<'a> Case<'a> {
    fn new(step: &'a Database, sent: &'a [Intent<Write>], at: &'a Situation) -> Result<Self> {
        let unfit = || ErrorName::InvalidInput.because(format!("the step has no database in {}", at.here()));
        let (ours, theirs) = step.pair(at.here()).ok_or_else(unfit)?;
        Ok(Self { step, ours, theirs, sent, at })
    }

    fn may_lose_data(&self) -> bool {
        self.step.allow_data_loss && self.at.input.ungraceful()
    }

    /// The writes that AWS took, or may have.
    fn unrefused(&self) -> impl DoubleEndedIterator<Item = &'a Intent<Write>> {
        self.sent.iter().filter(|intent| !intent.is_refused())
    }

    fn send(&self, write: Write, before: String, after: String) -> Decision<Write> {
        let change = Change { at: self.at.now, call: format!("rds:{}", write.action()), before, after };
        Decision::Write(write, vec![change])
    }

    /// Why `maximumLag` refuses this lag, unless the run accepts it.
    fn lag_fault(&self, lag: &Lag) -> Option<String> {
        let limit = self.step.maximum_lag.filter(|limit| !lag.is_within(*limit) && !self.at.input.accept_lag)?;
        Some(format!("{}, and the plan's maximumLag is {limit}", lag.text(self.at.now)))
    }

    fn refusal_for_lag(&self, lag: &Lag) -> Option<Decision<Write>> {
        let (fault, accepting) = (self.lag_fault(lag)?, Input { accept_lag: true, ..self.at.going_on() });
        Some(Decision::Refuse(format!("{fault}. To go on and lose that data, run {}", self.at.offer(&accepting))))
    }

    /// The lag, and how to go on at the cost of it.
    fn ungraceful_way_out(&self, lag: &Lag) -> String {
        let accept_lag = self.lag_fault(lag).is_some();
        let offer = self.at.offer(&Input { mode: Some(Mode::Ungraceful), accept_lag, ..self.at.going_on() });
        let consent = if self.step.allow_data_loss { "" } else { "set `allowDataLoss: true`, apply the plan and " };
        format!(
            "Last known {}. To go on and lose what has not been replicated, {consent}run {offer}",
            lag.text(self.at.now)
        )
    }

    /// For an operator who knows what the step cannot prove.
    fn skipping(&self) -> String {
        format!("If {} has the latest data and takes writes, resume and skip this step", self.ours.name())
    }
}

/// Asks the other Region. Only silence and trouble that may pass are transient errors.
async fn ask<T>(patience: Duration, read: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| Err(Error::transient(format!("no answer in {}s", patience.as_secs())));
    tokio::time::timeout(patience, read).await.unwrap_or_else(silent)
}

/// Such as `orders-west in us-west-2`.
fn place(arn: &Arn) -> String {
    format!("{} in {}", arn.name(), arn.region().map_or("", Region::as_str))
}

impl Switch for Database {
    type Seen = SeenDatabase;
    type Write = Write;

    const PASSING_REFUSALS: &[&str] =
        &["InvalidDBClusterStateFault", "InvalidDBInstanceState", cluster::GLOBAL_CLUSTER_BUSY];

    fn subject(&self) -> String {
        self.identity()
    }

    async fn read(&self, observer: &Observer<'_>, sent: &[Intent<Write>], at: &Situation) -> Result<SeenDatabase> {
        let case = Case::new(self, sent, at)?;
        Ok(match self.global_arn() {
            Some(global) => SeenDatabase::Cluster(cluster::read(&case, observer, global.name()).await?.into()),
            None => SeenDatabase::Replica(replica::read(&case, observer).await?.into()),
        })
    }

    fn decide(&self, seen: &SeenDatabase, sent: &[Intent<Write>], at: &Situation) -> Decision<Write> {
        match (Case::new(self, sent, at), seen) {
            (Ok(case), SeenDatabase::Cluster(seen)) => seen.decide(&case),
            (Ok(case), SeenDatabase::Replica(seen)) => seen.decide(&case),
            (Err(error), _) => Decision::Refuse(error.cause),
        }
    }

    async fn write(&self, observer: &Observer<'_>, write: &Write, at: &Situation) -> Result<()> {
        const TARGET: &str = "TargetDbClusterIdentifier";
        let (ours, global) = (Case::new(self, &[], at)?.ours, self.global_arn());
        let global = ("GlobalClusterIdentifier", global.as_ref().map_or("", Arn::name));
        let send = async |to: &Arn, parameters: &[(&str, &str)]| {
            observer.fleet.clients(to).await?.rds_write(write.action(), parameters).await
        };
        match write {
            Write::Switchover { writer } => send(writer, &[global, (TARGET, ours.as_str())]).await,
            Write::Failover => send(ours, &[global, (TARGET, ours.as_str()), ("AllowDataLoss", "true")]).await,
            // This form of switchover is taken in our Region, so it can be sent while the writer's is down.
            Write::Cancel { writer } => send(ours, &[global, (TARGET, writer.as_str()), ("Switchover", "true")]).await,
            Write::Promote { backup_retention, .. } => {
                let days = backup_retention.to_string();
                send(ours, &[("DBInstanceIdentifier", ours.name()), ("BackupRetentionPeriod", &days)]).await
            }
        }
    }

    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
        let case = Case::new(self, &[], at)?;
        Ok(match self.read(observer, &[], at).await? {
            SeenDatabase::Cluster(seen) => check::cluster(&case, &seen),
            SeenDatabase::Replica(seen) => check::replica(&case, &seen),
        })
    }

    /// While a switch is under way, both of its Regions are live.
    async fn live(&self, observer: &Observer<'_>, at: &Situation) -> Result<Option<Vec<Region>>> {
        let case = Case::new(self, &[], at)?;
        let writers = match self.global_arn() {
            Some(global) => cluster::writers(&case, observer, global.name()).await?,
            None => replica::writers(&case, observer).await?,
        };
        Ok(Some(self.arns.iter().filter(|arn| writers.contains(arn)).filter_map(|arn| arn.region().cloned()).collect()))
    }
}
