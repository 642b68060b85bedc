//! What the command says before it asks: what the run will do, and what each option changes.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use switchyard_shared::{
    aws::Aws,
    clock,
    ids::Starter,
    input::{Action, Input},
    plan::Exclusive,
    rules::lock::Lock,
    run::{AnySwitch, Move, Run, RunKey, RunStep, SKIPPED_AS_UNGRACEFUL, Status},
    switch::Question,
};
use tokio::time::{sleep, timeout};

use crate::{aws::execution::begin, process::output::clean};

/// For the dry run that shows what a forced restore cuts.
const PREVIEW: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(400);

/// What cannot be read is left out: a prompt never stands in the way of a run.
pub async fn about_run(aws: &Aws, typed: &Input) -> Vec<String> {
    let resumed = if typed.action == Action::Resume { resumed(aws, &typed.plan).await } else { None };
    let input = resumed.as_ref().map_or(typed.clone(), |run| run.input.resumed_by(typed));
    let mut lines = Vec::new();
    lines.extend(
        resumed.as_ref().map(|run| format!("It takes over run {}, as `{}`.", run.key.id, input.command_line())),
    );
    let run = compiled(aws, &input).await;
    lines.extend(effects(&input, run.as_ref()));
    if let Some(run) = &run {
        let plans =
            run.steps.iter().filter(|step| !step.skipped).filter_map(RunStep::plan_call).flat_map(|it| &it.plans);
        let plans = plans.unique().join(", ");
        lines.extend((!plans.is_empty()).then(|| format!("It also runs these plans: {plans}.")));
        lines.extend(aws.left_behind(run).await);
    }
    if let Some(question) = run.filter(|_| input.ungraceful()).and_then(|run| Question::about_lags(&run).ok()) {
        let forecasts = question.ask(aws).await;
        lines.extend(forecasts.iter().map(|forecast| clean(format!("{}: {}.", forecast.step, forecast.words()))));
    }
    if input.force && input.action.is_failover() {
        lines.push(
            "--force goes on even if the other Region is failing over the other way, and so ends that run.".into(),
        );
    } else if input.force {
        let (here, ending) = (&aws.deployment.region, format!("restore {} --everywhere", input.plan));
        lines.push(format!(
            "If {here} carries the load, run `{}`, which lowers no count there.",
            aws.deployment.command(&ending)
        ));
        match timeout(PREVIEW, cuts(aws, typed)).await.context("its dry run took too long").flatten() {
            Ok(cuts) if cuts.is_empty() => lines.push("--force would lower no desired count.".into()),
            Ok(cuts) => {
                lines.push("--force cuts these desired counts:".into());
                lines.extend(cuts.iter().map(|cut| format!("  {cut}")));
            }
            Err(error) => lines.push(clean(format!(
                "--force cuts each desired count to what it was before the failover. No preview: {error:#}"
            ))),
        }
    }
    lines
}

/// What an approver needs to know: the question, and where each other step that has begun stands.
pub fn about_approval(run: &Run, approval: &RunStep) -> Vec<String> {
    let question = clean(format!("`{}` is {}", run.input.command_line(), approval.note));
    let others = run.steps.iter().filter(|step| step.is_reached() && step.name != approval.name);
    [question].into_iter().chain(others.map(|step| format!("  {}", clean(step.headline())))).collect()
}

/// The run that `input` would make.
async fn compiled(aws: &Aws, input: &Input) -> Option<Run> {
    let key = RunKey { id: Starter::Command.prefix().into(), started: clock::now(), dry: true, branch: None };
    aws.compile(&aws.table().plan(&input.plan).await.ok()?.plan, input.clone(), key, None).await.ok()
}

fn effects(input: &Input, run: Option<&Run>) -> Vec<String> {
    let named = |what: &str, names: &[String]| (!names.is_empty()).then(|| format!("{what}: {}.", names.join(", ")));
    let mut lines = Vec::new();
    if input.ungraceful() {
        lines.push(match (input.action, input.minimum_success_percentage) {
            (Action::Unshift, _) => "--ungraceful returns traffic to the zone without waiting for its capacity.".into(),
            (Action::Restore, _) => "--ungraceful changes nothing in a restore.".into(),
            (_, Some(percent)) => format!("--ungraceful goes on once {percent}% of the capacity is healthy."),
            (_, None) => {
                "--ungraceful goes on short of the target only where the plan sets minimumSuccessPercentage.".into()
            }
        });
        if input.action == Action::Shift {
            lines.push("Traffic moves first, before the other zones have grown.".into());
        }
        let steps = run.iter().flat_map(|run| &run.steps);
        let skipped = steps.clone().filter(|step| step.note == SKIPPED_AS_UNGRACEFUL).map(|step| step.name.clone());
        lines.extend(named("It skips these steps", &skipped.collect_vec()));
        let loses = |it: &Move<'_>| matches!(it.switch, AnySwitch::Database(database) if database.allow_data_loss);
        let losing = steps.clone().flat_map(RunStep::moves).filter(loses).map(|it| it.step.to_owned()).unique();
        lines.extend(named("These databases lose the writes that have not been replicated", &losing.collect_vec()));
        let work = steps.flat_map(RunStep::moves).filter_map(|it| match it.switch {
            AnySwitch::Exclusive(work) => Some(work),
            _ => None,
        });
        let (risked, refused): (Vec<_>, Vec<_>) = work.partition(|step| step.allow_overlap);
        let names = |steps: Vec<&Exclusive>| {
            steps.into_iter().flat_map(|step| &step.resources).map(|it| it.name.clone()).unique().collect_vec()
        };
        let silent = "If the other Region is silent,";
        lines.extend(named(&format!("{silent} this work risks overlap, and may run in both Regions"), &names(risked)));
        lines.extend(named(&format!("{silent} the run fails at this work, which may not overlap"), &names(refused)));
        lines.extend(input.accept_lag.then(|| "--accept-lag sets no limit on how much is lost.".into()));
    }
    let accepted = input.accept.iter().map(|(name, count)| format!("{name} with {count} healthy")).collect_vec();
    lines.extend(named("These pass, even if short of the target", &accepted));
    lines.extend(named("These resources are neither changed nor waited for", &input.skip_resources));
    lines.extend(named("These steps do not run", &input.skip_steps));
    let keeps =
        "--keep-counts returns each minimum and maximum, and lowers no desired count. Autoscaling can then lower it.";
    lines.extend(input.keep_counts.then(|| keeps.into()));
    lines.into_iter().map(clean).collect()
}

/// The run that a `resume` would take over.
async fn resumed(aws: &Aws, plan: &str) -> Option<Run> {
    let table = aws.table();
    let lock = table.get::<Lock>(plan).await.ok()??;
    table.run_to_resume(&lock).await.ok()?
}

async fn cuts(aws: &Aws, input: &Input) -> Result<Vec<String>> {
    let name = begin(aws, Starter::Command, &Input { dry_run: true, ..input.clone() }).await?;
    let execution = loop {
        sleep(POLL).await;
        if let Some(ended) = aws.execution(&name).await?.filter(|it| it.status != Status::Running) {
            break ended;
        }
    };
    ensure!(execution.status == Status::Succeeded, "its dry run failed: {}", execution.cause.unwrap_or_default());
    let (table, missing) = (aws.table(), "its dry run was not stored");
    let key = table.find_run(&name, true).await?.context(missing)?;
    Ok(table.run(&key).await?.context(missing)?.0.cuts())
}
