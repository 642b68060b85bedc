//! Every write of capacity or of a shift. Each attempt reads the resource again, is stored as unanswered, and checks
//! the lock before it is sent. So a later run finds in the table every earlier write that may still land.

use std::cell::{Cell, RefCell};

use crate::{
    aws::Gate,
    clock,
    error::{Error, ErrorName, Result},
    fleet::{Capacity, Shift, Suspensions, Write},
    ids::{Arn, Kind, Span, ZoneId, fingerprint},
    observer::Observer,
    rules::unanswered::{ReadBack, Sent, Unanswered},
    run::{Change, ResourceStatus},
};

/// Writes to one resource.
pub struct Writer<'a, F> {
    observer: &'a Observer<'a>,
    arn: &'a Arn,
    /// Passes only while the run may write.
    check_lock: F,
}

impl<'a, F: AsyncFn() -> Result<()>> Writer<'a, F> {
    pub fn new(observer: &'a Observer<'a>, arn: &'a Arn, check_lock: F) -> Self {
        Self { observer, arn, check_lock }
    }

    /// Makes a raise's writes and logs them in the row. Returns why a service's bounds could not be written, and how the
    /// rest ended. If the scheduled actions cannot be suspended, the row says why and the raise stands.
    pub async fn raise(
        &self,
        row: &mut ResourceStatus,
        before: Capacity,
        writes: &[Write],
        suspends: bool,
    ) -> (Option<Error>, Result<()>) {
        let (mut sent, mut unpinned, mut ended) = (Vec::new(), None, Ok(()));
        for &write in writes {
            // Keep the desired count as read: ECS lifts it to a new minimum only after a delay.
            let decided_from = Capacity { desired: before.desired, ..before.after(&sent) };
            let (applied, result) = self.capacity(decided_from, write).await;
            sent.extend(applied.then_some(write));
            let Err(error) = result else { continue };
            // A service's count has a call of its own, so it is raised even when its bounds cannot be.
            let is_bounds = self.arn.kind() == Kind::Service && matches!(write, Write::Bounds { .. });
            if is_bounds && error.name == ErrorName::AwsError {
                unpinned = Some(error);
            } else {
                ended = Err(error);
                break;
            }
        }
        row.log(before, &sent, clock::now());
        // Last, because for a service this call too pulls the desired count under the maximum.
        if suspends && unpinned.is_none() && ended.is_ok() {
            match self.suspend_schedule(row, true).await {
                Err(error) if error.name == ErrorName::AwsError => row.raise.unsuspended = Some(error.cause),
                result => ended = result,
            }
        }
        (unpinned, ended)
    }

    /// Suspends or resumes the scheduled actions, and logs that in the row.
    pub async fn suspend_schedule(&self, row: &mut ResourceStatus, suspended: bool) -> Result<()> {
        let (fleet, sent) = (&self.observer.fleet, Sent::ScheduleSuspended(suspended));
        let read = Cell::new(Suspensions::default());
        let is_wanted = async || {
            read.set(fleet.suspensions(self.arn).await?);
            let now = read.get().schedule;
            let wanted = now != suspended;
            self.settle(wanted.then_some(&sent), ReadBack::ScheduleSuspended(now)).await.map(|()| wanted)
        };
        let attempts = self.attempts(Some((&sent, false)), is_wanted);
        let result = fleet.suspend_schedule(self.arn, suspended, || read.get(), &attempts).await;
        let applied = attempts.unrefused.get() > 0;
        tracing::info!(arn = %self.arn, suspended, sent = applied, ok = result.is_ok(), "write to the schedule");
        row.changes.extend(applied.then(|| Change::schedule(self.arn.kind(), suspended, clock::now())));
        result
    }

    /// Makes a write that was decided from `before`. Returns whether AWS may have applied it, and how it ended.
    pub async fn capacity(&self, before: Capacity, write: Write) -> (bool, Result<()>) {
        let (fleet, sent) = (&self.observer.fleet, Sent::Capacity(write));
        // A minimum lifts the desired count by itself.
        let is_lifted =
            matches!(write, Write::Desired(to) if to > before.desired && before.bounds.is_some_and(|b| b.min >= to));
        // AWS has no compare-and-set, and the wait for the rate limit can be long: a scale-out since must not be undone.
        let is_wanted = async || {
            let now = fleet.before_write(self.arn, write).await?;
            let wanted = is_still_wanted(write, before, now)?;
            self.settle(wanted.then_some(&sent), ReadBack::Capacity(now)).await.map(|()| wanted)
        };
        let attempts = self.attempts(Some((&sent, is_lifted)), is_wanted);
        let result = fleet.send(self.arn, write, &attempts).await;
        let applied = attempts.unrefused.get() > 0;
        tracing::info!(arn = %self.arn, %before, ?write, sent = applied, ok = result.is_ok(), "write");
        (applied, result)
    }

    pub async fn start_shift(&self, zone: &ZoneId, lasts: Span, comment: &str) -> Result<()> {
        let (clients, sent) = (self.observer.fleet.clients(self.arn).await?, Sent::StartShift(comment.into()));
        let attempts = self.attempts(Some((&sent, false)), async || self.shift_is_wanted(&sent).await);
        clients.start_shift(self.arn, zone, lasts, comment, &attempts).await
    }

    /// A late extension does no harm, so it is not stored.
    pub async fn extend_shift(&self, shift: &Shift, lasts: Span) -> Result<()> {
        let clients = self.observer.fleet.clients(self.arn).await?;
        clients.extend_shift(shift, lasts, &self.attempts(None, async || Ok(true))).await
    }

