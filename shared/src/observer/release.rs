//! What a release reads, and the guards that it passes, before it lowers anything.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Observer;
use crate::{
    error::{Error, Result},
    ids::Starter,
    plan::{Plan, Settings, Trigger},
    rules::{
        journal::Entry,
        live::{Live, Load},
        lock::Lock,
        release::{self, Counts, Reliance},
    },
    run::{ResourceStatus, Run, State},
    table::{AppliedPlan, Stored},
};

impl Observer<'_> {
    /// The journal entries that a run's release concerns, by key. Each gets its row, once the guard has passed.
    pub async fn holds(
        &self,
        run: &mut Run,
        index: usize,
        live: impl AsyncFn(&str) -> Live,
    ) -> Result<BTreeMap<String, Stored<Entry>>> {
        let listed = self.table.stored_each::<Entry>().await?.into_iter();
        let (mut entries, unreadable): (Vec<_>, Vec<_>) =
            listed.map(|(key, entry)| entry.map_err(|error| (key, error))).partition_result();
        entries.retain(|entry| entry.value.holds.iter().any(|hold| hold.is_released_by(run)));
        if run.steps[index].rows.is_empty() {
            let held = entries.iter().map(|entry| &entry.value).collect_vec();
            if let Counts::Keep(why) = self.counts(run, &held, live).await? {
                run.counts_kept = Some(why);
            }
            let settings = Settings { timeout: run.steps[index].timeout, ..Settings::default() };
            let row = |Stored { value: entry, .. }: &Stored<Entry>| {
                let mut row = ResourceStatus::of(
                    &entry.holds.iter().find(|hold| hold.is_released_by(run))?.name,
                    &entry.arn,
                    settings,
                );
                row.set(State::Pending, "held");
                run.input.apply_skip(&mut row);
                Some(row)
            };
            run.steps[index].rows = entries.iter().filter_map(row).collect();
            self.report_unreadable(run, index, unreadable).await?;
        }
        Ok(entries.into_iter().map(|entry| (entry.key.clone(), entry)).collect())
    }

    async fn counts(&self, run: &Run, entries: &[&Entry], live: impl AsyncFn(&str) -> Live) -> Result<Counts> {
        let (lock, here) = (self.table.get::<Lock>(&run.input.plan).await?, &run.deployment.region);
        let reliances = release::reliances(run, entries, lock.as_ref());
        if reliances.is_empty() {
            return Ok(Counts::Lower);
        }
        let firing = async {
            match reliances.iter().any(|it| matches!(it, Reliance::Preparation(_))) {
                true => self.firing(&self.table.plan(&run.input.plan).await?.plan).await,
                false => Ok(Vec::new()),
            }
        };
        let (own, firing) = futures::join!(ask_twice(async || live(&run.input.plan).await), firing);
        match (release::decide(run, &reliances, lock.as_ref(), &own, firing), release::why_loaded(&own, here)) {
            (Ok(Counts::Lower), _) => self.counts_for_others(run, live).await,
            (Err(_), Some(why)) if self.is_under_everywhere(run).await? => Ok(Counts::Keep(why)),
            (decided, _) => decided,
        }
    }

    /// `restore --everywhere` has found only that the plan which it names is idle here. One that it runs may not be.
    async fn is_under_everywhere(&self, run: &Run) -> Result<bool> {
        let is_everywhere = |run: &Run| run.origin.starter() == Starter::CommandEverywhere;
        if run.key.starter() != Starter::Plan {
            return Ok(run.typed_above.is_some() && is_everywhere(run));
        }
        for plan in self.table.plans().await?.above(&run.input.plan) {
            if self.table.latest_run(&plan.name).await?.is_some_and(|it| it.outcome.is_none() && is_everywhere(&it)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A plan's capacity also serves the customers of the plans that need it.
    async fn counts_for_others(&self, run: &Run, live: impl AsyncFn(&str) -> Live) -> Result<Counts> {
        let (plans, here) = (self.table.plans().await?, &run.deployment.region);
        for other in plans.dependents(&run.input.plan) {
            if ask_twice(async || live(&other.name).await).await.load(here) != Load::Idle {
                return Ok(Counts::Keep(format!("plan {}, which needs this one, may be live in {here}", other.name)));
            }
        }
        Ok(Counts::Lower)
    }

    /// The names of the plan's trigger alarms that are in `ALARM`.
    async fn firing(&self, plan: &Plan) -> Result<Vec<String>> {
        let arns = plan.triggers.iter().flat_map(Trigger::alarms).collect_vec();
        let read: Vec<_> = self.fleet.alarms(&arns).await.into_iter().flatten_ok().try_collect()?;
        Ok(read
            .into_iter()
            .filter(|(_, alarm)| alarm.state == "ALARM")
            .map(|(arn, _)| arn.name().to_owned())
            .sorted()
            .collect())
    }

    /// An entry that cannot be read may have a hold of this plan's. It fails its own resource, and no other.
    async fn report_unreadable(&self, run: &mut Run, index: usize, unreadable: Vec<(String, Error)>) -> Result<()> {
        if unreadable.is_empty() {
            return Ok(());
        }
        let (plan, here) = (self.table.get::<AppliedPlan>(&run.input.plan).await?, &run.deployment.region);
        let named = plan.iter().flat_map(|it| it.plan.scaled_in(here).into_iter().chain(it.plan.zonal_in(here)));
        let named: BTreeMap<_, _> = named.map(|placed| (placed.arn.identity(), placed)).collect();
        for (key, error) in unreadable {
            let Some(placed) = named.get(&key) else {
                run.steps[index].note = format!("left alone, as the plan does not name its resource: {error}");
                continue;
            };
            let mut row = ResourceStatus::of(&placed.name, &placed.arn, Settings::default());
            row.record_error(error);
            run.input.apply_skip(&mut row);
            run.steps[index].rows.push(row);
        }
        Ok(())
    }
}

/// Counts that are kept are never lowered later, so one missed answer must not decide it.
async fn ask_twice(live: impl AsyncFn() -> Live) -> Live {
    let first = live().await;
    if first.doubt().is_none() { first } else { live().await }
}
