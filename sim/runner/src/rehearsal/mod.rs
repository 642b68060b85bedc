//! Plays a scenario's steps in a world of its own.

mod audience;
mod calm;
mod checks;
mod elapse;
mod incident;
mod people;
mod samples;
mod stage;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    fs,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
pub use audience::Audience;
use checks::Mark;
use console::style;
use itertools::Itertools;
use serde_json::{Value, json};
use serde_saphyr::Spanned;
use stage::Stage;
use switchyard_shared::{
    clock,
    ids::{Span, Starter},
};
use switchyard_simulator::{Change, Identity, Snapshot};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    judge::Diary,
    scenario::{Alarms, Item, Scenario, Source, Step, Steps, expect::Expect, invent, plans},
    world::{Console, DEFAULT_REGIONS, Job, Outcome, POLL, Platform, Printing, Settings, World, health_check_delay},
};

pub struct Rehearsal {
    // First, so that commands are stopped before the world that they talk to.
    jobs: Vec<Job>,
    /// Indexes into `jobs`: what is not joined yet, and what expectations are about.
    background: VecDeque<usize>,
    latest: Option<usize>,
    world: World,
    stage: Stage,
    scenario: Scenario,
    audience: Audience,
    region: String,
    /// Who runs the commands.
    identity: Identity,
    original: Snapshot,
    /// The contents of the plans and other files.
    files: Value,
    /// The places, among the simulator's faults, of those that an expectation has said will get no call.
    ruled_out: BTreeSet<usize>,
    mark: Mark,
    /// By Region, how many notices `autoApprove` has read.
    answered: BTreeMap<String, usize>,
    diary: Diary,
    /// The longest that a health check takes to follow a flag.
    health_check_delay: Duration,
}

impl Rehearsal {
    /// Starts a world, sets the stage and applies the plans.
    pub async fn start(platform: &Platform, scenario: &Scenario, audience: Audience) -> Result<Self> {
        let plans: Vec<_> = scenario.plan.0.iter().map(Source::get).try_collect()?;
        let choices = [scenario.regions.clone(), plans.iter().flat_map(|plan| plans::regions(plan)).unique().collect()];
        let regions = choices.into_iter().find(|it| !it.is_empty()).unwrap_or(DEFAULT_REGIONS.map(String::from).into());
        let fleet = match &scenario.fleet {
            Some(fleet) => fleet.get()?.clone(),
            None => invent::fleet(&plans::parse(plans.iter().copied())),
        };
        let managed_resources = scenario.managed_resources.clone();
        let settings = Settings { regions: regions.clone(), schedules: scenario.schedules, managed_resources };
        ensure!(
            !scenario.judged || matches!(platform, Platform::InProcess(_)),
            "a judged scenario cannot be played on ministack or on a real control plane"
        );
        let health_check_delay = health_check_delay(&fleet);
        let world = World::start(platform, fleet, settings).await?;
        let original = world.simulator()?.snapshot();

        let complete = |plan| plans::complete(plan, &regions, &original).context(scenario.name.clone());
        let applied: Vec<_> = plans.into_iter().map(complete).try_collect()?;
        let applied = applied.into_iter().map(|it| (format!("{}.yaml", it["name"].as_str().unwrap_or("plan")), it));
        let mut files = applied.collect_vec();
        let to_apply = files.iter().map(|(name, _)| name.clone()).collect_vec();
        for (name, file) in &scenario.files {
            files.push((name.clone(), if file.is_object() { complete(file)? } else { file.clone() }));
        }
        write(world.folder(), &files)?;
        let plans = plans::parse(files.iter().map(|(_, file)| file));
        let stage = Stage::set(&world, &plans, scenario).await.context(scenario.name.clone())?;

        let mut rehearsal = Self {
            jobs: Vec::new(),
            background: VecDeque::new(),
            latest: None,
            world,
            stage,
            scenario: scenario.clone(),
            audience: Audience::Absent,
            region: regions.last().cloned().unwrap_or_default(),
            identity: Identity::Root,
            original,
            files: files.into_iter().map(|(_, file)| file).collect(),
            ruled_out: BTreeSet::new(),
            mark: Mark::default(),
            answered: BTreeMap::new(),
            diary: Diary::default(),
            health_check_delay,
        };
        for file in to_apply {
            let apply = Step::Run(json!(format!("apply {}", shlex::try_quote(&file)?)));
            rehearsal.perform(&apply, None).await.with_context(|| format!("{}: cannot apply {file}", scenario.name))?;
        }
        rehearsal.mark().await?;
        rehearsal.audience = audience;
        Ok(rehearsal)
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Of the latest command or execution.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.latest.map(|job| self.jobs[job].outcome())
    }

