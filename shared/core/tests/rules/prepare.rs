//! What a preparation runs, when it is released, and when its counts are kept.

use itertools::Itertools;
use switchyard_core::{
    error::Error,
    fleet::Write,
    ids::Span,
    input::{Action::*, Input},
    rules::{
        journal::{Entry, Hold, guard_release},
        live::Live,
        lock::Lock,
        prepare::{Signs, expiry},
    },
    run::{Run, Work},
};

use crate::given::*;

fn prepared_until(until: i64) -> Hold {
    Hold { until: Some(minute(until)), ..hold("shop", Prepare, 24, minute(-60)) }
}

fn expiring() -> Run {
    compile(&shop(), Input { expired: true, ..input(Restore) }, None).unwrap()
}

fn east_is_live() -> Live {
    Live { regions: [region(EAST)].into(), is_certain: true, other_region_answered: true, ..Live::default() }
}

#[test]
fn it_runs_a_drills_steps_and_releases_nothing() {
    let steps = |run: Run| run.steps.into_iter().map(|step| (step.name, step.work, step.skipped)).collect_vec();
    let mut drilled = steps(run(Drill));
    assert_eq!(drilled.pop().unwrap().1, Work::Release);
    assert_eq!(steps(run(Prepare)), drilled);
}

#[test]
fn its_time_counts_from_the_runs_start_and_is_only_ever_extended() {
    let (arn, mut entry) = (service_arn(WEST, "web"), None);
    for (lasts, until) in [(None, 120), (Some(Span::hours(5)), 300), (Some(Span::minutes(1)), 300)] {
        let input = Input { lasts, ..input(Prepare) };
        let hold = Hold::new(&input, &run(Prepare).key, 0, &raised(24, 24), 24, minute(7));
        entry = Entry::with_hold(entry.as_ref(), &arn, hold, capacity("2"), &[Write::Desired(24)]);
        assert_eq!(entry.as_ref().unwrap().holds[0].until, Some(minute(until)));
    }
    assert_eq!(guard_release(&run(Restore), &[&entry.unwrap()], Some(minute(10)), None), Ok(()));
}

#[test]
fn an_expiry_releases_only_what_has_expired_and_leaves_a_failover_open() {
    let holds = [prepared_until(0), prepared_until(1), hold("shop", Activate, 24, minute(-60))];
    assert_eq!(holds.each_ref().map(|hold| hold.is_released_by(&expiring())), [true, false, false]);
    assert_eq!(holds.each_ref().map(|hold| hold.is_released_by(&run(Restore))), [true; 3]);

    let (open, mut ended) = (Lock::won_by(None, &run(Activate), minute(0)), expiring());
    assert!(ended.yields_resume());
    ended.conclude(minute(2));
    let lock = Lock::won_by(Some(&open), &ended, minute(1)).released_by(&ended).unwrap();
    assert_eq!(lock.open_failover, open.open_failover);
}

#[test]
fn an_expiry_that_fails_is_tried_again_less_and_less_often() {
    let holds = [prepared_until(0)];
    let name = |plan, at| expiry(plan, holds.iter(), minute(at)).map(|(name, _)| name);
    assert_eq!((name("shop", -1), name("other", 5)), (None, None));
    let tries = (0..=120).filter(|at| name("shop", *at) != name("shop", at - 1)).collect_vec();
    assert_eq!(tries, [0, 1, 3, 7, 15, 60, 120]);
}

#[test]
fn the_counts_are_kept_if_the_load_may_be_here_or_on_its_way() {
    let failover = |at, ended: bool| {
        let mut run = run(Activate);
        run.conclude(minute(at));
        let lock = Lock::won_by(None, &run, minute(at));
        Some(if ended { lock.released_by(&run).unwrap() } else { lock })
    };
    let (east, calm) = (east_is_live, || Ok(Vec::new()));
    let both = Live { regions: [region(EAST), region(WEST)].into(), ..east() };
    let cases = [
        (None, None, east(), calm(), ""),
        (None, None, Live { other_region_answered: true, ..Live::default() }, calm(), ""),
        (failover(-5, true), None, east(), calm(), ""),
        (failover(5, true), Some(9), east(), calm(), ""),
        (failover(5, true), Some(2), east(), calm(), "a failover to us-west-2 has begun"),
        (failover(-5, false), None, east(), calm(), "a failover to us-west-2 has begun"),
        (None, None, both, calm(), "us-west-2 is live"),
        (None, None, Live { other_region_answered: false, ..east() }, calm(), "the other Region is silent"),
        (None, None, Live { has_unread_sign: true, ..east() }, calm(), "not known which Region is live"),
        (None, None, east(), Ok(vec!["slow".to_owned()]), "alarm slow is in ALARM"),
        (None, None, east(), Err(Error::transient("down")), "alarms could not be read"),
    ];
    for (index, (lock, left, live, firing, why)) in cases.into_iter().enumerate() {
        let (here, lock, left) = (&region(WEST), lock.as_ref(), left.map(minute));
        let kept = Signs { here, prepared: minute(0), lock, left, live: &live, firing }.why_counts_are_kept();
        assert_eq!(kept.is_none(), why.is_empty(), "case {index}: {kept:?}");
        says(kept.unwrap_or_default(), why);
    }
}

#[test]
fn both_regions_are_restored_only_when_both_answer_and_the_live_one_is_certain() {
    assert_eq!(east_is_live().doubt(), None);
    says(Live { other_region_answered: false, ..east_is_live() }.doubt().unwrap(), "silent");
    says(Live { other_region_answered: true, ..Live::default() }.doubt().unwrap(), "unknown");
    says(Live::unasked("throttled".into()).doubt().unwrap(), "throttled");
}
