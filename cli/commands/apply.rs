//! `switchyard apply`: stores a plan in each of its Regions. A Region that cannot be reached costs the other nothing.
//! A Region that the plan no longer names loses its copy first, so that no trigger there outlives the change.

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use futures::future::join_all;
use itertools::Itertools;
use sample_capacity::Sampled;
use serde::Serialize;
use serde_json::json;
use store_plan::{Request, StoreReply};
use switchyard_shared::{
    aws::Aws,
    error::{Error, ErrorName, first},
    ids::{Deployment, Region},
    input::{Action, Input},
    plan::Plan,
};

use crate::{
    aws::{
        plan_copies::{ask, paired, remove},
        session::Options,
    },
    process::{
        files::read_plan,
        output::{self, Mark, marked, say, usage},
    },
};

const MOST_LINES: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A plan, in YAML or JSON
    file: PathBuf,
    /// Show what would change in each Region, and store nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    changes: Vec<String>,
    /// A run that keeps the old plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    unaffected: Option<String>,
    console: String,
    inputs: Vec<Input>,
    /// None in a dry run.
    #[serde(flatten)]
    sampled: Option<Sampled>,
}

pub async fn run(Args { file, dry_run }: Args, options: &Options) -> Result<ExitCode> {
    let plan = read_plan(&file)?;
    options.credentials().await?.warn_if_lost_with(&plan);
    // Every Region is asked before any stores it, so that a refusal leaves them all as they were.
    let asked = join_all(plan.regions.iter().map(async |region| {
        let aws = options.connect(Some(region)).await?;
        let preview = send(&aws, &plan, true).await?;
        anyhow::Ok((aws, preview))
    }))
    .await;
    let errors = asked.iter().filter_map(|asked| asked.as_ref().err()?.downcast_ref::<Error>());
    let refusals = errors.filter(|error| error.name == ErrorName::InvalidInput).flat_map(|error| error.cause.lines());
    let refusals = refusals.unique().map(|refusal| format!("{}: {refusal}", file.display())).join("\n");
    if !refusals.is_empty() {
        return Err(usage(format_args!("nothing was stored.\n{refusals}")));
    }

    let dropped = asked.iter().flatten().flat_map(|(_, preview)| &preview.dropped).unique().collect_vec();
    let removed = remove_from(options, &plan, &dropped, dry_run).await.context("nothing was stored")?;

    let results = join_all(asked.into_iter().map(async |asked| {
        let (aws, preview) = asked?;
        let StoreReply { changes, unaffected, sampled, .. } =
            if dry_run { preview } else { send(&aws, &plan, false).await? };
        let (console, inputs) = (console(&aws.deployment), inputs(&plan, &aws.deployment.region));
        anyhow::Ok(Stored { changes, unaffected, console, inputs, sampled: (!dry_run).then_some(sampled) })
    }))
    .await;
    let results = plan.regions.iter().zip(results).collect_vec();
    let (stored, missed): (Vec<_>, Vec<_>) = results.iter().partition(|(_, result)| result.is_ok());
    let names = |some: &[&(&Region, _)]| some.iter().map(|(region, _)| region).join(" and ");
    let cause = (!missed.is_empty()).then(|| match stored[..] {
        _ if dry_run => format!("Plan {} could not be compared in {}.", plan.name, names(&missed)),
        [] => format!("Plan {} was stored nowhere.", plan.name),
        _ => format!(
            "Plan {} reached {} only, not {}. It is safe to apply again.",
            plan.name,
            names(&stored),
            names(&missed)
        ),
    });
    if options.json {
        let regions = results.iter().map(|(region, result)| match result {
            Ok(stored) => (region.to_string(), json!(stored)),
            Err(error) => (region.to_string(), json!({"error": format!("{error:#}")})),
        });
        let status = if cause.is_none() { "succeeded" } else { "failed" };
        let regions: serde_json::Map<_, _> = regions.collect();
        output::json(&json!({
            "status": status, "cause": cause, "plan": plan.name, "hash": plan.hash(), "regions": regions,
            "removedFrom": removed, "dryRun": dry_run,
        }));
    } else {
        let verb = if dry_run { "Would remove" } else { "Removed" };
        for region in removed {
            say(format_args!("{verb} plan {} from {region}, which it no longer names.", plan.name));
        }
        print(&plan, &results, dry_run);
        cause.iter().for_each(|cause| say(format_args!("\n{cause}")));
    }
    Ok(output::exit(cause.is_none()))
}

