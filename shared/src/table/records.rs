//! What the table holds, and under which keys. A new field needs a default. Any other change to one of these types
//! needs a migration, which raises that record's format number.
//!
//! | Kind | Key | Record |
//! |---|---|---|
//! | `plan`, `lock`, `peer`, `startups` | plan | `AppliedPlan`, `Lock`, `Peer`, `Startups` |
//! | `samples`, `journal` | the resource's identity | `Series`, `Entry` |
//! | `shift` | plan, `#`, the resource's identity | `Shifted` |
//! | `unanswered` | the resource's identity, `#`, a hash of the attempt | `Unanswered` |
//! | `claim` | plan, `#`, a branch's place | `Claim` |
//! | `intent` | a switch's subject | `Intents` |
//! | `work` | the two ARNs of an `exclusive` step's resource | `Note` |
//! | `zones` | account | `StoredZones` |
//! | `cluster` | a control panel's ARN | `StoredCluster` |
//! | `dns` | a step's identity; `before#`, hosted zone, `/`, name | `Wiring`; what `enable-dns-switch` took off its records |
//! | `run`, `preview` | start time, `#`, execution name | `Run`; a dry one |
//! | `run` | its run's key, `#`, its step's place | `Run`; a branch |
//! | `run-name`, `preview-name` | execution name | the `RunKey` of the latest to have it |
//! | `run-name` | `plan#`, its hash; `resume#`, the first run's key | `RanPlan`; the `RunKey` of the latest resume |
//! | `hook` | the first run's key, `#`, the step | `FinishedHook` |
//! | `answer` | approval id; the same and `#signed` | `Answer`; `SignedAnswers` |
//! | `checked` | plan | `Checked` |
//! | `noticed` | what the notice was about | `Noticed` |
//! | `problem` | plan, `/`, what is wrong | `Problem` |

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{
    Item, Keys, Record, Revision, Shifted, Table, decode,
    migrate::{run_to_2, wiring_to_2},
    text,
};
use crate::{
    aws::ClusterEndpoint,
    clock,
    dns::Wiring,
    error::{Error, ErrorName, Result, suggest},
    ids::{Region, Time, Zones},
    plan::Plan,
    rules::{failovers::Failovers, journal::Entry, lock::Lock, peak::Series, problem::Problem},
    run::{Answer, Order, Run, RunKey},
};

const WEEK: TimeDelta = TimeDelta::days(7);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AppliedPlan {
    pub plan: Plan,
    /// When it last changed. Applying the same plan again does not hide an alarm from its triggers.
    pub applied: Time,
}

/// A plan's item, which this version may be unable to read.
pub struct StoredPlan {
    pub applied: Result<AppliedPlan>,
    /// None if not even these can be read.
    pub regions: Option<Vec<Region>>,
}

/// The part of an `AppliedPlan` that every version can read.
#[derive(Serialize, Deserialize)]
struct Outline {
    plan: Regions,
    applied: Time,
}

#[derive(Serialize, Deserialize)]
struct Regions {
    regions: Vec<Region>,
}

/// What the other Region's table last said of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Peer {
    #[serde(flatten)]
    pub failovers: Failovers,
    /// When its copy was applied, if that copy does not name this Region.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unpaired: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredZones {
    pub zones: Zones,
    pub read: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredCluster {
    pub endpoints: Vec<ClusterEndpoint>,
    pub read: Time,
}

/// A notice that has been sent, so that it is not sent every minute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Noticed(pub Time);

/// A hook that has said it is done. The run's own item may lack this, if the run was stopped or taken over meanwhile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinishedHook {
    pub note: String,
    pub at: Time,
}

/// Dry runs have kinds of their own, which are all that the read-only role may write.
#[derive(Serialize, Deserialize)]
pub(super) struct Preview<T>(T);

pub(super) fn kept_until(run: &RunKey) -> Time {
    run.started + if run.dry { WEEK } else { TimeDelta::days(400) }
}

macro_rules! record {
    ($type:ty, $kind:literal $(, gzip: $gzip:literal)? $(, migrations: $migrations:expr)? $(, if_unreadable: $way_out:literal)? $(, expires: |$it:ident| $expires:expr)?) => {
        impl Record for $type {
            const KIND: &str = $kind;
            $(const GZIP: bool = $gzip;)?
            $(const MIGRATIONS: &[fn(&mut serde_json::Value)] = &$migrations;)?
            $(const IF_UNREADABLE: Option<&str> = Some($way_out);)?
            $(fn expires(&self) -> Option<Time> {
                let $it = self;
                $expires
            })?
        }
    };
}

