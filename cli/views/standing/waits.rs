//! What a run that is going waits for, a line each, down through the plans that it runs.

use itertools::Itertools;
use switchyard_shared::{
    error::{first, one_line},
    rules::consent,
    run::{Run, RunStep},
};

use super::Standing;
use crate::process::output::clean;

const MOST_LINES: usize = 6;

pub fn lines(run: &Run, all: &[Standing]) -> Vec<String> {
    let going = all.iter().flat_map(Standing::locals).filter_map(|local| local.running()).collect_vec();
    // A plan that several run comes up once for each.
    let lines = of_run(run, "", &going).into_iter().unique().collect_vec();
    first(MOST_LINES, &lines).iter().map(|line| format!("  {}", clean(line))).collect()
}

fn of_run(run: &Run, prefix: &str, going: &[&Run]) -> Vec<String> {
    let steps = run.active().into_iter().map(|(_, step)| step).filter(|_| run.outcome.is_none());
    let of_step = |step: &RunStep| {
        let followed = step.plan_call().and_then(|call| going.iter().find(|it| call.run.as_ref() == Some(&it.key)));
        let inner = followed.map(|child| of_run(child, &format!("{}/", child.input.plan), going));
        inner.filter(|lines| !lines.is_empty()).unwrap_or_else(|| vec![format!("{prefix}{}", words(run, step))])
    };
    steps.flat_map(of_step).collect()
}

/// With the resource that is furthest behind.
fn words(run: &Run, step: &RunStep) -> String {
    let behind = step.rows.iter().filter(|row| row.is_pending() && !row.reason.is_empty()).min_by_key(|row| row.rank());
    let behind = behind.map(|row| format!("; {}: {}", row.name, one_line(&row.reason, 300))).unwrap_or_default();
    // An approval's offer is among the commands below.
    let asks = run.waiting_approvals().iter().any(|(waiting, _)| waiting.name == step.name);
    let headline = if asks { consent::without_offers(&step.headline()) } else { step.headline() };
    one_line(&headline, 1000) + &behind
}
