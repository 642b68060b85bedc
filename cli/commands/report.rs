//! `switchyard report`: finds a recovery or a period's runs, in this Region and the other.

use std::{collections::BTreeSet, process::ExitCode, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use chrono::TimeDelta;
use futures::future::join_all;
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    ids::{Region, Time},
    rules::lock::Lock,
    run::{Run, RunStep},
    sides::OTHER_REGION_TIME_LIMIT,
    table::AppliedPlan,
};

use crate::{
    aws::session::Options,
    commands::runs,
    process::output::{self, clean, remark, say},
    views::report::{
        history::{History, SAME_INCIDENT_WITHIN, failover_after, related, was_turned_away},
        html,
        incident::Incident,
        period::{Period, Source},
        plain::{self, Depth},
        recovery::{Recovery, Surroundings},
    },
};

/// Nobody makes a period's report in an outage, so a slow Region is worth waiting for.
const PERIOD_TIME_LIMIT: Duration = Duration::from_secs(10);
/// A run takes the lock well within this time of its start, and earlier attempts are no older.
const MARGIN: TimeDelta = TimeDelta::days(1);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A plan's name, for its latest recovery or drill; or a run's name or execution ARN, as `runs` lists it
    #[arg(value_name = "PLAN_OR_RUN", required_unless_present = "since")]
    run: Option<String>,
    /// Report on every drill and failover since then, in both Regions: 90d or 2027-01-31. Name a plan for only its own
    #[arg(long, value_name = "TIME", value_parser = runs::since)]
    since: Option<Time>,
    /// Also print each run's resources and writes, and the plan's text
    #[arg(long)]
    all: bool,
    /// Print one self-contained HTML page
    #[arg(long, conflicts_with = "json")]
    html: bool,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let depth = if args.all { Depth::All } else { Depth::Folded };
    let name = args.run.as_deref().map(str::trim);
    if let Some(since) = args.since {
        let period = Box::pin(period(options, since, name)).await?;
        match (options.json, args.html) {
            (true, _) => output::json(&period),
            (false, true) => say(html::period(&period)),
            (false, false) => say(plain::period(&period, depth)),
        }
        // The document most often goes to a file, which nobody reads at once.
        if !period.not_read.is_empty() {
            remark(format_args!("warning: the report is incomplete. {}", period.not_read[0]));
        }
        return Ok(output::exit(period.not_read.is_empty()));
    }
    let recovery = Box::pin(recovery(options, name.unwrap_or_default())).await?;
    match (options.json, args.html) {
        (true, _) => output::json(&recovery),
        (false, true) => say(html::recovery(&recovery)),
        (false, false) => say(plain::recovery(&recovery, depth)),
    }
    Ok(ExitCode::SUCCESS)
}

/// Another Region's deployment, once it has shown that it answers.
async fn reach(options: &Options, region: &Region, time_limit: Duration) -> Result<Aws> {
    let ask = async {
        let aws = options.connect(Some(region)).await?;
        aws.table().runs(Some(clock::now()), 1, |_| true).await?;
        Ok(aws)
    };
    let late = |_| Err(anyhow!("it gave no answer in {}s", time_limit.as_secs()));
    tokio::time::timeout(time_limit, Box::pin(ask)).await.unwrap_or_else(late)
}

async fn recovery(options: &Options, typed: &str) -> Result<Recovery> {
    let parts = typed.split(':').collect_vec();
    let (region, name) = (parts.get(3).and_then(|region| region.parse().ok()), parts[parts.len() - 1]);
    let here = options.connect(region.as_ref()).await?;
    let missing = || {
        format!(
            "{} has no run named {name:?}, nor a run of such a plan; `{}` lists the runs",
            here.deployment.region,
            here.deployment.command("runs")
        )
    };
    ensure!(!name.is_empty() && !name.contains('#'), missing());
    let named = named_run(&here, name).await?;
    let is_plan = named.is_none();
    let ours = if is_plan { latest_of_plan(&here, name).await? } else { named };
    let other_region = match &ours {
        Some(run) if is_plan || (run.input.action.is_failover() && !run.key.dry) => run.other_region.clone(),
        Some(_) => None,
        None => {
            let regions = here.table().stored_plan(name).await?.and_then(|stored| stored.regions);
            regions.into_iter().flatten().find(|region| *region != here.deployment.region)
        }
    };

    let (mut there, mut gaps) = (None, Vec::new());
    if let Some(region) = other_region {
        let ask = async {
            let aws = reach(options, &region, OTHER_REGION_TIME_LIMIT).await?;
            let failover = if is_plan { failover_instead(&aws, name, ours.as_ref()).await? } else { None };
            anyhow::Ok((aws, failover))
        };
        match ask.await {
            Ok((aws, Some(failover))) => return around(&aws, failover, Some(&here), gaps).await,
            Ok((aws, None)) => there = Some(aws),
            Err(error) => gaps.push(unread(&region, &error)),
        }
    }
    let run = ours.with_context(|| [missing()].iter().chain(&gaps).join(". "))?;
    around(&here, run, there.as_ref(), gaps).await
}

fn unread(region: &Region, error: &anyhow::Error) -> String {
    format!("Runs in {region} may be missing: {}", clean(format!("{error:#}")))
}

async fn named_run(aws: &Aws, name: &str) -> Result<Option<Run>> {
    let table = aws.table();
    for dry in [false, true] {
        if let Some(key) = table.find_run(name, dry).await? {
            return Ok(table.run(&key).await?.map(|(run, _)| run));
        }
    }
    Ok(None)
}

