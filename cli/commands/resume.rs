//! `switchyard resume`: takes over the latest run.

use std::process::ExitCode;

use anyhow::Result;
use switchyard_shared::input::{Action, Input};

use crate::{
    action::{self, RunArgs},
    aws::session::Options,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Go on even if the other Region is failing over the other way
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let input = Input { force: args.force, ..args.run.input(Action::Resume)? };
    action::run(input, options).await
}
