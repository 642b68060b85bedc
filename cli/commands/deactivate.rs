//! `switchyard deactivate`: leaves one Region of an active/active pair.

use std::process::ExitCode;

use anyhow::Result;
use switchyard_shared::{
    ids::Region,
    input::{Action, Input},
};

use crate::{
    action::{self, RunArgs},
    aws::session::Options,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The Region to leave; --region names the survivor
    #[arg(long, value_name = "REGION")]
    away_from: Region,
    /// Go on even if the other Region is failing over the other way
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let away_from = Some(args.away_from.to_string());
    let input = Input { away_from, force: args.force, ..args.run.input(Action::Deactivate)? };
    action::run(input, options).await
}
