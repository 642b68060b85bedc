//! The `switchyard` command. It holds no recovery logic: it starts executions and reads the table, so the console can
//! do every action too.
//!
//! Each folder uses only those after it: `commands`, `action`, `views`, `aws`, `process`.

mod action;
mod aws;
mod commands;
mod process;
mod views;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use futures::future::LocalBoxFuture;
use switchyard_runner::{Process, Stream};

use crate::{
    aws::session::Options,
    commands::*,
    process::{host, output},
    views::help,
};

const EXAMPLES: &str = "Examples:
  switchyard rehearse                            Watch a failover on this machine, without AWS
  switchyard apply shop.yaml                     Store a plan in its Regions
  switchyard activate shop --to us-west-2        Fail over
  switchyard shift shop --away-from us-west-2a   Leave a zone
  switchyard status --region us-west-2           See where things stand, and what to do next

Exit status: 0 on success, 1 on a failed run or check, 2 on bad usage or a bad plan.";

/// Recovers ECS services, Auto Scaling groups and Kubernetes workloads from the loss of an AWS Region or zone
#[derive(Parser)]
#[command(name = "switchyard", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Fail over: run the plan's `activate` steps in the Region that takes the load
    #[command(after_help = "Examples:\n  switchyard activate shop --to us-west-2 --dry-run\n  \
        switchyard activate shop --to us-west-2 --ungraceful")]
    Activate(activate::Args),
    /// Leave one Region of an active/active pair: run the `deactivate` steps in the survivor
    #[command(after_help = "Example: switchyard deactivate shop --away-from us-east-1 --region us-west-2")]
    Deactivate(deactivate::Args),
    /// Raise the capacity that a failover would need, for a time. It moves no data and no traffic
    #[command(after_help = "Example: switchyard prepare shop --to us-west-2 --for 2h")]
    Prepare(prepare::Args),
    /// Leave a zone: grow the other zones, then move traffic
    #[command(after_help = "Example: switchyard shift shop --away-from us-west-2a --region us-west-2")]
    Shift(shift::Args),
    /// Return to the zone in the safe order, and release what the shift raised
    #[command(after_help = "Example: switchyard unshift shop --region us-west-2")]
    Unshift(unshift::Args),
    /// Release the capacity that a failover or a preparation raised
    #[command(after_help = "Example: switchyard restore shop --everywhere")]
    Restore(restore::Args),
    /// Raise the standby and put it back, then prove the traffic steps' permissions without moving traffic
    #[command(after_help = "Example: switchyard drill shop --region us-west-2")]
    Drill(drill::Args),
    /// Take over the latest run, whether running, failed or stopped, with new options
    #[command(after_help = "Example: switchyard resume shop --region us-west-2 --accept checkout=4")]
    Resume(resume::Args),
    /// Let the run that waits for approval go on
    #[command(after_help = "Example: switchyard approve shop --region us-west-2")]
    Approve(approve::Args),
    /// End the run that waits for approval
    #[command(after_help = "Example: switchyard decline shop --region us-west-2 --comment \"east is back\"")]
    Decline(decline::Args),
    /// Stop the plan's run; nothing is rolled back
    #[command(after_help = "Example: switchyard cancel shop --region us-west-2")]
    Cancel(cancel::Args),
    /// Show where each plan stands in both Regions, and what to do next
    #[command(after_help = "Examples:\n  switchyard status\n  switchyard status shop")]
    Status(status::Args),
    /// List past runs, latest first
    #[command(after_help = "Examples:\n  switchyard runs shop --limit 5\n  switchyard runs --since 90d --json")]
    Runs(runs::Args),
    /// Report on a recovery, or on every drill and failover of a period
    #[command(
        after_help = "Examples:\n  switchyard report shop\n  switchyard report --since 90d --html > quarter.html"
    )]
    Report(report::Args),
    /// Draft a plan from the services, workloads, groups and load balancers in two Regions
    #[command(after_help = "Examples:
  switchyard init arn:aws:ecs:us-east-1:111122223333:cluster/shop \\
    arn:aws:ecs:us-west-2:111122223333:cluster/shop > shop.yaml
  switchyard init arn:aws:eks:us-east-1:111122223333:cluster/shop \\
    arn:aws:eks:us-west-2:111122223333:cluster/shop --namespace shop > shop.yaml
  switchyard init us-east-1 us-west-2 --groups 'shop-*' --name shop > shop.yaml")]
    Init(Box<init::Args>),
    /// Convert an ARC Region switch plan, and list what changes
    #[command(after_help = "Example: aws arc-region-switch get-plan --arn ARN | switchyard import - > shop.yaml")]
    Import(import::Args),
    /// Print the plan's JSON Schema, for editors
    #[command(after_help = "Example: switchyard schema > plan.schema.json")]
    Schema,
    /// Check plan files, without AWS, and print the ManagedResources value that they need
    #[command(after_help = "Examples:\n  switchyard validate shop.yaml\n  switchyard validate plans/*.yaml")]
    Validate(validate::Args),
    /// Print an applied plan
    #[command(after_help = "Example: switchyard show shop --region us-west-2 > shop.applied.yaml")]
    Show(show::Args),
    /// Print a plan's real services, workloads, groups and load balancers as a fleet file, for `rehearse --fleet`
    #[command(after_help = "Example: switchyard snapshot shop.yaml > fleet.yaml")]
    Snapshot(snapshot::Args),
    /// Store a plan in each of its Regions, and take a first sample
    #[command(after_help = "Examples:\n  switchyard apply shop.yaml\n  switchyard apply plans/*.yaml")]
    Apply(apply::Args),
    /// Find out, without changing anything, what would go wrong in a run in this Region
    #[command(after_help = "Examples:\n  switchyard check --everywhere\n  switchyard check shop --all\n  \
        switchyard check shop.yaml --strict --region us-west-2")]
    Check(check::Args),
    /// Opt a plan's groups and load balancers in to zonal shift, under your own credentials
    #[command(after_help = "Examples:\n  switchyard enable-zonal-shift shop --region us-west-2\n  \
        switchyard enable-zonal-shift shop.yaml --profile other-account --impaired-zone IgnoreUnhealthy --yes")]
    EnableZonalShift(enable_zonal_shift::Args),
    /// Set up the flags and health checks that a plan's `dns` steps need, under your own credentials
    #[command(after_help = "Example: switchyard enable-dns-switch shop --region us-west-2")]
    EnableDnsSwitch(dns_switch::Args),
    /// Put the records of a plan's `dns` steps back as they were, and delete their flags and health checks
    #[command(after_help = "Example: switchyard disable-dns-switch shop --region us-west-2")]
    DisableDnsSwitch(dns_switch::Args),
    /// Delete a plan from its Regions, unless it still has capacity raised or a zone shifted
    #[command(after_help = "Example: switchyard remove shop")]
    Remove(remove::Args),
    /// Play an outage on this machine, without AWS
    #[command(
        after_help = "Examples:\n  switchyard rehearse\n  switchyard rehearse zone\n  switchyard rehearse shop.yaml\n  \
        switchyard rehearse shop.yaml --fleet fleet.yaml"
    )]
    Rehearse(rehearse::Args),
    /// Run a shell or a command against a local stack, without AWS
    #[command(after_help = "Example: switchyard sandbox --fleet fleet.yaml -- ./test.sh")]
    Sandbox(sandbox::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example: source <(switchyard completions bash)")]
    Completions(completions::Args),
    #[command(hide = true)]
    Serve(serve::Args),
}

