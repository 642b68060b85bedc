//! `switchyard serve`: runs one function's handler, so that a sandbox needs no binary but this one.

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use switchyard_shared::runtime::listen;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The function's name, such as open-run
    function: String,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let handler = switchyard_runner::handler(&args.function)?;
    listen(&args.function, &|aws, event| handler(aws, event)).await.map_err(|error| anyhow!(error))?;
    Ok(ExitCode::SUCCESS)
}
