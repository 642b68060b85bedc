//! The guard, and what to do about the shifts that are there.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;
use switchyard_core::{
    error::{Error, ErrorName, Result},
    fleet::{Avoid, Managed, Origin, Origin::*, Shift, Target, Traffic},
    ids::{Arn, Kind, ZoneName},
    input::{Action, Input},
    plan::Plan,
    rules::shift::{Behind, Move, Standing, confirm, guard, has_way_out, not_opted_in, note_steered, still_shifted},
    run::{
        ResourceStatus, Run, ShiftNote,
        State::{Failed, Pending, Ready, Skipped},
    },
};

use crate::given::*;

const MARK: &str = "switchyard:switchyard:shop:";
const HERE: &str = "usw2-az1";
const ELSEWHERE: &str = "usw2-az2";

fn zone_a() -> BTreeSet<ZoneName> {
    BTreeSet::from([zone('a')])
}

fn shift(origin: Origin, zone: &str) -> Shift {
    let expires = (origin != Autoshift).then(|| minute(60));
    Shift { id: Some("s-1".into()), origin, away_from: zone.into(), applied: true, expires, comment: "by Ops".into() }
}

fn ours(zone: &str) -> Shift {
    Shift { comment: format!("{MARK} run"), ..shift(Manual, zone) }
}

fn under(shifts: &[Shift]) -> Managed {
    Managed { shifts: shifts.to_vec(), ..Managed::default() }
}

fn standing(arn: &Arn) -> Standing {
    let managed = (arn.kind() != Kind::Service).then(Managed::default);
    let zones = "abc".chars().map(zone).collect();
    Standing { arn: arn.clone(), table: zone_table("abc"), zones, desired: 12, managed }
}

/// One poll of the guard, in which `change` says what is unusual about the group.
fn guard_with(run: &mut Run, now: i64, change: impl Fn(Standing) -> Result<Standing>) -> Result<()> {
    run.steps[0].begin(minute(0));
    let usual = run.steps[0].pending().map(|row| standing(&row.arn));
    let standings = usual.map(|it| if it.arn.kind() == Kind::Group { change(it) } else { Ok(it) }).collect();
    guard(run, 0, standings).map(|()| run.steps[0].end_poll(minute(now)))
}

fn guarded(change: impl Fn(Standing) -> Result<Standing>) -> Run {
    let mut run = run(Action::Shift);
    guard_with(&mut run, 0, change).unwrap();
    run
}

fn row_in<'a>(run: &'a Run, step: &str, name: &str) -> &'a ResourceStatus {
    let step = run.steps.iter().find(|it| it.name == step).unwrap();
    step.rows.iter().find(|row| row.name == name).unwrap()
}

#[test]
fn a_shift_is_ours_only_if_it_is_manual_and_bears_our_plans_mark() {
    assert_eq!(run(Action::Shift).shift_mark(), MARK);
    let sibling = Shift { comment: "switchyard:switchyard:shop-2: run".into(), ..ours(HERE) };
    let practice = Shift { origin: Practice, applied: false, ..ours(HERE) };
    let managed = under(&[practice.clone(), sibling.clone(), ours(HERE)]);
    assert_eq!((managed.ours(MARK), managed.anothers(MARK)), (Some(&ours(HERE)), Some(&practice)));
    assert_eq!(managed.applied(), Some(&sibling));
    assert_eq!(under(&[ours(HERE)]).anothers(MARK), None);
}

#[test]
fn a_lasting_shift_from_the_same_zone_is_adopted_and_a_passing_one_is_overlaid() {
    let (mine, manual, auto) = (ours(HERE), shift(Manual, HERE), shift(Autoshift, HERE));
    let waiting = Shift { applied: false, ..auto.clone() };
    let cases = [
        ("none", vec![], 60, Move::Start),
        ("ours, after a lost reply", vec![mine.clone()], 60, Move::Rely(&mine)),
        ("ours, from an earlier run", vec![auto.clone(), mine.clone()], 61, Move::Extend(&mine)),
        ("someone's, however short", vec![manual.clone()], 999, Move::Rely(&manual)),
        ("an autoshift", vec![auto.clone()], 60, Move::Rely(&auto)),
        ("the one that applies", vec![manual.clone(), waiting], 60, Move::Rely(&manual)),
        ("an experiment", vec![shift(Experiment, HERE)], 60, Move::Start),
        ("practice runs", vec![shift(Practice, HERE), shift(Practice, ELSEWHERE)], 60, Move::Start),
    ];
    for (case, shifts, until, expected) in cases {
        assert_eq!(under(&shifts).next_move(&HERE.into(), MARK, minute(until)), Ok(expected), "{case}");
    }
}

