//! `switchyard check`: calls `check-plan`, and prints its findings.

use std::{ffi::OsStr, path::Path, process::ExitCode};

use anyhow::{Context, Result, ensure};
use check_plan::{Ask, Counts, Finding, Level, Report};
use console::style;
use itertools::Itertools;
use serde_json::json;
use switchyard_shared::{
    error::{Error, ErrorName},
    group::Group,
    run::Status,
    table::AppliedPlan,
};

use crate::{
    aws::{
        plan_check::{CHECKING, ask},
        session::Options,
    },
    process::{
        files::{names_a_file, read_plan},
        output::{self, Mark, clean, marked, remark, say, usage},
    },
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of an applied plan, or a plan file, which is not stored [default: every plan of this Region]
    plan: Option<String>,
    /// Give every warning, failure and skip a line of its own
    #[arg(long)]
    all: bool,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let mut report = match args.plan.as_deref().map(str::trim) {
        Some(file) if names_a_file(file) => of_file(Path::new(file), options).await?,
        Some(name) => of_applied(Some(name), options).await.map_err(|error| or_missing_file(name, error))?,
        None => of_applied(None, options).await?,
    };
    if args.strict && report.counts.warn > 0 {
        report.status = Status::Failed;
    }
    if options.json {
        output::json(&report);
    } else {
        say(text(&report, args.all));
    }
    Ok(output::exit(report.status == Status::Succeeded))
}

/// A plan's name may end in `.yaml`, so a mistyped file is first taken for one.
fn or_missing_file(name: &str, error: anyhow::Error) -> anyhow::Error {
    let path = Path::new(name);
    if !matches!(path.extension().and_then(OsStr::to_str), Some("yaml" | "yml" | "json")) {
        return error;
    }
    match error.downcast_ref::<Error>().map(|error| error.name) {
        Some(ErrorName::PlanNotFound) => read_plan(path).err().unwrap_or(error),
        _ => error.context(format!("there is no file {name}, so it was taken for a plan's name")),
    }
}

async fn of_file(file: &Path, options: &Options) -> Result<Report> {
    let plan = read_plan(file)?;
    let (_, here) = options.config(None).await?;
    ensure!(
        plan.regions.contains(&here),
        usage(format_args!(
            "plan {} does not run in {here}; add --region {}",
            plan.name,
            plan.regions.iter().join(" or ")
        ))
    );
    options.credentials().await?.warn_if_lost_with(&plan);
    let aws = options.connect(None).await?;
    let report = ask(&aws, &plan, Ask::Check).await.context("nothing was checked")?;
    let other =
        plan.other_region(&here).map(|other| format!(" For runs in {other}, check again with --region {other}."));
    remark(format_args!(
        "Checked {} for runs in {here}, and stored nothing.{}",
        file.display(),
        other.unwrap_or_default()
    ));
    Ok(report)
}

async fn of_applied(plan: Option<&str>, options: &Options) -> Result<Report> {
    let aws = options.connect(None).await?;
    let reply = aws.here().invoke(&aws.deployment.function("check-plan"), &json!({"plan": plan}), CHECKING).await;
    let reply = reply.map_err(|error| match error.name {
        ErrorName::PlanNotFound => error,
        _ => ErrorName::AwsError.because(format!("nothing was checked: {error}")),
    })?;
    let report: Report = serde_json::from_value(reply).context("the stack is of another version than this command")?;
    let source = options.credentials().await?;
    if source.sso_region().is_some() {
        let plans = aws.table().list_readable::<AppliedPlan>().await.unwrap_or_default();
        let checked = plans.iter().filter(|stored| plan.is_none_or(|plan| plan == stored.key));
        checked.for_each(|stored| source.warn_if_lost_with(&stored.value.plan));
    }
    Ok(report)
}

fn text(report: &Report, all: bool) -> String {
    let by_plan = report.findings.iter().grouped_by(|finding| &finding.plan);
    let plans = report.findings.iter().map(|finding| &finding.plan).unique().map(|plan| {
        let alike = by_plan[plan].iter().copied().grouped_by(|it| (it.level, &it.check, &it.fix));
        let rows = alike.into_iter().sorted_by_key(|(key, _)| *key).flat_map(|(_, alike)| rows(&alike, all));
        format!("{}\n{}", style(clean(format!("{plan} in {}", report.region))).bold(), marked(rows).join("\n"))
    });
    let Counts { fail, warn, skip, ok } = report.counts;
    let omitted = match report.omitted {
        0 => String::new(),
        omitted => format!(" The {omitted} mildest findings are not listed."),
    };
    let verdict = match (report.status, fail) {
        (Status::Succeeded, _) => style("Check passed").green().bold(),
        (_, 0) => style("Check failed on its warnings").red().bold(),
        _ => style("Check failed").red().bold(),
    };
    plans.chain([format!("{verdict}: {fail} fail, {warn} warn, {skip} skip, {ok} ok.{omitted}")]).join("\n\n")
}

/// The lines for findings that have one level, check and fix.
fn rows(alike: &[&Finding], all: bool) -> Vec<(Mark, [String; 3])> {
    let first = alike[0];
    let (mark, most) = match first.level {
        Level::Fail => (Mark::Fail, 10),
        Level::Warn => (Mark::Warn, 3),
        Level::Skip => (Mark::Skip, 3),
        Level::Ok => (Mark::Ok, 1),
    };
    let fix = first.fix.as_ref().map(|fix| format!(". Fix: {fix}")).unwrap_or_default();
    let shown = if all || alike.len() <= most {
        alike.len()
    } else if alike.iter().map(|it| &it.message).all_equal() {
        1
    } else {
        most
    };
    let lines = alike[..shown]
        .iter()
        .map(|it| [it.check.clone(), it.subject.clone(), format!("{}{fix}", it.message.trim_end_matches('.'))]);
    let rest = &alike[shown..];
    let rest = (!rest.is_empty()).then(|| {
        let (names, more) =
            (rest.iter().map(|it| &it.subject).dedup().take(5).join(", "), if rest.len() > 5 { ", ..." } else { "" });
        [first.check.clone(), format!("{} more", rest.len()), format!("likewise {names}{more} (--all lists them)")]
    });
    lines.chain(rest).map(|line| (mark, line)).collect()
}
