//! Whether a trigger starts a run. The alarms' current state decides, not the event.

use std::collections::BTreeMap;

use super::lock::{Lock, outranks};
use crate::{
    fleet::Alarm,
    ids::{Arn, Time, stamp},
    input::Action,
    plan::Trigger,
};

/// Why no run starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Pass {
    /// Nothing is wrong, or it is being dealt with.
    Quiet(String),
    /// The trigger fires but is held back, which people should hear of.
    Held(String),
    /// As `Held`, and for the rest of this episode.
    Suppressed(String),
}

/// When the last of the trigger's alarms went into ALARM, or why it does not fire.
pub fn episode(trigger: &Trigger, alarms: &BTreeMap<Arn, Alarm>) -> Result<Time, String> {
    let since = |arn: &Arn| match alarms.get(arn) {
        Some(alarm) if alarm.state == "ALARM" => Ok(alarm.since),
        Some(alarm) => Err(format!("{} is {}", arn.name(), alarm.state)),
        None => Err(format!("{} was not found", arn.name())),
    };
    trigger.firing().iter().try_fold(Time::MIN_UTC, |latest, arn| Ok(since(arn)?.max(latest)))
}

pub struct Situation<'a> {
    pub alarms: &'a BTreeMap<Arn, Alarm>,
    /// When the plan, as it is now, was applied.
    pub applied: Time,
    pub lock: Option<&'a Lock>,
    /// When the other Region's latest completed failover began.
    pub left: Option<Time>,
    /// The lock's holder is still executing.
    pub busy: bool,
    pub now: Time,
}

/// Whether the episode that began at `began` starts a run of `action`.
pub fn admit(trigger: &Trigger, action: Action, began: Time, situation: &Situation<'_>) -> Result<(), Pass> {
    let Situation { alarms, applied, lock, left, busy, now } = *situation;
    let holder = lock.filter(|_| busy);
    let last = lock.and_then(|lock| lock.latest.get(&action));
    if holder.is_some_and(|lock| lock.action == action)
        || last.is_some_and(|last| began <= last.ended.unwrap_or(last.won))
    {
        return Err(Pass::Quiet(format!("a run of {action} has already answered it")));
    }
    let has_failed_over =
        holder.is_some_and(|it| it.action.is_failover()) || lock.and_then(Lock::last_failover) >= Some(began);
    if action == Action::Prepare && has_failed_over {
        return Err(Pass::Quiet("a failover has already answered it".into()));
    }
    if action.is_failover() && left.is_some_and(|left| began <= left) {
        return Err(Pass::Held(format!("it began at {}, before the other Region took the load", stamp(began))));
    }
    // In whole seconds, which is all that an alarm's time is sure to have.
    if began.timestamp() < applied.timestamp() {
        return Err(Pass::Held(format!("it began at {}, before the plan was applied", stamp(began))));
    }
    if let Some((arn, by)) =
        trigger.firing().iter().find_map(|arn| Some((arn, alarms.get(arn)?.suppressed_by.as_deref()?)))
    {
        let why = format!("the actions of {} are suppressed ({by})", arn.name());
        // Every alarm with a suppressor passes through its wait period, so that alone cannot end an episode.
        return Err(if by == "WaitPeriod" { Pass::Quiet(why) } else { Pass::Suppressed(why) });
    }
    for arn in &trigger.unless {
        let state = alarms.get(arn).map_or("missing or unreadable", |alarm| &alarm.state);
        if state != "OK" {
            return Err(Pass::Held(format!("its `unless` alarm {} is {state}, not OK", arn.name())));
        }
    }
    let cooled = last.and_then(|last| last.triggered).map(|won| won + trigger.cooldown());
    // The alarm is flapping. The load is here already, and another run would only repeat the hooks.
    let has_load = action.is_failover() && last.is_some_and(|last| last.succeeded && left < last.ended);
    if has_load && cooled.is_some_and(|until| began < until) {
        return Err(Pass::Held("it began in the cooldown of a run that has already moved the load here".into()));
    }
    if let Some(until) = cooled.filter(|until| now < *until) {
        return Err(Pass::Held(format!("it is in its cooldown until {}", stamp(until))));
    }
    match holder.filter(|lock| !outranks(action, lock.action)) {
        Some(lock) => Err(Pass::Held(format!("run {} ({}) holds the plan's lock", lock.holder.id, lock.action))),
        None => Ok(()),
    }
}
