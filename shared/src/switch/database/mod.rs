//! The `database` step: makes this Region the writer of a global cluster, or promotes its read replica.
//!
//! Two rules hold throughout. A write that can lose data needs `Case::may_lose_data`. A write that AWS took is never
//! sent again in the same recovery, and one that AWS may have taken only after reads have shown that it did not.

mod check;
mod cluster;
mod endpoint;
mod lag;
mod pending;
mod refusal;
mod replica;
mod size;
mod status;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use lag::Lag;
use serde::{Deserialize, Serialize};
use size::Sizes;

use super::{Decision, Intent, Situation, Switch, Verdict, intent::Intents};
use crate::{
    aws::SECOND_READ,
    error::{Error, ErrorName, Result},
    ids::{Arn, Region},
    input::{Input, Mode},
    observer::Observer,
    plan::Database,
    rules::{
        consent::TO_LOSE_DATA,
        live::{Regions, Shown},
    },
    run::Change,
    sides::OTHER_REGION_TIME_LIMIT,
};

/// How long the other Region has to answer a run that needs it, and one that does not.
const NEEDED_READ_TIME_LIMIT: Duration = Duration::from_secs(12);
const OPTIONAL_READ_TIME_LIMIT: Duration = Duration::from_secs(3);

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

    /// A check or a dry run, which has the time to read what no decision needs.
    fn is_preview(&self) -> bool {
        self.at.run.dry && !self.at.is_glance
    }

    /// The other Region's writes to this database. None are known if it does not answer.
    async fn sent_there(&self, observer: &Observer<'_>) -> Vec<Intent<Write>> {
        let table = observer.fleet.aws().table_in(&self.at.other_region);
        let sent = ask(OTHER_REGION_TIME_LIMIT, table.get::<Intents<Write>>(&self.step.identity())).await;
        sent.ok().flatten().map(|intents| intents.0).unwrap_or_default()
    }

    /// How long the other Region has to answer. `is_needed` if the step cannot go on without it.
    fn time_limit(&self, is_needed: bool) -> Duration {
        if is_needed && !self.at.is_glance { NEEDED_READ_TIME_LIMIT } else { OPTIONAL_READ_TIME_LIMIT }
    }

    /// An unknown lag refuses a failover that has a limit, so one missed answer must not decide it.
    async fn lag(&self, observer: &Observer<'_>, source: &Arn) -> Lag {
        match Lag::read(observer, self.ours, source).await {
            Lag::Unknown(_) if self.limits_lag() => Lag::read(observer, self.ours, source).await,
            lag => lag,
        }
    }

    fn limits_lag(&self) -> bool {
        self.may_lose_data() && self.step.maximum_lag.is_some() && !self.at.input.accept_lag
    }

    /// Whether it matters to the run that the writer answers, as the lag's figure is old.
    fn doubts(&self, lag: &Lag) -> bool {
        self.limits_lag() && lag.is_old(self.at.now)
    }

    fn regions_of<'r>(&self, arns: impl IntoIterator<Item = &'r Arn>) -> Regions {
        arns.into_iter().filter(|arn| self.step.arns.contains(arn)).filter_map(|arn| arn.region().cloned()).collect()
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
        Some(Decision::Refuse(format!("{fault}. {TO_LOSE_DATA}, run {}", self.at.offer(&accepting))))
    }

    /// The lag, and how to go on at the cost of it.
    fn ungraceful_way_out(&self, lag: &Lag) -> String {
        let accept_lag = self.lag_fault(lag).is_some();
        let offer = self.at.offer(&Input { mode: Some(Mode::Ungraceful), accept_lag, ..self.at.going_on() });
        let consent = if self.step.allow_data_loss { "" } else { "set `allowDataLoss: true`, apply the plan and " };
        format!("Last known {}. {TO_LOSE_DATA}, {consent}run {offer}", lag.text(self.at.now))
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

/// Has a dry run say that the standby is smaller than the writer.
fn with_sizes(mut decision: Decision<Write>, sizes: Option<&Result<Sizes>>) -> Decision<Write> {
    let Some(doubt) = sizes.and_then(|sizes| sizes.as_ref().ok()?.doubt()) else { return decision };
    match &mut decision {
        Decision::Write(_, changes) => changes.iter_mut().for_each(|it| it.after = format!("{}; {doubt}", it.after)),
        Decision::Wait(why) => *why = format!("{why}; {doubt}"),
        _ => {}
    }
    decision
}

impl Switch for Database {
    type Seen = SeenDatabase;
    type Write = Write;

    const PASSING_REFUSALS: &[&str] = refusal::PASSING;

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
            (Ok(case), SeenDatabase::Cluster(seen)) => with_sizes(seen.decide(&case), seen.sizes.as_ref()),
            (Ok(case), SeenDatabase::Replica(seen)) => with_sizes(seen.decide(&case), seen.sizes.as_ref()),
            (Err(error), _) => Decision::Refuse(error.cause),
        }
    }

    async fn write(&self, observer: &Observer<'_>, write: &Write, at: &Situation) -> Result<()> {
        const TARGET: &str = "TargetDbClusterIdentifier";
        let case = Case::new(self, &[], at)?;
        let (ours, global) = (case.ours, self.global_arn());
        let global = ("GlobalClusterIdentifier", global.as_ref().map_or("", Arn::name));
        let send = async |to: &Arn, parameters: &[(&str, &str)]| {
            observer.fleet.clients(to).await?.rds_write(write.action(), parameters).await
        };
        let reply = match write {
            Write::Switchover { writer } => send(writer, &[global, (TARGET, ours.as_str())]).await,
            Write::Failover => send(ours, &[global, (TARGET, ours.as_str()), ("AllowDataLoss", "true")]).await,
            // AWS does not say where a cancellation must go, and the writer's Region may be down.
            Write::Cancel { writer } => send(ours, &[global, (TARGET, writer.as_str()), ("Switchover", "true")]).await,
            Write::Promote { backup_retention, .. } => {
                let days = backup_retention.to_string();
                send(ours, &[("DBInstanceIdentifier", ours.name()), ("BackupRetentionPeriod", &days)]).await
            }
        };
        let Err(error) = reply else { return Ok(()) };
        let scheduled = refusal::scheduled_change(&case, observer, &error).await;
        Err(refusal::explain(&case, write, error, scheduled))
    }

    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
        let case = Case::new(self, &[], at)?;
        Ok(match self.read(observer, &[], at).await? {
            SeenDatabase::Cluster(seen) => {
                let mut verdicts = check::cluster(&case, &seen);
                if seen.is_standby(&case) {
                    let read = |cluster| pending::maintenance(observer, cluster);
                    let (ours, theirs) = futures::join!(read(case.ours), read(case.theirs));
                    verdicts.extend(check::maintenance(&case, &seen, &ours, &theirs));
                }
                verdicts
            }
            SeenDatabase::Replica(seen) => check::replica(&case, &seen),
        })
    }

    async fn shown(&self, observer: &Observer<'_>, sent: &[Intent<Write>], at: &Situation) -> Result<Option<Shown>> {
        let case = Case::new(self, sent, at)?;
        Ok(Some(match self.global_arn() {
            Some(global) => cluster::shown(&case, observer, global.name()).await?,
            None => replica::shown(&case, observer).await?,
        }))
    }

    /// A hook can add an instance, or wait for the lag. It cannot make a Region answer, or give the run consent.
    fn hook_may_help(&self, seen: &SeenDatabase) -> bool {
        match seen {
            SeenDatabase::Cluster(seen) => !matches!(seen.peer, Some(Err(_))),
            SeenDatabase::Replica(seen) => !seen.instance.is_replica() || seen.may_lose_data,
        }
    }
}

