//! A plan's lock in one Region. The record stays after its release, to say what ran last.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::failovers::{Failovers, Moves};
use crate::{
    ids::{Starter, Time},
    input::Action,
    run::{Run, RunKey, Status},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lock {
    /// The latest run to win it.
    pub holder: RunKey,
    pub action: Action,
    /// The news of a run's end can be lost, so false does not prove that the holder is going.
    pub released: bool,
    /// The latest run of each action.
    pub latest: BTreeMap<Action, Tenure>,
    /// The latest `activate` or `deactivate`, until it succeeds, is overtaken or is restored.
    pub open_failover: Option<RunKey>,
    /// The latest `activate` or `deactivate`, however it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failover: Option<RunKey>,
    #[serde(flatten)]
    pub any_failover: Moves,
    #[serde(default)]
    pub deactivations: Moves,
    #[serde(default)]
    pub moving_until: Option<Time>,
    #[serde(default)]
    pub given_up: Option<Time>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved_nothing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tenure {
    pub won: Time,
    pub ended: Option<Time>,
    pub succeeded: bool,
    /// When a run that a trigger started last won: cooldowns count from here.
    pub triggered: Option<Time>,
}

/// Whether a run of `newcomer` may take the lock from one of `holder` that is still going.
pub fn outranks(newcomer: Action, holder: Action) -> bool {
    use Action::*;
    match (newcomer, holder) {
        (_, Activate | Deactivate) => false,
        (Activate | Deactivate, _) => true,
        (_, Shift) => false,
        (Shift, _) => true,
        // The `restore` may be the end of the last preparation.
        (Prepare, Restore) => true,
        _ => false,
    }
}

impl Lock {
    /// Whether `run` may have it even though its holder is still going.
    pub fn yields_to(&self, run: &Run) -> bool {
        self.released || outranks(run.input.action, self.action) || run.resumes.as_ref() == Some(&self.holder)
    }

    /// The run that started after `run`, and that `run` must not undo or take over. An execution can open late.
    pub fn later_than<'a>(&'a self, run: &'a Run) -> Option<&'a RunKey> {
        let outranking = outranks(self.action, run.input.action).then_some(&self.holder);
        outranking.into_iter().chain(&run.resumes).find(|other| other.started > run.key.started)
    }

    pub fn won_by(earlier: Option<&Self>, run: &Run, now: Time) -> Self {
        let action = run.input.action;
        let mut lock = match earlier {
            Some(earlier) => Self { holder: run.key.clone(), action, released: false, ..earlier.clone() },
            None => Self {
                holder: run.key.clone(),
                action,
                released: false,
                latest: BTreeMap::new(),
                open_failover: None,
                failover: None,
                any_failover: Moves::default(),
                deactivations: Moves::default(),
                moving_until: None,
                given_up: None,
                moved_nothing: false,
            },
        };
        // If the last holder never released the lock, assume the earliest end, so that later alarms still start a run.
        for tenure in lock.latest.values_mut() {
            tenure.ended.get_or_insert(tenure.won);
        }
        let triggered = match run.key.starter() {
            Starter::Trigger => Some(now),
            Starter::Plan if run.triggered.is_some() && run.resumes.is_none() => Some(now),
            _ => lock.latest.get(&action).and_then(|tenure| tenure.triggered),
        };
        lock.latest.insert(action, Tenure { won: now, ended: None, succeeded: false, triggered });
        if action.is_failover() {
            lock.open_failover = Some(run.key.clone());
            lock.failover = Some(run.key.clone());
            // If this run moves nothing, that must not hide the act of one that never released the lock.
            lock.moving_until = lock.moving_until.max(lock.any_failover.acted.filter(|_| !lock.moved_nothing));
        }
        lock
    }

    pub fn is_held_by(&self, run: &RunKey) -> bool {
        self.holder == *run && !self.released
    }

    /// The lock once its holder has started a hook, database or traffic step.
    pub fn acting(&self, now: Time) -> Self {
        let mut lock = Self { moved_nothing: false, ..self.clone() };
        lock.note(|moves| moves.acted = moves.acted.max(Some(now)));
        lock
    }

    /// Changes what is on record for the holder's kind of failover.
    fn note(&mut self, change: impl Fn(&mut Moves)) {
        change(&mut self.any_failover);
        if self.action == Action::Deactivate {
            change(&mut self.deactivations);
        }
    }

    /// The lock once a concluded run has let go; None if that run does not hold it.
    pub fn released_by(&self, run: &Run) -> Option<Self> {
        let outcome = run.outcome.as_ref().filter(|_| self.is_held_by(&run.key))?;
        let succeeded = outcome.status == Status::Succeeded;
        let mut lock = Self { released: true, ..self.clone() };
        let tenure = lock.latest.get_mut(&self.action)?;
        tenure.ended = Some(outcome.ended);
        tenure.succeeded = succeeded;
        if self.action.is_failover() {
            // If it is still set, this run has not acted.
            lock.moved_nothing = !succeeded && (self.moved_nothing || run.moved_nothing());
        }
        if !run.moved_nothing() || succeeded {
            let moves = run.steps.iter().filter(|step| step.work.moves_load() && step.began.is_some());
            lock.moving_until = moves.map(|step| step.ended.unwrap_or(outcome.ended)).chain(self.moving_until).max();
        }

        match self.action {
            Action::Activate | Action::Deactivate if succeeded => {
                lock.open_failover = None;
                if !run.has_moves() {
                    lock = lock.acting(outcome.ended);
                }
                if !run.skipped_its_moves() {
                    lock.note(|moves| moves.completed = Some(run.origin.started));
                }
            }
            Action::Activate | Action::Deactivate if run.overtaken => lock.open_failover = None,
            Action::Restore if succeeded && !run.input.expired => {
                lock.open_failover = None;
                let is_unfinished = self.latest_failover().is_some_and(|tenure| !tenure.succeeded);
                if is_unfinished && (run.input.force || !run.cuts().is_empty()) {
                    lock.given_up = Some(outcome.ended);
                }
            }
            _ => {}
        }
        Some(lock)
    }

    fn failover_tenures(&self) -> impl Iterator<Item = &Tenure> {
        self.latest.iter().filter(|(action, _)| action.is_failover()).map(|(_, tenure)| tenure)
    }

    fn latest_failover(&self) -> Option<&Tenure> {
        self.failover_tenures().max_by_key(|tenure| tenure.won)
    }

    /// When the latest failover here ended, or began if it has not ended.
    pub fn last_failover(&self) -> Option<Time> {
        self.latest_failover().map(|tenure| tenure.ended.unwrap_or(tenure.won))
    }

    pub fn failovers(&self) -> Failovers {
        Failovers {
            any: self.any_failover,
            deactivations: self.deactivations,
            begun: self.latest_failover().map(|tenure| tenure.won),
            triggered: self.failover_tenures().filter_map(|tenure| tenure.triggered).max(),
            moving_until: self.moving_until,
            given_up: self.given_up,
            moved_nothing: self.moved_nothing,
        }
    }
}
