//! What a recovery put at risk: writes that a database had not replicated, and work that ran in both Regions.

use itertools::Itertools;
use serde::Serialize;
use switchyard_shared::{
    ids::Time,
    run::{AnySwitch, Change, Move, RecordedLag, RiskTaken, Run, RunStep, State, Work},
};

use super::incident::Incident;

const LOSING_CALLS: [&str; 2] = ["rds:FailoverGlobalCluster", "rds:PromoteReadReplica"];
const SWITCHOVER: &str = "rds:SwitchoverGlobalCluster";

/// A database that was made the writer without the writes that it lacked.
#[derive(Serialize)]
pub struct Loss {
    pub step: String,
    pub at: Time,
    /// Such as `800ms`. None if it is not known.
    pub lag: Option<String>,
    /// Where the figure is from, or why there is none.
    pub basis: String,
}

impl Loss {
    fn of(step: &str, change: &Change) -> Option<Self> {
        let Some(RiskTaken::Loss(lag)) = change.risk() else { return None };
        let (lag, basis) = match lag {
            RecordedLag::Known { figure, age } => {
                (Some(figure.into()), format!("its replication lag, by a figure {age}"))
            }
            RecordedLag::Unknown { why } => (None, format!("the lag was unknown: {why}")),
            RecordedLag::Missing => (None, "no lag is on record".into()),
        };
        Some(Self { step: step.into(), at: change.at, lag, basis })
    }

    /// Such as `about 9s of writes`.
    pub fn amount(&self) -> String {
        self.lag.as_ref().map_or("an unknown amount of writes".into(), |lag| format!("about {lag} of writes"))
    }

    pub fn words(&self) -> String {
        format!("{}: {} may be lost ({})", self.step, self.amount(), self.basis)
    }
}

/// One database step, in each run that has it.
struct Database<'a> {
    name: String,
    tries: Vec<(&'a Run, &'a RunStep)>,
}

impl Database<'_> {
    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.tries.iter().flat_map(|(_, step)| step.changes())
    }

    fn loss(&self) -> Option<Loss> {
        let recorded = self.changes().filter_map(|change| Loss::of(&self.name, change)).last();
        recorded.or_else(|| self.unrecorded_loss())
    }

    /// A run that is stopped between a write and its record has none. Only the note of a resume then names the call.
    fn unrecorded_loss(&self) -> Option<Loss> {
        let loss = |step: &RunStep, basis: &str| {
            Some(Loss { step: self.name.clone(), at: step.began?, lag: None, basis: basis.into() })
        };
        let names_the_call = |step: &RunStep| {
            step.changes().is_empty()
                && LOSING_CALLS.iter().any(|call| step.summary().contains(&format!("sent {call}")))
        };
        if let Some((_, step)) = self.tries.iter().find(|(_, step)| names_the_call(step)) {
            return loss(step, "the run that sent the failover ended before it recorded the lag");
        }
        let (run, step) = self.tries.last()?;
        let allows_loss = matches!(switch(step), Some(AnySwitch::Database(it)) if it.allow_data_loss);
        let was_cut_off = run.outcome.is_some() && step.ended.is_none();
        loss(step, "the run ended during this step, and may have sent a failover")
            .filter(|_| allows_loss && run.input.ungraceful() && was_cut_off)
    }

    /// Where its lost writes may still be.
    fn where_to_look(&self) -> &'static str {
        let is_global = |step| matches!(switch(step), Some(AnySwitch::Database(it)) if it.global_cluster.is_some());
        match self.tries.iter().any(|(_, step)| is_global(step)) {
            true => "look for them in the old writer's \"unplanned\" snapshot, if AWS could take one; it expires",
            false => "look for them in the old primary, before you delete it",
        }
    }

    fn was_ever(&self, state: State) -> bool {
        self.tries.iter().any(|(_, step)| step.state() == state)
    }

    /// Someone may have moved it by hand, or left behind what the other instance had taken.
    fn was_skipped(&self) -> bool {
        self.was_ever(State::Skipped) && !self.was_ever(State::Ready)
    }

    /// For one with no loss.
    fn words(&self) -> String {
        let how = match (self.changes().any(|change| change.call.starts_with(SWITCHOVER)), self.was_ever(State::Ready))
        {
            (true, true) => "was switched over, which loses nothing",
            (true, false) => "was sent only a switchover, which loses nothing",
            (false, true) => "was not moved by this recovery, which found it done",
            (false, false) => "was not moved",
        };
        format!("{} {how}", self.name)
    }
}

