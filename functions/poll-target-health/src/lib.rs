//! Polls the resources of a scale step, and says which are pending and why. `rules::poll` chooses what is read.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::{Error, Result},
    ids::Time,
    observer::{AT_ONCE, Observer, so_many_at_once},
    rules::{
        order::time_startup,
        poll::{Coverage, Depth, EarlyReads, FirstPass, Poll, conclude, count_batch, expiring_unexplained},
        ready::has_just_met_counts,
        revert::{hold_back, track_reverts},
        rollback::track_rollback,
    },
    run::{Envelope, Next, ResourceStatus, RunStep},
    runtime::Invocation,
};

/// An invocation takes on further steps for this long.
const SHARED_FOR: TimeDelta = TimeDelta::seconds(45);
/// Well inside the function's time-out, even when every read hangs.
const LONGEST_POLL: TimeDelta = TimeDelta::minutes(9);

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::PollTargetHealth, async |context, run, index| {
            // One invocation checks several steps again. One each could fill the execution's history.
            let until = clock::now() + SHARED_FOR;
            let mut next = Some(index);
            while let Some(index) = next {
                let step = &mut run.steps[index];
                step.begin(clock::now());
                match read_step(&context.observer, step).await {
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

/// Returns the time by which time-outs are judged.
async fn read_step(observer: &Observer<'_>, step: &mut RunStep) -> Result<Time> {
    let poll = Poll { began: clock::now() };
    let at_once = step.part_of(AT_ONCE);
    let reader =
        RowReader { observer, poll, step_began: step.began.unwrap_or(poll.began), at_once, batch: count_batch(step) };

    let FirstPass { rows, depths, coverage } = poll.first_pass(step, clock::now());
    let covered = reader.read(rows, |row| depths.of(row), coverage).await?;
    if step.is_raising() {
        return Ok(poll.began);
    }
    reader.read_all(expiring_unexplained(step, clock::now()), Depth::Explained).await?;

    // The rest is only for a step that is about to pass. Verdicts age while others are renewed, hence the loop.
    while !step.waits() {
        let old = poll.old_verdicts(step, clock::now());
        if old.is_empty() {
            break;
        }
        reader.read_all(old, Depth::Afresh).await?;
    }
    if !step.waits() {
        reader.read_all(poll.old_counts(step, covered, clock::now()), Depth::Needed).await?;
    }
    Ok(poll.read_by(covered, clock::now()))
}

struct RowReader<'a> {
    observer: &'a Observer<'a>,
    poll: Poll,
    step_began: Time,
    /// With a small share of the rates, more would make the poll long, and its counts old.
    at_once: usize,
    batch: usize,
}

impl RowReader<'_> {
    async fn read_all(&self, rows: Vec<&mut ResourceStatus>, depth: Depth) -> Result<()> {
        self.read(rows, |_| depth, Coverage::All).await.map(drop)
    }

    /// Reads the rows' counts, and gives each its verdict. Returns `Part` only if it left some unread.
    async fn read(
        &self,
        rows: Vec<&mut ResourceStatus>,
        depth: impl Fn(&ResourceStatus) -> Depth,
        coverage: Coverage,
    ) -> Result<Coverage> {
        // In one batch, or each namespace would be listed again for each.
        let (listed, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.arn.traits().is_listed);
        let (listed, others) = futures::join!(
            Box::pin(self.read_batches(listed, usize::MAX, &depth, coverage)),
            Box::pin(self.read_batches(others, self.batch, &depth, coverage))
        );
        Ok(if [listed?, others?] == [Coverage::All; 2] { Coverage::All } else { Coverage::Part })
    }

    async fn read_batches(
        &self,
        mut rows: Vec<&mut ResourceStatus>,
        batch_size: usize,
        depth: impl Fn(&ResourceStatus) -> Depth,
        coverage: Coverage,
    ) -> Result<Coverage> {
        let mut deadline = None;
        let mut reached = 0;
        let early_reads = EarlyReads::default();
        for batch in rows.chunks_mut(batch_size) {
            let unanswered = self.observer.table.unanswered(None).await?;
            let read_at = clock::now();
            let arns = batch.iter().map(|row| row.arn.clone()).collect_vec();
            let seen =
                if self.in_time().is_ok() { self.observer.fleet.capacities(&arns).await } else { BTreeMap::new() };
            self.observer.expect_of(seen.iter().filter_map(|(arn, seen)| Some((arn, &seen.as_ref().ok()?.0))));
            // A list gives every count at once, and those say better than the clock which rows may be ready.
            batch.sort_by_key(|row| {
                let listed = seen.get(&row.arn).and_then(|it| it.as_ref().ok()).filter(|_| row.arn.traits().is_listed);
                !listed.is_some_and(|(resource, _)| has_just_met_counts(row, resource))
            });

            if coverage == Coverage::Part && deadline.is_none() {
                deadline = Some(self.poll.part_ends(clock::now()));
            }
            let goes_on = || deadline.is_none_or(|deadline| clock::now() <= deadline);
            // A row is taken only when there is room for one, so the deadline is tested row by row.
            let taken = batch.iter_mut().map(|row| &mut **row).take_while(|_| goes_on()).inspect(|_| reached += 1);
            so_many_at_once(self.at_once, taken, async |row| {
                self.in_time()?;
                let (mut resource, capacity) = seen[&row.arn].clone()?;
                track_reverts(row, capacity, &resource.managers);
                if row.is_live() {
                    track_rollback(row, &resource, self.step_began);
                    let depth = early_reads.limit(depth(row), row, &resource, clock::now());
                    self.observer.examine(row, &mut resource, depth).await?;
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
        Ok(if reached == rows.len() { Coverage::All } else { Coverage::Part })
    }

    fn in_time(&self) -> Result<()> {
        let is_late = clock::now() - self.poll.began > LONGEST_POLL;
        if is_late { Err(Error::transient("AWS is too slow for this poll to reach it")) } else { Ok(()) }
    }
}
