use serde_json::{Value, json};

use super::{Fleet, START, count, items};

const STATE: &str = "/TargetHealth/State";
const REGISTER: &str = "application-autoscaling:RegisterScalableTarget";

fn bounds(min: Option<u32>, max: Option<u32>) -> Value {
    json!({
        "ServiceNamespace": "ecs", "ScalableDimension": "ecs:service:DesiredCount", "ResourceId": "service/shop/app",
        "MinCapacity": min, "MaxCapacity": max,
    })
}

fn tasks(fleet: &mut Fleet) -> Value {
    let listed = fleet.call("ecs:ListTasks", json!({"cluster": "shop", "serviceName": "app"}));
    fleet.call("ecs:DescribeTasks", json!({"cluster": "shop", "tasks": listed["taskArns"]}))
}

#[test]
fn tasks_start_then_run_then_turn_healthy_then_drain() {
    let mut fleet = Fleet::service("desired: 2, startDelay: 10s, healthDelay: 30s, drainDelay: 5s");
    assert_eq!(fleet.scale(9).wait(9.0).counts(), (9, 2, 2));
    assert_eq!(fleet.wait(2.0).counts(), (9, 9, 2));
    assert_eq!(count(&fleet.targets("app"), STATE, "initial"), 7);
    assert_eq!(fleet.wait(3600.0).by_zone(), [3, 3, 3]);
    assert_eq!(fleet.state("app").history.iter().find(|point| point.healthy >= 9).unwrap().at.timestamp(), START + 40);

    assert_eq!(count(&fleet.scale(3).wait(1.0).targets("app"), STATE, "draining"), 6);
    assert_eq!(fleet.wait(5.0).targets("app").len(), 3);
}

#[test]
fn a_placement_cap_is_told_as_an_event_until_it_is_lifted() {
    let mut fleet = Fleet::service("placementCap: 17");
    assert_eq!(fleet.scale(24).wait(5.0).counts(), (24, 17, 17));
    assert!(fleet.described()["events"][0]["message"].as_str().unwrap().contains("unable to place a task"));
    assert_eq!(fleet.set("placementCap: null").wait(5.0).counts(), (24, 24, 24));
}

#[test]
fn failing_starts_never_run() {
    let mut fleet = Fleet::service("failingStarts: true");
    assert_eq!(fleet.scale(200).wait(5.0).counts(), (200, 2, 2));
    assert!(fleet.described()["deployments"][0]["failedTasks"].as_u64() > Some(0));
    assert_eq!(fleet.set("failingStarts: false").wait(2.0).counts(), (200, 200, 200));
}

#[test]
fn a_service_launches_500_tasks_a_minute() {
    let mut fleet = Fleet::service("desired: 0");
    assert_eq!(fleet.scale(5000).wait(59.0).counts().1, 500);
    assert_eq!(fleet.wait(480.0).counts().1, 4500);
    assert_eq!(fleet.wait(3.0).counts(), (5000, 5000, 5000));
}

#[test]
fn fargate_services_share_the_accounts_launch_rate() {
    let mut fleet = Fleet::new("services: [{@, name: app, count: 2, launch: fargate, desired: 400, running: 0}]");
    let running: u32 = fleet.wait(10.5).0.world.snapshot().resources.iter().map(|state| state.running).sum();
    assert!((295..=300).contains(&running), "{running}");
}

#[test]
fn a_scale_in_policy_undoes_a_raise_that_has_no_floor() {
    let mut fleet = Fleet::service("min: 2, max: 10, policyWants: 2");
    assert_eq!(fleet.scale(24).wait(5.0).counts(), (2, 2, 2));
    assert_eq!(fleet.refusal(REGISTER, bounds(Some(24), None)), "ValidationException");
    fleet.call(REGISTER, bounds(Some(24), Some(24)));
    assert_eq!(fleet.wait(60.0).counts(), (24, 24, 24));
}

#[test]
fn registering_creates_a_target_and_pulls_the_count_inside_it() {
    let mut fleet = Fleet::service("desired: 30");
    assert_eq!(fleet.refusal(REGISTER, bounds(Some(1), None)), "ValidationException");
    fleet.call(REGISTER, bounds(Some(1), Some(10)));
    assert!(fleet.state("app").scalable_target);
    let change = fleet.0.calls[1].capacity.clone().unwrap();
    assert_eq!((change.before.desired, change.after.desired), (30, 10));
}

#[test]
fn a_revert_strikes_as_often_as_it_is_told_to() {
    let mut fleet = Fleet::service("revert: {to: 2, times: 2, after: 2s}, stopDelay: 5s");
    assert_eq!(fleet.scale(24).wait(3.0).counts(), (2, 24, 24));
    assert_eq!(fleet.scale(24).wait(9.0).counts(), (2, 2, 2));
    assert_eq!(fleet.scale(24).wait(9.0).counts(), (24, 24, 24));
}

#[test]
fn a_scheduled_action_overwrites_the_bounds_once() {
    let mut fleet = Fleet::service("desired: 8, min: 8, scheduledActions: [{name: night, min: 1, max: 3, after: 5s}]");
    assert_eq!(fleet.wait(4.0).counts().0, 8);
    assert_eq!(fleet.wait(2.0).counts().0, 3);
    assert_eq!(fleet.scale(8).wait(9.0).counts().0, 8);
}

