//! What each Region's table says of a plan's runs. The other Region may be down, so it gets a moment and no more.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::{
    aws::Aws,
    error::{Error, ErrorName, Result},
    ids::Region,
    rules::{
        live::Side,
        lock::Lock,
        opposite::{Rival, Sides},
    },
    run::Run,
};

pub const OTHER_REGION_TIME_LIMIT: Duration = Duration::from_secs(2);

/// Reads of the other Region that share one deadline. What was read before it passes is kept.
#[derive(Clone, Copy)]
pub struct OtherRegion<'a> {
    aws: &'a Aws,
    region: &'a Region,
    deadline: Instant,
}

/// The answer to one question.
pub struct Heard {
    /// For a silent Region, from the sampler's last copy.
    pub sides: Sides,
    /// The other Region's lock, or why it could not be read.
    pub lock: Result<Option<Lock>>,
}

impl Aws {
    pub fn other_region<'a>(&'a self, region: &'a Region, time_limit: Duration) -> OtherRegion<'a> {
        OtherRegion { aws: self, region, deadline: Instant::now() + time_limit }
    }

    /// Whether the run that holds a Region's lock is alive. A lock stays held if the news of a run's end is lost.
    pub async fn holder_is_going(&self, region: &Region, lock: &Lock) -> Result<bool> {
        Ok(!lock.released && self.is_running_in(region, &lock.holder).await?)
    }

    /// The plan's run that is going in a Region.
    pub async fn run_going(&self, region: &Region, plan: &str) -> Result<Option<Run>> {
        let table = self.table_in(region);
        match table.get::<Lock>(plan).await? {
            Some(lock) if self.holder_is_going(region, &lock).await? => {
                Ok(table.run(&lock.holder).await?.map(|(run, _)| run).filter(|run| run.outcome.is_none()))
            }
            _ => Ok(None),
        }
    }

    /// Fails with `RunInProgress` if there is one.
    pub async fn must_have_no_run(&self, region: &Region, plan: &str) -> Result<()> {
        let Some(run) = self.run_going(region, plan).await? else { return Ok(()) };
        let cancel = self.deployment.in_region(region).command(&format!("cancel {plan}"));
        Err(ErrorName::RunInProgress
            .because(format!("run {} is going in {region}; wait for it, or run `{cancel}`", run.key.id)))
    }

    /// This Region's side.
    pub async fn side(&self, plan: &str) -> Result<Side> {
        let Some(lock) = self.table().get::<Lock>(plan).await? else { return Ok(Side::default()) };
        let is_going =
            async { Ok(lock.action.is_failover() && self.holder_is_going(&self.deployment.region, &lock).await?) };
        let is_failing_over = crate::aws::briefly(is_going).await.unwrap_or(false);
        Ok(Side { failovers: lock.failovers(), is_failing_over, silence: None })
    }
}

impl OtherRegion<'_> {
    async fn in_time<T>(&self, read: impl Future<Output = Result<T>>) -> Result<T> {
        timeout_at(self.deadline, read).await.unwrap_or_else(|_| Err(Error::transient("no answer came in time")))
    }

    async fn lock(&self, plan: &str) -> Result<Option<Lock>> {
        let lock = self.in_time(self.aws.table_in(self.region).get::<Lock>(plan)).await;
        lock.inspect_err(|error| tracing::warn!(region = %self.region, %error, "the other Region is silent"))
    }

    /// Fails only if this Region's own table cannot be read.
    pub async fn ask(&self, plan: &str) -> Result<Heard> {
        let table = self.aws.table();
        let (ours, copy, lock) = futures::join!(table.failovers(plan), table.failovers_there(plan), self.lock(plan));
        let theirs = match &lock {
            Ok(Some(lock)) => lock.failovers(),
            Ok(None) | Err(_) => copy?,
        };
        Ok(Heard { sides: Sides { ours: ours?, theirs }, lock })
    }

    /// Fails only if this Region's own table cannot be read.
    pub async fn side(&self, plan: &str) -> Result<Side> {
        let table = self.aws.table();
        let (copy, lock) = futures::join!(table.failovers_there(plan), self.lock(plan));
        Ok(match lock {
            Ok(Some(lock)) => {
                let is_going =
                    async { Ok(lock.action.is_failover() && self.aws.holder_is_going(self.region, &lock).await?) };
                let is_failing_over = self.in_time(is_going).await.unwrap_or(false);
                Side { failovers: lock.failovers(), is_failing_over, silence: None }
            }
            Ok(None) => Side { failovers: copy?, ..Side::default() },
            Err(error) => Side { failovers: copy?, is_failing_over: false, silence: Some(error) },
        })
    }

    /// The failover that holds `lock`, unless it is known to have ended.
    pub async fn rival(&self, lock: &Lock) -> Option<Rival> {
        if lock.released || !lock.action.is_failover() {
            return None;
        }
        let table = self.aws.table_in(self.region);
        let (run, is_going) = futures::join!(
            self.in_time(table.run(&lock.holder)),
            self.in_time(self.aws.holder_is_going(self.region, lock))
        );
        let run = match (run.ok().flatten(), is_going) {
            (_, Ok(false)) => return None,
            (Some((run, _)), _) if run.outcome.is_some() => return None,
            (Some((run, _)), Ok(true)) => Some(run),
            (None, _) | (_, Err(_)) => None,
        };
        Some(Rival { id: lock.holder.id.clone(), action: lock.action, started: lock.holder.started, run })
    }
}
