//! The writes that bring a resource up.

use proptest::prelude::*;
use switchyard_core::{
    error::ErrorName,
    fleet::{Bounds, Capacity, Write},
    ids::Kind::{self, Group, Service},
    rules::raise::{Raise, raise},
    run::State,
};

use crate::given::*;

fn bounds(min: impl Into<Option<u32>>, max: impl Into<Option<u32>>) -> Write {
    Write::Bounds { min: min.into(), max: max.into() }
}

#[test]
fn the_minimum_goes_first_and_only_what_is_too_low_is_written() {
    let cases = [
        (Service, "2/2/10", 24, vec![bounds(24, 24), Write::Desired(24)], "24/24/24"),
        (Service, "2/30/40", 24, vec![bounds(24, None)], "24/30/40"),
        (Service, "2/24/24", 24, vec![bounds(24, None)], "24/24/24"),
        (Service, "24/24/24", 24, vec![], "24/24/24"),
        (Service, "24/2/24", 24, vec![Write::Desired(24)], "24/24/24"),
        (Service, "2/30/10", 24, vec![bounds(24, 30)], "24/30/30"),
        (Service, "2/30/10", 0, vec![], "2/30/10"),
        (Service, "2", 24, vec![Write::Desired(24)], "24"),
        (Service, "30", 24, vec![], "30"),
        (Service, "2", 6000, vec![Write::Desired(5000)], "5000"),
        (Group, "2/2/10", 24, vec![bounds(24, 24)], "24/24/24"),
        (Group, "0/0/0", 6000, vec![bounds(6000, 6000)], "6000/6000/6000"),
    ];
    for (kind, before, request, writes, after) in cases {
        assert_eq!(raise(kind, capacity(before), request, Some(0)).writes, writes, "{kind} {before} to {request}");
        assert_eq!(capacity(before).after(&writes), capacity(after));
    }
}

#[test]
fn a_fixed_maximum_is_reached_and_never_written() {
    let cases = [("2/2/10", 10, "10/10/10"), ("2/10/10", 10, "10/10/10"), ("2/30/10", 10, "2/30/10"), ("2", 24, "24")];
    for (before, level, after) in cases {
        let raise = raise(Service, capacity(before), 24, None);
        assert_eq!((raise.level, capacity(before).after(&raise.writes)), (level, capacity(after)), "{before}");
    }
}

#[test]
fn the_maximum_is_lifted_to_the_headroom_and_never_lowered_to_it() {
    for (before, request, headroom, after) in [
        ("2/2/10", 24, 100, "24/24/100"),
        ("2/2/10", 24, 20, "24/24/24"),
        ("2/2/200", 24, 100, "24/24/200"),
        ("24/24/24", 24, 100, "24/24/100"),
        ("0/0/0", 0, 100, "0/0/100"),
        ("2", 24, 100, "24"),
    ] {
        let writes = raise(Service, capacity(before), request, Some(headroom)).writes;
        assert_eq!(capacity(before).after(&writes), capacity(after), "{before}");
    }
}

#[test]
fn no_request_passes_the_maximum_target() {
    let mut row = raised(1, 1);
    (row.settings.maximum_target, row.raise.request, row.raise.needed) = (Some(1), 2, 2);
    let raise = Raise::of(&row, capacity("1"));
    raise.grant(&mut row);
    assert_eq!((raise.writes, row.error), (vec![], Some(ErrorName::AboveMaximum)));
    says(row.reason, "needs 2 but can have 1: that is its `maximumTarget`");
}

#[test]
fn a_raise_that_cannot_meet_the_required_count_is_above_maximum() {
    let granted = |target, required, now| {
        let mut row = raised(target, required);
        row.settings.raise_maximum = false;
        Raise::of(&row, capacity(now)).grant(&mut row);
        row
    };
    let enough = granted(24, 10, "2/2/10");
    assert_eq!((enough.state, enough.raise.granted, &*enough.reason), (State::Pending, Some(10), "asked for 10"));
    let short = granted(24, 11, "2/2/10");
    assert_eq!((short.state, short.error), (State::Failed, Some(ErrorName::AboveMaximum)));
    says(short.reason, "needs 11 but can have 10: that is its autoscaling maximum");
    says(granted(6000, 6000, "2").reason, "can have 5000: ECS allows a service no more");
}

/// Only a service can lack bounds, or have a desired count outside them.
fn any_resource() -> impl Strategy<Value = (Kind, Capacity)> {
    (0..3, 0..20u32, 0..20u32, 0..40u32).prop_map(|(shape, min, room, desired)| {
        let bounds = Some(Bounds { min, max: min + room });
        match shape {
            0 => (Service, Capacity { desired, bounds: None }),
            1 => (Service, Capacity { desired, bounds }),
            _ => (Group, Capacity { desired: desired.clamp(min, min + room), bounds }),
        }
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_write_of_a_raise_lowers_anything((kind, before) in any_resource(), (request, room) in (0..50u32, 0..50u32), lift: bool) {
        let mut now = before;
        let raise = raise(kind, before, request, lift.then_some(room));
        for write in &raise.writes {
            let next = now.after(&[*write]);
            prop_assert!(next.desired >= now.desired, "{now} to {next}");
            if let Some((old, new)) = now.bounds.zip(next.bounds) {
                prop_assert!(new.min >= old.min && new.max >= old.max && new.min <= new.max, "{now} to {next}");
                prop_assert!(lift || new.max == old.max);
            }
            now = next;
        }
        prop_assert!(now.desired >= raise.level);
        prop_assert!(!lift || (raise.level == request && now.bounds.is_none_or(|bounds| bounds.min >= request)));
    }

    #[test]
    fn a_second_raise_writes_nothing((kind, before) in any_resource(), (request, room) in (0..50u32, 0..50u32), lift: bool) {
        let first = raise(kind, before, request, lift.then_some(room));
        prop_assert_eq!(raise(kind, before.after(&first.writes), request, lift.then_some(room)), Raise { writes: vec![], ..first });
    }
}
