//! `switchyard remove`: deletes a plan from its Regions. Its runs stay, for their reports.

use std::{process::ExitCode, slice};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;

use crate::{
    aws::{
        plan_copies::{paired, remove},
        session::Options,
    },
    process::output::{self, remark, say},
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
    // This Region's copy goes last: it is how a second try finds the other.
    copies.push(here);
    let regions = copies.iter().map(|aws| &aws.deployment.region).collect_vec();
    options.confirm(&format!("Remove plan {name} from {}?", regions.iter().join(" and ")))?;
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
        output::json(&json!({"status": "succeeded", "plan": name, "regions": regions}));
    } else {
        say(format_args!("Removed plan {name} from {}.", regions.iter().join(" and ")));
    }
    Ok(ExitCode::SUCCESS)
}
