use serde_json::{Value, json};

use super::{Fleet, count, parse};
use crate::ShiftKind::{self, Autoshift, FisExperiment, Manual, PracticeRun};

const START: &str = "arc-zonal-shift:StartZonalShift";
const BALANCER: &str = "arn:aws:elasticloadbalancing:us-west-2:111122223333:loadbalancer/app/shop-alb/0123456789abcdef";

fn shift(zone: &str, expires_in: &str) -> Value {
    json!({"resourceIdentifier": BALANCER, "awayFrom": zone, "expiresIn": expires_in, "comment": "ours"})
}

#[test]
fn shifted_targets_stay_healthy_until_the_shift_expires() {
    let mut fleet = Fleet::service("desired: 12");
    let id = fleet.call(START, shift("usw2-az4", "1m"))["zonalShiftId"].take();
    let targets = fleet.targets("app");
    assert_eq!(count(&targets, "/TargetHealth/State", "healthy"), 12);
    assert_eq!(count(&targets, "/AdministrativeOverride/State", "zonal_shift_active"), 4);

    fleet.wait(50.0).call("arc-zonal-shift:UpdateZonalShift", json!({"zonalShiftId": id, "expiresIn": "2m"}));
    assert_eq!(fleet.wait(119.0).state("app").serving, 8);
    assert_eq!(fleet.wait(2.0).state("app").serving, 12);
    assert_eq!(fleet.refusal("arc-zonal-shift:CancelZonalShift", json!({"zonalShiftId": id})), "ConflictException");
    assert_eq!(fleet.0.calls.last().unwrap().params["resourceIdentifier"], BALANCER);
}

#[test]
fn a_bad_or_repeated_start_is_refused() {
    let mut fleet = Fleet::service("");
    for (zone, expires_in) in [("us-west-2a", "1h"), ("usw2-az3", "1h"), ("usw2-az4", "73h"), ("usw2-az4", "0m")] {
        assert_eq!(fleet.refusal(START, shift(zone, expires_in)), "ValidationException");
    }
    fleet.call(START, shift("usw2-az4", "72h"));
    assert_eq!(fleet.refusal(START, shift("usw2-az4", "1h")), "ConflictException");
    fleet.change("update: {@, name: shop-alb, set: {zonalShift: false}}");
    assert_eq!(fleet.refusal(START, shift("usw2-az4", "1h")), "ResourceNotFoundException");
}

#[test]
fn precedence_follows_the_guide() {
    let start = |fleet: &mut Fleet, kind: ShiftKind| {
        let change = format!("startShift: {{@, name: app, awayFrom: us-west-2a, kind: {}}}", json!(kind));
        fleet.0.change(parse(&change).unwrap()).is_ok()
    };
    for (first, second, accepted, left) in [
        (Manual, Manual, false, vec![(Manual, true)]),
        (Manual, Autoshift, true, vec![(Manual, true), (Autoshift, false)]),
        (Autoshift, Manual, true, vec![(Autoshift, false), (Manual, true)]),
        (Autoshift, FisExperiment, false, vec![(Autoshift, true)]),
        (FisExperiment, Manual, true, vec![(Manual, true)]),
        (FisExperiment, PracticeRun, false, vec![(FisExperiment, true)]),
        (PracticeRun, FisExperiment, true, vec![(FisExperiment, true)]),
    ] {
        let mut fleet = Fleet::group("");
        assert!(start(&mut fleet, first));
        assert_eq!(start(&mut fleet, second), accepted, "{second:?} over {first:?}");
        assert_eq!(fleet.state("app").shifts.iter().map(|it| (it.kind, it.applied)).collect::<Vec<_>>(), left);
    }
}

#[test]
fn an_autoshift_moves_only_the_resources_that_follow_it() {
    let mut fleet = Fleet::group("autoshift: true");
    fleet.change("startShift: {@, awayFrom: us-west-2b, kind: autoshift}");
    assert_eq!((fleet.state("app").shifts.len(), fleet.state("shop-alb").shifts.len()), (1, 0));
    assert_eq!(fleet.call("arc-zonal-shift:ListAutoshifts", json!({}))["items"][0]["awayFrom"], "usw2-az1");
    assert_eq!(fleet.change("endShift: {@}").call("arc-zonal-shift:ListAutoshifts", json!({}))["items"], json!([]));
}

#[test]
fn zone_names_differ_by_account_and_ids_follow_the_region() {
    let world = Fleet::new("{}").0.world;
    for (account, region, id) in [
        ("111122223333", "us-east-1", "use1-az4"),
        ("444455556666", "us-east-1", "use1-az1"),
        ("111122223333", "ap-southeast-2", "apse2-az4"),
        ("111122223333", "us-gov-west-1", "usgw1-az4"),
        ("111122223333", "cn-northwest-1", "cnnw1-az4"),
    ] {
        let scope = world.scope(account, region);
        assert_eq!(scope.zone_id(scope.zone(&format!("{region}a")).unwrap()), id);
    }
}

#[test]
fn a_comment_is_replaced_by_an_edit_and_lost_by_an_update_without_one() {
    let mut fleet = Fleet::service("");
    let id = fleet.call(START, shift("usw2-az4", "1h"))["zonalShiftId"].take();
    fleet.change("editShift: {@, name: shop-alb, comment: theirs}");
    let resource = fleet.call("arc-zonal-shift:GetManagedResource", json!({"resourceIdentifier": BALANCER}));
    assert_eq!(resource["zonalShifts"][0]["comment"], "theirs");
    assert_eq!(resource["appliedWeights"], json!({"usw2-az4": 0.0, "usw2-az1": 1.0, "usw2-az2": 1.0}));
    fleet.call("arc-zonal-shift:UpdateZonalShift", json!({"zonalShiftId": id, "expiresIn": "2h"}));
    assert_eq!(fleet.state("shop-alb").shifts[0].comment, "");
}
