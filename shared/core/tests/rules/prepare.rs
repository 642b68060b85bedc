//! What a preparation runs, and when it is released.

use itertools::Itertools;
use switchyard_core::{
    fleet::Write,
    ids::Span,
    input::{Action::*, Input},
    rules::{
        journal::{Entry, Hold},
        live::Live,
        lock::Lock,
        prepare::expiry,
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
        entry = Entry::with_hold(entry.as_ref(), &arn, hold, minute(0), capacity("2"), &[Write::Desired(24)]);
        assert_eq!(entry.as_ref().unwrap().holds[0].until, Some(minute(until)));
    }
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
fn both_regions_are_restored_only_when_both_answer_and_the_live_one_is_certain() {
    assert_eq!(live_in(&[EAST]).doubt(), None);
    says(Live { other_region_answered: false, ..live_in(&[EAST]) }.doubt().unwrap(), "silent");
    says(Live { other_region_answered: true, ..Live::default() }.doubt().unwrap(), "unknown");
    says(Live::unasked("throttled".into()).doubt().unwrap(), "throttled");
}