#[tokio::main]
pub async fn main() -> ExitCode {
    let matches = help::grouped(help::fitted_to_actions(Cli::command())).get_matches();
    run_to_exit(Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())).await
}

/// The command as a rehearsal runs it, inside the rehearsal's own process.
pub fn embedded(process: Process) -> LocalBoxFuture<'static, ExitCode> {
    // The rehearsal's own SWITCHYARD_STACK is not for this command.
    let syntax = Cli::command().mut_arg("stack", |stack| stack.env(None));
    let words = ["switchyard"].into_iter().chain(process.arguments.iter().map(String::as_str));
    let parsed = syntax.try_get_matches_from(words).and_then(|matches| Cli::from_arg_matches(&matches));
    Box::pin(host::embed(process, async {
        match parsed {
            Ok(Cli { command: Command::Rehearse(_) | Command::Sandbox(_) | Command::Serve(_), options }) => {
                output::fail(&output::usage("a scenario cannot start a rehearsal or a sandbox"), options.json)
            }
            Ok(cli) => run_to_exit(cli).await,
            Err(error) => {
                host::write(if error.use_stderr() { Stream::Error } else { Stream::Out }, &error.to_string());
                ExitCode::from(error.exit_code() as u8)
            }
        }
    }))
}

async fn run_to_exit(Cli { command, options }: Cli) -> ExitCode {
    let running =
        async { Box::pin(run(command, &options)).await.unwrap_or_else(|error| output::fail(&error, options.json)) };
    output::keeping_profile(options.profile.clone(), running).await
}

async fn run(command: Command, options: &Options) -> Result<ExitCode> {
    match command {
        Command::Activate(args) => activate::run(args, options).await,
        Command::Deactivate(args) => deactivate::run(args, options).await,
        Command::Prepare(args) => prepare::run(args, options).await,
        Command::Shift(args) => shift::run(args, options).await,
        Command::Unshift(args) => unshift::run(args, options).await,
        Command::Restore(args) => restore::run(args, options).await,
        Command::Drill(args) => drill::run(args, options).await,
        Command::Resume(args) => resume::run(args, options).await,
        Command::Approve(args) => approve::run(args, options).await,
        Command::Decline(args) => decline::run(args, options).await,
        Command::Cancel(args) => cancel::run(args, options).await,
        Command::Status(args) => status::run(args, options).await,
        Command::Runs(args) => runs::run(args, options).await,
        Command::Report(args) => report::run(args, options).await,
        Command::Init(args) => init::run(*args, options).await,
        Command::Import(args) => import::run(&args, options),
        Command::Schema => Ok(schema::run()),
        Command::Validate(args) => validate::run(&args, options),
        Command::Show(args) => show::run(args, options).await,
        Command::Snapshot(args) => snapshot::run(args, options).await,
        Command::Apply(args) => apply::run(args, options).await,
        Command::Check(args) => check::run(args, options).await,
        Command::EnableZonalShift(args) => enable_zonal_shift::run(args, options).await,
        Command::EnableDnsSwitch(args) => dns_switch::enable(args, options).await,
        Command::DisableDnsSwitch(args) => dns_switch::disable(args, options).await,
        Command::Remove(args) => remove::run(args, options).await,
        Command::Rehearse(args) => rehearse::run(args, embedded),
        Command::Sandbox(args) => sandbox::run(args).await,
        Command::Completions(args) => Ok(completions::run(&args, Cli::command())),
        Command::Serve(args) => serve::run(args).await,
    }
}