#[test]
fn a_shift_from_another_zone_or_a_resource_with_one_zone_refuses_everything() {
    let shifted = |shift| Standing { managed: Some(under(&[shift])), ..standing(&group_arn(WEST, "hosts")) };
    let cases = [
        (shifted(shift(Autoshift, ELSEWHERE)), "AWS's autoshift away from usw2-az2 until AWS ends it", "wait for it"),
        (shifted(shift(Experiment, ELSEWHERE)), "an FIS experiment", "wait for it"),
        (shifted(shift(Manual, ELSEWHERE)), r#"a manual shift (s-1, "by Ops")"#, "have its owner cancel it"),
        (shifted(ours(ELSEWHERE)), "our shift away from usw2-az2 until 2026-01-01T01:00:00Z", "run unshift first"),
        (Standing { zones: [zone('a')].into(), ..shifted(ours(HERE)) }, "is its only zone", "give it another"),
    ];
    for (standing, why, way_out) in cases {
        let refusal = guard_with(&mut run(Action::Shift), 0, |_| Ok(standing.clone())).unwrap_err();
        assert_eq!(refusal.name, ErrorName::ZonalShiftRefused);
        ["nothing was written. hosts: ", why, way_out].iter().for_each(|part| says(&refusal, part));
    }
}

#[test]
fn one_physical_zone_is_left_out_whatever_each_account_calls_it() {
    let two_zones = [zone('b'), zone('c')];
    let run =
        guarded(|it| Ok(Standing { table: zone_table("cab"), zones: two_zones.clone().into(), desired: 7, ..it }));
    let progress = |name| &row_in(&run, "scale", name).zone;
    assert_eq!(progress("web").avoid, Some(Avoid { zones: [zone('a')].into(), of: 3, steered: false }));
    assert_eq!(progress("hosts").avoid, Some(Avoid { zones: [zone('c')].into(), of: 2, steered: false }));
    assert_eq!((progress("web").base, progress("hosts").base), (Some(12), Some(7)));
}

#[test]
fn a_group_that_was_made_again_is_shifted_by_its_new_arn() {
    let new: Arn = group_arn(WEST, "hosts").as_str().replace(":1111:", ":2222:").parse().unwrap();
    let run = guarded(|it| Ok(Standing { arn: new.clone(), ..it }));
    assert_eq!(row_in(&run, "shift-groups", "hosts").arn, new);
}

#[test]
fn a_resource_that_does_not_use_the_zone_is_skipped_throughout() {
    let run = guarded(|it| Ok(Standing { zones: [zone('b')].into(), ..it }));
    for step in ["guard", "shift-groups", "scale"] {
        let row = row_in(&run, step, "hosts");
        assert_eq!((row.state, &*row.reason), (Skipped, "does not use usw2-az1"));
    }
}

#[test]
fn a_resource_that_the_guard_could_not_read_is_neither_shifted_nor_scaled() {
    let errors = [(0, ErrorName::ResourceUnusable.because("gone")), (30, Error::transient("throttled"))];
    for (now, error) in errors {
        let mut run = run(Action::Shift);
        guard_with(&mut run, now, |_| Err(error.clone())).unwrap();
        assert_eq!(run.current().unwrap().name, "shift-groups");
        for step in ["guard", "shift-groups", "scale"] {
            let row = row_in(&run, step, "hosts");
            assert_eq!((row.state, row.error), (Failed, Some(error.name)), "{error} in {step}");
        }
    }
}

#[test]
fn the_guard_waits_out_a_passing_error_and_leaves_skips_alone() {
    let input = Input { skip_steps: vec!["shift-groups".into()], ..input(Action::Shift) };
    let mut run = compile(&shop(), input, None).unwrap();
    guard_with(&mut run, 0, |_| Err(Error::transient("throttled"))).unwrap();
    assert_eq!(run.current().unwrap().name, "guard");
    guard_with(&mut run, 1, Ok).unwrap();
    assert_eq!((run.current().unwrap().name.as_str(), run.failures()), ("scale", vec![]));
    assert_eq!(row_in(&run, "shift-groups", "hosts").state, Skipped);
    for row in &run.steps[2].rows {
        assert_eq!((row.state, row.zone.base), (Pending, Some(12)), "{}", row.name);
    }
}

/// A shift's run once the guard has seen `shift` on each resource of one kind.
fn guarded_under(plan: &Plan, input: Input, kind: Kind, shift: Shift) -> Run {
    let mut run = compile(plan, input, None).unwrap();
    let shifted = |it: Standing| Standing { managed: Some(under(std::slice::from_ref(&shift))), ..it };
    let usual = run.steps[0].pending().map(|row| standing(&row.arn));
    let standings = usual.map(|it| Ok(if it.arn.kind() == kind { shifted(it) } else { it })).collect();
    guard(&mut run, 0, standings).unwrap();
    run
}

#[test]
fn the_zone_has_been_left_if_our_own_shift_applies_to_what_moves_the_traffic() {
    let only_groups = plan(json!({"zonal": {"resources": [group_arn(WEST, "hosts")]}}));
    let cases = [
        (shop(), Kind::LoadBalancer, ours(HERE), true),
        (shop(), Kind::LoadBalancer, shift(Autoshift, HERE), false),
        (shop(), Kind::Group, ours(HERE), false),
        (only_groups, Kind::Group, ours(HERE), true),
    ];
    for (plan, kind, shift, has_left) in cases {
        let run = guarded_under(&plan, input(Action::Shift), kind, shift.clone());
        assert_eq!(row_in(&run, "scale", "hosts").zone.has_left, has_left, "{shift:?} on a {kind}");
    }
}

#[test]
fn a_guard_waits_for_what_it_cannot_read_unless_traffic_has_moved() {
    let only_groups = plan(json!({"zonal": {"resources": [group_arn(WEST, "hosts")]}}));
    let cases = [
        (shop(), ungraceful(Action::Shift), 0, vec![Pending]),
        (shop(), ungraceful(Action::Shift), 2, vec![Failed, Failed]),
        (shop(), input(Action::Shift), 0, vec![Pending; 3]),
        (only_groups, ungraceful(Action::Shift), 0, vec![Pending]),
    ];
    for (plan, input, index, states) in cases {
        let mut run = compile(&plan, input, None).unwrap();
        guard(&mut run, index, vec![Err(Error::transient("no answer")); states.len()]).unwrap();
        assert_eq!(run.steps[index].rows.iter().map(|row| row.state).collect_vec(), states);
    }
}

#[test]
fn once_traffic_has_moved_a_refused_group_holds_up_no_raise() {
    let hosts = standing(&group_arn(WEST, "hosts"));
    let cases = [
        (Standing { zones: zone_a(), ..hosts.clone() }, Failed),
        (Standing { managed: Some(under(&[shift(Manual, ELSEWHERE)])), ..hosts }, Pending),
    ];
    for (hosts, state) in cases {
        let mut run = compile(&shop(), ungraceful(Action::Shift), None).unwrap();
        guard(&mut run, 2, vec![Ok(hosts), Ok(standing(&service_arn(WEST, "web")))]).unwrap();
        assert_eq!(["hosts", "web"].map(|name| row_in(&run, "scale", name).state), [state, Pending]);
    }
}

#[test]
fn a_shift_is_known_by_its_id_when_its_comment_was_edited() {
    let long = Shift { comment: "x".repeat(128), ..shift(Manual, HERE) };
    for (shift, id, is_ours) in
        [(shift(Manual, HERE), "s-1", true), (long, "s-1", true), (shift(Manual, HERE), "s-2", false)]
    {
        let mut managed = under(&[shift]);
        managed.claim(id, MARK);
        assert_eq!(managed.ours(MARK).is_some(), is_ours);
        assert!(managed.shifts[0].comment.len() <= 128);
    }
}

#[test]
fn a_raise_that_is_all_placed_in_the_zone_fails_at_once() {
    let cases = [
        ("all in the zone", [18, 0, 0], Some(18), false, true),
        ("one elsewhere", [17, 1, 0], Some(18), false, false),
        ("not all placed", [17, 0, 0], Some(18), false, false),
        ("not raised yet", [12, 0, 0], None, false, false),
        ("a shifted group", [18, 0, 0], Some(18), true, false),
    ];
    for (case, spread, granted, steered, fails) in cases {
        let mut row = row(&service_arn(WEST, "web"));
        (row.zone.base, row.raise.granted) = (Some(12), granted);
        row.zone.avoid = Some(Avoid { zones: zone_a(), of: 3, steered });
        assert_eq!(has_way_out(&row, &instances(spread, 1)).is_err(), fails, "{case}");
    }
}

#[test]
fn a_load_balancer_that_we_have_shifted_already_is_extended_before_the_wait() {
    let cases = [
        (input(Action::Shift), ours(HERE), "guard extend-load-balancers shift-groups scale"),
        (input(Action::Shift), shift(Manual, HERE), "guard shift-groups scale shift-load-balancers"),
        (ungraceful(Action::Shift), ours(HERE), "guard shift-load-balancers guard-capacity shift-groups scale"),
    ];
    for (input, shift, order) in cases {
        let run = guarded_under(&shop(), input, Kind::LoadBalancer, shift);
        assert_eq!(run.steps.iter().map(|step| &step.name).join(" "), order);
    }
}

#[test]
fn only_a_group_whose_shift_applies_is_steered() {
    let mut run = guarded(Ok);
    confirm(&mut run.steps[1].rows[0], &ours(HERE), MARK, &Behind::default(), &zone_a());
    note_steered(&mut run);
    let steered = |name| row_in(&run, "scale", name).zone.avoid.as_ref().unwrap().steered;
    assert_eq!(["hosts", "web"].map(steered), [true, false]);
    says(&run.steps[1].rows[0].reason, "new instances start in the other zones; our shift");
}

#[test]
fn a_group_that_is_not_opted_in_lets_the_rest_go_on_and_fails_the_run() {
    let mut run = guarded(Ok);
    run.steps[1].rows[0].record_error(not_opted_in());
    run.steps[1].end_poll(minute(1));
    assert_eq!(run.current().unwrap().name, "scale");
    run.conclude(minute(2));
    let outcome = run.outcome.unwrap();
    assert_eq!(outcome.error, Some(ErrorName::ZonalShiftRefused));
    says(outcome.cause.unwrap(), "hosts: not opted in to zonal shift; run `switchyard enable-zonal-shift`");
}

#[test]
fn a_plan_with_only_groups_says_that_no_traffic_was_moved() {
    let plan = plan(json!({"zonal": {"resources": [group_arn(WEST, "hosts")]}}));
    let mut run = compile(&plan, input(Action::Shift), None).unwrap();
    guard_with(&mut run, 0, Ok).unwrap();
    run.conclude(minute(1));
    says(run.outcome.unwrap().message, "No traffic was moved away from us-west-2a (usw2-az1): the plan has no load");
}

#[test]
fn a_load_balancer_with_no_healthy_target_moves_no_traffic() {
    let (well, sick) = (targets(0..2, "healthy"), targets(0..2, "unhealthy"));
    let left = vec![Target { traffic: Traffic::ShiftedAway, ..well[0].clone() }];
    let by_dns = |from: &[Target], zone| vec![Target { traffic: Traffic::Unknown, zone, ..from[0].clone() }];
    let open = "no traffic moved: it is failing open, with no healthy target in another zone (one, two)";
    let unseen = "traffic moved if a healthy target is in another zone, which AWS does not say";
    let cases = [
        (&well, &well, Some(true), "traffic moved"),
        (&well, &vec![], Some(true), "traffic moved"),
        (
            &well,
            &sick,
            Some(true),
            "traffic moved, but not for two: no healthy target in another zone, so failing open",
        ),
        (&sick, &vec![], Some(false), open),
        (&left, &sick, Some(false), open),
        (&by_dns(&well, Some(zone('b'))), &by_dns(&well, None), Some(true), "traffic moved"),
        (&by_dns(&well, Some(zone('a'))), &by_dns(&sick, Some(zone('b'))), Some(false), open),
        (&by_dns(&well, None), &vec![], None, unseen),
    ];
    for (one, two, moves_traffic, effect) in cases {
        let mut row = row(&balancer_arn("front"));
        let target_groups = vec![(target_group("one"), one.clone()), (target_group("two"), two.clone())];
        confirm(&mut row, &shift(Autoshift, HERE), MARK, &Behind { target_groups, unread: None }, &zone_a());
        assert_eq!(row.reason, format!("{effect}; adopted AWS's autoshift away from usw2-az1 until AWS ends it"));
        assert_eq!(
            (row.state, row.shift),
            (Ready, Some(ShiftNote { ours: false, expires: None, moves_traffic, effect_unknown: false }))
        );
    }
}

#[test]
fn what_elb_does_not_say_is_unknown() {
    let cases = [
        (None, None, "shifted, but the effect on traffic is unknown (no answer)"),
        (Some("unhealthy"), None, "shifted, but the effect on traffic is unknown (no answer)"),
        (Some("healthy"), Some(true), "traffic moved; the effect on some target groups is unknown (no answer)"),
    ];
    for (state, moves_traffic, effect) in cases {
        let mut row = row(&balancer_arn("front"));
        let target_groups = Vec::from_iter(state.map(|state| (target_group("one"), targets(0..2, state))));
        confirm(&mut row, &ours(HERE), MARK, &Behind { target_groups, unread: Some("no answer".into()) }, &zone_a());
        assert_eq!((row.state, row.shift.unwrap().moves_traffic), (Ready, moves_traffic));
        says(row.reason, effect);
    }
}

#[test]
fn a_shift_that_is_not_applied_is_waited_for() {
    let mut row = row(&balancer_arn("front"));
    confirm(&mut row, &Shift { applied: false, ..ours(HERE) }, MARK, &Behind::default(), &zone_a());
    assert_eq!((row.state, row.shift), (Pending, None));
    says(row.reason, "is not applied yet");
}

#[test]
fn anothers_shift_keeps_an_unshift_from_finishing() {
    let error = still_shifted(&shift(Practice, HERE), MARK);
    assert_eq!(error.name, ErrorName::ZonalShiftRefused);
    says(error, "still under a practice run away from usw2-az1");
}
