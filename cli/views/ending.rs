//! How a command's run ends: what each step did, then the verdict, what was put at risk, and what to do next.

use console::style;
use itertools::Itertools;
use switchyard_shared::{
    aws::{Aws, briefly},
    ids::Span,
    rules::next,
    run::{Outcome, PlanCall, ResourceStatus, Run, RunStep, State, Status, Work},
};

use crate::{
    process::output::{Mark, clean, marked},
    views::report::{Report, reason, row_mark, run_mark, step_mark, text},
};

pub async fn text(aws: &Aws, report: &Report) -> String {
    let real = report.run().filter(|run| !run.key.dry);
    let Some((run, outcome)) = real.and_then(|run| Some((run, run.outcome.as_ref()?))) else {
        return text::result(report);
    };
    let children = children(aws, run).await;
    let mut steps = Steps { children: &children, cause: run.cause_alone().unwrap_or_default(), shown: Vec::new() };
    format!("{}\n\n{}", steps.of(run, true).join("\n"), verdict(run, outcome, &children).join("\n"))
}

/// As `text`, but a `restore` that succeeded gives only a line for each resource, whichever plan held it.
pub async fn releases(aws: &Aws, report: &Report) -> String {
    let Some(run) = report.run().filter(|run| !run.key.dry && report.status == Status::Succeeded) else {
        return text(aws, report).await;
    };
    let children = children(aws, run).await;
    let steps = Steps { children: &children, cause: "", shown: Vec::new() };
    let mut rows = Vec::new();
    for it in [run].into_iter().chain(&children) {
        let plan = if it.key == run.key { String::new() } else { format!("{}/", it.input.plan) };
        for row in released_rows(it) {
            let [name, state] = steps.cells(row);
            rows.push((row_mark(row), [format!("{plan}{name}"), state]));
        }
    }
    marked(rows).into_iter().chain(remarks(run, &children)).join("\n")
}

/// The runs that its `plan` steps followed, at any depth. One that cannot be read is told by its step's note.
pub async fn children(aws: &Aws, run: &Run) -> Vec<Run> {
    let followed = |it: &Run| it.steps.iter().filter_map(|step| step.plan_call()?.run.clone()).collect_vec();
    let (mut found, mut due) = (Vec::<Run>::new(), followed(run));
    while let Some(key) = due.pop() {
        if key.started < run.origin.started || found.iter().any(|it| it.key == key) {
            continue;
        }
        let Ok(Some((child, _))) = briefly(aws.table().run(&key)).await else { break };
        due.extend(followed(&child));
        found.push(child);
    }
    found
}

struct Steps<'a> {
    children: &'a [Run],
    /// What this says is not said again.
    cause: &'a str,
    /// The plans whose steps have been listed.
    shown: Vec<&'a str>,
}

impl<'a> Steps<'a> {
    fn of(&mut self, run: &Run, with_every_row: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for step in &run.steps {
            let (gist, under) = match step.plan_call().and_then(|call| self.child(call)) {
                Some(child) if self.shown.contains(&child.input.plan.as_str()) => {
                    (format!("plan {}, as above", child.input.plan), Vec::new())
                }
                Some(child) => {
                    self.shown.push(&child.input.plan);
                    (format!("plan {}", child.input.plan), self.of(child, false))
                }
                None => {
                    let gist = step.failure.as_ref().map_or_else(|| step.summary(), |it| it.error.to_string());
                    (gist, self.rows(step, with_every_row))
                }
            };
            lines.push(format!("{}  {}: {}", step_mark(step).styled(), style(&step.name).bold(), clean(gist)));
            lines.extend(under.iter().map(|line| format!("  {line}")));
        }
        lines
    }

    fn child(&self, call: &PlanCall) -> Option<&'a Run> {
        self.children.iter().find(|child| call.run.as_ref() == Some(&child.key))
    }

    /// Worst first. A step that did not run says so for all of its resources.
    fn rows(&self, step: &RunStep, with_every_row: bool) -> Vec<String> {
        let rows = step.notable_rows().filter(|_| step.is_reached() && !step.skipped);
        let rows = rows.filter(|row| with_every_row || row_mark(row) != Mark::Ok);
        marked(rows.sorted_by_key(|row| (row.state, !row.is_short())).map(|row| (row_mark(row), self.cells(row))))
    }

    fn cells(&self, row: &ResourceStatus) -> [String; 2] {
        let capacity = row.before.zip(row.after).map(|(before, after)| match before == after {
            true => format!("{before} unchanged"),
            false => format!("{before} -> {after}"),
        });
        let is_told = row.state == State::Failed && self.cause.contains(row.reason.trim_end_matches('.'));
        let state = capacity.into_iter().chain((!is_told).then(|| reason(row))).join(": ");
        let goal = row.goal.as_ref().map(|goal| format!("(target {}: {})", goal.target, goal.basis));
        [row.name.clone(), format!("{state} {}", goal.unwrap_or_default())]
    }
}

fn verdict(run: &Run, outcome: &Outcome, children: &[Run]) -> Vec<String> {
    let verdict = style(clean(run.verdict(outcome.status, outcome.ended))).bold();
    let mut lines = vec![match run_mark(run) {
        Mark::Ok => verdict.green().to_string(),
        Mark::Warn => verdict.yellow().to_string(),
        _ => verdict.to_string(),
    }];
    if run.input.action.is_failover() && outcome.status == Status::Succeeded && run.resumes.is_some() {
        let took = Span::elapsed(run.recovery_began(), run.recovered().unwrap_or(outcome.ended));
        lines[0] += &format!(" The whole recovery took {took}.");
    }

    lines.extend(remarks(run, children));
    lines.extend(risk_lines(run));
    let failure = outcome.error.zip(run.cause_alone());
    lines.extend(failure.map(|(error, cause)| format!("{}: {}", style(error).red().bold(), clean(cause))));
    lines.extend(next::after(run).iter().map(|way| clean(way.to_string())));
    lines
}

pub fn risk_lines(run: &Run) -> Vec<String> {
    run.risks_taken().iter().map(|risk| format!("{} {}.", style("At risk:").yellow().bold(), clean(risk))).collect()
}

/// A line for the run, and one for each plan that has more to say. A shared plan may have run several times.
fn remarks(run: &Run, children: &[Run]) -> Vec<String> {
    let family = || [run].into_iter().chain(children);
    let is_nothing_held = |remark: &String| remark == Run::NOTHING_HELD;
    let of = |it: &Run| it.remarks().into_iter().filter(|remark| !is_nothing_held(remark)).collect_vec();

    // This is said once, and only if it is true of them all.
    let has_released = family().any(|it| released_rows(it).next().is_some());
    let nothing_held = family().flat_map(Run::remarks).find(is_nothing_held).filter(|_| !has_released);
    let own = of(run).into_iter().chain(nothing_held).collect_vec();
    let theirs = children.iter().filter_map(|child| {
        let more = of(child).into_iter().filter(|it| !own.contains(it)).join(" ");
        (!more.is_empty()).then(|| format!("Plan {}: {more}", child.input.plan))
    });
    (!own.is_empty()).then(|| own.join(" ")).into_iter().chain(theirs.unique()).map(clean).collect()
}

fn released_rows(run: &Run) -> impl Iterator<Item = &ResourceStatus> {
    run.rows().filter(|(step, _)| step.work == Work::Release).map(|(_, row)| row)
}
