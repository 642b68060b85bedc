//! `switchyard restore --everywhere`: a plain restore in an idle Region, and one that keeps the counts in a live one.

use std::process::ExitCode;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use itertools::Itertools;
use serde_json::{Map, json};
use switchyard_runner::Stream;
use switchyard_shared::{
    aws::Aws,
    error::{ErrorName, first},
    ids::Starter,
    input::Input,
    rules::{journal::Entry, live::Live},
    run::Status,
};

use crate::{
    action::follow,
    aws::session::Options,
    process::output::{self, clean, fitted, remark, tell, usage},
    views::ending,
};

pub async fn restore(input: &Input, options: &Options) -> Result<ExitCode> {
    let (deployments, live) = survey(&input.plan, options).await.context("nothing was restored")?;
    let runs = deployments
        .iter()
        .map(|aws| (aws, Input { keep_counts: live.regions.contains(&aws.deployment.region), ..input.clone() }));
    let runs = runs.sorted_by_key(|(_, input)| input.keep_counts).collect_vec();
    remark(fitted(Stream::Error, format_args!("Live: {}", clean(live.words()))));
    if !input.dry_run {
        let each = runs.iter().map(|(aws, input)| format!("`{}` in {}", input.command_line(), aws.deployment.region));
        options.confirm(&format!("Run {}?", each.format(", and ")))?;
        // A person may have taken any time to answer.
        if !options.yes && survey(&input.plan, options).await.context("nothing was restored")?.1.regions != live.regions
        {
            return Err(ErrorName::RestoreRefused.because("the live Region has changed; run the command again").into());
        }
    }

    let (mut reports, mut status, mut failed_in) = (Map::new(), Status::Succeeded, Vec::new());
    for (aws, input) in runs {
        let (report, region) = (follow::start(aws, Starter::CommandEverywhere, &input).await?, &aws.deployment.region);
        reports.insert(region.to_string(), json!(report));
        if report.status == Status::Running {
            remark("Once it has ended, run this command again for the rest.");
            status = Status::Running;
            break;
        }
        if report.status != Status::Succeeded {
            status = Status::Failed;
            failed_in.push(region);
        }
        if !options.json {
            let role = if input.keep_counts { "is live, so its counts are kept" } else { "is idle" };
            let gap = if reports.len() > 1 { "\n" } else { "" };
            tell(format!("{gap}In {region}, which {role}:\n{}", ending::releases(aws, &report).await));
        }
    }
    if options.json {
        output::json(&json!({"status": status, "live": live, "regions": reports}));
    } else if status == Status::Succeeded && !input.dry_run {
        tell(format!("\n{}", last_word(&input.plan, &deployments, &live).await));
    } else if status == Status::Failed && !input.dry_run {
        tell(format!("\nThe incident is not over: the restore failed in {}.", failed_in.iter().join(" and ")));
    }
    Ok(follow::exit(status))
}

/// Whether the incident is over. Other plans may still hold capacity, and may have kept a shared plan's.
async fn last_word(plan: &str, deployments: &[Aws; 2], live: &Live) -> String {
    let status = deployments[0].deployment.command("status");
    let holders = try_join_all(deployments.iter().map(|aws| holders(aws, plan))).await.map(|each| each.concat());
    let rest = match holders {
        Err(error) => format!("What other plans hold is not known: {error:#}"),
        Ok(holders) if !holders.is_empty() => format!("Still raised or shifted: {}", first(6, &holders).join(", ")),
        Ok(_) if live.apart.is_some() => "Nothing is held, but the load is not in one Region".into(),
        Ok(_) => {
            let live = live.regions.iter().join(" and ");
            let report = deployments[0].deployment.command(&format!("report {plan}"));
            return format!(
                "The incident is over: the load is in {live}, and no capacity is held.\nTo see the report: {report}"
            );
        }
    };
    clean(format!("Plan {plan} is restored in both Regions. {rest}. To see what is left: {status}"))
}

/// Such as `core in us-west-2`, for each plan with a hold there, and for `plan` if it has a shift.
async fn holders(aws: &Aws, plan: &str) -> Result<Vec<String>> {
    let table = aws.table();
    let holds = table.list::<Entry>("").await?.into_iter().flat_map(|entry| entry.value.holds);
    let is_shifted = !table.current_shifts(plan).await?.is_empty();
    let plans = holds.map(|hold| hold.plan).chain(is_shifted.then(|| plan.into())).sorted().dedup();
    Ok(plans.map(|plan| format!("{plan} in {}", aws.deployment.region)).collect())
}

/// Both deployments, and which are live. Fails unless that is certain, and no run could change it.
async fn survey(name: &str, options: &Options) -> Result<([Aws; 2], Live)> {
    let here = options.connect(None).await?;
    let plan = here.table().plan(name).await?.plan;
    let Some(other) = plan.other_region(&here.deployment.region).filter(|_| plan.all_steps().next().is_some()) else {
        return Err(usage(format_args!("plan {name} has no failover steps; `unshift` releases what a shift raised")));
    };
    let live = here.ask_live(name).await;
    if let Some(doubt) = live.doubt() {
        let answering = [&here.deployment.region].into_iter().chain(live.other_region_answered.then_some(other));
        let way = |region| {
            let command = here.deployment.in_region(region).command(&format!("restore {name} --keep-counts"));
            format!("To release {region} alone and lower no count, run `{command}`")
        };
        let way_out = answering.map(way).join(". ");
        return Err(ErrorName::RestoreRefused.because(format!("{doubt}. {way_out}")).into());
    }
    let deployments = [here, options.connect(Some(other)).await?];
    for aws in &deployments {
        aws.must_have_no_run(&aws.deployment.region, name).await?;
    }
    Ok((deployments, live))
}
