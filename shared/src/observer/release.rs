//! What a release reads, and the guards that it passes, before it lowers anything.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Observer;
use crate::{
    error::{Error, Result},
    input::Action,
    plan::{Plan, Settings, Trigger},
    rules::{
        journal::{self, Entry},
        live::Live,
        lock::Lock,
        prepare::Signs,
    },
    run::{ResourceStatus, Run, State},
    switch,
    table::{AppliedPlan, Stored},
};

impl Observer<'_> {
    /// The journal entries that a run's release concerns, by key. Each gets its row, once the guard has passed.
    pub async fn holds(
        &self,
        run: &mut Run,
        index: usize,
        live: impl AsyncFn(&Plan) -> Live,
    ) -> Result<BTreeMap<String, Stored<Entry>>> {
        let listed = self.table.stored_each::<Entry>().await?.into_iter();
        let (mut entries, unreadable): (Vec<_>, Vec<_>) =
            listed.map(|(key, entry)| entry.map_err(|error| (key, error))).partition_result();
        entries.retain(|entry| entry.value.holds.iter().any(|hold| hold.is_released_by(run)));
        if run.steps[index].rows.is_empty() {
            if run.input.action != Action::Unshift {
                let plan = &run.input.plan;
                let (lock, there) = futures::try_join!(self.table.get::<Lock>(plan), self.table.failover_there(plan))?;
                let here = lock.as_ref().and_then(Lock::last_failover);
                journal::guard_release(run, &entries.iter().map(|entry| &entry.value).collect_vec(), here, there)?;
                let holds = entries.iter().flat_map(|entry| &entry.value.holds).filter(|hold| hold.is_released_by(run));
                if run.input.action == Action::Restore && holds.clone().any(|hold| hold.action.is_failover()) {
                    self.refuse_where_live(run, &live).await?;
                }
                let prepared = holds.filter(|hold| hold.action == Action::Prepare).map(|hold| hold.at).min();
                if let Some(prepared) = prepared.filter(|_| !run.input.force && !run.input.keep_counts) {
                    let plan = self.table.plan(plan).await?.plan;
                    let (live, firing) = futures::join!(ask_twice(&plan, live), self.firing(&plan));
                    let (here, lock) = (&run.deployment.region, lock.as_ref());
                    run.counts_kept =
                        Signs { here, prepared, lock, left: there, live: &live, firing }.why_counts_are_kept();
                }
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

    /// A fail-back that skipped its moves has taken no load.
    async fn refuse_where_live(&self, run: &Run, live: impl AsyncFn(&Plan) -> Live) -> Result<()> {
        if run.input.force || run.input.keep_counts {
            return Ok(());
        }
        let (plan, here) = (self.table.plan(&run.input.plan).await?.plan, &run.deployment.region);
        if !switch::all_in(&plan, here).iter().any(|(_, switch)| switch.moves_load()) {
            return Ok(());
        }
        let live = ask_twice(&plan, live).await;
        match live.regions.contains(here) {
            true => Err(journal::refusal(run, &format!("{here} is live ({})", live.evidence.join("; ")))),
            false => Ok(()),
        }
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
async fn ask_twice(plan: &Plan, live: impl AsyncFn(&Plan) -> Live) -> Live {
    let first = live(plan).await;
    if first.silence().is_none() { first } else { live(plan).await }
}
