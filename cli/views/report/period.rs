//! Every plan's drills and failovers since some time, in all their Regions.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use futures::{StreamExt, stream};
use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    aws::Aws,
    clock,
    error::ErrorName,
    ids::{Region, Starter, Time},
    input::Action,
    observer::AT_ONCE,
    run::{Run, Status},
};

use super::{
    history::{History, related, was_turned_away},
    incident::{Incident, RanPlan},
    recovery::{Recovery, Surroundings, counted, is_partial, minute, shortfalls},
    timing::Timing,
};
use crate::process::output::clean;

/// As long as the table keeps a run.
const KEPT_DAYS: i64 = 400;
/// `--since 400d` asks for all that is kept, though time has passed when the reading ends.
const READING_TIME: TimeDelta = TimeDelta::hours(1);

/// What one Region gave.
pub struct Source {
    pub aws: Aws,
    pub history: History,
    /// Its applied plans, each with its Regions.
    pub plans: Vec<(String, Vec<Region>)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    pub since: Time,
    pub until: Time,
    /// The only plan that was asked for.
    plan: Option<String>,
    /// Those that answered.
    regions: Vec<Region>,
    /// What is missing, a sentence each.
    pub not_read: Vec<String>,
    /// Set if the period begins before the oldest runs that a table keeps.
    expired_before: Option<Time>,
    pub plans: Vec<Tally>,
    /// Latest first.
    pub failovers: Vec<Recovery>,
    pub drills: Vec<Recovery>,
}

/// One plan in one Region. Both counts are None if the Region was not read.
#[derive(Serialize)]
pub struct Tally {
    plan: String,
    region: Region,
    drills: Option<Count>,
    failovers: Option<Count>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    all: usize,
    succeeded: usize,
    last_success: Option<Time>,
    /// The `grade` of each.
    #[serde(skip)]
    grades: Vec<String>,
}

impl Period {
    /// `silent` has the Regions that could not be read, each with the reason.
    pub async fn of(since: Time, plan: Option<&str>, sources: &[Source], silent: &[(Region, String)]) -> Self {
        let mut not_read = Vec::new();
        for (region, why) in silent {
            not_read.push(format!("{region} could not be read, so its drills and failovers are missing: {why}"));
        }
        let mut incidents = Vec::new();
        for source in sources {
            not_read.extend(source.history.gaps.clone());
            for read in incidents_in(source, since, plan).await {
                match read {
                    Ok(incident) => incidents.push(incident),
                    Err(gap) => not_read.push(gap),
                }
            }
        }
        let incidents = without(incidents, is_attempt_of);
        let expired = incidents.iter().flat_map(|it| it.expired.iter().map(|run| (run, &it.last.deployment.region)));
        not_read
            .extend(expired.unique().map(|(run, region)| format!("Run {run} in {region} has expired from the table.")));
        let regions = sources.iter().map(|source| source.aws.deployment.region.clone()).collect_vec();
        let plans = tallies(&incidents, sources, plan, &regions);

        let histories = sources.iter().map(|source| &source.history).collect_vec();
        let recoveries = without(incidents, was_run_by).into_iter().map(|incident| {
            let related = related(&incident, &histories);
            Recovery::new(incident, Surroundings { related, ..Surroundings::default() })
        });
        let (failovers, drills) = recoveries
            .sorted_by_key(|it| it.summary.from)
            .rev()
            .partition(|it| it.incident.last.input.action.is_failover());
        let until = clock::now();
        Self {
            since,
            until,
            plan: plan.map(clean),
            regions,
            not_read: not_read.into_iter().map(clean).collect(),
            expired_before: Some(until - TimeDelta::days(KEPT_DAYS)).filter(|oldest| since + READING_TIME < *oldest),
            plans,
            failovers,
            drills,
        }
    }

    pub fn title(&self) -> String {
        format!("Drills and failovers of {}", self.plan.as_deref().unwrap_or("every plan"))
    }

    pub fn dates(&self) -> String {
        format!("From {} to {}", minute(self.since), minute(self.until))
    }

    /// All that the document lacks.
    pub fn gaps(&self) -> Vec<String> {
        let expired = self.expired_before.map(|oldest| {
            format!(
                "A table keeps a run for {KEPT_DAYS} days, so runs from before {} may have expired.",
                minute(oldest)
            )
        });
        self.not_read.iter().cloned().chain(expired).collect()
    }

    pub fn headline(&self) -> String {
        let count = |is: fn(&Recovery) -> bool| self.failovers.iter().chain(&self.drills).filter(|it| is(it)).count();
        let flaws = [
            (count(|it| it.incident.is_unfinished()), "did not finish"),
            (count(|it| it.incident.latest.status == Status::Running), "had not ended"),
            (count(|it| it.summary.within_objective == Some(false)), "missed the objective"),
            (count(|it| !it.summary.data_at_risk.is_empty()), "put data at risk"),
            (count(|it| !shortfalls(&it.incident).is_empty()), "ran short of capacity"),
            (count(|it| is_partial(&it.incident)), "skipped traffic, a database or a resource"),
        ];
        let flaws =
            flaws.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).join(", ");
        format!(
            "{} and {} in {}{}.{}",
            counted(self.failovers.len(), "failover"),
            counted(self.drills.len(), "drill"),
            self.regions.iter().join(" and "),
            if self.regions.len() == 1 { " alone" } else { "" },
            if flaws.is_empty() { flaws } else { format!(" Of these, {flaws}.") }
        )
    }

    /// Each version once, with the plan's name.
    pub fn versions(&self) -> Vec<(&str, &RanPlan)> {
        let versions = self.failovers.iter().chain(&self.drills).flat_map(|it| it.incident.versions());
        let with_text_first = versions.sorted_by_key(|(name, plan)| (*name, plan.text.is_none()));
        with_text_first.unique_by(|(_, plan)| plan.hash.clone()).collect()
    }
}

