//! What an `exclusive` step does next about one resource.

use super::{Activity, Call, LastSize, Move, Note, Purpose, Side, Size};
use crate::{
    error::Result,
    fleet::{Bounds, Suspensions},
    ids::{Kind, Region, Span, Time, stamp},
    rules::{failovers::is_after, peak::Series},
};

/// A rule may fire, and a mapping deliver, for a moment after it reads as disabled. AWS gives no figure.
const LINGERS_FOR: Span = Span(15);
/// A run that may overlap tries this long to have its stop taken,
const TRY_TO_STOP_FOR: Span = Span(15);
/// and waits this long for the work to end. Fargate gives a container 120 seconds at most.
const WAIT_FOR_STOP_FOR: Span = Span(150);
/// A run that the other Region has overtaken finds that out within this time, and then ends as `Superseded`.
const OVERTAKEN_WITHIN: Span = Span(30);

/// All that was read about one resource.
#[derive(Clone, Debug)]
pub struct Seen {
    pub kind: Kind,
    pub own: Result<Side>,
    pub other: Result<Side>,
    pub ours: Note,
    /// Empty if the other Region's table is silent.
    pub theirs: Note,
    /// The samples of a service's partner.
    pub samples: Option<Series>,
}

/// The step that is taking the work.
#[derive(Clone, Copy, Debug)]
pub struct Taking<'a> {
    pub here: &'a Region,
    pub there: &'a Region,
    /// The run is ungraceful, and the step has `allowOverlap: true`.
    pub may_overlap: bool,
    pub recovery_began: Time,
    pub began: Time,
    pub now: Time,
}

/// Each text follows the resource's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    Send(Move),
    Wait(String),
    /// The other side cannot be read, and the run may not start this one regardless.
    OtherUnread(String),
    Refuse(String),
    RunsHere,
    RunsHereAndMayOverlap,
}

