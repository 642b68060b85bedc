//! How a run's end is worded.

use serde_json::json;
use switchyard_core::{
    error::ErrorName,
    input::Action::*,
    run::{Counts, Failure, State, Status},
};

use crate::given::*;

#[test]
fn only_a_resource_that_passed_below_its_target_is_short() {
    let cases = [
        (State::Ready, 14, Some(15), Some((15, 24))),
        (State::Ready, 0, None, Some((0, 24))),
        (State::Ready, 14, Some(24), None),
        (State::Pending, 14, Some(15), None),
        // A dry run's, which would be raised.
        (State::Ready, 14, Some(2), None),
    ];
    for (state, required, healthy, shortfall) in cases {
        let mut row = raised(24, required);
        (row.state, row.counts) = (state, Some(Counts { desired: 24, running: 24, healthy }));
        assert_eq!(row.shortfall(), shortfall);
    }
}

#[test]
fn a_crash_is_told_without_json() {
    let thrown = |kind: &str, message: &str| json!({"errorType": kind, "errorMessage": message}).to_string();
    let cases = [
        (
            json!({"Error": "AwsError", "Cause": thrown("AwsError", "dynamodb:PutItem: no \"run\"")}),
            "dynamodb:PutItem: no \"run\"",
        ),
        (json!({"Error": "Transient", "Cause": thrown("Transient", "throttled")}), "throttled"),
        (json!({"Error": "Sandbox.Timedout", "Cause": thrown("x", "after 60 s")}), "Sandbox.Timedout: after 60 s"),
        (json!({"Error": "Lambda.Unknown", "Cause": "no memory"}), "Lambda.Unknown: no memory"),
        (json!({"Error": "States.Timeout"}), "States.Timeout"),
    ];
    for (caught, told) in cases {
        assert_eq!(Failure::of_crash(&caught.to_string()).cause, format!("its function failed: {told}"));
    }
    assert_eq!(Failure::of_crash("plain").cause, "its function failed: plain");
}

#[test]
fn an_execution_that_failed_gives_its_run_its_own_error() {
    for (invocations, way_out) in [(0, "To try again, run `switchyard activate shop"), (1, "`switchyard resume shop")] {
        let mut run = run(Activate);
        run.invocations = invocations;
        run.abandon(Failure::of_execution(Some("AwsError"), Some("dynamodb:PutItem: denied")), minute(1));
        let outcome = run.outcome.unwrap();
        assert_eq!((outcome.status, outcome.error), (Status::Failed, Some(ErrorName::AwsError)));
        says(outcome.cause.as_ref().unwrap(), "dynamodb:PutItem: denied.");
        says(outcome.cause.unwrap(), way_out);
        says(outcome.message, "Not started: up, confirm, move, rest.");
    }
}