async fn send(aws: &Aws, plan: &Plan, dry_run: bool) -> Result<StoreReply> {
    ask(aws, &Request { name: plan.name.clone(), plan: json!(plan), ..Request::default() }, dry_run).await
}

/// Deletes the plan's copies in `dropped`, and returns the Regions that had one.
async fn remove_from(options: &Options, plan: &Plan, dropped: &[&Region], dry_run: bool) -> Result<Vec<Region>> {
    let mut removed = Vec::new();
    for region in dropped {
        let removal = async {
            let Some(aws) = paired(options, &plan.name, region, &plan.regions).await? else { return Ok(()) };
            remove(&aws, &plan.name, dry_run).await?;
            removed.push(aws.deployment.region);
            anyhow::Ok(())
        };
        removal.await.with_context(|| {
            format!(
                "the plan no longer names {region}, but its copy there cannot be removed yet; until it can, keep \
                 {region} in `regions`, or give the new plan another name"
            )
        })?;
    }
    Ok(removed)
}

fn print(plan: &Plan, results: &[(&Region, Result<Stored>)], dry_run: bool) {
    let (name, hash) = (&plan.name, plan.hash());
    let lines = results.iter().flat_map(|(region, result)| {
        let lines = match result {
            Err(error) => vec![(Mark::Fail, format!("{error:#}"))],
            Ok(Stored { sampled: None, .. }) => vec![(Mark::Ok, format!("{name} can be stored (hash {hash})"))],
            Ok(Stored { sampled: Some(sampled), .. }) => {
                let stored = format!("{name} is stored (hash {hash}); sources sampled: {}", sampled.sources);
                let missed =
                    first(MOST_LINES, &sampled.missed.iter().map(|why| format!("no sample of {why}")).collect_vec());
                [(Mark::Ok, stored)].into_iter().chain(missed.into_iter().map(|why| (Mark::Warn, why))).collect()
            }
        };
        let unaffected = result.iter().flat_map(|stored| &stored.unaffected).map(|why| (Mark::Warn, why.clone()));
        lines.into_iter().chain(unaffected).map(move |(mark, text)| (mark, [region.to_string(), text]))
    });
    say(marked(lines).join("\n"));

    let stored = results.iter().filter_map(|(region, result)| Some((region, result.as_ref().ok()?))).collect_vec();
    for alike in stored.chunk_by(|(_, a), (_, b)| a.changes == b.changes) {
        let regions = alike.iter().map(|(region, _)| region).join(" and ");
        match &alike[0].1.changes[..] {
            [] => say(format_args!("\nIn {regions}, this plan changes nothing.")),
            changes => {
                say(format_args!("\nIn {regions}, this plan\n  {}", changes.iter().map(output::clean).join("\n  ")))
            }
        }
    }
    if dry_run {
        say("\nThis was a dry run, so nothing was stored.");
        return;
    }
    for (region, stored) in stored.into_iter().filter(|(_, stored)| !stored.inputs.is_empty()) {
        say(format_args!("\nTo run it from the console in {region}, open\n  {}", stored.console));
        say(format_args!("and start an execution with one of\n  {}", stored.inputs.iter().join("\n  ")));
    }
}

fn console(deployment: &Deployment) -> String {
    let host = match deployment.partition.as_str() {
        "aws-cn" => "console.amazonaws.cn",
        "aws-us-gov" => "console.amazonaws-us-gov.com",
        "aws-eusc" => "console.amazonaws-eusc.eu",
        _ => "console.aws.amazon.com",
    };
    let region = &deployment.region;
    // The Regional host, because the global one is served from us-east-1.
    format!("https://{region}.{host}/states/home?region={region}#/v2/statemachines/view/{}", deployment.state_machine())
}

/// The actions that the plan provides for in a Region.
fn inputs(plan: &Plan, here: &Region) -> Vec<Input> {
    let has = |action| !plan.steps(action, here).is_empty();
    let (zonal, scales) = (!plan.zonal_in(here).is_empty(), has(Action::Drill));
    let input = |action| Input::new(&plan.name, action);
    let other = plan.other_region(here).map(Region::to_string);
    [
        has(Action::Activate).then(|| Input { to: Some(here.clone()), ..input(Action::Activate) }),
        has(Action::Deactivate).then(|| Input { away_from: other, ..input(Action::Deactivate) }),
        zonal.then(|| Input { away_from: Some(format!("{here}a")), ..input(Action::Shift) }),
        zonal.then(|| input(Action::Unshift)),
        scales.then(|| input(Action::Drill)),
        scales.then(|| input(Action::Restore)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
