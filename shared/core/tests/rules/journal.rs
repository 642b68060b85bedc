//! Holds, and their release.

use std::collections::BTreeMap;

use proptest::prelude::*;
use switchyard_core::{
    fleet::{Bounds, Capacity, Write},
    ids::Kind,
    input::Action::{self, *},
    rules::{
        journal::{Entry, Hold},
        raise::raise,
        release::reliances,
    },
};

use crate::given::*;

/// A resource and its journal entry, treated as `scale-service` and `restore-capacity` treat them.
#[derive(Clone, Debug, PartialEq)]
struct Tracked {
    kind: Kind,
    now: Capacity,
    entry: Option<Entry>,
    /// The capacity after each write of the last release, and what that release reported.
    steps: Vec<Capacity>,
    report: String,
}

fn standby(now: &str) -> Tracked {
    Tracked { kind: Kind::Service, now: capacity(now), entry: None, steps: Vec::new(), report: String::new() }
}

impl Tracked {
    /// With only the first `sent` of its writes reaching AWS.
    fn raise_partly(mut self, plan: &str, action: Action, level: u32, sent: usize) -> Self {
        let (writes, arn) = (raise(self.kind, self.now, level, Some(0)).writes, service_arn(WEST, "web"));
        let entry = Entry::with_hold(
            self.entry.as_ref(),
            &arn,
            hold(plan, action, level, minute(0)),
            minute(0),
            self.now,
            &writes,
        );
        (self.entry, self.now) = (entry.or(self.entry), self.now.after(&writes[..sent.min(writes.len())]));
        self
    }

    fn raise(self, plan: &str, action: Action, level: u32) -> Self {
        self.raise_partly(plan, action, level, usize::MAX)
    }

    fn changed_to(self, now: &str) -> Self {
        Self { now: capacity(now), ..self }
    }

    fn release(mut self, plan: &str, action: Action) -> Self {
        self.steps.clear();
        let going = |hold: &Hold| hold.plan == plan && hold.action == action;
        let Some(mut stored) = self.entry.clone().filter(|entry| entry.holds.iter().any(going)) else { return self };
        for _ in 0..3 {
            let remaining = stored.without(going, minute(1));
            let step = remaining.release(self.now);
            if step.writes.is_empty() {
                return Self { report: remaining.verdict(self.now, &step), entry: Some(remaining), ..self };
            }
            stored.note(self.now, &step.writes);
            for write in step.writes {
                self.now = self.now.after(&[write]);
                self.steps.push(self.now);
            }
        }
        panic!("the release does not settle: {self:?}");
    }
}

#[test]
fn two_failovers_are_restored_to_the_values_before_the_first_and_a_second_restore_writes_nothing() {
    let restored = standby("2/2/10").raise("shop", Activate, 24).raise("shop", Activate, 30).release("shop", Activate);
    assert_eq!(restored.steps, ["2/30/30", "2/2/30", "2/2/10"].map(capacity));
    assert_eq!(restored.report, "released to 2/2/10");
    assert_eq!(restored.entry.as_ref().unwrap().release(restored.now).writes, []);
    assert_eq!(restored.release("shop", Activate).steps, []);
}

#[test]
fn a_release_returns_to_the_highest_hold_that_is_left() {
    let cases = [
        (("shop", Shift, 18), ("shop", Activate, 24), "24/24/24; still held at 24 by activate shop"),
        (("shop", Shift, 36), ("shop", Activate, 24), "24/24/24; still held at 24 by activate shop"),
        (("shop", Activate, 24), ("other", Activate, 6), "6/6/10; still held at 6 by activate other"),
    ];
    for ((plan, action, level), (other_plan, other_action, other_level), report) in cases {
        let both = standby("2/2/10").raise(plan, action, level).raise(other_plan, other_action, other_level);
        let one = both.release(plan, action);
        assert_eq!(one.report, format!("released to {report}"));
        assert_eq!(one.release(other_plan, other_action).now, capacity("2/2/10"));
    }
}

#[test]
fn a_shift_gives_back_the_capacity_that_autoscaling_had_added_to_a_failover() {
    let grown = standby("2/2/100").raise("shop", Activate, 24).changed_to("24/50/100");
    let unshifted = grown.raise("shop", Shift, 75).raise("shop", Shift, 80).release("shop", Shift);
    assert_eq!(unshifted.now, capacity("24/50/100"));
    assert_eq!(unshifted.release("shop", Activate).now, capacity("2/2/100"));
}

