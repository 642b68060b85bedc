//! A switch is a step that puts one thing into a wanted state: it reads, decides, writes, and polls until that shows.
//! Each kind implements `Switch`, and one driver serves them all.

mod alarms;
mod database;
mod dns;
mod driver;
mod exclusive;
mod forecast;
mod intent;
mod live;
mod routing;
mod trial;

pub use database::Lag;
pub use driver::poll;
pub use exclusive::HealthQuestion;
pub use forecast::{About, Forecast, Obstacle, Question};
pub use intent::{Intent, Reply};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use trial::poll_trial;

use crate::{
    error::{Error, ErrorName, Result},
    ids::{Deployment, Region, Span, Starter, Time},
    input::{Action, Input, Syntax},
    observer::Observer,
    plan::Plan,
    rules::live::Shown,
    run::{AnySwitch, Change, Run, RunKey},
};

// The handlers run on one thread, so no caller needs these futures to be `Send`.
#[expect(async_fn_in_trait)]
pub trait Switch {
    type Seen;
    /// Stored in intents.
    type Write: Clone + PartialEq + Serialize + DeserializeOwned;

    /// AWS's codes for a refusal after which the next poll decides again. Any other refusal fails the step.
    const PASSING_REFUSALS: &[&str];

    /// Names what it writes to, in any plan. Its intents are stored under this key.
    fn subject(&self) -> String;

    /// `sent` is every write to the subject from this Region that is on record, oldest first.
    async fn read(&self, observer: &Observer<'_>, sent: &[Intent<Self::Write>], at: &Situation) -> Result<Self::Seen>;

    /// Pure. The driver sends every `Write` that this returns, so a write that may not be repeated must be looked for
    /// in `sent`.
    fn decide(&self, seen: &Self::Seen, sent: &[Intent<Self::Write>], at: &Situation) -> Decision<Self::Write>;

    /// A transient error, other than throttling, means that AWS may have taken the write. Any other is a refusal.
    async fn write(&self, observer: &Observer<'_>, write: &Self::Write, at: &Situation) -> Result<()>;

    /// Whether a failover to this Region would work.
    async fn check(&self, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>>;

    /// Where it shows the writer or the customers to be. None for a kind that shows nothing of that.
    async fn shown(
        &self,
        observer: &Observer<'_>,
        sent: &[Intent<Self::Write>],
        at: &Situation,
    ) -> Result<Option<Shown>>;

    /// Asked only when a run's step would otherwise be done: what it must still wait for.
    async fn unready(&self, _: &Observer<'_>, _: &Situation) -> Result<Option<String>> {
        Ok(None)
    }

    /// How long a refusal that is not a passing one is tried again, before it fails the step.
    fn retries_for(&self, _refusal: &Error) -> Span {
        Span(0)
    }

    /// Whether a hook that ran first could do away with a refusal of what was seen.
    fn hook_may_help(&self, _: &Self::Seen) -> bool {
        false
    }
}

/// Each text says what stands, or what the step waits for.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision<W> {
    Done(String),
    /// Done once every poll for this long has decided so.
    DoneAfter(Span, String),
    /// As `DoneAfter(least, ..)`, but a better end may come. The step waits for it until `most`, or its time-out.
    Settling {
        least: Span,
        most: Span,
        state: String,
    },
    Wait(String),
    /// As `Wait`, when the read shows that AWS took this recovery's latest write.
    UnderWay(String),
    /// The changes are its lines in a dry run and in the report.
    Write(W, Vec<Change>),
    /// Fails the step with `SwitchRefused`. The text ends with the way out.
    Refuse(String),
}

/// One result of a check.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The check's name, such as `replication`.
    pub check: &'static str,
    pub grade: Grade,
    pub message: String,
}

/// All but `Ok` hold the fix.
#[derive(Clone, Debug, PartialEq)]
pub enum Grade {
    Ok,
    /// Not judged.
    Skip(String),
    Warn(String),
    Fail(String),
}

impl Grade {
    pub fn of(self, check: &'static str, message: impl Into<String>) -> Verdict {
        Verdict { check, grade: self, message: message.into() }
    }
}

/// What a switch may know of its run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Situation {
    pub deployment: Deployment,
    pub other_region: Region,
    pub input: Input,
    /// As the run's.
    #[serde(skip)]
    pub typed_above: Option<Box<Input>>,
    pub run: RunKey,
    /// The first run in a chain of resumes. Together they are one recovery.
    pub origin: RunKey,
    /// The step's name. Empty where there is no run.
    #[serde(default)]
    pub step: String,
    /// When the step began in this run.
    pub began: Time,
    /// From before the read, so that what is seen is at least this new.
    pub now: Time,
    /// Someone waits for the answer, or it is asked every minute, so it asks little and waits briefly.
    pub is_glance: bool,
    /// The other Region did not answer the run's last question.
    pub other_was_silent: bool,
}