record!(AppliedPlan, "plan", gzip: true, if_unreadable: "`switchyard apply FILE` replaces it");
record!(Outline, "plan", gzip: true);
record!(Peer, "peer");
record!(Wiring, "dns", migrations: [wiring_to_2]);
record!(Series, "samples", gzip: true,
    if_unreadable: "To sample it afresh, delete that item from the table and apply the plan",
    expires: |it| it.latest.or(it.metrics_read).map(|at| at + WEEK * 2));
record!(Entry, "journal",
    if_unreadable: "To go on without it, set the capacity by hand and delete that item from the table",
    expires: |it| it.released.map(|at| at + WEEK));
record!(Shifted, "shift");
record!(StoredZones, "zones");
record!(StoredCluster, "cluster");
record!(Run, "run", gzip: true, migrations: [run_to_2], expires: |it| Some(kept_until(&it.key)));
record!(RunKey, "run-name", expires: |it| Some(kept_until(it)));
record!(Preview<Run>, "preview", gzip: true, migrations: [run_to_2], expires: |it| Some(kept_until(&it.0.key)));
record!(Preview<RunKey>, "preview-name", expires: |it| Some(kept_until(&it.0)));
record!(FinishedHook, "hook", expires: |it| Some(it.at + WEEK * 57));
record!(Answer, "answer", expires: |it| Some(it.at + WEEK));
record!(Problem, "problem", gzip: true);
record!(Noticed, "noticed", expires: |it| Some(it.0 + WEEK * 52));

impl Record for Lock {
    const KIND: &str = "lock";

    fn owner(&self) -> Option<String> {
        (!self.released).then(|| self.holder.text())
    }
}

impl Table {
    pub async fn plan(&self, name: &str) -> Result<AppliedPlan> {
        match self.get(name).await? {
            Some(plan) => Ok(plan),
            None => Err(self.no_plan(name).await?),
        }
    }

    /// As `plan`, for what must work even when the plan cannot be read.
    pub async fn any_plan(&self, name: &str) -> Result<StoredPlan> {
        match self.stored_plan(name).await? {
            Some(stored) => Ok(stored),
            None => Err(self.no_plan(name).await?),
        }
    }

    pub async fn stored_plan(&self, name: &str) -> Result<Option<StoredPlan>> {
        let read = |item: &Item| {
            Ok((item.get("sk") == Some(&text(name))).then(|| StoredPlan {
                applied: decode(item).map(|stored| stored.value),
                regions: decode::<Outline>(item).ok().map(|stored| stored.value.plan.regions),
            }))
        };
        Ok(self.query::<AppliedPlan, _>(Keys::Prefix(name), read).await?.pop())
    }

    async fn no_plan(&self, name: &str) -> Result<Error> {
        let names: Vec<_> = self.list_each::<AppliedPlan>().await?.into_iter().map(|(name, _)| name).collect();
        let hint = if names.is_empty() { "no plan is".into() } else { suggest(name, &names) };
        Ok(ErrorName::PlanNotFound.because(format!(
            "plan {name:?} is not applied in this Region ({hint}); `switchyard apply FILE` stores one"
        )))
    }

    /// Replaces whatever has the plan's name, readable or not.
    pub async fn apply(&self, plan: &Plan) -> Result<()> {
        match self.stored_plan(&plan.name).await?.map(|stored| stored.applied) {
            Some(Ok(old)) if old.plan == *plan => Ok(()),
            _ => self.set(&plan.name, &AppliedPlan { plan: plan.clone(), applied: clock::now() }).await,
        }
    }

    /// Notes whether the copy of a plan in the table `there` has stopped naming the Region `here`.
    pub async fn copy_pairing(&self, there: &Self, plan: &str, here: &Region) -> Result<()> {
        let Some(copy) = there.get::<Outline>(plan).await? else { return Ok(()) };
        let unpaired = (!copy.plan.regions.contains(here)).then_some(copy.applied);
        let changed = async |old: Option<&Peer>| {
            let old = old.cloned().unwrap_or_default();
            Ok((old.unpaired != unpaired).then_some(Peer { unpaired, ..old }))
        };
        self.update(plan, changed).await.map(drop)
    }

    /// Our shifts for a plan, lapsed ones too.
    pub async fn shifts(&self, plan: &str) -> Result<Vec<Shifted>> {
        Ok(self.list(&format!("{plan}#")).await?.into_iter().map(|stored| stored.value).collect())
    }

