//! Polls the resources of a scale step, and says which are pending and why. A large fleet is read a part at a time,
//! but the poll that passes the step reads every count, and every verdict that has grown old.

use std::collections::{BTreeMap, BTreeSet};

use chrono::TimeDelta;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Error, Result},
    ids::{Arn, Time},
    observer::{Depth, Observer, each},
    rules::{
        order::{Need, PollOrder, time_startup, verdict_life},
        ready::needs_raise,
        revert::{hold_back, track_reverts},
    },
    run::{Envelope, Next, Phase, ResourceStatus, RunStep, State, Work},
    runtime::Invocation,
};

/// With at most this many resources, the last poll reads the health of all of them again.
const FEW: usize = 10;
/// Counts are read in batches of this size, just before use, since a poll of a large fleet is slow.
const BATCH: usize = 50;
/// A poll takes on resources for this long. With the raise and the wait between polls, ELB's bucket then never fills.
const PART: TimeDelta = TimeDelta::seconds(2);
/// Each poll reads the health and the reasons of this many waiting resources, in turn. More would use up AWS's rates.
const EXPLAINED: usize = 5;
/// A poll that took longer than this reads every count once more before it passes the step.
const COUNT_LIFE: TimeDelta = TimeDelta::seconds(5);
/// An invocation takes on further steps for this long.
const SHARED_FOR: TimeDelta = TimeDelta::seconds(45);
/// Well inside the function's time-out, even when every read hangs.
const LONGEST_POLL: TimeDelta = TimeDelta::minutes(9);

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::PollTargetHealth, async |context, run, index| {
            // One invocation checks several steps again. One each could fill the execution's history.
            let (until, mut next) = (clock::now() + SHARED_FOR, Some(index));
            while let Some(index) = next {
                let step = &mut run.steps[index];
                step.begin(clock::now());
                match poll(&context.observer, step).await {
                    Ok(read_by) => conclude(step, read_by, clock::now()),
                    Err(error) => {
                        step.polls += 1;
                        step.record_error(error, clock::now());
                    }
                }
                next = run.due_recheck().filter(|_| clock::now() < until);
            }
            Ok(())
        })
        .await
}

/// Returns the time by which time-outs are judged. After a poll that left some resources unread, that is its start.
async fn poll(observer: &Observer<'_>, step: &mut RunStep) -> Result<Time> {
    let sweep = Sweep { observer, began: clock::now() };
    let (order, clock) = (PollOrder::of(step, sweep.began), step.clock);
    let is_late = |row: &ResourceStatus| clock.is_some_and(|clock| clock::now() >= clock + row.settings.timeout);
    // A first poll may set the requests, and no resource runs out of time unread.
    let reads_all = !step.is_raising() && (step.polls == 0 || step.pending().any(|row| is_late(row)));
    // A row whose write has just failed keeps that as its reason.
    let mut rows = picked(step, |row| row.is_live() && !row.raise.due && !(needs_raise(row) && row.error.is_some()));
    rows.sort_by_cached_key(|row| order.rank(row));
    let waiting = rows.iter().take(if reads_all { usize::MAX } else { BATCH });
    let waiting = waiting.filter(|row| row.is_pending() && row.health.examined.is_some());
    let explained = waiting.sorted_by_key(|row| row.health.explained).take(EXPLAINED);
    let explained: BTreeSet<Arn> = explained.map(|row| row.arn.clone()).collect();
    let depth = |row: &ResourceStatus| match order.rank(row).0 {
        _ if explained.contains(&row.arn) => Depth::Explained,
        Need::Renewal => Depth::Afresh,
        _ => Depth::Needed,
    };
    let left_some = sweep.over(rows, depth, (!reads_all).then_some(PART)).await? > 0;
    if step.is_raising() {
        return Ok(sweep.began);
    }

    // A resource that has run out of time gets no later poll to give its reason in.
    let mut unexplained = picked(step, |row| row.is_pending() && row.error.is_none() && row.health.explained.is_none());
    unexplained.retain(|row| is_late(row));
    unexplained.truncate(EXPLAINED);
    sweep.over(unexplained, |_| Depth::Explained, None).await?;
    // Verdicts age while others are renewed. One from this poll stands, so this ends.
    while !step.waits() {
        let life = if step.rows.len() <= FEW { TimeDelta::zero() } else { verdict_life(step) };
        let fresh_since = sweep.began.min(clock::now() - life);
        let old = picked(step, |row| row.state == State::Ready && row.health.examined < Some(fresh_since));
        if old.is_empty() {
            break;
        }
        sweep.over(old, |_| Depth::Afresh, None).await?;
    }
    if !step.waits() && (left_some || clock::now() - sweep.began > COUNT_LIFE) {
        sweep.over(picked(step, |row| row.state == State::Ready), |_| Depth::Needed, None).await?;
    }
    Ok(if left_some { sweep.began } else { clock::now() })
}

