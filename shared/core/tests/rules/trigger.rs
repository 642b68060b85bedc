//! Which alarm episodes start a run.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use switchyard_core::{
    fleet::Alarm,
    ids::{Arn, Span, Starter, Time},
    input::Action::{self, *},
    plan::{Trigger, When},
    rules::{
        failovers::Failovers,
        lock::Lock,
        trigger::{Pass, Situation, admit, episode},
    },
};

use crate::given::*;

/// A plan applied at minute 0, whose trigger fires on `errors` and `canary` unless `deployment` is unwell.
#[derive(Clone)]
struct Watch {
    alarms: BTreeMap<Arn, Alarm>,
    applied: Time,
    lock: Option<Lock>,
    there: Failovers,
    has_load: bool,
}

fn trigger() -> Trigger {
    let when = When::Alarms(vec![alarm_arn("errors"), alarm_arn("canary")]);
    Trigger { when, unless: vec![alarm_arn("home")], run: None, cooldown: None }
}

fn firing_since(since: i64) -> Watch {
    let watch = Watch { alarms: BTreeMap::new(), applied: minute(0), lock: None, there: never(), has_load: true };
    watch.alarm("errors", "ALARM", -9).alarm("canary", "ALARM", since).alarm("home", "OK", -9)
}

impl Watch {
    fn alarm(mut self, name: &str, state: &str, since: i64) -> Self {
        self.alarms.insert(alarm_arn(name), Alarm { state: state.into(), since: minute(since), suppressed_by: None });
        self
    }

    fn without(mut self, name: &str) -> Self {
        self.alarms.remove(&alarm_arn(name));
        self
    }

    fn after(self, action: Action, starter: Starter, won: i64, ended: Option<i64>) -> Self {
        let mut run = run(action);
        run.key.id.insert_str(0, starter.prefix());
        ended.into_iter().for_each(|at| run.conclude(minute(at)));
        let lock = Lock::won_by(self.lock.as_ref(), &run, minute(won));
        Self { lock: lock.released_by(&run).or(Some(lock)), ..self }
    }

    fn decide(&self, action: Action, now: i64) -> Result<(), Pass> {
        let (lock, busy) = (self.lock.as_ref(), self.lock.as_ref().is_some_and(|lock| !lock.released));
        let situation = Situation {
            alarms: &self.alarms,
            applied: self.applied,
            lock,
            there: self.there,
            cooldown_there: Span::minutes(30),
            has_load: self.has_load,
            busy,
            now: minute(now),
        };
        admit(&trigger(), action, episode(&trigger(), &self.alarms).unwrap(), &situation)
    }
}

fn held(why: &str) -> Result<(), Pass> {
    Err(Pass::Held(why.into()))
}

#[test]
fn an_episode_begins_when_the_last_of_its_alarms_fires() {
    let began = |watch: Watch| episode(&trigger(), &watch.alarms);
    assert_eq!(began(firing_since(5)), Ok(minute(5)));
    assert_eq!(began(firing_since(5).alarm("errors", "ALARM", 7)), Ok(minute(7)));
    assert_eq!(began(firing_since(5).alarm("errors", "OK", 7)), Err("errors is OK".into()));
    assert_eq!(began(firing_since(5).without("canary")), Err("canary was not found".into()));
}

#[test]
fn one_episode_starts_one_run_however_often_or_late_it_is_looked_at() {
    let answered = Err(Pass::Quiet("a run of activate has already answered it".into()));
    assert_eq!(firing_since(5).decide(Activate, 5), Ok(()));
    assert_eq!(firing_since(5).after(Activate, Starter::Trigger, 5, None).decide(Activate, 6), answered);
    assert_eq!(firing_since(5).after(Activate, Starter::Trigger, 5, Some(9)).decide(Activate, 900), answered);
    // A second alarm for the same incident, which fires while the run is under way.
    assert_eq!(firing_since(7).after(Activate, Starter::Trigger, 5, None).decide(Activate, 8), answered);
    assert_eq!(firing_since(9).after(Activate, Starter::Other, 5, Some(9)).decide(Activate, 900), answered);
}

#[test]
fn an_alarm_that_flaps_waits_out_the_cooldown_of_a_triggered_run_only() {
    let again = Watch {
        there: completed(8),
        has_load: false,
        ..firing_since(10).after(Activate, Starter::Trigger, 5, Some(7))
    };
    assert_eq!(again.decide(Activate, 64), held("it is in its cooldown until 2026-01-01T01:05:00Z"));
    assert_eq!(again.decide(Activate, 65), Ok(()));
    assert_eq!(again.decide(Shift, 10), Ok(()));
    assert_eq!(firing_since(10).after(Activate, Starter::Other, 5, Some(7)).decide(Activate, 10), Ok(()));
}

