//! `switchyard sandbox`: runs a command or a shell against the local stack.

use std::{
    env,
    ffi::OsString,
    io::{IsTerminal, stdin},
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use switchyard_runner::{Build, DEFAULT_REGIONS, Fleet, SANDBOX_FLEET, Settings, World, from_yaml};

use crate::process::{
    files::read,
    output::{remark, usage},
    signals,
};

/// How long the command gets to act on a signal that we pass on.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The fleet to simulate [default: that of examples/fleet.yaml]
    #[arg(long, value_name = "FILE")]
    fleet: Option<PathBuf>,
    /// Put another emulator in the fleet simulator's place
    #[arg(long, value_name = "URL", conflicts_with = "fleet")]
    fleet_endpoint: Option<String>,
    /// Run the deployment zips in this folder, and not this binary's own handlers
    #[arg(long, value_name = "DIR")]
    functions: Option<PathBuf>,
    /// The command to run [default: your shell]
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let fleet = match (args.fleet_endpoint, args.fleet) {
        (Some(url), _) => Fleet::Endpoint(url),
        (None, Some(file)) => Fleet::Simulated(from_yaml(&file.display().to_string(), &read(&file)?).map_err(usage)?),
        (None, None) => Fleet::Simulated(from_yaml("fleet.yaml", SANDBOX_FLEET.as_bytes())?),
    };
    let build = Build { binary: env::current_exe()?, functions: args.functions };
    let settings = Settings { schedules: true, ..Settings::default() };
    let mut signal = std::pin::pin!(signals::catch()?);
    let world = tokio::select! {
        world = World::on_ministack(&build, fleet, settings) => world?,
        signal = &mut signal => return Ok(signals::exit_code(signal as i32)),
    };

    let [other, region] = DEFAULT_REGIONS;
    let shell = env::var_os("SHELL").unwrap_or_else(|| "sh".into());
    let (program, arguments) = args.command.split_first().unwrap_or_else(|| {
        remark(format_args!(
            "In a sandbox, Switchyard is deployed in {region} (the default) and {other}. Type `exit` to stop it."
        ));
        (&shell, &[])
    });
    let mut command = world.ministack()?.command(program, region)?;
    // In a process group of its own, the command's children can be stopped with it. But it could not read
    // from a terminal there; and a terminal signals them all by itself.
    let grouped = !stdin().is_terminal();
    if grouped {
        command.process_group(0);
    }
    let mut child = command.args(arguments).spawn().with_context(|| format!("cannot run {}", program.display()))?;
    let id = child.id().context("the command has no process id")?.cast_signed();
    let code = tokio::select! {
        status = child.wait() => {
            let status = status?;
            status.signal().map_or(ExitCode::from(status.code().unwrap_or(1) as u8), signals::exit_code)
        }
        signal = signal => {
            // These fail only if the command is gone already, or ignores the signal and is killed on drop.
            let _ = kill(Pid::from_raw(if grouped { -id } else { id }), signal);
            let _ = tokio::time::timeout(GRACE, child.wait()).await;
            signals::exit_code(signal as i32)
        }
    };
    if grouped {
        let _ = kill(Pid::from_raw(-id), Signal::SIGKILL);
    }
    Ok(code)
}
