//! Which resources a poll of a scale step reads, how deeply, and what follows from it. A large fleet is read a part at
//! a time, but the poll that passes the step reads every count, and every verdict that has grown old.

use std::{cell::Cell, collections::BTreeSet};

use chrono::TimeDelta;
use itertools::Itertools;

use super::{
    order::{Need, PollOrder, verdict_life},
    ready::{counts_met, needs_raise, wants_evidence, wants_targets},
};
use crate::{
    fleet::Resource,
    ids::{Arn, Time},
    run::{Phase, ResourceStatus, RunStep, State, Work},
};

/// Counts are read in batches of this size, just before use, since a poll of a large fleet is slow.
const COUNT_BATCH: usize = 50;
/// As many services as ECS describes in one call.
const LEAST_COUNT_BATCH: usize = 10;
/// With at most this many resources, the last poll reads the health of all of them again.
const FEW: usize = 10;
/// A poll takes on resources for this long. With the raise and the wait between polls, ELB's bucket then never fills.
const PART: TimeDelta = TimeDelta::seconds(2);
/// Each poll reads the health and the reasons of this many waiting resources, in turn. More would use up AWS's rates.
const EXPLAINED: usize = 5;
/// A poll that took longer than this reads every count once more before it passes the step.
const COUNT_LIFE: TimeDelta = TimeDelta::seconds(5);

/// How much to read about a resource.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// Its counts alone.
    Counts,
    /// Only what could change its verdict.
    Needed,
    /// Its health, whatever the last verdict was.
    Afresh,
    /// That, and what AWS says keeps it from growing.
    Explained,
}

/// A workload that is short of pods cannot be ready, so a read of its targets only adds to its reason. Hundreds are
/// raised within seconds, and those reads would take ELB's rate from the ones that may be ready. A poll makes a few.
pub struct EarlyReads(Cell<usize>);

impl Default for EarlyReads {
    fn default() -> Self {
        Self(Cell::new(EXPLAINED))
    }
}

impl EarlyReads {
    pub fn limit(&self, depth: Depth, row: &ResourceStatus, resource: &Resource, now: Time) -> Depth {
        let is_early = row.is_pending() && !counts_met(row, resource) && wants_evidence(row, resource, now);
        if depth != Depth::Needed || !is_early || !row.arn.traits().is_listed || !wants_targets(row, resource) {
            return depth;
        }
        let Some(left) = self.0.get().checked_sub(1) else { return Depth::Counts };
        self.0.set(left);
        depth
    }
}

/// How many of its rows a pass is to read, or has read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    All,
    /// Those that it reaches before `Poll::part_ends`.
    Part,
}

/// The pass with which every poll begins.
pub struct FirstPass<'s> {
    /// The most useful first.
    pub rows: Vec<&'s mut ResourceStatus>,
    pub depths: Depths,
    pub coverage: Coverage,
}

/// How deeply the first pass reads each row.
pub struct Depths {
    order: PollOrder,
    explained: BTreeSet<Arn>,
}

