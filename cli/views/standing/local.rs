//! What one Region's table says of a plan: its latest run, and all that it has yet to undo.

use anyhow::Result;
use futures::future::try_join_all;
use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    aws::Aws,
    fleet::Capacity,
    ids::{Arn, Deployment, Region, Time, stamp},
    input::Action,
    rules::{
        journal::{Entry, Hold},
        lock::{Lock, Tenure},
        next::{self, Raised},
    },
    run::{Run, Status},
    table::{AppliedPlan, Checked, Shifted},
};

use crate::{
    aws::execution::settled,
    process::output::{clean, columns},
    views::report::Report,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Local {
    pub latest_run: Option<Report>,
    pub holds: Vec<Held>,
    pub shifts: Vec<Shifted>,
    /// Why each journal entry that may have a hold of this plan's cannot be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<String>,
    /// None if the plan has not been checked since it changed.
    pub latest_check: Option<Checked>,
    pub latest_drill: Option<Tenure>,
    #[serde(skip)]
    pub deployment: Deployment,
    #[serde(skip)]
    lock: Option<Lock>,
    /// The run that a `resume` would go on with.
    #[serde(skip)]
    pub unfinished: Option<Run>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Held {
    name: String,
    arn: Arn,
    action: Action,
    level: u32,
    original: Capacity,
    since: Time,
    /// False if the resource had the capacity already.
    raised: bool,
    schedule_suspended: bool,
    /// How the fleet failed to meet it, when `keep-floor` last compared them.
    unmet: Option<String>,
    raised_again: u32,
    /// When a preparation's time is up.
    until: Option<Time>,
    #[serde(skip)]
    hold: Hold,
}

impl Held {
    fn of(entry: &Entry, hold: &Hold) -> Self {
        Self {
            name: hold.name.clone(),
            arn: entry.arn.clone(),
            action: hold.action,
            level: hold.level,
            original: entry.original,
            since: entry.since,
            raised: entry.is_raised(),
            schedule_suspended: entry.suspended,
            unmet: hold.watch.unmet.clone(),
            raised_again: hold.watch.raises,
            until: hold.until,
            hold: hold.clone(),
        }
    }

    pub fn trouble(&self, region: &Region) -> Option<String> {
        Some(clean(format!("NOT MET: {} in {region}: {}.", self.name, self.unmet.as_ref()?)))
    }

    fn line(&self) -> [String; 3] {
        let Self { action, level, original, .. } = self;
        let (state, what) = match self.raised {
            true => ("raised", format!("to {level} by {action}, from {original}, since {}", stamp(self.since))),
            false => ("held", format!("at {level} by {action}, which needed no raise")),
        };
        let again = match self.raised_again {
            0 => None,
            1 => Some("raised again once".into()),
            times => Some(format!("raised again {times} times")),
        };
        let suspended = self.schedule_suspended.then(|| "scheduled actions suspended".into());
        let (state, what) = match &self.unmet {
            Some(unmet) => ("NOT MET", format!("{}; {state} {what}", clean(unmet))),
            None => (state, what),
        };
        [
            state.into(),
            self.name.clone(),
            [Some(what), self.until.map(|at| format!("until {}", stamp(at))), again, suspended]
                .into_iter()
                .flatten()
                .join("; "),
        ]
    }
}

impl Local {
    /// One for each plan.
    pub async fn of(aws: &Aws, region: &Region, plans: &[&AppliedPlan]) -> Result<Vec<Self>> {
        let table = aws.table_in(region);
        let each = try_join_all(plans.iter().map(|applied| Self::without_holds(aws, region, applied)));
        let (journal, locals) = futures::join!(table.list_each::<Entry>(), each);
        let (journal, mut locals) = (journal?, locals?);
        for (local, AppliedPlan { plan, .. }) in locals.iter_mut().zip(plans) {
            for entry in journal.iter().flat_map(|(_, entry)| entry) {
                local.holds.extend(entry.holds.iter().filter(|it| it.plan == plan.name).map(|it| Held::of(entry, it)));
            }
            local.unreadable = journal.iter().filter_map(|(_, it)| Some(it.as_ref().err()?.to_string())).collect();
        }
        Ok(locals)
    }

    async fn without_holds(aws: &Aws, region: &Region, AppliedPlan { plan, applied }: &AppliedPlan) -> Result<Self> {
        let table = aws.table_in(region);
        let (lock, shifts, checked) = futures::join!(
            table.get::<Lock>(&plan.name),
            table.current_shifts(&plan.name),
            table.get::<Checked>(&plan.name)
        );
        let lock = lock?;
        let (latest, unfinished) = match &lock {
            Some(lock) => futures::try_join!(table.run(&lock.holder), table.run_to_resume(lock))?,
            None => (None, None),
        };
        let latest = match latest {
            Some((run, _)) => Some(settled(aws, run).await?),
            None => None,
        };
        Ok(Self {
            latest_run: latest.map(|run| Report::new(Some(run), None)),
            holds: Vec::new(),
            shifts: shifts?,
            unreadable: Vec::new(),
            // An operator's older policy may not allow this read, and `status` must still work.
            latest_check: checked.ok().flatten().filter(|checked| checked.at >= *applied),
            latest_drill: lock.as_ref().and_then(|lock| lock.latest.get(&Action::Drill).copied()),
            deployment: aws.deployment.in_region(region),
            lock,
            unfinished: unfinished.filter(|run| !run.leaves_nothing_to_resume()),
        })
    }

    pub fn run(&self) -> Option<&Run> {
        self.latest_run.as_ref()?.run()
    }

    pub fn running(&self) -> Option<&Run> {
        self.latest_run.as_ref().filter(|report| report.status == Status::Running)?.run()
    }

    pub fn is_idle(&self) -> bool {
        self.holds.is_empty() && self.shifts.is_empty() && self.unreadable.is_empty()
    }

    pub fn is_shifted(&self) -> bool {
        !self.shifts.is_empty() || self.holds.iter().any(|held| held.action == Action::Shift)
    }

    pub fn raised(&self) -> Raised {
        let failed_over = self.lock.as_ref().and_then(Lock::last_failover);
        let holds = self.holds.iter().filter(|held| held.action != Action::Shift).collect_vec();
        match holds.first() {
            None => Raised::Nothing,
            Some(_) if holds.iter().any(|held| held.hold.needs_fail_back(failed_over)) => Raised::Failover,
            Some(held) if held.until.is_some() => Raised::Preparation,
            Some(_) => Raised::Drill,
        }
    }

    /// It has had such an action, and has not been released since.
    fn has_yet_to_undo(&self, is_wanted: fn(Action) -> bool) -> bool {
        let Some(lock) = &self.lock else { return false };
        lock.latest.iter().filter(|(action, _)| is_wanted(**action)).any(|(action, done)| {
            lock.latest.get(&action.undone_by()).is_none_or(|undone| !undone.succeeded || undone.won < done.won)
        })
    }

    /// `under` is the same Region's side of the plans that it runs. What it had them raise counts as its own.
    pub fn for_offers(&self, under: &[&Self]) -> next::Local<'_> {
        let has_raised_others =
            self.has_yet_to_undo(Action::is_failover) && under.iter().any(|it| it.raised() == Raised::Failover);
        let has_shifted_others =
            self.has_yet_to_undo(|action| action == Action::Shift) && under.iter().any(|it| it.is_shifted());
        next::Local {
            deployment: self.deployment.clone(),
            going: self.running(),
            unfinished: self.unfinished.as_ref(),
            is_shifted: self.is_shifted() || has_shifted_others,
            raised: if has_raised_others { Raised::Failover } else { self.raised() },
            is_unmet: self.holds.iter().any(|held| held.unmet.is_some() && held.action != Action::Shift),
        }
    }

    /// Each hold and shift.
    pub fn lines(&self) -> Vec<String> {
        let shifts = self.shifts.iter().map(|Shifted { name, zone, expires, .. }| {
            ["shifted".into(), name.clone(), format!("away from {zone} until {}", stamp(*expires))]
        });
        let unreadable = self.unreadable.iter().map(|why| clean(format!("A hold may be missing here: {why}.")));
        columns(self.holds.iter().map(Held::line).chain(shifts)).into_iter().chain(unreadable).collect()
    }
}
