//! An execution's input. It names a stored plan and never carries ARNs.

mod read;
mod signature;
mod spell;

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use signature::{Purpose, Signature};
pub use spell::{Syntax, quoted};

use crate::{
    error::one_line,
    ids::{Region, Span, Time, stamp},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Activate,
    Deactivate,
    Shift,
    Unshift,
    Restore,
    Drill,
    Prepare,
    Resume,
    Approve,
    Decline,
}

impl Action {
    /// A real move between Regions.
    pub fn is_failover(self) -> bool {
        matches!(self, Self::Activate | Self::Deactivate)
    }

    /// It runs only the scale steps that need no hook, database or traffic step.
    pub fn only_scales(self) -> bool {
        matches!(self, Self::Drill | Self::Prepare)
    }

    /// Its input names the Region that it runs in, with `to`.
    pub fn takes_to(self) -> bool {
        matches!(self, Self::Activate | Self::Prepare)
    }

    /// The action that releases what this one raised.
    pub fn undone_by(self) -> Self {
        if self == Self::Shift { Self::Unshift } else { Self::Restore }
    }

    /// It releases capacity, and raises none.
    pub fn is_release(self) -> bool {
        matches!(self, Self::Restore | Self::Unshift)
    }

    fn takes_force(self) -> bool {
        self.is_failover() || matches!(self, Self::Restore | Self::Resume)
    }

