use serde_json::{Value, json};

use super::{Fleet, count, items};

const UPDATE: &str = "autoscaling:UpdateAutoScalingGroup";
const SHIFT: &str = "startShift: {@, name: app, awayFrom: us-west-2a}";
const UNSHIFT: &str = "endShift: {@}";

fn update(mut fields: Value) -> Value {
    fields["AutoScalingGroupName"] = "app".into();
    fields
}

#[test]
fn the_bounds_carry_the_desired_capacity() {
    let mut fleet = Fleet::group("max: 10");
    assert_eq!(fleet.refusal(UPDATE, update(json!({"MinSize": "12"}))), "ValidationError");
    assert_eq!(fleet.refusal(UPDATE, update(json!({"DesiredCapacity": "12"}))), "ValidationError");
    fleet.call(UPDATE, update(json!({"MinSize": "12", "MaxSize": "12"})));
    assert_eq!(fleet.wait(2.0).counts(), (12, 12, 12));
    fleet.call(UPDATE, update(json!({"MinSize": "0", "MaxSize": "5"})));
    assert_eq!(fleet.wait(2.0).counts(), (5, 5, 5));
}

#[test]
fn weighted_instances_overshoot_and_wait_for_their_hook() {
    let mut fleet = Fleet::group("desired: 10, running: 4, weight: 4, lifecycleHook: 10s");
    let described = fleet.wait(5.0).call("autoscaling:DescribeAutoScalingGroups", json!({}));
    assert_eq!(count(&items(&described["AutoScalingGroups"][0]["Instances"]), "/LifecycleState", "Pending:Wait"), 2);
    assert_eq!(fleet.counts(), (10, 4, 4));
    assert_eq!(fleet.wait(7.0).counts(), (10, 12, 12));
}

#[test]
fn a_launch_that_fails_is_the_latest_activity() {
    for fields in ["placementCap: 3", "failingStarts: true"] {
        let mut fleet = Fleet::group(&format!("desired: 6, running: 2, {fields}"));
        let described = fleet.wait(2.2).call("autoscaling:DescribeScalingActivities", update(json!({})));
        assert_eq!(described["Activities"][0]["StatusCode"], "Failed");
    }
}

#[test]
fn a_shifted_group_launches_elsewhere_and_rebalances_afterwards() {
    let mut fleet = Fleet::group("desired: 6, spread: [0, 3, 3], suspended: [AZRebalance]");
    assert_eq!(fleet.change(SHIFT).set("desired: 12, suspended: []").wait(60.0).by_zone(), [0, 6, 6]);
    assert_eq!(fleet.change(UNSHIFT).wait(10.0).by_zone(), [4, 4, 4]);
    let history = fleet.state("app").history;
    assert!(history.iter().skip_while(|point| point.healthy < 12).all(|point| (12..=13).contains(&point.healthy)));
}

#[test]
fn a_suspended_process_stalls_rebalancing() {
    for process in ["AZRebalance", "Launch"] {
        let mut fleet = Fleet::group(&format!("desired: 12, spread: [0, 6, 6], suspended: [{process}]"));
        assert_eq!(fleet.wait(60.0).by_zone(), [0, 6, 6]);
    }
}

#[test]
fn under_a_shift_a_policy_raises_but_does_not_lower() {
    let mut fleet = Fleet::group("desired: 6");
    assert_eq!(fleet.change(SHIFT).set("policyWants: 9").wait(5.0).counts().0, 9);
    assert_eq!(fleet.set("policyWants: 3").wait(5.0).counts().0, 9);
    assert_eq!(fleet.change(UNSHIFT).wait(5.0).counts().0, 3);
}

#[test]
fn the_shifted_zones_unhealthy_instances_are_replaced_or_ignored() {
    for (behavior, healthy) in [("ReplaceUnhealthy", [0, 3, 3]), ("IgnoreUnhealthy", [0, 2, 2])] {
        let mut fleet = Fleet::group(&format!("desired: 6, impairedZone: {behavior}"));
        assert_eq!(fleet.change("failZone: {@, zone: us-west-2a}").change(SHIFT).wait(10.0).by_zone(), healthy);
    }
}

#[test]
fn a_gray_failure_leaves_members_healthy() {
    let mut fleet = Fleet::service("desired: 6");
    assert_eq!(fleet.change("failZone: {@, zone: usw2-az4, gray: true}").wait(9.0).by_zone(), [2, 2, 2]);
    assert_eq!(fleet.change("failZone: {@, zone: usw2-az4}").by_zone(), [0, 2, 2]);
    assert_eq!(fleet.change("healZone: {@, zone: usw2-az4}").by_zone(), [2, 2, 2]);
}

#[test]
fn a_shift_delays_an_instance_refresh() {
    let status = |fleet: &mut Fleet| {
        fleet.call("autoscaling:DescribeInstanceRefreshes", update(json!({})))["InstanceRefreshes"][0]["Status"].take()
    };
    let mut fleet = Fleet::group("instanceRefresh: 10s");
    assert_eq!(status(fleet.wait(5.0).change(SHIFT).wait(60.0).change(UNSHIFT).wait(4.0)), "InProgress");
    assert_eq!(status(fleet.wait(2.0)), "Successful");
}

#[test]
fn opting_in_with_cross_zone_off_needs_the_skip_flag() {
    let mut fleet = Fleet::group("zonalShift: false, targetGroups: [{crossZone: false}]");
    let policy = json!({"ZonalShiftEnabled": "true", "ImpairedZoneHealthCheckBehavior": "IgnoreUnhealthy"});
    let mut request = update(json!({"AvailabilityZoneImpairmentPolicy": policy}));
    assert_eq!(fleet.refusal(UPDATE, request.clone()), "ValidationError");
    request["SkipZonalShiftValidation"] = "true".into();
    fleet.call(UPDATE, request);
    assert!(fleet.state("app").zonal_shift);
}

#[test]
fn a_missing_group_is_left_out_and_has_no_activities() {
    let mut fleet = Fleet::group("");
    for (set, listed) in [("desired: 3", 1), ("status: MISSING", 0)] {
        let request = json!({"AutoScalingGroupNames": ["app"], "IncludeInstances": "false"});
        let groups = fleet.set(set).call("autoscaling:DescribeAutoScalingGroups", request)["AutoScalingGroups"].take();
        let activities = fleet.call("autoscaling:DescribeScalingActivities", json!({"AutoScalingGroupName": "app"}));
        assert_eq!([&groups, &activities["Activities"]].map(|list| list.as_array().unwrap().len()), [listed; 2]);
        assert!(groups[0]["Instances"].is_null());
    }
}
