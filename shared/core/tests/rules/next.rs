//! What a person is offered next.

use itertools::Itertools;
use switchyard_core::{
    error::ErrorName,
    input::Action::*,
    rules::{
        live::Live,
        next::{self, Local, Other, Raised, Seen},
    },
    run::{Counts, Run, State},
};

use crate::given::*;

const EAST: &str = "us-east-1";
const WEST: &str = "us-west-2";

fn local(name: &str, raised: Raised) -> Local<'static> {
    let deployment = deployment().in_region(&region(name));
    Local { deployment, going: None, unfinished: None, is_shifted: false, raised }
}

fn commands(live: &Live, here: Local<'_>, other: Other<'_>, now: i64) -> Vec<String> {
    let activates_in = [region(EAST), region(WEST)].into();
    let seen = Seen {
        plan: "shop",
        activates_in,
        live,
        is_awaited: false,
        others: Default::default(),
        here,
        other,
        now: minute(now),
    };
    let words = |command: &str| command.trim_start_matches("switchyard ").replace(" --region ", " in ");
    next::offers(&seen).iter().map(|offer| words(&offer.way.command)).collect_vec()
}

/// Its first step has waited since minute 0 for one resource, which needs 6.
fn waiting_with(healthy: u32) -> Run {
    let (mut run, mut row) = (run(Activate), raised(6, 6));
    row.name = "web".into();
    (row.state, row.counts) = (State::Pending, Some(Counts { desired: 6, running: 6, healthy: Some(healthy) }));
    run.invocations = 1;
    run.steps[0].rows = vec![row];
    run.steps[0].begin(minute(0));
    run
}

#[test]
fn an_incident_ends_with_one_restore_unless_the_live_region_is_in_doubt() {
    let certain = |name| Live { is_certain: true, other_region_answered: true, ..live_in(&[name]) };
    let east = |raised| Other::Answered(local(EAST, raised));
    let (back, end) = ("activate shop --to us-east-1 in us-east-1", "restore shop --everywhere in us-west-2");
    for (live, other, expected) in [
        (certain(WEST), east(Raised::Nothing), vec![back, end]),
        (certain(WEST), Other::Silent(region(EAST)), vec![back, end]),
        (certain(EAST), east(Raised::Failover), vec![end]),
        (certain(EAST), Other::Silent(region(EAST)), vec!["restore shop in us-west-2"]),
        (unplaced(), east(Raised::Nothing), vec!["restore shop --keep-counts in us-west-2"]),
    ] {
        assert_eq!(commands(&live, local(WEST, Raised::Failover), other, 0), expected);
    }
}

#[test]
fn a_going_run_is_offered_less_only_once_it_has_stalled_with_something_healthy() {
    let (accept, cancel) = ("resume shop --accept web=4 in us-west-2", "cancel shop in us-west-2");
    for (healthy, now, expected) in [(4, 1, vec![cancel]), (4, 2, vec![accept, cancel]), (0, 9, vec![cancel])] {
        let run = waiting_with(healthy);
        let here = Local { going: Some(&run), ..local(WEST, Raised::Failover) };
        assert_eq!(commands(&unplaced(), here, Other::Unasked, now), expected);
    }
}

#[test]
fn a_failure_offers_what_would_get_past_it() {
    for (error, healthy, flags) in [
        (ErrorName::StepTimedOut, 4, vec!["", " --accept web=4"]),
        (ErrorName::StepTimedOut, 0, vec!["", " --skip-resources web"]),
        (ErrorName::AboveMaximum, 2, vec![""]),
    ] {
        let mut run = waiting_with(healthy);
        run.steps[0].rows[0].record_error(error.because("too few"));
        run.steps[0].end_poll(minute(1));
        run.conclude(minute(1));
        let expected = flags.iter().map(|flags| format!("switchyard resume shop{flags} --region us-west-2"));
        assert_eq!(next::after(&run).into_iter().map(|way| way.command).collect_vec(), expected.collect_vec());
        assert_eq!(run.cause_alone(), Some("web: too few."));
    }
}
