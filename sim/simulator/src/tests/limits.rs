use serde_json::{Value, json};

use super::{Fleet, START};

const TWO: &str = "services: [{@, name: app, launch: fargate, cpu: 512}, {@, name: other, launch: fargate, cpu: 512}]";
const OTHER_GROWS: &str = "update: {@, name: other, set: {desired: 10}}";

impl Fleet {
    fn usage(&mut self, service: &str) -> Value {
        let dimensions =
            [("Service", service), ("Class", "Standard/OnDemand"), ("Type", "Resource"), ("Resource", "vCPU")];
        let dimensions = dimensions.map(|(name, value)| json!({"Name": name, "Value": value}));
        let metric = json!({"Namespace": "AWS/Usage", "MetricName": "ResourceCount", "Dimensions": dimensions});
        let query = json!({"Id": "a", "MetricStat": {"Metric": metric, "Period": 3600, "Stat": "Maximum"}});
        let params = json!({"MetricDataQueries": [query], "StartTime": START - 600, "EndTime": START + 600});
        self.call("cloudwatch:GetMetricData", params)["MetricDataResults"][0]["Values"].take()
    }
}

#[test]
fn services_that_each_fit_a_quota_may_not_fit_together() {
    let mut fleet = Fleet::new(&format!("{TWO}\nquotas: [{{@, code: L-3032A538, value: 10, usedByOthers: 3}}]"));
    assert_eq!((fleet.usage("Fargate"), fleet.usage("EC2")), (json!([5.0]), json!([])));
    assert_eq!(fleet.change(OTHER_GROWS).scale(10).wait(5.0).counts(), (10, 4, 4));
    assert!(fleet.described()["events"][0]["message"].as_str().unwrap().contains("limit on the number of vCPUs"));
    fleet.change("setQuota: {@, code: L-3032A538, value: 10, usageMissing: true}");
    assert_eq!((fleet.wait(5.0).counts(), fleet.usage("Fargate")), ((10, 10, 10), json!([])));
}

#[test]
fn a_quota_may_have_only_its_default() {
    let mut fleet =
        Fleet::new("{groups: [{@, name: app, desired: 1, instanceType: c7g.xlarge}], quotas: [{@, code: L-1216C47A}]}");
    let quota = json!({"ServiceCode": "ec2", "QuotaCode": "L-1216C47A"});
    assert_eq!(fleet.refusal("servicequotas:GetServiceQuota", quota.clone()), "NoSuchResourceException");
    assert_eq!(fleet.call("servicequotas:GetAWSDefaultServiceQuota", quota)["Quota"]["Value"], 5.0);
    assert_eq!((fleet.set("desired: 2").wait(5.0).counts(), fleet.usage("EC2")), ((2, 1, 1), json!([4.0])));
}

#[test]
fn tasks_share_their_subnets_addresses() {
    let mut fleet = Fleet::new(&format!("{TWO}\nsubnets: [{{@, free: 4}}]"));
    let subnet = fleet.described()["networkConfiguration"]["awsvpcConfiguration"]["subnets"][0].take();
    let free = |fleet: &mut Fleet| {
        fleet.call("ec2:DescribeSubnets", json!({"SubnetId": [subnet]}))["subnetSet"][0]["availableIpAddressCount"]
            .take()
    };
    assert_eq!(free(&mut fleet), 4);
    assert_eq!(fleet.change(OTHER_GROWS).scale(10).wait(5.0).counts(), (10, 6, 6));
    assert_eq!(free(&mut fleet), 0);
}

#[test]
fn the_application_auto_scaling_rate_can_be_set() {
    for (rate, burst, refill) in [("null", 100, 20), ("{burst: 25, perSecond: 5}", 25, 5)] {
        let mut fleet = Fleet::new(&format!("{{services: [{{@, name: app}}], applicationAutoScalingRate: {rate}}}"));
        let mut accepted = |wait| {
            fleet.wait(wait);
            (0..120).filter(|_| fleet.register(2, Value::Null).is_ok()).count()
        };
        assert_eq!((accepted(0.0), accepted(1.0)), (burst, refill));
    }
}
