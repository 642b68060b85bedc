//! `switchyard completions`: a shell's completion script.

use std::process::ExitCode;

use crate::process::output::say;

#[derive(Debug, clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "switchyard", &mut script);
    say(String::from_utf8_lossy(&script));
    ExitCode::SUCCESS
}