impl Taking<'_> {
    pub fn next(&self, seen: &Seen) -> Next {
        let Self { here, there, now, .. } = *self;
        let own = match &seen.own {
            Ok(own @ Side { cannot_start: Some(why), .. }) if !own.is_told_to_run() => {
                return Next::Refuse(format!("cannot be started in {here}: {why}"));
            }
            Ok(own) => own,
            Err(error) => return Next::Refuse(format!("cannot be started in {here}: {error}")),
        };
        if let Some(at) = seen.theirs.claimed.filter(|at| (*at, there) > (self.began, here)) {
            let why = format!("was taken by a later failover to {there}, at {}", stamp(at));
            return if now < at + OVERTAKEN_WITHIN { Next::Wait(why) } else { Next::Refuse(why) };
        }
        let purpose = match self.before_the_start(seen) {
            None => Purpose::Start,
            Some(next) if self.goes_on_without(seen, &next) => Purpose::StartAnyway,
            Some(next) => return next,
        };

        let calls = self.calls_to_start(own, seen);
        let is_on_record = seen.ours.owes_stop && seen.ours.claimed >= Some(self.began);
        if !calls.is_empty() || (purpose == Purpose::StartAnyway && !is_on_record) {
            return Next::Send(Move { purpose, region: here.clone(), calls, size: None });
        }
        let stop_may_land = is_after(stops_until(seen, here), now);
        match (own.activity, purpose) {
            (Activity::On, _) if stop_may_land => {
                Next::Wait(format!("may yet be stopped in {here} by an earlier call"))
            }
            (Activity::On, Purpose::StartAnyway) => Next::RunsHereAndMayOverlap,
            (Activity::On, _) => Next::RunsHere,
            // Its health says more about a service than its count of tasks does.
            (Activity::Starting, Purpose::StartAnyway) if own.size.is_some() => Next::RunsHereAndMayOverlap,
            (Activity::Starting, _) if own.size.is_some() && !stop_may_land => Next::RunsHere,
            (_, Purpose::StartAnyway) => Next::Wait(format!("is {} in {here}", own.state)),
            (_, _) => Next::Wait(format!("runs in neither Region: it is {} in {here}", own.state)),
        }
    }

    /// None once the other side is known to have stopped.
    fn before_the_start(&self, seen: &Seen) -> Option<Next> {
        let Self { there, now, .. } = *self;
        let ours = &seen.ours;
        let other = match &seen.other {
            Ok(other) => other,
            Err(_) if ours.has_started && !ours.owes_stop && ours.claimed >= Some(self.recovery_began) => return None,
            Err(error) => return Some(Next::OtherUnread(format!("may still run in {there}: {}", error.cause))),
        };
        let stop = Move::stop(there, other);
        let disabled = stops_until(seen, there).max(other.changed).filter(|_| other.size.is_none());
        if !stop.calls.is_empty() {
            Some(Next::Send(stop))
        } else if !other.is_stopped() {
            Some(Next::Wait(format!("has not stopped in {there}: it is {}", other.state)))
        } else if is_after(seen.theirs.starts_until, now) {
            Some(Next::Wait(format!("may yet be started in {there} by an earlier call")))
        } else if disabled.is_some_and(|at| now < at + LINGERS_FOR) {
            Some(Next::Wait(format!("is disabled in {there}, and gets {LINGERS_FOR} to finish")))
        } else {
            None
        }
    }

    fn goes_on_without(&self, seen: &Seen, awaited: &Next) -> bool {
        let waited = Span::between(self.began, self.now);
        self.may_overlap
            && match awaited {
                Next::Send(_) => seen.ours.claimed >= Some(self.began) && waited >= TRY_TO_STOP_FOR,
                Next::Wait(_) => waited >= WAIT_FOR_STOP_FOR,
                _ => true,
            }
    }

    /// Nothing for a mapping between states, or for a side that was running before the step had anything to do.
    pub fn calls_to_start(&self, own: &Side, seen: &Seen) -> Vec<Call> {
        let Some(size) = own.size else {
            return Vec::from_iter((own.activity == Activity::Off).then_some(Call::Enable));
        };
        let is_unfinished = seen.ours.claimed.is_some() && !seen.ours.has_started;
        if own.is_told_to_run() && !size.is_shut() && !is_unfinished {
            return Vec::new();
        }
        let last = last_size(seen, self.here).map(|last| last.size);
        let most = seen.kind.traits().most().unwrap_or(u32::MAX);
        let count = self.partners_peak(seen).max(last.map_or(0, |last| last.capacity.desired)).clamp(1, most);
        let mut count = count.max(size.capacity.desired);

        let mut calls = Vec::new();
        if let Some(today) = size.capacity.bounds {
            let (bounds, suspensions) = bounds_to_start(size, today, last, self.partners_maximum(seen));
            let bounds = Bounds { max: bounds.max.max(count), ..bounds };
            calls.extend((bounds != today).then_some(Call::Bounds(bounds, suspensions)));
            count = count.max(bounds.min);
        }
        calls.extend((size.capacity.desired < count).then_some(Call::Count(count)));
        calls
    }

    fn partners_maximum(&self, seen: &Seen) -> u32 {
        let last = last_size(seen, self.there).and_then(|last| last.size.capacity.bounds).map(|bounds| bounds.max);
        last.max(seen.samples.as_ref().and_then(|series| series.maximum)).unwrap_or(0)
    }

    /// Samples are up to a minute old, so what the partner had just before its stop counts too.
    fn partners_peak(&self, seen: &Seen) -> u32 {
        let sampled = seen.samples.iter().flat_map(|series| series.in_window(self.now)).map(|point| point.count);
        let last = last_size(seen, self.there).filter(|last| self.now < last.at + Span::hours(24));
        let sizes = last.map(|last| last.size).into_iter().chain(seen.other.iter().flat_map(|side| side.size));
        sampled.chain(sizes.map(|size| size.capacity.desired)).max().unwrap_or(0)
    }
}

fn bounds_to_start(size: Size, today: Bounds, last: Option<Size>, partners_maximum: u32) -> (Bounds, Suspensions) {
    match last.and_then(|last| Some((last.capacity.bounds?, last.suspensions))) {
        _ if !size.is_shut() => (today, size.suspensions),
        Some(stored) => stored,
        // It has never run, so its owner set the zeros, and any suspension that keeps them.
        None => (Bounds { min: 1, max: partners_maximum }, Suspensions { schedule: false, ..size.suspensions }),
    }
}

fn last_size(seen: &Seen, region: &Region) -> Option<LastSize> {
    [&seen.ours, &seen.theirs].into_iter().filter_map(|note| note.sizes.get(region)).max_by_key(|it| it.at).copied()
}

fn stops_until(seen: &Seen, region: &Region) -> Option<Time> {
    [&seen.ours, &seen.theirs].into_iter().filter_map(|note| note.stops_until.get(region)).max().copied()
}