impl Depths {
    pub fn of(&self, row: &ResourceStatus) -> Depth {
        if self.explained.contains(&row.arn) {
            return Depth::Explained;
        }
        let (need, _) = self.order.rank(row);
        match need {
            Need::Renewal => Depth::Afresh,
            Need::MayBeReady | Need::Early | Need::Settled => Depth::Needed,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Poll {
    pub began: Time,
}

impl Poll {
    pub fn first_pass(self, step: &mut RunStep, now: Time) -> FirstPass<'_> {
        let order = PollOrder::of(step, self.began);
        let coverage = first_coverage(step, now);
        let batch = count_batch(step);
        // Its share of them, which may come to less than one a poll.
        let polls = step.polls as usize;
        let to_explain = step.part_of(EXPLAINED * (polls + 1)) - step.part_of(EXPLAINED * polls);
        let mut rows = picked(step, is_polled);
        rows.sort_by_cached_key(|row| order.rank(row));

        let likely_read = match coverage {
            Coverage::All => rows.len(),
            Coverage::Part => batch,
        };
        let waiting = rows.iter().take(likely_read).filter(|row| row.is_pending() && row.health.examined.is_some());
        // Those that were never explained sort first.
        let in_turn = waiting.sorted_by_key(|row| row.health.explained);
        let explained = in_turn.take(to_explain).map(|row| row.arn.clone()).collect();
        FirstPass { rows, depths: Depths { order, explained }, coverage }
    }

    /// When a pass over a part takes on no more rows. Where counts are slow to read, each reading is used for longer.
    pub fn part_ends(self, first_counts_read: Time) -> Time {
        first_counts_read + PART.max(first_counts_read - self.began)
    }

    /// The ready rows whose verdict is too old to pass the step. One from this poll is never too old.
    pub fn old_verdicts(self, step: &mut RunStep, now: Time) -> Vec<&mut ResourceStatus> {
        let life = if step.rows.len() <= FEW { TimeDelta::zero() } else { verdict_life(step) };
        let fresh_since = self.began.min(now - life);
        picked(step, |row| row.state == State::Ready && row.health.examined.is_none_or(|at| at < fresh_since))
    }

    /// The ready rows whose counts must be read once more before the step passes.
    pub fn old_counts(self, step: &mut RunStep, first_pass: Coverage, now: Time) -> Vec<&mut ResourceStatus> {
        let are_old = match first_pass {
            Coverage::Part => true,
            Coverage::All => now - self.began > COUNT_LIFE,
        };
        picked(step, |row| are_old && row.state == State::Ready)
    }

    /// The time by which time-outs are judged, so that no resource runs out of time unread.
    pub fn read_by(self, first_pass: Coverage, now: Time) -> Time {
        match first_pass {
            Coverage::Part => self.began,
            Coverage::All => now,
        }
    }
}

/// A step with a small share of the rates gives few verdicts a poll, so it reads fewer counts at a time. Not while it
/// raises: each batch also costs a read of the bounds, from the rate that its writes need.
pub fn count_batch(step: &RunStep) -> usize {
    if step.is_raising() { COUNT_BATCH } else { step.part_of(COUNT_BATCH).next_multiple_of(LEAST_COUNT_BATCH) }
}

fn first_coverage(step: &mut RunStep, now: Time) -> Coverage {
    if step.is_raising() {
        return Coverage::Part;
    }
    let step_clock = step.clock;
    let may_set_requests = step.polls == 0;
    let one_may_expire = step.pending().any(|row| is_out_of_time(row, step_clock, now));
    if may_set_requests || one_may_expire { Coverage::All } else { Coverage::Part }
}

fn is_polled(row: &ResourceStatus) -> bool {
    // Such a row keeps the failure as its reason.
    let write_just_failed = needs_raise(row) && row.error.is_some();
    row.is_live() && !row.raise.due && !write_just_failed
}

fn is_out_of_time(row: &ResourceStatus, step_clock: Option<Time>, now: Time) -> bool {
    step_clock.is_some_and(|started| now >= started + row.settings.timeout)
}

/// The rows that have run out of time with no reason read. They get no later poll to give one in.
pub fn expiring_unexplained(step: &mut RunStep, now: Time) -> Vec<&mut ResourceStatus> {
    let step_clock = step.clock;
    let mut rows = picked(step, |row| row.is_pending() && row.error.is_none() && row.health.explained.is_none());
    rows.retain(|row| is_out_of_time(row, step_clock, now));
    rows.truncate(EXPLAINED);
    rows
}

fn picked(step: &mut RunStep, pick: impl Fn(&ResourceStatus) -> bool) -> Vec<&mut ResourceStatus> {
    step.rows.iter_mut().filter(|row| pick(row)).collect()
}

/// After a poll's reads: sends the step back to its raise, has it wait, or ends it.
pub fn conclude(step: &mut RunStep, read_by: Time, now: Time) {
    step.chart(now);
    // Every resource that is due is written before any runs out of time, or is written again.
    if step.is_raising() {
        return back_to_raise(step);
    }
    step.expire(read_by);
    for row in &mut step.rows {
        row.raise.due = needs_raise(row);
    }
    // An optional resource gets its first raise even when nothing else is left to wait for.
    let is_first_poll = step.polls == 0;
    if step.is_raising() && (step.waits() || is_first_poll) {
        back_to_raise(step);
    } else if step.waits() {
        step.end_poll(read_by);
    } else {
        step.end_poll(now);
    }
}

fn back_to_raise(step: &mut RunStep) {
    step.work = Work::Scale(Phase::Raise);
    step.polls += 1;
}
