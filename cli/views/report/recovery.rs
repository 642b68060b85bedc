//! What a report says first: how long it took, what was put at risk, and who approved. Text and HTML share it.

use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    error::first,
    ids::{Starter, Time},
    input::quoted,
    run::{Run, RunStep, Status, Work},
};

use super::{
    ending_word,
    incident::Incident,
    overrides, people,
    risk::{Loss, Risks},
    run_mark,
    timeline::{self, Event},
    timing::{Stage, Timing},
};
use crate::process::output::{Mark, clean};

/// The resources or steps that one line names.
const NAMED: usize = 6;

#[derive(Serialize)]
pub struct Recovery {
    #[serde(flatten)]
    pub incident: Incident,
    pub summary: Summary,
    pub timeline: Vec<Event>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub headline: String,
    pub from: Time,
    customers_moved: Option<Time>,
    seconds: u32,
    pub within_objective: Option<bool>,
    pub data_at_risk: Vec<Loss>,
    not_read: Vec<String>,
    #[serde(skip)]
    pub mark: Mark,
    #[serde(skip)]
    pub facts: Vec<Fact>,
}

pub struct Fact {
    pub label: &'static str,
    pub lines: Vec<String>,
    /// A command that says more.
    pub command: Option<String>,
    pub is_warning: bool,
}

impl Fact {
    fn plain(label: &'static str, lines: impl IntoIterator<Item = String>) -> Self {
        Self { label, lines: lines.into_iter().map(clean).collect(), command: None, is_warning: false }
    }

    fn warning(label: &'static str, lines: impl IntoIterator<Item = String>) -> Self {
        Self { is_warning: true, ..Self::plain(label, lines) }
    }
}

/// What is known of the runs around a recovery.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub related: Vec<&'a Run>,
    /// The failover to the other Region that came just before.
    pub before: Option<Box<Recovery>>,
    /// The last run of the failover that came next.
    pub after: Option<&'a Run>,
    /// What could not be read, a sentence each.
    pub gaps: Vec<String>,
}

impl Recovery {
    pub fn new(incident: Incident, around: Surroundings<'_>) -> Self {
        let (timing, risks, last) = (Timing::of(&incident), Risks::of(&incident), &incident.last);
        let expired = incident.expired.iter().map(|run| format!("Run {run} has expired from the table."));
        let not_read = expired.chain(around.gaps).map(clean).collect_vec();

        let mut facts = Vec::new();
        if last.input.action.is_failover() && !last.key.dry {
            let data = Fact::plain("Data at risk", risks.data_lines(incident.expired.is_empty()));
            facts.push(Fact { is_warning: !risks.losses.is_empty() || !risks.skipped.is_empty(), ..data });
            facts.push(Fact::warning("Overlap", risks.overlaps.clone()));
            facts.push(Fact::plain("Approved by", approvers(&incident)));
        }
        facts.extend([
            Fact::warning("Declined by", answers(&incident, false)),
            Fact::plain("Started by", [people::starter(incident.first())]),
            Fact::plain("Result", result(&incident, &timing)),
            Fact::warning("Short", listed(&shortfalls(&incident))),
            Fact::plain("Left out", listed(&left_out(&incident))),
            Fact::warning("Left behind", last.left_behind.clone()),
            Fact::plain("Options", listed(&overrides(&last.input))),
        ]);
        facts.extend(around.before.as_deref().map(before));
        facts.extend(around.after.map(after));
        facts.push(Fact::warning("Not read", not_read.clone()));
        facts.retain(|fact| !fact.lines.is_empty());

        let has_flaw = timing.is_within_objective() == Some(false)
            || is_partial(&incident)
            || !risks.losses.is_empty()
            || !risks.overlaps.is_empty();
        let mark = match run_mark(last) {
            Mark::Ok if has_flaw => Mark::Warn,
            Mark::Fail if !incident.is_unfinished() => Mark::Warn,
            mark => mark,
        };
        let timeline = timeline::events(&incident, &timing, &risks.losses, &around.related);
        let summary = Summary {
            headline: clean(if last.key.dry { incident.latest.message.clone() } else { timing.words(&incident) }),
            from: timing.from,
            customers_moved: (timing.stage == Stage::Moved).then_some(timing.until),
            seconds: timing.took().0,
            within_objective: timing.is_within_objective(),
            data_at_risk: risks.losses,
            not_read,
            mark,
            facts,
        };
        Self { incident, summary, timeline }
    }

    /// Such as `activate shop --to us-west-2`, or `drill shop in us-west-2`.
    pub fn title(&self) -> String {
        title(&self.incident.last)
    }
}

pub fn title(run: &Run) -> String {
    let words = run.input.words();
    clean(if run.input.to.is_some() { words } else { format!("{words} in {}", run.deployment.region) })
}

pub fn minute(time: Time) -> String {
    time.format("%F %R UTC").to_string()
}

pub fn report_command(run: &Run) -> String {
    clean(run.deployment.command(&format!("report {}", quoted(&run.key.id))))
}

