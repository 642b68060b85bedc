//! What a poll of a scale step must read before a resource runs out of time, and before the step passes.

use switchyard_core::{
    ids::Span,
    rules::poll::{Coverage, Poll},
    run::{Phase, ResourceStatus, RunStep, State, Work},
};

use crate::given::*;

/// Its clock started at minute 0, and its one resource has ten minutes.
fn step(state: State, polls: u32) -> RunStep {
    let mut row = ResourceStatus { state, ..raised(4, 4) };
    row.settings.timeout = Span::minutes(10);
    let step = RunStep::new("scale-up", Work::Scale(Phase::Watch), Span::hours(1), vec![row]);
    RunStep { polls, clock: Some(minute(0)), ..step }
}

#[test]
fn the_first_poll_reads_everything_and_so_does_one_that_may_expire_a_resource() {
    for (polls, at, coverage) in [(0, 0, Coverage::All), (1, 9, Coverage::Part), (1, 10, Coverage::All)] {
        let mut step = step(State::Pending, polls);
        let pass = Poll { began: minute(at) }.first_pass(&mut step, minute(at));
        assert_eq!(pass.coverage, coverage, "poll {polls} at minute {at}");
    }
}

#[test]
fn a_small_step_passes_only_on_verdicts_from_this_poll() {
    let poll = Poll { began: minute(5) };
    for (examined, old) in [(None, 1), (Some(minute(4)), 1), (Some(minute(5)), 0)] {
        let mut step = step(State::Ready, 1);
        step.rows[0].health.examined = examined;
        assert_eq!(poll.old_verdicts(&mut step, minute(8)).len(), old, "{examined:?}");
    }
}

#[test]
fn counts_are_read_again_after_a_slow_or_partial_pass() {
    let poll = Poll { began: minute(5) };
    for (coverage, took, old) in [(Coverage::All, 5, 0), (Coverage::All, 6, 1), (Coverage::Part, 0, 1)] {
        let mut step = step(State::Ready, 1);
        assert_eq!(poll.old_counts(&mut step, coverage, minute(5) + Span(took)).len(), old, "{coverage:?}, {took}s");
    }
}
