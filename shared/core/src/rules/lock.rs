//! A plan's lock in one Region. The record stays after its release, to say what ran last.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Starter, Time},
    input::Action,
    run::{AnySwitch, Run, RunKey, RunStep, State, Status},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    /// The latest run to win it.
    pub holder: RunKey,
    pub action: Action,
    pub released: bool,
    /// The latest run of each action.
    pub latest: BTreeMap<Action, Tenure>,
    /// When the latest `activate` or `deactivate` that succeeded began, counting the runs that it resumed.
    pub completed_failover: Option<Time>,
    /// The latest of them, until it succeeds or is restored.
    pub open_failover: Option<RunKey>,
    /// When the latest failover that may have moved data or traffic ended, whether or not it succeeded.
    #[serde(default)]
    pub moved_load: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tenure {
    pub won: Time,
    pub ended: Option<Time>,
    pub succeeded: bool,
    /// When a run that a trigger started last won: cooldowns count from here.
    pub triggered: Option<Time>,
    /// It, or a run that it resumed, showed that the load is to stay here: DNS moved, or a release kept the counts.
    #[serde(default)]
    pub keeps_load: bool,
}

/// A failover may take the lock from a shift, and either may take it from any other action. A preparation may take
/// it from a `restore`, which may be the end of the last one.
pub fn outranks(newcomer: Action, holder: Action) -> bool {
    let rank = |action: Action| (action.is_failover(), action == Action::Shift);
    rank(newcomer) > rank(holder) || (newcomer, holder) == (Action::Prepare, Action::Restore)
}

impl Lock {
    /// Whether `run` may have it even though its holder is still running.
    pub fn yields_to(&self, run: &Run) -> bool {
        self.released || outranks(run.input.action, self.action) || run.resumes.as_ref() == Some(&self.holder)
    }

    pub fn won_by(earlier: Option<&Self>, run: &Run, now: Time) -> Self {
        let action = run.input.action;
        let mut latest = earlier.map(|lock| lock.latest.clone()).unwrap_or_default();
        // If the last holder never released the lock, assume the earliest end, so that later alarms still start a run.
        latest.values_mut().for_each(|tenure| tenure.ended = tenure.ended.or(Some(tenure.won)));
        let triggered =
            (run.key.starter() == Starter::Trigger).then_some(now).or_else(|| latest.get(&action)?.triggered);
        let keeps_load = run.resumes.is_some() && latest.get(&action).is_some_and(|earlier| earlier.keeps_load);
        latest.insert(action, Tenure { won: now, ended: None, succeeded: false, triggered, keeps_load });
        let completed_failover = earlier.and_then(|lock| lock.completed_failover);
        let open_failover = action.is_failover().then(|| run.key.clone()).or_else(|| earlier?.open_failover.clone());
        let moved_load = earlier.and_then(|lock| lock.moved_load);
        Self { holder: run.key.clone(), action, released: false, latest, completed_failover, open_failover, moved_load }
    }

    /// The lock once a concluded run has let go; None if that run does not hold it.
    pub fn released_by(&self, run: &Run) -> Option<Self> {
        let outcome = run.outcome.as_ref().filter(|_| self.holder == run.key && !self.released)?;
        let mut lock = Self { released: true, ..self.clone() };
        let tenure = lock.latest.get_mut(&self.action)?;
        (tenure.ended, tenure.succeeded) = (Some(outcome.ended), outcome.status == Status::Succeeded);
        let is_dns = |step: &&RunStep| step.switch().is_some_and(|work| matches!(work.switch, AnySwitch::Dns(_)));
        tenure.keeps_load |= run.keeps_counts()
            || run.input.expired
            || run.steps.iter().filter(is_dns).any(|it| it.state() == State::Ready);
        if run.steps.iter().any(|step| step.work.moves_load() && step.began.is_some()) {
            lock.moved_load = Some(outcome.ended);
        }
        if tenure.succeeded && self.action.is_failover() {
            lock.completed_failover = Some(run.origin.started);
        }
        if tenure.succeeded && (self.action.is_failover() || (self.action == Action::Restore && !run.input.expired)) {
            lock.open_failover = None;
        }
        Some(lock)
    }

    /// The latest failover here did not move DNS, and a `restore` has since lowered what it raised.
    pub fn gave_up_failover(&self) -> bool {
        let failovers = self.latest.iter().filter(|(action, _)| action.is_failover()).map(|(_, tenure)| tenure);
        let latest = failovers.max_by_key(|tenure| tenure.won).zip(self.latest.get(&Action::Restore));
        latest.is_some_and(|(failover, restore)| {
            let is_kept = failover.succeeded || failover.keeps_load || restore.keeps_load;
            !is_kept && restore.succeeded && restore.won > failover.won
        })
    }

    /// The latest that a failover here may have moved the load, whether or not it succeeded.
    pub fn last_failover(&self) -> Option<Time> {
        let failovers = self.latest.iter().filter(|(action, _)| action.is_failover());
        failovers.map(|(_, tenure)| tenure.ended.unwrap_or(tenure.won)).max()
    }
}