impl Tally {
    pub const TITLE: &str = "Each plan in each Region";
    pub const NOTE: &str = "A plan that another ran is counted in its own row too.";
    pub const HEADINGS: [&str; 5] = ["Plan", "Region", "Failovers", "Drills", "Last good drill"];

    pub fn cells(&self) -> [String; 5] {
        let count = |count: &Option<Count>| match count {
            None => "not read".into(),
            Some(Count { all: 0, .. }) => "none".into(),
            Some(Count { grades, .. }) => {
                grades.iter().sorted().dedup_with_count().map(|(count, grade)| format!("{count} {grade}")).join(", ")
            }
        };
        let last = match &self.drills {
            None => "not read".into(),
            Some(drills) => drills.last_success.map_or("none".into(), |at| at.format("%F").to_string()),
        };
        [clean(&self.plan), self.region.to_string(), count(&self.failovers), count(&self.drills), last]
    }
}

/// How it went, such as `passed` or `late and short`.
fn grade(incident: &Incident) -> String {
    let flaws = [
        (Timing::of(incident).is_within_objective() == Some(false), "late"),
        (!shortfalls(incident).is_empty(), "short"),
        (is_partial(incident), "partial"),
    ];
    match flaws.iter().filter(|(applies, _)| *applies).map(|(_, word)| word).join(" and ") {
        _ if incident.is_unfinished() => "unfinished".into(),
        _ if incident.latest.status == Status::Running => "running".into(),
        flaws if flaws.is_empty() => "passed".into(),
        flaws => flaws,
    }
}

/// One for each chain of resumes. An error says which is left out.
async fn incidents_in(source: &Source, since: Time, plan: Option<&str>) -> Vec<Result<Incident, String>> {
    let Source { aws, history, .. } = source;
    let is_wanted = |run: &&Run| {
        let is_busy = run.outcome.as_ref().is_some_and(|outcome| outcome.error == Some(ErrorName::RunInProgress));
        let left_it_to_another = was_turned_away(run) && (is_busy || run.resumes.is_some());
        (run.input.action.is_failover() || run.input.action == Action::Drill)
            && run.key.started >= since
            && plan.is_none_or(|plan| run.input.plan == plan)
            && !left_it_to_another
    };
    let last = history.runs.iter().rev().filter(is_wanted).unique_by(|run| run.origin.text()).cloned().collect_vec();
    let read = async |run: Run| {
        let name = format!("Run {} in {}", run.key.id, aws.deployment.region);
        Incident::around(aws, run, history).await.map_err(|error| format!("{name} is left out: {error:#}"))
    };
    stream::iter(last).map(read).buffered(AT_ONCE).collect().await
}

/// Leaves out each one that is a part of another.
fn without(all: Vec<Incident>, is_part_of: fn(&Incident, &Incident) -> bool) -> Vec<Incident> {
    let is_part = |part: &Incident| {
        all.iter().any(|whole| whole.last.deployment == part.last.deployment && is_part_of(part, whole))
    };
    let parts = all.iter().map(is_part).collect_vec();
    all.into_iter().zip(parts).filter(|(_, is_part)| !is_part).map(|(incident, _)| incident).collect()
}

fn is_attempt_of(part: &Incident, whole: &Incident) -> bool {
    whole.earlier.iter().filter_map(|report| report.run()).any(|run| run.key == part.last.key)
}

fn was_run_by(part: &Incident, whole: &Incident) -> bool {
    part.first().origin.starter() == Starter::Plan
        && whole.children.iter().any(|child| child.last.key == part.last.key && !child.is_from_before(whole))
}

/// A row for each plan in each of its Regions, whether or not it ran there.
fn tallies(incidents: &[Incident], sources: &[Source], only: Option<&str>, read: &[Region]) -> Vec<Tally> {
    let mut rows = BTreeSet::new();
    for (plan, regions) in sources.iter().flat_map(|source| &source.plans) {
        rows.extend(regions.iter().map(|region| (plan, region)));
    }
    for Incident { last, .. } in incidents {
        rows.extend(last.other_region.iter().chain([&last.deployment.region]).map(|region| (&last.input.plan, region)));
    }
    let tally = |(plan, region): (&String, &Region)| {
        let count = |is_failover: bool| {
            let own = incidents.iter().filter(|Incident { last: run, .. }| {
                run.input.plan == *plan
                    && run.deployment.region == *region
                    && run.input.action.is_failover() == is_failover
            });
            let successes =
                own.clone().filter_map(|it| it.last.outcome.as_ref()).filter(|it| it.status == Status::Succeeded);
            let ends = successes.map(|outcome| outcome.ended).collect_vec();
            let grades = own.map(grade).collect_vec();
            let count =
                Count { all: grades.len(), succeeded: ends.len(), last_success: ends.into_iter().max(), grades };
            read.contains(region).then_some(count)
        };
        Tally { plan: plan.clone(), region: region.clone(), drills: count(false), failovers: count(true) }
    };
    rows.into_iter().filter(|(plan, _)| only.is_none_or(|only| *plan == only)).map(tally).collect()
}
