//! A run with all its resumes, and the plans that they ran.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    aws::Aws,
    ids::Time,
    run::{Run, RunStep, State, Status},
};

use super::{
    Report,
    history::{History, SAME_RECOVERY_WITHIN},
    was_taken_over,
};
use crate::{aws::execution::settled, views::draft::plan_text};

#[derive(Serialize)]
pub struct Incident {
    /// Its verdict is the incident's.
    #[serde(flatten)]
    pub latest: Report,
    /// Oldest first.
    pub earlier: Vec<Report>,
    /// A resume uses the plan as it is applied then, so there may be several.
    pub plans: Vec<RanPlan>,
    /// The runs of the plans that it ran, at any depth.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Incident>,
    /// The run of `latest`.
    #[serde(skip)]
    pub last: Run,
    /// The names of its runs, and of its children's, that the table no longer has.
    #[serde(skip)]
    pub expired: Vec<String>,
}

#[derive(Serialize)]
pub struct RanPlan {
    pub hash: String,
    /// None if it was not stored.
    pub text: Option<String>,
}

impl Incident {
    pub async fn around(aws: &Aws, named: Run, history: &History) -> Result<Self> {
        let mut all = vec![Self::of_one_plan(aws, named, history).await?];
        let (mut done, mut expired) = (0, Vec::new());
        while let Some(incident) = all.get(done) {
            // The latest first, since a child's last run leads to its earlier ones.
            let calls = incident.runs().rev().flat_map(|(_, run)| &run.steps).filter_map(RunStep::plan_call);
            for key in calls.filter_map(|call| call.run.clone()).collect_vec() {
                if all.iter().flat_map(Self::runs).any(|(_, run)| run.key == key) {
                    continue;
                }
                match history.run(aws, &key).await? {
                    Some(run) => all.push(Self::of_one_plan(aws, run, history).await?),
                    None => expired.push(key.id),
                }
            }
            done += 1;
        }
        let expired = all.iter().flat_map(|it| it.expired.clone()).chain(expired).unique().collect();
        let root = all.remove(0);
        Ok(Self { children: all, expired, ..root })
    }

    async fn of_one_plan(aws: &Aws, named: Run, history: &History) -> Result<Self> {
        let (table, named) = (aws.table(), settled(aws, named).await?);
        let resume = if named.key.dry { None } else { table.latest_resume(&named.origin).await? };
        let resume = match resume.filter(|resume| resume.started > named.key.started) {
            Some(key) => history.run(aws, &key).await?,
            None => None,
        };
        let mut chain = Chain::up_to(aws, resume.unwrap_or_else(|| named.clone()), history).await?;
        // A resume that never took the lock is in no later chain.
        if chain.runs().all(|run| run.key != named.key) {
            chain = Chain::up_to(aws, named, history).await?;
        }

        let mut plans = Vec::new();
        for hash in chain.runs().map(|run| run.plan_hash.clone()).unique().collect_vec() {
            let text = table.plan_that_ran(&hash).await?.map(|plan| plan_text(&plan, &[])).transpose()?;
            plans.push(RanPlan { hash, text });
        }
        let report = |run| Report::new(Some(run), None);
        Ok(Self {
            latest: report(chain.last.clone()),
            earlier: chain.earlier.into_iter().map(report).collect(),
            plans,
            children: Vec::new(),
            last: chain.last,
            expired: chain.expired.into_iter().collect(),
        })
    }

    /// Each run, oldest first.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = (&Report, &Run)> {
        self.earlier.iter().chain([&self.latest]).filter_map(|report| Some((report, report.run()?)))
    }

    /// The oldest run that the table still has.
    pub fn first(&self) -> &Run {
        self.earlier.iter().find_map(Report::run).unwrap_or(&self.last)
    }

    /// Itself, and the plans that it ran.
    pub fn family(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.children)
    }

    /// `run` is one of its own, or of a plan that it ran.
    pub fn was_taken_over(&self, run: &Run) -> bool {
        was_taken_over(run, self.family().flat_map(Self::runs).map(|(_, run)| run))
    }

    /// The runs that did all that its failed failover had left to do: those of its plans, resumed separately.
    /// Empty if anything is still left.
    pub fn finishers(&self) -> Vec<&Run> {
        let has_status = |run: &Run, status| run.outcome.as_ref().is_some_and(|outcome| outcome.status == status);
        if !self.last.input.action.is_failover() || !has_status(&self.last, Status::Failed) {
            return Vec::new();
        }
        let finisher = |step: &RunStep| {
            let followed = step.plan_call()?.run.as_ref()?;
            let child = self.children.iter().find(|child| child.runs().any(|(_, run)| run.key == *followed))?;
            (child.last.key != *followed && has_status(&child.last, Status::Succeeded)).then_some(&child.last)
        };
        let left = self.last.steps.iter().filter(|step| step.state() < State::Ready);
        left.map(finisher).collect::<Option<_>>().unwrap_or_default()
    }

    /// When the last of its `finishers` ended.
    pub fn finished_by_its_plans(&self) -> Option<Time> {
        self.finishers().iter().filter_map(|run| Some(run.outcome.as_ref()?.ended)).max()
    }

    /// Its last run failed or was stopped, and nothing has done the rest.
    pub fn is_unfinished(&self) -> bool {
        self.latest.status == Status::Failed && self.finishers().is_empty()
    }

    /// A `plan` step passes at once on a failover that still stands, which may be months old.
    pub fn is_from_before(&self, parent: &Self) -> bool {
        let began = parent.first().origin.started;
        self.last.outcome.as_ref().is_some_and(|outcome| outcome.ended + SAME_RECOVERY_WITHIN < began)
    }

    /// The runs of every plan in this recovery, oldest first.
    pub fn all_runs(&self) -> Vec<&Run> {
        let runs = self.family().filter(|it| !it.is_from_before(self)).flat_map(Self::runs).map(|(_, run)| run);
        runs.unique_by(|run| run.key.text()).sorted_by_key(|run| run.key.started).collect()
    }

    /// Each version of each plan that ran, with the plan's name.
    pub fn versions(&self) -> Vec<(&str, &RanPlan)> {
        let versions = self.family().flat_map(|it| it.plans.iter().map(|plan| (it.last.input.plan.as_str(), plan)));
        versions.unique_by(|(_, plan)| plan.hash.clone()).collect()
    }

    /// As options name it: `orders-db`, or `core/orders-db` in a plan that this one ran.
    pub fn name_in(&self, run: &Run, name: &str) -> String {
        if run.input.plan == self.last.input.plan { name.into() } else { format!("{}/{name}", run.input.plan) }
    }
}

impl RanPlan {
    pub const MISSING: &str = "Its text was not stored.";
}

/// A run, and those that it went on from.
struct Chain {
    /// Oldest first.
    earlier: Vec<Run>,
    last: Run,
    /// The name of the run at which it breaks off.
    expired: Option<String>,
}

impl Chain {
    async fn up_to(aws: &Aws, last: Run, history: &History) -> Result<Self> {
        let before = |run: &Run| run.resumes.clone().or_else(|| history.attempt_before(run));
        let mut next = before(&last).filter(|_| !last.key.dry);
        let mut earlier = Vec::new();
        while let Some(key) = next {
            let Some(run) = history.run(aws, &key).await? else {
                return Ok(Self { earlier, last, expired: Some(key.id) });
            };
            next = before(&run);
            earlier.insert(0, run);
        }
        Ok(Self { earlier, last, expired: None })
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.earlier.iter().chain([&self.last])
    }
}
