//! Counting health.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use proptest::prelude::*;
use switchyard_core::{
    fleet::{Avoid, Binding, Evidence, Health, Member, Resource, Target, Traffic},
    rules::ready::{judge, wants_evidence, wants_members, wants_targets},
    run::{
        Counts, ResourceStatus,
        State::{Pending, Ready},
    },
};

use crate::given::*;

fn judged(required: u32, resource: &Resource, world: &Evidence) -> ResourceStatus {
    let mut row = raised(required, required);
    poll(&mut row, resource, world);
    row
}

/// How many of these members count, behind one target group with these entries.
fn count(members: &[Member], entries: &[Target]) -> u32 {
    let mut row = raised(1, 1);
    judge(&mut row, &service(9, 9, &["web"]), Some(&evidence(members, &[("web", entries.to_vec())])), minute(0));
    counted(&row)
}

fn on_host(host: &str, bindings: &[(&str, u16, u16)]) -> Member {
    let binding = |&(container, container_port, host_port): &(&str, u16, u16)| Binding {
        container: container.into(),
        container_port,
        host_port,
    };
    let bindings = bindings.iter().map(binding).collect();
    Member { weight: 1, serving: true, instance: Some(host.into()), bindings, ..Member::default() }
}

#[test]
fn ten_running_tasks_are_ready_only_when_ten_of_them_are_healthy() {
    let unused = |target| Target { reason: Some("Target.NotInUse".into()), ..target };
    let cases = [
        (targets(0..10, "initial"), Pending, "0 of 10 healthy in target group web (10 initial)"),
        (vec![], Pending, "0 of 10 healthy in target group web (10 not registered)"),
        ([targets(0..10, "healthy"), targets(10..20, "draining")].concat(), Ready, "10 of 10 healthy"),
        (
            [targets(0..6, "healthy"), targets(6..10, "draining")].concat(),
            Pending,
            "6 of 10 healthy in target group web (4 draining)",
        ),
        (
            [targets(0..3, "healthy"), targets(50..57, "healthy")].concat(),
            Pending,
            "3 of 10 healthy in target group web (7 healthy but not its own or in a shifted zone)",
        ),
        (
            targets(0..10, "unused").into_iter().map(unused).collect(),
            Pending,
            "0 of 10 healthy in target group web (10 unused Target.NotInUse)",
        ),
    ];
    for (entries, state, reason) in cases {
        let row = judged(10, &service(10, 10, &["web"]), &evidence(&tasks(0..10), &[("web", entries)]));
        assert_eq!((row.state, &*row.reason), (state, reason));
    }
}

#[test]
fn every_target_group_needs_the_count_and_so_does_each_of_a_pair_that_has_targets_and_no_known_listener() {
    let cases: [(&[_], _, _, _); 6] = [
        (&["one|two"], (0..1, 0..4), Pending, "1 of 4 healthy in target group one (3 not registered)"),
        (&["one", "two"], (0..4, 0..0), Pending, "0 of 4 healthy in target group two (4 not registered)"),
        (&["one", "two"], (0..4, 0..4), Ready, "4 of 4 healthy"),
        (&["one|two"], (0..0, 0..4), Ready, "4 of 4 healthy"),
        (&["one|two"], (0..2, 2..4), Pending, "2 of 4 healthy in target group one (2 not registered)"),
        (&["one", "unread"], (0..4, 0..4), Pending, "0 of 4 healthy in target group unread (4 not registered)"),
    ];
    for (pools, (one, two), state, reason) in cases {
        let world = evidence(&tasks(0..4), &[("one", targets(one, "healthy")), ("two", targets(two, "healthy"))]);
        let row = judged(4, &service(4, 4, pools), &world);
        assert_eq!((row.state, &*row.reason), (state, reason));
    }
}

fn blue_green(desired: u32, running: u32) -> Resource {
    let mut resource = service(desired, running, &["one|two"]);
    resource.pools[0].listener = Some("production".into());
    resource
}

fn weights(one: u32, two: u32) -> BTreeMap<String, BTreeMap<String, u32>> {
    [("production".into(), [(target_group("one"), one), (target_group("two"), two)].into())].into()
}

