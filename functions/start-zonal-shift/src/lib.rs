//! Guards a shift before any write; then starts, extends or adopts shifts, and confirms that they apply.

use std::{cell::RefCell, collections::BTreeMap};

use chrono::TimeDelta;
use futures::future::join_all;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Result, one_line},
    fleet::Shift,
    ids::{Kind, Span, Time, ZoneId},
    observer::each,
    rules::{
        shift::{self, Behind, LONGEST_COMMENT, Move},
        unanswered::Sent,
    },
    run::{Change, Envelope, Next, ResourceStatus, Run, RunStep, State, Work},
    runtime::{Invocation, StepContext},
    table::Shifted,
};

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::StartZonalShift, async |context, run, index| {
            match (&run.steps[index].work, run.zone.clone()) {
                (&Work::StartShifts(lasts), Some(zone)) => {
                    let order = Order::of(run, zone.id, lasts);
                    order.carry_out_all(context, &mut run.steps[index]).await;
                    shift::note_steered(run);
                }
                _ => context.observer.guard(run, index).await?,
            }
            run.steps[index].end_poll(clock::now());
            Ok(())
        })
        .await
}

/// The shift that every row of a step is to be under.
struct Order {
    plan: String,
    zone: ZoneId,
    lasts: Span,
    /// A shift of ours that lapses earlier dates from before this run, and is extended.
    until: Time,
    mark: String,
    comment: String,
}

impl Order {
    fn of(run: &Run, zone: ZoneId, lasts: Span) -> Self {
        let mark = run.shift_mark();
        let comment =
            one_line(&format!("{mark} {}", run.input.comment.as_ref().unwrap_or(&run.key.id)), LONGEST_COMMENT);
        let until = run.key.started + lasts - TimeDelta::milliseconds(1);
        Self { plan: run.input.plan.clone(), zone, lasts, until, mark, comment }
    }

    /// Starts every shift first, and only then asks ELB about their effect.
    async fn carry_out_all(&self, context: &StepContext<'_>, step: &mut RunStep) {
        let shown = RefCell::new(BTreeMap::new());
        each(step.pending(), async |row| {
            let shift = self.carry_out(context, row).await?;
            shown.borrow_mut().extend(shift.map(|shift| (row.arn.clone(), shift)));
            Ok(())
        })
        .await;
        let shown = shown.into_inner();
        join_all(step.pending().map(async |row| {
            if let Some(shift) = shown.get(&row.arn) {
                self.confirm(context, row, shift).await.unwrap_or_else(|error| row.record_error(error));
            }
        }))
        .await;
    }

    /// Reads, writes if need be, and reads again. The second read settles a conflict or a lost reply.
    /// Returns the shift that the row relies on, once ARC shows it.
    async fn carry_out(&self, context: &StepContext<'_>, row: &mut ResourceStatus) -> Result<Option<Shift>> {
        let arn = row.arn.clone();
        let writer = context.writer(&arn);
        if let Some(why) = writer.late_shift(|sent| matches!(sent, Sent::CancelShift(_))).await? {
            row.set(State::Pending, why);
            return Ok(None);
        }
        for may_write in [true, false] {
            let managed = context.observer.managed(&row.arn).await?.ok_or_else(shift::not_opted_in)?;
            let until = if row.changes.is_empty() { self.until } else { Time::MIN_UTC };
            let next = managed.next_move(&self.zone, &self.mark, until)?;
            if let Move::Rely(relied) = next {
                return Ok(Some(relied.clone()));
            }
            if may_write {
                let (plan, name, arn, zone) = (self.plan.clone(), row.name.clone(), row.arn.clone(), self.zone.clone());
                let id = managed.ours(&self.mark).and_then(|ours| ours.id.clone());
                let record = Shifted { plan, name, arn, zone, expires: clock::now() + self.lasts, id };
                context.observer.table.set(&Shifted::key(&self.plan, &row.arn), &record).await?;
                match next {
                    Move::Extend(ours) => writer.extend_shift(ours, self.lasts).await?,
                    _ => writer.start_shift(&self.zone, self.lasts, &self.comment).await?,
                }
                row.log_once(Change::shift(managed.ours(&self.mark), Some((&self.zone, self.lasts)), clock::now()));
            }
        }
        row.set(State::Pending, "ARC does not show the shift yet");
        Ok(None)
    }

    async fn confirm(&self, context: &StepContext<'_>, row: &mut ResourceStatus, shift: &Shift) -> Result<()> {
        let observer = &context.observer;
        if shift.is_ours(&self.mark) {
            // The id keeps the shift ours when someone edits its comment.
            let with_id = async |record: Option<&Shifted>| {
                Ok(record.filter(|old| old.id != shift.id).map(|old| Shifted { id: shift.id.clone(), ..old.clone() }))
            };
            observer.table.update(&Shifted::key(&self.plan, &row.arn), with_id).await?;
        }
        let left = observer.zone_names(row.arn.account(), std::slice::from_ref(&self.zone)).await?;
        // A load balancer with no healthy target fails open, and a shift then moves nothing.
        let moves_traffic = shift.applied && row.arn.kind() == Kind::LoadBalancer;
        let behind = if moves_traffic { observer.behind(&row.arn).await } else { Behind::default() };
        shift::confirm(row, shift, &self.mark, &behind, &left);
        Ok(())
    }
}
