//! Which resources of a large step are raised and read first.

use itertools::Itertools;
use switchyard_core::{
    ids::{Span, Time},
    rules::order::{Need::*, PollOrder, raise_order, time_startup, verdict_life},
    run::{Phase, ResourceStatus, RunStep, State, Work},
};

use crate::given::*;

fn second(seconds: u32) -> Time {
    minute(0) + Span(seconds)
}

/// Raised at second 0.
fn resource(state: State, examined: Option<u32>, startup: u32) -> ResourceStatus {
    let mut row = ResourceStatus { state, ..raised(4, 4) };
    (row.raise.at, row.health.examined, row.health.startup) = (Some(second(0)), examined.map(second), Span(startup));
    row
}

fn step(rows: Vec<ResourceStatus>) -> RunStep {
    RunStep::new("scale-up", Work::Scale(Phase::Watch), Span::hours(1), rows)
}

#[test]
fn the_slowest_is_raised_first_and_an_optional_one_last() {
    let mut rows = [20, 180, 0, 300].map(|startup| resource(State::Pending, None, startup));
    rows[3].settings.optional = true;
    rows.sort_by_key(raise_order);
    assert_eq!(rows.map(|row| row.health.startup.0), [180, 20, 0, 300]);
}

#[test]
fn a_poll_goes_first_to_what_may_be_ready_and_then_to_old_verdicts() {
    let step = step(vec![resource(State::Ready, Some(40), 38)]);
    for (case, now, row, need) in [
        ("younger than the fastest", 25, resource(State::Pending, None, 0), Early),
        ("as old as the fastest", 40, resource(State::Pending, Some(20), 0), MayBeReady),
        ("known to be slow", 100, resource(State::Pending, Some(80), 180), Early),
        ("slow, but long unread", 100, resource(State::Pending, Some(60), 180), MayBeReady),
        ("not ready a moment ago", 100, resource(State::Pending, Some(95), 95), Early),
        ("not ready a while ago", 100, resource(State::Pending, Some(85), 85), MayBeReady),
        ("a fresh verdict", 70, resource(State::Ready, Some(40), 38), Settled),
        ("an aging verdict", 90, resource(State::Ready, Some(40), 38), Renewal),
    ] {
        assert_eq!(PollOrder::of(&step, second(now)).rank(&row).0, need, "{case}");
    }
    assert!([MayBeReady, Renewal, Early, Settled].is_sorted());
}

#[test]
fn a_verdict_stands_for_a_minute_unless_elb_needs_longer_for_them_all() {
    let life = |size| verdict_life(&step(vec![raised(4, 4); size])).num_seconds();
    assert_eq!([11, 400, 1000].map(life), [60, 60, 140]);
    let skipped = vec![resource(State::Skipped, None, 0); 980];
    assert_eq!(verdict_life(&step([skipped, vec![raised(4, 4); 20]].concat())).num_seconds(), 60);
}

#[test]
fn a_startup_follows_the_polls_and_a_late_read_does_not_lengthen_it() {
    for (remembered, not_ready_at, ready_at, learned) in
        [(0, vec![10, 38], 95, 38), (180, vec![10], 25, 25), (20, vec![170], 175, 170), (40, vec![], 90, 40)]
    {
        let mut row = resource(State::Pending, None, remembered);
        not_ready_at.iter().for_each(|at| time_startup(&mut row, second(*at)));
        row.state = State::Ready;
        time_startup(&mut row, second(ready_at));
        assert_eq!(row.health.startup, Span(learned), "{remembered}, {}", not_ready_at.iter().join(", "));
    }
}
