//! `switchyard cancel`: stops the execution that holds a plan's lock, as the console's Stop button does.

use std::process::ExitCode;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;
use switchyard_shared::{
    clock,
    input::Action,
    rules::{apart::Way, next},
    run::Run,
};

use crate::{
    aws::session::Options,
    process::output::{self, tell},
    views::standing::Standing,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of an applied plan
    plan: String,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let aws = options.connect(None).await?;
    let (deployment, plan) = (&aws.deployment, args.plan.trim());
    aws.table().any_plan(plan).await?;
    let running = Standing::latest_run(&aws, plan).await?.filter(|run| run.outcome.is_none());
    let message = match &running {
        None => format!("Plan {plan} has no run going in {}.", deployment.region),
        Some(run) => {
            options.confirm(&format!("Stop `{}` ({}) in {}?", run.input.words(), run.key.id, deployment.region))?;
            aws.stop(&run.key.id).await?;
            let others =
                aws.stop_children(run).await.context("it was stopped, but the plans that it runs may go on")?;
            let stopped = format!("Stopped {} ({}). Nothing is rolled back.", run.key.id, run.input.words());
            [stopped].into_iter().chain(others).chain(ways_on(run.clone()).iter().map(Way::to_string)).join("\n")
        }
    };
    if options.json {
        output::json(&json!({"status": "succeeded", "stopped": running.map(|run| run.key.id), "message": message}));
    } else {
        tell(message);
    }
    Ok(ExitCode::SUCCESS)
}

fn ways_on(mut run: Run) -> Vec<Way> {
    run.stop(clock::now());
    let (deployment, plan) = (&run.deployment, &run.input.plan);
    let left = match run.input.action {
        Action::Drill => next::to_release(plan, Action::Drill, deployment),
        _ => {
            Some(Way { purpose: "To see what it left".into(), command: deployment.command(&format!("status {plan}")) })
        }
    };
    next::after(&run).into_iter().chain(left).collect()
}
