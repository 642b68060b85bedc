//! `switchyard remove`: deletes a plan from its Regions. Its runs stay, for their reports.

use std::{process::ExitCode, slice};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;
use switchyard_shared::{aws::Aws, dns::Wiring, plan::Plan};

use crate::{
    aws::{
        plan_copies::{paired, remove},
        session::Options,
    },
    process::output::{self, remark, say, tell},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of an applied plan
    plan: String,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let (here, name) = (options.connect(None).await?, args.plan.trim());
    let (stored, region) = (here.table().any_plan(name).await?, here.deployment.region.clone());
    let mut copies = Vec::new();
    for other in stored.regions.iter().flatten().filter(|other| **other != region) {
        copies.extend(paired(options, name, other, slice::from_ref(&region)).await.context("nothing was removed")?);
    }
    let switches = match &stored.applied {
        Ok(applied) => dns_switches(&here, &applied.plan).await.context("nothing was removed")?,
        Err(_) => Vec::new(),
    };
    let disable = here.deployment.command(&format!("disable-dns-switch {name}"));
    let left = (!switches.is_empty()).then(|| {
        format!(
            "The DNS switch of {} is still set up: the records follow Switchyard's flags, and you pay for its health checks.",
            switches.join(" and ")
        )
    });
    // This Region's copy goes last: it is how a second try finds the other.
    copies.push(here);
    let regions = copies.iter().map(|aws| &aws.deployment.region).collect_vec();
    let warning = left.iter().map(|left| format!("{left} To undo that, first run `{disable}`.\n")).join("");
    options.confirm(&format!("{warning}Remove plan {name} from {}?", regions.iter().join(" and ")))?;
    for aws in &copies {
        remove(aws, name, true).await.context("nothing was removed")?;
    }
    for aws in &copies {
        remove(aws, name, false).await.context("it is safe to run remove again")?;
    }
    if stored.regions.is_none() {
        remark("The plan was too damaged to show its other Region. If it had one, run remove there too.");
    }
    if options.json {
        output::json(&json!({"status": "succeeded", "plan": name, "regions": regions, "dnsSwitchesLeft": switches}));
    } else {
        say(format_args!("Removed plan {name} from {}.", regions.iter().join(" and ")));
        if let Some(left) = left {
            tell(format_args!("{left} To undo that, `apply` the plan again, and run `{disable}`."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The plan's names that are set up, and that no other plan moves.
async fn dns_switches(aws: &Aws, plan: &Plan) -> Result<Vec<String>> {
    let (table, mut names) = (aws.table(), Vec::new());
    for dns in plan.dns_names() {
        // A setup that cannot be read is still there.
        if matches!(table.get::<Wiring>(&dns.identity()).await, Ok(None)) {
            continue;
        }
        let plans = table.plans().await?;
        let mut of_others = plans.all().filter(|other| other.name != plan.name).flat_map(Plan::dns_names);
        if !of_others.any(|other| other.identity() == dns.identity()) {
            names.push(dns.title());
        }
    }
    Ok(names)
}
