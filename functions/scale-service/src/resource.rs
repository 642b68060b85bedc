//! One resource's raise: its hold goes into the journal, and then the writes are sent.

use std::cell::Cell;

use chrono::SubsecRound;
use switchyard_shared::{
    clock,
    error::Result,
    fleet::{Capacity, Resource, Write},
    input::Input,
    rules::{
        journal::{Entry, Hold},
        raise::Raise,
    },
    run::{Counts, ResourceStatus, RunKey, State},
    runtime::StepContext,
};

pub struct Raiser<'a> {
    pub context: &'a StepContext<'a>,
    pub input: &'a Input,
    pub run: &'a RunKey,
    /// Its place in the whole run.
    pub step: usize,
}

impl Raiser<'_> {
    /// `counts_left` is how many more services may have their count written in this round. The others stay due.
    pub async fn raise(
        &self,
        row: &mut ResourceStatus,
        seen: Result<(Resource, Capacity)>,
        counts_left: &Cell<usize>,
    ) -> Result<()> {
        row.raise.due = false;
        let was_begun = std::mem::take(&mut row.raise.awaits_count);
        let (resource, before) = seen?;
        row.counts.get_or_insert(Counts { desired: resource.desired, running: resource.running, healthy: None });
        // The count could pass a maximum that the plan says to keep.
        if let Some(error) = resource.unread_bounds.as_ref().filter(|_| !row.settings.raise_maximum) {
            return Err(error.clone().during("`raiseMaximum` is false and its maximum is unknown"));
        }
        let (is_count, writes) = (|write: &Write| matches!(write, Write::Desired(_)), Raise::of(row, before).writes);
        // Before any wait, so that the rows take their turns in order.
        let defers = writes.iter().any(is_count) && counts_left.replace(counts_left.get().saturating_sub(1)) == 0;
        if !defers || (!was_begun && writes.len() > 1) {
            let raise = self.write(row, &resource, before, |write| !(defers && is_count(write))).await?;
            if !defers {
                row.raise.at = (resource.running < raise.level).then(|| clock::now().trunc_subsecs(0)).or(row.raise.at);
                raise.grant(row);
                return Ok(());
            }
        }
        (row.raise.due, row.raise.awaits_count) = (true, true);
        row.set(State::Pending, "waiting for its turn: ECS limits how many counts are set a second");
        Ok(())
    }

    async fn write(
        &self,
        row: &mut ResourceStatus,
        resource: &Resource,
        before: Capacity,
        is_sent: impl Fn(&Write) -> bool,
    ) -> Result<Raise> {
        let (observer, arn, created) = (&self.context.observer, row.arn.clone(), resource.created);
        let stored = observer.table.stored::<Entry>(&arn.identity()).await?;
        let earlier = stored.as_ref().map(|stored| &stored.value).filter(|entry| entry.is_about(created));
        let suspends = observer.must_suspend(row, resource, before, earlier).await;
        let mut raise = Raise::of(row, before);
        let hold = Hold::new(self.input, self.run, self.step, row, raise.level, clock::now());
        // A run that has lost the lock must not leave a hold on something that it never raised.
        self.context.check_lock().await?;
        let journal = async |entry: Option<&Entry>| {
            let entry = entry.filter(|entry| entry.is_about(created));
            let entry = Entry::with_hold(entry, &arn, hold.clone(), before, &raise.writes);
            Ok(entry.map(|entry| Entry { created, suspended: entry.suspended || suspends, ..entry }))
        };
        let is_held = observer.table.update_from(&arn.identity(), stored, journal).await?.is_some();

        raise.writes.retain(is_sent);
        let (unpinned, result) = self.context.writer(&arn).raise(row, before, &raise.writes, suspends && is_held).await;
        let tries = row.raise.unpinned.as_ref().map_or(0, |(_, tries)| *tries);
        row.raise.unpinned = unpinned.or(resource.unread_bounds.clone()).map(|error| (error.cause, tries + 1));
        result.map(|()| raise)
    }
}
