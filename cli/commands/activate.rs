//! `switchyard activate`: fails over to a Region.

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
    /// The Region that takes the load; the command calls no other
    #[arg(long, value_name = "REGION")]
    to: Region,
    /// Go on even if the other Region is failing over the other way
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let input = Input { to: Some(args.to), force: args.force, ..args.run.input(Action::Activate)? };
    action::run(input, options).await
}
