//! `switchyard approve`: lets the run that waits for approval go on.

use std::process::ExitCode;

use anyhow::Result;
use switchyard_shared::input::Action;

use crate::{
    action::{self, AnswerArgs},
    aws::session::Options,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    answer: AnswerArgs,
}

pub async fn run(args: Args, options: &Options) -> Result<ExitCode> {
    action::run(args.answer.input(Action::Approve), options).await
}