    /// Those that have not lapsed.
    pub async fn current_shifts(&self, plan: &str) -> Result<Vec<Shifted>> {
        Ok(self.shifts(plan).await?.into_iter().filter(|shift| shift.expires > clock::now()).collect())
    }

    /// The other Region's failovers, as last copied here.
    pub async fn failovers_there(&self, plan: &str) -> Result<Failovers> {
        Ok(self.get::<Peer>(plan).await?.unwrap_or_default().failovers)
    }

    /// The failovers of this table's own Region.
    pub async fn failovers(&self, plan: &str) -> Result<Failovers> {
        Ok(self.get::<Lock>(plan).await?.map(|lock| lock.failovers()).unwrap_or_default())
    }

    /// The whole run that `run` is, or is a branch of.
    pub async fn whole(&self, run: &Run) -> Result<Run> {
        if run.key.branch.is_none() {
            return Ok(run.clone());
        }
        let missing = || ErrorName::AwsError.because(format!("run {} is not in the table", run.key.id));
        Ok(self.run(&run.key.whole()).await?.ok_or_else(missing)?.0)
    }

    /// The run that a `resume` looks at: the latest, unless that left nothing to resume and a failover is unfinished.
    pub async fn run_to_resume(&self, lock: &Lock) -> Result<Option<Run>> {
        let Some((latest, _)) = self.run(&lock.holder).await? else { return Ok(None) };
        match lock.open_failover.as_ref().filter(|key| **key != lock.holder && latest.yields_resume()) {
            Some(failover) => Ok(self.run(failover).await?.map(|(run, _)| run)),
            None => Ok(Some(latest)),
        }
    }

    /// Passes only while the run holds its plan's lock.
    pub async fn check_lock(&self, plan: &str, run: &RunKey) -> Result<()> {
        if self.is_owned::<Lock>(plan, &run.text()).await? {
            return Ok(());
        }
        let winner = self.get::<Lock>(plan).await?.filter(|lock| lock.holder != *run);
        Err(ErrorName::Superseded.because(match winner {
            Some(lock) => {
                format!("run {} ({}) took the plan's lock; `switchyard status` follows it", lock.holder.id, lock.action)
            }
            None => "this run was stopped and no longer holds the plan's lock; use resume".into(),
        }))
    }

    /// A run, with all that its branches have stored.
    pub async fn run(&self, key: &RunKey) -> Result<Option<(Run, Revision)>> {
        let mut found = match key.dry {
            true => self.stored::<Preview<Run>>(&key.text()).await?.map(|stored| (stored.value.0, stored.revision)),
            false => self.stored::<Run>(&key.text()).await?.map(|stored| (stored.value, stored.revision)),
        };
        if let Some((run, _)) = found.as_mut().filter(|(run, _)| matches!(run.order, Order::SideBySide { .. })) {
            run.merge(&self.branches(key).await?);
        }
        Ok(found)
    }

    pub async fn branches(&self, run: &RunKey) -> Result<Vec<Run>> {
        Ok(self.list(&format!("{}#", run.text())).await?.into_iter().map(|stored| stored.value).collect())
    }

    /// The run that holds a plan's lock, or held it last.
    pub async fn latest_run(&self, plan: &str) -> Result<Option<Run>> {
        let Some(lock) = self.get::<Lock>(plan).await? else { return Ok(None) };
        Ok(self.run(&lock.holder).await?.map(|(run, _)| run))
    }

    pub async fn save_run(&self, run: &Run, over: Option<&Revision>) -> Result<Revision> {
        let run = Run { stored: Some(clock::now()), ..run.clone() };
        match self.put_run(&run, over).await {
            // How DynamoDB refuses an item of over 400 KB. A recovery must not end for the size of its report.
            Err(error) if error.has_code("ValidationException") => self.put_run(&run.abridged(), over).await,
            saved => saved,
        }
    }

    async fn put_run(&self, run: &Run, over: Option<&Revision>) -> Result<Revision> {
        match run.key.dry {
            true => self.put(&run.key.text(), &Preview(run.clone()), over).await,
            false => self.put(&run.key.text(), run, over).await,
        }
    }

    /// Lets `find_run` find it.
    pub async fn name_run(&self, key: &RunKey) -> Result<()> {
        if key.dry { self.set(&key.id, &Preview(key.clone())).await } else { self.set(&key.id, key).await }
    }

    /// By its execution's name.
    pub async fn find_run(&self, id: &str, dry: bool) -> Result<Option<RunKey>> {
        if dry { Ok(self.get::<Preview<RunKey>>(id).await?.map(|key| key.0)) } else { self.get(id).await }
    }
}
