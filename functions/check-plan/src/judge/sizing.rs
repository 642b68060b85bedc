//! A scale step's resource: whether its samples give a sound target.

use itertools::Itertools;
use switchyard_shared::{
    error::{ErrorName, Result},
    ids::{Arn, Span},
    input::{Action, Input},
    kinds::Metric,
    observer::Growth,
    plan::PlanResource,
    rules::{
        outlook::Outlook,
        peak::{Holds, Sample, Series},
        target,
    },
    run::ResourceStatus,
};

use super::{Judgement, Review, fail, ok, skip, unusable, warn};
use crate::report::Level;

/// The sampler stores an unchanged count every seven minutes.
const STALE: Span = Span::minutes(15);
/// Hours with a sample that count as a whole day.
const FULL_DAY: usize = 24;

impl Review<'_> {
    pub(super) async fn scaled(&self, placed: &PlanResource) -> Option<Growth> {
        let mut row = ResourceStatus::new(placed.clone());
        self.note_scaling(placed, "samples", self.needed(self.samples(&mut row)).await);
        if let Some(source) = &placed.source {
            let judgement = self.advised(async { self.source(source) }).await;
            let exists = judgement.level != Level::Fail;
            self.note_scaling(placed, "source", self.unreachable(source).unwrap_or(judgement));
            if placed.settings.cloudwatch && exists {
                self.note_scaling(placed, "metrics", self.advised(self.metrics(source)).await);
            }
        }
        let outlook = self.resource(placed).await?;
        if let Some(source) = &placed.source {
            self.against_source(placed, &outlook, source).await;
        }
        if row.goal.is_none() {
            self.note_scaling(placed, "maximum", skip("it has no target", "fix its samples, and check again"));
            return None;
        }
        // `health` has reported evidence that could not be read.
        outlook.judge(&mut row, self.now).ok();
        self.raise(placed, &row, &outlook).await
    }

    /// `source` has its own finding if it cannot be read.
    async fn against_source(&self, placed: &PlanResource, outlook: &Outlook, source: &Arn) {
        let Ok(partner) = self.facts.source(source) else { return };
        let [own, theirs] = [&outlook.resource, partner].map(|it| it.setup.capacity_type.as_deref().unwrap_or("units"));
        if own != theirs {
            let why = format!("it is sized in {own} and its source in {theirs}, so its target would be wrong");
            self.note_scaling(placed, "source", fail(why, "give both groups the same DesiredCapacityType"));
        }
        if !self.is_scheduled && !placed.arn.traits().hosts_others {
            self.note_scaling(placed, "drift", self.advised(self.drift(&placed.arn, outlook, source)).await);
        }
    }

    /// Also gives the row its goal.
    async fn samples(&self, row: &mut ResourceStatus) -> Result<Judgement> {
        let (samples, input) = (self.facts.observer.samples().await?, Input::new(&self.plan.name, Action::Activate));
        let series = samples.of(row.source.as_ref())?;
        let is_sampled = series.and_then(|it| it.latest).is_some_and(|at| Span::between(at, self.now) <= STALE);
        let is_new = |source: &&Arn| self.applied_sources.as_ref().is_some_and(|it| !it.contains(&source.identity()));
        let source = row.source.as_ref().filter(|source| is_new(source) && !is_sampled);
        let read_now = match source {
            Some(source) => Some(self.first_sample(source, series, row.settings.cloudwatch).await?),
            None => None,
        };
        let series = read_now.as_ref().or(series);
        target::size(row, &input, series, None, self.now);

        let resample = "run `switchyard apply FILE`, which takes a sample and says what stops it";
        let is_idle = |series: &Series| {
            series.last_whole.is_some_and(|at| Span::between(at, self.now) <= STALE)
                && series.points.iter().all(|point| point.count == 0)
        };
        let runs_here = self.facts.resource(&row.arn).is_ok_and(|(resource, _)| resource.running > 0);
        let goal = match target::from_samples(series, &row.settings, &input, self.now) {
            Ok(goal) => goal,
            Err(_) if runs_here && series.is_some_and(is_idle) => {
                let fix = "normal for a pilot light; `minimumTarget` lets this Region take the load before it has run";
                return Ok(skip("the source is idle at zero, so it gives no size", fix));
            }
            Err(error) => return Ok(fail(error.cause, format!("{resample}; or set `minimumTarget`"))),
        };
        let Some(peak) = goal.peak else {
            return Ok(warn(format!("its target of {} is {}", goal.target, goal.basis), resample));
        };
        if read_now.is_some() {
            let why = format!(
                "its source is not sampled yet, so its target of {} comes from what can be read now, and may miss the \
                 daily peak",
                goal.target
            );
            return Ok(skip(why, "apply the plan, and check again in a day"));
        }
        let age = Span::between(peak.last_sample, self.now);
        // Counts hours with a sample, because the sampler may have been down between the first and the last.
        let points = series.into_iter().flat_map(|series| series.in_window(self.now));
        let points = points.filter(|point| row.settings.cloudwatch || !point.cloudwatch);
        let hours = points.map(|point| point.at.timestamp() / 3600).unique().count();
        Ok(if age > STALE {
            let sampler = self.deployment.function("sample-capacity");
            let why = format!("the last sample is {} old, so growth since then is unseen", age.rough());
            fail(why, format!("{resample}; and see that {sampler} runs every minute"))
        } else if hours < FULL_DAY {
            // No run can make up for this: samples of a night give a target that is too small for the day.
            let why = format!("samples cover {hours} of {FULL_DAY} hours, so the daily peak may be missing");
            warn(why, "wait a day; until then, `minimumTarget` can set a floor")
        } else {
            ok("fresh, and cover a day")
        })
    }

    /// What `apply` would store for a source.
    async fn first_sample(&self, source: &Arn, old: Option<&Series>, cloudwatch: bool) -> Result<Series> {
        let mut series = old.cloned().unwrap_or_default();
        series.record(Sample::of(source.kind(), self.facts.source(source)?, self.now), Holds::Unreadable);
        if cloudwatch {
            for points in self.facts.clients(source).await?.hourly_maxima(&[source], self.now).await? {
                series.record_metrics(&points?, Holds::Unreadable, self.now);
            }
        }
        Ok(series)
    }

    fn source(&self, source: &Arn) -> Result<Judgement> {
        match self.facts.source(source) {
            Ok(_) => Ok(ok("exists in the other Region")),
            Err(error) if error.name == ErrorName::ResourceUnusable => Ok(unusable(&error)),
            Err(error) => Err(error),
        }
    }

    async fn metrics(&self, source: &Arn) -> Result<Judgement> {
        let or = "or use the default capacityMonitoringApproach";
        Ok(match source.traits().metric {
            Some(Metric::ContainerInsights) if !self.facts.has_insights(source).await? => fail(
                format!("Container Insights is off for the source's cluster {}", source.cluster()),
                format!("switch it on with `aws ecs update-cluster-settings`, {or}"),
            ),
            Some(Metric::AutoScaling) if !self.facts.source(source)?.setup.metrics => fail(
                "the source group does not publish GroupDesiredCapacity",
                format!("switch it on with `aws autoscaling enable-metrics-collection`, {or}"),
            ),
            _ => ok("the source publishes its count"),
        })
    }
}
