use serde_json::json;

use super::Fleet;
use crate::{Effect, Outcome, http::Decision};

/// How many of `tries` writes get through at once.
fn accepted(fleet: &mut Fleet, tries: usize) -> usize {
    let update = json!({"cluster": "shop", "service": "app", "desiredCount": 3});
    (0..tries).filter(|_| fleet.try_call("ecs:UpdateService", update.clone()).is_ok()).count()
}

#[test]
fn buckets_burst_refill_and_are_shared_with_another_client() {
    let mut fleet = Fleet::service("");
    assert_eq!(accepted(&mut fleet, 60), 50);
    assert_eq!(fleet.0.calls[59].outcome, Outcome::Throttled);
    assert_eq!(accepted(fleet.wait(2.0), 60), 10);
    assert_eq!(accepted(fleet.change("otherClientPercent: 50").wait(2.0), 60), 5);
}

#[test]
fn a_rule_spoils_only_its_own_calls() {
    let mut fleet = Fleet::service("");
    fleet.change("addFault: {effect: deny, resource: other}").change("addFault: {effect: deny, caller: other}");
    accepted(fleet.change("addFault: {effect: fail, action: 'ecs:Update*', resource: app, nth: 2, times: 2}"), 4);
    let faults: Vec<_> = fleet.0.calls.iter().map(|call| call.fault).collect();
    assert_eq!(faults, [None, Some(Effect::Fail), Some(Effect::Fail), None]);
    let fired: Vec<_> = fleet.change("clearFaults: {}").0.faults().iter().map(|it| it.fired).collect();
    assert_eq!(fired, [0, 0, 2]);
}

#[test]
fn a_rule_can_pick_a_page() {
    let mut fleet = Fleet::service("desired: 250");
    fleet.change("addFault: {effect: fail, page: 3}");
    let mut request = json!({"cluster": "shop"});
    for _ in 0..2 {
        request["nextToken"] = fleet.call("ecs:ListTasks", request.clone())["nextToken"].take();
    }
    assert_eq!(fleet.refusal("ecs:ListTasks", request), "ServerException");
}

#[test]
fn a_silent_region_recovers() {
    let mut fleet = Fleet::service("");
    assert!(matches!(fleet.change("addFault: {effect: hang, @}").dispatch("sns:Publish", json!({})), Decision::Hang));
    fleet.change("clearFaults: {@}").change("addFault: {effect: hang, @, lasts: 5s}");
    assert!(matches!(fleet.wait(5.0).dispatch("sns:Publish", json!({})), Decision::Forward));
}

#[test]
fn a_stale_read_is_the_previous_answer_or_the_state_before_the_write() {
    let mut fleet = Fleet::service("");
    fleet.scale(5).change("addFault: {effect: stale, times: 1}");
    assert_eq!(fleet.described()["desiredCount"], 2);
    assert_eq!(fleet.described()["desiredCount"], 5);
    fleet.scale(7).scale(9).change("addFault: {effect: stale, times: 1}");
    assert_eq!(fleet.described()["desiredCount"], 5);
    assert_eq!(fleet.counts().0, 9);
}

#[test]
fn each_auto_scaling_api_has_one_bucket() {
    let mut fleet = Fleet::service("");
    for (first, second) in [
        ("application-autoscaling:DescribeScalableTargets", "application-autoscaling:DescribeScheduledActions"),
        ("autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeScalingActivities"),
    ] {
        (0..100).for_each(|_| drop(fleet.call(first, json!({"ServiceNamespace": "ecs"}))));
        assert_eq!(fleet.refusal(second, json!({})), "RateExceeded");
        assert_eq!(fleet.0.calls.last().unwrap().outcome, Outcome::Throttled);
    }
}

#[test]
fn a_fault_can_choose_its_code() {
    let mut fleet = Fleet::service("");
    fleet.change("addFault: {effect: deny, code: ValidationException}");
    assert_eq!(fleet.refusal("application-autoscaling:RegisterScalableTarget", json!({})), "ValidationException");
}

#[test]
fn an_empty_reply_lists_nothing_and_spares_writes_and_the_engine() {
    let mut fleet = Fleet::service("");
    fleet.change("addFault: {effect: empty, nth: 1}").scale(5);
    assert!(matches!(fleet.dispatch("dynamodb:GetItem", json!({})), Decision::Forward));
    let reply = fleet.call("ecs:DescribeServices", json!({"cluster": "shop", "services": ["app", "gone"]}));
    assert_eq!(reply, json!({"services": [], "failures": []}));
    assert_eq!(fleet.described()["desiredCount"], 5);
}

#[test]
fn missing_is_each_services_own_not_found() {
    let mut fleet = Fleet::new("{services: [{@, name: app, count: 2}], groups: [{@, name: web}]}");
    fleet.change("addFault: {effect: missing, resource: app-2}");
    let reply = fleet.call("ecs:DescribeServices", json!({"cluster": "shop", "services": ["app-1", "app-2"]}));
    assert_eq!(reply["services"][0]["serviceName"], "app-1");
    assert_eq!(reply["failures"], json!([{"arn": fleet.state("app-2").arn, "reason": "MISSING"}]));

    fleet.change("addFault: {effect: missing}");
    assert_eq!(fleet.call("autoscaling:DescribeAutoScalingGroups", json!({}))["AutoScalingGroups"], json!([]));
    let web = fleet.state("web");
    let request = json!({"TargetGroupArn": web.target_groups[0], "resourceIdentifier": web.arn});
    assert_eq!(fleet.refusal("elasticloadbalancing:DescribeTargetHealth", request.clone()), "TargetGroupNotFound");
    assert_eq!(fleet.refusal("arc-zonal-shift:GetManagedResource", request), "ResourceNotFoundException");
}
