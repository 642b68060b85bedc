//! When a raise suspends scheduled actions, and what it then asks for.

use switchyard_core::{
    fleet::Scheduled,
    rules::{
        raise::Raise,
        schedule::{SuspendedBy::*, must_suspend},
    },
};

use crate::given::*;

/// Each action is `minimum/desired/maximum`, with `-` for a value that it does not set.
fn actions(text: &str) -> Vec<Scheduled> {
    let action = |text: &str| {
        let values: Vec<_> = text.split('/').map(|value| value.parse().ok()).collect();
        Scheduled { min: values[0], desired: values[1], max: values[2], ..Scheduled::default() }
    };
    text.split_whitespace().map(action).collect()
}

#[test]
fn actions_are_suspended_only_if_one_would_undercut_the_hold() {
    let cases = [
        ("", Nobody, false, "24/24/40"),
        ("24/-/40 30/30/-", Nobody, false, "24/24/40"),
        ("23/-/-", Nobody, true, "24/24/40"),
        ("-/23/-", Nobody, true, "24/24/40"),
        ("-/-/39", Nobody, true, "24/24/40"),
        ("2/-/10 30/-/60", Nobody, true, "30/30/40"),
        ("2/-/10 30/50/-", Nobody, true, "50/50/50"),
        ("2/-/10 30/-/60", Owner, false, "24/24/40"),
        ("30/-/60", Switchyard, true, "30/30/40"),
    ];
    for (scheduled, by, suspends, after) in cases {
        let (mut row, now) = (raised(24, 24), capacity("2/2/10"));
        row.raise.headroom = 40;
        assert_eq!(must_suspend(&mut row, now, &actions(scheduled), by), suspends, "{scheduled} {by:?}");
        assert_eq!(now.after(&Raise::of(&row, now).writes), capacity(after), "{scheduled} {by:?}");
    }
}

#[test]
fn the_plans_limits_hold_and_a_suspension_never_lowers_a_count() {
    let cases = [
        ("2/2/10", 24, true, Some(26), true, "26/26/26"),
        ("2/2/28", 24, false, None, true, "28/28/28"),
        ("2/30/10", 24, false, None, false, "2/30/10"),
        ("2", 24, true, None, false, "24"),
        ("2/2/10", 0, true, None, false, "2/2/10"),
    ];
    for (now, target, raise_maximum, maximum_target, suspends, after) in cases {
        let (mut row, now) = (raised(target, target), capacity(now));
        (row.settings.raise_maximum, row.settings.maximum_target) = (raise_maximum, maximum_target);
        assert_eq!(must_suspend(&mut row, now, &actions("1/-/4 30/-/-"), Nobody), suspends, "{now}");
        assert_eq!(now.after(&Raise::of(&row, now).writes), capacity(after));
    }
}