#[test]
fn a_pair_counts_what_can_carry_the_traffic_as_the_production_listener_shares_it() {
    for ((first, second), (one, two), healthy) in [
        ((100, 0), (0..0, 0..6), 0),
        ((100, 0), (0..2, 2..8), 2),
        ((0, 1), (0..0, 0..6), 6),
        ((50, 50), (0..3, 3..6), 6),
        ((50, 50), (0..6, 6..7), 2),
        ((90, 10), (0..6, 6..7), 6),
        ((90, 10), (0..6, 0..0), 0),
        ((50, 50), (0..3, 0..3), 3),
        ((0, 0), (0..6, 0..6), 0),
    ] {
        let seen = evidence(&tasks(0..8), &[("one", targets(one, "healthy")), ("two", targets(two, "healthy"))]);
        let row = judged(6, &blue_green(8, 8), &Evidence { weights: weights(first, second), ..seen });
        assert_eq!((counted(&row), row.state == Ready), (healthy, healthy >= 6), "{first}/{second}: {}", row.reason);
    }
}

#[test]
fn only_the_entry_on_its_own_port_counts_for_a_task() {
    let on_other_port = targets(0..6, "healthy").into_iter().map(|target| Target { port: Some(9090), ..target });
    let entries: Vec<_> = on_other_port.chain(targets(0..2, "healthy")).chain(targets(2..6, "unhealthy")).collect();
    assert_eq!(count(&tasks(0..6), &entries), 2);
}

#[test]
fn with_no_target_health_a_task_counts_by_its_own_check_or_once_it_is_steady() {
    let ago = |seconds| Some(minute(0) - TimeDelta::seconds(seconds));
    for (health, since, state, reason) in [
        (Health::Healthy, ago(0), Ready, "6 of 6 healthy; target health skipped: no load balancer"),
        (Health::Unfit("UNHEALTHY"), ago(99), Pending, "2 of 6 healthy (4 UNHEALTHY)"),
        (Health::Unchecked, ago(9), Pending, "2 of 6 running (4 not yet running for 10s)"),
        (Health::Unchecked, ago(10), Ready, "6 of 6 running; target health skipped: no load balancer"),
    ] {
        let mut members = tasks(0..6);
        members[..2].iter_mut().for_each(|member| member.health = Health::Healthy);
        members[2..].iter_mut().for_each(|member| (member.health, member.since) = (health, since));
        let row = judged(6, &service(6, 6, &[]), &evidence(&members, &[]));
        assert_eq!((row.state, &*row.reason), (state, reason));
    }
    assert_eq!(judged(6, &service(6, 6, &[]), &Evidence::default()).state, Pending, "a count alone");
}

#[test]
fn an_instance_is_steady_once_that_same_instance_has_been_seen_for_long_enough() {
    let mut row = raised(2, 2);
    let polls = [(0, ["a", "b"], 0), (9, ["a", "b"], 0), (10, ["a", "c"], 1), (19, ["a", "b"], 1), (29, ["a", "b"], 2)];
    for (second, ids, healthy) in polls {
        let members = ids.map(|id| Member { id: id.into(), since: None, ..instances([1, 0, 0], 1).remove(0) });
        let now = minute(0) + TimeDelta::seconds(second);
        judge(&mut row, &group(2, &members, &[]), Some(&evidence(&members, &[])), now);
        assert_eq!((counted(&row), row.state == Ready), (healthy, healthy == 2), "at {second}s");
    }
}

#[test]
fn an_awsvpc_task_is_matched_by_any_spelling_of_either_address_and_counted_once() {
    let addresses = ["10.0.0.1", "2001:db8::1"].map(|address| address.parse().unwrap()).to_vec();
    let task = [Member { addresses, ..on_host("i-1", &[]) }];
    let counts = |ids: &[&str]| count(&task, &ids.iter().map(|id| target(id, 80, "healthy")).collect::<Vec<_>>());
    assert_eq!(counts(&["2001:0DB8:0:0:0:0:0:1"]), 1);
    assert_eq!(counts(&["10.0.0.1", "10.0.0.1", "2001:db8::1"]), 1);
    assert_eq!(counts(&["10.0.0.11", "i-1"]), 0);
}