    pub fn is_answer(self) -> bool {
        matches!(self, Self::Approve | Self::Decline)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Graceful,
    Ungraceful,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Input {
    pub plan: String,
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Region>,
    /// How long a `prepare` keeps its capacity.
    #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
    pub lasts: Option<Span>,
    /// A Region for `deactivate`; a zone name or id for `shift`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub away_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum_success_percentage: Option<u32>,
    /// By resource name, how many healthy members are enough.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub accept: BTreeMap<String, u32>,
    /// A database may fail over whatever its lag, past the step's `maximumLag`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accept_lag: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_resources: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_steps: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub force: bool,
    /// A `restore` that lowers no desired count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_counts: bool,
    /// A `restore` of only the preparations whose time is up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expired: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// The approval that an answer is meant for; without it, the one that waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    /// Who says that they started it; nothing proves this. It is left out of an input that is offered for pasting.
    #[serde(default, skip_serializing)]
    pub caller: Option<String>,
    /// The command's proof of who gave it. It is never stored, shown or offered for pasting.
    #[serde(default, skip_serializing)]
    pub signature: Option<Signature>,
}

impl Input {
    const LONGEST_COMMENT: usize = 1024;

    pub fn new(plan: &str, action: Action) -> Self {
        Self {
            plan: plan.into(),
            action,
            to: None,
            lasts: None,
            away_from: None,
            mode: None,
            minimum_success_percentage: None,
            accept: BTreeMap::new(),
            accept_lag: false,
            skip_resources: Vec::new(),
            skip_steps: Vec::new(),
            dry_run: false,
            force: false,
            keep_counts: false,
            expired: false,
            comment: None,
            approval: None,
            caller: None,
            signature: None,
        }
    }

    /// A trigger's input. Its comment says what fired, and when.
    pub fn triggered_by(self, cause: &str, at: Time) -> Self {
        Self { comment: Some(format!("Triggered by {} at {}", one_line(cause, 800), stamp(at))), ..self }
    }

    /// The time that was given to `triggered_by`.
    pub fn triggered_at(&self) -> Option<Time> {
        self.comment.as_ref()?.strip_prefix("Triggered by ")?.rsplit_once(" at ")?.1.parse().ok()
    }

    /// Without the stray spaces and capitals of typing and pasting.
    pub fn trimmed(self) -> Self {
        let own = format!("{}/", self.plan.trim());
        let name = |name: &String| name.trim().strip_prefix(&own).unwrap_or(name.trim()).to_owned();
        let names = |names: &[String]| names.iter().map(name).collect();
        Self {
            plan: self.plan.trim().into(),
            away_from: self.away_from.as_ref().map(|place| place.trim().to_lowercase()),
            accept: self.accept.iter().map(|(it, count)| (name(it), *count)).collect(),
            skip_resources: names(&self.skip_resources),
            skip_steps: names(&self.skip_steps),
            caller: self.caller.as_ref().map(|caller| one_line(caller, 256)).filter(|caller| !caller.is_empty()),
            ..self
        }
    }

    /// The same action for a plan that this one runs. `plans` has that plan's name, and those of the plans that it runs.
    pub fn passed_to(&self, plan: &str, plans: &[String]) -> Self {
        let reaches =
            |name: &&String| name.split_once('/').is_some_and(|(owner, _)| plans.iter().any(|it| it == owner));
        let names = |names: &[String]| names.iter().filter(reaches).cloned().collect();
        let passed = Self {
            to: self.to.clone(),
            lasts: self.lasts,
            away_from: self.away_from.clone(),
            mode: self.mode,
            minimum_success_percentage: self.minimum_success_percentage,
            accept: self.accept.clone().into_iter().filter(|(name, _)| reaches(&name)).collect(),
            accept_lag: self.accept_lag,
            skip_resources: names(&self.skip_resources),
            skip_steps: names(&self.skip_steps),
            dry_run: self.dry_run,
            keep_counts: self.keep_counts,
            comment: Some(format!("{RUN_BY}{}", self.plan)),
            ..Self::new(plan, self.action)
        };
        passed.trimmed()
    }

    /// The way back from `passed_to`: `above`, with the consent and the skipped steps that this one adds.
    pub fn lifted_to(&self, above: Option<&Self>) -> Self {
        let Some(above) = above else { return self.clone() };
        let named = |step: &String| if step.contains('/') { step.clone() } else { format!("{}/{step}", self.plan) };
        let mut lifted = Self { mode: self.mode, accept_lag: self.accept_lag, ..above.clone() };
        lifted.skip_steps.extend(self.skip_steps.iter().map(named).filter(|step| !above.skip_steps.contains(step)));
        lifted
    }

    /// The plan that `passed_to` passed it from.
    pub fn parent(&self) -> Option<&str> {
        self.comment.as_ref()?.strip_prefix(RUN_BY)
    }

    /// The first thing that is wrong with it.
    pub fn fault(&self, syntax: Syntax) -> Option<String> {
        use Action::*;
        let action = self.action;
        let option = |key, fault: &str| format!("{} {fault}", syntax.option(key));
        let lowered = self.minimum_success_percentage.is_some();
        let skips = !self.skip_resources.is_empty() || !self.skip_steps.is_empty();
        let steered = self.mode.is_some() || lowered || skips || self.dry_run;
        let faults = [
            (!is_name(&self.plan), "`plan` is the name of an applied plan".into()),
            (self.to.is_none() && action.takes_to(), option("to", "is missing: the Region that takes the load")),
            (
                self.to.is_some() && !action.takes_to(),
                option(
                    "to",
                    "goes with activate and prepare only; other actions act in the Region where they are started",
                ),
            ),
            (self.lasts.is_some() && action != Prepare, option("for", "goes with prepare only")),
            (!(Span::minutes(1)..=Span::hours(168)).contains(&self.lasts()), option("for", "is 1m to 168h")),
            (self.expired && action != Restore, option("expired", "goes with restore only")),
            (self.away_from.is_none() && action == Deactivate, option("awayFrom", "is missing: the Region to leave")),
            (self.away_from.is_none() && action == Shift, option("awayFrom", "is missing: the zone to leave")),
            (
                self.away_from.is_some() && !matches!(action, Deactivate | Shift),
                option("awayFrom", "goes with deactivate and shift only"),
            ),
            (self.force && !action.takes_force(), option("force", "goes with activate, deactivate and restore only")),
            (self.keep_counts && action != Restore, option("keepCounts", "goes with restore only")),
            (
                self.keep_counts && self.force,
                option("keepCounts", &format!("lowers no count and {} does; give one of them", syntax.option("force"))),
            ),
            (
                !self.accept.is_empty() && (action.is_release() || action.is_answer()),
                option("accept", "goes with activate, deactivate, shift, drill and prepare, or a resume of one"),
            ),
            (
                self.accept_lag && !action.is_failover() && action != Resume,
                option("acceptLag", "goes with activate and deactivate, or a resume of one"),
            ),
            (self.approval.is_some() && !action.is_answer(), option("approval", "goes with approve and decline only")),
            (action.is_answer() && steered, "an answer takes only `approval` and `comment`".into()),
            (self.minimum_success_percentage > Some(99), option("minimumSuccessPercentage", "is 0 to 99")),
            (
                lowered && !self.ungraceful() && action != Resume,
                option(
                    "minimumSuccessPercentage",
                    &format!("applies in ungraceful mode only; add {}", syntax.ungraceful()),
                ),
            ),
            (
                self.comment.as_ref().is_some_and(|comment| comment.chars().count() > Self::LONGEST_COMMENT),
                option("comment", "has at most 1,024 characters"),
            ),
        ];
        let fault = faults.into_iter().find(|(applies, _)| *applies).map(|(_, fault)| fault);
        let left = self.away_from.as_ref().filter(|_| action == Deactivate);
        fault.or_else(|| left?.parse::<Region>().err().map(|fault| format!("awayFrom: {}", one_line(&fault, 200))))
    }

    /// The same input without its faults. None if that would take a guess, such as a missing Region.
    pub fn corrected(&self) -> Option<Self> {
        use Action::*;
        let action = self.action;
        let mut right = self.clone();
        right.force &= action.takes_force() && !self.keep_counts;
        right.keep_counts &= action == Restore;
        right.accept_lag &= action.is_failover() || action == Resume;
        right.accept.retain(|_, _| !action.is_release());
        if self.minimum_success_percentage.is_some() && action != Resume {
            right.mode.get_or_insert(Mode::Ungraceful);
        }
        right.fault(Syntax::Json).is_none().then_some(right)
    }

    pub fn lasts(&self) -> Span {
        self.lasts.unwrap_or(Span::hours(2))
    }

    pub fn ungraceful(&self) -> bool {
        self.mode == Some(Mode::Ungraceful)
    }

    /// A `resume` with these options. Starting the action again would repeat finished hooks.
    pub fn as_resume(self) -> Self {
        let force = self.force && self.action.is_failover();
        Self {
            action: Action::Resume,
            to: None,
            lasts: None,
            expired: false,
            away_from: None,
            force,
            keep_counts: false,
            ..self
        }
    }

    /// This run's input, with what a `resume` asks to change.
    pub fn resumed_by(&self, resume: &Self) -> Self {
        let both = |old: &[String], new: &[String]| {
            old.iter().chain(new.iter().filter(|n| !old.contains(n))).cloned().collect()
        };
        let mode = resume.mode.or(self.mode);
        let earlier_share = self.minimum_success_percentage.filter(|_| mode == Some(Mode::Ungraceful));
        Self {
            mode,
            minimum_success_percentage: resume.minimum_success_percentage.or(earlier_share),
            accept: self.accept.clone().into_iter().chain(resume.accept.clone()).collect(),
            accept_lag: self.accept_lag || resume.accept_lag,
            skip_resources: both(&self.skip_resources, &resume.skip_resources),
            skip_steps: both(&self.skip_steps, &resume.skip_steps),
            dry_run: resume.dry_run,
            force: self.force || resume.force,
            comment: resume.comment.clone().or_else(|| self.comment.clone()),
            caller: resume.caller.clone(),
            ..self.clone()
        }
    }
}

/// As JSON, ready to paste into the console.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

const RUN_BY: &str = "Run by plan ";

pub const LONGEST_NAME: usize = 64;
pub const NAME_RULE: &str = "up to 64 letters, digits, `-`, `_` and `.`, starting with a letter or digit";

/// Names go into commands, keys and shift comments, so they hold nothing that needs quoting.
pub fn is_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}