#[test]
fn a_hold_that_is_taken_again_never_shrinks() {
    let entry = standby("2").raise("shop", Activate, 24).raise("shop", Activate, 6).entry.unwrap();
    assert_eq!(entry.holds, [hold("shop", Activate, 24, minute(0))]);
}

#[test]
#[rustfmt::skip]
fn a_later_hold_inherits_only_a_level_that_still_stands() {
    let earlier = Hold { headroom: 150, ..hold("shop", Activate, 100, minute(0)) };
    let releasing = Hold { releasing: true, ..earlier.clone() };
    let mut lapsed = earlier.clone();
    lapsed.watch.has_lapsed = true;
    // The later hold asks for 20, with room for 30.
    for (case, earlier, desired, recovery_began, expected) in [
        ("still met",                     &earlier,   "100", 50, (100, 150)),
        ("cut during the same recovery",  &earlier,   "2",   0,  (100, 150)),
        ("cut before the later recovery", &earlier,   "2",   50, (20, 30)),
        ("failed back",                   &lapsed,    "100", 50, (20, 30)),
        ("half released",                 &releasing, "100", 50, (20, 30)),
    ] {
        let stored = Entry { holds: vec![earlier.clone()], ..standby("2").raise("shop", Activate, 100).entry.unwrap() };
        let later = Hold { headroom: 30, ..hold("shop", Activate, 20, minute(51)) };
        let arn = service_arn(WEST, "web");
        let entry = Entry::with_hold(Some(&stored), &arn, later, minute(recovery_began), capacity(desired), &[]).unwrap();
        assert_eq!((entry.holds[0].level, entry.holds[0].headroom), expected, "{case}");
    }
}

#[test]
fn a_raise_that_writes_nothing_takes_a_hold_that_changes_no_sample_and_needs_no_guard() {
    assert_eq!(standby("30/30/40").raise("shop", Drill, 24).entry, None);
    let held = standby("30/30/40").raise("shop", Activate, 24);
    let entry = held.entry.as_ref().unwrap();
    assert!(entry.is_held() && !entry.held_between(minute(0), minute(1)));
    assert_eq!(reliances(&run(Restore), &[entry], None), []);
    let cut_and_raised = held.changed_to("3/3/10").raise("shop", Activate, 24);
    assert_eq!(cut_and_raised.release("shop", Activate).now, capacity("3/3/10"));
}

#[test]
fn scheduled_actions_are_resumed_with_the_last_hold_and_without_lowering_the_count() {
    let both = standby("2/2/10").raise("shop", Activate, 24).raise("shop", Shift, 30).entry.unwrap();
    let both = Entry { suspended: true, ..both };
    assert!(!both.without(|hold| hold.action == Shift, minute(1)).resumes_schedule());
    let released = both.without(|_| true, minute(1));
    assert!(released.resumes_schedule());
    assert_eq!(released.release(capacity("2/15/10")).writes, [Write::Bounds { min: None, max: Some(15) }]);
}

#[test]
fn a_raise_after_a_full_release_remembers_the_values_of_its_own_day() {
    let again = standby("2").raise("shop", Drill, 24).release("shop", Drill).changed_to("5").raise("shop", Drill, 24);
    assert_eq!(again.release("shop", Drill).now, capacity("5"));
}

#[test]
fn what_someone_changed_since_is_left_and_reported() {
    let cases = [
        ("2/2/40", "24/30/40", "2/30/40; desired left at 30, as something changed it since"),
        ("2/2/10", "24/24/50", "2/2/50; maximum left at 50, as something changed it since"),
        ("2/2/10", "12/24/24", "12/12/12; minimum left at 12, as something changed it since"),
        ("2/2/10", "24/30/24", "2/30/30; desired left at 30, as something changed it since"),
        ("2/2/10", "1/1/5", "1/1/5"),
        ("2/2/10", "2/2/10", "2/2/10"),
        ("2/2/10", "24", "2"),
        ("2/30/40", "24/35/60", "2/35/60"),
    ];
    for (original, changed, report) in cases {
        let released = standby(original).raise("shop", Activate, 24).changed_to(changed).release("shop", Activate);
        assert_eq!(released.report, format!("released to {report}"), "{original}, then {changed}");
    }
}