fn switch(step: &RunStep) -> Option<&AnySwitch> {
    step.switch().map(|work| &work.switch)
}

#[derive(Default)]
pub struct Risks {
    pub losses: Vec<Loss>,
    /// For each of `losses`.
    places_to_look: Vec<&'static str>,
    /// The database steps that were left out.
    pub skipped: Vec<String>,
    /// What became of each other database.
    kept: Vec<String>,
    /// Plans with a database, which it ran or passed, and of which it has no run.
    untold: Vec<String>,
    has_called_hooks: bool,
    /// A line for each `exclusive` resource that was started before its partner was seen stopped.
    pub overlaps: Vec<String>,
}

impl Risks {
    pub fn of(incident: &Incident) -> Self {
        let mut risks = Self::default();
        let mut databases: Vec<Database<'_>> = Vec::new();
        for run in incident.all_runs().into_iter().filter(|run| !run.key.dry) {
            for step in &run.steps {
                let name = incident.name_in(run, &step.name);
                risks.has_called_hooks |= matches!(step.work, Work::Hook(_)) && step.began.is_some();
                match switch(step) {
                    Some(AnySwitch::Database(_)) => match databases.iter_mut().find(|it| it.name == name) {
                        Some(database) => database.tries.push((run, step)),
                        None => databases.push(Database { name, tries: vec![(run, step)] }),
                    },
                    Some(AnySwitch::Exclusive(_)) => risks.overlaps.extend(overlaps(&name, step)),
                    _ => {}
                }
            }
        }
        risks.untold = untold_plans(incident);
        // Those of a plan that was left out whole.
        let calls = incident.last.steps.iter().filter(|step| step.skipped).filter_map(RunStep::plan_call);
        let theirs = calls.flat_map(|call| &call.moves).filter(|it| matches!(it.switch, AnySwitch::Database(_)));
        let unseen = theirs.map(|it| it.step.clone()).filter(|name| databases.iter().all(|it| it.name != *name));
        risks.skipped = unseen.unique().collect();
        for database in databases {
            match database.loss() {
                Some(loss) => {
                    risks.losses.push(loss);
                    risks.places_to_look.push(database.where_to_look());
                }
                None if database.was_skipped() => risks.skipped.push(database.name),
                None => risks.kept.push(database.words()),
            }
        }
        risks.overlaps = risks.overlaps.into_iter().unique().collect();
        risks
    }

    /// `is_whole` is false if some of the recovery's runs have expired.
    pub fn data_lines(&self, is_whole: bool) -> Vec<String> {
        let mut lines = self.losses.iter().map(Loss::words).collect_vec();
        lines.extend(self.places_to_look.iter().unique().map(ToString::to_string));
        let unknown = |name| format!("not known for {name}: it was skipped, and may have been moved by hand");
        lines.extend(self.skipped.iter().map(unknown));
        if lines.is_empty() {
            if !is_whole {
                return vec!["not known; none in the runs that have not expired".into()];
            }
            let why = if self.kept.is_empty() { "it reached no database step".into() } else { self.kept.join("; ") };
            lines.push(format!("{}: {why}", if self.untold.is_empty() { "none" } else { "none in its own runs" }));
            lines.extend(self.has_called_hooks.then(|| "what its hooks did to data is not known".into()));
        }
        lines.extend(self.untold.iter().map(|plan| format!("for the databases of plan {plan}, see its own report")));
        lines
    }
}

/// Such a plan had been moved long before, or its step ended before it had noted that plan's run.
fn untold_plans(incident: &Incident) -> Vec<String> {
    let runs = incident.all_runs();
    let begun = runs.iter().flat_map(|run| &run.steps).filter(|step| step.began.is_some());
    let calls = begun.filter(|step| step.moves().iter().any(Move::is_database)).filter_map(RunStep::plan_call);
    let untold = calls.map(|call| call.plan()).filter(|plan| runs.iter().all(|run| run.input.plan != *plan));
    untold.unique().map(String::from).collect()
}

fn overlaps(name: &str, step: &RunStep) -> Vec<String> {
    let words = |change: &Change| match change.risk()? {
        RiskTaken::Overlap { partner } => {
            Some(format!("{name}: work may have run in both Regions, as {partner} was not seen stopped"))
        }
        RiskTaken::Loss(_) => None,
    };
    step.changes().iter().filter_map(words).collect()
}