#[test]
fn a_bridge_task_is_matched_by_its_host_and_the_port_mapped_for_the_load_balancer() {
    let ours = [on_host("i-1", &[("app", 80, 32001)]), on_host("i-1", &[("app", 80, 32002)])];
    let host = [target("i-1", 32001, "healthy"), target("i-1", 32002, "unhealthy"), target("i-1", 32003, "healthy")];
    assert_eq!(count(&ours, &host), 1);

    let task = [on_host("i-1", &[("app", 80, 32001), ("app", 9090, 32002), ("sidecar", 80, 32003)])];
    for (host, port) in [("i-1", 32002), ("i-1", 32003), ("i-1", 80), ("i-2", 32001)] {
        assert_eq!(count(&task, &[target(host, port, "healthy")]), 0, "{host}:{port}");
    }
}

#[test]
fn a_host_mode_task_is_matched_by_its_host_and_the_container_port() {
    let counts = |(host, port)| count(&[on_host("i-1", &[])], &[target(host, port, "healthy")]);
    assert_eq!([("i-1", 80), ("i-1", 81), ("i-2", 80)].map(counts), [1, 0, 0]);
}

#[test]
fn a_task_that_has_no_address_or_is_stopping_does_not_count() {
    let provisioning = Member { weight: 1, serving: true, ..Member::default() };
    let stopping = Member { serving: false, ..tasks(0..1).remove(0) };
    assert_eq!(count(&[provisioning, stopping], &targets(0..1, "healthy")), 0);
}

#[test]
fn large_services_are_counted_exactly() {
    for size in [101, 1250] {
        let members: Vec<_> =
            (0..size).map(|n| on_host(&format!("i-{}", n % 101), &[("app", 80, 32000 + n / 101)])).collect();
        let entries: Vec<_> =
            (1..size).map(|n| target(&format!("i-{}", n % 101), 32000 + n / 101, "healthy")).collect();
        assert_eq!(count(&members, &entries), u32::from(size) - 1);
    }
}

#[test]
fn a_group_counts_the_units_of_its_instances_in_service() {
    let mut members = instances([2, 1, 1], 4);
    members[0].serving = false;
    for pools in [&["web"][..], &[]] {
        let (resource, world) = (group(16, &members, pools), evidence(&members, &[("web", healthy(&members))]));
        assert_eq!(judged(12, &resource, &world).state, Ready);
        let mut row = ResourceStatus { arn: group_arn(WEST, "hosts"), ..raised(16, 16) };
        poll(&mut row, &resource, &world);
        assert_eq!((row.state, counted(&row)), (Pending, 12));
        says(row.reason, "12 of 16 in service");
    }
}

#[test]
fn healthy_entries_prove_nothing_until_the_members_are_known() {
    let world = Evidence { members: None, ..evidence(&[], &[("web", targets(0..4, "healthy"))]) };
    assert_eq!(judged(4, &service(4, 4, &["web"]), &world).state, Pending);
}

#[test]
fn a_row_with_no_goal_is_never_ready() {
    let mut row = row(&service_arn(WEST, "web"));
    poll(&mut row, &service(4, 4, &[]), &Evidence::default());
    assert_eq!(row.state, Pending);
}

#[test]
fn a_skipped_health_check_is_reported() {
    let cases = [
        (service(4, 4, &[]), true, "no load balancer"),
        (Resource { classic: true, ..service(4, 4, &[]) }, true, "Classic load balancer"),
        (service(4, 4, &["web"]), false, "waitELBTargetGroupHealthy is disabled"),
    ];
    for (resource, check_targets, why) in cases {
        let mut row = raised(4, 4);
        row.settings.check_targets = check_targets;
        poll(&mut row, &resource, &evidence(&tasks(0..4), &[("web", targets(0..4, "unhealthy"))]));
        assert_eq!((row.state, row.reason), (Ready, format!("4 of 4 running; target health skipped: {why}")));
    }
}

