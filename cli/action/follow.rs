//! Starts an execution or finds one, and follows it to its end.
//! The table gives the detail, and Step Functions says how it ended.

use std::{process::ExitCode, time::Duration};

use anyhow::{Context, Result};
use switchyard_shared::{
    aws::{Aws, Execution, briefly},
    error,
    ids::Starter,
    input::Input,
    run::{Run, RunKey, RunStep, Status},
};
use tokio::time::Instant;

use crate::{
    aws::{execution::begin, session::Options},
    process::{
        host,
        output::{self, remark, tell},
    },
    views::{ending, progress::Progress, report::Report},
};

const POLL: Duration = Duration::from_millis(400);
/// `DescribeExecution` refills at 10 a second for the whole account, and starting a run needs it too.
const ASK_AT_LEAST: Duration = Duration::from_secs(4);
/// The bars of other plans' resources are read afresh this often.
const CHILDREN_EVERY: Duration = Duration::from_secs(2);

pub async fn follow(aws: &Aws, name: &str, options: &Options) -> Result<ExitCode> {
    Ok(show(aws, &to_its_end(aws, name, false).await?, options).await)
}

/// Starts an execution in the caller's name. A run never depends on that name, since STS may be down.
pub async fn start(aws: &Aws, starter: Starter, input: &Input) -> Result<Report> {
    let caller = briefly(aws.here().caller_arn()).await.ok().flatten();
    let name = begin(aws, starter, &Input { caller, ..input.clone() }).await?;
    remark(format_args!("Started {name} in {}.", aws.deployment.region));
    to_its_end(aws, &name, input.dry_run).await
}

pub async fn show(aws: &Aws, report: &Report, options: &Options) -> ExitCode {
    if options.json {
        output::json(report);
    } else if report.status != Status::Running {
        tell(ending::text(aws, report).await);
    }
    exit(report.status)
}

/// 130 is a shell's status for Ctrl-C.
pub fn exit(status: Status) -> ExitCode {
    if status == Status::Running { ExitCode::from(130) } else { output::exit(status == Status::Succeeded) }
}

/// Shows its progress. After Ctrl-C, the report is of a run that is still going.
async fn to_its_end(aws: &Aws, name: &str, dry: bool) -> Result<Report> {
    let mut follower = Follower {
        aws,
        name,
        dry,
        key: None,
        run: None,
        children: Vec::new(),
        children_read: Instant::now(),
        progress: Progress::new(),
    };
    let ended = tokio::select! {
        biased;
        ended = follower.until_it_ends() => Some(ended),
        () = host::interrupted() => None,
    };
    let Follower { run, progress, .. } = follower;
    drop(progress);

    let goes_on = format!("the run goes on. `{}` follows it again", aws.deployment.command("status"));
    let execution = ended.transpose().with_context(|| format!("cannot follow {name}, but {goes_on}"))?;
    let cancel = aws.deployment.command(&format!("cancel {}", run.as_ref().map_or("PLAN", |run| &run.input.plan)));
    let report = Report::new(run, execution);
    if report.status == Status::Running {
        remark(format_args!("\nStopped following, but {goes_on}, and `{cancel}` stops it."));
    }
    Ok(report)
}

struct Follower<'a> {
    aws: &'a Aws,
    name: &'a str,
    dry: bool,
    key: Option<RunKey>,
    run: Option<Run>,
    /// The runs that its `plan` steps follow.
    children: Vec<Run>,
    children_read: Instant,
    progress: Progress,
}

impl Follower<'_> {
    async fn until_it_ends(&mut self) -> Result<Execution> {
        let (mut asked, mut last_going) = (Instant::now(), Instant::now());
        loop {
            self.refresh().await;
            // While the table shows a run going, the end is not near. Otherwise ask at once, then less and less often.
            let pause = if self.run.as_ref().is_some_and(|run| run.outcome.is_none()) {
                last_going = Instant::now();
                ASK_AT_LEAST
            } else {
                (last_going.elapsed() / 4).min(ASK_AT_LEAST)
            };
            if asked.elapsed() >= pause {
                asked = Instant::now();
                match self.aws.execution(self.name).await {
                    Ok(Some(execution)) if execution.status != Status::Running => {
                        // So that the run is never older than the news of its end.
                        self.refresh().await;
                        return Ok(execution);
                    }
                    Ok(_) => {}
                    Err(error) if error.transient => self.progress.warn(&format!("still trying: {error}")),
                    Err(error) => return Err(error.into()),
                }
            }
            self.run.iter().filter(|_| !self.dry).for_each(|run| self.progress.show(run, &self.children));
            tokio::time::sleep(POLL).await;
        }
    }

    async fn refresh(&mut self) {
        if let Err(error) = self.read_run().await {
            self.progress.warn(&format!("cannot read the run's progress: {error}"));
        }
    }

    async fn read_run(&mut self) -> error::Result<()> {
        let table = self.aws.table();
        if self.key.is_none() {
            self.key = table.find_run(self.name, self.dry).await?;
        }
        if let Some(key) = &self.key {
            let before = self.run.as_ref().map(news_of_plans);
            self.run = table.run(key).await?.map(|(run, _)| run);
            let are_bars_old = self.progress.has_bars() && self.children_read.elapsed() >= CHILDREN_EVERY;
            let has_news = |run: &&Run| run.outcome.is_none() && (are_bars_old || before != Some(news_of_plans(run)));
            if let Some(run) = self.run.as_ref().filter(|_| !self.dry).filter(has_news) {
                self.children = ending::children(self.aws, run).await;
                self.children_read = Instant::now();
            }
        }
        Ok(())
    }
}

fn news_of_plans(run: &Run) -> Vec<String> {
    run.steps.iter().filter(|step| step.plan_call().is_some()).map(RunStep::summary).collect()
}