    /// Plays the scenario's own steps, and then checks its faults or, if it is judged, the promises.
    pub async fn play_through(&mut self) -> Result<()> {
        if self.scenario.judged {
            return self.play_and_judge().await?.broken.first().map_or(Ok(()), |broken| Err(anyhow!("{broken}")));
        }
        let steps = self.scenario.steps.clone();
        self.play(&steps).await?;
        self.world.check_functions()?;
        self.world.check_real_clusters()?;
        self.check_faults(&steps)
    }

    /// Stops at the first step that fails, and names its line.
    pub async fn play(&mut self, steps: &Steps) -> Result<()> {
        for (index, step) in steps.iter().enumerate() {
            let judge = match steps.get(index + 1).map(|next| &next.value) {
                Some(Step::Expect(expect)) => Some(&**expect),
                _ => None,
            };
            self.perform(&step.value, judge).await.with_context(|| self.place(Some(step)))?;
            // As in real time, no two steps happen at the same instant.
            sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    }

    fn place(&self, step: Option<&Spanned<Step>>) -> String {
        match step.map_or(0, |step| step.referenced.line()) {
            0 => self.scenario.name.clone(),
            line => format!("{}:{line}", self.scenario.name),
        }
    }

    /// `judge` is the expectation that comes next, if one does. A failure quotes the latest job.
    async fn perform(&mut self, step: &Step, judge: Option<&Expect>) -> Result<()> {
        self.act(step, judge).await.map_err(|error| {
            match self.outcome().map(Outcome::gist).unwrap_or_default().as_str() {
                "" => error,
                text => anyhow!("{error:#}\n\nThe latest command or execution said:\n{text}"),
            }
        })
    }

    async fn act(&mut self, step: &Step, judge: Option<&Expect>) -> Result<()> {
        match step {
            Step::Say(text) => self.audience.hear(text.trim_end()),
            Step::SayTime(text) => {
                self.audience.hear(&format!("{} {}.", text.trim_end(), Span::between(self.mark.at, clock::now())));
            }
            Step::Region(region) => {
                ensure!(self.world.regions().contains(region), "{region} is not one of the scenario's Regions");
                self.region.clone_from(region);
            }
            Step::As(identity) => self.identity.clone_from(identity),
            Step::Run(what) => {
                let json = judge.is_some_and(Expect::reads_json);
                let is_read = json || judge.is_some_and(Expect::reads_text);
                let printing =
                    if is_read || self.audience == Audience::Absent { Printing::Kept } else { Printing::Shown };
                let job = self.launch(what, json, printing).await?;
                self.finish(job, judge).await?;
            }
            Step::Start(what) => {
                let job = self.launch(what, true, Printing::Kept).await?;
                self.background.push_back(job);
            }
            Step::Join => {
                let job = self.background.pop_front().context("nothing was started that is not joined yet")?;
                self.finish(job, judge).await?;
            }
            Step::Stop => {
                let mut running = self.console().executions().await?;
                running.retain(|execution| {
                    let is_by = |starter: Starter| execution.execution_arn.contains(&format!(":{}", starter.prefix()));
                    execution.is_running() && !is_by(Starter::Run) && !is_by(Starter::Plan)
                });
                ensure!(!running.is_empty(), "no execution is running in {}", self.region);
                for execution in running {
                    self.console().stop_execution(&execution.execution_arn).await?;
                }
            }
            Step::Change(change) => {
                self.world.change(change).await?;
                self.diary.changes.push((clock::now(), change.clone()));
            }
            Step::Fault(fault) => self.world.simulator()?.change(Change::AddFault(fault.clone()))?,
            Step::Hooks(hooks) => self.stage.script(hooks)?,
            Step::Alarm(states) => self.sound(states, true).await?,
            Step::SilentAlarm(states) => self.sound(states, false).await?,
            Step::Invoke(function) => {
                self.invoke(function, &stage::event("aws.events", "Scheduled Event", &self.region, json!({}))).await?;
            }
            Step::Event(event) => self.invoke("route-event", event).await?,
            Step::Samples(samples) => samples::seed(&self.world, &self.region, samples).await?,
            Step::Item(item) => self.store(item).await?,
            Step::Unsubscribe => self.world.console(&self.region).unsubscribe_all().await?,
            Step::Elapse(span) => elapse::elapse(&self.world, chrono::TimeDelta::from_std(span.0)?).await?,
            Step::Mark => self.mark().await?,
            Step::Sleep(span) => sleep(span.0).await,
            Step::Wait(wait) => self.wait(wait).await?,
            Step::Skip(span) => self.skip(span.0).await?,
            Step::Try(step) => _ = Box::pin(self.act(step, None)).await,
            Step::Calm => self.calm().await?,
            Step::Expect(expect) => self.check(expect).await?,
            Step::Until(expect) => {
                let began = Instant::now();
                while let Err(error) = self.check(expect).await {
                    self.pause(began).await.with_context(|| format!("{error:#}"))?;
                }
            }
        }
        Ok(())
    }

    async fn sound(&mut self, states: &Alarms, deliver: bool) -> Result<()> {
        self.stage.sound(&self.world, states, deliver, &mut self.diary.alarms).await
    }

    fn console(&self) -> Console {
        self.world.console(&self.region)
    }

    async fn launch(&mut self, what: &Value, json: bool, printing: Printing) -> Result<usize> {
        let job = if let Some(line) = what.as_str() {
            self.audience.show(style(format!("$ switchyard {line}")).bold());
            let mut words = shlex::split(line).context("the command has an open quote")?;
            if json && words.iter().all(|word| word != "--json") {
                words.push("--json".into());
            }
            self.command_as(&self.identity, &words, printing)?
        } else {
            self.audience.show(style(format!("Start execution: {what}")).bold());
            Job::execution(self.console(), what).await?
        };
        self.jobs.push(job);
        Ok(*self.latest.insert(self.jobs.len() - 1))
    }

    async fn finish(&mut self, job: usize, judge: Option<&Expect>) -> Result<()> {
        self.latest = Some(job);
        let began = Instant::now();
        let exit = loop {
            match self.jobs[job].poll().await?.exit {
                Some(exit) => break exit,
                None => self.pause(began).await?,
            }
        };
        ensure!(
            exit == 0 || judge.is_some_and(Expect::judges_the_end),
            "expected success, but the exit code is {exit}"
        );
        self.audience.show(self.jobs[job].outcome().gist());
        Ok(())
    }

    async fn invoke(&self, function: &str, event: &Value) -> Result<()> {
        let invoked = timeout(self.scenario.timeout.0, self.console().invoke(function, event)).await;
        invoked.with_context(|| format!("{function} did not answer"))?.map(drop)
    }

    async fn store(&self, Item { kind, key, body }: &Item) -> Result<()> {
        let mut item = json!({"pk": {"S": kind}, "sk": {"S": key}});
        let (call, field) = if body.is_some() { ("PutItem", "Item") } else { ("DeleteItem", "Key") };
        if let Some(body) = body {
            (item["format"], item["body"]) = (json!({"N": "1"}), json!({"S": body}));
        }
        self.console().table(call, json!({field: item})).await.map(drop)
    }

    /// Between two polls of a step.
    async fn pause(&mut self, began: Instant) -> Result<()> {
        ensure!(began.elapsed() < self.scenario.timeout.0, "gave up after {}", String::from(self.scenario.timeout));
        self.world.check_real_clusters()?;
        if self.scenario.auto_approve {
            self.approve().await?;
        }
        self.audience.watch(POLL, began.elapsed());
        sleep(POLL).await;
        Ok(())
    }
}

/// Text is written as it is, and a plan as JSON.
fn write(folder: &Path, files: &[(String, Value)]) -> Result<()> {
    for (name, content) in files {
        ensure!(!name.contains('/'), "the file name {name} may not hold a slash");
        fs::write(folder.join(name), content.as_str().map_or_else(|| content.to_string(), String::from))?;
    }
    Ok(())
}