#[test]
fn a_flap_never_repeats_a_failover_that_still_stands() {
    let flap = held("it began in the cooldown of a run that has already moved the load here");
    let after = |action, since| firing_since(since).after(action, Starter::Trigger, 5, Some(7));
    assert_eq!(after(Activate, 64).decide(Activate, 900), flap);
    assert_eq!(Watch { there: acted(8), ..after(Activate, 10) }.decide(Activate, 900), flap);
    assert_eq!(Watch { there: completed(8), has_load: false, ..after(Activate, 10) }.decide(Activate, 900), Ok(()));
    assert_eq!(after(Activate, 65).decide(Activate, 65), Ok(()));
    assert_eq!(after(Shift, 10).decide(Shift, 65), Ok(()));
    let mut failed = after(Activate, 10);
    failed.lock.as_mut().unwrap().latest.get_mut(&Activate).unwrap().succeeded = false;
    assert_eq!(failed.decide(Activate, 65), Ok(()));
}

#[test]
fn an_episode_from_before_the_plan_was_applied_starts_nothing() {
    let old = held("it began at 2025-12-31T23:59:00Z, before the plan was applied");
    assert_eq!(firing_since(-1).decide(Activate, 5), old);
    let same_second = Watch { applied: minute(0) + TimeDelta::milliseconds(900), ..firing_since(0) };
    assert_eq!(same_second.decide(Activate, 5), Ok(()));
}

#[test]
fn an_unless_alarm_must_be_seen_to_be_ok() {
    let cases = [
        (firing_since(5).alarm("home", "ALARM", 0), "ALARM"),
        (firing_since(5).alarm("home", "INSUFFICIENT_DATA", 0), "INSUFFICIENT_DATA"),
        (firing_since(5).without("home"), "missing or unreadable"),
    ];
    for (watch, state) in cases {
        assert_eq!(watch.decide(Activate, 5), held(&format!("its `unless` alarm home is {state}, not OK")));
    }
}

#[test]
fn suppression_ends_an_episode_but_a_wait_period_only_delays_it() {
    let cases: [(_, fn(_) -> _); 3] =
        [("Alarm", Pass::Suppressed), ("ExtensionPeriod", Pass::Suppressed), ("WaitPeriod", Pass::Quiet)];
    for (by, pass) in cases {
        let mut watch = firing_since(5);
        watch.alarms.get_mut(&alarm_arn("canary")).unwrap().suppressed_by = Some(by.into());
        assert_eq!(watch.decide(Activate, 5), Err(pass(format!("the actions of canary are suppressed ({by})"))));
    }
}

#[test]
fn a_running_run_holds_back_only_what_does_not_outrank_it() {
    assert_eq!(firing_since(5).after(Drill, Starter::Other, 1, None).decide(Shift, 5), Ok(()));
    let during_failover = firing_since(5).after(Activate, Starter::Other, 1, None);
    assert_eq!(during_failover.decide(Shift, 5), held("run activate (activate) holds the plan's lock"));
    assert_eq!(firing_since(5).after(Activate, Starter::Other, 1, Some(2)).decide(Shift, 5), Ok(()));
}

#[test]
fn a_failover_answers_an_alarm_that_would_only_prepare_for_it() {
    let answered = Err(Pass::Quiet("a failover has already answered it".into()));
    assert_eq!(firing_since(5).after(Activate, Starter::Other, 2, None).decide(Prepare, 6), answered);
    assert_eq!(firing_since(5).after(Activate, Starter::Other, 6, Some(9)).decide(Prepare, 10), answered);
    assert_eq!(firing_since(5).after(Activate, Starter::Other, 2, Some(3)).decide(Prepare, 6), Ok(()));
    assert_eq!(firing_since(5).after(Prepare, Starter::Trigger, 2, None).decide(Activate, 6), Ok(()));
}

#[test]
#[rustfmt::skip]
fn an_episode_reverses_no_later_failover_and_no_triggered_one_in_its_cooldown() {
    const OLD: &str = "before the other Region's latest failover";
    const REVERSES: &str = "would reverse the other Region's triggered failover, whose cooldown lasts until 2026-01-01T00:40:00Z";
    let triggered = |failovers| Failovers { triggered: Some(minute(10)), ..failovers };
    for (case, began, there, held) in [
        ("it began before their failover",       5,  completed(10),            Some(OLD)),
        ("before one that has only begun",       5,  begun(10),                Some(OLD)),
        ("between its start and its last act",   11, Failovers { begun: Some(minute(10)), ..acted(12) }, Some(OLD)),
        ("after a failover by hand",             12, completed(10),            None),
        ("in a triggered one's cooldown",        39, triggered(completed(11)), Some(REVERSES)),
        ("the same, though that one failed",     39, triggered(acted(11)),     Some(REVERSES)),
        ("that one moved nothing",               39, triggered(begun(10)),     None),
        ("after the cooldown",                   40, triggered(completed(11)), None),
    ] {
        let watch = Watch { there, ..firing_since(began) };
        match (watch.decide(Activate, 900), held) {
            (Err(Pass::Held(why)), Some(part)) => says(why, part),
            (Ok(()), None) => {}
            (verdict, _) => panic!("{case}: {verdict:?}"),
        }
        assert_eq!([Shift, Prepare].map(|action| watch.decide(action, 900)), [Ok(()), Ok(())], "{case}");
    }

    let mut reversed = Watch { there: triggered(completed(11)), ..firing_since(30) }.after(Activate, Starter::Other, 20, Some(22));
    reversed.lock.as_mut().unwrap().any_failover = completed(20).any;
    assert_eq!(reversed.decide(Activate, 30), Ok(()), "a person has reversed it already");
}
