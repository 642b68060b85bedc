//! What a run is allowed to put at risk. People who signed for one run did not sign for a resume that risks more.

use std::fmt;

use itertools::Itertools;

use super::{AnySwitch, Change, Run, RunStep};
use crate::{
    ids::{Arn, Span},
    input::Input,
};

/// How the change of a write that can lose data ends.
pub const WITHOUT_UNREPLICATED: &str = "without what was not replicated";
/// The change by which exclusive work starts while the other Region's may still run.
pub const STOP_IS_OWED: &str = "to be stopped as soon as Switchyard can";
/// As runs that are still stored have it.
const EARLIER_STOP_IS_OWED: &str = "its stop is owed";
/// Follows the other Region's side, in what that change had before.
pub const NOT_SEEN_STOPPED: &str = ": not seen stopped";

/// What one write has put at risk.
#[derive(Debug, PartialEq)]
pub enum RiskTaken<'a> {
    /// A database was made the writer without the writes that it lacked.
    Loss(RecordedLag<'a>),
    /// Exclusive work was started before `partner`, such as `cron in us-east-1`, was seen stopped.
    Overlap { partner: &'a str },
}

/// A database's lag when its failover was sent.
#[derive(Debug, PartialEq)]
pub enum RecordedLag<'a> {
    /// Such as `800ms` and `40s old`.
    Known {
        figure: &'a str,
        age: &'a str,
    },
    Unknown {
        why: &'a str,
    },
    Missing,
}

impl Change {
    /// A run stores its writes as words, and is kept for 400 days. So this must go on reading every release's words.
    pub fn risk(&self) -> Option<RiskTaken<'_>> {
        if self.after == STOP_IS_OWED || self.after == EARLIER_STOP_IS_OWED {
            return Some(RiskTaken::Overlap { partner: self.before.trim_end_matches(NOT_SEEN_STOPPED) });
        }
        let lag = self.before.split_once(", lag ").and_then(|(_, lag)| lag.strip_suffix(')')?.split_once(" ("));
        let lag = match lag {
            Some(("unknown", why)) => RecordedLag::Unknown { why },
            Some((figure, age)) => RecordedLag::Known { figure, age },
            None => RecordedLag::Missing,
        };
        self.after.ends_with(WITHOUT_UNREPLICATED).then_some(RiskTaken::Loss(lag))
    }
}

impl fmt::Display for RiskTaken<'_> {
    /// It follows the step's name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LOSES: &str = "loses the writes that were not replicated";
        match self {
            Self::Loss(RecordedLag::Known { figure, age }) => write!(f, "{LOSES}, with lag {figure} ({age})"),
            Self::Loss(RecordedLag::Unknown { why }) => write!(f, "{LOSES}, with lag unknown ({why})"),
            Self::Loss(RecordedLag::Missing) => f.write_str(LOSES),
            Self::Overlap { partner } => write!(f, "may run in both Regions ({partner}{NOT_SEEN_STOPPED})"),
        }
    }
}

impl Run {
    /// What its writes have put at risk, or in a dry run would. Each begins with its step's name.
    ///
    /// That includes the runs that it resumes, and those that its `plan` steps follow.
    pub fn risks_taken(&self) -> Vec<String> {
        let changes = self.steps.iter().flat_map(|step| step.changes().iter().map(move |change| (&step.name, change)));
        let own = changes.filter_map(|(step, change)| Some(format!("{step} {}", change.risk()?)));
        let followed = self.steps.iter().filter_map(RunStep::plan_call).flat_map(|call| call.risks_taken.clone());
        self.earlier_risks.iter().cloned().chain(own).chain(followed).unique().collect()
    }
}

#[derive(PartialEq)]
enum Risk {
    /// The writes of a database that have not been replicated. With no limit, however many they are.
    Data { database: String, limit: Option<Span> },
    /// This work may run in both Regions at once.
    Overlap(Vec<Arn>),
}

impl Risk {
    fn of(input: &Input, switch: &AnySwitch) -> Vec<Self> {
        match switch {
            AnySwitch::Database(database) if database.allow_data_loss && input.ungraceful() => vec![Self::Data {
                database: database.identity(),
                limit: database.maximum_lag.filter(|_| !input.accept_lag),
            }],
            AnySwitch::Exclusive(work) if work.allow_overlap && input.ungraceful() => {
                work.resources.iter().map(|it| Self::Overlap(it.arns.iter().cloned().sorted().collect())).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_within(&self, accepted: &Self) -> bool {
        match (self, accepted) {
            (Self::Data { database, limit }, Self::Data { database: same, limit: accepted }) => {
                database == same && accepted.is_none_or(|accepted| limit.is_some_and(|limit| limit <= accepted))
            }
            (Self::Data { .. } | Self::Overlap(_), _) => self == accepted,
        }
    }
}

fn risks(input: &Input, steps: &[RunStep]) -> Vec<Risk> {
    steps.iter().flat_map(RunStep::moves).flat_map(|it| Risk::of(input, it.switch)).collect()
}

/// Whether `steps`, run with `input`, risk anything that `earlier` did not. A changed plan counts as a new option does.
pub fn newly_risks(earlier: &Run, input: &Input, steps: &[RunStep]) -> bool {
    let accepted = risks(&earlier.input, &earlier.steps);
    risks(input, steps).iter().any(|risk| !accepted.iter().any(|it| risk.is_within(it)))
}
