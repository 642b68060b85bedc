//! `switchyard runs`: a Region's runs, latest first.

use std::process::ExitCode;

use anyhow::Result;
use chrono::{Datelike, NaiveDate, TimeDelta};
use futures::{StreamExt, stream};
use itertools::Itertools;
use serde_json::json;
use switchyard_shared::{
    clock,
    ids::{Span, Time, stamp},
    observer::AT_ONCE,
    run::{Run, Status},
};

use crate::{
    aws::{execution::settled, session::Options},
    process::output::{self, clean, marked, remark, say},
    views::report::{run_mark, verdict},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this plan's
    plan: Option<String>,
    /// Only those that started since then: 90d, 2027-01-31 (UTC) or 2027-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Option<Time>,
    /// How many to list [default: 20, or all with --since]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    limit: Option<u16>,
}

fn since(text: &str) -> Result<Time, &'static str> {
    let text = text.trim();
    if text.ends_with('M') {
        return Err("M could be minutes or months; write 3m or 3months");
    }
    let day = || Some(text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_utc());
    let ago = || Some(clock::now() - TimeDelta::seconds(text.parse::<Span>().ok()?.0.into()));
    let time = text.parse().ok().or_else(day).or_else(ago);
    // `27-01-31` is read as the year 27.
    let time = time.filter(|time: &Time| time.year() >= 1000);
    time.ok_or("write a length of time, a day or a time, like 90d, 2027-01-31 or 2027-01-31T09:00:00Z")
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let aws = options.connect(None).await?;
    let wanted = |run: &Run| args.plan.as_ref().is_none_or(|plan| run.input.plan == plan.trim());
    let limit = args.limit.map_or(if args.since.is_some() { usize::MAX } else { 20 }, usize::from);
    let (runs, unreadable) = aws.table().runs(args.since, limit, wanted).await?;
    unreadable.iter().for_each(|error| remark(format_args!("warning: {}", clean(format!("left out: {error}")))));
    let settle = async |run: Run| {
        settled(&aws, run.clone()).await.unwrap_or_else(|error| {
            remark(format_args!("warning: {}", clean(format!("run {} may have ended: {error:#}", run.key.id))));
            run
        })
    };
    let runs: Vec<_> = stream::iter(runs).map(settle).buffered(AT_ONCE).collect().await;
    if options.json {
        let entry = |run: &Run| {
            let outcome = run.outcome.as_ref();
            json!({
                "run": run.key.id,
                "input": run.input,
                "caller": run.caller,
                "resumes": run.resumes.as_ref().map(|key| &key.id),
                "started": run.key.started,
                "ended": outcome.map(|outcome| outcome.ended),
                "status": outcome.map_or(Status::Running, |outcome| outcome.status),
                "error": outcome.and_then(|outcome| outcome.error),
            })
        };
        output::json(&runs.iter().map(entry).collect_vec());
    } else if runs.is_empty() {
        let of = args.plan.as_ref().map(|plan| format!(" of plan {:?}", plan.trim())).unwrap_or_default();
        let since = args.since.map(|since| format!(" since {}", stamp(since))).unwrap_or_default();
        say(format_args!("No runs{of} in {}{since}.", aws.deployment.region));
    } else {
        args.since.iter().for_each(|since| remark(format_args!("Since {}:", stamp(*since))));
        let line =
            |run: &Run| (run_mark(run), [stamp(run.key.started), run.key.id.clone(), run.input.words(), verdict(run)]);
        say(marked(runs.iter().map(line)).join("\n"));
    }
    Ok(ExitCode::SUCCESS)
}
