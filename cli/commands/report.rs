//! `switchyard report`.

use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use switchyard_shared::{aws::Aws, run::Run};

use crate::{
    aws::session::Options,
    process::output::{self, say},
    views::report::{html, incident::Incident, text},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A run's name or execution ARN, as `runs` lists it; or a plan's name, for its latest run. Its resumes are included
    run: String,
    /// Print one self-contained HTML page
    #[arg(long, conflicts_with = "json")]
    html: bool,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let parts = args.run.trim().split(':').collect_vec();
    let (region, name) = (parts.get(3).and_then(|region| region.parse().ok()), parts[parts.len() - 1]);
    let aws = options.connect(region.as_ref()).await?;
    let missing = || {
        format!(
            "{} has no run named {name:?}, nor a run of such a plan; `{}` lists the runs",
            aws.deployment.region,
            aws.deployment.command("runs")
        )
    };
    let incident = Incident::around(&aws, find(&aws, name).await?.with_context(missing)?).await?;
    match incident.latest.run() {
        _ if options.json => output::json(&incident),
        Some(run) if args.html => say(html::page(&incident, run)),
        _ => say(text::full(&incident)),
    }
    Ok(ExitCode::SUCCESS)
}

async fn find(aws: &Aws, name: &str) -> Result<Option<Run>> {
    let table = aws.table();
    if name.is_empty() || name.contains('#') {
        return Ok(None);
    }
    for dry in [false, true] {
        if let Some(key) = table.find_run(name, dry).await? {
            return Ok(table.run(&key).await?.map(|(run, _)| run));
        }
    }
    Ok(table.latest_run(name).await?)
}
