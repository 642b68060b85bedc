//! Where plans stand, in both of their Regions. The other Region may be down, so it gets a moment and no more.

pub mod board;
mod local;
pub mod text;
mod waits;

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::{join_all, try_join_all};
use itertools::{Itertools, izip};
use local::Local;
use serde::Serialize;
use switchyard_shared::{
    aws::Aws,
    clock,
    dns::flags_owed,
    group::Group,
    ids::{Region, Time},
    input::Action,
    plan::{Plan, Plans},
    rules::{
        apart::Way,
        journal::Entry,
        live::{Live, Load},
        next::{self, Offer, Other, OtherPlans, Seen},
    },
    run::Run,
    sides::OTHER_REGION_TIME_LIMIT,
    table::{AppliedPlan, Table},
};
use tokio::time::timeout;

use crate::aws::execution::settled;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    name: String,
    hash: String,
    applied: Time,
    /// None for a plan with one Region.
    live: Option<Live>,
    #[serde(flatten)]
    here: Local,
    other_region: Option<OtherRegion>,
    flags_owed: Vec<String>,
    /// Without what a plan that runs this one offers for both.
    next: Vec<Way>,
    /// The plans that it runs, directly or not.
    #[serde(skip)]
    under: Vec<String>,
    /// A plan that runs it is shown too.
    #[serde(skip)]
    has_parent: bool,
    /// One of those that it runs has raised or shifted something.
    #[serde(skip)]
    has_holds_under: bool,
    /// The Regions whose unfinished run cannot be resumed.
    #[serde(skip)]
    overtaken: Vec<Region>,
}

#[derive(Serialize)]
struct OtherRegion {
    region: Region,
    /// Why it could not be read.
    silence: Option<String>,
    #[serde(flatten)]
    local: Option<Local>,
}

impl Standing {
    pub async fn of(aws: &Aws, applied: &[AppliedPlan]) -> Result<Vec<Self>> {
        let all = applied.iter().collect_vec();
        let (here, mut others, lives, flags) = futures::join!(
            Box::pin(Local::of(aws, &aws.deployment.region, &all)),
            Box::pin(other_regions(aws, applied)),
            join_all(applied.iter().map(|it| live(aws, &it.plan))),
            try_join_all(applied.iter().map(|it| flags_owed(aws, &it.plan))),
        );
        let plans: Plans = applied.iter().map(|it| it.plan.clone()).collect();
        let applied_under = applied.iter().flat_map(|it| plans.under(&it.plan)).map(|it| &it.name).collect_vec();
        let each =
            izip!(applied, here?, lives, flags?).map(|(AppliedPlan { plan, applied }, here, live, flags)| Self {
                name: plan.name.clone(),
                hash: plan.hash(),
                applied: *applied,
                live,
                here,
                other_region: others.remove(&plan.name),
                flags_owed: flags,
                next: Vec::new(),
                under: plans.under(plan).into_iter().map(|it| it.name.clone()).collect(),
                has_parent: applied_under.contains(&&plan.name),
                has_holds_under: false,
                overtaken: Vec::new(),
            });
        let mut standings = each.collect_vec();

        let advice = standings.iter().zip(applied).map(|(it, applied)| it.advice(&applied.plan, &plans, &standings));
        let (offers, overtaken): (Vec<_>, Vec<_>) = advice.unzip();
        let mut offered = Vec::new();
        for (place, overtaken) in overtaken.into_iter().enumerate() {
            let above = standings.iter().zip(&offers).filter(|(it, _)| it.under.contains(&standings[place].name));
            let covered = above.flat_map(|(_, offers)| offers).flat_map(|it| it.passed_down.clone()).collect_vec();
            let own = offers[place].iter().filter(|it| it.passed_down.as_ref().is_none_or(|it| !covered.contains(it)));
            // An approval shows in each run that waits for it.
            let next = own.map(|it| it.way.clone()).filter(|way| !offered.contains(way)).collect_vec();
            offered.extend(next.clone());
            let under = standings.iter().filter(|it| standings[place].under.contains(&it.name));
            let are_idle = under.flat_map(Self::locals).all(Local::is_idle);
            standings[place].has_holds_under = !are_idle;
            (standings[place].next, standings[place].overtaken) = (next, overtaken);
        }
        Ok(standings)
    }

