//! Whether a release lowers the counts, keeps them, or is refused.

use super::{
    failovers::is_after,
    journal::{Entry, Hold},
    live::{Live, Load},
    lock::Lock,
};
use crate::{
    error::{Error, ErrorName, Result, one_line},
    ids::{Region, Time},
    input::{Action, Input},
    run::Run,
};

/// What may rest on the capacity that a release would take away. The gravest is last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reliance {
    /// An interrupted drill raised it.
    Drill,
    /// It was prepared at this time, for load that may come.
    Preparation(Time),
    /// A failover at this time raised it, or came after the drill that did.
    Failover(Time),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Counts {
    Lower,
    /// With the reason.
    Keep(String),
}

impl Hold {
    /// Whether load may rest on it. A failover that came after a drill may rely on what that left raised.
    pub fn needs_fail_back(&self, last_failover: Option<Time>) -> bool {
        self.action.is_failover() || (self.action == Action::Drill && is_after(last_failover, self.at))
    }
}

/// Each kind of reliance among the holds that `run` releases. With none, the run need not ask which Region is live.
pub fn reliances(run: &Run, entries: &[&Entry], lock: Option<&Lock>) -> Vec<Reliance> {
    if run.input.force || run.input.keep_counts {
        return Vec::new();
    }
    let last_failover = lock.and_then(Lock::last_failover);
    let of = |entry: &Entry, hold: &Hold| match hold.action {
        Action::Prepare => Some(Reliance::Preparation(hold.at)),
        _ if !entry.is_raised() && !entry.suspended => None,
        _ if hold.needs_fail_back(last_failover) => Some(Reliance::Failover(hold.at)),
        // A drill and an `unshift` give back what they raised, wherever the load is.
        Action::Drill if run.input.action == Action::Restore => Some(Reliance::Drill),
        _ => None,
    };
    let holds = entries.iter().flat_map(|entry| entry.holds.iter().map(move |hold| (*entry, hold)));
    holds.filter(|(_, hold)| hold.is_released_by(run)).filter_map(|(entry, hold)| of(entry, hold)).collect()
}

/// Why load may be in `region`. None if it is idle.
pub fn why_loaded(live: &Live, region: &Region) -> Option<String> {
    let evidence = live.evidence.join("; ");
    match live.load(region) {
        Load::Live => Some(format!("{region} is live ({evidence})")),
        Load::Unknown => Some(format!("it is not known which Region is live ({evidence})")),
        Load::Idle => None,
    }
}

/// `firing` has the names of the plan's trigger alarms that are in `ALARM`. Only a preparation needs them.
pub fn decide(
    run: &Run,
    reliances: &[Reliance],
    lock: Option<&Lock>,
    live: &Live,
    firing: Result<Vec<String>>,
) -> Result<Counts> {
    let Some(gravest) = reliances.iter().max() else { return Ok(Counts::Lower) };
    let here = &run.deployment.region;
    let has_load = why_loaded(live, here);
    let prepared =
        reliances.iter().filter_map(|it| if let Reliance::Preparation(at) = it { Some(*at) } else { None }).min();
    let may_get_load = || {
        prepared?;
        live.silence().or_else(|| match &firing {
            Ok(firing) => firing.first().map(|name| format!("the trigger alarm {} is in ALARM", one_line(name, 255))),
            Err(error) => Some(format!("the plan's trigger alarms could not be read ({})", error.cause)),
        })
    };
    let kept = match (*gravest, has_load) {
        (Reliance::Failover(at), Some(why)) if live.is_shared_since(at) => Some(why),
        (Reliance::Failover(_), Some(why)) => return Err(refusal(run, live, &why)),
        (Reliance::Failover(_), None) => may_get_load(),
        (Reliance::Preparation(_), _) if prepared.is_some_and(|at| has_failover_since(lock, live, at)) => {
            Some(format!("a failover to {here} has begun"))
        }
        (Reliance::Preparation(_), why) => why.or_else(may_get_load),
        (Reliance::Drill, _) if live.has_no_evidence => None,
        (Reliance::Drill, why) => why,
    };
    Ok(kept.map_or(Counts::Lower, Counts::Keep))
}

/// A failover here is unfinished or came after `prepared`, and the other Region has completed none since.
fn has_failover_since(lock: Option<&Lock>, live: &Live, prepared: Time) -> bool {
    let Some((lock, ended)) = lock.and_then(|lock| Some((lock, lock.last_failover()?))) else { return false };
    (lock.open_failover.is_some() || ended >= prepared) && !is_after(live.failovers_there.any.completed, ended)
}

/// Says `why` a `restore` lowers no count, and what to do instead.
fn refusal(run: &Run, live: &Live, why: &str) -> Error {
    let (dry_run, typed) = (run.input.dry_run, &run.typed_above.as_deref().unwrap_or(&run.input).plan);
    let keeping = Input { dry_run, keep_counts: true, ..Input::new(typed, Action::Restore) };
    let command = |plan: &str, flag| {
        let dry = if dry_run { " --dry-run" } else { "" };
        run.deployment.command(&format!("restore {plan} {flag}{dry}"))
    };
    // `--everywhere` needs to know which Region is live.
    let ending = if live.doubt().is_none() { "--everywhere" } else { "--keep-counts" };
    ErrorName::RestoreRefused.because(format!(
        "{why}. If the load is to stay here, run `{}` or start an execution with {keeping}: that releases the holds \
         and lowers no count here. Otherwise fail back first. Only if this capacity is surely idle, `{}` cuts it to \
         its size from before",
        command(typed, ending),
        // It applies only to the plan that is named.
        command(&run.input.plan, "--force"),
    ))
}