#[test]
fn stalled_placement_shows_its_reason_and_passes_only_a_lowered_required_count() {
    let cases = [
        (17, 24, Pending, "17 of 24 running; unable to place a task"),
        (17, 17, Ready, "17 of 24 healthy (17 required); short of the target"),
        (24, 17, Ready, "24 of 24 healthy (17 required)"),
    ];
    for (running, required, state, reason) in cases {
        let resource = Resource { trouble: Some("unable to place a task".into()), ..service(24, running, &["web"]) };
        let mut row = raised(24, required);
        poll(&mut row, &resource, &evidence(&tasks(0..running), &[("web", targets(0..running, "healthy"))]));
        assert_eq!((row.state, &*row.reason), (state, reason));
    }
}

#[test]
fn a_required_count_of_zero_waits_only_for_the_raise() {
    let (mut row, resource) = (raised(24, 0), service(24, 0, &["web"]));
    assert!(!wants_targets(&row, &resource));
    row.raise.granted = None;
    poll(&mut row, &resource, &Evidence::default());
    assert_eq!(
        (row.state, &*row.reason),
        (Pending, "0 of 24 healthy (0 required), but the raise to 24 is not written yet")
    );
    row.raise.granted = Some(24);
    poll(&mut row, &resource, &Evidence::default());
    assert_eq!(row.state, Ready);
}

#[test]
fn a_poll_at_the_counts_alone_keeps_what_the_last_evidence_said() {
    let world = evidence(&tasks(0..3), &[("web", [targets(0..2, "healthy"), targets(2..3, "unhealthy")].concat())]);
    let mut row = judged(10, &service(10, 3, &["web"]), &world);
    poll(&mut row, &service(10, 5, &["web"]), &Evidence::default());
    assert_eq!(row.counts, Some(Counts { desired: 10, running: 5, healthy: Some(2) }));
    assert_eq!(row.reason, "5 of 10 running; target group web: 1 unhealthy");
    poll(&mut row, &service(10, 1, &["web"]), &Evidence::default());
    assert_eq!(counted(&row), 1);
}

#[test]
fn target_health_is_read_when_the_counts_are_met_or_change_and_otherwise_once_a_minute() {
    let (short, full) = (service(4, 3, &["web"]), service(4, 4, &["web"]));
    let world = evidence(&tasks(0..4), &[("web", targets(0..4, "healthy"))]);
    let (waiting, ready) = (judged(4, &short, &world), judged(4, &full, &world));
    let cases = [
        ("first look", &raised(4, 4), &short, 0, true),
        ("still short", &waiting, &short, 0, false),
        ("short for a minute", &waiting, &short, 1, true),
        ("counts met", &waiting, &full, 0, true),
        ("ready and unchanged", &ready, &full, 5, false),
        ("ready, but lost a task", &ready, &short, 0, true),
    ];
    for (case, row, resource, now, wanted) in cases {
        assert_eq!(wants_evidence(row, resource, minute(now)), wanted, "{case}");
    }
}

#[test]
fn tasks_are_listed_only_when_that_could_change_the_verdict_or_its_figure() {
    let cases = [(4, 4, true), (4, 3, false), (3, 3, false), (3, 4, true), (1, 2, true), (2, 1, false)];
    for (running, entries, wanted) in cases {
        let seen = evidence(&[], &[("web", targets(0..entries, "healthy"))]);
        let wants = wants_members(&raised(4, 4), &service(4, running, &["web"]), &seen);
        assert_eq!(wants, wanted, "{running} running, {entries} healthy");
    }
    let among = |ours, state| {
        let seen = evidence(&[], &[("web", [targets(0..ours, "healthy"), targets(10..15, state)].concat())]);
        wants_members(&raised(4, 4), &service(6, 4, &["web"]), &seen)
    };
    let crowds = [among(2, "unhealthy"), among(1, "unhealthy"), among(2, "draining")];
    assert_eq!(crowds, [true, false, false], "more entries than it could have members");
    let none_healthy = evidence(&[], &[("web", targets(0..9, "unhealthy"))]);
    assert!(!wants_members(&raised(4, 4), &service(6, 4, &["web"]), &none_healthy));
    assert!(!wants_members(&raised(0, 0), &service(4, 4, &[]), &Evidence::default()));
}