#[test]
fn unusable_services_refuse_a_desired_count() {
    for (fields, code) in [
        ("status: MISSING", "ServiceNotFoundException"),
        ("status: INACTIVE", "ServiceNotActiveException"),
        ("status: DRAINING", "ServiceNotActiveException"),
        ("daemon: true", "InvalidParameterException"),
    ] {
        let update = json!({"cluster": "shop", "service": "app", "desiredCount": 3});
        assert_eq!(Fleet::service(fields).refusal("ecs:UpdateService", update), code);
    }
}

#[test]
fn batches_are_limited_and_lists_are_paged() {
    let mut fleet = Fleet::new("{pageSize: 60, services: [{@, name: app, desired: 101}]}");
    let eleven = json!({"cluster": "shop", "services": vec!["app"; 11]});
    assert_eq!(fleet.refusal("ecs:DescribeServices", eleven), "InvalidParameterException");
    let first = fleet.call("ecs:ListTasks", json!({"cluster": "shop"}));
    let second = fleet.call("ecs:ListTasks", json!({"cluster": "shop", "nextToken": first["nextToken"]}));
    assert_eq!((items(&first["taskArns"]).len(), items(&second["taskArns"]).len()), (60, 41));
    assert!(second["nextToken"].is_null());
}

#[test]
fn some_listed_tasks_have_no_address_and_some_vanish() {
    let described = tasks(&mut Fleet::service("stuck: 1, vanishing: 1"));
    assert_eq!(count(&items(&described["tasks"]), "/lastStatus", "PROVISIONING"), 1);
    assert_eq!(described["tasks"][2]["containers"][0]["networkInterfaces"], json!([]));
    assert_eq!(described["failures"][0]["reason"], "MISSING");
}

#[test]
fn a_bridge_task_is_found_by_host_and_port_among_strangers() {
    let mut fleet = Fleet::service("desired: 1, network: bridge, targetGroups: [{strangers: 1}]");
    let task = tasks(&mut fleet)["tasks"][0].take();
    let hosts = json!({"cluster": "shop", "containerInstances": [task["containerInstanceArn"]]});
    let host = fleet.call("ecs:DescribeContainerInstances", hosts)["containerInstances"][0]["ec2InstanceId"].take();
    let port = &task["containers"][0]["networkBindings"][1]["hostPort"];
    let targets = fleet.targets("app");
    assert_eq!(targets[0]["Target"], json!({"Id": host, "Port": port, "AvailabilityZone": null}));
    assert!(targets[1]["Target"]["Id"] == host && targets[1]["Target"]["Port"] != *port);
}

#[test]
fn each_target_group_has_its_own_health() {
    let groups = "[{healthyCap: 3, draining: 2}, {state: unused}, {state: unregistered}]";
    let mut fleet = Fleet::service(&format!("desired: 4, targetGroups: {groups}"));
    let first = fleet.targets("app");
    assert_eq!(["healthy", "unhealthy", "draining"].map(|state| count(&first, STATE, state)), [3, 1, 2]);
    assert_eq!(count(&fleet.targets("app-tg2"), "/TargetHealth/Reason", "Target.NotInUse"), 4);
    assert!(fleet.targets("app-tg3").is_empty());
    assert_eq!(fleet.counts(), (4, 4, 0));
}

#[test]
fn blue_green_and_task_sets_leave_the_first_group_empty() {
    for deployment in ["green", "codeDeploy", "external"] {
        let mut fleet = Fleet::service(&format!("deployment: {deployment}"));
        assert_eq!((fleet.targets("app").len(), fleet.targets("app-alt").len()), (0, 2));
        assert!(fleet.described().to_string().contains("targetgroup/app-alt/"));
    }
}

#[test]
fn metrics_hold_the_history_only_while_they_are_on() {
    let dimensions = json!([{"Name": "ClusterName", "Value": "shop"}, {"Name": "ServiceName", "Value": "app"}]);
    let metric =
        json!({"Namespace": "ECS/ContainerInsights", "MetricName": "RunningTaskCount", "Dimensions": dimensions});
    let queries = json!([{"Id": "peak", "MetricStat": {"Metric": metric, "Period": 60, "Stat": "Maximum"}}]);
    let request = json!({"MetricDataQueries": queries, "StartTime": START - 86_400, "EndTime": START + 1});
    for (fields, values, status) in [
        ("", json!([4.0, 9.0]), "Complete"),
        ("partialMetrics: true", json!([4.0]), "PartialData"),
        ("metrics: false", json!([]), "Complete"),
    ] {
        let history = "[{ago: 3h, count: 9}, {ago: 30h, count: 50}]";
        let mut fleet = Fleet::service(&format!("desired: 4, history: {history}, {fields}"));
        let result = &fleet.call("cloudwatch:GetMetricData", request.clone())["MetricDataResults"][0];
        assert_eq!((&result["Values"], &result["StatusCode"]), (&values, &json!(status)));
    }
}

#[test]
fn a_thousand_services_grow_together() {
    let mut fleet = Fleet::new("services: [{@, name: app, count: 1000, desired: 24, running: 2, healthDelay: 40s}]");
    let snapshot = fleet.wait(12.0 * 3600.0).0.world.snapshot();
    assert_eq!(snapshot.resources.iter().filter(|state| state.healthy == 24).count(), 1000);
}

#[test]
fn a_higher_minimum_may_lift_the_count_late() {
    let mut fleet = Fleet::service("min: 2, minimumLifts: 5s");
    fleet.call(REGISTER, bounds(Some(6), None));
    assert_eq!([4.0, 2.0].map(|wait| fleet.wait(wait).counts().0), [2, 6]);
}
