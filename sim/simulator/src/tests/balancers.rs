use serde_json::json;

use super::{Fleet, count, items};

#[test]
fn the_production_listener_weighs_the_two_groups() {
    for (kind, action, list, actions) in [
        ("application", "DescribeRules", "RuleArns", "/Rules/0/Actions"),
        ("network", "DescribeListeners", "ListenerArns", "/Listeners/0/DefaultActions"),
    ] {
        let balancer = format!("{{@, name: edge, type: {kind}}}");
        let mut fleet =
            Fleet::new(&format!("{{services: [{{@, name: app, deployment: green}}], loadBalancers: [{balancer}]}}"));
        let entry = fleet.described()["loadBalancers"][0].take();
        for (set, weights) in [("", [0, 100]), ("listenerWeights: [100, 0]", [100, 0])] {
            let request = json!({list: [entry["advancedConfiguration"]["productionListenerRule"]]});
            let reply = fleet.set(set).call(&format!("elasticloadbalancing:{action}"), request);
            let groups = items(&reply.pointer(actions).unwrap()[0]["ForwardConfig"]["TargetGroups"]);
            assert_eq!(groups[0], json!({"TargetGroupArn": entry["targetGroupArn"], "Weight": weights[0]}));
            assert_eq!(groups[1]["Weight"], weights[1]);
        }
    }
}

#[test]
fn another_port_is_healthy_whatever_the_services_own_is() {
    let targets = Fleet::service("desired: 6, targetGroups: [{healthyCap: 2, otherPort: {port: 9090}}]").targets("app");
    let healthy_on = |port| {
        let on_port: Vec<_> = targets.iter().filter(|it| it["Target"]["Port"] == port).cloned().collect();
        count(&on_port, "/TargetHealth/State", "healthy")
    };
    assert_eq!([8080, 9090].map(healthy_on), [2, 6]);
}

#[test]
fn only_the_revision_of_an_express_service_names_its_target_group() {
    let mut fleet = Fleet::service("express: true");
    let service = fleet.described();
    assert_eq!((&service["resourceManagementType"], &service["loadBalancers"]), (&json!("ECS"), &json!([])));
    let path = fleet.revision()["ecsManagedResources"]["ingressPaths"][0].take();
    assert_eq!(path["targetGroups"][0]["arn"], fleet.state("app").target_groups[0]);
    fleet.call("elasticloadbalancing:DescribeRules", json!({"RuleArns": [path["rule"]["arn"]]}));
}

#[test]
fn a_gateway_load_balancer_listens_and_cannot_be_shifted() {
    let mut fleet = Fleet::new("{groups: [{@, name: app}], loadBalancers: [{@, name: wall, type: gateway}]}");
    let group = fleet.call("elasticloadbalancing:DescribeTargetGroups", json!({}))["TargetGroups"][0].take();
    assert!(group["LoadBalancerArns"][0].as_str().unwrap().contains(":loadbalancer/gwy/wall/"));
    assert_eq!(group["Port"], fleet.targets("app")[0]["Target"]["Port"]);
    let request = json!({"resourceIdentifier": group["LoadBalancerArns"][0]});
    assert_eq!(fleet.refusal("arc-zonal-shift:GetManagedResource", request), "ResourceNotFoundException");
}