#[test]
fn a_reset_desired_count_is_not_ready_whatever_still_runs() {
    for running in [24, 2] {
        let world = evidence(&tasks(0..running), &[("web", targets(0..running, "healthy"))]);
        let row = judged(24, &service(2, running, &["web"]), &world);
        assert_eq!((row.state, row.reason), (Pending, format!("desired is 2, below 24; {running} running")));
    }
}

/// One task, and its state in each of two target groups.
#[derive(Clone, Debug)]
struct Task {
    ours: bool,
    serving: bool,
    states: [&'static str; 2],
}

fn any_task() -> impl Strategy<Value = Task> {
    let state = || prop_oneof![6 => Just("healthy"), 1 => Just("initial"), 1 => Just("draining"), 1 => Just("absent")];
    (prop::bool::weighted(0.8), prop::bool::weighted(0.9), [state(), state()])
        .prop_map(|(ours, serving, states)| Task { ours, serving, states })
}

/// Task `n` is in zone a if 3 divides `n`. Tasks on hosts share them with strangers.
fn place(n: u16, mode: &str) -> (Member, Target) {
    let task = tasks(n.into()..u32::from(n) + 1).remove(0);
    let (host, port) = (format!("i-{}", n % 3), 32000 + n);
    match mode {
        "awsvpc" => (task.clone(), healthy(&[task]).remove(0)),
        "bridge" => (Member { zone: task.zone, ..on_host(&host, &[("app", 80, port)]) }, target(&host, port, "")),
        _ => (Member { zone: task.zone, ..on_host(&format!("i-{n}"), &[]) }, target(&format!("i-{n}"), 80, "")),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn ready_means_the_required_count_of_own_healthy_members_and_a_second_poll_agrees(
        fleet in prop::collection::vec(any_task(), 0..14),
        mode in prop::sample::select(&["awsvpc", "bridge", "host"][..]),
        (required, desired) in (1..7u32, 0..20u32),
        (pair, shifted) in any::<(bool, bool)>(),
    ) {
        let numbered = || fleet.iter().zip(0u16..);
        let left_out = |n: u16| shifted && n.is_multiple_of(3);
        let entries = |group: usize| {
            let entry = |(task, n): (&Task, u16)| {
                let traffic = if left_out(n) { Traffic::Unknown } else { Traffic::Flows };
                Target { state: task.states[group].into(), traffic, ..place(n, mode).1 }
            };
            numbered().map(entry).filter(|entry| entry.state != "absent").collect()
        };
        let member = |(task, n): (&Task, u16)| Member { serving: task.serving, ..place(n, mode).0 };
        let members: Vec<_> = numbered().filter(|(task, _)| task.ours).map(member).collect();
        let mut world = evidence(&members, &[("one", entries(0)), ("two", entries(1))]);
        world.weights = weights(0, 100);
        world.shifted = shifted.then(|| Avoid { zones: [zone('a')].into(), of: 3, steered: false });
        let running = members.len() as u32;
        let resource = if pair { blue_green(desired, running) } else { service(desired, running, &["one", "two"]) };

        let [one, two] = [0, 1].map(|group| {
            numbered().filter(|(t, n)| t.ours && t.serving && t.states[group] == "healthy" && !left_out(*n)).count()
        });
        let truth = if pair { two } else { one.min(two) } as u32;
        let needed = if shifted { (required * 3).div_ceil(2) } else { required };

        let mut row = judged(required, &resource, &world);
        prop_assert!(row.state != Ready || truth >= required, "{}", row.reason);
        row.raise.granted = Some(row.raise.request);
        poll(&mut row, &resource, &world);
        prop_assert_eq!(row.state == Ready, truth >= required && desired >= needed, "{}", &row.reason);
        let once = row.clone();
        poll(&mut row, &resource, &world);
        prop_assert_eq!(row, once);
    }
}
