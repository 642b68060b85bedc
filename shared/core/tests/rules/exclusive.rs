//! What an `exclusive` step does next, and whose side an owed stop falls on.

use switchyard_core::{
    error::{Error, ErrorName},
    fleet::{Bounds, Capacity, Suspensions},
    ids::{Kind, Span},
    relay::Autoscaler,
    rules::exclusive::{Activity, Note, Seen, Settlement, Side, Size, Taking, keeper, settle, workload_bounds},
};

use crate::given::{EAST, WEST, minute, region, says};

fn size(min: u32, desired: u32, max: u32) -> Size {
    Size { capacity: Capacity { desired, bounds: Some(Bounds { min, max }) }, suspensions: Suspensions::default() }
}

fn side(activity: Activity, size: Option<Size>) -> Side {
    Side { activity, state: format!("{activity:?}"), size, changed: None, cannot_start: None }
}

fn stopped() -> Side {
    side(Activity::Off, Some(size(0, 0, 0)))
}

/// In us-west-2, for a step that began at minute 0. Both sides are stopped services until `edit` says otherwise.
fn next(may_overlap: bool, seconds: u32, edit: impl Fn(&mut Seen)) -> String {
    let mut seen = Seen {
        kind: Kind::Service,
        own: Ok(stopped()),
        other: Ok(stopped()),
        ours: Note::default(),
        theirs: Note::default(),
        samples: None,
    };
    edit(&mut seen);
    let (here, there, began) = (&region(WEST), &region(EAST), minute(0));
    format!(
        "{:?}",
        Taking { here, there, may_overlap, recovery_began: began, began, now: began + Span(seconds) }.next(&seen)
    )
}

#[test]
fn a_side_starts_only_after_the_other_has_stopped_or_with_consent() {
    let silent = |seen: &mut Seen| seen.other = Err(Error::too_slow());
    says(next(false, 0, silent), "OtherUnread");
    says(next(true, 0, silent), "StartAnyway");

    let running = |seen: &mut Seen| {
        seen.other = Ok(side(Activity::On, Some(size(1, 2, 4))));
        seen.ours.claim(minute(0));
    };
    says(next(false, 900, running), "purpose: Stop");
    says(next(true, 14, running), "purpose: Stop");
    says(next(true, 15, running), "StartAnyway");

    let draining = |seen: &mut Seen| seen.other = Ok(side(Activity::Stopping, Some(size(0, 0, 0))));
    says(next(false, 900, draining), "has not stopped");
    says(next(true, 149, draining), "has not stopped");
    says(next(true, 150, draining), "StartAnyway");

    // It has no task, but autoscaling may start one.
    says(next(false, 0, |seen| seen.other = Ok(side(Activity::Off, Some(size(0, 0, 4))))), "purpose: Stop");
    says(next(false, 0, |seen| seen.theirs.starts_until = Some(minute(1))), "may yet be started");
    says(next(true, 70, |seen| seen.theirs.claim(minute(1))), "Wait(\"was taken");
    says(next(true, 90, |seen| seen.theirs.claim(minute(1))), "Refuse(\"was taken");
    let broken = |seen: &mut Seen| {
        running(seen);
        seen.own = Ok(Side { cannot_start: Some("its last deployment has failed"), ..stopped() });
    };
    says(next(true, 0, broken), "Refuse");
}

#[test]
fn a_service_starts_at_the_highest_count_that_is_known_with_its_own_bounds() {
    for (own, partner, bounds, count) in [
        (None, None, "min: 1, max: 1", 1),
        (None, Some(size(2, 3, 9)), "min: 1, max: 9", 3),
        (Some(size(2, 4, 5)), Some(size(1, 3, 9)), "min: 2, max: 5", 4),
        (Some(size(2, 4, 5)), Some(size(1, 7, 9)), "min: 2, max: 7", 7),
    ] {
        let next = next(false, 0, |seen| {
            own.into_iter().for_each(|size| seen.theirs.remember(&region(WEST), size, minute(-9000)));
            partner.into_iter().for_each(|size| seen.ours.remember(&region(EAST), size, minute(0)));
            // A stop that is half made does not replace what it had.
            seen.theirs.remember(&region(WEST), size(0, 1, 0), minute(-1));
        });
        says(&next, bounds);
        says(&next, &format!("Count({count})"));
    }
}

#[test]
fn only_a_service_is_held_to_the_limit_of_ecs() {
    for (kind, count) in [(Kind::Service, 5000), (Kind::Workload, 6000)] {
        let next = next(false, 0, |seen| {
            seen.kind = kind;
            seen.ours.remember(&region(EAST), size(1, 6000, 6000), minute(0));
        });
        says(next, &format!("Count({count})"));
    }
}

#[test]
fn a_workload_whose_hpa_can_start_it_from_zero_is_refused() {
    let with_minimum = |min| workload_bounds(Some(Autoscaler::Hpa(Bounds { min, max: 5 })), 0);
    let refusal = with_minimum(0).unwrap_err();
    assert_eq!(refusal.name, ErrorName::ResourceUnusable);
    says(refusal.cause, "its HPA has a minimum of 0");
    assert_eq!(refusal.fix, Some("set `minReplicas` to 1, or use KEDA"));
    assert_eq!(with_minimum(1).unwrap(), None);
}

#[test]
fn an_owed_stop_falls_on_the_earlier_claim_and_only_once_the_later_runs() {
    let (east, west) = (region(EAST), region(WEST));
    let note = |at, owes_stop| Note { claimed: Some(minute(at)), owes_stop, ..Note::default() };
    assert_eq!(keeper([(&east, &Note::default()), (&west, &note(1, true))]), Some(&west));
    assert_eq!(keeper([(&east, &note(2, false)), (&west, &note(1, true))]), Some(&east));
    assert_eq!(keeper([(&east, &note(2, false)), (&west, &note(1, false))]), None);

    let settled = |kept, other| settle(&side(kept, None), &east, &side(other, None), &Note::default(), minute(3));
    assert!(matches!(settled(Activity::On, Activity::On), Settlement::Stop(stop) if stop.region == east));
    assert_eq!(settled(Activity::Starting, Activity::On), Settlement::NotYet);
    assert_eq!(settled(Activity::On, Activity::Changing), Settlement::NotYet);
    assert_eq!(settled(Activity::On, Activity::Off), Settlement::Settled);
}
