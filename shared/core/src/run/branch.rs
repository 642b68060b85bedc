//! Steps side by side. Each such step is a *branch*: a small run with its own item and its own execution, so it has its
//! own pace and history, and no other step can delay it. The whole run is read by merging its branches into it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Failure, Run, RunKey, RunStep, Work};
use crate::{
    ids::{Starter, Time, fingerprint},
    plan::needs::Needs,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    /// Each step needs the one before it, and one execution runs them all.
    #[default]
    OneByOne,
    /// `going` has the steps whose branches are running or may start.
    SideBySide { needs: Needs, going: Vec<usize> },
    /// The last step is the branch's own. Those before it are copies of the scale steps that it may check again.
    /// `places` says where each stands in the whole run.
    Branch { places: Vec<usize>, created: Time },
}

impl RunKey {
    /// The key of the whole run, which holds the lock.
    pub fn whole(&self) -> Self {
        Self { branch: None, ..self.clone() }
    }
}

impl Run {
    /// Makes the steps go side by side, unless `needs` puts those that are left in one line anyway.
    pub(super) fn order_by(&mut self, needs: Needs) {
        let to_do = (0..needs.len()).filter(|index| self.steps[*index].ended.is_none());
        if !to_do.tuple_windows().all(|(earlier, later)| needs[later].contains(&earlier)) {
            self.order = Order::SideBySide { needs, going: Vec::new() };
            self.merge(&[]);
        }
    }

    /// The steps whose branches are running or may start.
    pub fn going(&self) -> &[usize] {
        match &self.order {
            Order::SideBySide { going, .. } if self.outcome.is_none() && self.halted.is_none() => going,
            Order::SideBySide { .. } | Order::OneByOne | Order::Branch { .. } => &[],
        }
    }

    /// Where one of this run's steps stands in the whole run.
    pub fn place_of(&self, index: usize) -> usize {
        match &self.order {
            Order::Branch { places, .. } => places[index],
            Order::OneByOne | Order::SideBySide { .. } => index,
        }
    }

    /// A new branch for one of the steps that are `going`.
    pub fn branch(&self, index: usize, now: Time) -> Self {
        let needs = match &self.order {
            Order::SideBySide { needs, .. } if self.steps[index].work.rechecks() => needs[index].clone(),
            _ => Default::default(),
        };
        let places = needs.into_iter().filter(|need| self.steps[*need].can_be_rechecked()).chain([index]).collect_vec();
        Self {
            key: RunKey { branch: Some(index), ..self.key.clone() },
            steps: places.iter().map(|place| self.steps[*place].clone()).collect(),
            order: Order::Branch { places, created: now },
            invocations: 0,
            ..self.clone()
        }
    }

    /// The name of a branch's execution. Step Functions starts each name only once.
    pub fn branch_name(&self) -> String {
        let own = self.steps.last().map_or("", |step| &step.name);
        format!("{}{own:.48}-{}", Starter::Run.prefix(), fingerprint(&self.key.text()))
    }

    /// Fails the step that is under way, if any. For a function or an execution that ended without doing so.
    pub fn fail_current(&mut self, failure: Failure, now: Time) {
        if let Some(index) = self.position() {
            self.steps[index].begin(now);
            self.steps[index].fail(failure.error.because(failure.cause), now);
        }
    }

    /// Takes in what the branches have stored, and works out which steps are now going.
    pub fn merge(&mut self, branches: &[Self]) {
        let mut rechecks = Vec::new();
        for branch in branches {
            let Some((own, copies)) = branch.steps.split_last() else { continue };
            self.steps[branch.place_of(copies.len())] = own.clone();
            rechecks.extend(copies.iter().enumerate().map(|(index, copy)| (branch.place_of(index), copy)));
            self.asked = self.asked.max(branch.asked);
            self.overtaken |= branch.overtaken;
            self.stored = self.stored.max(branch.stored);
            self.resampled |= branch.resampled;
            if self.outcome.is_none() && (self.halted.is_none() || branch.overtaken) {
                self.halted.clone_from(&branch.halted);
            }
        }
        // The latest check of a scale step is the one to show, unless another check has failed.
        for (place, copy) in rechecks {
            let rank = |step: &RunStep| (step.stops_run(), step.clock);
            if rank(copy) > rank(&self.steps[place]) {
                self.steps[place] = copy.clone();
            }
        }

        let Order::SideBySide { needs, going } = &mut self.order else { return };
        let branch_of = |index| branches.iter().find(|branch| branch.key.branch == Some(index));
        let has_passed = |step: &RunStep| step.ended.is_some() && !step.stops_run();
        // An approval has passed only once its branch has checked the capacity again.
        let passed = (self.steps.iter().enumerate())
            .map(|(index, step)| match branch_of(index) {
                Some(branch) => branch.steps.iter().all(has_passed) && !step.stops_run(),
                None => has_passed(step),
            })
            .collect_vec();
        let is_going = |index: &usize| match branch_of(*index) {
            Some(branch) => branch.position().is_some(),
            None => self.steps[*index].ended.is_none() && needs[*index].iter().all(|need| passed[*need]),
        };
        *going = (0..needs.len()).filter(is_going).collect();
    }
}

impl Work {
    /// It may check the scale steps that it needs again.
    fn rechecks(&self) -> bool {
        self.moves_load() || matches!(self, Self::Approval(_))
    }
}