#[test]
fn a_bound_that_someone_set_between_two_raises_is_the_one_returned_to() {
    for (changed, unshifted, restored) in [("24/24/30", "24/24/30", "2/2/30"), ("26/26/28", "26/26/28", "26/26/28")] {
        let shifted = standby("2/2/10").raise("shop", Activate, 24).changed_to(changed).raise("shop", Shift, 36);
        let released = shifted.release("shop", Shift);
        assert_eq!([released.now, released.release("shop", Activate).now], [unshifted, restored].map(capacity));
    }
}

#[test]
fn a_later_drill_keeps_the_time_of_the_hold_that_a_failover_may_rely_on() {
    for (action, since) in [(Drill, 0), (Activate, 20)] {
        let first = standby("2").raise("shop", action, 24);
        let (arn, later) = (service_arn(WEST, "web"), hold("shop", action, 24, minute(20)));
        let entry = Entry::with_hold(first.entry.as_ref(), &arn, later, minute(20), first.now, &[]).unwrap();
        assert_eq!(entry.holds[0].at, minute(since), "{action}");
    }
}

#[test]
fn the_maximum_is_lowered_only_after_a_poll_has_shown_the_desired_count() {
    let entry = standby("2/2/10").raise("shop", Activate, 24).entry.unwrap().without(|_| true, minute(1));
    let first = [Write::Bounds { min: Some(2), max: None }, Write::Desired(2)];
    assert_eq!(entry.release(capacity("24/24/24")).writes, first);
    assert_eq!(entry.release(capacity("2/15/24")).writes, [Write::Bounds { min: None, max: Some(15) }]);
}

#[test]
fn a_scalable_target_that_appears_between_two_raises_is_restored_too() {
    let twice = standby("2").raise("shop", Activate, 24).changed_to("1/24/26").raise("shop", Activate, 30);
    assert_eq!(twice.release("shop", Activate).now, capacity("1/2/26"));
}

#[test]
fn each_action_releases_only_its_own_plans_holds_of_its_own_kind() {
    let cases: [(_, &[_]); 4] =
        [(Restore, &[Activate, Deactivate, Drill]), (Drill, &[Drill]), (Unshift, &[Shift]), (Activate, &[])];
    for (action, released) in cases {
        let run = run(action);
        for held in [Activate, Deactivate, Drill, Shift] {
            let goes = |plan| hold(plan, held, 1, minute(0)).is_released_by(&run);
            assert_eq!((goes("shop"), goes("other")), (released.contains(&held), false), "{action} of {held}");
        }
    }
}

#[test]
fn growth_during_a_hold_is_given_back_only_with_a_failover() {
    for (action, after) in [(Shift, "2/30/100"), (Drill, "2/30/100"), (Activate, "2/6/100")] {
        let regrown = standby("2/6/100").raise("shop", action, 9).changed_to("9/30/100").raise("shop", action, 45);
        assert_eq!(regrown.release("shop", action).now, capacity(after), "{action}");
    }
}

/// The capacity, report and entry after `restore --keep-counts`.
fn keep_counts(mut tracked: Tracked) -> Tracked {
    let (mut run, mut stored) = (run(Restore), tracked.entry.clone().unwrap());
    run.input.keep_counts = true;
    loop {
        let (remaining, step) = stored.released_by(&run, tracked.now, minute(1));
        if step.writes.is_empty() {
            return Tracked { report: remaining.verdict(tracked.now, &step), entry: Some(remaining), ..tracked };
        }
        stored.note(tracked.now, &step.writes);
        tracked.now = tracked.now.after(&step.writes);
    }
}

#[test]
fn keeping_counts_returns_the_bounds_as_far_as_the_count_allows() {
    for (before, report) in
        [("2/6/10", "2/24/24; maximum left at 24, not 10, to fit the count"), ("2/6/100", "2/24/100"), ("6", "24")]
    {
        let kept = keep_counts(standby(before).raise("shop", Activate, 24));
        assert_eq!((kept.report, kept.entry.unwrap().holds), (format!("released to {report}"), vec![]));
    }
}

#[test]
fn a_count_that_was_kept_outlasts_the_holds_that_are_left() {
    for level in [12, 36] {
        let kept = keep_counts(standby("2/6/100").raise("shop", Activate, 24).raise("shop", Shift, level));
        assert_eq!(kept.release("shop", Shift).now, capacity("2/24/100"), "a shift to {level}");
    }
}