impl Situation {
    pub fn of(run: &Run, index: usize, now: Time) -> Result<Self> {
        Ok(Self {
            deployment: run.deployment.clone(),
            other_region: run.other_region.clone().ok_or_else(one_region)?,
            input: run.input.clone(),
            typed_above: run.typed_above.clone(),
            run: run.key.clone(),
            origin: run.origin.clone(),
            step: run.steps[index].name.clone(),
            began: run.steps[index].began.unwrap_or(now),
            now,
            is_glance: false,
            other_was_silent: run.other_was_silent(),
        })
    }

    /// For `check` and `status`: as in a dry run of `activate` that starts now.
    pub fn without_run(plan: &Plan, deployment: &Deployment, now: Time) -> Result<Self> {
        let run = RunKey { id: Starter::Command.prefix().into(), started: now, dry: true, branch: None };
        Ok(Self {
            deployment: deployment.clone(),
            other_region: plan.other_region(&deployment.region).cloned().ok_or_else(one_region)?,
            input: Input { to: Some(deployment.region.clone()), ..Input::new(&plan.name, Action::Activate) },
            typed_above: None,
            origin: run.clone(),
            run,
            step: String::new(),
            began: now,
            now,
            is_glance: false,
            other_was_silent: false,
        })
    }

    pub fn here(&self) -> &Region {
        &self.deployment.region
    }

    /// How to start `input` here. It follows the word "run".
    pub fn offer(&self, input: &Input) -> String {
        Syntax::of(&self.run.id).offer(&input.lifted_to(self.typed_above.as_deref()), &self.deployment)
    }

    /// The input that goes on from here. A dry run cannot be resumed, so for one it is its own input.
    pub fn going_on(&self) -> Input {
        if self.run.dry && self.run == self.origin {
            self.input.clone()
        } else {
            Input { dry_run: self.run.dry, ..Input::new(&self.input.plan, Action::Resume) }
        }
    }
}

fn one_region() -> Error {
    ErrorName::InvalidInput.because("the step needs a plan with two Regions")
}

/// Evaluates `$body` with `$switch` bound to the kind inside `$any`.
macro_rules! with_kind {
    ($any:expr, $switch:ident => $body:expr) => {
        match $any {
            AnySwitch::Database($switch) => $body,
            AnySwitch::Dns($switch) => $body,
            AnySwitch::RoutingControls($switch) => $body,
            AnySwitch::Exclusive($switch) => $body,
            AnySwitch::Alarms($switch) => $body,
        }
    };
}

/// A plan's switches in a Region, each with its step's name.
pub fn all_in<'p>(plan: &'p Plan, region: &Region) -> Vec<(&'p str, AnySwitch)> {
    let steps = plan.all_steps().filter(|step| step.runs_in(region));
    steps.filter_map(|step| Some((step.name.as_str(), AnySwitch::of(step.kind()?, plan)?))).collect()
}

/// Logs the writes that the step at `index` would send, and returns its note.
pub async fn dry_run(any: &AnySwitch, observer: &Observer<'_>, run: &mut Run, index: usize) -> Result<String> {
    with_kind!(any, switch => driver::dry_run(switch, observer, run, index).await)
}

pub async fn check(any: &AnySwitch, observer: &Observer<'_>, at: &Situation) -> Result<Vec<Verdict>> {
    with_kind!(any, switch => switch.check(observer, at).await)
}

async fn shown(any: &AnySwitch, observer: &Observer<'_>, at: &Situation) -> Result<Option<Shown>> {
    with_kind!(any, switch => driver::shown(switch, observer, at).await)
}

async fn try_out(any: &AnySwitch, observer: &Observer<'_>, at: &Situation, after_hook: bool) -> Result<()> {
    with_kind!(any, switch => driver::try_out(switch, observer, at, after_hook).await)
}
