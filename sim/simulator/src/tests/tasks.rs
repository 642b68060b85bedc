use serde_json::json;

use super::{Fleet, START, count, items};

#[test]
fn only_a_health_check_makes_a_task_healthy() {
    let health = |fleet: &mut Fleet| {
        ["HEALTHY", "UNHEALTHY", "UNKNOWN"].map(|it| count(&fleet.tasks("RUNNING"), "/healthStatus", it))
    };
    for (fields, checking, up, healthy) in [
        ("", [0, 0, 6], [0, 0, 6], 6),
        ("healthCheck: true", [2, 0, 4], [6, 0, 0], 6),
        ("taskHealth: {cap: 3, rest: UNHEALTHY}", [2, 0, 4], [3, 3, 0], 3),
        ("taskHealth: {cap: 3, rest: UNKNOWN}", [2, 0, 4], [3, 0, 3], 3),
    ] {
        let mut fleet = Fleet::service(&format!("targetGroups: [], healthDelay: 5s, {fields}"));
        assert_eq!(fleet.definition()["healthCheck"].is_null(), fields.is_empty());
        assert_eq!(health(fleet.scale(6).wait(1.0)), checking, "{fields}");
        assert_eq!(health(fleet.wait(60.0)), up, "{fields}");
        assert_eq!(fleet.counts(), (6, 6, healthy));
    }
}

#[test]
fn a_task_on_a_troubled_host_keeps_its_health() {
    for (rest, pointer, value) in [
        ("disconnected", "/agentConnected", json!(false)),
        ("draining", "/status", json!("DRAINING")),
        ("impaired", "/healthStatus/overallStatus", json!("IMPAIRED")),
    ] {
        let mut fleet = Fleet::service("desired: 6, healthCheck: true, targetGroups: []");
        let tasks = fleet.set(&format!("hosts: {{cap: 2, rest: {rest}}}")).tasks("RUNNING");
        assert_eq!((count(&tasks, "/healthStatus", "HEALTHY"), fleet.counts().2), (6, 2));
        let arns: Vec<_> = tasks.iter().map(|task| &task["containerInstanceArn"]).collect();
        let mut request = json!({"cluster": "shop", "containerInstances": arns});
        let plain = fleet.call("ecs:DescribeContainerInstances", request.clone());
        assert!(plain["containerInstances"][0]["healthStatus"].is_null());
        request["include"] = json!(["CONTAINER_INSTANCE_HEALTH"]);
        let hosts = items(&fleet.call("ecs:DescribeContainerInstances", request)["containerInstances"]);
        assert_eq!(hosts.iter().filter(|host| host.pointer(pointer) == Some(&value)).count(), 4, "{rest}");
    }
}

#[test]
fn members_that_exit_are_replaced_and_stopped_tasks_say_why() {
    let exits = "exits: {cap: 2, after: 1s, reason: 'OutOfMemoryError: killed'}";
    let mut fleet = Fleet::service(exits);
    let first = fleet.scale(6).wait(1.0).tasks("RUNNING");
    assert_eq!(
        (&first[0]["startedAt"], &first[5]["startedAt"]),
        (&json!(START as f64 - 3600.0), &json!(START as f64 + 0.5))
    );
    assert_eq!((fleet.wait(0.7).counts().1, &fleet.described()["pendingCount"]), (2, &json!(4)));
    assert_ne!(fleet.wait(0.5).tasks("RUNNING")[5]["taskArn"], first[5]["taskArn"]);
    let stopped = fleet.tasks("STOPPED");
    assert_eq!(count(&stopped, "/stopCode", "EssentialContainerExited"), 4);
    assert_eq!(count(&stopped, "/containers/0/reason", "OutOfMemoryError: killed"), 4);
    assert_eq!(stopped[0]["containers"][0]["exitCode"], 137);
    fleet.set("exits: null").scale(5).wait(5.0);
    assert_eq!(count(&fleet.tasks("STOPPED"), "/stopCode", "ServiceSchedulerInitiated"), 1);

    let mut fleet = Fleet::group(exits);
    assert_eq!([1.0, 0.7, 0.5].map(|wait| fleet.set("desired: 6").wait(wait).counts().1), [6, 2, 6]);
}