    fn advice(&self, plan: &Plan, plans: &Plans, all: &[Self]) -> (Vec<Offer>, Vec<Region>) {
        let under = all.iter().filter(|it| self.under.contains(&it.name)).collect_vec();
        let other = match &self.other_region {
            None => Other::Unasked,
            Some(OtherRegion { region, local: None, .. }) => Other::Silent(region.clone()),
            Some(OtherRegion { local: Some(local), .. }) => {
                Other::Answered(local.for_offers(&under.iter().filter_map(|it| it.there()).collect_vec()))
            }
        };
        let unasked = Live::unasked(String::new());
        let may_have_load_under =
            |region: &&Region| under.iter().flat_map(|it| &it.live).any(|live| live.load(region) != Load::Idle);
        let with_steps =
            |action| plan.regions.iter().filter(|it| !plan.steps(action, it).is_empty()).cloned().collect();
        let seen = Seen {
            plan: &self.name,
            activates_in: with_steps(Action::Activate),
            survives_in: with_steps(Action::Deactivate),
            is_settling: under.iter().chain([&self]).any(|it| !it.flags_owed.is_empty()),
            live: self.live.as_ref().unwrap_or(&unasked),
            is_awaited: all.iter().any(|it| it.under.contains(&self.name) && it.is_unsettled()),
            others: OtherPlans {
                live_in: plan.regions.iter().filter(may_have_load_under).cloned().collect(),
                left_behind: plans.left_behind_by(plan).iter().map(|(it, _)| it.name.clone()).unique().collect(),
                has_parent: self.has_parent,
            },
            here: self.here.for_offers(&under.iter().map(|it| &it.here).collect_vec()),
            other,
            now: clock::now(),
        };
        let overtaken = self.locals().filter(|local| seen.is_overtaken(&local.for_offers(&[])));
        (next::offers(&seen), overtaken.map(|local| local.deployment.region.clone()).collect())
    }

    fn is_unsettled(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.apart.is_some()) || self.locals().any(|it| it.running().is_some())
    }

    fn last_run(&self) -> Option<&Run> {
        self.locals().filter_map(Local::run).max_by_key(|run| run.key.started)
    }

    fn there(&self) -> Option<&Local> {
        self.other_region.as_ref()?.local.as_ref()
    }

    /// This Region's side, and then the other's if it answered.
    fn locals(&self) -> impl Iterator<Item = &Local> {
        [&self.here].into_iter().chain(self.there())
    }

    /// It has no outcome only if it is still going.
    pub async fn latest_run(aws: &Aws, plan: &str) -> Result<Option<Run>> {
        let Some(run) = aws.table().latest_run(plan).await? else { return Ok(None) };
        Ok(Some(settled(aws, run).await?))
    }

    /// In this Region.
    pub fn running(&self) -> Option<&Run> {
        self.here.running()
    }
}

/// By the plan's name.
async fn other_regions(aws: &Aws, applied: &[AppliedPlan]) -> BTreeMap<String, OtherRegion> {
    let paired = applied.iter().filter_map(|it| Some((it.plan.other_region(&aws.deployment.region)?, it)));
    let each = paired.grouped().into_iter().map(async |(region, plans)| {
        let (mut locals, silence) = match timeout(OTHER_REGION_TIME_LIMIT, Local::of(aws, region, &plans)).await {
            Ok(Ok(locals)) => (locals.into_iter(), None),
            Ok(Err(error)) => (Vec::new().into_iter(), Some(format!("{error:#}"))),
            Err(_) => (Vec::new().into_iter(), Some(format!("no answer in {}s", OTHER_REGION_TIME_LIMIT.as_secs()))),
        };
        let mut other = || OtherRegion { region: region.clone(), silence: silence.clone(), local: locals.next() };
        plans.iter().map(|it| (it.plan.name.clone(), other())).collect_vec()
    });
    join_all(each).await.into_iter().flatten().collect()
}

async fn live(aws: &Aws, plan: &Plan) -> Option<Live> {
    plan.all_steps().next()?;
    Some(aws.ask_live(&plan.name).await)
}

/// For a `restore` or `unshift` that has nothing to do here: the other Region, if it has something to do there.
pub async fn meant_region(aws: &Aws, plan: &str, action: Action) -> Result<Option<Region>> {
    let has_work = async |table: Table| -> Result<bool> {
        let (journal, shifts) = futures::try_join!(table.list_readable::<Entry>(), table.current_shifts(plan))?;
        let mut holds = journal.iter().flat_map(|entry| &entry.value.holds);
        let shifted = action == Action::Unshift && !shifts.is_empty();
        Ok(shifted || holds.any(|hold| hold.plan == plan && hold.action.undone_by() == action))
    };
    if !action.is_release() || has_work(aws.table()).await? {
        return Ok(None);
    }
    let Some(other) = aws.table().plan(plan).await?.plan.other_region(&aws.deployment.region).cloned() else {
        return Ok(None);
    };
    Ok(has_work(aws.table_in(&other)).await?.then_some(other))
}