fn picked(step: &mut RunStep, pick: impl Fn(&ResourceStatus) -> bool) -> Vec<&mut ResourceStatus> {
    step.rows.iter_mut().filter(|row| pick(row)).collect()
}

struct Sweep<'a> {
    observer: &'a Observer<'a>,
    began: Time,
}

impl Sweep<'_> {
    /// Reads the rows' counts, and gives each its verdict. Returns how many it left unread, once `part` had passed.
    async fn over(
        &self,
        mut rows: Vec<&mut ResourceStatus>,
        depth: impl Fn(&ResourceStatus) -> Depth,
        part: Option<TimeDelta>,
    ) -> Result<usize> {
        let (mut until, mut unread) = (None, rows.len());
        for batch in rows.chunks_mut(BATCH) {
            let arns: Vec<_> = batch.iter().map(|row| row.arn.clone()).collect();
            let (unanswered, read_at) = (self.observer.table.unanswered(None).await?, clock::now());
            let seen =
                if self.in_time().is_ok() { self.observer.fleet.capacities(&arns).await } else { BTreeMap::new() };
            self.observer.expect_of(seen.iter().filter_map(|(arn, seen)| Some((arn, &seen.as_ref().ok()?.0))));
            // Where counts are slow to read, each reading is used for longer.
            until = until.or(part.map(|part| clock::now() + part.max(clock::now() - self.began)));
            let goes_on = || until.is_none_or(|until| clock::now() <= until);
            let reached = batch.iter_mut().map(|row| &mut **row).take_while(|_| goes_on()).inspect(|_| unread -= 1);
            each(reached, async |row| {
                self.in_time()?;
                let (mut resource, capacity) = seen[&row.arn].clone()?;
                track_reverts(row, capacity);
                if row.is_live() {
                    self.observer.examine(row, &mut resource, depth(row)).await?;
                    hold_back(row, capacity, unanswered.iter().map(|stored| &stored.value), read_at);
                    time_startup(row, clock::now());
                }
                Ok(())
            })
            .await;
            if !goes_on() {
                break;
            }
        }
        Ok(unread)
    }

    fn in_time(&self) -> Result<()> {
        let late = clock::now() - self.began > LONGEST_POLL;
        if late { Err(Error::transient("AWS is too slow for this poll to reach it")) } else { Ok(()) }
    }
}

fn conclude(step: &mut RunStep, read_by: Time, now: Time) {
    step.chart(now);
    // Every resource that is due is written before any runs out of time, or is written again.
    let was_raising = step.is_raising();
    if !was_raising {
        step.expire(read_by);
        step.rows.iter_mut().for_each(|row| row.raise.due = needs_raise(row));
    }
    // An optional resource gets its first raise even when nothing else is left to wait for.
    if was_raising || (step.is_raising() && (step.waits() || step.polls == 0)) {
        (step.work, step.polls) = (Work::Scale(Phase::Raise), step.polls + 1);
    } else {
        step.end_poll(if step.waits() { read_by } else { now });
    }
}