#[test]
fn a_rollout_runs_more_than_is_desired() {
    let mut fleet = Fleet::service("desired: 10, surge: 10, history: [{ago: 1h, count: 24, desired: 12}]");
    assert_eq!(fleet.wait(5.0).counts(), (10, 20, 20));
    assert_eq!(fleet.described()["deployments"][0]["rolloutState"], "IN_PROGRESS");
    let dimensions = json!([{"Name": "ClusterName", "Value": "shop"}, {"Name": "ServiceName", "Value": "app"}]);
    for (name, values) in [("RunningTaskCount", [20.0, 24.0]), ("DesiredTaskCount", [10.0, 12.0])] {
        let metric = json!({"Namespace": "ECS/ContainerInsights", "MetricName": name, "Dimensions": dimensions});
        let queries = json!([{"Id": "it", "MetricStat": {"Metric": metric, "Period": 60}}]);
        let request = json!({"MetricDataQueries": queries, "StartTime": START - 7200, "EndTime": START + 9});
        assert_eq!(fleet.call("cloudwatch:GetMetricData", request)["MetricDataResults"][0]["Values"], json!(values));
    }
    assert_eq!(fleet.set("surge: 0").wait(5.0).counts(), (10, 10, 10));
}

#[test]
fn a_rollback_and_extra_events_are_told_once_and_stay_the_latest() {
    let mut fleet = Fleet::service("");
    fleet.scale(3).wait(5.0).set("rollback: true, events: [was throttled.]").set("desired: 3").wait(5.0);
    let service = fleet.described();
    for (event, text) in
        items(&service["events"]).iter().zip(["was throttled", "rolling back", "deployment failed", "steady"])
    {
        assert!(event["message"].as_str().unwrap().contains(text), "{event}");
    }
    assert!(service["deployments"][0]["rolloutStateReason"].as_str().unwrap().contains("rolling back"));
    assert_eq!(service["deployments"][1]["rolloutState"], "FAILED");
}

#[test]
fn a_capacity_provider_names_its_group() {
    let service = "{@, name: app, stuck: 4, capacityProvider: {name: ours, group: hosts}}";
    let mut fleet = Fleet::new(&format!("{{services: [{service}], groups: [{{@, name: hosts}}]}}"));
    let service = fleet.described();
    assert_eq!(service["pendingCount"], 4);
    let names = json!({"capacityProviders": [service["capacityProviderStrategy"][0]["capacityProvider"], "other"]});
    let reply = fleet.call("ecs:DescribeCapacityProviders", names);
    assert_eq!(
        reply["capacityProviders"][0]["autoScalingGroupProvider"]["autoScalingGroupArn"],
        fleet.state("hosts").arn
    );
    assert_eq!(reply["failures"][0]["reason"], "MISSING");
}

#[test]
fn rebalancing_can_be_switched_off() {
    for (on, setting, spread) in [(true, "ENABLED", [2, 2, 2]), (false, "DISABLED", [0, 3, 3])] {
        let mut fleet = Fleet::service(&format!("desired: 6, spread: [0, 3, 3], rebalancing: {on}"));
        assert_eq!(fleet.wait(60.0).by_zone(), spread);
        assert_eq!(fleet.described()["availabilityZoneRebalancing"], setting);
    }
}

#[test]
fn a_recreated_resource_is_new() {
    let recreate = "recreate: {@, name: app, set: {min: 1, desired: 1, max: 4}}";
    let mut fleet = Fleet::service("desired: 6");
    assert_eq!(fleet.described()["createdAt"], START as f64 - 3600.0);
    fleet.set("status: MISSING").wait(2.0).change(recreate);
    assert_eq!((fleet.described()["createdAt"].as_f64(), fleet.counts()), (Some(START as f64 + 2.0), (1, 1, 1)));

    let mut fleet = Fleet::group("");
    let mut read = |change| {
        fleet.change(change).call("autoscaling:DescribeAutoScalingGroups", json!({}))["AutoScalingGroups"][0].take()
    };
    let (old, new) = (read("clearFaults: {}"), read(recreate));
    assert!(["AutoScalingGroupARN", "CreatedTime"].iter().all(|field| old[field] != new[field]));
}
