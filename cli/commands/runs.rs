//! `switchyard runs`: a Region's runs, latest first.

use std::{cmp::Reverse, process::ExitCode};

use anyhow::Result;
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, TimeDelta};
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
    process::output::{self, Mark, clean, marked, remark, say},
    views::report::{ending_word, history::was_turned_away, run_mark, verdict},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this plan's
    plan: Option<String>,
    /// Only those that started since then: 90d, 2027-01-31 or "2027-01-31 09:00"; in UTC unless an offset follows
    #[arg(long, value_name = "TIME", value_parser = since)]
    since: Option<Time>,
    /// How many runs to read; a resume counts as one [default: 20, or all with --since]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    limit: Option<u16>,
}

pub fn since(text: &str) -> Result<Time, &'static str> {
    let text = text.trim();
    if text.strip_suffix('M').is_some_and(|rest| rest.trim_end().ends_with(|c: char| c.is_ascii_digit())) {
        return Err("M could be minutes or months; write 3m or 3months");
    }
    let day = || Some(text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_utc());
    let ago = || Some(clock::now() - TimeDelta::seconds(text.parse::<Span>().ok()?.0.into()));
    let time = day_and_time(text).or_else(day).or_else(ago);
    // `27-01-31` is read as the year 27.
    time.filter(|time| time.year() >= 1000).ok_or(
        "write a length of time, a day, or a day and a 24-hour time, like 90d, 2027-01-31 or \"2027-01-31 09:00\"; \
         a time is in UTC unless an offset such as +01:00 follows it",
    )
}

/// The seconds and the offset may be left out.
fn day_and_time(text: &str) -> Option<Time> {
    let text = text.to_uppercase().replace("UTC", "Z").replacen('T', " ", 1);
    ["%F %T%.f", "%F %R"].into_iter().find_map(|format| {
        let with_offset = DateTime::parse_from_str(&text, &format!("{format} %#z")).map(|time| time.to_utc());
        with_offset.or_else(|_| NaiveDateTime::parse_from_str(&text, format).map(|time| time.and_utc())).ok()
    })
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
                "signer": run.signer,
                "caller": run.caller,
                "resumes": run.resumes.as_ref().map(|key| &key.id),
                "resumedBy": resume_of(run, &runs).map(|resume| &resume.key.id),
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
        let last = runs.iter().filter(|run| resume_of(run, &runs).is_none()).sorted_by_key(|run| Reverse(began(run)));
        let line = |run: &Run| (run_mark(run), [stamp(began(run)), run.key.id.clone(), run.input.words(), result(run)]);
        say(marked(last.map(line)).join("\n"));
    }
    Ok(ExitCode::SUCCESS)
}

fn resume_of<'a>(run: &Run, all: &'a [Run]) -> Option<&'a Run> {
    all.iter().find(|it| it.resumes.as_ref() == Some(&run.key) && !was_turned_away(it))
}

/// A run and its resumes have one line, which counts from the first start.
fn began(run: &Run) -> Time {
    if was_turned_away(run) { run.key.started } else { run.origin.started }
}

fn result(run: &Run) -> String {
    if began(run) == run.key.started {
        return verdict(run);
    }
    let Some(outcome) = &run.outcome else {
        return format!("resumed, and running for {} in all", Span::between(began(run), clock::now()));
    };
    let short = if run_mark(run) == Mark::Warn { ", short of its target" } else { "" };
    format!("resumed, and {} after {} in all{short}", ending_word(run), Span::elapsed(began(run), outcome.ended))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_people_write_it_or_refused_with_what_is_missing() {
        for (typed, expected) in [
            ("2027-01-02", "2027-01-02T00:00:00Z"),
            ("2027-01-02 09:00", "2027-01-02T09:00:00Z"),
            (" 2027-1-2  9:00 ", "2027-01-02T09:00:00Z"),
            ("2027-01-02t09:00", "2027-01-02T09:00:00Z"),
            ("2027-01-02 09:00:30", "2027-01-02T09:00:30Z"),
            ("2027-01-02T09:00Z", "2027-01-02T09:00:00Z"),
            ("2027-01-02T09:00:30.250Z", "2027-01-02T09:00:30Z"),
            ("2027-01-02 09:00 UTC", "2027-01-02T09:00:00Z"),
            ("2027-01-02 09:00 +01:00", "2027-01-02T08:00:00Z"),
            ("2027-01-02T09:00:00-0500", "2027-01-02T14:00:00Z"),
            ("2027-01-02 09:00 PST", "unless an offset"),
            ("2027-01-02 9:00 PM", "24-hour time"),
            ("2027-01-02 25:00", "24-hour time"),
            ("09:00", "a day and a 24-hour time"),
            ("27-01-02 09:00", "like 90d"),
            ("3 M", "minutes or months"),
        ] {
            let read = since(typed).map_or_else(String::from, stamp);
            assert!(read.contains(expected), "{typed}: {read}");
        }
    }
}
