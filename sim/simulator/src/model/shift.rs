//! Zonal shifts: which kind may replace which, which one applies, and when they end.

use std::time::Duration;

use super::{Scope, Time, World, Zone};
use crate::{Kind, LoadBalancerType, ShiftKind};

#[derive(Clone)]
pub struct Shift {
    pub id: String,
    pub arn: String,
    pub scope: Scope,
    pub zone: Zone,
    pub kind: ShiftKind,
    pub status: ShiftStatus,
    pub started: Time,
    pub expires: Option<Time>,
    pub comment: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShiftStatus {
    Active,
    Expired,
    Canceled,
}

impl Shift {
    pub fn is_active(&self) -> bool {
        self.status == ShiftStatus::Active
    }
}

/// AWS's decision for a whole Region. Each resource that follows it has a `Shift` too.
pub struct Autoshift {
    pub region: String,
    pub zone: Zone,
    pub started: Time,
    pub ended: Option<Time>,
}

/// A group or a load balancer, as ARC sees it.
pub struct Shiftable<'a> {
    pub arn: &'a str,
    pub name: &'a str,
    pub scope: &'a Scope,
    pub zones: &'a [Zone],
    pub opted_in: bool,
    pub autoshift: bool,
}

impl Shiftable<'_> {
    /// A shift to hand to `World::start_shift`.
    pub fn shift(&self, zone: Zone, kind: ShiftKind, now: Time, lasts: Option<Duration>, comment: &str) -> Shift {
        Shift {
            id: String::new(),
            arn: self.arn.into(),
            scope: self.scope.clone(),
            zone,
            kind,
            status: ShiftStatus::Active,
            started: now,
            expires: lasts.map(|lasts| now + lasts),
            comment: comment.into(),
        }
    }
}

impl World {
    pub fn shiftables(&self) -> impl Iterator<Item = Shiftable<'_>> {
        macro_rules! view {
            ($it:ident) => {
                Shiftable {
                    arn: &$it.arn,
                    name: &$it.spec.name,
                    scope: &$it.scope,
                    zones: &$it.zones,
                    opted_in: $it.spec.zonal_shift,
                    autoshift: $it.spec.autoshift,
                }
            };
        }
        let groups = self.resources.iter().filter(|it| it.kind == Kind::Group && it.exists());
        let balancers = self.balancers.iter().filter(|it| it.spec.r#type != LoadBalancerType::Gateway);
        groups.map(|it| view!(it)).chain(balancers.map(|it| view!(it)))
    }

    pub fn active_shifts<'a>(&'a self, arn: &'a str) -> impl Iterator<Item = &'a Shift> {
        self.shifts.iter().filter(move |shift| shift.is_active() && shift.arn == arn)
    }

    pub fn is_applied(&self, shift: &Shift) -> bool {
        self.active_shifts(&shift.arn).all(|other| other.kind <= shift.kind)
    }

    pub fn shifted_from(&self, arn: &str) -> Option<Zone> {
        self.active_shifts(arn).max_by_key(|shift| shift.kind).map(|shift| shift.zone)
    }

    /// Gives the new shift's index, or the id of the one in its way.
    pub fn start_shift(&mut self, new: Shift) -> Result<usize, String> {
        // A manual shift and an autoshift live side by side. Tests neither start under them nor survive them.
        let is_test = |kind| kind < ShiftKind::Autoshift;
        let blocks = |old: &&Shift| old.kind == new.kind || (is_test(new.kind) && old.kind > new.kind);
        if let Some(old) = self.active_shifts(&new.arn).find(blocks) {
            return Err(old.id.clone());
        }
        self.end_shifts(|old| old.arn == new.arn && is_test(old.kind));
        self.wake(|resource| resource.arn == new.arn);
        let id = format!("00000000-0000-4000-8000-{:012}", self.shifts.len() + 1);
        self.shifts.push(Shift { id, ..new });
        Ok(self.shifts.len() - 1)
    }

    pub fn update_shift(&mut self, index: usize, expires: Option<Time>, comment: &str) {
        self.shifts_before_write = self.shifts.clone();
        let shift = &mut self.shifts[index];
        shift.expires = expires.or(shift.expires);
        shift.comment = comment.into();
    }

    pub fn end_shifts(&mut self, chosen: impl Fn(&Shift) -> bool) {
        self.shifts_before_write = self.shifts.clone();
        self.close_shifts(ShiftStatus::Canceled, chosen);
    }

    pub(super) fn expire_shifts(&mut self) {
        let now = self.now;
        self.close_shifts(ShiftStatus::Expired, |shift| shift.expires.is_some_and(|expires| expires <= now));
    }

    fn close_shifts(&mut self, status: ShiftStatus, chosen: impl Fn(&Shift) -> bool) {
        let mut arns = Vec::new();
        for shift in self.shifts.iter_mut().filter(|shift| shift.is_active() && chosen(shift)) {
            shift.status = status;
            arns.push(shift.arn.clone());
        }
        for arn in arns {
            self.wake(|resource| resource.arn == arn);
        }
    }
}
