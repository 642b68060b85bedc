//! `switchyard prepare`: raises the capacity that a failover would need, for a time.

use std::process::ExitCode;

use anyhow::Result;
use switchyard_shared::{
    ids::{Region, Span},
    input::{Action, Input},
};

use crate::{
    action::{self, RunArgs},
    aws::session::Options,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The Region that may have to take the load
    #[arg(long, value_name = "REGION")]
    to: Region,
    /// How long to keep the capacity, 1m to 168h [default: 2h]
    #[arg(long = "for", value_name = "TIME")]
    lasts: Option<Span>,
    #[command(flatten)]
    run: RunArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    let input = Input { to: Some(args.to), lasts: args.lasts, ..args.run.input(Action::Prepare)? };
    action::run(input, options).await
}
