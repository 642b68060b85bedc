//! Writes that were sent and not answered. AWS may still apply one, after whatever we have done since.

use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use crate::{
    fleet::{Capacity, Managed, Write},
    ids::{Arn, Span, Time},
};

/// How long after it was sent a write may still land.
pub const MAY_LAND_FOR: Span = Span(30);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Sent {
    Capacity(Write),
    /// Suspends the scheduled actions, or resumes them.
    ScheduleSuspended(bool),
    /// With the comment that it was given.
    StartShift(String),
    /// With the shift's id.
    CancelShift(String),
}

/// What a read of the resource has just shown.
#[derive(Clone, Copy, Debug)]
pub enum ReadBack<'a> {
    Capacity(Capacity),
    ScheduleSuspended(bool),
    Shifts(&'a Managed),
}

/// One attempt of one write. It is stored before it is sent, and deleted once AWS answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unanswered {
    pub arn: Arn,
    pub sent: Sent,
    pub at: Time,
    /// Another write of ours has the same effect, so no read can show that this one has landed.
    pub masked: bool,
}

impl Sent {
    pub fn shows_in(&self, seen: ReadBack<'_>) -> bool {
        match (self, seen) {
            (Self::Capacity(Write::Desired(desired)), ReadBack::Capacity(now)) => now.desired == *desired,
            (Self::Capacity(Write::Bounds { min, max }), ReadBack::Capacity(now)) => {
                now.bounds.is_some_and(|now| min.is_none_or(|it| it == now.min) && max.is_none_or(|it| it == now.max))
            }
            (Self::StartShift(comment), ReadBack::Shifts(now)) => now.shifts.iter().any(|it| it.comment == *comment),
            (Self::CancelShift(id), ReadBack::Shifts(now)) => now.shifts.iter().all(|it| it.id.as_ref() != Some(id)),
            (Self::ScheduleSuspended(sent), ReadBack::ScheduleSuspended(now)) => *sent == now,
            _ => false,
        }
    }

    /// Whether, after this write, a read can no longer show if an earlier one landed. Bounds move the count too.
    pub fn masks(&self, earlier: &Self) -> bool {
        match (self, earlier) {
            (Self::Capacity(Write::Desired(_)), Self::Capacity(Write::Bounds { .. })) => false,
            (Self::StartShift(_), Self::CancelShift(_)) | (Self::CancelShift(_), Self::StartShift(_)) => true,
            (this, earlier) => discriminant(this) == discriminant(earlier),
        }
    }
}

impl Unanswered {
    pub fn may_land(&self, seen: ReadBack<'_>, now: Time) -> bool {
        now < self.at + MAY_LAND_FOR && (self.masked || !self.sent.shows_in(seen))
    }

    /// Whether it may yet move any of the minimum, the desired count and the maximum in this direction.
    fn may_move(&self, capacity: Capacity, now: Time, moves: fn(&u32, &u32) -> bool) -> bool {
        let Sent::Capacity(write) = self.sent else { return false };
        let values = |it: Capacity| [Some(it.desired), it.bounds.map(|b| b.min), it.bounds.map(|b| b.max)];
        let mut pairs = values(capacity.after(&[write])).into_iter().zip(values(capacity));
        let is_unknown = matches!(write, Write::Bounds { .. }) && capacity.bounds.is_none();
        self.may_land(ReadBack::Capacity(capacity), now)
            && (is_unknown || pairs.any(|(new, old)| new.zip(old).is_some_and(|(new, old)| moves(&new, &old))))
    }

    /// A raise counts too, once a later one has gone higher.
    pub fn may_lower(&self, capacity: Capacity, now: Time) -> bool {
        self.may_move(capacity, now, u32::lt)
    }

    pub fn may_raise(&self, capacity: Capacity, now: Time) -> bool {
        self.may_move(capacity, now, u32::gt)
    }

    pub fn may_suspend(&self, is_suspended: bool, now: Time) -> bool {
        self.sent == Sent::ScheduleSuspended(true) && self.may_land(ReadBack::ScheduleSuspended(is_suspended), now)
    }

    /// The reason of a resource that waits for it.
    pub fn reason(&self, now: Time) -> String {
        let what = match self.sent {
            Sent::Capacity(Write::Desired(desired)) => format!("of desired {desired}"),
            Sent::Capacity(Write::Bounds { .. }) => "of its minimum or maximum".into(),
            Sent::ScheduleSuspended(_) => "that suspends or resumes its scheduled actions".into(),
            Sent::StartShift(_) => "that starts a shift".into(),
            Sent::CancelShift(_) => "that cancels the shift".into(),
        };
        let left = Span::between(now, self.at + MAY_LAND_FOR);
        format!("AWS has not answered an earlier write {what}, which may still land for {left}")
    }
}
