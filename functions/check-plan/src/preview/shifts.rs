//! What would be done to one resource's zonal shift.

use chrono::TimeDelta;
use switchyard_shared::{
    clock,
    error::Result,
    ids::{Span, ZoneId},
    observer::Observer,
    rules::shift::{self, Move},
    run::{Change, ResourceStatus, ShiftNote, State},
};

pub async fn start(
    observer: &Observer<'_>,
    row: &mut ResourceStatus,
    zone: &ZoneId,
    lasts: Span,
    mark: &str,
) -> Result<()> {
    let managed = observer.managed(&row.arn).await?.ok_or_else(shift::not_opted_in)?;
    let now = clock::now();
    let (would, ours, expires) = match managed.next_move(zone, mark, now + lasts - TimeDelta::seconds(1))? {
        Move::Rely(other) => (format!("would rely on {}", other.describe(mark)), other.is_ours(mark), other.expires),
        Move::Start | Move::Extend(_) => {
            row.log_once(Change::shift(managed.ours(mark), Some((zone, lasts)), now));
            (format!("would be shifted away from {zone} for {lasts}"), true, Some(now + lasts))
        }
    };
    row.shift = Some(ShiftNote { ours, expires, moves_traffic: None, effect_unknown: false });
    row.set(State::Ready, would);
    Ok(())
}

pub async fn end(observer: &Observer<'_>, row: &mut ResourceStatus, mark: &str) -> Result<()> {
    let managed = observer.shifts_on(&row.arn).await?;
    row.set(State::Skipped, "not shifted");
    if let Some(ours) = managed.ours(mark) {
        row.log_once(Change::shift(Some(ours), None, clock::now()));
        row.set(State::Ready, format!("would cancel {}", ours.describe(mark)));
    }
    managed.anothers(mark).map_or(Ok(()), |other| Err(shift::still_shifted(other, mark)))
}
