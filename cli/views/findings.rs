//! A check's findings for the terminal: what fails or warns, and one line of counts.

use check_plan::{Counts, Finding, Level, Report};
use console::style;
use itertools::Itertools;
use switchyard_shared::{error::first, group::Group, run::Status};

use crate::process::output::{Mark, clean, marked};

/// Up to this many failures of one kind each keep their own words.
const MOST_FAILURES: usize = 10;
const MOST_NAMES: usize = 3;

/// `reports` has one for each Region.
pub fn text(reports: &[Report], all: bool) -> String {
    let sections = reports.iter().flat_map(|report| match all {
        true => every_finding(report),
        false => troubles(report, reports.len() > 1).into_iter().collect(),
    });
    sections.chain([counts(reports, all)]).join("\n\n")
}

/// A section for each plan.
fn every_finding(report: &Report) -> Vec<String> {
    let by_plan = report.findings.iter().grouped_by(|finding| &finding.plan);
    let section = |plan: &String| {
        let row = |it: &&Finding| (mark(it.level), [it.check.clone(), it.subject.clone(), advice(it, "")]);
        let heading = style(clean(format!("{plan} in {}", report.region))).bold();
        format!("{heading}\n{}", marked(by_plan[plan].iter().map(row)).join("\n"))
    };
    report.findings.iter().map(|finding| &finding.plan).unique().map(section).collect()
}

/// None if nothing fails or warns.
fn troubles(report: &Report, with_heading: bool) -> Option<String> {
    // A quota or a subnet that the plans share is no one plan's.
    let name = |it: &Finding| match report.plans.len() > 1 && it.subject != it.plan && it.check != "fit-together" {
        true => format!("{}/{}", it.plan, it.subject),
        false => it.subject.clone(),
    };
    let row = |alike: Vec<&Finding>| {
        let others = alike.iter().map(|it| name(it)).unique().skip(1).collect_vec();
        let likewise = match others.is_empty() {
            true => String::new(),
            false => format!(". Likewise {}", first(MOST_NAMES, &others).join(", ")),
        };
        let words = format!("{}: {}", name(alike[0]), advice(alike[0], &likewise));
        (mark(alike[0].level), [alike[0].check.clone(), words])
    };
    let lines = marked(alike(&report.findings).into_iter().map(row));
    let heading = with_heading.then(|| style(format!("In {}", report.region)).bold().to_string());
    (!lines.is_empty()).then(|| heading.into_iter().chain(lines).join("\n"))
}

/// The failures and warnings, worst first, in groups that one line can tell.
fn alike(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let troubles = findings.iter().filter(|it| it.level <= Level::Warn);
    let kinds = troubles.grouped_by(|it| (it.level, it.check.clone(), it.fix.clone()));
    let groups = kinds.into_values().flat_map(|kind| match kind[0].level {
        Level::Fail if kind.len() <= MOST_FAILURES => {
            kind.into_iter().grouped_by(|it| it.message.clone()).into_values().collect()
        }
        _ => vec![kind],
    });
    groups.collect()
}

fn advice(finding: &Finding, likewise: &str) -> String {
    let fix = finding.fix.as_ref().map(|fix| format!(". Fix: {fix}")).unwrap_or_default();
    format!("{}{likewise}{fix}", finding.message.trim_end_matches('.'))
}

fn counts(reports: &[Report], all: bool) -> String {
    let sum = |count: fn(Counts) -> usize| reports.iter().map(|report| count(report.counts)).sum::<usize>();
    let (fail, warn, skip, ok) = (sum(|it| it.fail), sum(|it| it.warn), sum(|it| it.skip), sum(|it| it.ok));
    let verdict = match (reports.iter().all(|report| report.status == Status::Succeeded), fail) {
        (true, _) => style("Check passed").green().bold(),
        (false, 0) => style("Check failed on its warnings").red().bold(),
        (false, _) => style("Check failed").red().bold(),
    };
    let regions = reports.iter().map(|report| &report.region).join(" and ");
    let rest = match reports.iter().map(|report| report.omitted).sum::<usize>() {
        0 if skip > 0 && !all => " `--all` says what was skipped.".into(),
        0 => String::new(),
        omitted => format!(" The {omitted} mildest findings are not listed."),
    };
    format!("{verdict}: {fail} fail, {warn} warn, {skip} skip, {ok} ok in {regions}.{rest}")
}

fn mark(level: Level) -> Mark {
    match level {
        Level::Fail => Mark::Fail,
        Level::Warn => Mark::Warn,
        Level::Skip => Mark::Skip,
        Level::Ok => Mark::Ok,
    }
}