fn listed(items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| first(NAMED, items).join(", "))
}

/// The steps of each plan's last run, with their runs.
fn last_steps(incident: &Incident) -> Vec<(&Run, &RunStep)> {
    let runs = incident.all_runs().into_iter().rev().unique_by(|run| run.input.plan.clone());
    runs.sorted_by_key(|run| run.key.started).flat_map(|run| run.steps.iter().map(move |step| (run, step))).collect()
}

fn answers(incident: &Incident, approved: bool) -> Vec<String> {
    let mut answers = Vec::new();
    for run in incident.all_runs() {
        for step in &run.steps {
            let name = incident.name_in(run, &step.name);
            let given = step.answers().iter().filter(|answer| answer.approved == approved);
            answers.extend(given.map(|answer| (answer.at, format!("{}, at step {name}", people::answerer(answer)))));
        }
    }
    // A resume has copies of the answers before it.
    answers.into_iter().sorted().map(|(_, line)| line).unique().collect()
}

fn approvers(incident: &Incident) -> Vec<String> {
    let mut lines = answers(incident, true);
    for (run, step) in last_steps(incident).into_iter().filter(|(_, step)| matches!(step.work, Work::Approval(_))) {
        let name = incident.name_in(run, &step.name);
        let lack = match (step.skipped, step.ended, &run.outcome) {
            (true, ..) => "was skipped",
            (false, Some(_), _) if !step.has_failed() => continue,
            (false, None, None) => "is not approved yet",
            (false, ..) => "was not approved",
        };
        lines.push(format!("{}step {name} {lack}", if lines.is_empty() { "nobody: " } else { "" }));
    }
    if lines.is_empty() {
        let first = incident.first();
        lines.push(match first.input.parent().filter(|_| first.key.starter() == Starter::Plan) {
            Some(parent) => format!("nobody in this plan; plan {parent} ran it, and may have been approved"),
            None => "nobody: it asked for no approval".into(),
        });
    }
    lines
}

fn result(incident: &Incident, timing: &Timing) -> Vec<String> {
    let last = &incident.last;
    let resumes = incident.runs().filter(|(_, run)| run.resumes.is_some()).count();
    let restarts = incident.runs().skip(1).filter(|(_, run)| run.resumes.is_none()).count();
    let tries = [(resumes, "resume"), (restarts, "fresh start")].into_iter().filter(|(count, _)| *count > 0);
    let tries = tries.map(|(count, what)| counted(count, what)).join(" and ");
    let tries = if tries.is_empty() { tries } else { format!(", with {tries}") };
    if let Some(ended) = incident.finished_by_its_plans() {
        return vec![
            format!("all its plans had succeeded {}{tries}", timing.after(ended)),
            format!("the run of plan {} itself {}, and was not resumed", last.input.plan, ending_word(last)),
        ];
    }
    match &last.outcome {
        None => vec![format!("running{tries}: {}", incident.latest.message)],
        Some(outcome) => {
            let verdict = format!("{} {}{tries}", ending_word(last), timing.after(outcome.ended));
            let causes = last.failures().into_iter().map(|failure| failure.cause).collect_vec();
            let causes = if outcome.status == Status::Succeeded { Vec::new() } else { first(1, &causes) };
            [verdict].into_iter().chain(causes).collect()
        }
    }
}

/// Such as `1 resume` or `2 resumes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn shortfalls(incident: &Incident) -> Vec<String> {
    let rows = last_steps(incident).into_iter().flat_map(|(run, step)| step.rows.iter().map(move |row| (run, row)));
    let short = rows.filter_map(|(run, row)| Some((incident.name_in(run, &row.name), row.shortfall()?)));
    short.map(|(name, (healthy, target))| format!("{name} {healthy} of {target}")).collect()
}

/// It went on without a traffic step, a database step or a resource.
pub fn is_partial(incident: &Incident) -> bool {
    matches!(Timing::of(incident).stage, Stage::Skipped(_))
        || !Risks::of(incident).skipped.is_empty()
        || !incident.last.input.skip_resources.is_empty()
}

fn left_out(incident: &Incident) -> Vec<String> {
    let skipped = last_steps(incident).into_iter().filter(|(_, step)| step.skipped);
    skipped.map(|(run, step)| incident.name_in(run, &step.name)).unique().collect()
}

/// Someone who asks in the Region that took the load back is most often after the failover before that.
fn before(earlier: &Recovery) -> Fact {
    let Summary { headline, from, data_at_risk, .. } = &earlier.summary;
    let what = format!("{}, {}. {headline}", earlier.title(), minute(*from));
    Fact {
        command: Some(report_command(&earlier.incident.last)),
        is_warning: !data_at_risk.is_empty(),
        ..Fact::plain("Before this", [what].into_iter().chain(data_at_risk.iter().map(Loss::words)))
    }
}

fn after(run: &Run) -> Fact {
    let what = format!("{}, {}, which {}", title(run), minute(run.origin.started), ending_word(run));
    Fact { command: Some(report_command(run)), ..Fact::plain("After this", [what]) }
}