    pub async fn cancel_shift(&self, shift: &Shift) -> Result<()> {
        let (clients, sent) =
            (self.observer.fleet.clients(self.arn).await?, Sent::CancelShift(shift.id.clone().unwrap_or_default()));
        clients
            .cancel_shift(shift, &self.attempts(Some((&sent, false)), async || self.shift_is_wanted(&sent).await))
            .await
    }

    /// Why the resource's shifts may be about to change: a write that `is_against` the caller may still land.
    pub async fn late_shift(&self, is_against: impl Fn(&Sent) -> bool) -> Result<Option<String>> {
        let (mut unanswered, now) = (self.observer.table.unanswered(Some(self.arn)).await?, clock::now());
        unanswered.retain(|stored| is_against(&stored.value.sent));
        if unanswered.is_empty() {
            return Ok(None);
        }
        // A write that has just landed also makes the caller's read stale, so the caller must read again.
        let managed = self.observer.fleet.clients(self.arn).await?.managed(self.arn).await?.unwrap_or_default();
        self.settle(None, ReadBack::Shifts(&managed)).await?;
        Ok(Some(unanswered[0].value.reason(now)))
    }

    /// The caller has just read ARC, so it is read again only to see what became of an unanswered write.
    async fn shift_is_wanted(&self, sent: &Sent) -> Result<bool> {
        if self.observer.table.unanswered(Some(self.arn)).await?.is_empty() {
            return Ok(true);
        }
        let managed = self.observer.fleet.clients(self.arn).await?.managed(self.arn).await?.unwrap_or_default();
        let wanted = !sent.shows_in(ReadBack::Shifts(&managed));
        self.settle(wanted.then_some(sent), ReadBack::Shifts(&managed)).await.map(|()| wanted)
    }

    /// Deletes earlier writes that have landed, and marks those that no read can confirm once `next` is sent.
    async fn settle(&self, next: Option<&Sent>, seen: ReadBack<'_>) -> Result<()> {
        let table = &self.observer.table;
        for stored in table.unanswered(Some(self.arn)).await? {
            let earlier = &stored.value;
            if !earlier.may_land(seen, clock::now()) {
                table.delete::<Unanswered>(&stored.key).await?;
            } else if !earlier.masked && next.is_some_and(|next| next.masks(&earlier.sent)) {
                // On condition of its revision, so that one which was answered meanwhile stays deleted.
                let masked = Unanswered { masked: true, ..earlier.clone() };
                let stored = table.put(&stored.key, &masked, Some(&stored.revision)).await.map(drop);
                stored.or_else(|error| if error.is_conflict() { Ok(()) } else { Err(error) })?;
            }
        }
        Ok(())
    }

    fn attempts<'w, W>(&'w self, stored_as: Option<(&'w Sent, bool)>, is_wanted: W) -> Attempts<'w, F, W> {
        Attempts { writer: self, stored_as, is_wanted, key: RefCell::default(), unrefused: Cell::new(0) }
    }
}

/// Bounds decided from an older read could lower the current ones, and the desired count with them.
fn is_still_wanted(write: Write, before: Capacity, now: Capacity) -> Result<bool> {
    let after = before.after(&[write]).bounds;
    match write {
        Write::Desired(to) if to > before.desired => Ok(now.desired < to),
        Write::Desired(_) => Ok(now.desired == before.desired),
        Write::Bounds { .. } if now.bounds == after => Ok(false),
        Write::Bounds { .. } if now.bounds == before.bounds && after.is_some_and(|it| now.desired <= it.max) => {
            Ok(true)
        }
        Write::Bounds { .. } => {
            Err(Error::transient(format!("it changed from {before} to {now} just before the write")))
        }
    }
}

/// The attempts of one write.
struct Attempts<'a, F, W> {
    writer: &'a Writer<'a, F>,
    /// What each is stored as, and whether it is masked from the start.
    stored_as: Option<(&'a Sent, bool)>,
    is_wanted: W,
    /// The key of the latest attempt's record.
    key: RefCell<Option<String>>,
    /// How many were sent and not refused.
    unrefused: Cell<u32>,
}

impl<F: AsyncFn() -> Result<()>, W: AsyncFn() -> Result<bool>> Gate for Attempts<'_, F, W> {
    async fn open(&self) -> Result<bool> {
        if !(self.is_wanted)().await? {
            return Ok(false);
        }
        let Writer { observer, arn, check_lock } = self.writer;
        let mut stored = Ok(());
        if let Some((sent, masked)) = self.stored_as {
            let record = Unanswered { arn: (*arn).clone(), sent: sent.clone(), at: clock::now(), masked };
            let key = format!("{}#{}", arn.identity(), fingerprint(&format!("{record:?}")));
            stored = observer.table.set(&key, &record).await;
            self.key.replace(Some(key));
        }
        self.unrefused.update(|count| count + 1);
        let allowed = if stored.is_ok() { check_lock().await } else { stored };
        if allowed.is_err() {
            self.answered(false).await;
        }
        allowed.map(|()| true)
    }

    async fn answered(&self, applied: bool) {
        self.unrefused.update(|count| count - u32::from(!applied));
        let Some(key) = self.key.take() else { return };
        // If this delete fails, a later step only waits until the record expires.
        if let Err(error) = self.writer.observer.table.delete::<Unanswered>(&key).await {
            tracing::warn!(%error, "an answered write is still stored as unanswered");
        }
    }
}