/// A `restore` or `unshift` only ends what came before it, so it is chosen only if there is nothing else.
async fn latest_of_plan(aws: &Aws, plan: &str) -> Result<Option<Run>> {
    let table = aws.table();
    let Some(lock) = table.get::<Lock>(plan).await? else { return Ok(None) };
    let others = lock.latest.iter().filter(|(action, _)| !action.is_release());
    if lock.action.is_release()
        && let Some(won) = others.map(|(_, tenure)| tenure.won).max()
    {
        let is_it = |run: &Run| run.input.plan == plan && !run.input.action.is_release() && !was_turned_away(run);
        if let Some(listed) = table.runs(Some(won - MARGIN), 1, is_it).await?.0.pop() {
            return Ok(table.run(&listed.key).await?.map(|(run, _)| run));
        }
    }
    Ok(table.run(&lock.holder).await?.map(|(run, _)| run))
}

/// The other Region's latest failover, if this Region has only something less to tell, such as an older drill.
async fn failover_instead(there: &Aws, plan: &str, ours: Option<&Run>) -> Result<Option<Run>> {
    let table = there.table();
    let Some(key) = table.get::<Lock>(plan).await?.and_then(|lock| lock.failover) else { return Ok(None) };
    let is_less = |run: &Run| {
        let action = run.input.action;
        action.is_release() || (!action.is_failover() && run.key.started < key.started)
    };
    Ok(if ours.is_none_or(is_less) { table.run(&key).await?.map(|(run, _)| run) } else { None })
}

/// `home` is the deployment that has `run`.
async fn around(home: &Aws, run: Run, other: Option<&Aws>, mut gaps: Vec<String>) -> Result<Recovery> {
    let calls = run.steps.iter().filter_map(RunStep::plan_call);
    let plans: BTreeSet<_> = calls.flat_map(|call| call.plans.clone()).chain([run.input.plan.clone()]).collect();
    let (since, is_dry) = (run.origin.started - SAME_INCIDENT_WITHIN, run.key.dry);
    let other = other.filter(|_| run.input.action.is_failover());
    let read = async |aws: Option<&Aws>| {
        let Some(aws) = aws.filter(|_| !is_dry) else { return History::default() };
        let history = History::read(aws, since, |run| plans.contains(&run.input.plan)).await;
        history.unwrap_or_else(|error| History { gaps: vec![unread(&aws.deployment.region, &error)], runs: Vec::new() })
    };
    let (ours, theirs) = futures::join!(read(Some(home)), read(other));
    gaps.extend(ours.gaps.iter().chain(&theirs.gaps).cloned());
    let incident = Incident::around(home, run, &ours).await?;

    let mut before = None;
    let undone = theirs.failover_before(&incident.last.input.plan, incident.first().origin.started);
    if let Some((aws, run)) = other.zip(undone) {
        match Incident::around(aws, run, &theirs).await {
            Ok(earlier) => before = Some(Box::new(Recovery::new(earlier, Surroundings::default()))),
            Err(error) => gaps.push(unread(&aws.deployment.region, &error)),
        }
    }
    let related = related(&incident, &[&ours, &theirs]);
    let after = failover_after(&incident.last, &related);
    Ok(Recovery::new(incident, Surroundings { related, before, after, gaps }))
}

async fn period(options: &Options, since: Time, plan: Option<&str>) -> Result<Period> {
    let ours = source(options.connect(None).await?, since).await?;
    let is_wanted = |name: &str| plan.is_none_or(|plan| plan == name);
    let of_plans = ours.plans.iter().filter(|(name, _)| is_wanted(name)).flat_map(|(_, regions)| regions);
    let of_runs = ours.history.runs.iter().filter(|run| is_wanted(&run.input.plan)).flat_map(|run| &run.other_region);
    let mut others: BTreeSet<Region> = of_plans.chain(of_runs).cloned().collect();
    if let Some(plan) = plan.filter(|_| others.is_empty()) {
        let is_known = ours.history.runs.iter().any(|run| run.input.plan == plan);
        let here = &ours.aws.deployment.region;
        ensure!(
            is_known,
            "{here} has no plan named {plan:?}, nor a run of one since then; with --since, name a plan or nothing"
        );
    }
    others.remove(&ours.aws.deployment.region);

    let read = async |region: Region| {
        let read = async { source(reach(options, &region, PERIOD_TIME_LIMIT).await?, since).await };
        let read = read.await;
        read.map_err(|error| (region, format!("{error:#}")))
    };
    let (theirs, silent): (Vec<_>, Vec<_>) =
        join_all(others.into_iter().map(read)).await.into_iter().partition_result();
    let sources = [ours].into_iter().chain(theirs).collect_vec();
    Ok(Period::of(since, plan, &sources, &silent).await)
}

async fn source(aws: Aws, since: Time) -> Result<Source> {
    let region = &aws.deployment.region;
    let mut history = History::read(&aws, since - MARGIN, |_| true).await?;
    let mut plans = Vec::new();
    for (name, applied) in aws.table().list_each::<AppliedPlan>().await? {
        match applied {
            Ok(applied) => plans.push((name, applied.plan.regions)),
            Err(error) => history.gaps.push(format!("The Regions of plan {name} in {region} are not known: {error}")),
        }
    }
    Ok(Source { aws, history, plans })
}
