//! Whether the fleet still meets the holds of earlier runs.

use switchyard_shared::{
    error::Result,
    rules::{floor::Holder, live::Live, lock::Lock},
};

use super::{Review, fail, ok, unread};
use crate::report::Level;

/// `keep-floor` sends the notices about this check.
pub const FLOOR: &str = "floor";

impl Review<'_> {
    pub(super) async fn floor(&self, live: &Live) {
        if let Err(error) = self.facts.in_time(self.compare_holds(live)).await {
            self.note(&self.plan.name, FLOOR, unread(Level::Skip, &error));
        }
    }

    /// Capacity is read now. Health is as `keep-floor` last found it.
    async fn compare_holds(&self, live: &Live) -> Result<()> {
        let (plan, table, journal) =
            (&self.plan.name, &self.facts.observer.table, self.facts.observer.journal().await?);
        let entries = journal.0.values().flatten();
        let holds = entries.flat_map(|entry| entry.holds.iter().map(move |hold| (entry, hold)));
        let holds: Vec<_> = holds.filter(|(_, hold)| hold.plan == *plan).collect();
        if holds.is_empty() {
            return Ok(());
        }
        let lock = table.get::<Lock>(plan).await?;
        let holder = Holder::new(self.plan, &self.deployment.region, lock, live.clone());
        for (entry, hold) in holds.into_iter().filter(|(_, hold)| holder.watches(hold)) {
            let cut = self.facts.resource(&entry.arn).ok().and_then(|(_, now)| hold.cut(*now));
            let release = self.command(&hold.action.undone_by().to_string());
            let judgement = match cut.or_else(|| hold.watch.unmet.clone()) {
                Some(why) => fail(why, format!("give it back its capacity; if it is no longer needed, run {release}")),
                None => ok("it meets its hold"),
            };
            self.note(&hold.name, FLOOR, judgement);
        }
        Ok(())
    }
}