/// Why the writer that `step` brought here is here no longer. What cannot be read holds nothing back.
pub(super) async fn writer_moved(
    database: &Database,
    step: &str,
    observer: &Observer<'_>,
    at: &Situation,
) -> Option<String> {
    let elsewhere = async || {
        let shown = ask(OPTIONAL_READ_TIME_LIMIT, super::driver::shown(database, observer, at)).await.ok()??;
        // Two instances that both take writes have both stayed. A global cluster shows two while one hands over.
        let has_left = match database.global_cluster {
            Some(_) => !shown.regions.iter().eq([at.here()]),
            None => !shown.regions.contains(at.here()),
        };
        has_left.then_some(())
    };
    elsewhere().await?;
    // One late answer must not fail a run.
    tokio::time::sleep(SECOND_READ).await;
    elsewhere().await?;
    let afresh = at.offer(&Input { comment: None, ..at.input.clone() });
    Some(format!(
        "the writer that step {step} brought to {} has been moved since, and not by this run. Find out why. To bring it \
         back and go on, run {afresh}",
        at.here()
    ))
}

/// Such as `lag 45s (10s old), over the limit of 30s`.
pub(super) async fn lag_words(database: &Database, observer: &Observer<'_>, at: &Situation) -> Option<String> {
    let (ours, theirs) = database.pair(at.here())?;
    let lag = Lag::read(observer, ours, theirs).await;
    let against = match database.maximum_lag {
        None => ", and the plan sets no limit".into(),
        Some(limit) if lag.is_within(limit) && lag.is_old(at.now) => {
            format!(", within the limit of {limit} (so old a figure counts only while the writer is silent)")
        }
        Some(limit) if lag.is_within(limit) => format!(", within the limit of {limit}"),
        Some(limit) if matches!(lag, Lag::Unknown(_)) => format!(", which counts as over the limit of {limit}"),
        Some(limit) => format!(", over the limit of {limit}"),
    };
    Some(lag.text(at.now) + &against)
}