#[test]
fn a_hold_that_is_left_keeps_its_headroom() {
    let (arn, mut now, mut entry) = (service_arn(WEST, "web"), capacity("2/2/10"), None);
    for (plan, level, headroom) in [("other", 6, 50), ("shop", 24, 100)] {
        let writes = raise(Kind::Service, now, level, Some(headroom)).writes;
        let hold = Hold { headroom, ..hold(plan, Activate, level, minute(0)) };
        (entry, now) = (Entry::with_hold(entry.as_ref(), &arn, hold, minute(0), now, &writes), now.after(&writes));
    }
    let one = Tracked { now, entry, ..standby("0") }.release("shop", Activate);
    assert_eq!([one.now, one.release("other", Activate).now], ["6/6/50", "2/2/10"].map(capacity));
}

#[test]
fn an_entry_is_not_about_a_later_resource_of_the_same_name() {
    let entry = standby("2").raise("shop", Activate, 24).entry.unwrap();
    let cases =
        [(Some(-9), Some(-9), true), (Some(-9), Some(-1), false), (None, Some(-1), true), (None, Some(1), false)];
    for (stored, seen, same) in cases {
        let entry = Entry { created: stored.map(minute), ..entry.clone() };
        assert_eq!(entry.is_about(seen.map(minute)), same, "{stored:?}, then {seen:?}");
    }
}

const HOLDERS: [(&str, Action); 5] =
    [("shop", Activate), ("shop", Shift), ("shop", Drill), ("other", Activate), ("other", Deactivate)];

fn any_standby() -> impl Strategy<Value = Tracked> {
    (0..3, 0..8u32, 0..8u32, 0..15u32).prop_map(|(shape, min, above, room)| {
        let bounds = (shape > 0).then_some(Bounds { min, max: min + above + room });
        let kind = if shape == 2 { Kind::Group } else { Kind::Service };
        Tracked { kind, now: Capacity { desired: min + above, bounds }, ..standby("0") }
    })
}

proptest! {
    #![proptest_config(seeded())]

    /// A move with a level is a raise, which may first fail part of the way; one without is a release.
    #[test]
    fn holds_and_releases_in_any_order_keep_every_hold_and_end_at_the_original_values(
        start in any_standby(),
        moves in prop::collection::vec((0..HOLDERS.len(), prop::option::of(1..30u32), 0..3usize), 0..16),
        last in Just(Vec::from_iter(0..HOLDERS.len())).prop_shuffle(),
    ) {
        let (mut tracked, mut levels) = (start.clone(), BTreeMap::new());
        for (who, level, sent) in moves.into_iter().chain(last.into_iter().map(|who| (who, None, 0))) {
            let (plan, action) = HOLDERS[who];
            let again = if let Some(level) = level {
                levels.insert(who, level.max(levels.get(&who).copied().unwrap_or(0)));
                tracked = tracked.raise_partly(plan, action, level, sent).raise(plan, action, level);
                tracked.steps = vec![tracked.now];
                tracked.clone().raise(plan, action, level)
            } else {
                levels.remove(&who);
                tracked = tracked.release(plan, action);
                tracked.clone().release(plan, action)
            };
            prop_assert_eq!((again.now, &again.entry), (tracked.now, &tracked.entry), "done twice");

            let held = levels.values().copied().max().unwrap_or(0);
            for step in &tracked.steps {
                prop_assert!(step.desired >= held.max(start.now.desired), "{step} while held at {held}");
                prop_assert!(step.bounds.is_none_or(|b| held <= b.min && b.min <= step.desired && step.desired <= b.max));
            }
            prop_assert_eq!(tracked.now, start.now.after(&raise(start.kind, start.now, held, Some(0)).writes));
        }
        prop_assert_eq!(tracked.now, start.now);
        prop_assert!(tracked.entry.is_none_or(|entry| !entry.is_held() && entry.released.is_some()));
    }

    #[test]
    fn a_raise_that_stops_half_way_is_undone_too(start in any_standby(), level in 1..30u32, sent in 0..2usize) {
        let undone = start.clone().raise_partly("shop", Drill, level, sent).release("shop", Drill);
        prop_assert_eq!(undone.now, start.now);
    }
}
