//! What a person is offered next.

use itertools::Itertools;
use switchyard_core::{
    error::ErrorName,
    input::Action::*,
    rules::{
        apart::Way,
        live::Live,
        next::{self, Local, Other, OtherPlans, Raised, Seen},
    },
    run::{Counts, Run, State},
};

use crate::given::*;

const EAST: &str = "us-east-1";
const WEST: &str = "us-west-2";

fn local(name: &str, raised: Raised) -> Local<'static> {
    let deployment = deployment().in_region(&region(name));
    Local { deployment, going: None, unfinished: None, is_shifted: false, raised, is_unmet: false }
}

fn seen<'a>(live: &'a Live, here: Local<'a>, other: Other<'a>, now: i64) -> Seen<'a> {
    Seen {
        plan: "shop",
        activates_in: [region(EAST), region(WEST)].into(),
        survives_in: Default::default(),
        live,
        is_settling: false,
        is_awaited: false,
        others: Default::default(),
        here,
        other,
        now: minute(now),
    }
}

fn words(way: &Way) -> String {
    way.command.trim_start_matches("switchyard ").replace(" --region ", " in ")
}

fn commands(live: &Live, here: Local<'_>, other: Other<'_>, now: i64) -> Vec<String> {
    next::offers(&seen(live, here, other, now)).iter().map(|offer| words(&offer.way)).collect()
}

fn due(seen: &Seen<'_>) -> Vec<String> {
    next::offers(seen).iter().filter(|it| !it.way.purpose.starts_with("Once ")).map(|it| words(&it.way)).collect()
}

fn certain(name: &str) -> Live {
    Live { is_certain: true, other_region_answered: true, ..live_in(&[name]) }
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
    let east = |raised| Other::Answered(local(EAST, raised));
    let (back, end) = ("activate shop --to us-east-1 in us-east-1", "restore shop --everywhere in us-west-2");
    for (live, other, expected) in [
        (certain(WEST), east(Raised::Nothing), vec![back, end]),
        (certain(WEST), Other::Silent(region(EAST)), vec![back, end]),
        (certain(EAST), east(Raised::Failover), vec![end]),
        (certain(EAST), Other::Silent(region(EAST)), vec!["activate shop --to us-west-2 in us-west-2", end]),
        (unplaced(), east(Raised::Nothing), vec!["restore shop --keep-counts in us-west-2"]),
    ] {
        assert_eq!(commands(&live, local(WEST, Raised::Failover), other, 0), expected);
    }
}

#[test]
fn while_the_region_with_the_load_is_silent_the_failover_is_due_and_no_release() {
    let (activate, deactivate) =
        ("activate shop --to us-west-2 in us-west-2", "deactivate shop --away-from us-east-1 in us-west-2");
    let (east, west, both, unknown) = (certain(EAST), certain(WEST), live_in(&[EAST, WEST]), unplaced());
    let silent = |live, raised| seen(live, local(WEST, raised), Other::Silent(region(EAST)), 0);
    let mut failed = waiting_with(0);
    failed.stop(minute(1));
    let with_failed = Local { unfinished: Some(&failed), ..local(WEST, Raised::Failover) };
    let under_another = OtherPlans { has_parent: true, ..Default::default() };
    for (seen, expected) in [
        (silent(&east, Raised::Nothing), vec![activate]),
        (silent(&east, Raised::Failover), vec![activate]),
        (silent(&east, Raised::Preparation), vec![activate]),
        (silent(&east, Raised::Drill), vec![activate]),
        (silent(&unknown, Raised::Nothing), vec![activate]),
        (silent(&west, Raised::Failover), vec![]),
        (Seen { survives_in: [region(WEST)].into(), ..silent(&both, Raised::Nothing) }, vec![deactivate]),
        (Seen { others: under_another, ..silent(&east, Raised::Nothing) }, vec![]),
        (Seen { here: with_failed, ..silent(&east, Raised::Nothing) }, vec!["resume shop in us-west-2"]),
        (Seen { other: Other::Answered(local(EAST, Raised::Nothing)), ..silent(&east, Raised::Nothing) }, vec![]),
    ] {
        assert_eq!(due(&seen), expected);
    }
}

#[test]
fn the_end_is_not_due_while_dns_settles_and_a_cut_is_raised_only_where_the_load_is() {
    let (again, end) = ("prepare shop --to us-west-2 --for 24h in us-west-2", "restore shop --everywhere in us-west-2");
    for (live, is_settling, is_unmet, expected) in
        [(WEST, true, false, vec![]), (WEST, false, true, vec![again, end]), (EAST, false, true, vec![end])]
    {
        let (live, here) = (certain(live), Local { is_unmet, ..local(WEST, Raised::Failover) });
        let seen = seen(&live, here, Other::Answered(local(EAST, Raised::Nothing)), 0);
        assert_eq!(due(&Seen { is_settling, ..seen }), expected);
    }
}

#[test]
fn the_way_into_a_silent_region_comes_last_and_is_not_due() {
    let way = |name| Way { purpose: "To mend".into(), command: format!("switchyard activate shop --region {name}") };
    let live = Live { ways: vec![way(EAST), way(WEST)], ..unplaced() };
    let later = Way { purpose: "Once us-east-1 answers, to mend".into(), ..way(EAST) };
    assert_eq!(next::to_mend(&live, Some(&region(EAST))), [way(WEST), later]);
}

#[test]
fn the_writers_region_comes_first_and_the_other_names_the_plans_that_it_would_leave() {
    let way = |name| Way { purpose: "To mend".into(), command: format!("switchyard activate shop --region {name}") };
    let live = Live { ways: vec![way(EAST), way(WEST)], writers: [region(WEST)].into(), ..certain(WEST) };
    let others = OtherPlans { left_behind: vec!["search".into()], ..Default::default() };
    let seen = seen(&live, local(WEST, Raised::Failover), Other::Answered(local(EAST, Raised::Nothing)), 0);
    let costly = Way { purpose: "To mend, which leaves search apart until it follows".into(), ..way(EAST) };
    let offered = next::offers(&Seen { others, ..seen }).into_iter().map(|it| it.way).collect_vec();
    assert_eq!(offered, [way(WEST), costly]);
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
