//! Raises ECS services and Auto Scaling groups, each after its old values are in the journal. A large fleet is raised
//! in rounds, each of as many writes as AWS's rates have ready, with a poll in between.

mod resource;

use std::cell::Cell;

use futures::future::join_all;
use itertools::Itertools;
use resource::Raiser;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::Result,
    group::Group,
    ids::Span,
    observer::each,
    rules::order::raise_order,
    run::{Envelope, Next, Phase, ResourceStatus, Run, Work},
    runtime::Invocation,
};

/// A round makes at least this many writes, and waits for them if it must. Each round costs history events.
const FEWEST: usize = 10;
/// Counts are read for this many services at a time, just before use.
const BATCH: usize = 50;
/// After a round that was slower than this, the next poll would probably be slow too, so the writes go on without it.
const QUICK: Span = Span(8);
/// An invocation starts no round after this long, so that progress shows.
const LONGEST: Span = Span(45);

pub async fn handle(aws: &Aws, invocation: Invocation) -> Result<Envelope> {
    invocation
        .run_step(aws, Next::ScaleService, async |context, run, index| {
            let began = clock::now();
            while run.steps[index].is_raising() {
                let raiser = Raiser { context, step: run.place_of(index), input: &run.input, run: &run.key };
                let due = run.steps[index].rows.iter_mut().filter(|row| row.raise.due);
                let accounts = due.sorted_by_key(|row| raise_order(row)).grouped_by(|row| row.arn.account().clone());
                join_all(accounts.into_values().map(|rows| round(aws, &raiser, rows))).await;
                let now = clock::now();
                let stops =
                    |run: &mut _| now > began + LONGEST || (now < began + QUICK && Run::pause_raise(run, index, now));
                if run.steps[index].is_raising() && stops(run) {
                    return Ok(());
                }
            }
            run.steps[index].work = Work::Scale(Phase::Watch);
            Ok(())
        })
        .await
}

/// For one account's rows, in order. A minimum lifts the count by itself, so no minimum waits for `UpdateService`.
async fn round(aws: &Aws, raiser: &Raiser<'_>, rows: Vec<&mut ResourceStatus>) {
    let account = rows[0].arn.account().clone();
    let ready = |action| aws.calls_ready(&account, action);
    let counts_left = Cell::new(ready("ecs:UpdateService").max(FEWEST));
    // The reads draw on the same buckets.
    let bounds = ready("application-autoscaling:").min(ready("autoscaling:")) * 4 / 5;
    let raise_all = async |rows: &mut [&mut ResourceStatus]| {
        let arns = rows.iter().map(|row| row.arn.clone()).collect_vec();
        let seen = raiser.context.observer.fleet.capacities(&arns).await;
        let one = async |row: &mut ResourceStatus| raiser.raise(row, seen[&row.arn].clone(), &counts_left).await;
        join_all(rows.iter_mut().map(|row| each([&mut **row], &one))).await;
    };
    let (mut begun, mut new): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.raise.awaits_count);
    for batch in begun.chunks_mut(BATCH).take_while(|_| counts_left.get() > 0) {
        raise_all(batch).await;
    }
    new.truncate(bounds.max(FEWEST));
    raise_all(&mut new).await;
}
