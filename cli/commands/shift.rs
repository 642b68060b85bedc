//! `switchyard shift`: leaves a zone.

use std::process::ExitCode;

use anyhow::Result;
use switchyard_shared::input::{Action, Input};

use crate::{
    action::{self, RunArgs},
    aws::session::Options,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The zone's name or id; without --region, the run goes to the zone's Region
    #[arg(long, value_name = "ZONE")]
    away_from: String,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let input = Input { away_from: Some(args.away_from), ..args.run.input(Action::Shift)? };
    action::run(input, options).await
}
